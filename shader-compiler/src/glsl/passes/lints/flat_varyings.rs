//! Warns of a flat varying that may differ between the vertices of a triangle.
//!
//! ES 2 can only interpolate, and ES 3 takes a flat value from the last vertex where WebGPU takes the first.

use crate::glsl::analysis::Variance;
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{Expr, Op, Program, Role, Slot, Span, Stmt, VarId};
use naga::{Interpolation, Sampling};

pub(crate) const FLAT_VARYING: &str = "flat-varying";

pub(crate) fn run(program: &mut Program) {
    let outputs = (0..program.variables.len()).map(VarId).filter(|&var| is_at_risk(program, var));
    let mut outputs: Vec<VarId> = outputs.collect();
    if outputs.is_empty() {
        return;
    }
    let variance = Variance::of(program, |role| matches!(role, Role::Input(io) if io.slot != Slot::InstanceIndex));
    outputs.retain(|&var| variance.varies(var));
    for var in outputs {
        let message = format!("the flat varying `{}` may differ between the vertices of a triangle", program[var].name);
        let warning = GlslDiagnostic::new(FLAT_VARYING, assignment(program, var), message)
            .label("OpenGL ES 2 blends the three values, and ES 3 takes the last")
            .help("this is harmless if all three get the same value, as from a per-instance attribute");
        program.warnings.push(warning);
    }
}

fn is_at_risk(program: &Program, var: VarId) -> bool {
    let Role::Output(io) = program[var].role else { return false };
    let any_vertex_will_do = io.sampling == Some(Sampling::Either) && program.abilities().interpolation_qualifiers;
    io.interpolation == Some(Interpolation::Flat) && !any_vertex_will_do
}

/// Where the author last gives the output's member a value, or else the output's declaration.
fn assignment(program: &Program, output: VarId) -> Span {
    let (mut member, mut span) = (None, program[output].span);
    for stmt in &program.main().body {
        if let Stmt::Assign { place, value: value @ Expr { op: Op::Member(index), .. } } = stmt
            && place.as_var() == Some(output)
        {
            member = Some((&value.args[0].ty, *index));
        }
    }
    let Some((result, index)) = member else { return span };
    let mut found = |value: &Expr| span = Some(value.span).filter(Span::is_defined).unwrap_or(span);
    program.walk(&mut |stmt| match (stmt, stmt.exprs().last()) {
        (Stmt::Assign { place, value }, _) if place.op == Op::Member(index) && place.args[0].ty == *result => {
            found(value)
        }
        (_, Some(value)) if value.op == Op::Construct && value.ty == *result => found(&value.args[index]),
        _ => {}
    });
    span
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::warnings;
    use tercet_shader_types::Target;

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
