//! The changes to a module that depend on its pipeline, and so cannot be made at build time.

use super::binary::{self, HEADER_WORDS, Instruction, declarations, instructions};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Op, Word};

/// For each use of `wanted`: the id that it decorates, its value, and the index of the word that holds the value.
fn decorations(code: &[Word], wanted: Decoration) -> impl Iterator<Item = (Word, Word, usize)> {
    declarations(code).filter_map(move |instruction| match (instruction.op, instruction.operands) {
        (Op::Decorate, &[id, decoration, value]) if decoration == wanted as Word => {
            Some((id, value, instruction.end() - 1))
        }
        _ => None,
    })
}

/// The variable of a built-in value.
pub fn built_in(code: &[Word], wanted: BuiltIn) -> Option<Word> {
    decorations(code, Decoration::BuiltIn).find(|&(_, builtin, _)| builtin == wanted as Word).map(|(id, ..)| id)
}

/// The module with each binding number replaced by `renumber(group, binding)`, where that has an answer.
pub fn with_bindings(code: &[Word], renumber: impl Fn(u32, u32) -> Option<u32>) -> Vec<Word> {
    let groups: FxHashMap<_, _> = decorations(code, Decoration::DescriptorSet).map(|(id, set, _)| (id, set)).collect();
    let mut patched = code.to_vec();
    for (variable, binding, word) in decorations(code, Decoration::Binding) {
        patched[word] = groups.get(&variable).and_then(|&group| renumber(group, binding)).unwrap_or(binding);
    }
    patched
}

/// The module without its `PointSize` output. Every vertex stage has one, in case it draws points, but it counts as a
/// component: with the position, one too many for fifteen varyings on a device with 64.
pub fn without_point_size(code: &[Word]) -> Vec<Word> {
    let Some(point_size) = built_in(code, BuiltIn::PointSize) else { return code.to_vec() };
    let mut stripped = code[..HEADER_WORDS].to_vec();
    for instruction @ Instruction { op, operands, .. } in instructions(code) {
        match (op, operands) {
            (Op::Name | Op::Decorate | Op::Store, &[id, ..]) | (Op::Variable, &[_, id, ..]) if id == point_size => {}
            (Op::EntryPoint, &[model, function, ref rest @ ..]) => {
                let (name, interface) = binary::split_string(rest);
                let mut kept = [&[model, function], name].concat();
                kept.extend(interface.iter().filter(|&&id| id != point_size));
                binary::push(&mut stripped, op, &kept);
            }
            _ => stripped.extend(&code[instruction.start..instruction.end()]),
        }
    }
    stripped
}

#[cfg(test)]
mod tests {
    use super::binary::module;
    use super::*;

    const BINDING: Word = Decoration::Binding as Word;
    const DESCRIPTOR_SET: Word = Decoration::DescriptorSet as Word;
    const BUILT_IN: Word = Decoration::BuiltIn as Word;

    #[test]
    fn bindings_are_renumbered_within_their_own_group() {
        let decorated = |first, second| {
            module(&[
                (Op::Decorate, &[7, BINDING, first]),
                (Op::Decorate, &[8, DESCRIPTOR_SET, 2]),
                (Op::Decorate, &[7, DESCRIPTOR_SET, 1]),
                (Op::Decorate, &[8, BINDING, second]),
            ])
        };
        let renumbered = with_bindings(&decorated(900, 900), |group, binding| Some(group * 10 + binding / 900));
        assert_eq!(renumbered, decorated(11, 21));
    }

    #[test]
    fn the_point_size_goes_and_the_numbers_that_look_like_it_stay() {
        // The entry point's name is the one byte 9.
        let before = module(&[
            (Op::EntryPoint, &[0, 4, 9, 8, 9, 10]),
            (Op::Decorate, &[8, BUILT_IN, BuiltIn::Position as Word]),
            (Op::Decorate, &[9, BUILT_IN, BuiltIn::PointSize as Word]),
            (Op::Variable, &[2, 9, 3]),
            (Op::Variable, &[2, 10, 9]),
            (Op::Function, &[1, 4, 0, 5]),
            (Op::Store, &[9, 6]),
            (Op::Store, &[8, 6]),
        ]);
        let after = module(&[
            (Op::EntryPoint, &[0, 4, 9, 8, 10]),
            (Op::Decorate, &[8, BUILT_IN, BuiltIn::Position as Word]),
            (Op::Variable, &[2, 10, 9]),
            (Op::Function, &[1, 4, 0, 5]),
            (Op::Store, &[8, 6]),
        ]);
        assert_eq!(without_point_size(&before), after);
    }
}
