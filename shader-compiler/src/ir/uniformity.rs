//! Finds the derivatives that only some pixels of a quad reach, whose result WGSL leaves undefined.
//!
//! It is less strict than WGSL's own analysis: a quad lies in one triangle, so flat inputs do not vary in it.

use super::{is_writable_storage, operands, takes_derivatives};
use naga::valid::FunctionInfo;
use naga::{Binding, Block, BuiltIn, Expression, Function, GlobalVariable, Handle, Interpolation};
use naga::{LocalVariable, Module, Span, Statement, Type, TypeInner};
use rustc_hash::FxHashMap;

/// Which parts of a value vary: a bit for each member of a struct, the last shared by those beyond it, or all bits.
type Mask = u64;
const ALL: Mask = Mask::MAX;

/// Each round follows a value back around one more loop. The limit keeps the time linear, and can only cost a warning.
const MOST_ROUNDS: usize = 16;

/// One bit for each way in which only some invocations have left the code so far.
type Exits = u8;
const RETURNED: Exits = 1;
const BROKE: Exits = 2;
const CONTINUED: Exits = 4;

/// None for the entry point.
type FunctionId = Option<Handle<Function>>;

/// What the analysis keeps a mask for. A pointer has the mask of what it points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Value(FunctionId, Handle<Expression>),
    Local(FunctionId, Handle<LocalVariable>),
    Argument(FunctionId, u32),
    Global(Handle<GlobalVariable>),
    Result(FunctionId),
    Called(FunctionId),
    /// Only some invocations make some call of it.
    DivergentCall(FunctionId),
    /// Its result can vary though its arguments do not.
    ReadsVarying(FunctionId),
    /// Some invocations leave the loop before others.
    DivergentLoop(*const Statement),
}

/// In the order of the text.
pub(crate) fn divergent_derivatives(valid: &super::Validated, entry: usize) -> Vec<Span> {
    let module = &*valid.module;
    let main = &module.entry_points[entry].function;
    let mut facts = Facts::default();
    facts.raise(Fact::Called(None), ALL);
    for (index, argument) in (0..).zip(&main.arguments) {
        facts.raise(Fact::Argument(None, index), input(module, argument.ty, argument.binding.as_ref()));
    }
    let called = module.functions.iter();
    let mut functions: Vec<_> = called.map(|(id, function)| (Some(id), function, &valid.info[id])).collect();
    functions.push((None, main, valid.info.get_entry_point(entry)));

    let mut found = Vec::new();
    for _ in 0..MOST_ROUNDS {
        if !std::mem::take(&mut facts.changed) {
            break;
        }
        found.clear();
        // Arguments flow down the call graph and results flow up.
        for &(id, function, info) in functions.iter().rev().chain(&functions) {
            if facts.get(Fact::Called(id)) != 0 {
                Walker { module, id, function, info, facts: &mut facts, found: &mut found }
                    .block(&function.body, false);
            }
        }
    }
    found.sort_by_key(|span| span.to_range().map(|bytes| (bytes.start, bytes.end)));
    found.dedup();
    found
}

fn bit(member: usize) -> Mask {
    1 << member.min(63)
}

fn all_if(varies: bool) -> Mask {
    if varies { ALL } else { 0 }
}

fn input(module: &Module, ty: Handle<Type>, binding: Option<&Binding>) -> Mask {
    match (binding, &module.types[ty].inner) {
        (Some(Binding::BuiltIn(BuiltIn::FrontFacing)), _) => 0,
        (Some(Binding::Location { interpolation: Some(Interpolation::Flat), .. }), _) => 0,
        (None, TypeInner::Struct { members, .. }) => {
            let masks = members.iter().map(|member| input(module, member.ty, member.binding.as_ref()));
            masks.enumerate().fold(0, |whole, (index, mask)| whole | mask & bit(index))
        }
        _ => ALL,
    }
}

#[derive(Default)]
struct Facts {
    masks: FxHashMap<Fact, Mask>,
    changed: bool,
}

impl Facts {
    fn get(&self, fact: Fact) -> Mask {
        self.masks.get(&fact).copied().unwrap_or(0)
    }

    fn raise(&mut self, fact: Fact, mask: Mask) {
        if mask & !self.get(fact) != 0 {
            *self.masks.entry(fact).or_default() |= mask;
            self.changed = true;
        }
    }
}

/// One pass over one function.
struct Walker<'a> {
    module: &'a Module,
    id: FunctionId,
    function: &'a Function,
    info: &'a FunctionInfo,
    facts: &'a mut Facts,
    found: &'a mut Vec<Span>,
}

