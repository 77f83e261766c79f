//! Proves that a stage's integers stay within the 11 bits that a 16-bit float holds exactly.
//!
//! Where they depend on a uniform, on the position or on a texture's size, the proof assumes a limit, and the backend
//! checks that before each draw.

use super::refusal;
use crate::glsl::analysis::{Dependencies, Operands, called, loop_exit, mentions};
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::dialect::Dialect;
use crate::glsl::passes::lowering::es2_integers::walk_magnitudes;
use crate::glsl::passes::lowering::loops;
use crate::glsl::tree::{
    Binary, DEFAULT_LOOP_CAP, Expr, Form, Input, IoBinding, Limits, Math, Op, Program, Role, Scalar, Slot, Span, Stmt,
    TextureAction, is_bitwise, is_comparison, walk, walk_exprs,
};
use indexmap::IndexMap;
use tercet_shader_types::glsl::{HALF_EDGE, HalfPrecision};

/// Every integer up to here is a 16-bit float.
const EXACT: f64 = 2048.0;
/// Up to here, the half that is added to a dividend outweighs the two roundings of a division.
const DIVIDEND: f64 = 511.0;
/// The limits on uniforms that are tried, widest first.
const UNIFORM_LIMITS: [f64; 8] = [2048.0, 1024.0, 511.0, 255.0, 128.0, 64.0, 32.0, 16.0];
/// Each input that is tried without a limit costs an analysis.
const MOST_INPUTS_TRIED: usize = 16;
/// The analyses know no input for the position, so it stands in as one that no fragment stage has.
const POSITION: Input = Input::VertexIndex;

const LIBRARY: &str = include_str!("../../lowering/es2_integers/integers.glsl");
/// The helpers of that library that are exact in 16 bits, for operands within the limits above.
const NARROW_HELPERS: [&str; 8] =
    ["tc_nonzero", "tc_short_quotient", "tc_quotient", "tc_signed_quotient", "tc_and", "tc_or", "tc_xor", "tc_nibble"];

/// The first place where an integer may be too large, and the inputs behind all such places.
struct Excess {
    refusal: GlslDiagnostic,
    /// Each with whether it is a divisor.
    inputs: IndexMap<Input, bool>,
}

pub(super) fn check(
    prepared: &Program,
    dialect: &'static Dialect,
    stored: &mut HalfPrecision,
) -> Result<(), GlslDiagnostic> {
    let is_position = |role| matches!(role, Role::Input(IoBinding { slot: Slot::Position { .. }, .. }));
    let has_position = prepared.variables.iter().any(|variable| is_position(variable.role));
    let has_integers = prepared.contains_stmt(Stmt::is_loop) || prepared.contains(is_arithmetic);
    if !has_position && !has_integers {
        return Ok(());
    }
    // A lower cap than the default does not hold for every loop.
    let loop_cap = prepared.loop_cap.max(DEFAULT_LOOP_CAP);
    // In the fast form, the pass for loops leaves the limits where the later analysis finds them.
    let mut program = Program { dialect, form: Form::Fast, loop_cap, ..prepared.clone() };
    for variable in program.variables.iter_mut().filter(|variable| is_position(variable.role)) {
        if let Role::Input(io) = &mut variable.role {
            io.slot = Slot::VertexIndex;
        }
    }
    stored.counts_pixels = has_position && counts_pixels(&program);
    if !has_integers {
        return Ok(());
    }
    program.limits.insert(POSITION, 0.0..=HALF_EDGE.into());
    let Err(unlimited) = prove(program.clone()) else { return Ok(()) };

    // A mask takes a negative number's low half, which is large.
    let has_masks =
        program.contains(|expr| matches!(expr.op, Op::Binary(op) if is_bitwise(op) && expr.ty.is_integer()));
    let limits = |inputs: &IndexMap<Input, bool>, high: f64| -> Limits {
        let low = |input: &Input, divides| match input {
            Input::Uniform { scalar: Scalar::Float, .. } => {
                if divides {
                    1.0
                } else {
                    -high
                }
            }
            _ => {
                if has_masks {
                    0.0
                } else {
                    -high
                }
            }
        };
        inputs.iter().map(|(input, &divides)| (input.clone(), low(input, divides)..=high)).collect()
    };
    let under = |program: &Program, inputs: &IndexMap<Input, bool>, high: f64| {
        let mut limited = program.clone();
        limited.limits.extend(limits(inputs, high));
        prove(limited)
    };
    let mut inputs = unlimited.inputs;
    inputs.retain(|input, _| matches!(input, Input::Uniform { .. }));
    let narrowest = UNIFORM_LIMITS[UNIFORM_LIMITS.len() - 1];
    if under(&program, &inputs, narrowest).is_err() {
        stored.counts_texels = true;
        limit_texture_sizes(&mut program);
        under(&program, &inputs, narrowest).map_err(|excess| excess.refusal)?;
    }
    // A limit that the proof does without would refuse draws for nothing.
    for index in (0..inputs.len().min(MOST_INPUTS_TRIED)).rev() {
        let mut fewer = inputs.clone();
        fewer.shift_remove_index(index);
        if under(&program, &fewer, narrowest).is_ok() {
            inputs = fewer;
        }
    }
    let high = UNIFORM_LIMITS.into_iter().find(|&high| under(&program, &inputs, high).is_ok()).unwrap_or(narrowest);
    program.limits = limits(&inputs, high);
    program.publish_limits();
    stored.limits = program.interface.limits;
    Ok(())
}

