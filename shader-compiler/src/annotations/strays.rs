//! Refuses tags that are meant as annotations but would have no effect: those in the wrong kind of comment, those
//! after other text, and a misspelt one in a file that has no other.
//!
//! Prose may mention an annotation, and other tools have tags of their own. So a tag is judged by its shape, its place
//! in the sentence and what the comment is on, and the less a file looks like ours, the plainer the case must be.

use super::owners::Owners;
use super::{
    Annotation, KNOWN, Notes, On, goes_on, home, in_code, is_in_word, is_name, is_nearly, paragraphs, parentheses,
};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::Document;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `///` or `//!`, where annotations belong.
    DocLine,
    /// `/**` or `/*!`.
    DocBlock,
    Plain,
}

/// One line of a comment, without its markers.
struct Line {
    bytes: Range<usize>,
    style: Style,
    /// The byte at which its comment starts.
    comment: usize,
}

/// A tag whose name is one of ours, or nearly.
struct Tag<'a> {
    /// As it is written.
    name: &'a str,
    /// The row of [`KNOWN`] that it would be.
    known: &'static str,
    usage: &'static str,
    places: &'static [On],
    span: Range<usize>,
    has_arguments: bool,
    /// Whether it could be read as that annotation.
    is_readable: bool,
    starts_line: bool,
    starts_sentence: bool,
    /// Whether nothing but punctuation or another tag follows.
    ends_line: bool,
}

/// `in_effect` are the file's annotations, in order.
pub(super) fn check(document: &Document, owners: &Owners, in_effect: &[Annotation], is_linked: bool) -> Result<()> {
    let source = document.tokens().source();
    for line in lines(document) {
        for tag in tags(source, line.bytes.clone()) {
            if in_effect.binary_search_by_key(&tag.span.start, |annotation| annotation.span.start).is_ok() {
                continue;
            }
            let on = owners.beside(line.comment).unwrap_or(owners.after(line.comment).0);
            if tag.is_meant(line.style, on, !in_effect.is_empty(), is_linked) {
                return Err(tag.error(line.style, document));
            }
        }
    }
    Ok(())
}

/// The lines of all comments, but for code blocks and doc comments that are commented out.
fn lines(document: &Document) -> Vec<Line> {
    let (tokens, source) = (document.tokens(), document.tokens().source());
    let mut all = Vec::new();
    let mut add = |lines: Vec<Line>| {
        let in_code = in_code(lines.iter().map(|line| &source[line.bytes.clone()]));
        all.extend(lines.into_iter().zip(in_code).filter(|(_, is_code)| !is_code).map(|(line, _)| line));
    };
    for run in paragraphs(tokens, tokens.doc_comments()) {
        add(run.into_iter().map(|bytes| Line { comment: bytes.start - 3, bytes, style: Style::DocLine }).collect());
    }
    for comment in tokens.other_comments() {
        let text = &source[comment.clone()];
        let style = if text.starts_with("/**") || text.starts_with("/*!") { Style::DocBlock } else { Style::Plain };
        let text = text.strip_suffix("*/").unwrap_or(text);
        let inside = text.trim_start_matches(['/', '*', '!']);
        let mut end = comment.start + text.len() - inside.len();
        let line = |whole: &str| {
            end += whole.len();
            let rest = whole.trim_start_matches([' ', '\t', '*']);
            let kept = ["///", "//!"].iter().filter_map(|marker| rest.find(marker)).min().unwrap_or(rest.len());
            Line { bytes: end - rest.len()..end - rest.len() + kept, style, comment: comment.start }
        };
        add(inside.split_inclusive('\n').map(line).collect());
    }
    all
}

/// The tags of a line that are not between backticks.
fn tags(source: &str, line: Range<usize>) -> Vec<Tag<'_>> {
    let (mut tags, mut next) = (Vec::new(), line.start);
    while let Some(found) = source[next..line.end].find(['@', '`']) {
        let at = next + found;
        next = at + 1;
        if source[at..].starts_with('`') {
            next += source[next..line.end].find('`').map_or(0, |close| close + 1);
        } else if let Some(tag) = Tag::parse(source, line.clone(), at) {
            next = tag.span.end;
            tags.push(tag);
        }
    }
    tags
}

