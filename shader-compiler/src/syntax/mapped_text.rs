//! Text with a source map: it is put together from pieces, each of which remembers where it came from.

use crate::source::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// Replaces a range of bytes with new text.
pub(crate) type Edit = (Range<usize>, String);

#[derive(Clone, Default)]
pub(crate) struct MappedText {
    text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone)]
struct Piece {
    start: usize,
    origin: Location,
    /// Whether it is a copy of its origin, rather than text that stands in for it.
    verbatim: bool,
}

impl Piece {
    /// The byte of its file that is at `offset` in the whole text, if it is a copy.
    fn trace(&self, offset: usize) -> Option<usize> {
        let Range { start, end } = self.origin.range;
        self.verbatim.then(|| (start + offset - self.start).min(end))
    }
}

impl MappedText {
    pub fn of(file: &Arc<SourceFile>) -> Self {
        let piece = Piece { start: 0, origin: file.at(0..file.text.len()), verbatim: true };
        Self { text: file.text.to_string(), pieces: vec![piece] }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A copy of `range`, with `edits` made. An edit inside an earlier, larger one is dropped.
    pub fn edited(&self, range: Range<usize>, edits: Vec<Edit>) -> Self {
        let mut result = Self::default();
        result.append(self, range, edits);
        result
    }

    /// Adds a range of `other`, with `edits` made.
    pub fn append(&mut self, other: &Self, range: Range<usize>, mut edits: Vec<Edit>) {
        // At one place, insertions come first, in the order given, and then the longest replacement.
        edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end)));
        let mut next = range.start;
        for (replaced, text) in edits {
            if replaced.start >= next {
                self.copy(other, next..replaced.start);
                self.push(&text, other.locate(replaced.clone()));
                next = replaced.end;
            }
        }
        self.copy(other, next..range.end);
    }

    /// Adds generated text, whose faults are blamed on `origin`, or else on what comes before it.
    pub fn push(&mut self, text: &str, origin: Option<Location>) {
        if let Some(origin) = origin.filter(|_| !text.is_empty()) {
            self.pieces.push(Piece { start: self.text.len(), origin, verbatim: false });
        }
        self.text += text;
    }

    fn copy(&mut self, other: &Self, range: Range<usize>) {
        let first = other.pieces.partition_point(|piece| piece.start <= range.start).saturating_sub(1);
        for piece in other.pieces[first..].iter().take_while(|piece| piece.start < range.end && !range.is_empty()) {
            let from = piece.start.max(range.start);
            let mut origin = piece.origin.clone();
            origin.range.start = piece.trace(from).unwrap_or(origin.range.start);
            self.pieces.push(Piece { start: self.text.len() + from - range.start, origin, verbatim: piece.verbatim });
        }
        self.text += &other.text[range];
    }

    /// Where the author wrote what is at `range`.
    pub fn locate(&self, range: Range<usize>) -> Option<Location> {
        let first = self.piece_at(range.start)?;
        let last = self.piece_at(range.end.saturating_sub(1).max(range.start))?;
        let start = first.trace(range.start).unwrap_or(first.origin.range.start);
        let end = last.trace(range.end).unwrap_or(last.origin.range.end);
        let is_in_one_file = Arc::ptr_eq(&first.origin.file, &last.origin.file);
        Some(first.origin.file.at(start..if is_in_one_file { end.max(start) } else { start }))
    }

    fn piece_at(&self, offset: usize) -> Option<&Piece> {
        self.pieces[..self.pieces.partition_point(|piece| piece.start <= offset)].last()
    }

    pub fn locate_span(&self, span: naga::Span) -> Option<Location> {
        self.locate(span.to_range()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_traced_through_repeated_edits() {
        let file = Arc::new(SourceFile { path: "a.wgsl".into(), text: "one two three four".into() });
        let once =
            MappedText::of(&file).edited(0..18, vec![(0..4, String::new()), (8..13, "3".into()), (9..10, "x".into())]);
        let twice = once.edited(0..10, vec![(0..0, "zero ".into())]);
        assert_eq!(twice.as_str(), "zero two 3 four");
        let original = |range| &file.text[twice.locate(range).unwrap().range];
        assert_eq!([original(5..8), original(9..10), original(12..15)], ["two", "three", "our"]);
        assert_eq!(original(6..13), "wo three fo");
    }
}
