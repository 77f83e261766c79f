//! Lists the inputs of a vertex stage that its flat outputs depend on.
//!
//! Only a pipeline knows which attributes advance with each vertex. Where none of these does, all vertices of a
//! primitive agree, and the backend has nothing to do.

use super::location;
use crate::glsl::analysis::Variance;
use crate::glsl::tree::{IoBinding, Program, Role, Slot, VarId};
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::FlatSource;

pub(crate) fn run(program: &mut Program) {
    let roles = || program.variables.iter().map(|variable| variable.role);
    if program.stage != Stage::Vertex || roles().all(|role| location(Stage::Vertex, role).is_none()) {
        return;
    }
    let sources = roles().filter_map(|role| match role {
        Role::Input(IoBinding { slot: Slot::Location(location), .. }) => source(program, role, Some(location)),
        Role::Input(IoBinding { slot: Slot::VertexIndex, .. }) => source(program, role, None),
        _ => None,
    });
    program.interface.flat_sources = Some(sources.collect());
}

/// None if no flat output depends on the input.
fn source(program: &Program, input: Role, attribute: Option<u32>) -> Option<FlatSource> {
    let variance = Variance::of(program, |role| role == input);
    let mut source = FlatSource { location: attribute, varyings: Vec::new(), shared: false };
    for (index, variable) in program.variables.iter().enumerate() {
        let may_depend = variance.varies(VarId(index)) || !variance.is_complete();
        if may_depend && matches!(variable.role, Role::Output(_)) {
            match location(Stage::Vertex, variable.role) {
                Some(location) => source.varyings.push(location),
                None => source.shared = true,
            }
        }
    }
    (!source.varyings.is_empty()).then_some(source)
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    /// The location of each source, and whether it is shared.
    fn sources(body: &str) -> Vec<(Option<u32>, bool)> {
        let source = format!(
            "struct O {{ @builtin(position) p: vec4f, @location(0) @interpolate(flat) f: f32 }}
            var<private> kept: f32;
            fn twice(x: f32) -> f32 {{ return 2.0 * x; }}
            fn keep() {{ kept = 1.0; }}
            fn put(to: ptr<private, f32>) {{ *to = 1.0; }}
            fn lend() {{ put(&kept); }}
            @vertex fn v(
                @location(0) p: f32,
                @location(1) a: f32,
                @builtin(vertex_index) vertex: u32,
                @builtin(instance_index) instance: u32,
            ) -> O {{ var o: O; o.p = vec4f(twice(p)); {body} return o; }}"
        );
        let written = written(Target::Glsl100, &source).unwrap();
        assert_eq!(written.warnings, []);
        written.interface.flat_sources.unwrap().iter().map(|source| (source.location, source.shared)).collect()
    }

    #[test]
    fn only_the_inputs_that_reach_a_flat_output_are_listed() {
        assert_eq!(sources("o.f = f32(instance);"), []);
        assert_eq!(sources("o.f = twice(a);"), [(Some(1), false)]);
        assert_eq!(sources("o.f = p + f32(vertex);"), [(Some(0), true), (None, false)]);
        assert_eq!(sources("if a > 0.0 { keep(); } o.f = kept;"), [(Some(1), false)]);
        assert_eq!(sources("if a > 0.0 { lend(); } o.f = kept;"), [(Some(1), false)]);
    }

    #[test]
    fn a_chain_too_long_to_follow_counts_as_a_dependence() {
        let declarations: String = (0..=40).map(|index| format!("var x{index} = 0.0; ")).collect();
        let chain: String = (0..40).map(|index| format!("x{index} = x{}; ", index + 1)).collect();
        let body = format!("{declarations} for (var i = 0; i < 50; i++) {{ {chain} x40 = a; }} o.f = x0;");
        assert!(sources(&body).iter().any(|&(location, _)| location == Some(1)));
    }
}
