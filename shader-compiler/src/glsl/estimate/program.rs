//! The instructions that are left once dead code is gone, in the order in which they run.

use super::code::{Code, Instruction, Op, Value};

pub(super) struct Program {
    /// Dead ones included, so that a [`Value`] finds its own.
    pub instructions: Vec<Instruction>,
    /// The indices of the live ones.
    pub order: Vec<usize>,
    /// By instruction: how many live ones read it, a bit for each component that they read, and a bit for each [`Op`]
    /// among them. What a select chooses between counts as read by a `Store`.
    pub readers: Vec<u32>,
    pub read: Vec<u8>,
    reading_ops: Vec<u64>,
    /// By `Phi`, its `Store`s. By `Loop`, its jumps. By either of `If` and `Loop`, its `End`.
    parts: Vec<Vec<usize>>,
}

impl Instruction {
    /// The values that it reads.
    pub fn reads(&self) -> &[Value] {
        match self.op {
            Op::Store => &self.args[..self.stride],
            Op::End | Op::Else => &[],
            _ => &self.args,
        }
    }

    /// The `Phi` of a `Store`, or the `If` or `Loop` of an `End`.
    pub fn owner(&self) -> Option<usize> {
        if matches!(self.op, Op::Store | Op::End) { self.args.last()?.instruction() } else { None }
    }
}

impl Program {
    /// Code that `is_whole` starts from its outputs. Otherwise nothing is known to be dead.
    pub fn new(code: Code, is_whole: bool) -> Self {
        let (count, instructions) = (code.instructions.len(), code.instructions);
        let mut program = Self {
            instructions,
            order: Vec::new(),
            readers: vec![0; count],
            read: vec![0; count],
            reading_ops: vec![0; count],
            parts: vec![Vec::new(); count],
        };
        let (mut pending, mut open_ifs) = (Vec::new(), vec![0; count + 1]);
        for index in 0..count {
            let instruction = &program.instructions[index];
            let level = instruction.parent.map_or(0, |parent| parent + 1);
            match instruction.op {
                Op::Break | Op::Continue => {
                    let repeated = program.enclosing(index).find(|&outer| program.instructions[outer].op == Op::Loop);
                    repeated.into_iter().for_each(|repeated| program.parts[repeated].push(index));
                }
                Op::If => open_ifs[level] = index,
                Op::Else => program.parts[index].push(open_ifs[level]),
                Op::Output | Op::Discard => pending.push(index),
                op if !is_whole && (op.is_arithmetic() || op == Op::Texture) => pending.push(index),
                _ => instruction.owner().into_iter().for_each(|owner| program.parts[owner].push(index)),
            }
        }
        let is_live = program.mark(pending);
        program.order = (0..count).filter(|&index| is_live[index]).collect();
        program.move_stores_into_their_branches();
        program
    }

