//! `@if`, `@elif` and `@else`: what each stands on, and what a variant therefore leaves out.

use super::conditions::{Condition, everywhere};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::SourceFile;
use crate::syntax::{Document, Tokens};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// Something with an `@if`, `@elif` or `@else` on it.
pub(super) struct Conditional {
    pub condition: Condition,
    /// The index of the one whose alternative it is.
    follows: Option<usize>,
    pub attribute: Range<usize>,
    /// All its bytes, doc comments included.
    whole: Range<usize>,
}

pub(super) fn is_conditional(tokens: &Tokens, index: usize) -> bool {
    tokens.text(index) == "@" && matches!(tokens.text(index + 1), "if" | "elif" | "else")
}

pub(super) fn conditionals(file: &Arc<SourceFile>, document: &Document) -> Result<Vec<Conditional>> {
    let tokens = document.tokens();
    let ends = ends_by_start(document);
    let mut all: Vec<Conditional> = Vec::new();
    let mut ending_at = FxHashMap::default();
    let mut next = 0;
    while next < tokens.len() {
        let (start, keyword) = (next, tokens.skip_attributes(next));
        next = keyword.max(start + 1);
        let mut found = tokens.attributes(start).filter(|attribute| is_conditional(tokens, attribute.start));
        let Some(attribute) = found.next() else { continue };
        let (kind, bytes) = (tokens.text(attribute.start + 1), tokens.bytes(attribute.clone()));
        let error = |message: &str| Err(Diagnostic::error("switch", message).at(file.at(bytes.clone()), ""));
        if found.next().is_some() {
            return error("one thing takes one condition; join them with `&&`");
        }
        let follows = ending_at.get(&start).copied().filter(|_| kind != "if");
        if kind != "if" && follows.is_none() {
            return error("this must come straight after something with an `@if` or `@elif`");
        }
        let condition = match kind {
            "else" => Condition::ALWAYS,
            _ => Condition::parse(file, tokens.bytes(attribute.start + 3..attribute.end - 1))?,
        };
        // The tree gives no span for a clause. That ends with its block, or with the `;` of a `break if`.
        let end = ends.get(&start).copied().unwrap_or_else(|| tokens.after(tokens.find(keyword, &["{", ";"])));
        if kind != "else" {
            ending_at.insert(end, all.len());
        }
        all.push(Conditional { condition, follows, attribute: bytes, whole: tokens.bytes_with_docs(start..end) });
    }
    Ok(all)
}

/// The token after each item, member, parameter and statement, by its first token.
fn ends_by_start(document: &Document) -> FxHashMap<usize, usize> {
    let (tokens, items) = (document.tokens(), document.items());
    let declarations = items.iter().chain(items.iter().flat_map(|item| &item.members));
    let mut ends: FxHashMap<_, _> = declarations.map(|item| (item.tokens.start, item.tokens.end)).collect();
    for span in document.contents().statements.iter().map(|statement| statement.span()) {
        ends.insert(tokens.index_at(span.start), tokens.index_at(span.end));
    }
    ends
}

/// The bytes of what is switched off and of the conditions of the rest, with the blanks after them.
/// They are in order, and none lies within another.
pub(super) fn removed(text: &str, conditionals: &[Conditional], on: &[&str]) -> Vec<Range<usize>> {
    let mut removed: Vec<Range<usize>> = Vec::new();
    // For each conditional, whether it or an earlier alternative is kept.
    let mut is_taken: Vec<bool> = Vec::new();
    for conditional in conditionals {
        let earlier_is_taken = conditional.follows.is_some_and(|earlier| is_taken[earlier]);
        let is_kept =
            !earlier_is_taken && conditional.condition.holds_where(&|name| everywhere(on.contains(&name))) != 0;
        is_taken.push(earlier_is_taken || is_kept);
        let bytes = if is_kept { &conditional.attribute } else { &conditional.whole };
        if removed.last().is_none_or(|outer| outer.end <= bytes.start) {
            removed.push(bytes.start..text.len() - text[bytes.end..].trim_start().len());
        }
    }
    removed
}
