//! The registers that a stage takes on VideoCore IV, whose driver cannot spill.
//!
//! Mesa reorders each block before it allocates, and that can double the pressure or halve it. So this expands the code
//! to much the same instructions, and schedules them by the same rules.

use super::code::{Op, Value};
use super::program::Program;
use super::registers::{self, Access, Pressure};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The longer the code, the likelier that Mesa's order is worse somewhere than this one. So this many instructions
/// count as one more register.
pub(super) const LENGTH_PER_REGISTER: usize = 500;

/// How many instructions later a result can be read without a stall.
const TEXTURE_LATENCY: u32 = 100;
const TRANSCENDENTAL_LATENCY: u32 = 4;
/// The texture reads that can be under way.
const TEXTURE_QUEUE: usize = 4;
/// A fragment stage is first tried in two threads, which share the registers, and wait for each read.
const THREADED_REGISTERS: usize = 26;
/// The scheduler weighs no more instructions than this, which is far more than there are registers.
const MOST_CANDIDATES: usize = 256;

/// Instructions of one chain keep their order.
#[derive(Clone, Copy, PartialEq)]
enum Chain {
    Flags,
    Inputs,
    Outputs,
    Requests,
    Texels,
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Temporary(usize),
    /// Constants are uniforms too. An instruction can read only one.
    Uniform(u64),
    /// A number that fits in the instruction.
    Immediate,
}

#[derive(Default)]
struct Step {
    access: Access,
    chain: Option<Chain>,
    latency: u32,
    /// Earlier steps of its block that it waits for, apart from its operands and its chain.
    after: Option<usize>,
}

struct Expander<'p> {
    program: &'p Program,
    blocks: Vec<Vec<Step>>,
    /// By instruction.
    results: Vec<Operand>,
    inputs: FxHashMap<u32, usize>,
    /// The uniforms that this block has copied to temporaries, and its texture results.
    copied: FxHashMap<u64, usize>,
    texels: Vec<usize>,
    /// A texel is one register, of which an instruction can unpack one channel. These channels get their own.
    unpacked: FxHashMap<(u32, u8), Operand>,
    is_threaded: bool,
    temporaries: usize,
    origin: u32,
}

pub(super) fn pressure(program: &Program, is_vertex: bool) -> Pressure {
    let alone = scheduled(program, false);
    let is_worth_trying = !is_vertex && alone.held.len() > 2 * THREADED_REGISTERS;
    let threaded = is_worth_trying.then(|| scheduled(program, true));
    threaded.filter(|threaded| threaded.held.len() <= THREADED_REGISTERS).unwrap_or(alone)
}

/// The channels of texels that some instruction cannot unpack for itself.
fn unpacked_channels(program: &Program) -> FxHashMap<(u32, u8), Operand> {
    let mut unpacked = FxHashMap::default();
    for instruction in program.live() {
        let mut can_unpack = instruction.op.is_arithmetic() && instruction.op != Op::Select;
        for &value in instruction.reads() {
            if let Value::Result(texel, channel) = value
                && program.instructions[texel as usize].op == Op::Texture
                && !std::mem::take(&mut can_unpack)
            {
                unpacked.insert((texel, channel), Operand::Immediate);
            }
        }
    }
    unpacked
}

fn scheduled(program: &Program, is_threaded: bool) -> Pressure {
    let (unpacked, (inputs, copied, texels, temporaries, origin)) = (unpacked_channels(program), Default::default());
    let (blocks, results) = (vec![Vec::new()], vec![Operand::Immediate; program.instructions.len()]);
    let mut expander =
        Expander { program, blocks, results, inputs, copied, texels, unpacked, is_threaded, temporaries, origin };
    expander.run();
    let mut scheduler = Scheduler::new(expander.temporaries);
    let accesses: Vec<_> = expander.blocks.iter().flat_map(|block| scheduler.schedule(block)).collect();
    registers::pressure(&accesses, expander.temporaries)
}

