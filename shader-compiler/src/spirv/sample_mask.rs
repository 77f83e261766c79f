//! naga declares `SampleMask` as one integer, and Vulkan wants an array (VUID-SampleMask-SampleMask-04359).
//!
//! The variable becomes an array of one, and its element is loaded or stored.

use super::binary::{Binary, Instruction};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Op, Word};

pub(super) fn repair(binary: &mut Binary) {
    let is_mask = |operands: &&[Word]| operands[1..] == [Decoration::BuiltIn as Word, BuiltIn::SampleMask as Word];
    let masks: Vec<Word> = binary.all(Op::Decorate).filter(is_mask).map(|operands| operands[0]).collect();
    if masks.is_empty() {
        return;
    }
    let pointees: FxHashMap<Word, Word> = binary.all(Op::TypePointer).map(|of| (of[0], of[2])).collect();
    let Binary { ids, instructions, .. } = binary;
    // For each mask, the type of a pointer to its element, and that element's index.
    let mut elements = FxHashMap::default();
    for mut instruction in std::mem::take(instructions) {
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::Variable, [pointer_type, variable, class]) if masks.contains(variable) => {
                let uint = pointees[pointer_type];
                let [zero, one, array, array_pointer] = std::array::from_fn(|_| ids.fresh());
                instructions.extend([
                    Instruction::new(Op::Constant, [uint, zero, 0]),
                    Instruction::new(Op::Constant, [uint, one, 1]),
                    Instruction::new(Op::TypeArray, [array, uint, one]),
                    Instruction::new(Op::TypePointer, [array_pointer, *class, array]),
                ]);
                elements.insert(*variable, (*pointer_type, zero));
                *pointer_type = array_pointer;
            }
            (Op::Load, [_, _, pointer, ..]) | (Op::Store, [pointer, ..]) => {
                if let Some(&(pointer_type, zero)) = elements.get(pointer) {
                    let element = ids.fresh();
                    instructions.push(Instruction::new(Op::AccessChain, [pointer_type, element, *pointer, zero]));
                    *pointer = element;
                }
            }
            _ => {}
        }
        instructions.push(instruction);
    }
}
