//! Finds each `discard` that a derivative can follow, and what an invocation can still do after it.

use super::counters::Counter;
use super::{breaks, takes_derivatives, walk};
use naga::{AddressSpace, Block, Expression, Function, Handle, Module, ShaderStage, Span, Statement};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Statements are known by their first bytes.
#[derive(Default)]
pub(crate) struct Demotions<'a> {
    /// Those after which the invocation must go on as a helper.
    pub discards: BTreeSet<usize>,
    /// Stores and atomic operations that a helper can reach.
    pub writes: BTreeSet<usize>,
    /// Loops that might not end for a helper, in functions where a `discard` may stand.
    pub loops: BTreeSet<usize>,
    /// The functions and entry points in which, or in whose callees, an invocation can become a helper.
    pub functions: FxHashSet<&'a str>,
}

impl<'a> Demotions<'a> {
    /// `module` is `declared` without its dead code.
    pub fn of(module: &'a Module, declared: &'a Module) -> Self {
        let entry_points = module.entry_points.iter().map(|entry| (None, &entry.function));
        let called = module.functions.iter().map(|(handle, function)| (Some(handle), function));
        let callees_first: Vec<_> = called.chain(entry_points).collect();

        let mut backward = Backward::default();
        for &(handle, function) in &callees_first {
            backward.deriving.extend(handle.filter(|_| backward.derives(function, &function.body)));
        }
        for &(handle, function) in callees_first.iter().rev() {
            let after = handle.is_some_and(|handle| backward.followed.contains(&handle));
            backward.block(function, &function.body, after, Jumps { broken: false, continued: false, returned: after });
        }

        let found = Self { discards: backward.discards, ..Self::default() };
        let (demoting, entered) = Default::default();
        let mut forward = Forward { module, shared: called_by_other_stages(declared), found, demoting, entered };
        for &(handle, function) in &callees_first {
            if forward.demotes(&function.body) {
                forward.demoting.extend(handle);
                forward.found.functions.extend(function.name.as_deref());
            }
        }
        for &(handle, function) in callees_first.iter().rev() {
            let is_helper = handle.is_some_and(|handle| forward.entered.contains(&handle));
            forward.block(function, &function.body, is_helper);
        }
        forward.found
    }
}

/// The names of the functions that a vertex or compute stage calls, directly or not.
fn called_by_other_stages(module: &Module) -> FxHashSet<&str> {
    let others = module.entry_points.iter().filter(|entry| entry.stage != ShaderStage::Fragment);
    let mut pending: Vec<_> = others.map(|entry| &entry.function).collect();
    let mut called = FxHashSet::default();
    while let Some(caller) = pending.pop() {
        walk(&caller.body, &mut |statement, _| {
            if let Statement::Call { function, .. } = *statement
                && called.insert(function)
            {
                pending.push(&module.functions[function]);
            }
        });
    }
    called.into_iter().filter_map(|function| module.functions[function].name.as_deref()).collect()
}

/// Whether it is a constant or a uniform, or a part or a conversion of one.
fn is_fixed(module: &Module, function: &Function, value: Handle<Expression>) -> bool {
    match function.expressions[value] {
        Expression::Literal(_) | Expression::Constant(_) => true,
        Expression::GlobalVariable(global) => {
            matches!(module.global_variables[global].space, AddressSpace::Uniform | AddressSpace::Immediate)
        }
        Expression::Load { pointer: inner }
        | Expression::AccessIndex { base: inner, .. }
        | Expression::As { expr: inner, .. } => is_fixed(module, function, inner),
        _ => false,
    }
}

fn start(span: Span) -> Option<usize> {
    span.to_range().map(|bytes| bytes.start)
}

fn any_statement(block: &Block, test: impl Fn(&Statement, Span) -> bool) -> bool {
    let mut found = false;
    walk(block, &mut |statement, span| found = found || test(statement, span));
    found
}

/// Whether a derivative can follow each kind of jump.
#[derive(Clone, Copy)]
struct Jumps {
    broken: bool,
    continued: bool,
    returned: bool,
}

/// Works out, from the end of each block to its start, whether a derivative is still to come.
#[derive(Default)]
struct Backward {
    /// Functions that take one.
    deriving: FxHashSet<Handle<Function>>,
    /// Functions after some call of which one can come.
    followed: FxHashSet<Handle<Function>>,
    discards: BTreeSet<usize>,
}

impl Backward {
    fn derives(&self, function: &Function, block: &Block) -> bool {
        any_statement(block, |statement, _| self.derives_itself(function, statement))
    }

