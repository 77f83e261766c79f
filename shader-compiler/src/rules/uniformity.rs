//! Refuses a barrier or a `workgroupUniformLoad` that some invocations of a workgroup might not reach.
//!
//! This is the "Uniformity Analysis" of the WGSL specification, on naga's form of a function, in which `for`, `while`,
//! `&&` and `||` are already the loops and branches that the specification makes of them. Derivatives are left to
//! their own warning.

use super::behavior::{BREAK, CONTINUE, NEXT, RETURN, leave};
use super::graph::{Graph, Node, Source};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{Validated, is_writable_storage, operands, walk};
use crate::syntax::MappedText;
use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, Binding, Block, BuiltIn, Expression, Function, Handle, Module, Span, Statement, StorageAccess,
    SwitchCase, Type, TypeInner,
};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// What a caller must know of a function.
#[derive(Default)]
struct Summary {
    /// What must be uniform, each with the barrier that needs it.
    required: Vec<(Source, Span)>,
    result: Vec<Source>,
    /// For each argument that points to a caller's variable, what its contents depend on afterwards.
    contents: Vec<(usize, Vec<Source>)>,
}

/// A node that must be uniform.
struct Requirement {
    node: Node,
    /// The barrier, or the call that leads to it.
    statement: Span,
    barrier: Span,
}

pub(super) fn check(valid: &Validated, text: &MappedText) -> Result<()> {
    let mut has_barrier = false;
    for (function, _) in valid.functions() {
        walk(&function.body, &mut |statement, _| {
            has_barrier |= matches!(statement, Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. });
        });
    }
    if !has_barrier {
        return Ok(());
    }
    // naga lists a function after all that it calls, and entry points come last.
    let mut summaries = Vec::new();
    for (function, info) in valid.functions() {
        let is_entry_point = summaries.len() >= valid.module.functions.len();
        let summary = Analysis::new(&valid.module, function, info, &summaries, is_entry_point).summarize(text)?;
        summaries.push(summary);
    }
    Ok(())
}

/// A place where paths meet: for each variable that they may have assigned, a node for its value there.
type Join = Vec<(usize, Node)>;

struct Analysis<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    summaries: &'a [Summary],
    graph: Graph,
    /// The control flow at the statement in hand.
    flow: Node,
    /// By expression. A pointer's is its address.
    values: Vec<Node>,
    /// What each variable holds at the statement in hand: first what the arguments point to, then the locals.
    variables: Vec<Node>,
    required: Vec<Requirement>,
    result: Node,
    /// Where a `return`, a `break` and a `continue` lead.
    returned: Join,
    broken: Vec<Join>,
    continued: Vec<Join>,
}

impl<'a> Analysis<'a> {
    fn new(
        module: &'a Module,
        function: &'a Function,
        info: &'a FunctionInfo,
        summaries: &'a [Summary],
        is_entry_point: bool,
    ) -> Self {
        let mut graph = Graph::default();
        let (uniform, result, flow) = (graph.node([]), graph.node([]), graph.source(Source::CallSite));
        let value = |(handle, expression): (Handle<Expression>, &Expression)| match *expression {
            Expression::FunctionArgument(index) if !is_entry_point => graph.source(Source::Argument(index as usize)),
            Expression::FunctionArgument(index) => match &function.arguments[index as usize] {
                input if is_uniform_input(module, input.ty, &input.binding) => uniform,
                _ => graph.source(Source::NonUniform(function.expressions.get_span(handle))),
            },
            _ => uniform,
        };
        let values = function.expressions.iter().map(value).collect();
        let mut variables: Vec<_> =
            (0..function.arguments.len()).map(|at| graph.source(Source::Contents(at))).collect();
        variables.extend(function.local_variables.iter().map(|_| uniform));
        let is_pointer_to_local =
            |&at: &usize| module.types[function.arguments[at].ty].inner.pointer_space() == Some(AddressSpace::Function);
        let returned =
            (0..function.arguments.len()).filter(is_pointer_to_local).map(|at| (at, graph.node([]))).collect();
        let (required, broken, continued) = Default::default();
        Self {
            module,
            function,
            info,
            summaries,
            graph,
            flow,
            values,
            variables,
            required,
            result,
            returned,
            broken,
            continued,
        }
    }

