//! Runs wgsl-parse's parser on any text that naga accepts.
//!
//! WGSL demands parentheses in `a & b == c` or `a * b << c`. naga does not, and shaders written for wgpu rely on that.
//! Such a text is parsed with each operator that binds more loosely than `+` standing in as `||`, which may be chained.
//! That leaves every sum, product and operand of a shift where naga has it, but read a `BinaryExpression`'s operator
//! from the tokens, as [`Operands`](super::Operands) does.

use super::{Item, MappedText, Tokens, items};
use crate::diagnostic::Diagnostic;
use wgsl_parse::error::ErrorKind;
use wgsl_parse::lexer::Token;
use wgsl_parse::parser::TranslationUnitParser;
use wgsl_parse::syntax::TranslationUnit;

/// A longer list of what was expected would not help.
const ALTERNATIVES_LISTED: usize = 6;

pub(super) struct Parsed {
    /// Empty if there is an error.
    pub tree: TranslationUnit,
    pub items: Vec<Item>,
    pub is_standard: bool,
    pub error: Option<wgsl_parse::Error>,
}

pub(super) fn parse(tokens: &Tokens) -> Parsed {
    let parse_as = |kind_of: fn(&Tokens, usize) -> Token| {
        // A stray character is for naga to report.
        let valid = (0..tokens.len()).filter(|&index| *tokens.kind(index) != Token::Ignored);
        let stream = valid.map(|index| (tokens.span(index).start, kind_of(tokens, index), tokens.span(index).end));
        TranslationUnitParser::new().parse(stream).map_err(wgsl_parse::Error::from)
    };
    let standard = parse_as(|tokens, index| tokens.kind(index).clone());
    let is_standard = standard.is_ok();
    match standard.or_else(|_| parse_as(relaxed_kind)) {
        Ok(tree) => Parsed { items: items::list(tokens, &tree), tree, is_standard, error: None },
        Err(error) => Parsed { tree: TranslationUnit::default(), items: Vec::new(), is_standard, error: Some(error) },
    }
}

fn relaxed_kind(tokens: &Tokens, index: usize) -> Token {
    match (tokens.kind(index), tokens.text(index)) {
        // The two parsers' lists of reserved words differ.
        (Token::ReservedWord(word), _) => Token::Ident(word.clone()),
        (template @ (Token::TemplateArgsStart | Token::TemplateArgsEnd), _) => template.clone(),
        (_, "<<" | ">>" | "<" | ">" | "<=" | ">=" | "==" | "!=" | "^" | "|" | "&&") => Token::SymOrOr,
        (_, "&") if index > 0 && ends_operand(tokens.kind(index - 1)) => Token::SymOrOr,
        (other, _) => other.clone(),
    }
}

fn ends_operand(token: &Token) -> bool {
    use Token::{Ident, KwFalse, KwTrue, ReservedWord, SymBracketRight, SymParenRight};
    token.is_numeric_literal()
        || matches!(token, Ident(_) | ReservedWord(_) | KwTrue | KwFalse | SymParenRight | SymBracketRight)
}

pub(crate) fn describe_error(error: &wgsl_parse::Error, text: &MappedText) -> Diagnostic {
    let source = text.as_str();
    let bytes = source.floor_char_boundary(error.span.start)..source.floor_char_boundary(error.span.end);
    let found = &source[bytes.clone()];
    let (message, expected) = match &error.error {
        ErrorKind::UnexpectedToken { expected, .. } => (format!("unexpected `{found}`"), &expected[..]),
        ErrorKind::UnexpectedEof { expected } => ("unexpected end of file".into(), &expected[..]),
        other => (other.to_string(), &[][..]),
    };
    let symbols: Vec<_> =
        expected.iter().filter(|token| token.starts_with('"')).map(|token| token.replace('"', "`")).collect();
    let label = if (1..=ALTERNATIVES_LISTED).contains(&symbols.len()) && symbols.len() == expected.len() {
        format!("expected {}", symbols.join(" or "))
    } else if symbols.iter().any(|symbol| symbol == "`;`") {
        "is a `;` missing before this?".into()
    } else {
        String::new()
    };
    Diagnostic::error("wgsl", message).at(text.locate(bytes), label)
}

#[cfg(test)]
mod tests {
    use crate::syntax::Document;

    fn parsed(expression: &str) -> Document {
        let source = format!("fn f(a: u32, b: u32, x: bool) {{ var v = a; let r = {expression}; }}");
        naga::front::wgsl::parse_str(&source).unwrap();
        Document::of(&source)
    }

    #[test]
    fn what_wgsl_parse_alone_misreads_is_standard() {
        for expression in ["0x1p-3f + 0x1.8p1f + 0X.8P+2f", "a < b && (a) > b", "1 < 2 || a < b || -1 > 2", "- -1"] {
            assert!(parsed(expression).is_standard(), "{expression}");
        }
    }

    #[test]
    fn what_only_naga_accepts_has_a_tree() {
        for expression in ["x && x || x", "a * 2 << b + 1 >> 1", "a & 1 | b ^ *&v & (2)", "a < b == x", "x & a != b"] {
            let document = parsed(expression);
            assert!(!document.is_standard() && document.items().len() == 1, "{expression}");
        }
    }

    #[test]
    fn a_syntax_error_leaves_no_items() {
        let document = Document::of("const a = 1; fn f( {}");
        assert!(document.syntax_error().is_some() && document.items().is_empty());
    }
}