/// Refuses a lowered form that holds some integer in two halves, each of which needs 16 bits of its own.
pub(super) fn check_helpers(lowered: &Program) -> Result<(), GlslDiagnostic> {
    let is_wide = |name: &str| {
        name.starts_with("tc_") && !NARROW_HELPERS.contains(&name) && LIBRARY.contains(&format!(" {name}("))
    };
    let mut found = None;
    for (function, _) in lowered.functions.iter().zip(called(lowered)).filter(|(_, is_called)| *is_called) {
        walk_exprs(&function.body, &mut |expr| {
            if matches!(&expr.op, Op::Named(name) if is_wide(name))
                && !found.is_some_and(|span: Span| span.is_defined())
            {
                found = Some(expr.span);
            }
        });
    }
    let way_out = "use floats, `clamp` each integer where it is made, or do this in the vertex stage";
    found.map_or(Ok(()), |span| Err(refusal(span, "do this operation on all 32 bits of an integer", way_out)))
}

/// Whether the position reaches an operation that an error of half a pixel would throw off.
fn counts_pixels(program: &Program) -> bool {
    let mut steps = Vec::new();
    program.walk_exprs(&mut |expr| match expr.op {
        Op::Math(Math::Floor | Math::Ceil | Math::Round | Math::Trunc | Math::Fract | Math::Modf)
        | Op::Binary(Binary::Modulo)
        | Op::Derivative(_) => steps.push(&expr.args[0]),
        Op::Convert if expr.ty.is_integer() => steps.push(&expr.args[0]),
        _ => {}
    });
    Dependencies::of(program, Operands::OfSize).inputs(steps).contains_key(&POSITION)
}

fn limit_texture_sizes(program: &mut Program) {
    program.replace_exprs(
        |expr| matches!(&expr.op, Op::Texture(op) if matches!(op.action, TextureAction::Size | TextureAction::Layers)),
        |_, size| {
            let edge = Expr::number(HALF_EDGE.into(), &size.ty);
            Expr::math(Math::Min, vec![size, edge])
        },
    );
}

/// Whether rounding an integer operand could do worse than round the result.
fn is_arithmetic(expr: &Expr) -> bool {
    let on_integers = expr.args.first().is_some_and(|arg| arg.ty.is_integer());
    match expr.op {
        Op::Math(Math::Min | Math::Max | Math::Clamp | Math::Sign) => false,
        Op::Binary(_) | Op::Unary(_) | Op::Math(_) => on_integers,
        _ => false,
    }
}

fn prove(mut program: Program) -> Result<(), Box<Excess>> {
    loops::run(&mut program);
    let (mut refusals, mut culprits) = (Vec::new(), Vec::new());
    program.walk(&mut |stmt| {
        let Stmt::For { counter, count, body } = stmt else { return };
        let (low, high) = count.limits(&program[*counter].ty);
        let iterations = (count.end - count.start) / count.step;
        // A counter that only keeps to the cap may stall, since the loop's own test ends it.
        let is_only_the_cap = iterations == f64::from(program.loop_cap) && mentions(body, *counter) == 0;
        if is_only_the_cap || high.max(-low).max(iterations) <= EXACT {
            return;
        }
        let first_test = culprits.len();
        walk(body, &mut |inner| culprits.extend(loop_exit(inner).map(|(test, _)| test)));
        let mut spans = [program[*counter].span].into_iter().chain(culprits[first_test..].iter().map(|test| test.span));
        let span = spans.find(Span::is_defined).unwrap_or_default();
        let way_out = "give the loop a small limit, as in `i < min(count, 64)`";
        refusals.push(refusal(span, &format!("count a loop past {EXACT}"), way_out));
    });
    walk_magnitudes(&program, &mut |expr, result, operands| {
        if let Some(most) = exceeded(expr, result, operands) {
            let way_out = "`clamp` the number before it becomes an integer, use floats, or do this in the vertex stage";
            refusals.push(refusal(
                expr.span,
                &format!("do this exactly with an integer that may pass {most}"),
                way_out,
            ));
            culprits.push(expr);
        }
    });
    let Some(refusal) = refusals.into_iter().next() else { return Ok(()) };
    Err(Box::new(Excess { refusal, inputs: Dependencies::of(&program, Operands::OfSize).inputs(culprits) }))
}

/// The limit that an operation may pass, given the size of its result and of its operands.
fn exceeded(expr: &Expr, result: f64, operands: &[f64]) -> Option<f64> {
    let is_power_of_two = |divisor: &Expr| divisor.as_number().is_some_and(|it| (it as u32).is_power_of_two());
    match expr.op {
        _ if !is_arithmetic(expr) => None,
        // Rounding keeps the order, and takes no large number to a small one.
        Op::Binary(op) if is_comparison(op) && operands.iter().any(|&size| size < EXACT) => None,
        Op::Binary(Binary::Divide | Binary::Modulo) if !is_power_of_two(&expr.args[1]) && operands[0] > DIVIDEND => {
            Some(DIVIDEND)
        }
        _ => (operands.iter().any(|&size| size > EXACT) || expr.ty.is_integer() && result > EXACT).then_some(EXACT),
    }
}
