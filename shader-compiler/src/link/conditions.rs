//! The expression of an `@if` or `@exclude`.

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::SourceFile;
use crate::syntax::Tokens;
use std::ops::Range;
use std::sync::Arc;
use wgsl_parse::syntax::{BinaryOperator, Expression, LiteralExpression};

pub(super) struct Condition {
    expression: Expression,
    /// One for each mention.
    pub switches: Vec<String>,
}

impl Condition {
    /// That of an `@else`.
    pub const ALWAYS: Self =
        Self { expression: Expression::Literal(LiteralExpression::Bool(true)), switches: Vec::new() };

    pub fn parse(file: &Arc<SourceFile>, bytes: Range<usize>) -> Result<Self> {
        let text = file.text[bytes.clone()].trim_end().trim_end_matches(',');
        let tokens = Tokens::new(text);
        limits::check_condition(&tokens, file.at(bytes.clone()))?;
        let is_name = |index| tokens.is_word(index) && tokens.text(index + 1) != "(";
        let is_allowed = |index| is_name(index) || matches!(tokens.text(index), "!" | "&&" | "||" | "(" | ")");
        let Some(Ok(expression)) = (0..tokens.len()).all(is_allowed).then(|| text.parse()) else {
            return Err(Diagnostic::error(
                "switch",
                "a condition may hold only switches, `!`, `&&`, `||` and parentheses",
            )
            .at(file.at(bytes), "")
            .help("write `(A || B) && !C`; for a number, use an `override` and a plain `if`"));
        };
        let switches = tokens.words().filter(|&word| !matches!(word, "true" | "false"));
        Ok(Self { expression, switches: switches.map(str::to_owned).collect() })
    }

    /// Decides 64 combinations at once, a bit for each.
    pub fn holds_where(&self, where_on: &dyn Fn(&str) -> u64) -> u64 {
        evaluate(&self.expression, where_on)
    }
}

fn evaluate(expression: &Expression, where_on: &dyn Fn(&str) -> u64) -> u64 {
    let of = |operand: &Expression| evaluate(operand, where_on);
    match expression {
        &Expression::Literal(LiteralExpression::Bool(value)) => everywhere(value),
        Expression::TypeOrIdentifier(switch) => where_on(&switch.ident.name()),
        Expression::Parenthesized(inner) => of(&inner.expression),
        Expression::Unary(not) => !of(&not.operand),
        Expression::Binary(and) if and.operator == BinaryOperator::ShortCircuitAnd => of(&and.left) & of(&and.right),
        Expression::Binary(or) => of(&or.left) | of(&or.right),
        _ => unreachable!("`Condition::parse` allows no token that makes another expression"),
    }
}

pub(super) fn everywhere(value: bool) -> u64 {
    if value { u64::MAX } else { 0 }
}
