//! Which inputs a value can depend on: a backward slice through an entry point and all that it calls.
//!
//! It errs only one way. An input that it leaves out cannot matter, which is what proves a parameter dead.

use crate::ir::{operands, walk};
use naga::{
    AddressSpace, BinaryOperator, Binding, Block, BuiltIn, Expression, Function, GlobalVariable, Handle, Literal,
    LocalVariable, MathFunction, Module, Statement, Type, TypeInner,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeSet, VecDeque};

/// Something that a draw supplies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// A uniform or a part of one, by its path without indices: `u.lights.color`.
    Uniform(String),
    /// An attribute or a varying, by its name.
    Port(String),
    /// `@builtin(position)`.
    Position,
}

impl Input {
    /// Whether this is the field of that name, or holds it.
    pub fn covers(&self, field: &str) -> bool {
        let Self::Uniform(path) = self else { return false };
        let mut names = field.split('.').map(|part| part.split_once('[').map_or(part, |(name, _)| name));
        path.split('.').all(|name| names.next() == Some(name))
    }
}

/// What some entry points do with their inputs.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// Those that an output, a store or a `discard` can depend on.
    pub inputs: BTreeSet<Input>,
    /// Whether they have a loop, which inputs could make endless.
    pub has_loops: bool,
    /// Whether they use atomics, whose order is the GPU's to choose.
    pub has_atomics: bool,
    /// Whether they compare neighbouring pixels, or filter a texture, which each GPU does in its own way.
    pub approximates: bool,
    /// Whether they can leave a pixel undrawn.
    pub discards: bool,
    /// Each uniform that goes into a `step` or `smoothstep`, with a value that is past its constant edge.
    pub thresholds: Vec<(Input, f64)>,
}

impl Flow {
    /// Whether an output can depend on the uniform field of this name.
    pub fn uses(&self, field: &str) -> bool {
        self.inputs.iter().any(|input| input.covers(field))
    }
}

pub(crate) fn flow(module: &Module, entries: &[&str]) -> Flow {
    let mut flow = Flow::default();
    for entry in module.entry_points.iter().filter(|entry| entries.contains(&entry.name.as_str())) {
        let graph = Graph::new(module, &entry.function);
        flow.inputs.extend(graph.slice(&graph.effects, usize::MAX).inputs);
        for (at, function) in graph.functions.iter().enumerate() {
            flow.thresholds
                .extend(function.expressions.iter().filter_map(|(_, expression)| graph.threshold(at, expression)));
            walk(&function.body, &mut |statement, _| {
                flow.has_loops |= matches!(statement, Statement::Loop { .. });
                flow.discards |= matches!(statement, Statement::Kill);
                flow.has_atomics |= matches!(statement, Statement::Atomic { .. });
            });
            let mut expressions = function.expressions.iter().map(|(_, expression)| expression);
            flow.approximates |= expressions
                .any(|expression| matches!(expression, Expression::Derivative { .. } | Expression::ImageSample { .. }));
        }
    }
    flow
}

/// An expression, with the index of its function in [`Graph::functions`].
pub(super) type Value = (usize, Handle<Expression>);
/// A part of a value, from the outside in. `None` is an index known only at run time.
type Path = Vec<Option<u32>>;
/// The caller and the arguments.
type Call<'a> = (usize, &'a [Handle<Expression>]);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Local(usize, Handle<LocalVariable>),
    Private(Handle<GlobalVariable>),
}

struct Store {
    path: Path,
    /// The indices in the pointer.
    indices: Vec<Value>,
    value: Value,
}

/// Where each value of an entry point comes from.
pub(super) struct Graph<'a> {
    module: &'a Module,
    /// The entry point first, then all that it can call.
    pub functions: Vec<&'a Function>,
    indices: FxHashMap<Handle<Function>, usize>,
    /// By callee.
    calls: FxHashMap<usize, Vec<Call<'a>>>,
    returns: FxHashMap<usize, Vec<Value>>,
    stores: FxHashMap<Variable, Vec<Store>>,
    /// What leaves the entry point, or decides what runs.
    effects: Vec<Value>,
}

/// What some values are made of, the nearest first.
#[derive(Default)]
pub(super) struct Slice {
    pub inputs: Vec<Input>,
    pub literals: Vec<f64>,
}

impl<'a> Graph<'a> {
    pub fn new(module: &'a Module, entry: &'a Function) -> Self {
        let (indices, calls, returns, stores, effects) = Default::default();
        let mut graph = Self { module, functions: vec![entry], indices, calls, returns, stores, effects };
        let mut next = 0;
        while let Some(function) = graph.functions.get(next) {
            graph.add_block(next, &function.body);
            next += 1;
        }
        graph.effects.extend(graph.returns.get(&0).into_iter().flatten());
        graph
    }