impl Expander<'_> {
    fn run(&mut self) {
        let program = self.program;
        let reads = program.live().flat_map(|instruction| instruction.reads());
        let inputs: BTreeSet<_> =
            reads.filter_map(|value| if let Value::Input(slot) = *value { Some(slot) } else { None }).collect();
        for slot in inputs {
            self.step(&[], Some(Chain::Inputs));
            self.inputs.insert(slot, self.temporaries - 1);
        }
        for &index in &program.order {
            if program.instructions[index].op == Op::Phi {
                self.results[index] = Operand::Temporary(self.temporary());
            }
        }
        let results = program.coalesced().into_iter().map(|register| self.results[register]);
        self.results = results.collect();
        for &index in &program.order {
            self.origin = program.instructions[index].origin;
            self.instruction(index);
        }
    }

    fn temporary(&mut self) -> usize {
        self.temporaries += 1;
        self.temporaries - 1
    }

    fn block(&mut self) -> &mut Vec<Step> {
        let last = self.blocks.len() - 1;
        &mut self.blocks[last]
    }

    fn last(&mut self) -> &mut Step {
        let last = self.block().len() - 1;
        &mut self.block()[last]
    }

    fn operand(&self, value: Value) -> Operand {
        match value {
            Value::Result(index, channel) if self.program.instructions[index as usize].op == Op::Texture => {
                self.unpacked.get(&(index, channel)).copied().unwrap_or(self.results[index as usize])
            }
            Value::Result(index, _) => self.results[index as usize],
            Value::Input(slot) => Operand::Temporary(self.inputs[&slot]),
            Value::Uniform(slot) => Operand::Uniform(1 << 32 | u64::from(slot)),
            Value::Number(number)
                if number.to_bits() << 9 != 0 || !(1.0 / 256.0..=128.0).contains(&number.abs()) && number != 0.0 =>
            {
                Operand::Uniform(number.to_bits().into())
            }
            _ => Operand::Immediate,
        }
    }

    /// Adds an instruction, and gives its result.
    fn step(&mut self, operands: &[Operand], chain: Option<Chain>) -> Operand {
        let mut reads = Vec::with_capacity(operands.len());
        if let [Operand::Uniform(first), Operand::Uniform(second), ..] = *operands
            && first != second
        {
            reads.push(self.copy_of_either(first, second));
        }
        for operand in operands {
            if let Operand::Temporary(temporary) = *operand
                && !reads.contains(&temporary)
            {
                reads.push(temporary);
            }
        }
        let write = self.temporary();
        let access = Access { reads, write: Some(write), origin: self.origin, ..Access::default() };
        self.block().push(Step { access, chain, latency: 1, after: None });
        Operand::Temporary(write)
    }

    fn copy_of_either(&mut self, first: u64, second: u64) -> usize {
        if let Some(&copy) = self.copied.get(&first).or(self.copied.get(&second)) {
            return copy;
        }
        self.step(&[], None);
        self.copied.insert(second, self.temporaries - 1);
        self.temporaries - 1
    }

    /// So many instructions, each of which reads the one before. The last also reads `start`.
    fn series(&mut self, start: Operand, length: usize, chain: Option<Chain>) -> Operand {
        let before = (1..length).fold(start, |before, _| self.step(&[before], None));
        self.step(&[start, before], chain)
    }

    fn transcendental(&mut self, operand: Operand) -> Operand {
        let result = self.step(&[operand], None);
        self.last().latency = TRANSCENDENTAL_LATENCY;
        result
    }

    /// The hardware's reciprocals are coarse, and get a step of Newton's method.
    fn refined(&mut self, operand: Operand) -> Operand {
        let guess = self.transcendental(operand);
        let product = self.step(&[operand, guess], None);
        let error = self.step(&[product], None);
        self.step(&[guess, error], None)
    }

    /// A select makes its comparison again.
    fn select(&mut self, test: Value, then: Operand, otherwise: Operand) -> Operand {
        let comparison = self.program.source(test).filter(|test| test.op.is_comparison());
        let tested = comparison.map_or(std::slice::from_ref(&test), |comparison| &comparison.args);
        self.step(&tested.iter().map(|&value| self.operand(value)).collect::<Vec<_>>(), Some(Chain::Flags));
        self.last().access.write = None;
        self.step(&[Operand::Immediate, then, otherwise], Some(Chain::Flags))
    }

    /// The comparison whose result `value` is, as a float.
    fn boolean(&self, value: Value) -> Option<Value> {
        let test = self.program.source(value).filter(|source| source.op == Op::Convert)?.args[0];
        self.program.source(test)?.op.is_comparison().then_some(test)
    }

    fn read_texture(&mut self, coordinates: &[Operand]) -> Operand {
        let [requests, texels] = if self.is_threaded { [Chain::Flags; 2] } else { [Chain::Requests, Chain::Texels] };
        for (at, &coordinate) in coordinates.iter().enumerate() {
            self.step(&[coordinate], Some(requests));
            self.last().access.write = None;
            if at == 0 {
                self.last().after = self.texels.len().checked_sub(TEXTURE_QUEUE).map(|oldest| self.texels[oldest]);
            }
        }
        self.last().latency = if self.is_threaded { 1 } else { TEXTURE_LATENCY };
        let request = self.block().len() - 1;
        self.texels.push(request + 1);
        let texel = self.step(&[], Some(texels));
        self.last().after = Some(request);
        texel
    }

    fn instruction(&mut self, index: usize) {
        let program = self.program;
        let instruction = &program.instructions[index];
        // A sum takes a negated operand as it is.
        let is_negation: fn(Op) -> bool = if instruction.op == Op::Add { |op| op == Op::Negate } else { |_| false };
        let args: Vec<_> =
            instruction.reads().iter().map(|&arg| self.operand(program.unmodified(arg, is_negation))).collect();
        self.results[index] = match instruction.op {
            Op::Phi => return,
            Op::Floor | Op::Ceil | Op::Fract => self.series(args[0], 3, Some(Chain::Flags)),
            Op::Saturate => {
                let low = self.step(&args, None);
                self.step(&[low], None)
            }
            Op::Sign | Op::Less | Op::GreaterEqual | Op::Equal | Op::NotEqual => self.step(&args, Some(Chain::Flags)),
            Op::Exp2 | Op::Log2 => self.transcendental(args[0]),
            Op::Reciprocal | Op::InverseSqrt => self.refined(args[0]),
            Op::Sqrt => {
                let inverse = self.refined(args[0]);
                self.refined(inverse)
            }
            Op::Sin | Op::Cos => {
                let reduced = self.series(args[0], 4, Some(Chain::Flags));
                let square = self.step(&[reduced], None);
                let sum = self.series(square, 5, None);
                self.step(&[reduced, sum], None)
            }
            Op::Select => self.select(instruction.args[0], args[1], args[2]),
            // Mesa turns a constant times a boolean into a select, and the product of two booleans into `&&`.
            Op::Multiply => match [0, 1].map(|at| self.boolean(instruction.args[at])) {
                [Some(test), None] if matches!(instruction.args[1], Value::Number(_)) => {
                    self.select(test, args[1], Operand::Immediate)
                }
                [Some(first), Some(second)] => {
                    let both = self.step(&[self.operand(first), self.operand(second)], None);
                    self.step(&[both], None)
                }
                _ => self.step(&args, None),
            },
            Op::Texture | Op::Load => {
                let texel = self.read_texture(&args[..args.len() - 1]);
                for channel in (0..4).map(|channel| (index as u32, channel)) {
                    if self.unpacked.contains_key(&channel) {
                        let copy = self.step(&[texel], None);
                        self.unpacked.insert(channel, copy);
                    }
                }
                texel
            }
            Op::Store => {
                self.step(&args, Some(Chain::Flags));
                let register = instruction.owner().map(|phi| self.results[phi]);
                self.last().access.write = if let Some(Operand::Temporary(phi)) = register { Some(phi) } else { None };
                return;
            }
            Op::Output | Op::Discard => {
                self.step(&args, Some(Chain::Outputs));
                self.last().access.write = None;
                return;
            }
            Op::If | Op::Else | Op::Loop | Op::End | Op::Break | Op::Continue => {
                self.blocks.push(Vec::new());
                self.step(&args, None);
                let reads = std::mem::take(&mut self.last().access.reads);
                self.last().access = Access { reads, ..Access::of(program, index) };
                self.blocks.push(Vec::new());
                self.copied.clear();
                self.texels.clear();
                return;
            }
            _ => self.step(&args, None),
        };
        if self.is_only_folded(index) {
            self.block().pop();
        }
    }

    /// Whether every reader does the instruction's work itself.
    fn is_only_folded(&self, index: usize) -> bool {
        let op = self.program.instructions[index].op;
        op == Op::Negate && self.program.is_only_read_by(index, Op::Add)
            || op.is_comparison() && self.program.is_only_read_by(index, Op::Select)
    }
}

