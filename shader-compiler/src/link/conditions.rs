//! The expression of an `@if` or `@exclude`.

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::SourceFile;
use crate::syntax::Tokens;
use std::ops::Range;
use std::sync::Arc;
use wgsl_parse::syntax::{BinaryOperator, Expression, LiteralExpression, UnaryOperator};

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Always(bool),
    Switch(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub fn holds(&self, on: &[&str]) -> bool {
        self.holds_where(&|name| everywhere(on.contains(&name))) != 0
    }

    /// Decides 64 combinations at once, a bit for each.
    pub fn holds_where(&self, where_on: &dyn Fn(&str) -> u64) -> u64 {
        match self {
            Self::Always(value) => everywhere(*value),
            Self::Switch(name) => where_on(name),
            Self::Not(inner) => !inner.holds_where(where_on),
            Self::All(parts) => !any(parts.iter().map(|part| !part.holds_where(where_on))),
            Self::Any(parts) => any(parts.iter().map(|part| part.holds_where(where_on))),
        }
    }

    pub fn switches(&self) -> Vec<&str> {
        match self {
            Self::Always(_) => Vec::new(),
            Self::Switch(name) => vec![name],
            Self::Not(inner) => inner.switches(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::switches).collect(),
        }
    }
}

pub(super) fn parse(file: &Arc<SourceFile>, bytes: Range<usize>) -> Result<Condition> {
    fn convert(expression: &Expression) -> Option<Condition> {
        Some(match expression {
            Expression::Literal(LiteralExpression::Bool(value)) => Condition::Always(*value),
            Expression::Parenthesized(inner) => convert(&inner.expression)?,
            Expression::TypeOrIdentifier(name) if name.path.is_none() && name.template_args.is_none() => {
                Condition::Switch(name.ident.name().clone())
            }
            Expression::Unary(not) if not.operator == UnaryOperator::LogicalNegation => {
                Condition::Not(Box::new(convert(&not.operand)?))
            }
            Expression::Binary(pair) => match (pair.operator, vec![convert(&pair.left)?, convert(&pair.right)?]) {
                (BinaryOperator::ShortCircuitAnd, both) => Condition::All(both),
                (BinaryOperator::ShortCircuitOr, both) => Condition::Any(both),
                _ => return None,
            },
            _ => return None,
        })
    }
    let text = file.text[bytes.clone()].trim_end().trim_end_matches(',');
    let tokens = Tokens::new(text);
    limits::check_condition(&tokens, file.at(bytes.clone()))?;
    let is_allowed = |index| tokens.is_word(index) || matches!(tokens.text(index), "!" | "&&" | "||" | "(" | ")");
    let parsed = (0..tokens.len()).all(is_allowed).then(|| text.parse().ok()).flatten();
    parsed.as_ref().and_then(convert).ok_or_else(|| {
        Diagnostic::error("switch", "a condition may hold only switches, `!`, `&&`, `||` and parentheses")
            .at(file.at(bytes), "")
            .help("write `(A || B) && !C`; for a number, use an `override` and a plain `if`")
    })
}

pub(super) fn everywhere(value: bool) -> u64 {
    if value { u64::MAX } else { 0 }
}

/// The union of the bits. It stops once it has them all.
pub(super) fn any(mut parts: impl Iterator<Item = u64>) -> u64 {
    parts.try_fold(0, |union, part| Some(union | part).filter(|&union| union != u64::MAX)).unwrap_or(u64::MAX)
}