    fn derives_itself(&self, function: &Function, statement: &Statement) -> bool {
        match statement {
            Statement::Emit(range) => range.clone().any(|value| takes_derivatives(&function.expressions[value])),
            Statement::Call { function, .. } => self.deriving.contains(function),
            _ => false,
        }
    }

    /// Given the answer for the block's end, gives that for its start.
    fn block(&mut self, function: &Function, block: &Block, mut after: bool, jumps: Jumps) -> bool {
        let statements: Vec<_> = block.span_iter().collect();
        for (statement, span) in statements.into_iter().rev() {
            after = match statement {
                Statement::Block(inner) => self.block(function, inner, after, jumps),
                Statement::If { accept, reject, .. } => {
                    self.block(function, accept, after, jumps) | self.block(function, reject, after, jumps)
                }
                Statement::Switch { cases, .. } => {
                    let jumps = Jumps { broken: after, ..jumps };
                    cases.iter().fold(false, |any, case| any | self.block(function, &case.body, after, jumps))
                }
                Statement::Loop { body, continuing, break_if } => {
                    let returns = || any_statement(body, |inner, _| matches!(inner, Statement::Return { .. }));
                    let again = (after && (break_if.is_some() || breaks(body)))
                        || (jumps.returned && returns())
                        || self.derives(function, body)
                        || self.derives(function, continuing);
                    let jumps = Jumps { broken: after, continued: again, ..jumps };
                    self.block(function, continuing, again, jumps);
                    self.block(function, body, again, jumps);
                    again
                }
                Statement::Break => jumps.broken,
                Statement::Continue => jumps.continued,
                Statement::Return { .. } => jumps.returned,
                Statement::Kill => {
                    self.discards.extend(start(*span).filter(|_| after));
                    after
                }
                Statement::Call { function: callee, .. } if after => {
                    self.followed.insert(*callee);
                    true
                }
                other => after || self.derives_itself(function, other),
            };
        }
        after
    }
}

/// Works out, from the start of each block to its end, whether the invocation may be a helper.
struct Forward<'a> {
    module: &'a Module,
    /// Functions that may hold no `discard`.
    shared: FxHashSet<&'a str>,
    found: Demotions<'a>,
    /// Functions that may make it one.
    demoting: FxHashSet<Handle<Function>>,
    /// Functions that one may call.
    entered: FxHashSet<Handle<Function>>,
}

impl Forward<'_> {
    fn demotes(&self, block: &Block) -> bool {
        any_statement(block, |statement, span| self.demotes_itself(statement, span))
    }

    fn demotes_itself(&self, statement: &Statement, span: Span) -> bool {
        match statement {
            Statement::Kill => start(span).is_some_and(|start| self.found.discards.contains(&start)),
            Statement::Call { function, .. } => self.demoting.contains(function),
            _ => false,
        }
    }

    /// A loop that counts to a fixed limit ends for a helper as it does for any invocation.
    fn takes_guard(&self, function: &Function, body: &Block, continuing: &Block) -> bool {
        let counter = Counter::of(function, body, continuing);
        let ends = counter.is_some_and(|counter| is_fixed(self.module, function, counter.limit));
        let is_shared = function.name.as_deref().is_some_and(|name| self.shared.contains(name));
        !ends && !is_shared
    }

    /// Given the answer for the block's start, gives that for its end.
    fn block(&mut self, function: &Function, block: &Block, mut is_helper: bool) -> bool {
        for (statement, &span) in block.span_iter() {
            match statement {
                Statement::Block(inner) => is_helper = self.block(function, inner, is_helper),
                Statement::If { accept, reject, .. } => {
                    is_helper = self.block(function, accept, is_helper) | self.block(function, reject, is_helper);
                }
                Statement::Switch { cases, .. } => {
                    is_helper = cases.iter().fold(false, |any, case| any | self.block(function, &case.body, is_helper));
                }
                Statement::Loop { body, continuing, .. } => {
                    is_helper = is_helper || self.demotes(body) || self.demotes(continuing);
                    if is_helper && self.takes_guard(function, body, continuing) {
                        self.found.loops.extend(start(span));
                    }
                    self.block(function, body, is_helper);
                    self.block(function, continuing, is_helper);
                }
                Statement::Store { .. } | Statement::Atomic { .. } | Statement::ImageStore { .. } if is_helper => {
                    self.found.writes.extend(start(span));
                }
                Statement::Call { function: callee, .. } if is_helper => {
                    self.entered.insert(*callee);
                }
                other => is_helper |= self.demotes_itself(other, span),
            }
        }
        is_helper
    }
}
