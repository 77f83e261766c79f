//! A SPIR-V module as a list of instructions, for the repairs to edit.

use rustc_hash::FxHashMap;
use spirv::{Op, Word};

const HEADER_WORDS: usize = 5;
/// The header's word that is one more than the largest id.
const BOUND: usize = 3;

#[derive(Clone)]
pub(super) struct Instruction {
    pub op: Op,
    /// The result's type and id come first, where there are such.
    pub operands: Vec<Word>,
}

impl Instruction {
    pub fn new(op: Op, operands: impl Into<Vec<Word>>) -> Self {
        Self { op, operands: operands.into() }
    }
}

/// Gives out ids that the module does not use yet.
pub(super) struct Ids(Word);

impl Ids {
    pub fn fresh(&mut self) -> Word {
        self.0 += 1;
        self.0 - 1
    }
}

pub(super) struct Binary {
    header: [Word; HEADER_WORDS],
    pub ids: Ids,
    pub instructions: Vec<Instruction>,
}

impl Binary {
    /// `None` if the words are no module.
    pub fn decode(words: &[Word]) -> Option<Self> {
        let (&header, mut rest) = words.split_first_chunk::<HEADER_WORDS>()?;
        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let length = (first >> 16) as usize;
            instructions.push(Instruction::new(Op::from_u32(first & 0xffff)?, rest.get(1..length)?));
            rest = &rest[length..];
        }
        Some(Self { header, ids: Ids(header[BOUND]), instructions })
    }

    /// `None` if an instruction has more operands than its length field can count.
    pub fn encode(&self) -> Option<Vec<Word>> {
        let mut words = self.header.to_vec();
        words[BOUND] = self.ids.0;
        for Instruction { op, operands } in &self.instructions {
            let length = u16::try_from(operands.len() + 1).ok()?;
            words.push(Word::from(length) << 16 | *op as Word);
            words.extend(operands);
        }
        Some(words)
    }

    /// The operands of each instruction with this opcode.
    pub fn all(&self, op: Op) -> impl Iterator<Item = &[Word]> {
        self.instructions.iter().filter(move |found| found.op == op).map(|found| &found.operands[..])
    }

    /// The type of each pointer and image, by its id.
    pub fn handle_types(&self) -> FxHashMap<Word, Word> {
        let sources = [Op::Variable, Op::FunctionParameter, Op::AccessChain, Op::Load];
        sources.into_iter().flat_map(|op| self.all(op)).map(|operands| (operands[1], operands[0])).collect()
    }
}
