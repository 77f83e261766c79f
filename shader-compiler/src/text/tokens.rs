//! Splits WGSL into words, symbols and comments, and pairs its brackets.
//!
//! The parsers of naga and wesl drop comments and give no place for a name, a type, a parameter or an import, all of
//! which splicing needs. This accepts any text; judging it is the parsers' job.

use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Tokens {
    text: Arc<str>,
    spans: Vec<Range<usize>>,
    /// For an opening bracket, the index of its closing one; otherwise the token's own index.
    partners: Vec<usize>,
    /// Those that start with `///` or `//!`.
    doc_comments: Vec<Range<usize>>,
}

fn is_word_char(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c))
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}')
}

fn block_comment_length(text: &[u8]) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < text.len() {
        match text[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    text.len()
}

impl Tokens {
    pub fn new(text: Arc<str>) -> Self {
        let (mut spans, mut partners, mut doc_comments, mut open) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut at = 0;
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
            if is_blank(first) {
                at += first.len_utf8();
            } else if rest.starts_with("//") {
                let length = until(&|c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}'));
                if rest.starts_with("//!") || (rest.starts_with("///") && !rest.starts_with("////")) {
                    doc_comments.push(at..at + length);
                }
                at += length;
            } else if rest.starts_with("/*") {
                at += block_comment_length(rest.as_bytes());
            } else {
                let length = match first {
                    '0'..='9' => until(&|c| !is_word_char(c) && c != '.'),
                    _ if is_word_char(first) => until(&|c| !is_word_char(c)),
                    _ if ["::", "->", "&&", "||"].iter().any(|pair| rest.starts_with(pair)) => 2,
                    _ => 1,
                };
                let index = spans.len();
                spans.push(at..at + length);
                partners.push(index);
                match first {
                    '(' | '[' | '{' => open.push(index),
                    ')' | ']' | '}' => open.pop().into_iter().for_each(|opening| partners[opening] = index),
                    _ => {}
                }
                at += length;
            }
        }
        open.into_iter().for_each(|opening| partners[opening] = spans.len() - 1);
        Self { text, spans, partners, doc_comments }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn source(&self) -> &str {
        &self.text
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
        self.spans.get(index).cloned().unwrap_or(self.text.len()..self.text.len())
    }

    /// The bytes from the first of `tokens` to the last.
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.span(tokens.start).start;
        start..if tokens.is_empty() { start } else { self.span(tokens.end - 1).end }
    }

    /// The index of the first token that starts at or after this byte.
    pub fn index_at(&self, byte: usize) -> usize {
        self.spans.partition_point(|span| span.start < byte)
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.text(index).starts_with(|c: char| is_word_char(c) && !c.is_ascii_digit())
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).filter(|&index| self.is_word(index)).map(|index| self.text(index))
    }

    /// The index of the next token, stepping over all that a bracket holds.
    pub fn after(&self, index: usize) -> usize {
        self.partners.get(index).unwrap_or(&index) + 1
    }

    /// The first of `wanted` from `index` on that is not inside a further bracket; or else what closes this one.
    pub fn find(&self, mut index: usize, wanted: &[&str]) -> usize {
        while !wanted.contains(&self.text(index)) && !matches!(self.text(index), "" | ")" | "]" | "}") {
            index = self.after(index);
        }
        index.min(self.len())
    }

    /// The attributes that start at `index`, each from its `@` to its end.
    pub fn attributes(&self, mut index: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = index;
            (self.text(start) == "@").then(|| {
                // `@else (*p) = 1;` has no arguments.
                let has_arguments = self.text(start + 2) == "(" && self.text(start + 1) != "else";
                index = if has_arguments { self.after(start + 2) } else { start + 2 };
                start..index
            })
        })
    }

    pub fn skip_attributes(&self, index: usize) -> usize {
        self.attributes(index).last().map_or(index, |attribute| attribute.end)
    }

    pub fn doc_comments(&self) -> &[Range<usize>] {
        &self.doc_comments
    }

    /// The doc comments in front of the first of `tokens`, and among them.
    pub fn comments_on(&self, tokens: Range<usize>) -> &[Range<usize>] {
        let from = tokens.start.checked_sub(1).map_or(0, |before| self.span(before).end);
        let before = |byte: usize| self.doc_comments.partition_point(|comment| comment.start < byte);
        &self.doc_comments[before(from)..before(self.span(tokens.end).start)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_nest_and_numbers_are_not_words() {
        let tokens = Tokens::new("a::größe /* x /* y */ z */ (1.e3f, b.c) //// rule\n/// doc\n->".into());
        let texts: Vec<_> = (0..tokens.len()).map(|index| tokens.text(index)).collect();
        assert_eq!(texts, ["a", "::", "größe", "(", "1.e3f", ",", "b", ".", "c", ")", "->"]);
        assert!(tokens.is_word(2) && !tokens.is_word(4));
        assert_eq!(tokens.after(3), 10);
        let [comment] = tokens.comments_on(10..10) else { panic!("one doc comment") };
        assert_eq!(&tokens.source()[comment.clone()], "/// doc");
    }
}
