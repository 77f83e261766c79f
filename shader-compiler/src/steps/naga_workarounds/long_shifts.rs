//! Makes 63 of each count past it by which a number is shifted right. No number has more bits to lose.
//!
//! The fault: naga folds an abstract integer that is shifted right by 64 or more to 0, though a negative one gives -1.
//! For an `i32` or a `u32` either count is an error.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};
use wgsl_parse::syntax::{BinaryOperator, Expression, LiteralExpression};

const LONGEST: i64 = 63;

/// Finds the counts that are literals. The value of any other is known only once naga has folded the shift too.
pub(in crate::steps) fn shorten(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    if !unit.document.text.as_str().contains(">>") {
        return Ok(());
    }
    for expression in unit.document.contents().expressions {
        let Expression::Binary(shift) = expression.node() else { continue };
        let count = match *shift.right.node() {
            Expression::Literal(LiteralExpression::AbstractInt(count)) => count,
            Expression::Literal(LiteralExpression::U32(count)) => count.into(),
            _ => continue,
        };
        if shift.operator == BinaryOperator::ShiftRight && count > LONGEST {
            rewrite.replace(shift.right.span().range(), LONGEST.to_string());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::shorten;
    use crate::steps::testing::{check, naga_error};

    #[test]
    fn naga_still_shifts_the_sign_out() {
        let source = "const_assert -1 == -8 >> 70;";
        assert!(naga_error(source).contains("const_assert"));
        check(shorten, source, "-8 >> 63;");
    }
}
