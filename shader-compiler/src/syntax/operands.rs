//! Finds in the tree the operands of an expression that naga has found fault with.
//!
//! naga's IR cannot say where they are written: it gives a name the span of the value that the name stands for.

use super::Document;
use naga::Expression as Ir;
use rustc_hash::FxHashMap;
use std::ops::Range;
use wgsl_parse::syntax::{Expression, Statement};

/// All ranges are bytes.
#[derive(Default)]
pub(crate) struct Operands {
    /// The right side of each assignment, by the span of the whole.
    assigned: FxHashMap<Range<usize>, Range<usize>>,
    /// The others, by their operator and by where their expression ends, which no two with one operator share.
    by_operator: FxHashMap<(String, usize), Range<usize>>,
}

impl Operands {
    pub fn new(document: &Document) -> Self {
        let (tokens, contents, mut operands) = (document.tokens(), document.contents(), Self::default());
        for statement in contents.statements {
            if let Statement::Assignment(assignment) = statement.node() {
                let whole = assignment.lhs.span().extend(assignment.rhs.span());
                operands.assigned.insert(whole.range(), assignment.rhs.span().range());
            }
        }
        for expression in contents.expressions {
            let (last, end) = match expression.node() {
                Expression::Binary(operation) => (operation.right.span(), operation.right.span().end),
                Expression::Indexing(of) => (of.index.span(), tokens.span(tokens.index_at(of.index.span().end)).end),
                _ => continue,
            };
            let operator = tokens.before(tokens.index_at(last.start));
            operands.by_operator.insert((operator.to_owned(), end), last.range());
        }
        operands
    }

    /// `n`, given `a[n]`, or a division, remainder or shift such as `a / n` or `a /= n`.
    pub fn last(&self, expression: &Ir, span: naga::Span) -> Option<Range<usize>> {
        let operator = match *expression {
            Ir::Binary { op, .. } => naga::back::binary_operation_str(op),
            _ => "[",
        };
        let whole = span.to_range()?;
        self.assigned.get(&whole).or(self.by_operator.get(&(operator.to_owned(), whole.end))).cloned()
    }
}
