//! Sorts the work of a stage into kinds, each of which takes so many instructions on each GPU.

use super::code::{Instruction, Op, Value};
use super::program::Program;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub(super) enum Work {
    Arithmetic,
    /// A product that a sum can take in.
    Fused,
    Modifier,
    Comparison,
    Select,
    Rounding,
    Conversion,
    Truncation,
    Dot,
    Reciprocal,
    Sqrt,
    Exponential,
    Trigonometry,
    Texture,
    Load,
    /// A copy that puts a vector together from several registers.
    Gather,
    /// A copy of a uniform or a constant, since an instruction reads only one.
    SecondUniform,
    Store,
    Branch,
    /// An attribute's or varying's number or vector.
    Input,
    Output,
    /// Beside its own kind, for each instruction inside a loop. Adreno 200's driver crashes far sooner on those.
    InLoop,
    /// Each element that a `Load` might read. A GPU that cannot index uniforms picks one by selects.
    Element,
}

/// Where an operand's component is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Register {
    Constants,
    Uniform(u32),
    Input(u32),
    Result(usize),
}

fn is_read_modifier(op: Op) -> bool {
    matches!(op, Op::Negate | Op::Abs | Op::Convert)
}

pub(super) struct Tally<'p> {
    program: &'p Program,
    /// By slot, which component of its vector it is.
    components: &'p [u8],
    inputs: FxHashSet<u32>,
    gathered: FxHashSet<Vec<Register>>,
    /// Each kind of work, how much of it, and the place in the source that it is for.
    pub work: Vec<(Work, u32, u32)>,
}

impl<'p> Tally<'p> {
    pub fn new(program: &'p Program, components: &'p [u8], is_scalar: bool) -> Self {
        let (inputs, gathered, work) = Default::default();
        let mut tally = Self { program, components: if is_scalar { &[] } else { components }, inputs, gathered, work };
        program.order.iter().for_each(|&index| tally.add(index));
        tally
    }

    fn register(&self, value: Value) -> Register {
        let vector = |slot: u32| slot - self.components.get(slot as usize).map_or(0, |&at| u32::from(at));
        match self.program.unmodified(value, is_read_modifier) {
            Value::Result(index, _) => Register::Result(index as usize),
            Value::Uniform(slot) => Register::Uniform(vector(slot)),
            Value::Input(slot) => Register::Input(vector(slot)),
            Value::Number(_) | Value::Undefined => Register::Constants,
        }
    }

    /// Whether the instruction that fills it can as well write where the value is wanted.
    fn can_be_redirected(&self, register: Register) -> bool {
        let Register::Result(index) = register else { return false };
        self.program.readers[index] == 1 && self.program.instructions[index].op != Op::Phi
    }

    fn add(&mut self, index: usize) {
        let instruction = &self.program.instructions[index];
        let mut work: Vec<_> = self.kind(index, instruction).into_iter().collect();
        if !work.is_empty()
            && self.program.enclosing(index).any(|outer| self.program.instructions[outer].op == Op::Loop)
        {
            work.push(Work::InLoop);
        }
        let mut uniforms = Vec::new();
        for operand in instruction.reads().chunks(instruction.stride) {
            let mut registers = Vec::with_capacity(operand.len());
            for (component, &value) in operand.iter().enumerate() {
                let is_dead = instruction.width == operand.len()
                    && instruction.op != Op::Texture
                    && self.program.read[index] >> component & 1 == 0;
                let register = self.register(value);
                if !is_dead && !registers.contains(&register) {
                    registers.push(register);
                }
            }
            for &register in &registers {
                match register {
                    Register::Input(vector) if self.inputs.insert(vector) => work.push(Work::Input),
                    Register::Constants | Register::Uniform(_) if registers.len() == 1 => uniforms.push(register),
                    _ => {}
                }
            }
            let copies = registers.iter().filter(|&&register| !self.can_be_redirected(register)).count();
            if instruction.op == Op::Store {
                work.extend((0..copies).map(|_| Work::Store));
            } else if registers.len() > 1 && self.gathered.insert(registers) {
                work.extend((0..copies).map(|_| Work::Gather));
            }
        }
        uniforms.dedup();
        if instruction.op.is_arithmetic() {
            work.extend(uniforms.iter().skip(1).map(|_| Work::SecondUniform));
        }
        self.work.extend(work.into_iter().map(|work| (work, 1, instruction.origin)));
        if instruction.op == Op::Load {
            self.work.push((Work::Element, instruction.elements, instruction.origin));
        }
    }

    fn kind(&self, index: usize, instruction: &Instruction) -> Option<Work> {
        let program = self.program;
        Some(match instruction.op {
            Op::Multiply if program.is_only_read_by(index, Op::Add) || program.is_only_read_by(index, Op::Negate) => {
                Work::Fused
            }
            Op::Negate | Op::Phi | Op::Store | Op::End => return None,
            Op::Abs | Op::Saturate => Work::Modifier,
            Op::Less | Op::GreaterEqual | Op::Equal | Op::NotEqual => Work::Comparison,
            Op::Select => Work::Select,
            Op::Floor | Op::Ceil | Op::Fract | Op::Sign => Work::Rounding,
            Op::Convert => Work::Conversion,
            Op::Truncate => Work::Truncation,
            Op::Dot if instruction.stride == 2 => Work::Dot,
            Op::Reciprocal | Op::InverseSqrt => Work::Reciprocal,
            Op::Sqrt => Work::Sqrt,
            Op::Exp2 | Op::Log2 => Work::Exponential,
            Op::Sin | Op::Cos => Work::Trigonometry,
            Op::Texture => Work::Texture,
            Op::Load => Work::Load,
            Op::If | Op::Else | Op::Loop | Op::Break | Op::Continue | Op::Discard => Work::Branch,
            Op::Output => Work::Output,
            _ => Work::Arithmetic,
        })
    }
}

/// The rows of uniforms that the stage's constants fill, where each vector must lie within one row.
pub(super) fn constant_rows(program: &Program) -> u32 {
    /// A stage with more has long been refused, and looking through them all would take quadratic time.
    const SEARCHED_ROWS: usize = 256;
    let mut rows: Vec<Vec<f32>> = Vec::new();
    for instruction in program.live() {
        let mut wanted = Vec::new();
        for value in instruction.reads() {
            if let Value::Number(number) = *value
                && !wanted.contains(&number)
            {
                wanted.push(number);
            }
        }
        for wanted in wanted.chunks(4) {
            let missing =
                |row: &[f32]| wanted.iter().copied().filter(|number| !row.contains(number)).collect::<Vec<_>>();
            match rows.iter_mut().take(SEARCHED_ROWS).find(|row| row.len() + missing(row).len() <= 4) {
                Some(row) => row.extend(missing(row)),
                None => rows.push(wanted.to_vec()),
            }
        }
    }
    rows.len() as u32
}
