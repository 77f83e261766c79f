//! Refuses a constant that 16 bits would turn into infinity or zero.
//!
//! The backend replaces such a constant by the nearest that they hold. For a bound that changes nothing, since no value
//! lies between the two.

use super::refusal;
use crate::glsl::analysis::Usage;
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{Expr, Literal, Math, Op, Program, Span, Stmt, VarId, is_comparison};
use rustc_hash::{FxHashMap, FxHashSet};
use tercet_shader_types::glsl::{HALF_MAX, HALF_MIN};

/// From here up, a constant that is only passed on is taken to mean "more than any value".
const SENTINEL: f32 = 1e9;

/// What is done with a value.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Arithmetic,
    PassedOn,
    Compared,
    UpperBound,
    LowerBound,
}

impl Use {
    fn allows(self, value: f32) -> bool {
        match self {
            Self::Arithmetic => false,
            Self::PassedOn => value.abs() >= SENTINEL,
            Self::Compared => true,
            Self::UpperBound => value >= -HALF_MAX,
            Self::LowerBound => value <= HALF_MAX,
        }
    }

    /// The use of an operand of `expr`, which has this one.
    fn of_operand(self, expr: &Expr, index: usize) -> Self {
        match (&expr.op, index) {
            (Op::Construct | Op::Swizzle(_) | Op::Member(_) | Op::Index, _) => self,
            (Op::Select | Op::Call(_), _) => Self::PassedOn,
            (&Op::Binary(op), _) if is_comparison(op) => Self::Compared,
            (Op::Math(Math::Step), _) => Self::Compared,
            (Op::Math(Math::Min), _) | (Op::Math(Math::Clamp), 2) => Self::UpperBound,
            (Op::Math(Math::Max), _) | (Op::Math(Math::Clamp), 1) => Self::LowerBound,
            _ => Self::Arithmetic,
        }
    }
}

/// For each name of a constant that does not fit, the numbers in it that do not.
type Named = FxHashMap<VarId, Vec<f32>>;

pub(super) fn check(program: &Program) -> Result<(), GlslDiagnostic> {
    if !program.contains(|expr| misfit(expr).is_some()) {
        return Ok(());
    }
    let usage = Usage::of(program);
    let mut named = Named::default();
    program.walk(&mut |stmt| {
        if let Stmt::Declare { var, value: Some(value) } = stmt
            && usage.is_fixed(*var)
            && value.is_constant()
        {
            value.walk(&mut |part| named.entry(*var).or_default().extend(misfit(part)));
        }
    });
    let mut compared = FxHashSet::default();
    program.walk_exprs(&mut |expr| {
        if matches!(expr.op, Op::Math(Math::Min | Math::Max)) || matches!(expr.op, Op::Binary(op) if is_comparison(op))
        {
            compared.extend(expr.args.iter().filter_map(Expr::as_var));
        }
    });
    let mut checked = Ok(());
    program.walk(&mut |stmt| {
        // A named constant is judged where it is used.
        if checked.is_ok() && !stmt.declared().is_some_and(|var| named.contains_key(&var)) {
            // The search for a least or a greatest value starts from a bound.
            let starts_search = stmt.declared().is_some_and(|var| !usage.is_fixed(var) && compared.contains(&var));
            let used = if starts_search { Use::Compared } else { Use::PassedOn };
            checked = stmt.exprs().try_for_each(|expr| check_value(&named, expr, used, Span::UNDEFINED));
        }
    });
    checked
}

fn misfit(expr: &Expr) -> Option<f32> {
    let Op::Literal(Literal::Float(value)) = expr.op else { return None };
    (value != 0.0 && !(HALF_MIN..=HALF_MAX).contains(&value.abs())).then_some(value)
}

/// `around` is the nearest span further out, as a constant may have none.
fn check_value(named: &Named, expr: &Expr, used: Use, around: Span) -> Result<(), GlslDiagnostic> {
    let span =
        if expr.span.is_defined() && (!expr.args.is_empty() || !around.is_defined()) { expr.span } else { around };
    let by_name = expr.as_var().and_then(|var| named.get(&var)).into_iter().flatten().copied();
    if let Some(value) = by_name.chain(misfit(expr)).find(|&value| !used.allows(value)) {
        let (what, way_out) = if value.abs() > HALF_MAX {
            (format!("hold {value:?}, since they end at {HALF_MAX}"), "scale it down, or do this in the vertex stage")
        } else {
            let way_out =
                "write 0 or at least 0.0001; to keep a value from zero, use `max`, whose bound is raised to fit";
            (format!("hold {value:?}, since they flush all below {HALF_MIN:.1e} to zero"), way_out)
        };
        return Err(refusal(span, &what, way_out));
    }
    let check_operand = |(index, arg)| check_value(named, arg, used.of_operand(expr, index), span);
    expr.args.iter().enumerate().try_for_each(check_operand)
}