/// Orders a block from its end. It prefers what would not stall, then what frees registers, then the longest path.
struct Scheduler {
    /// By temporary.
    is_live: Vec<bool>,
    /// The last step of the block so far that wrote it.
    writer: Vec<Option<usize>>,
}

impl Scheduler {
    fn new(temporaries: usize) -> Self {
        Self { is_live: vec![false; temporaries], writer: vec![None; temporaries] }
    }

    /// For each step, the earlier ones that it waits for, and for how long.
    fn dependencies(&mut self, block: &[Step]) -> Vec<Vec<(usize, u32)>> {
        let (mut all, mut chains) = (Vec::with_capacity(block.len()), [None; 5]);
        let mut readers = FxHashMap::<usize, Vec<usize>>::default();
        for (at, Step { access, chain, after, .. }) in block.iter().enumerate() {
            let mut earlier = Vec::new();
            for &read in &access.reads {
                match self.writer[read] {
                    Some(writer) => earlier.push((writer, block[writer].latency)),
                    None => readers.entry(read).or_default().push(at),
                }
            }
            earlier.extend(after.map(|after| (after, block[after].latency)));
            earlier.extend(chain.and_then(|chain| chains[chain as usize].replace(at)).map(|before| (before, 1)));
            if let Some(write) = access.write {
                self.writer[write] = Some(at);
                earlier.extend(readers.remove(&write).into_iter().flatten().filter(|&of| of < at).map(|of| (of, 1)));
            }
            all.push(earlier);
        }
        block.iter().filter_map(|step| step.access.write).for_each(|write| self.writer[write] = None);
        all
    }