    fn mark(&mut self, mut pending: Vec<usize>) -> Vec<bool> {
        let mut is_live = vec![false; self.instructions.len()];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_live[index], true) {
                continue;
            }
            let instruction = &self.instructions[index];
            pending.extend(instruction.parent);
            pending.extend_from_slice(&self.parts[index]);
            let mut last = None;
            for (at, &value) in instruction.reads().iter().enumerate() {
                let Value::Result(source, component) = value else { continue };
                let is_chosen = instruction.op == Op::Select && at >= instruction.stride;
                self.reading_ops[source as usize] |= 1 << if is_chosen { Op::Store } else { instruction.op } as u8;
                self.read[source as usize] |= 1 << component;
                if last.replace(source) != Some(source) {
                    self.readers[source as usize] += 1;
                    pending.push(source as usize);
                }
            }
        }
        is_live
    }

    /// The interpreter adds the stores of an `If` after both its sides. Those of the first side belong before `Else`.
    fn move_stores_into_their_branches(&mut self) {
        let mut elses = vec![None; self.instructions.len()];
        for &index in &self.order {
            if self.instructions[index].op == Op::Else {
                elses[self.parts[index][0]] = Some(index);
            }
        }
        self.order.sort_by_cached_key(|&index| {
            let next = self.instructions[index].parent.and_then(|parent| elses[parent]);
            next.filter(|&next| next < index).map_or((index, 1), |next| (next, 0))
        });
    }

    /// The `If`, `Else` and `Loop` instructions around one, from the inside out.
    pub fn enclosing(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.instructions[index].parent, |&outer| self.instructions[outer].parent)
    }

    pub fn live(&self) -> impl Iterator<Item = &Instruction> {
        self.order.iter().map(|&index| &self.instructions[index])
    }

    /// The last place in the source up to an instruction. Control flow has none of its own, but its condition does.
    pub fn origin_near(&self, index: usize) -> u32 {
        let earlier = self.order.iter().rev().filter(|&&other| other <= index);
        earlier.map(|&other| self.instructions[other].origin).find(|&origin| origin != 0).unwrap_or(0)
    }

    /// The last `Store` to a `Phi`.
    pub fn last_store(&self, phi: usize) -> Option<usize> {
        self.parts[phi].last().copied()
    }

    pub fn is_only_read_by(&self, index: usize, op: Op) -> bool {
        self.reading_ops[index] == 1 << op as u8
    }

    pub fn source(&self, value: Value) -> Option<&Instruction> {
        value.instruction().map(|index| &self.instructions[index])
    }

    /// What is left of `value` without the modifiers that an instruction applies as it reads.
    pub fn unmodified(&self, mut value: Value, is_modifier: fn(Op) -> bool) -> Value {
        while let Value::Result(index, component) = value
            && is_modifier(self.instructions[index as usize].op)
        {
            value = self.instructions[index as usize].args[usize::from(component)];
        }
        value
    }

    /// By instruction, the one whose register it shares. A `Phi` that only feeds another needs none of its own.
    pub fn coalesced(&self) -> Vec<usize> {
        let mut registers: Vec<_> = (0..self.instructions.len()).collect();
        for &index in self.order.iter().rev() {
            let store = &self.instructions[index];
            if store.op == Op::Store
                && let Some((inner, outer)) = store.args[0].instruction().zip(store.owner())
                && self.instructions[inner].op == Op::Phi
                && self.readers[inner] == 1
            {
                registers[inner] = registers[outer];
            }
        }
        registers
    }

    /// A `Break` by which some vertices or pixels leave a loop sooner than others.
    pub fn divergent_loop(&self) -> Option<usize> {
        self.live().find(|instruction| instruction.op == Op::Loop)?;
        let mut dependents = vec![Vec::new(); self.instructions.len()];
        let mut pending = Vec::new();
        for &index in &self.order {
            let instruction = &self.instructions[index];
            for &value in if instruction.op == Op::Else { &instruction.args[..] } else { instruction.reads() } {
                match value {
                    Value::Input(_) => pending.push(index),
                    Value::Result(source, _) => dependents[source as usize].push(index),
                    _ => {}
                }
            }
            match instruction.op {
                Op::Store => {
                    dependents[index].extend(instruction.owner());
                    // A store beside its `Phi` runs wherever that does.
                    let home = instruction.owner().and_then(|phi| self.instructions[phi].parent);
                    let branch = instruction.parent.filter(|&parent| Some(parent) != home);
                    branch.into_iter().for_each(|branch| dependents[branch].push(index));
                }
                Op::Break => {
                    for outer in self.enclosing(index).take_while(|&outer| self.instructions[outer].op != Op::Loop) {
                        dependents[outer].push(index);
                    }
                }
                _ => {}
            }
        }
        while let Some(index) = pending.pop() {
            if self.instructions[index].op == Op::Break {
                return Some(index);
            }
            pending.append(&mut dependents[index]);
        }
        None
    }
}
