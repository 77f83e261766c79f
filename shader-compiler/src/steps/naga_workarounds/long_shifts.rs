//! Makes 63 of each count past it by which a number is shifted right. No number has more bits to lose.
//!
//! The fault: naga folds an abstract integer that is shifted right by 64 or more to 0, though a negative one gives -1.
//! For an `i32` or a `u32` either count is an error.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};
use crate::syntax::{Contents, Document, ItemKind};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use wgsl_parse::syntax::{BinaryOperator, Expression, LiteralExpression};

/// A count's value is known only once naga has folded the shift too, so naga is given the arithmetic to fold.
pub(in crate::steps) fn shorten(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (document, text) = (&*unit.document, unit.document.text.as_str());
    if !text.contains(">>") {
        return Ok(());
    }
    let contents = document.contents();
    let variables = variable_mentions(document, &contents);
    for expression in &contents.expressions {
        let Expression::Binary(shift) = expression.node() else { continue };
        let is_short = matches!(
            shift.right.node(),
            Expression::Literal(LiteralExpression::AbstractInt(..64) | LiteralExpression::U32(..64))
        );
        let may_be_negative = !matches!(shift.left.node(), Expression::Literal(_));
        let is_constant = || variables.range(expression.span().range()).next().is_none();
        if shift.operator == BinaryOperator::ShiftRight && !is_short && may_be_negative && is_constant() {
            // This is `min(count, 63)` for a scalar or a vector, without a name that the author might have hidden.
            let count = shift.right.span().range();
            rewrite.insert(count.start, "(63u - (63u - (");
            rewrite.quote(count.end, format!(") % 64u) * (1u / (({}) / 64u + 1u)))", &text[count]));
        }
    }
    Ok(())
}

/// The first byte of each name that a constant expression cannot hold.
fn variable_mentions(document: &Document, contents: &Contents) -> BTreeSet<usize> {
    let tokens = document.tokens();
    let items = document.items().iter().filter(|item| !matches!(item.kind, ItemKind::Constant | ItemKind::Struct));
    let names: FxHashSet<_> = items.map(|item| document.name_of(item)).collect();
    let globals = contents.globals.iter().map(|path| path.start).filter(|&token| names.contains(tokens.text(token)));
    let locals = contents.locals.iter().filter(|local| tokens.before(local.name) != "const");
    let mentions = locals.flat_map(|local| local.mentions.iter().copied()).chain(globals);
    mentions.map(|token| tokens.span(token).start).collect()
}

#[cfg(test)]
mod tests {
    use super::shorten;
    use crate::steps::testing::{naga_error, rewritten};

    #[test]
    fn naga_still_shifts_the_sign_out() {
        let source = "const_assert -1 == -8 >> 70;";
        assert!(naga_error(source).contains("const_assert"));
        assert!(rewritten(shorten, source).is_some());
    }

    #[test]
    fn any_constant_count_is_folded_rightly() {
        for assertion in [
            "-1 == -8 >> N",
            "-1 == -8 >> (70)",
            "-1 == LOW >> (LOCAL + 1)",
            "-1 == (-8 >> N) >> N",
            "-1 == -8 >> 4294967295u",
            "0 == -LOW >> N",
            "-2 == LOW >> (N - 68)",
            "-2 == (-0x7fffffffffffffff) >> (LOCAL - 1)",
            "all(vec3(-1, -4, 0) == vec3(-8, -8, 8) >> vec3(N, 1, 64))",
            "all(vec2(-1) == vec2(-8) >> vec2(70u))",
        ] {
            let source =
                format!("const N = 70u; const LOW = -8; fn f() {{ const LOCAL = 63; const_assert {assertion}; }}");
            assert!(rewritten(shorten, &source).is_some(), "{assertion}");
        }
    }

    #[test]
    fn a_shift_at_run_time_is_left() {
        let source = "const N = 3u; var<private> g: u32; override o = 1u; fn h() -> u32 { return 70; }
            fn f(n: u32) { let m = n; _ = array(-8 >> n, -8 >> m, -8 >> g, -8 >> o, -8 >> h(), i32(n >> N)); }";
        assert_eq!(rewritten(shorten, source), None);
    }
}
