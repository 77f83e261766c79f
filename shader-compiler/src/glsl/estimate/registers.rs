//! Register pressure: how many values a stage holds at once.

use super::code::Op;
use super::program::Program;

/// What one instruction does with temporaries, which are numbered from 0.
#[derive(Default)]
pub(super) struct Access {
    pub reads: Vec<usize>,
    pub write: Option<usize>,
    pub opens_loop: bool,
    pub closes_loop: bool,
    pub origin: u32,
}

#[derive(Default)]
pub(super) struct Pressure {
    /// The place in the source that made each value which is held at the worst moment.
    pub held: Vec<u32>,
}

impl Access {
    /// For the instruction at `index`, as yet without temporaries.
    pub fn of(program: &Program, index: usize) -> Self {
        let instruction = &program.instructions[index];
        let ends = |owner: usize| instruction.op == Op::End && program.instructions[owner].op == Op::Loop;
        Self {
            opens_loop: instruction.op == Op::Loop,
            closes_loop: instruction.owner().is_some_and(ends),
            origin: instruction.origin,
            ..Self::default()
        }
    }
}

/// A temporary is held from its first access to its last, and all through a loop that it enters from outside.
pub(super) fn pressure(accesses: &[&Access], temporaries: usize) -> Pressure {
    let (mut ends, mut open) = (vec![0; accesses.len()], Vec::new());
    for (time, access) in accesses.iter().enumerate() {
        if access.opens_loop {
            open.push(time);
        } else if access.closes_loop {
            open.pop().into_iter().for_each(|start| ends[start] = time);
        }
    }
    let mut spans: Vec<Option<(usize, usize)>> = vec![None; temporaries];
    for (time, access) in accesses.iter().enumerate() {
        if access.opens_loop {
            open.push(time);
        } else if access.closes_loop {
            open.pop();
        }
        for &temporary in access.reads.iter().chain(&access.write) {
            let (start, end) = spans[temporary].get_or_insert((time, time));
            *end = open.iter().find(|&&opened| opened > *start).map_or(time, |&opened| ends[opened]).max(*end);
        }
    }
    let mut changes = vec![0; accesses.len()];
    for &(start, end) in spans.iter().flatten() {
        changes[start] += 1;
        changes[end] -= 1;
    }
    let (mut now, mut most, mut peak) = (0, 0, 0);
    for (time, change) in changes.into_iter().enumerate() {
        now += change;
        if now > most {
            (most, peak) = (now, time);
        }
    }
    let held = spans.into_iter().flatten().filter(|&(start, end)| (start..end).contains(&peak));
    Pressure { held: held.map(|(start, _)| accesses[start].origin).collect() }
}

/// On a GPU that runs the instructions in their order, and has a vector in each register.
pub(super) fn in_order(program: &Program) -> Pressure {
    let registers = program.coalesced();
    let access = |&index: &usize| {
        let instruction = &program.instructions[index];
        let mut access = Access::of(program, index);
        if !instruction.op.is_modifier() && instruction.op != Op::Phi {
            let sources = instruction.reads().iter().map(|&value| program.unmodified(value, Op::is_modifier));
            access.reads.extend(sources.filter_map(|source| Some(registers[source.instruction()?])));
            access.write =
                Some(registers[instruction.owner().filter(|_| instruction.op == Op::Store).unwrap_or(index)]);
        }
        access
    };
    let accesses: Vec<_> = program.order.iter().map(access).collect();
    pressure(&accesses.iter().collect::<Vec<_>>(), program.instructions.len())
}
