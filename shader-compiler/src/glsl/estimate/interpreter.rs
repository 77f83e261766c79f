//! Runs a stage on unknown inputs, and so turns it into [`Code`] as Mesa would: every call is inlined, short loops are
//! unrolled, and short branches become selects.
//!
//! A `return`, and a jump in an unrolled loop, sets flags, and what it passes over runs only where they are clear. In a
//! loop that stays a loop, a jump is an instruction.

use super::code::{Code, FALSE, Op, TRUE, Value};
use super::parser::RESERVED_SLOTS;
use super::syntax::{Block, Function, Jump, Loop, Shader, Slots, Stmt};
use rustc_hash::FxHashSet;

/// The slots of the flags: whether the rest of the iteration, the loop and the function is passed over.
const SKIPPED: usize = 0;
const BROKE: usize = 1;
const RETURNED: usize = RESERVED_SLOTS - 1;

/// Mesa unrolls a loop of up to this many iterations, if it then has up to this many instructions.
const UNROLLED_ITERATIONS: usize = 32;
const UNROLLED_INSTRUCTIONS: usize = 26 * UNROLLED_ITERATIONS;

/// How deeply blocks, expressions and calls may nest in all, so that the stack is enough.
const DEPTH: usize = 4000;

/// What tells the drivers' front ends apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lowering {
    pub is_scalar: bool,
    /// A branch of up to this many instructions becomes selects.
    pub flattened: usize,
    /// Whether a loop of any length is unrolled to make a uniform's index constant.
    pub unrolls_for_uniforms: bool,
}

/// The parts of a [`Lowering`] that made a difference.
#[derive(Default)]
pub(super) struct Decisions {
    longest_flattened: usize,
    shortest_kept: Option<usize>,
    had_long_loop_over_uniforms: bool,
}

impl Decisions {
    /// Whether `other` gives the same code as `taken`, under which these were made.
    pub fn hold_for(&self, taken: Lowering, other: Lowering) -> bool {
        taken.is_scalar == other.is_scalar
            && (self.longest_flattened..self.shortest_kept.unwrap_or(usize::MAX)).contains(&other.flattened)
            && (!self.had_long_loop_over_uniforms || taken.unrolls_for_uniforms == other.unrolls_for_uniforms)
    }
}

pub(super) enum Stop {
    /// The allowance of work is spent.
    TooLarge,
    Unknown,
}

pub(super) type Outcome<T = ()> = Result<T, Stop>;

/// Some slots of one vector, with the `Phi` that holds them in a loop.
type Carried = (Vec<usize>, usize);

pub(super) struct Interpreter<'s, 'a> {
    pub shader: &'s Shader<'a>,
    pub code: Code,
    pub slots: Vec<Value>,
    lowering: Lowering,
    decisions: Decisions,
    /// Each write, with what the slot held before, so that a branch can be undone.
    journal: Vec<(usize, Value)>,
    /// Present if the function's innermost loop stays a loop.
    carried: Option<Vec<Carried>>,
    /// The counters of loops that could not be unrolled. Each is tried once, or time would double with every level.
    rolled: FxHashSet<usize>,
    allowance: usize,
    depth: usize,
}

/// The code so far, and whether that is all of it.
pub(super) fn run(shader: &Shader, lowering: Lowering, allowance: usize) -> (Code, Decisions, Outcome) {
    let mut slots = vec![Value::Undefined; shader.components.len()];
    slots[..RESERVED_SLOTS].fill(FALSE);
    for slot in shader.uniforms.iter().cloned().flatten() {
        slots[slot] = Value::Uniform(slot as u32);
    }
    for slot in shader.inputs.iter().cloned().flatten() {
        slots[slot] = Value::Input(slot as u32);
    }
    let (code, (decisions, journal, carried, rolled)) = (Code::new(lowering.is_scalar), Default::default());
    let mut interpreter =
        Interpreter { shader, code, slots, lowering, decisions, journal, carried, rolled, allowance, depth: 0 };
    let outcome = interpreter.main();
    (interpreter.code, interpreter.decisions, outcome)
}

impl Interpreter<'_, '_> {
    fn main(&mut self) -> Outcome {
        let shader = self.shader;
        self.statements(&shader.start.stmts)?;
        self.body(shader.functions.last().ok_or(Stop::Unknown)?)?;
        for output in &shader.outputs {
            let written = output.clone().filter(|&slot| self.slots[slot] != Value::Undefined).collect();
            for vector in self.vectors(written) {
                self.code.push(Op::Output, 0, self.values(&vector), vector.len());
            }
        }
        Ok(())
    }

