//! The only module that knows wesl's parser. Nothing that it prints is ever compiled.

use super::switches::Condition;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::SourceFile;
use crate::text::Tokens;
use std::ops::Range;
use std::sync::Arc;
use wgsl_parse::error::ErrorKind;
use wgsl_parse::syntax::{
    BinaryOperator, Expression, ImportContent, ImportStatement, LiteralExpression, PathOrigin, UnaryOperator,
};

/// More alternatives than this say less than none.
const ALTERNATIVES_LISTED: usize = 6;

/// Finds syntax errors in all of a file, even in code that no variant has.
pub(super) fn check_syntax(file: &Arc<SourceFile>) -> Result<()> {
    let Err(error) = wgsl_parse::parse_str(&file.text) else { return Ok(()) };
    let (message, expected) = match error.error {
        ErrorKind::UnexpectedToken { expected, .. } => {
            (format!("unexpected `{}`", &file.text[error.span.range()]), expected)
        }
        ErrorKind::UnexpectedEof { expected } => ("unexpected end of file".into(), expected),
        other => (other.to_string(), Vec::new()),
    };
    let end = |byte: usize| file.text.floor_char_boundary(byte);
    let symbols: Vec<_> =
        expected.iter().filter(|token| token.starts_with('"')).map(|token| token.replace('"', "`")).collect();
    let is_short = (1..=ALTERNATIVES_LISTED).contains(&symbols.len()) && symbols.len() == expected.len();
    let label = match symbols.iter().any(|symbol| symbol == "`;`") {
        _ if is_short => format!("expected {}", symbols.join(" or ")),
        true => "is a `;` missing before this?".into(),
        false => String::new(),
    };
    Err(Diagnostic::error("wgsl", message).at(file.at(end(error.span.start)..end(error.span.end)), label))
}

/// Each path that an `import` statement names, as written, with the name that it gets.
pub(super) fn imports(statement: &str) -> Vec<(Vec<String>, String)> {
    fn flatten(mut path: Vec<String>, content: &ImportContent, all: &mut Vec<(Vec<String>, String)>) {
        match content {
            ImportContent::Item(item) => {
                path.push(item.ident.name().clone());
                all.push((path, item.rename.as_ref().unwrap_or(&item.ident).name().clone()));
            }
            ImportContent::Collection(imports) => {
                imports.iter().for_each(|import| flatten([&path[..], &import.path].concat(), &import.content, all));
            }
        }
    }
    let mut all = Vec::new();
    // `check_syntax` has passed the whole file.
    if let Ok(ImportStatement { path, content, .. }) = statement.parse() {
        let start = path.map(|path| {
            let origin = match path.origin {
                PathOrigin::Absolute => vec!["package".into()],
                PathOrigin::Relative(0) => vec!["self".into()],
                PathOrigin::Relative(steps) => vec!["super".into(); steps],
                PathOrigin::Package(name) => vec![name],
            };
            [origin, path.components].concat()
        });
        flatten(start.unwrap_or_default(), &content, &mut all);
    }
    all
}

/// The expression of an `@if` or `@exclude`.
pub(super) fn condition(file: &Arc<SourceFile>, bytes: Range<usize>) -> Result<Condition> {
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
    let tokens = Tokens::new(text.into());
    limits::check_condition(&tokens, file.at(bytes.clone()))?;
    let is_allowed = |index| tokens.is_word(index) || matches!(tokens.text(index), "!" | "&&" | "||" | "(" | ")");
    let parsed = (0..tokens.len()).all(is_allowed).then(|| text.parse().ok()).flatten();
    parsed.as_ref().and_then(convert).ok_or_else(|| {
        Diagnostic::error("switch", "a condition may hold only switches, `!`, `&&`, `||` and parentheses")
            .at(file.at(bytes), "")
            .help("write `(A || B) && !C`; for a number, use an `override` and a plain `if`")
    })
}