    /// Says whether the block does anything but compute values.
    fn add_block(&mut self, at: usize, block: &'a Block) -> bool {
        let mut acts = false;
        for (index, statement) in block.iter().enumerate() {
            let (is_effective, operands) = match statement {
                Statement::Emit(_) => (false, vec![]),
                Statement::Block(inner) => (self.add_block(at, inner), vec![]),
                Statement::If { condition, accept, reject } => {
                    (self.add_block(at, accept) | self.add_block(at, reject), vec![*condition])
                }
                Statement::Switch { selector, cases } => {
                    (cases.iter().fold(false, |acts, case| acts | self.add_block(at, &case.body)), vec![*selector])
                }
                Statement::Loop { body, continuing, break_if } => {
                    self.add_block(at, body);
                    self.add_block(at, continuing);
                    (true, Vec::from_iter(*break_if))
                }
                Statement::Return { value } => {
                    self.returns.entry(at).or_default().extend(value.map(|value| (at, value)));
                    (true, vec![])
                }
                Statement::Call { function, arguments, .. } => {
                    let callee = *self.indices.entry(*function).or_insert_with(|| {
                        self.functions.push(&self.module.functions[*function]);
                        self.functions.len() - 1
                    });
                    self.calls.entry(callee).or_default().push((at, arguments));
                    // The callee may store through a pointer, at an index that was chosen here.
                    (
                        true,
                        arguments
                            .iter()
                            .flat_map(|&argument| self.place(at, argument).2)
                            .map(|(_, index)| index)
                            .collect(),
                    )
                }
                &Statement::Store { pointer, value } => match self.place(at, pointer) {
                    _ if self.is_overwritten(at, pointer, &block[index + 1..]) => (true, vec![]),
                    (Some(variable), path, indices) => {
                        self.stores.entry(variable).or_default().push(Store { path, indices, value: (at, value) });
                        (true, vec![])
                    }
                    (None, ..) => (true, vec![pointer, value]),
                },
                Statement::ImageStore { coordinate, array_index, value, .. } => {
                    (true, [*coordinate, *value].into_iter().chain(*array_index).collect())
                }
                Statement::Atomic { pointer, fun, value, .. } => {
                    let compare = if let naga::AtomicFunction::Exchange { compare } = fun { *compare } else { None };
                    (true, [*pointer, *value].into_iter().chain(compare).collect())
                }
                Statement::WorkGroupUniformLoad { pointer, .. } => (true, vec![*pointer]),
                Statement::Break | Statement::Continue | Statement::Kill => (true, vec![]),
                Statement::ControlBarrier(_) | Statement::MemoryBarrier(_) => (true, vec![]),
                // One that is not understood might use anything.
                _ => (true, self.functions[at].expressions.iter().map(|(handle, _)| handle).collect()),
            };
            if is_effective {
                self.effects.extend(operands.into_iter().map(|operand| (at, operand)));
            }
            acts |= is_effective;
        }
        acts
    }

    /// The variable that a pointer leads into, unless it is memory that others see; the way there; and its indices.
    fn place(&self, at: usize, mut pointer: Handle<Expression>) -> (Option<Variable>, Path, Vec<Value>) {
        let (mut path, mut indices) = (Path::new(), Vec::new());
        let variable = loop {
            match self.functions[at].expressions[pointer] {
                Expression::AccessIndex { base, index } => {
                    path.insert(0, Some(index));
                    pointer = base;
                }
                Expression::Access { base, index } => {
                    path.insert(0, None);
                    indices.push((at, index));
                    pointer = base;
                }
                Expression::LocalVariable(local) => break Some(Variable::Local(at, local)),
                Expression::GlobalVariable(global) => {
                    let is_private = self.module.global_variables[global].space == AddressSpace::Private;
                    break is_private.then_some(Variable::Private(global));
                }
                _ => break None,
            }
        };
        (variable, path, indices)
    }

    /// Whether the statements that follow a store replace its value before anything can read it.
    fn is_overwritten(&self, at: usize, pointer: Handle<Expression>, following: &[Statement]) -> bool {
        const LOOK_AHEAD: usize = 32;
        let (variable @ Some(_), path, _) = self.place(at, pointer) else { return false };
        let reads_it = |expression| match self.functions[at].expressions[expression] {
            // A pointer that was passed in may lead anywhere.
            Expression::Load { pointer } => match self.place(at, pointer).0 {
                None => matches!(variable, Some(Variable::Private(_))),
                other => other == variable,
            },
            _ => false,
        };
        for statement in following.iter().take(LOOK_AHEAD) {
            match statement {
                Statement::Emit(range) if !range.clone().any(reads_it) => {}
                &Statement::Store { pointer, .. } => {
                    let (other, covered, _) = self.place(at, pointer);
                    if other == variable && !covered.contains(&None) && path.starts_with(&covered) {
                        return true;
                    }
                }
                _ => return false,
            }
        }
        false
    }

