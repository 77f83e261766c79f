//! Warns where WGSL allows something that can draw a different picture on another backend.

use crate::glsl::Remark;
use crate::glsl::analysis::Variance;
use crate::glsl::tree::{Expr, Op, Port, Program, Role, Slot, Span, Stmt, VarId, walk};
use naga::{Interpolation, Sampling};

pub(crate) const FLAT_VARYING: &str = "flat-varying";

pub(super) fn flat_varyings(program: &mut Program) {
    program.warnings.extend(unequal_flats(program));
}

pub(super) fn for_every_dialect(program: &mut Program) {
    program.warnings.extend(divergent_derivatives(program));
    let per_sample = |role| matches!(role, Role::Input(Port { sampling: Some(Sampling::Sample), .. }));
    if let Some(input) = program.variables.iter().find(|variable| per_sample(variable.role)) {
        let message = format!("GLSL targets shade each pixel once, so `{}` is not taken at each sample", input.name);
        let remark = Remark::new("sample-interpolation", input.span, message).label("differs on a multisampled target");
        program.warn(remark.help("use `centroid`, which is what GLSL 300 and 330 do instead"));
    }
}

fn divergent_derivatives(program: &Program) -> Vec<Remark> {
    let branches =
        || program.contains_stmt(|stmt| stmt.blocks().next().is_some()) || program.contains(Expr::short_circuits);
    if !program.contains(Expr::takes_derivatives) || !branches() {
        return Vec::new();
    }
    // The pixels that a derivative compares all belong to one triangle.
    let differs = |role| match role {
        Role::Input(port) => port.slot != Slot::FrontFacing && port.interpolation != Some(Interpolation::Flat),
        _ => false,
    };
    let mut spans = Variance::of(program, differs).divergent_derivatives;
    spans.sort_by_key(|span| span.to_range().map(|range| (range.start, range.end)));
    spans.dedup();
    let remark = |span| {
        Remark::new("uniformity", span, "this needs its neighbouring pixels, which may not get here, so drivers differ")
            .label("under a branch, or after a `discard`, that changes from pixel to pixel")
            .help("move it before that, or sample with `textureSampleLevel` or `textureSampleGrad`")
    };
    spans.into_iter().map(remark).collect()
}

/// ES 2 can only interpolate, and ES 3 takes a flat value from the last vertex where WebGPU takes the first.
fn unequal_flats(program: &Program) -> Vec<Remark> {
    let is_at_risk = |port: Port| {
        let first = port.sampling != Some(Sampling::Either);
        port.interpolation == Some(Interpolation::Flat) && (program.is_es2() || first)
    };
    let flats = (0..program.variables.len()).map(VarId);
    let flats: Vec<VarId> =
        flats.filter(|&var| matches!(program[var].role, Role::Output(port) if is_at_risk(port))).collect();
    if flats.is_empty() {
        return Vec::new();
    }
    let variance = Variance::of(program, |role| matches!(role, Role::Input(port) if port.slot != Slot::InstanceIndex));
    let remark = |var: VarId| {
        let name = &program[var].name;
        let message = format!("the flat varying `{name}` may differ between the vertices of a triangle");
        Remark::new(FLAT_VARYING, assignment(program, var), message)
            .label("OpenGL ES 2 blends the three values, and ES 3 takes the last")
            .help("this is harmless if all three get the same value, as from a per-instance attribute")
    };
    flats.into_iter().filter(|&var| variance.varies(var)).map(remark).collect()
}

/// Where the author last gives the output's member a value, or else the output's declaration.
fn assignment(program: &Program, output: VarId) -> Span {
    let (mut member, mut span) = (None, program[output].span);
    let is_output = |place: &Expr| place.as_var() == Some(output);
    for stmt in program.functions.last().into_iter().flat_map(|main| &main.body) {
        if let Stmt::Assign { place, value: value @ Expr { op: Op::Member(index), .. } } = stmt
            && is_output(place)
        {
            member = Some((&value.args[0].ty, *index));
        }
    }
    let Some((result, index)) = member else { return span };
    let mut found = |value: &Expr| span = Some(value.span).filter(Span::is_defined).unwrap_or(span);
    for function in &program.functions {
        walk(&function.body, &mut |stmt| match (stmt, stmt.exprs().last()) {
            (Stmt::Assign { place, value }, _) if place.op == Op::Member(index) && place.args[0].ty == *result => {
                found(value)
            }
            (_, Some(value)) if value.op == Op::Construct && value.ty == *result => found(&value.args[index]),
            _ => {}
        });
    }
    span
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    fn warnings(target: Target, source: &str) -> Vec<(&'static str, &str)> {
        written(target, source).unwrap().warnings.iter().map(|warning| (warning.code, &source[warning.span])).collect()
    }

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

    #[test]
    fn only_a_flat_varying_that_may_differ_is_reported() {
        let source = "struct O {
                 @builtin(position) p: vec4f,
                 @location(0) @interpolate(flat) same: f32,
                 @location(1) @interpolate(flat) other: f32,
             }
             @vertex fn v(@location(0) p: vec4f, @builtin(instance_index) i: u32) -> O {
                 var o: O; o.p = p; o.same = f32(i); o.other = p.x * 2.0; return o;
             }";
        assert_eq!(warnings(Target::Glsl100, source), [("flat-varying", "p.x * 2.0")]);
        assert_eq!(warnings(Target::Glsl330, source), []);
    }
}