    fn summarize(mut self, text: &MappedText) -> Result<Summary> {
        if self.block(&self.function.body) & NEXT != 0 {
            flow_into(&mut self.graph, &self.returned, &self.variables);
        }
        let (mut summary, mut visited) = (Summary::default(), FxHashSet::default());
        for requirement in &self.required {
            for source in self.graph.sources_of(requirement.node, &mut visited) {
                if let Source::NonUniform(cause) = source {
                    return Err(refusal(requirement, cause, text));
                }
                summary.required.push((source, requirement.barrier));
            }
        }
        let sources_of = |node| self.graph.sources_of(node, &mut FxHashSet::default());
        summary.result = sources_of(self.result);
        summary.contents = self.returned.iter().map(|&(argument, node)| (argument, sources_of(node))).collect();
        Ok(summary)
    }

    /// Gives its behavior. What cannot be reached is not analysed.
    fn block(&mut self, block: &Block) -> u8 {
        let mut behavior = NEXT;
        for (statement, &span) in block.span_iter() {
            if behavior & NEXT == 0 {
                break;
            }
            behavior = (behavior & !NEXT) | self.statement(statement, span);
        }
        behavior
    }

    fn statement(&mut self, statement: &Statement, span: Span) -> u8 {
        match *statement {
            Statement::Block(ref inner) => return self.block(inner),
            Statement::If { condition, ref accept, ref reject } => {
                return self.branches(condition, &[accept, reject], false);
            }
            Statement::Switch { selector, ref cases } => {
                // A case that falls through is only one more selector of the next.
                let bodies = cases.iter().filter(|case| !case.fall_through).map(|SwitchCase { body, .. }| body);
                return self.branches(selector, &bodies.collect::<Vec<_>>(), true);
            }
            Statement::Loop { ref body, ref continuing, break_if } => return self.repeat(body, continuing, break_if),
            Statement::Break => return self.jump(BREAK),
            Statement::Continue => return self.jump(CONTINUE),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.here(value);
                    self.graph.add_edge(self.result, value);
                }
                return self.jump(RETURN);
            }
            Statement::Emit(ref range) => {
                for expression in range.clone() {
                    self.values[expression.index()] = self.expression(expression);
                }
            }
            Statement::Store { pointer, value } => {
                let value = self.here(value);
                self.assign(pointer, value);
            }
            Statement::Atomic { result: Some(result), .. } => {
                self.values[result.index()] = self.graph.source(Source::NonUniform(span));
            }
            Statement::ControlBarrier(_) => {
                self.required.push(Requirement { node: self.flow, statement: span, barrier: span });
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let node = self.here(pointer);
                self.required.push(Requirement { node, statement: span, barrier: span });
                self.values[result.index()] = self.flow;
            }
            Statement::Call { function, ref arguments, result } => self.call(function, arguments, result, span),
            _ => {}
        }
        NEXT
    }

    fn jump(&mut self, behavior: u8) -> u8 {
        let target = match behavior {
            BREAK => self.broken.last(),
            CONTINUE => self.continued.last(),
            _ => Some(&self.returned),
        };
        flow_into(&mut self.graph, target.map_or(&[], Vec::as_slice), &self.variables);
        behavior
    }

    /// An `if`, or a `switch`, which is what a `break` inside it leaves.
    fn branches(&mut self, selector: Handle<Expression>, bodies: &[&Block], is_switch: bool) -> u8 {
        let (flow_before, selector) = (self.flow, self.here(selector));
        let assigned = self.assigned_in(bodies);
        let before: Join = assigned.iter().map(|&variable| (variable, self.variables[variable])).collect();
        let after = self.join(&assigned);
        self.broken.extend(is_switch.then(|| after.clone()));
        let (mut behavior, mut ends) = (0, Vec::new());
        for body in bodies {
            self.flow = selector;
            self.resume_at(&before);
            let of_body = self.block(body);
            if of_body & NEXT != 0 {
                flow_into(&mut self.graph, &after, &self.variables);
            }
            behavior |= of_body;
            ends.push(self.flow);
        }
        if is_switch {
            self.broken.pop();
            behavior = leave(behavior);
        }
        self.resume_at(&after);
        // The invocations meet again only if none can jump away.
        self.flow = if behavior == NEXT { flow_before } else { self.graph.node(ends) };
        behavior
    }

    fn repeat(&mut self, body: &Block, continuing: &Block, break_if: Option<Handle<Expression>>) -> u8 {
        let assigned = self.assigned_in(&[body, continuing]);
        let [start, before_continuing, after] = [(); 3].map(|()| self.join(&assigned));
        let (flow_before, iteration) = (self.flow, self.graph.node([self.flow]));
        flow_into(&mut self.graph, &start, &self.variables);
        self.resume_at(&start);
        self.flow = iteration;
        self.broken.push(after.clone());
        self.continued.push(before_continuing.clone());
        let mut behavior = self.block(body);
        if behavior & NEXT != 0 {
            self.jump(CONTINUE);
        }
        if behavior & (NEXT | CONTINUE) != 0 {
            self.resume_at(&before_continuing);
            self.block(continuing);
            if let Some(condition) = break_if {
                self.flow = self.here(condition);
                behavior |= self.jump(BREAK);
            }
            flow_into(&mut self.graph, &start, &self.variables);
            self.graph.add_edge(iteration, self.flow);
        }
        self.broken.pop();
        self.continued.pop();
        self.resume_at(&after);
        if behavior & RETURN == 0 {
            self.flow = flow_before;
        }
        leave(behavior & (BREAK | RETURN))
    }

    fn call(
        &mut self,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
        span: Span,
    ) {
        let summary = &self.summaries[callee.index()];
        for &(source, barrier) in &summary.required {
            let node = self.at_call(&[source], arguments);
            self.required.push(Requirement { node, statement: span, barrier });
        }
        if let Some(result) = result {
            self.values[result.index()] = self.at_call(&summary.result, arguments);
        }
        let written = summary.contents.iter().map(|(at, sources)| (arguments[*at], self.at_call(sources, arguments)));
        for (pointer, contents) in written.collect::<Vec<_>>() {
            self.assign(pointer, contents);
        }
    }

    /// A node for what depends on these sources of a function that is called with `arguments`.
    fn at_call(&mut self, sources: &[Source], arguments: &[Handle<Expression>]) -> Node {
        let node = self.graph.node([self.flow]);
        for &source in sources {
            let target = match source {
                Source::NonUniform(_) => self.graph.source(source),
                Source::CallSite => continue,
                Source::Argument(at) => self.values[arguments[at].index()],
                Source::Contents(at) => self.load(arguments[at], Span::UNDEFINED),
            };
            self.graph.add_edge(node, target);
        }
        node
    }

    fn expression(&mut self, handle: Handle<Expression>) -> Node {
        let (expression, span) = (&self.function.expressions[handle], self.function.expressions.get_span(handle));
        match *expression {
            Expression::Load { pointer } => self.load(pointer, span),
            Expression::ImageLoad { image, .. } if is_writable_storage(AddressSpace::Handle, self.type_of(image)) => {
                self.graph.source(Source::NonUniform(span))
            }
            _ => {
                let operands = operands(expression).into_iter().map(|operand| self.values[operand.index()]);
                self.graph.node(operands.chain([self.flow]))
            }
        }
    }

    fn load(&mut self, pointer: Handle<Expression>, span: Span) -> Node {
        let address = self.here(pointer);
        if let Some(variable) = self.variable(pointer) {
            return self.graph.node([address, self.variables[variable]]);
        }
        match self.type_of(pointer).pointer_space() {
            Some(space) if space.access().contains(StorageAccess::STORE) => self.graph.source(Source::NonUniform(span)),
            _ => address,
        }
    }

    fn assign(&mut self, pointer: Handle<Expression>, value: Node) {
        let Some(variable) = self.variable(pointer) else { return };
        let is_partial = self.root(pointer) != pointer;
        let kept = is_partial.then(|| [self.variables[variable], self.values[pointer.index()]]);
        self.variables[variable] = self.graph.node(kept.into_iter().flatten().chain([value]));
    }

    /// The value of an expression as the statement in hand uses it.
    fn here(&mut self, expression: Handle<Expression>) -> Node {
        self.graph.node([self.flow, self.values[expression.index()]])
    }

    fn type_of(&self, expression: Handle<Expression>) -> &'a TypeInner {
        self.info[expression].ty.inner_with(&self.module.types)
    }

    fn root(&self, mut pointer: Handle<Expression>) -> Handle<Expression> {
        while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
            self.function.expressions[pointer]
        {
            pointer = base;
        }
        pointer
    }

    /// The index in `variables` of what an expression points into. `None` unless that is in the function address space.
    fn variable(&self, pointer: Handle<Expression>) -> Option<usize> {
        self.type_of(pointer).pointer_space().filter(|&space| space == AddressSpace::Function)?;
        match self.function.expressions[self.root(pointer)] {
            Expression::FunctionArgument(index) => Some(index as usize),
            Expression::LocalVariable(local) => Some(self.function.arguments.len() + local.index()),
            _ => None,
        }
    }

    fn assigned_in(&self, blocks: &[&Block]) -> BTreeSet<usize> {
        let mut assigned = BTreeSet::new();
        for block in blocks {
            walk(block, &mut |statement, _| match statement {
                Statement::Store { pointer, .. } => assigned.extend(self.variable(*pointer)),
                Statement::Call { arguments, .. } => {
                    assigned.extend(arguments.iter().filter_map(|&of| self.variable(of)))
                }
                _ => {}
            });
        }
        assigned
    }

    fn join(&mut self, variables: &BTreeSet<usize>) -> Join {
        variables.iter().map(|&variable| (variable, self.graph.node([]))).collect()
    }

    fn resume_at(&mut self, join: &Join) {
        for &(variable, value) in join {
            self.variables[variable] = value;
        }
    }
}

