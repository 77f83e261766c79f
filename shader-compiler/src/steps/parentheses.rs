//! Adds the parentheses that WGSL demands and naga does not, as in `(a >> b) & c`. A browser refuses a shader without.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};
use crate::syntax::Tokens;
use rustc_hash::FxHashSet;
use wgsl_parse::syntax::{BinaryExpression, BinaryOperator, Expression, ExpressionNode};

/// naga's operators below `+`, from the loosest. WGSL lets each of the first five be chained with itself.
const PRECEDENCE: [&[&str]; 8] =
    [&["||"], &["&&"], &["|"], &["^"], &["&"], &["==", "!="], &["<", ">", "<=", ">="], &["<<", ">>"]];
const CHAINED_LEVELS: usize = 5;

/// An operand, and the level of the operator before it.
type Link<'a> = (Option<usize>, &'a ExpressionNode);

pub(super) fn add(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let document = &unit.document;
    if document.is_standard() {
        return Ok(());
    }
    let expressions = document.contents().expressions;
    let inner: FxHashSet<_> =
        expressions.iter().filter_map(|it| as_chain(it)).map(|it| it.left.span().range()).collect();
    for expression in expressions {
        if as_chain(expression).is_some() && !inner.contains(&expression.span().range()) {
            group(&links(document.tokens(), expression), rewrite);
        }
    }
    Ok(())
}

/// The tree of a text that is not standard has `||` for each of these operators.
fn as_chain(expression: &ExpressionNode) -> Option<&BinaryExpression> {
    match expression.node() {
        Expression::Binary(chain) if chain.operator == BinaryOperator::ShortCircuitOr => Some(chain),
        _ => None,
    }
}

fn links<'a>(tokens: &Tokens, mut rest: &'a ExpressionNode) -> Vec<Link<'a>> {
    let mut links = Vec::new();
    while let Some(BinaryExpression { left, right, .. }) = as_chain(rest) {
        let operator = tokens.before(tokens.index_at(right.span().start));
        links.push((PRECEDENCE.iter().position(|level| level.contains(&operator)), right));
        rest = left;
    }
    links.push((None, rest));
    links.reverse();
    links
}

/// Encloses the operands of the loosest operators among two or more `links`.
fn group(links: &[Link], rewrite: &mut Rewrite) {
    let loosest = links[1..].iter().map(|&(level, _)| level).min().flatten();
    let mut done = 0;
    for (position, operand) in links.chunk_by(|_, &(level, _)| level != loosest).enumerate() {
        if position > 1 && loosest >= Some(CHAINED_LEVELS) {
            enclose(&links[..done], rewrite);
        }
        if operand.len() > 1 {
            group(operand, rewrite);
        }
        if operand.len() > 1 || matches!(operand[0].1.node(), Expression::Binary(_)) {
            enclose(operand, rewrite);
        }
        done += operand.len();
    }
}

fn enclose(links: &[Link], rewrite: &mut Rewrite) {
    rewrite.enclose(links[0].1.span().start..links[links.len() - 1].1.span().end, "(", ")");
}

#[cfg(test)]
mod tests {
    use super::add;
    use crate::steps::testing::{contains, rewritten};
    use crate::syntax::Document;

    fn function(expression: &str) -> String {
        format!("fn f(a: u32, b: u32, x: bool) {{ let r = {expression}; }}")
    }

    #[test]
    fn operands_are_grouped_as_naga_groups_them() {
        for (written, grouped) in [
            ("a >> b & 1", "(a >> b) & 1"),
            ("x && x || x || a + 1 < b", "(x && x) || x || ((a + 1) < b)"),
            ("a * 2 << b + 1 >> 1", "((a * 2) << (b + 1)) >> 1"),
            ("a & 1 | b ^ min(a | b & 2, 3)", "(a & 1) | (b ^ min(a | (b & 2), 3))"),
            ("a < b == x", "(a < b) == x"),
        ] {
            let text = rewritten(add, &function(written)).unwrap();
            contains(&text, &format!("= {grouped};"));
            assert!(Document::of(&text).is_standard(), "{text}");
        }
    }

    #[test]
    fn standard_text_is_left_alone() {
        assert_eq!(rewritten(add, &function("a + 1 < b || x")), None);
    }
}
