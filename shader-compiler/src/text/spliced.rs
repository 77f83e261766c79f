//! Text put together from pieces, each of which remembers where it came from.

use super::Tokens;
use crate::source::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// Replaces a range of bytes with new text.
pub(crate) type Edit = (Range<usize>, String);

#[derive(Clone, Default)]
pub(crate) struct Spliced {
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

impl Spliced {
    pub fn of(file: &Arc<SourceFile>) -> Self {
        let piece = Piece { start: 0, origin: file.at(0..file.text.len()), verbatim: true };
        Self { text: file.text.to_string(), pieces: vec![piece] }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn tokens(&self) -> Tokens {
        Tokens::new(self.text.as_str().into())
    }

    /// A copy with `edits` made. An edit inside an earlier, larger one is dropped.
    pub fn edited(&self, edits: Vec<Edit>) -> Self {
        let mut result = Self::default();
        result.append(self, 0..self.text.len(), edits);
        result
    }

    /// As [`Self::edited`], but `None` if there is nothing to change.
    pub fn changed(&self, edits: Vec<Edit>) -> Option<Self> {
        (!edits.is_empty()).then(|| self.edited(edits))
    }

    /// Adds a range of `other`, with `edits` made.
    pub fn append(&mut self, other: &Self, range: Range<usize>, mut edits: Vec<Edit>) {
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
            if piece.verbatim {
                origin.range.start = (origin.range.start + from - piece.start).min(origin.range.end);
            }
            self.pieces.push(Piece { start: self.text.len() + from - range.start, origin, verbatim: piece.verbatim });
        }
        self.text += &other.text[range];
    }

    /// Where the author wrote what is now at `range`.
    pub fn locate(&self, range: Range<usize>) -> Option<Location> {
        let piece_at =
            |offset| self.pieces.get(self.pieces.partition_point(|piece| piece.start <= offset).checked_sub(1)?);
        let moved = |piece: &Piece, offset: usize, otherwise: usize| match piece.verbatim {
            true => (piece.origin.range.start + offset - piece.start).min(piece.origin.range.end),
            false => otherwise,
        };
        let (first, last) = (piece_at(range.start)?, piece_at(range.end.saturating_sub(1).max(range.start))?);
        let start = moved(first, range.start, first.origin.range.start);
        let same_file = Arc::ptr_eq(&first.origin.file, &last.origin.file);
        let end = if same_file { moved(last, range.end, last.origin.range.end).max(start) } else { start };
        Some(first.origin.file.at(start..end))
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
        let file = SourceFile::new("a.wgsl".as_ref(), "one two three four").unwrap();
        let once = Spliced::of(&file).edited(vec![(0..4, String::new()), (8..13, "3".into()), (9..10, "x".into())]);
        let twice = once.edited(vec![(0..0, "zero ".into())]);
        assert_eq!(twice.as_str(), "zero two 3 four");
        let original = |range| &file.text[twice.locate(range).unwrap().range];
        assert_eq!([original(5..8), original(9..10), original(12..15)], ["two", "three", "our"]);
        assert_eq!(original(6..13), "wo three fo");
    }
}