/// Splits off the word that `text` starts with, after any blanks.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
}

impl<'a> Tag<'a> {
    /// The one whose `@` is at the byte `at` of `line`.
    fn parse(source: &'a str, line: Range<usize>, at: usize) -> Option<Self> {
        let offset = |rest: &str| line.end - rest.len();
        let (before, (name, mut rest)) = (&source[line.start..at], word(&source[at + 1..line.end]));
        if goes_on(rest) || before.ends_with(is_in_word) || before.ends_with(['"', '\'', '\\']) {
            return None;
        }
        // A first letter of its own makes another word, as in `@min` and `@include`.
        let initial = name.chars().next()?.to_ascii_lowercase();
        let could_be = |known: &str| known.starts_with(initial) && is_nearly(name, known);
        let &(known, usage, places) = KNOWN.iter().find(|known| could_be(known.0))?;

        let starts_line = before.trim_end().is_empty();
        let starts_sentence = starts_line || before.trim_end().ends_with(|c| !is_in_word(c) && c != '`');
        let opening = if usage.contains('(') && known != "material" { rest.trim_start() } else { rest };
        let mut arguments = None;
        if opening.starts_with('(') {
            let (inside, end) = parentheses(source, offset(opening)..line.end);
            (arguments, rest) = (Some(inside), &source[end..line.end]);
        }
        let span = at..offset(rest);
        let (has_arguments, is_readable) = match known {
            "switch" => (starts_sentence, starts_sentence && is_name(word(rest).0)),
            _ => {
                let annotation = Annotation { name: known, arguments, span: span.clone() };
                (annotation.arguments.is_some(), Notes::default().add(source, &annotation).is_some())
            }
        };
        let following = rest.trim_start_matches(|c| !is_in_word(c) && c != '@');
        let ends_line = following.is_empty() || following.starts_with('@');
        Some(Self {
            name,
            known,
            usage,
            places,
            span,
            has_arguments,
            is_readable,
            starts_line,
            starts_sentence,
            ends_line,
        })
    }

    /// The comment is `on` that. The file `is_ours` if it has an annotation in effect.
    fn is_meant(&self, style: Style, on: On, is_ours: bool, is_linked: bool) -> bool {
        let &Self { has_arguments, is_readable, starts_line, starts_sentence, ends_line, .. } = self;
        let is_exact = self.name == self.known;
        let stands_alone = starts_sentence && ends_line;
        let is_for_file = self.places == [On::File];
        let fits = self.places.contains(&on) || (is_for_file && is_readable);
        // Without it a file has no parameters, so it is the likeliest to be the only one.
        let is_material = self.known == "material";
        // Common words lie close to the short names, as `base` and `space` do.
        let is_distinct = is_exact || has_arguments || !matches!(self.known, "bake" | "spare");
        match style {
            Style::Plain if is_ours || is_linked => {
                is_readable && starts_sentence && (ends_line && (fits || is_exact) || fits && has_arguments)
            }
            Style::Plain => is_readable && is_material && fits && stands_alone,
            _ if is_ours && fits => {
                has_arguments || stands_alone || is_exact && (starts_sentence || ends_line && is_readable)
            }
            _ if !is_readable || !(is_distinct || is_linked) => false,
            _ if !fits => stands_alone && (is_ours || is_material),
            _ if is_material => has_arguments || starts_sentence || ends_line,
            _ => has_arguments || stands_alone || is_exact && starts_line,
        }
    }

    fn error(&self, style: Style, document: &Document) -> Diagnostic {
        let Self { name, known, usage, .. } = *self;
        let message = match style {
            _ if name != known => format!("`@{name}` is not an annotation"),
            Style::DocLine if self.starts_line => format!("this `@{name}` cannot be read"),
            Style::DocLine => format!("`@{name}` has no effect after other text"),
            _ => format!("`@{name}` has no effect in this kind of comment"),
        };
        let mut error = Diagnostic::error("annotation", message).at(document.text.locate(self.span.clone()), "");
        if name != known {
            error = error.help(format_args!("did you mean `{known}`?"));
        }
        error
            .help(format_args!("write `{usage}` at the start of a line of {}", home(self.places)))
            .help("to only mention it, put it between backticks")
    }
}
