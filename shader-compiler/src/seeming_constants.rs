//! Hides from naga's validator the operands that only seem constant.
//!
//! WGSL makes an error of a zero divisor, a shift by 32 or an index out of range only in a constant expression. The
//! validator also sees a literal through a `let`, and in a vector whose other lanes vary. It cannot see through a sum,
//! and the parser folds the sum again wherever it can evaluate the operand, so those errors stay.

use crate::module::{any_lane, functions};
use crate::text::Spliced;
use naga::{BinaryOperator, Expression, Module};

/// Adds zero to each operand that the validator may refuse. `None` if there is none.
pub(crate) fn hide(text: &Spliced, module: &Module) -> Option<Spliced> {
    let tokens = text.tokens();
    let mut operands = Vec::new();
    for arena in functions(module).map(|function| &function.expressions) {
        let shows = |operand, is_refused| any_lane(module, arena, operand, is_refused);
        operands.extend(arena.iter().filter_map(|(handle, expression)| {
            let bytes = arena.get_span(handle).to_range()?;
            match *expression {
                Expression::Binary { op: BinaryOperator::Divide | BinaryOperator::Modulo, right, .. }
                    if shows(right, |divisor| divisor == Some(0)) =>
                {
                    tokens.right_operand(bytes)
                }
                Expression::Binary { op: BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight, right, .. }
                    if shows(right, |count| matches!(count, Some(32..))) =>
                {
                    tokens.right_operand(bytes)
                }
                Expression::Access { index, .. } if shows(index, |index| index.is_some_and(|index| index != 0)) => {
                    tokens.index_operand(bytes)
                }
                _ => None,
            }
        }));
    }
    text.changed(tokens.enclose(operands, "((", ") + 0)"))
}

#[cfg(test)]
mod tests {
    use crate::Compiler;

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
            ("let z = 0u; a = a << n / z;", "a = a << ((n / ((z) + 0)) % 32u);"),
            ("let c = 33u; a = a << c;", "a = a << ((((c) + 0)) % 32u);"),
            ("w >>= vec2(32, n);", "w >>= ((((vec2(32, n)) + 0)) % 32u);"),
            ("let c = FAR; w = w >> c;", "w = w >> ((c) % 32u);"),
            ("let i = 2; w = list[i];", "w = list[((i) + 0)];"),
            ("let i = -1; (*p)[i][i] = 1;", "(*p)[((i) + 0)][((i) + 0)] = 1;"),
            ("let i = 5; a = (list[i]).x + (w[i]);", "a = (list[((i) + 0)]).x + (w[((i) + 0)]);"),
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