    /// Follows `values` back to where they come from, through at most `limit` expressions.
    pub fn slice(&self, values: &[Value], limit: usize) -> Slice {
        self.slice_of_part(values, &Path::new(), limit)
    }

    /// For a vertex stage: what the varying is made of that `fragment` knows by `name`.
    pub fn slice_of_varying(&self, fragment: &Function, name: &str, limit: usize) -> Option<Slice> {
        let location = |binding: &Option<Binding>| match *binding {
            Some(Binding::Location { location, .. }) => Some(location),
            _ => None,
        };
        let members = |ty: Handle<Type>| match &self.module.types[ty].inner {
            TypeInner::Struct { members, .. } => &members[..],
            _ => &[],
        };
        let in_structs = fragment.arguments.iter().flat_map(|argument| members(argument.ty));
        let mut inputs = (fragment.arguments.iter().map(|argument| (&argument.name, &argument.binding)))
            .chain(in_structs.map(|member| (&member.name, &member.binding)));
        let wanted =
            inputs.find_map(|(known, binding)| location(binding).filter(|_| known.as_deref() == Some(name)))?;
        let outputs = members(self.functions[0].result.as_ref()?.ty);
        let index = outputs.iter().position(|member| location(&member.binding) == Some(wanted))?;
        Some(self.slice_of_part(self.returns.get(&0)?, &vec![Some(index as u32)], limit))
    }