    fn schedule<'b>(&mut self, block: &'b [Step]) -> Vec<&'b Access> {
        let dependencies = self.dependencies(block);
        let (mut delays, mut waiting, mut ready_at) =
            (vec![1_u32; block.len()], vec![0; block.len()], vec![0_u32; block.len()]);
        for at in 0..block.len() {
            for &(earlier, latency) in &dependencies[at] {
                delays[at] = delays[at].max(delays[earlier] + latency);
                waiting[earlier] += 1;
            }
        }
        let mut candidates: Vec<_> = (0..block.len()).filter(|&at| waiting[at] == 0).collect();
        let (mut order, mut time) = (Vec::with_capacity(block.len()), 0_u32);
        while !candidates.is_empty() {
            let (mut best, mut best_rank) = (0, u64::MAX);
            let first = candidates.len().saturating_sub(MOST_CANDIDATES);
            for (&at, position) in candidates[first..].iter().zip(first..) {
                let access = &block[at].access;
                let mut growth = u64::from(access.write.is_none());
                for &read in &access.reads {
                    growth += u64::from(!self.is_live[read]);
                }
                let stall = ready_at[at].saturating_sub(time);
                let rank = u64::from(stall) << 40 | growth << 32 | u64::from(!delays[at]);
                if rank < best_rank {
                    (best, best_rank) = (position, rank);
                }
            }
            let chosen = candidates.remove(best);
            time = time.max(ready_at[chosen]);
            for &(earlier, latency) in &dependencies[chosen] {
                ready_at[earlier] = ready_at[earlier].max(time + latency);
                waiting[earlier] -= 1;
                if waiting[earlier] == 0 {
                    candidates.push(earlier);
                }
            }
            let access = &block[chosen].access;
            access.reads.iter().for_each(|&read| self.is_live[read] = true);
            order.push(access);
            time += 1;
        }
        order.iter().flat_map(|access| &access.reads).for_each(|&read| self.is_live[read] = false);
        order.reverse();
        order
    }
}