impl Walker<'_> {
    fn block(&mut self, block: &Block, divergent: bool) -> Exits {
        block.iter().fold(0, |exits, statement| exits | self.statement(statement, divergent || exits != 0))
    }

    /// `divergent` tells whether only some of the invocations that entered the function get here.
    fn statement(&mut self, statement: &Statement, divergent: bool) -> Exits {
        let partial = divergent || self.facts.get(Fact::DivergentCall(self.id)) != 0;
        match *statement {
            Statement::Emit(ref range) => range.clone().for_each(|value| self.emit(value, partial)),
            Statement::Block(ref inner) => return self.block(inner, divergent),
            Statement::If { condition, ref accept, ref reject } => {
                let inside = divergent || self.mask(condition) != 0;
                return self.block(accept, inside) | self.block(reject, inside);
            }
            Statement::Switch { selector, ref cases } => {
                let inside = divergent || self.mask(selector) != 0;
                return cases.iter().fold(0, |exits, case| exits | self.block(&case.body, inside)) & !BROKE;
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                let uneven = Fact::DivergentLoop(statement);
                let inside = divergent || self.facts.get(uneven) != 0;
                let exits = self.block(body, inside) | self.block(continuing, inside);
                let last_test = break_if.map_or(0, |condition| self.mask(condition));
                self.facts.raise(uneven, all_if(exits & (RETURNED | BROKE) != 0) | last_test);
                return exits & RETURNED;
            }
            Statement::Return { value } => {
                let mask = value.map_or(0, |value| self.mask(value));
                self.facts.raise(Fact::Result(self.id), mask | all_if(divergent));
                return if divergent { RETURNED } else { 0 };
            }
            Statement::Break if divergent => return BROKE,
            Statement::Continue if divergent => return CONTINUED,
            Statement::Store { pointer, value } => {
                let mask = self.mask(value);
                self.store(pointer, mask | all_if(divergent), partial);
            }
            Statement::Call { function, ref arguments, result } => {
                self.call(Some(function), arguments, result, divergent, partial);
            }
            Statement::Atomic { pointer, result: Some(result), .. } => {
                let mask = self.mask(pointer);
                self.facts.raise(Fact::Value(self.id, result), mask);
            }
            _ => {}
        }
        0
    }

    fn call(
        &mut self,
        callee: FunctionId,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
        divergent: bool,
        partial: bool,
    ) {
        self.facts.raise(Fact::Called(callee), ALL);
        self.facts.raise(Fact::DivergentCall(callee), all_if(partial));
        let reads_varying = self.facts.get(Fact::ReadsVarying(callee));
        self.facts.raise(Fact::ReadsVarying(self.id), reads_varying);
        let mut inputs = reads_varying;
        for (index, &argument) in (0..).zip(arguments) {
            let mask = self.mask(argument);
            self.facts.raise(Fact::Argument(callee, index), mask);
            inputs |= all_if(mask != 0);
        }
        for (index, &argument) in (0..).zip(arguments) {
            if self.inner(argument).pointer_space().is_some() {
                let left = self.facts.get(Fact::Argument(callee, index)) & inputs;
                self.store(argument, left | all_if(divergent), partial);
            }
        }
        if let Some(result) = result {
            self.facts.raise(Fact::Value(self.id, result), self.facts.get(Fact::Result(callee)) & inputs);
        }
    }

    fn store(&mut self, pointer: Handle<Expression>, mask: Mask, partial: bool) {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(local) => self.facts.raise(Fact::Local(self.id, local), mask),
            Expression::FunctionArgument(index) => self.facts.raise(Fact::Argument(self.id, index), mask),
            Expression::GlobalVariable(global) => self.facts.raise(Fact::Global(global), mask | all_if(partial)),
            Expression::AccessIndex { base, index } => {
                self.store(base, all_if(mask != 0) & self.part(base, index), partial);
            }
            Expression::Access { base, index } => {
                let varies = mask | self.mask(index) != 0;
                self.store(base, all_if(varies), partial);
            }
            _ => {}
        }
    }

    fn inner(&self, value: Handle<Expression>) -> &TypeInner {
        self.info[value].ty.inner_with(&self.module.types)
    }

    /// The bits of `whole`'s mask that stand for its member or element `index`.
    fn part(&self, whole: Handle<Expression>, index: u32) -> Mask {
        let inner = match self.inner(whole) {
            TypeInner::Pointer { base, .. } => &self.module.types[*base].inner,
            other => other,
        };
        if matches!(inner, TypeInner::Struct { .. }) { bit(index as usize) } else { ALL }
    }

    fn mask(&mut self, value: Handle<Expression>) -> Mask {
        match self.function.expressions[value] {
            Expression::LocalVariable(local) => self.facts.get(Fact::Local(self.id, local)),
            Expression::FunctionArgument(index) => self.facts.get(Fact::Argument(self.id, index)),
            Expression::GlobalVariable(global) => {
                let mask = self.facts.get(Fact::Global(global)) | all_if(self.is_shared(global));
                self.facts.raise(Fact::ReadsVarying(self.id), all_if(mask != 0));
                mask
            }
            _ => self.facts.get(Fact::Value(self.id, value)),
        }
    }

    /// Whether other invocations can change it.
    fn is_shared(&self, global: Handle<GlobalVariable>) -> bool {
        let global = &self.module.global_variables[global];
        is_writable_storage(global.space, &self.module.types[global.ty].inner)
    }

    fn emit(&mut self, value: Handle<Expression>, partial: bool) {
        let expression = &self.function.expressions[value];
        if partial && takes_derivatives(expression) {
            self.found.push(self.function.expressions.get_span(value));
        }
        let mask = match *expression {
            Expression::Load { pointer } => self.mask(pointer),
            Expression::AccessIndex { base, index } => all_if(self.mask(base) & self.part(base, index) != 0),
            Expression::Compose { ref components, .. } => (0..)
                .zip(components)
                .fold(0, |whole, (index, &part)| whole | all_if(self.mask(part) != 0) & self.part(value, index)),
            Expression::ArrayLength(_) => 0,
            _ => all_if(operands(expression).into_iter().any(|operand| self.mask(operand) != 0)),
        };
        self.facts.raise(Fact::Value(self.id, value), mask);
    }
}
