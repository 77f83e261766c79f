//! Finds in the tree the operands of an expression that naga has found fault with.
//!
//! naga's IR cannot say where they are written: it gives a name the span of the value that the name stands for.

use super::{Contents, Tokens};
use rustc_hash::FxHashMap;
use std::ops::Range;
use wgsl_parse::syntax::{Expression, Statement};

/// All ranges are bytes.
#[derive(Default)]
pub(crate) struct Operands {
    /// The right side of each assignment, by the span of the whole.
    assigned: FxHashMap<Range<usize>, Range<usize>>,
    /// The others are known by where their expression ends, which no two of one kind share.
    divisors: FxHashMap<usize, Range<usize>>,
    shift_counts: FxHashMap<usize, Range<usize>>,
    indices: FxHashMap<usize, Range<usize>>,
}

impl Operands {
    pub fn new(tokens: &Tokens, contents: &Contents) -> Self {
        let mut operands = Self::default();
        for statement in &contents.statements {
            if let Statement::Assignment(assignment) = statement.node() {
                let whole = assignment.lhs.span().extend(assignment.rhs.span());
                operands.assigned.insert(whole.range(), assignment.rhs.span().range());
            }
        }
        for expression in &contents.expressions {
            match expression.node() {
                Expression::Binary(operation) => {
                    let right = operation.right.span().range();
                    match tokens.before(tokens.index_at(right.start)) {
                        "/" | "%" => operands.divisors.insert(right.end, right),
                        "<<" | ">>" => operands.shift_counts.insert(right.end, right),
                        _ => None,
                    }
                }
                Expression::Indexing(access) => {
                    let index = access.index.span().range();
                    let bracket = tokens.span(tokens.index_at(index.end));
                    operands.indices.insert(bracket.end, index)
                }
                _ => None,
            };
        }
        operands
    }

    /// `n`, given the span of `a / n`, `a % n`, `a /= n` or `a %= n`.
    pub fn divisor(&self, span: naga::Span) -> Option<Range<usize>> {
        let whole = span.to_range()?;
        self.assigned.get(&whole).or(self.divisors.get(&whole.end)).cloned()
    }

    /// `n`, given the span of `a << n`, `a >> n`, `a <<= n` or `a >>= n`.
    pub fn shift_count(&self, span: naga::Span) -> Option<Range<usize>> {
        let whole = span.to_range()?;
        self.assigned.get(&whole).or(self.shift_counts.get(&whole.end)).cloned()
    }

    /// `i`, given the span of `a[i]`.
    pub fn index(&self, span: naga::Span) -> Option<Range<usize>> {
        self.indices.get(&span.to_range()?.end).cloned()
    }
}