    pub fn spend(&mut self, work: usize) -> Outcome {
        self.allowance = self.allowance.checked_sub(work).ok_or(Stop::TooLarge)?;
        Ok(())
    }

    pub fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.depth += 1;
        let outcome = if self.depth > DEPTH { Err(Stop::TooLarge) } else { run(self) };
        self.depth -= 1;
        outcome
    }

    pub fn set(&mut self, slot: usize, value: Value) {
        self.journal.push((slot, self.slots[slot]));
        self.slots[slot] = value;
    }

    pub fn set_all(&mut self, first: usize, values: &[Value]) {
        for (at, &value) in values.iter().enumerate() {
            self.set(first + at, value);
        }
    }

    /// Ends a variable's life, so that no `Phi` is made for it.
    pub fn forget(&mut self, slots: &Slots) {
        self.allowance = self.allowance.saturating_sub(slots.len() / 4);
        for slot in slots.clone() {
            self.set(slot, Value::Undefined);
        }
    }

    fn values(&self, slots: &[usize]) -> Vec<Value> {
        slots.iter().map(|&slot| self.slots[slot]).collect()
    }

    /// Sorts `slots` into groups that one instruction can write.
    fn vectors(&self, mut slots: Vec<usize>) -> Vec<Vec<usize>> {
        slots.sort_unstable();
        slots.dedup();
        let vector = |slot: usize| slot - usize::from(self.shader.components[slot]);
        slots.chunk_by(|&a, &b| !self.lowering.is_scalar && vector(a) == vector(b)).map(<[_]>::to_vec).collect()
    }

    /// Undoes the journal from `start`, and gives the last value of each slot that had changed.
    fn undo(&mut self, start: usize) -> Vec<(usize, Value)> {
        let mut changes = Vec::new();
        for &(slot, _) in &self.journal[start..] {
            if self.slots[slot] != Value::Undefined {
                changes.push((slot, self.slots[slot]));
            }
        }
        while self.journal.len() > start {
            let Some((slot, old)) = self.journal.pop() else { break };
            self.slots[slot] = old;
        }
        changes.retain(|&(slot, value)| self.slots[slot] != value);
        changes.sort_unstable_by_key(|change| change.0);
        changes.dedup_by_key(|change| change.0);
        changes
    }

    pub fn body(&mut self, function: &Function) -> Outcome {
        let carried = self.carried.take();
        self.block(&function.body)?;
        self.carried = carried;
        self.set_all(SKIPPED, &[FALSE; RESERVED_SLOTS]);
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Outcome {
        self.spend(1)?;
        self.nested(|this| this.statements(&block.stmts))?;
        block.declared.iter().for_each(|slots| self.forget(slots));
        Ok(())
    }

    fn statements(&mut self, mut stmts: &[Stmt]) -> Outcome {
        while let Some(stmt) = stmts.split_off_first() {
            match stmt {
                Stmt::Expr(expr) => drop(self.evaluate(expr)?),
                Stmt::If(test, then, otherwise) => {
                    let test = self.evaluate(test)?[0];
                    // What follows a branch that sets the flags belongs to the other one.
                    let takes_rest = then.ends_in_jump() && self.carried.is_none() && !matches!(test, Value::Number(_));
                    let rest = if takes_rest { std::mem::take(&mut stmts) } else { &[] };
                    self.branch(test, &mut |this, holds| {
                        this.block(if holds { then } else { otherwise })?;
                        this.unless_skipped(&mut |this| this.statements(if holds { &[] } else { rest }))
                    })?;
                }
                Stmt::Loop(repeated) => self.repeat(repeated)?,
                Stmt::Block(block) => self.block(block)?,
                Stmt::Jump(jump) => self.jump(*jump),
                Stmt::Discard => drop(self.code.push(Op::Discard, 0, Vec::new(), 0)),
            }
            if self.slots[SKIPPED] != FALSE && !stmts.is_empty() {
                return self.unless_skipped(&mut |this| this.statements(stmts));
            }
        }
        Ok(())
    }

    fn unless_skipped(&mut self, run: &mut dyn FnMut(&mut Self) -> Outcome) -> Outcome {
        if self.slots[SKIPPED] == FALSE {
            return run(self);
        }
        self.branch(self.slots[SKIPPED], &mut |this, is_skipped| {
            if is_skipped {
                return Ok(());
            }
            this.set_all(SKIPPED, &[FALSE; RESERVED_SLOTS]);
            run(this)
        })
    }

    fn jump(&mut self, jump: Jump) {
        if jump == Jump::Return {
            self.set(RETURNED, TRUE);
        }
        if self.carried.is_some() {
            self.store_carried();
            self.code.push(if jump == Jump::Continue { Op::Continue } else { Op::Break }, 0, Vec::new(), 0);
        } else if jump != Jump::Continue {
            self.set(BROKE, TRUE);
        }
        self.set(SKIPPED, TRUE);
    }

    /// Runs `side` for each value that `test` may have, and joins what they leave in the variables.
    pub fn branch(&mut self, test: Value, side: &mut dyn FnMut(&mut Self, bool) -> Outcome) -> Outcome {
        if let Value::Number(number) = test {
            return self.nested(|this| side(this, number != 0.0));
        }
        let (parent, start) = (self.code.parent, self.journal.len());
        let (mut markers, mut changes, mut has_left) = ([0; 2], [Vec::new(), Vec::new()], [false; 2]);
        for (at, op) in [Op::If, Op::Else].into_iter().enumerate() {
            markers[at] = self.code.push(op, 0, vec![test], 1);
            self.code.parent = Some(markers[at]);
            self.nested(|this| side(this, op == Op::If))?;
            self.code.parent = parent;
            has_left[at] = self.carried.is_some() && self.slots[SKIPPED] == TRUE;
            self.spend(self.journal.len() - start)?;
            changes[at] = self.undo(start);
        }
        let is_flat = self.flatten(markers);
        if has_left[0] || has_left[1] {
            changes[usize::from(has_left[0])].iter().for_each(|&(slot, value)| self.set(slot, value));
            changes = Default::default();
        }
        let mut phis = Vec::new();
        for vector in self.vectors(changes.iter().flatten().map(|change| change.0).collect()) {
            let [then, otherwise] = changes.each_ref().map(|changes| {
                let changed = |slot| changes.binary_search_by_key(slot, |change| change.0).ok();
                vector
                    .iter()
                    .map(|slot| changed(slot).map_or(self.slots[*slot], |at| changes[at].1))
                    .collect::<Vec<_>>()
            });
            let is_plain = vector[0] < RESERVED_SLOTS || [&then, &otherwise].iter().any(|of| of[0] == Value::Undefined);
            if is_flat || is_plain || then == otherwise || (then[0], otherwise[0], then.len()) == (TRUE, FALSE, 1) {
                let joined = self.code.apply(Op::Select, &[&[test], &then, &otherwise]);
                vector.iter().zip(joined).for_each(|(&slot, value)| self.set(slot, value));
            } else {
                phis.push((vector, [then, otherwise]));
            }
        }
        if is_flat {
            return Ok(());
        }
        for (vector, sides) in phis {
            let phi = self.phi(&vector);
            for (values, marker) in sides.into_iter().zip(markers) {
                let store = self.store(phi, values);
                self.code.instructions[store].parent = Some(marker);
            }
        }
        self.code.push(Op::End, 0, vec![Value::Result(markers[0] as u32, 0)], 1);
        Ok(())
    }

    /// Makes both sides of a branch run always, if they are short and do only arithmetic. The markers are left unused.
    fn flatten(&mut self, markers: [usize; 2]) -> bool {
        let (parent, inside) = (self.code.parent, &mut self.code.instructions[markers[0]..]);
        let mut count = 0;
        for instruction in inside.iter() {
            let op = instruction.op;
            count += usize::from(op.is_arithmetic() && !op.is_modifier());
            if !op.is_arithmetic() && !matches!(op, Op::If | Op::Else | Op::Load) {
                return false;
            }
            if count > self.lowering.flattened {
                self.decisions.shortest_kept = Some(count);
                return false;
            }
        }
        self.decisions.longest_flattened = self.decisions.longest_flattened.max(count);
        inside.iter_mut().for_each(|instruction| instruction.parent = parent);
        true
    }

    /// Adds a `Phi`, and makes it what `slots` hold.
    fn phi(&mut self, slots: &[usize]) -> usize {
        let phi = self.code.push(Op::Phi, slots.len(), Vec::new(), 0);
        slots.iter().zip(self.code.results(phi)).for_each(|(&slot, value)| self.set(slot, value));
        phi
    }

    fn store(&mut self, phi: usize, mut values: Vec<Value>) -> usize {
        let stride = values.len();
        values.push(Value::Result(phi as u32, 0));
        self.code.push(Op::Store, 0, values, stride)
    }

    fn store_carried(&mut self) {
        let carried = self.carried.take();
        for (slots, phi) in carried.iter().flatten() {
            let values = self.values(slots);
            if values != self.code.results(*phi) {
                self.store(*phi, values);
            }
        }
        self.carried = carried;
    }

    fn repeat(&mut self, repeated: &Loop) -> Outcome {
        let outer = self.carried.take();
        if self.rolled.contains(&repeated.facts.counter) || !self.unroll(repeated)? {
            self.rolled.insert(repeated.facts.counter);
            self.roll(repeated)?;
        }
        self.carried = outer;
        let returned = self.slots[RETURNED];
        if self.carried.is_none() {
            self.set_all(SKIPPED, &[returned; 2]);
            return Ok(());
        }
        self.set_all(SKIPPED, &[FALSE; RESERVED_SLOTS]);
        self.branch(returned, &mut |this, has_returned| {
            if has_returned {
                this.jump(Jump::Return);
            }
            Ok(())
        })
    }

    /// Says whether Mesa would. If not, it leaves no trace.
    fn unroll(&mut self, repeated: &Loop) -> Outcome<bool> {
        let Loop { test, step, body, facts } = repeated;
        let (start, first, mut counters) = (self.journal.len(), self.code.instructions.len(), Vec::new());
        while counters.len() <= UNROLLED_ITERATIONS && self.evaluate(test)?[0] != FALSE {
            counters.push(self.slots[facts.counter]);
            self.evaluate(step)?;
        }
        self.undo(start);
        if body.ends_in_jump() && !matches!(body.stmts.last(), Some(Stmt::Jump(Jump::Continue))) {
            counters.truncate(1);
        }
        if counters.len() > UNROLLED_ITERATIONS || counters.len() > 1 && facts.exits > 1 {
            return Ok(false);
        }
        let Some((&counter, others)) = counters.split_first() else { return Ok(true) };
        self.iteration(repeated, counter)?;
        let added = &self.code.instructions[first..];
        let is_counted = |op: Op| op.is_arithmetic() || matches!(op, Op::Texture | Op::Load);
        let cost = added.iter().filter(|instruction| is_counted(instruction.op)).count();
        let is_forced = facts.indexes_variable || facts.indexes_uniform && self.lowering.unrolls_for_uniforms;
        let is_long = cost * counters.len() > UNROLLED_INSTRUCTIONS;
        self.decisions.had_long_loop_over_uniforms |= is_long && facts.indexes_uniform;
        if !others.is_empty() && (is_long && !is_forced || added.iter().any(|instruction| instruction.op == Op::Loop)) {
            self.undo(start);
            self.code.instructions.truncate(first);
            return Ok(false);
        }
        self.iterations(repeated, others)?;
        Ok(true)
    }

    fn iteration(&mut self, repeated: &Loop, counter: Value) -> Outcome {
        self.set(repeated.facts.counter, counter);
        self.block(&repeated.body)?;
        self.set(repeated.facts.counter, Value::Undefined);
        self.set(SKIPPED, self.slots[BROKE]);
        Ok(())
    }

    fn iterations(&mut self, repeated: &Loop, counters: &[Value]) -> Outcome {
        let Some((&counter, others)) = counters.split_first() else { return Ok(()) };
        self.unless_skipped(&mut |this| {
            this.iteration(repeated, counter)?;
            this.iterations(repeated, others)
        })
    }

    fn roll(&mut self, Loop { test, step, body, facts }: &Loop) -> Outcome {
        let written: Vec<_> =
            facts.written.iter().cloned().flatten().chain(facts.returns.then_some(RETURNED)).collect();
        self.spend(written.len() * ((facts.exits + facts.continues) as usize + 1))?;
        let mut carried = Vec::new();
        for slots in self.vectors(written) {
            let values = self.values(&slots);
            let phi = self.phi(&slots);
            self.store(phi, values);
            carried.push((slots, phi));
        }
        let (parent, start) = (self.code.parent, self.journal.len());
        let marker = self.code.push(Op::Loop, 0, Vec::new(), 0);
        (self.code.parent, self.carried) = (Some(marker), Some(carried));
        let goes_on = self.evaluate(test)?[0];
        self.branch(goes_on, &mut |this, goes_on| {
            if !goes_on {
                this.jump(Jump::Break);
            }
            Ok(())
        })?;
        self.block(body)?;
        self.evaluate(step)?;
        self.store_carried();
        self.undo(start);
        self.code.parent = parent;
        self.code.push(Op::End, 0, vec![Value::Result(marker as u32, 0)], 1);
        Ok(())
    }
}