/// Adds a path to `join`, on which the variables have these values.
fn flow_into(graph: &mut Graph, join: &[(usize, Node)], variables: &[Node]) {
    for &(variable, joined) in join {
        graph.add_edge(joined, variables[variable]);
    }
}

/// A struct is uniform only if all its members are.
fn is_uniform_input(module: &Module, ty: Handle<Type>, binding: &Option<Binding>) -> bool {
    match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => members.iter().all(|of| is_uniform_input(module, of.ty, &of.binding)),
        _ => matches!(binding, Some(Binding::BuiltIn(BuiltIn::WorkGroupId | BuiltIn::NumWorkGroups))),
    }
}

fn refusal(&Requirement { statement, barrier, .. }: &Requirement, cause: Span, text: &MappedText) -> Diagnostic {
    let message = "a barrier or `workgroupUniformLoad` needs uniform control flow, and this one may not have it";
    let mut error = Diagnostic::error("uniformity", message).at(text.locate_span(barrier), "");
    if statement != barrier {
        error = error.at(text.locate_span(statement), "it is reached through this call");
    }
    error.at(text.locate_span(cause), "it depends on this, which may differ between invocations").help(
        "move it out of the branch or loop, and ahead of any early `return`; or read the condition with \
         `workgroupUniformLoad`, or from a uniform or read-only buffer",
    )
}
