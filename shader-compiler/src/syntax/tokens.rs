//! The tokens of wgsl-parse's lexer, with their brackets and template lists paired.
//!
//! The tree has no comments, and no span for a name, a type, a parameter or an import. These supply them. They exist
//! for any text, so limits can be checked before a parser runs.

use logos::Logos;
use std::ops::Range;
use wgsl_parse::lexer::Token;

pub(crate) struct Tokens {
    text: Box<str>,
    entries: Vec<Entry>,
    /// Those that start with `///` or `//!`.
    doc_comments: Vec<Range<usize>>,
    other_comments: Vec<Range<usize>>,
}

struct Entry {
    /// `Ignored` for a character that is not WGSL.
    kind: Token,
    span: Range<usize>,
    /// For an opening bracket or template list, the index of what closes it; otherwise the token's own.
    partner: usize,
}

impl Tokens {
    /// Template lists are found by the specification's algorithm, as in naga. wgsl-parse's own `Lexer` tries a parse at
    /// each `<`, which takes exponential time, and mistakes `a < b && (c) > d` for one.
    pub fn new(text: &str) -> Self {
        let (entries, doc_comments, other_comments) = Default::default();
        let mut tokens = Self { text: text.into(), entries, doc_comments, other_comments };
        let mut brackets = Vec::new();
        // Each `<` that may yet prove to start a template list, with the number of brackets around it.
        let mut candidates: Vec<(usize, usize)> = Vec::new();
        let mut start = 0;
        while let Some((mut kind, mut span)) = lex_one(text, start) {
            let (index, depth) = (tokens.len(), brackets.len());
            let word = &text[span.clone()];
            let mut opening = None;
            match word {
                "<" if index > 0 && tokens.is_word(index - 1) => candidates.push((index, depth)),
                ">" | ">>" | ">=" | ">>=" => {
                    if let Some((candidate, _)) = candidates.pop_if(|&mut (_, around)| around == depth) {
                        tokens.entries[candidate].kind = Token::TemplateArgsStart;
                        kind = Token::TemplateArgsEnd;
                        span.end = span.start + 1;
                        opening = Some(candidate);
                    }
                }
                "&&" | "||" | ")" | "]" => while candidates.pop_if(|&mut (_, around)| around >= depth).is_some() {},
                "=" | ":" | ";" | "{" => candidates.clear(),
                _ => {}
            }
            match word {
                "(" | "[" | "{" => brackets.push(index),
                ")" | "]" | "}" => opening = brackets.pop(),
                _ => {}
            }
            if let Some(opening) = opening {
                tokens.entries[opening].partner = index;
            }
            start = span.end;
            match kind {
                Token::LineComment if is_doc_comment(word) => tokens.doc_comments.push(span),
                Token::LineComment | Token::BlockComment => tokens.other_comments.push(span),
                _ => tokens.entries.push(Entry { kind, span, partner: index }),
            }
        }
        for unclosed in brackets {
            tokens.entries[unclosed].partner = tokens.len() - 1;
        }
        tokens
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn source(&self) -> &str {
        &self.text
    }

    pub(super) fn kind(&self, index: usize) -> &Token {
        &self.entries[index].kind
    }

    /// The token's text; empty past the end.
    pub fn text(&self, index: usize) -> &str {
        &self.text[self.span(index)]
    }

    /// The text of the token before; empty at the start.
    pub fn before(&self, index: usize) -> &str {
        index.checked_sub(1).map_or("", |index| self.text(index))
    }

    pub fn span(&self, index: usize) -> Range<usize> {
        let end = self.text.len();
        self.entries.get(index).map_or(end..end, |entry| entry.span.clone())
    }

    /// The bytes from the first of `tokens` to the last.
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.span(tokens.start).start;
        start..if tokens.is_empty() { start } else { self.span(tokens.end - 1).end }
    }

    /// The text from the first of `tokens` to the last.
    pub fn slice(&self, tokens: Range<usize>) -> &str {
        &self.text[self.bytes(tokens)]
    }

    /// The index of the first token that starts at or after this byte.
    pub fn index_at(&self, byte: usize) -> usize {
        self.entries.partition_point(|entry| entry.span.start < byte)
    }

    /// Whether it is a name or a keyword.
    pub fn is_word(&self, index: usize) -> bool {
        self.text(index).starts_with(|c: char| c == '_' || c.is_ascii_alphabetic())
            || self.entries.get(index).is_some_and(|entry| matches!(entry.kind, Token::Ident(_)))
    }

