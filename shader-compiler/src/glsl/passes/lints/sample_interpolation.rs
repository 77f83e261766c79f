//! Warns of `@interpolate(_, sample)`, since no dialect can shade each sample of a pixel.

use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{IoBinding, Program, Role};
use naga::Sampling;

pub(crate) fn run(program: &mut Program) {
    let is_per_sample = |role| matches!(role, Role::Input(IoBinding { sampling: Some(Sampling::Sample), .. }));
    let Some(input) = program.variables.iter().find(|variable| is_per_sample(variable.role)) else { return };
    let message = format!("GLSL targets shade each pixel once, so `{}` is not taken at each sample", input.name);
    let warning = GlslDiagnostic::new("sample-interpolation", input.span, message)
        .label("differs on a multisampled target")
        .help("use `centroid`, which is what GLSL 300 and 330 do instead");
    program.warn(warning);
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::warnings;
    use tercet_shader_types::Target;

    #[test]
    fn only_sampling_at_each_sample_is_reported() {
        for (sampling, count) in [("sample", 1), ("centroid", 0)] {
            let input = format!("@location(0) @interpolate(perspective, {sampling}) c: vec4f");
            let source = format!("@fragment fn f({input}) -> @location(0) vec4f {{ return c; }}");
            assert_eq!(warnings(Target::Glsl300, &source), vec![("sample-interpolation", "c"); count]);
        }
    }
}
