//! Hides from naga's validator the operands that only seem constant, by adding zero to them.
//!
//! The fault: WGSL makes an error of a zero divisor, a shift by 32 or an index out of range only in a constant
//! expression. naga's validator (`validate_constant_divisor` and its neighbours) also sees a literal through a `let`, and
//! in a vector whose other components vary.
//!
//! It cannot see through a sum. The parser folds the sum again if the operand is a constant expression, so the true
//! errors stay.

use crate::diagnostic::Result;
use crate::ir::{Invalid, any_component, expressions};
use crate::steps::{Input, Rewrite};
use crate::syntax::Operands;
use naga::BinaryOperator::{Divide, Modulo, ShiftLeft, ShiftRight};
use naga::Expression;
use naga::valid::{EntryPointError, ExpressionError, FunctionError, ValidationError};

/// Whether hiding may cure this error.
pub(in crate::steps) fn may_cause(error: &Invalid) -> bool {
    use ExpressionError::{DivideByZero, IndexOutOfBounds, NegativeIndex, ShiftAmountTooLarge};
    let (ValidationError::Function { source, .. }
    | ValidationError::EntryPoint { source: EntryPointError::Function(source), .. }) = error.as_inner()
    else {
        return false;
    };
    let FunctionError::Expression { source, .. } = source else { return false };
    matches!(source, DivideByZero | ShiftAmountTooLarge { .. } | IndexOutOfBounds(..) | NegativeIndex(_))
}

/// Leaves a text that the validator accepts as it is, since the sums would show in the output.
pub(in crate::steps) fn hide(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    if !unit.validation()?.is_err_and(may_cause) {
        return Ok(());
    }
    let module = unit.module()?;
    let operands = Operands::new(&unit.document);
    for (arena, expression, span) in expressions(module) {
        let shows = |operand, is_refused| any_component(module, arena, operand, is_refused);
        let may_be_refused = match *expression {
            Expression::Binary { op: Divide | Modulo, right, .. } => shows(right, |divisor| divisor == Some(0)),
            Expression::Binary { op: ShiftLeft | ShiftRight, right, .. } => shows(right, |by| matches!(by, Some(32..))),
            Expression::Access { index, .. } => shows(index, |index| !matches!(index, None | Some(0))),
            _ => false,
        };
        if may_be_refused && let Some(operand) = operands.last(expression, span) {
            rewrite.enclose(operand, "((", ") + 0)");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::hide;
    use crate::Compiler;
    use crate::steps::testing::{check, naga_error, rewritten};

    const THROUGH_A_LET: &str = "fn f(a: u32) -> u32 { let z = 0u; return a / (a % z); }";

    #[test]
    fn naga_still_sees_a_literal_through_a_let() {
        assert!(naga_error(THROUGH_A_LET).contains("Division by zero"));
    }

    #[test]
    fn only_a_text_that_naga_refuses_is_changed() {
        check(hide, THROUGH_A_LET, "return a / (a % ((z) + 0));");
        assert_eq!(rewritten(hide, "fn f(v: vec2u) -> u32 { let i = 1; return v[i]; }"), None);
    }

    /// The WGSL that wgpu gets, or the error.
    fn compiled(statements: &str) -> Result<String, String> {
        let source = format!(
            "const ZERO = 0u; const FAR = vec2(33u); override none = 0u;
            @fragment fn f(@location(0) @interpolate(flat) n: u32) -> @location(0) vec2u {{
                var a = n; var w = vec2(n); var list = array(w, w); let p = &list;
                {statements}
                return w + list[a];
            }}"
        );
        let material =
            Compiler::new().compile_str("a.wgsl", &source).into_result().map_err(|error| error.to_string())?;
        Ok(material.shaders().next().unwrap().wgsl().unwrap().to_owned())
    }

    #[test]
    fn an_operand_that_is_no_constant_expression_may_have_any_value() {
        for (before, after) in [
            ("let z = 0u; a = a / z;", "a = a / ((z) + 0);"),
            ("let z = ZERO; a = (a * 2 / n % z) / 3;", "a = (a * 2 / n % ((z) + 0)) / 3;"),
            ("let z = none; a /= (z);", "a /= (((z)) + 0);"),
            ("let z = u32(); w = w % z;", "w = w % ((z) + 0);"),
            ("w %= vec2<u32>(0, n / 2);", "w %= ((vec2<u32>(0, n / 2)) + 0);"),
            ("let z = 0u; for (; a > 9; a /= z) { break; }", "a /= ((z) + 0)) { break; }"),
            ("let z = 0u; w /= vec2(z, a / z);", "w /= ((vec2(z, a / ((z) + 0))) + 0);"),
            ("let z = 0u; a = a << n / z;", "a = a << (((n / ((z) + 0))) % 32u);"),
            ("let c = 33u; a = a << c;", "a = a << ((((c) + 0)) % 32u);"),
            ("w >>= vec2(32, n);", "w >>= ((((vec2(32, n)) + 0)) % 32u);"),
            ("let c = FAR; w = w >> c;", "w = w >> ((c) % 32u);"),
            ("let i = 2; w = list[i];", "w = list[min(u32(((i) + 0)), 1u)];"),
            ("let i = -1; (*p)[i][i] = 1;", "(*p)[min(u32(((i) + 0)), 1u)][min(u32(((i) + 0)), 1u)] = 1;"),
            ("let i = 5; a = (list[i]).x + (w[i]);", "u32(((i) + 0)), 1u)]).x + (w[min(u32(((i) + 0)), 1u)]);"),
        ] {
            let found = compiled(before).unwrap_or_else(|error| panic!("{error}"));
            assert!(found.contains(after), "{found}");
        }
    }

    #[test]
    fn a_constant_expression_is_still_refused_at_its_line() {
        for (statements, cause) in [
            ("a = a / 0;", "Division by zero"),
            ("a %= ZERO;", "Division by zero"),
            ("a /= none;", "Division by zero"),
            ("w = w / vec2(1, ZERO);", "Division by zero"),
            ("a = a << 32;", "Shift amount"),
            ("w = list[-1];", "negative index"),
            ("w = list[2];", "out of"),
            ("let z = 0u; a = a / z; a = a << 32;", "Shift amount"),
        ] {
            let error = compiled(statements).unwrap_err();
            assert!(error.contains(cause) && error.contains("a.wgsl:4:") && !error.contains("+ 0)"), "{error}");
        }
    }
}
