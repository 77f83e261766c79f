//! Instructions in static single assignment form, much like Mesa's NIR. Adding one folds constants, applies the plain
//! identities of algebra, and finds an equal instruction that has already run.

use rustc_hash::FxHashMap;

/// One number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Undefined,
    Number(f32),
    /// By its slot.
    Uniform(u32),
    /// An attribute or a varying, by its slot.
    Input(u32),
    /// An instruction, and one of its components.
    Result(u32, u8),
}

pub(super) const FALSE: Value = Value::Number(0.0);
pub(super) const TRUE: Value = Value::Number(1.0);

impl Value {
    pub fn instruction(self) -> Option<usize> {
        if let Self::Result(index, _) = self { Some(index as usize) } else { None }
    }

    fn bits(self) -> u64 {
        match self {
            Self::Undefined => 0,
            Self::Number(number) => 1 << 32 | number.to_bits() as u64,
            Self::Uniform(slot) => 2 << 32 | slot as u64,
            Self::Input(slot) => 3 << 32 | slot as u64,
            Self::Result(index, component) => (4 + component as u64) << 32 | index as u64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Op {
    Add,
    Multiply,
    Negate,
    Abs,
    Saturate,
    Min,
    Max,
    Floor,
    Ceil,
    Fract,
    Sign,
    Truncate,
    /// An integer or a boolean as a float.
    Convert,
    Reciprocal,
    InverseSqrt,
    Sqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    Less,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Not,
    Select,
    Dot,
    DerivativeX,
    DerivativeY,
    Texture,
    /// A uniform at an index that is not constant.
    Load,
    /// What a variable holds after an `If`, or in and after a `Loop`. Each `Store` gives it a value.
    Phi,
    /// Its operands are the value and the `Phi`.
    Store,
    If,
    Else,
    Loop,
    End,
    Break,
    Continue,
    Discard,
    Output,
}

impl Op {
    pub fn is_arithmetic(self) -> bool {
        (self as u8) <= Self::DerivativeY as u8
    }

    /// Whether vector GPUs too work it out one number at a time.
    pub fn is_transcendental(self) -> bool {
        matches!(
            self,
            Self::Reciprocal | Self::InverseSqrt | Self::Sqrt | Self::Exp2 | Self::Log2 | Self::Sin | Self::Cos
        )
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Less | Self::GreaterEqual | Self::Equal | Self::NotEqual)
    }

    /// Whether most GPUs do it for nothing, as part of another instruction.
    pub fn is_modifier(self) -> bool {
        matches!(self, Self::Negate | Self::Abs | Self::Saturate)
    }
}

pub(super) struct Instruction {
    pub op: Op,
    /// The components of its result.
    pub width: usize,
    /// The operands, one after another.
    pub args: Vec<Value>,
    /// The components of each operand.
    pub stride: usize,
    /// The `If`, `Else` or `Loop` that it is directly inside.
    pub parent: Option<usize>,
    /// The place in the author's source that it is for, or 0.
    pub origin: u32,
    /// Of a `Load`, the length of the array.
    pub elements: u32,
    key: u64,
}

#[derive(Default)]
pub(super) struct Code {
    pub instructions: Vec<Instruction>,
    /// Whether an instruction works on one number, rather than on up to four.
    pub is_scalar: bool,
    /// For the instructions to come.
    pub parent: Option<usize>,
    pub origin: u32,
    /// By a hash of the operation and its operands.
    known: FxHashMap<u64, usize>,
}

impl Code {
    pub fn new(is_scalar: bool) -> Self {
        Self { is_scalar, ..Self::default() }
    }

    /// Adds an instruction as it is, and gives its index.
    pub fn push(&mut self, op: Op, width: usize, args: Vec<Value>, stride: usize) -> usize {
        let (parent, origin) = (self.parent, self.origin);
        self.instructions.push(Instruction {
            op,
            width,
            args,
            stride: stride.max(1),
            parent,
            origin,
            elements: 0,
            key: 0,
        });
        self.instructions.len() - 1
    }

    pub fn results(&self, index: usize) -> Vec<Value> {
        (0..self.instructions[index].width as u8).map(|component| Value::Result(index as u32, component)).collect()
    }

    /// Adds an instruction without side effects, unless an equal one has run on every way to here.
    pub fn pure(&mut self, op: Op, width: usize, args: Vec<Value>, stride: usize) -> usize {
        let mut key = op as u64 + 1;
        for arg in &args {
            key = (key.rotate_left(29) ^ arg.bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }
        if let Some(&index) = self.known.get(&key)
            && let Some(earlier) = self.instructions.get(index)
            && earlier.key == key
            && self.is_inside(earlier.parent)
        {
            return index;
        }
        let index = self.push(op, width, args, stride);
        self.instructions[index].key = key;
        self.known.insert(key, index);
        index
    }

    fn is_inside(&self, block: Option<usize>) -> bool {
        let mut open = self.parent;
        while open > block {
            open = open.and_then(|index| self.instructions[index].parent);
        }
        open == block
    }

    /// Applies `op` to each component. A scalar operand goes with all components of the others.
    pub fn apply(&mut self, op: Op, operands: &[&[Value]]) -> Vec<Value> {
        let mut width = 0;
        for operand in operands {
            width = width.max(operand.len());
        }
        let mut results = Vec::with_capacity(width);
        let step = if self.is_scalar || op.is_transcendental() { 1 } else { 4 };
        while results.len() < width {
            let (start, end) = (results.len(), width.min(results.len() + step));
            let at = |operand: &[Value], component: usize| operand[if operand.len() == 1 { 0 } else { component }];
            while results.len() < end {
                let mut args = [FALSE; 3];
                for (arg, operand) in args.iter_mut().zip(operands) {
                    *arg = at(operand, results.len());
                }
                let Some(simpler) = self.simplify(op, args) else { break };
                results.push(simpler);
            }
            if results.len() == end {
                continue;
            }
            results.truncate(start);
            let mut args = Vec::with_capacity(operands.len() * (end - start));
            for operand in operands {
                for component in start..end {
                    args.push(at(operand, component));
                }
            }
            let commutes = matches!(op, Op::Add | Op::Multiply | Op::Min | Op::Max | Op::And | Op::Or);
            if commutes && args[0].bits() < args[end - start].bits() {
                args.rotate_left(end - start);
            }
            let index = self.pure(op, end - start, args, end - start) as u32;
            for component in 0..end - start {
                results.push(Value::Result(index, component as u8));
            }
        }
        results
    }

    /// The first operand of the instruction that gave `value`, if that is an `op`.
    fn operand_of(&self, op: Op, value: Value) -> Option<Value> {
        let Value::Result(index, component) = value else { return None };
        let instruction = &self.instructions[index as usize];
        (instruction.op == op).then(|| instruction.args[usize::from(component)])
    }

    /// The result, if it needs no instruction. Operands that `op` does not have are zero.
    fn simplify(&self, op: Op, [a, b, c]: [Value; 3]) -> Option<Value> {
        use Value::{Number, Undefined};
        Some(match (op, a, b, c) {
            (Op::Select, Number(test), ..) => [c, b][usize::from(test != 0.0)],
            (Op::Select, _, kept, Undefined) | (Op::Select, _, Undefined, kept) => kept,
            (Op::Select, ..) if b == c => b,
            (Op::Select, _, _, Number(0.0)) if b == TRUE || b == a => a,
            (Op::Select, ..) => return None,
            (_, Undefined, ..) | (_, _, Undefined, _) => Undefined,
            (_, Number(a), Number(b), _) => Number(fold(op, a, b)),
            (Op::Add | Op::Or, Number(0.0), kept, _) | (Op::Add | Op::Or, kept, Number(0.0), _) => kept,
            (Op::Multiply | Op::And, Number(1.0), kept, _) | (Op::Multiply | Op::And, kept, Number(1.0), _) => kept,
            (Op::Multiply | Op::And, Number(0.0), ..) | (Op::Multiply | Op::And, _, Number(0.0), _) => FALSE,
            (Op::Or, Number(1.0), ..) | (Op::Or, _, Number(1.0), _) => TRUE,
            (Op::Min | Op::Max | Op::And | Op::Or, ..) if a == b => a,
            (Op::Add, ..) if self.operand_of(Op::Negate, b) == Some(a) => FALSE,
            (Op::Less, _, Number(..=0.0), _) if self.operand_of(Op::Saturate, a).is_some() => FALSE,
            (Op::Negate | Op::Not, ..) => self.operand_of(op, a)?,
            (Op::Truncate, ..) => self.operand_of(Op::Convert, a)?,
            (Op::Log2, ..) => self.operand_of(Op::Exp2, a)?,
            (Op::Floor | Op::Abs | Op::Saturate, ..) => self.operand_of(op, a).map(|_| a)?,
            _ => return None,
        })
    }
}

fn fold(op: Op, a: f32, b: f32) -> f32 {
    match op {
        Op::Add => a + b,
        Op::Multiply => a * b,
        Op::Negate => -a,
        Op::Abs => a.abs(),
        Op::Saturate => a.clamp(0.0, 1.0),
        Op::Min | Op::And => a.min(b),
        Op::Max | Op::Or => a.max(b),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Fract => a - a.floor(),
        Op::Sign => f32::from(a > 0.0) - f32::from(a < 0.0),
        Op::Truncate => a.trunc(),
        Op::Convert => a,
        Op::Reciprocal => a.recip(),
        Op::InverseSqrt => a.sqrt().recip(),
        Op::Sqrt => a.sqrt(),
        // In 64 bits, so that the last bit does not depend on the system's library.
        Op::Exp2 => f64::from(a).exp2() as f32,
        Op::Log2 => f64::from(a).log2() as f32,
        Op::Sin => f64::from(a).sin() as f32,
        Op::Cos => f64::from(a).cos() as f32,
        Op::Less => f32::from(a < b),
        Op::GreaterEqual => f32::from(a >= b),
        Op::Equal => f32::from(a == b),
        Op::NotEqual => f32::from(a != b),
        Op::Not => 1.0 - a,
        _ => 0.0,
    }
}