    /// Whether it is the `<` or `>` of a template list, and so no operator.
    pub fn is_template_bracket(&self, index: usize) -> bool {
        matches!(self.kind(index), Token::TemplateArgsStart | Token::TemplateArgsEnd)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.text(index))
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).filter(|&index| self.is_word(index)).map(|index| self.text(index))
    }

    /// The index of the next token, stepping over all that a bracket or template list holds.
    pub fn after(&self, index: usize) -> usize {
        self.entries.get(index).map_or(index, |entry| entry.partner) + 1
    }

    /// The first of `wanted` from `index` on that is not inside a further bracket; or else what closes this one.
    pub fn find(&self, mut index: usize, wanted: &[&str]) -> usize {
        while !wanted.contains(&self.text(index)) && !matches!(self.text(index), "" | ")" | "]" | "}") {
            index = self.after(index);
        }
        index.min(self.len())
    }

    /// The name, or the whole of the `a::b::c`, that starts at `start`.
    pub fn path(&self, start: usize) -> Range<usize> {
        let mut end = start + 1;
        while self.text(end) == "::" {
            end += 2;
        }
        start..end
    }

    /// The attributes that start at `index`, each from its `@` to its end.
    pub fn attributes(&self, mut index: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = index;
            (self.text(start) == "@").then(|| {
                index = if self.text(start + 2) == "(" { self.after(start + 2) } else { start + 2 };
                start..index
            })
        })
    }

    pub fn skip_attributes(&self, index: usize) -> usize {
        self.attributes(index).last().map_or(index, |attribute| attribute.end)
    }

    /// Each `@name(..)` among `tokens`.
    pub fn attributes_named(&self, name: &str, tokens: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let starts = tokens.filter(move |&index| self.text(index) == "@" && self.text(index + 1) == name);
        starts.filter_map(|start| self.attributes(start).next())
    }

    /// Splits the text after each `;` at module scope, and after the body of each function or struct.
    pub fn top_level(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end;
            let keyword = self.skip_attributes(start);
            let last = if matches!(self.text(keyword), "fn" | "struct") { "{" } else { ";" };
            end = self.after(self.find(keyword, &[last])).min(self.len());
            (start < self.len()).then_some(start..end)
        })
    }

    pub fn doc_comments(&self) -> &[Range<usize>] {
        &self.doc_comments
    }

    pub fn other_comments(&self) -> &[Range<usize>] {
        &self.other_comments
    }

    /// The doc comments in front of the first of `tokens`, and among them.
    pub fn comments_on(&self, tokens: Range<usize>) -> &[Range<usize>] {
        let from = tokens.start.checked_sub(1).map_or(0, |before| self.span(before).end);
        let before = |byte: usize| self.doc_comments.partition_point(|comment| comment.start < byte);
        &self.doc_comments[before(from)..before(self.span(tokens.end).start)]
    }

    /// The bytes of `tokens`, and of the `///` comments in front of them.
    pub fn bytes_with_docs(&self, tokens: Range<usize>) -> Range<usize> {
        let mut comments = self.comments_on(tokens.start..tokens.start).iter();
        let first = comments.find(|comment| self.text[comment.start..].starts_with("///"));
        let bytes = self.bytes(tokens);
        first.map_or(bytes.start, |comment| comment.start)..bytes.end
    }
}

/// The first token or comment from the byte `start` on.
fn lex_one(text: &str, start: usize) -> Option<(Token, Range<usize>)> {
    let (lexed, span) = Token::lexer(&text[start..]).spanned().next()?;
    let span = start + span.start..start + span.end;
    // The lexer cannot work out the value of some valid numbers, such as `0x1p-3f`. Only naga needs it.
    let is_number = || text[span.clone()].starts_with(|c: char| c == '.' || c.is_ascii_digit());
    let kind = lexed.unwrap_or_else(|_| if is_number() { Token::AbstractInt(0) } else { Token::Ignored });
    Some((kind, span))
}

fn is_doc_comment(comment: &str) -> bool {
    comment.starts_with("//!") || (comment.starts_with("///") && !comment.starts_with("////"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_nest_and_numbers_are_not_words() {
        let tokens = Tokens::new("a::größe /* x /* y */ z */ (1.e3f, b.c) //// rule\n/// doc\n->");
        let texts: Vec<_> = tokens.texts().collect();
        assert_eq!(texts, ["a", "::", "größe", "(", "1.e3f", ",", "b", ".", "c", ")", "->"]);
        assert!(tokens.is_word(2) && !tokens.is_word(4));
        assert_eq!(tokens.after(3), 10);
        let [comment] = tokens.comments_on(10..10) else { panic!("one doc comment") };
        assert_eq!(&tokens.source()[comment.clone()], "/// doc");
    }

    #[test]
    fn template_lists_are_told_from_comparisons() {
        let lists = |text| {
            let tokens = Tokens::new(text);
            let starts = (0..tokens.len()).filter(|&index| *tokens.kind(index) == Token::TemplateArgsStart);
            starts.map(|start| tokens.slice(start..tokens.after(start)).to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(lists("var a: array<vec2<u32>>= b;"), ["<vec2<u32>>", "<u32>"]);
        assert_eq!(lists("array<f32, select(1, 2, a > b || c)>"), ["<f32, select(1, 2, a > b || c)>"]);
        assert!(lists("a < b && (c) > d; e < f || -g > h; f(a < b) > c; a << b >> c").is_empty());
    }
}
