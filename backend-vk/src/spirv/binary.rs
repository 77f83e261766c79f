//! Walks the instructions of a SPIR-V module in place.

use spirv::{Op, Word};

pub const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// The index of its first word, which holds the length and the opcode.
    pub start: usize,
    /// `Nop` stands for an opcode that the `spirv` crate does not know.
    pub op: Op,
    /// The result's type and id come first, where there are such.
    pub operands: &'a [Word],
}

impl Instruction<'_> {
    pub fn end(&self) -> usize {
        self.start + 1 + self.operands.len()
    }
}

/// Stops early at an instruction whose length is wrong.
pub fn instructions(code: &[Word]) -> impl Iterator<Item = Instruction<'_>> {
    let decode = |start: usize| {
        let first = *code.get(start)?;
        let length = (first >> 16) as usize;
        let op = Op::from_u32(first & 0xffff).unwrap_or(Op::Nop);
        Some(Instruction { start, op, operands: code.get(start + 1..start + length)? })
    };
    std::iter::successors(decode(HEADER_WORDS), move |last| decode(last.end()))
}

/// The instructions before the first function.
pub fn declarations(code: &[Word]) -> impl Iterator<Item = Instruction<'_>> {
    instructions(code).take_while(|instruction| instruction.op != Op::Function)
}

/// Whether the words start as a module does, and end with a function.
pub fn is_complete(code: &[Word]) -> bool {
    let ends_the_module = |last: Instruction<'_>| last.op == Op::FunctionEnd && last.end() == code.len();
    code.first() == Some(&spirv::MAGIC_NUMBER) && instructions(code).last().is_some_and(ends_the_module)
}

/// Splits operands that start with a string into its words and the rest. The string's last word ends in a NUL.
pub fn split_string(operands: &[Word]) -> (&[Word], &[Word]) {
    let last = operands.iter().position(|word| word >> 24 == 0);
    operands.split_at(last.map_or(operands.len(), |last| last + 1))
}

pub fn push(code: &mut Vec<Word>, op: Op, operands: &[Word]) {
    code.push((operands.len() as Word + 1) << 16 | op as Word);
    code.extend(operands);
}

#[cfg(test)]
pub fn module(instructions: &[(Op, &[Word])]) -> Vec<Word> {
    let mut code = vec![0; HEADER_WORDS];
    for &(op, operands) in instructions {
        push(&mut code, op, operands);
    }
    code
}
