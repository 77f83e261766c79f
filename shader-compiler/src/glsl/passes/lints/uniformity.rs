//! Warns of a derivative that only some of the neighbouring pixels reach, since drivers differ in what it gives.

use crate::glsl::analysis::Variance;
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{Expr, Program, Role, Slot};
use naga::Interpolation;

pub(crate) fn run(program: &mut Program) {
    if !program.contains(Expr::takes_derivatives) || !has_branches(program) {
        return;
    }
    // The pixels that a derivative compares all belong to one triangle.
    let differs = |role| match role {
        Role::Input(io) => io.slot != Slot::FrontFacing && io.interpolation != Some(Interpolation::Flat),
        _ => false,
    };
    let mut spans = Variance::of(program, differs).divergent_derivatives;
    spans.sort_by_key(|span| span.to_range().map(|range| (range.start, range.end)));
    spans.dedup();
    let message = "this needs its neighbouring pixels, which may not get here, so drivers differ";
    program.warnings.extend(spans.into_iter().map(|span| {
        GlslDiagnostic::new("uniformity", span, message)
            .label("under a branch, or after a `discard`, that changes from pixel to pixel")
            .help("move it before that, or sample with `textureSampleLevel` or `textureSampleGrad`")
    }));
}

fn has_branches(program: &Program) -> bool {
    program.contains_stmt(|stmt| stmt.blocks().next().is_some()) || program.contains(Expr::short_circuits)
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::warnings;
    use tercet_shader_types::Target;

    #[test]
    fn only_a_derivative_that_some_pixels_skip_is_reported() {
        let source = "@group(0) @binding(0) var<uniform> u: f32;
             fn slope(x: f32) -> f32 { return dpdy(x); }
             fn f(x: f32) -> f32 { if u > 0.0 { return dpdx(x); } if x > 0.0 { return 0.0; } return slope(x); }";
        assert_eq!(warnings(Target::Glsl300, source), [("uniformity", "dpdy")]);
    }

    #[test]
    fn a_derivative_after_some_pixels_are_discarded_is_reported() {
        let source = "@group(0) @binding(0) var<uniform> u: f32;
            fn clip(x: f32) { if x < 0.0 { discard; } }
            fn f(x: f32) -> f32 { if u > 0.0 { discard; } let before = dpdx(x); clip(x); return before + dpdy(x); }";
        assert_eq!(warnings(Target::Glsl300, source), [("uniformity", "dpdy")]);
    }
}
