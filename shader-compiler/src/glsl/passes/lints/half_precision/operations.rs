//! Refuses what GLSL 100 makes of 32-bit floats whatever the values, and warns of reads that lose much.

use super::{CODE, Verdict, refusal};
use crate::glsl::analysis::Usage;
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{Dimension, Expr, IoBinding, Math, Op, Program, Role, Slot, TextureOp};
use naga::Interpolation;

pub(super) fn check(program: &Program, verdict: &mut Verdict) -> Result<(), GlslDiagnostic> {
    check_varyings(program)?;
    let mut checked = Ok(());
    program.walk_exprs(&mut |expr| {
        if checked.is_ok() {
            checked = check_operation(expr);
        }
        if let Op::Texture(read) = &expr.op {
            note_read(expr, read, verdict);
        }
    });
    checked
}

fn check_varyings(program: &Program) -> Result<(), GlslDiagnostic> {
    let is_flat = |role| {
        matches!(role, Role::Input(IoBinding { slot: Slot::Location(_), interpolation: Some(Interpolation::Flat), .. }))
    };
    let mut variables = program.variables.iter().zip(Usage::of(program).mentions);
    let Some((flat, _)) = variables.find(|(variable, mentions)| is_flat(variable.role) && *mentions > 0) else {
        return Ok(());
    };
    let what = format!("receive the flat varying `{}`, which ES 2 encodes in 32-bit floats", flat.name);
    let way_out = "make it an interpolated `f32` that is the same at each vertex, and `round` it if it is a count";
    Err(refusal(flat.span, &what, way_out))
}

fn check_operation(expr: &Expr) -> Result<(), GlslDiagnostic> {
    let (what, way_out) = match &expr.op {
        Op::Bitcast if !expr.ty.is_integer() || !expr.args[0].ty.is_integer() => {
            ("take a float's bits apart, or put them together", "do this in the vertex stage, or pass floats")
        }
        Op::Math(Math::Frexp | Math::Ldexp) => ("run `frexp` or `ldexp`", "use `log2` and `exp2`"),
        Op::Texture(read) if read.is_integer() && read.reads_texels() => {
            ("read an integer texture", "keep the numbers in `Rgba8Unorm`, and multiply them by 255")
        }
        _ => return Ok(()),
    };
    Err(refusal(expr.span, what, way_out))
}

fn note_read(expr: &Expr, read: &TextureOp, verdict: &mut Verdict) {
    let Some(sampling) = read.sampling() else { return };
    let (message, help) = if sampling.compare {
        (
            "with 16-bit floats, this compares depths that have 11 bits",
            "keep the depth range short and linear, and use a bias of at least 0.002",
        )
    } else if sampling.offset != [0; 3] {
        (
            "with 16-bit floats, the offset leaves this coordinate 11 bits",
            "add the offset to the coordinate, divided by the texture's size",
        )
    } else {
        verdict.samplings.extend((read.dimension == Dimension::D2).then_some(expr.span));
        return;
    };
    verdict.warnings.push(GlslDiagnostic::new(CODE, expr.span, message).label("approximate").help(help));
}