    fn slice_of_part(&self, values: &[Value], path: &Path, limit: usize) -> Slice {
        let mut pending: VecDeque<(Value, Path)> = values.iter().map(|&value| (value, path.clone())).collect();
        let (mut seen, mut slice) = (FxHashSet::default(), Slice::default());
        let mut seen_variables = FxHashSet::default();
        while let Some((value @ (at, handle), path)) = pending.pop_front().filter(|_| seen.len() < limit) {
            if !seen.insert((value, path.clone())) {
                continue;
            }
            let function = self.functions[at];
            let inside = |index| [&[index], &path[..]].concat();
            let whole = |operand| ((at, operand), Path::new());
            let mut variable = None;
            match function.expressions[handle] {
                Expression::AccessIndex { base, index } => pending.push_back(((at, base), inside(Some(index)))),
                Expression::Access { base, index } => pending.extend([((at, base), inside(None)), whole(index)]),
                Expression::Load { pointer } => pending.push_back(((at, pointer), path.clone())),
                Expression::LocalVariable(local) => variable = Some(Variable::Local(at, local)),
                Expression::GlobalVariable(handle) => match &self.module.global_variables[handle] {
                    GlobalVariable { space: AddressSpace::Uniform | AddressSpace::Immediate, name, ty, .. } => {
                        slice.inputs.push(Input::Uniform(self.name(name.clone().unwrap_or_default(), *ty, &path)));
                    }
                    _ => variable = Some(Variable::Private(handle)),
                },
                Expression::FunctionArgument(index) if at == 0 => slice.inputs.extend(self.port(index, &path)),
                Expression::FunctionArgument(index) => {
                    let calls = self.calls[&at].iter();
                    pending
                        .extend(calls.map(|&(caller, arguments)| ((caller, arguments[index as usize]), path.clone())));
                }
                Expression::CallResult(callee) => {
                    let returns = self.indices.get(&callee).and_then(|callee| self.returns.get(callee));
                    pending.extend(returns.into_iter().flatten().map(|&value| (value, path.clone())));
                }
                Expression::Compose { ty, ref components }
                    if let (TypeInner::Struct { .. }, [Some(index), rest @ ..]) =
                        (&self.module.types[ty].inner, &path[..]) =>
                {
                    pending.push_back(((at, components[*index as usize]), rest.to_vec()));
                }
                Expression::Binary { op: BinaryOperator::Multiply, left, right }
                    if [left, right].iter().any(|&factor| self.literal(&function.expressions, factor) == Some(0.0)) => {
                }
                ref other => {
                    slice.literals.extend(self.literal(&function.expressions, handle));
                    pending.extend(operands(other).into_iter().map(whole));
                }
            }
            let variable = variable.filter(|&variable| seen_variables.insert((variable, path.clone())));
            for store in variable.and_then(|variable| self.stores.get(&variable)).into_iter().flatten() {
                if store.path.iter().zip(&path).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b)) {
                    pending.push_back((store.value, path.get(store.path.len()..).unwrap_or_default().to_vec()));
                    pending.extend(store.indices.iter().map(|&index| (index, Path::new())));
                }
            }
        }
        slice
    }

    fn threshold(&self, at: usize, expression: &Expression) -> Option<(Input, f64)> {
        const NEAREST: usize = 12;
        let edge = |of| self.literal(&self.functions[at].expressions, of);
        let (value, past) = match *expression {
            Expression::Math { fun: MathFunction::Step, arg, arg1, .. } => (arg1?, 1.03 * edge(arg)?),
            Expression::Math { fun: MathFunction::SmoothStep, arg, arg1, arg2, .. } => {
                (arg2?, 0.3 * edge(arg)? + 0.7 * edge(arg1?)?)
            }
            _ => return None,
        };
        let input = self.slice(&[(at, value)], NEAREST).inputs.into_iter().next()?;
        matches!(input, Input::Uniform(_)).then_some((input, past))
    }

    /// The number, if it is a constant with the same one in every component.
    pub fn literal(&self, arena: &naga::Arena<Expression>, of: Handle<Expression>) -> Option<f64> {
        match arena[of] {
            Expression::Literal(Literal::F32(number)) => Some(number.into()),
            Expression::Literal(Literal::I32(number)) => Some(number.into()),
            Expression::Literal(Literal::U32(number)) => Some(number.into()),
            Expression::ZeroValue(_) => Some(0.0),
            Expression::Splat { value, .. } => self.literal(arena, value),
            Expression::Constant(constant) => {
                self.literal(&self.module.global_expressions, self.module.constants[constant].init)
            }
            _ => None,
        }
    }

    fn name(&self, mut name: String, mut ty: Handle<Type>, path: &Path) -> String {
        for index in path {
            match (&self.module.types[ty].inner, index) {
                (TypeInner::Struct { members, .. }, Some(index)) => {
                    let member = &members[*index as usize];
                    name = format!("{name}.{}", member.name.as_deref().unwrap_or_default());
                    ty = member.ty;
                }
                (TypeInner::Array { base, .. }, _) => ty = *base,
                _ => break,
            }
        }
        name
    }

    fn port(&self, argument: u32, path: &Path) -> Option<Input> {
        let argument = &self.functions[0].arguments[argument as usize];
        let (name, binding) = match (&self.module.types[argument.ty].inner, path.first()) {
            (TypeInner::Struct { members, .. }, Some(&Some(index))) => {
                (&members[index as usize].name, &members[index as usize].binding)
            }
            _ => (&argument.name, &argument.binding),
        };
        match binding.as_ref()? {
            Binding::BuiltIn(BuiltIn::Position { .. }) => Some(Input::Position),
            Binding::BuiltIn(_) => None,
            Binding::Location { .. } => name.clone().map(Input::Port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The members of `m` that the function's result can depend on.
    fn used(helpers: &str, body: &str) -> String {
        let source = format!(
            "struct Pair {{ c: f32, d: f32 }} struct M {{ a: f32, b: f32, @align(16) pair: Pair }}
             @group(0) @binding(0) var<uniform> m: M; var<private> kept: f32; {helpers}
             @fragment fn f() -> @location(0) f32 {{ {body} }}"
        );
        let flow = flow(&naga::front::wgsl::parse_str(&source).unwrap(), &["f"]);
        ["m.a", "m.b", "m.pair.c", "m.pair.d"]
            .iter()
            .filter(|name| flow.uses(name))
            .map(|name| &name[name.len() - 1..])
            .collect()
    }

    #[test]
    fn what_cannot_reach_an_output_is_left_out() {
        assert_eq!(used("", "let x = m.a; var y = m.b; return m.pair.d;"), "d");
        assert_eq!(used("", "var x = m.a; x = m.b; return x + 0.0 * m.pair.c;"), "b");
        assert_eq!(used("", "var p = Pair(m.a, m.b); p.d = m.pair.d; if m.pair.c > 0.0 {} return p.c;"), "a");
        assert_eq!(used("fn first(all: M, other: f32) -> f32 { return all.pair.c; }", "return first(m, m.b);"), "c");
    }

    #[test]
    fn every_way_to_an_output_is_followed() {
        assert_eq!(used("", "var x = m.a; x = x + m.b; return x;"), "ab");
        assert_eq!(used("", "var x = m.a; if m.b > 0.0 { x = 1.0; } return x;"), "ab");
        assert_eq!(used("", "if m.a > 0.0 { discard; } var v = vec2f(); v[u32(m.b)] = 1.0; return v.x;"), "ab");
        assert_eq!(
            used("", "var x = 0.0; var y = 0.0; loop { y = x; x = m.a; if y > m.b { break; } } return 1.0;"),
            "ab"
        );
        assert_eq!(used("fn set_to(p: ptr<function, f32>) { *p = m.a; }", "var x = m.b; set_to(&x); return x;"), "ab");
        assert_eq!(
            used("fn get_it() -> f32 { return kept; }", "kept = m.a; let x = get_it(); kept = m.b; return x;"),
            "ab"
        );
        assert_eq!(used("", "let pairs = array(m.pair, Pair()); return pairs[u32(m.a)].c;"), "acd");
    }
}
