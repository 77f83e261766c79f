//! Finds and encloses an operand's tokens. naga gives a name no place of its own, only that of the value that it stands for.

use super::{Edit, Tokens};
use std::ops::Range;

impl Tokens {
    /// The tokens of `n`, given the bytes of `a / n`, `a % n`, `a << n`, `a >> n` or one of their assignments.
    pub fn right_operand(&self, operation: Range<usize>) -> Option<Range<usize>> {
        let (mut at, end) = (self.index_at(operation.start), self.index_at(operation.end));
        let (mut open_templates, mut of_shift, mut of_division) = (0, None, None);
        while at < end {
            let mut next = self.after(at);
            match (self.text(at), self.text(at + 1)) {
                ("/" | "%", _) | ("<", "<") | (">", ">") if open_templates == 0 => {
                    let is_shift = matches!(self.text(at), "<" | ">");
                    next += usize::from(is_shift);
                    if self.text(next) == "=" {
                        return Some(next + 1..self.find(at, &[";"]));
                    }
                    let last = if is_shift { &mut of_shift } else { &mut of_division };
                    *last = Some(next..end);
                }
                ("<", "<") => next += 1,
                ("<", _) => open_templates += 1,
                (">", _) => open_templates -= 1,
                _ => {}
            }
            at = next;
        }
        // The outermost operator is the last of its kind, and naga reads `a << b % n` as `a << (b % n)`.
        of_shift.or(of_division)
    }

    /// The tokens of `i`, given the bytes of `a[i]`.
    pub fn index_operand(&self, access: Range<usize>) -> Option<Range<usize>> {
        let end = self.index_at(access.end);
        let opening = (self.index_at(access.start)..end).rfind(|&at| self.text(at) == "[" && self.after(at) == end)?;
        Some(opening + 1..end - 1)
    }

    /// The comma or parenthesis after the argument that starts at `start`. One in a template list is not it.
    pub fn argument_end(&self, start: usize) -> usize {
        let mut end = self.find(start, &[",", "array"]);
        loop {
            if self.text(end) == "array" && self.text(end + 1) == "<" {
                end = self.find(end + 1, &["("]);
            } else if self.text(end) == "array" || (self.text(end) == "," && self.text(end + 1) == ">") {
                end += 1;
            } else {
                return end;
            }
            end = self.find(end, &[",", "array"]);
        }
    }

    /// The index after the template list that opens at `open`; `open` itself if none does.
    pub fn after_template(&self, open: usize) -> usize {
        let (mut at, mut depth) = (open, 0);
        while self.text(open) == "<" && !matches!(self.text(at), "" | ")" | "]" | "{" | "}" | ";" | "&&" | "||") {
            match (self.text(at), self.text(at + 1)) {
                ("<", "<" | "=") => at += 1,
                ("<", _) => depth += 1,
                (">", _) if depth == 1 => return at + 1,
                (">", _) => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                break;
            }
            at = self.after(at);
        }
        open
    }

    /// The edits that put `before` and `after` around each of `operands`.
    pub fn enclose(&self, operands: impl IntoIterator<Item = Range<usize>>, before: &str, after: &str) -> Vec<Edit> {
        let around = |Range { start, end }| [(start..start, before.to_owned()), (end..end, after.to_owned())];
        operands.into_iter().flat_map(|operand| around(self.bytes(operand))).collect()
    }
}
