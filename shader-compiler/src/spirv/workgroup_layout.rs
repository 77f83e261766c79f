//! naga gives every array a stride and every struct offsets, which workgroup memory must not have
//! (VUID-StandaloneSpirv-None-10684).
//!
//! A buffer may share the type, so workgroup pointers get a copy of it without the decorations. A whole array or struct
//! is converted as it is loaded or stored, part by part: SPIR-V 1.3 has no `OpCopyLogical`.

use super::binary::{Binary, Ids, Instruction};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass, Word};

const WORKGROUP: Word = StorageClass::Workgroup as Word;

pub(super) fn repair(binary: &mut Binary) {
    if !binary.all(Op::TypePointer).any(|operands| operands[1] == WORKGROUP) {
        return;
    }
    let pointer_types = binary.handle_types();
    let nulls: FxHashSet<Word> = binary.all(Op::ConstantNull).map(|operands| operands[1]).collect();
    let aggregates = [Op::TypeArray, Op::TypeStruct].into_iter();
    let aggregates = aggregates.flat_map(|op| binary.all(op).map(move |of| (of[0], Instruction::new(op, of))));
    let mut writer = Writer {
        aggregates: aggregates.collect(),
        constants: binary.all(Op::Constant).map(|operands| (operands[1], operands[2])).collect(),
        plain: FxHashMap::default(),
        ids: &mut binary.ids,
        out: Vec::new(),
    };
    // For each type of pointer to a workgroup aggregate: the type that it pointed to, and a zero of the plain copy.
    let mut pointees = FxHashMap::<Word, (Word, Word)>::default();
    for mut instruction in std::mem::take(&mut binary.instructions) {
        let pointee = |pointer: &Word| pointees.get(pointer_types.get(pointer)?).copied();
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::TypePointer, [id, WORKGROUP, ty]) if writer.aggregates.contains_key(ty) => {
                let (plain, null) = (writer.declare_plain(*ty), writer.ids.fresh());
                writer.out.push(Instruction::new(Op::ConstantNull, [plain, null]));
                pointees.insert(*id, (*ty, null));
                *ty = plain;
            }
            (Op::Store, [pointer, value, ..]) => match pointee(pointer) {
                Some((_, null)) if nulls.contains(value) => *value = null,
                Some((ty, _)) => {
                    let converted = writer.ids.fresh();
                    writer.convert((*value, ty), (converted, writer.plain[&ty]));
                    *value = converted;
                }
                None => {}
            },
            (Op::Load, &mut [ty, result, pointer]) if pointee(&pointer).is_some() => {
                let (loaded, plain) = (writer.ids.fresh(), writer.plain[&ty]);
                writer.out.push(Instruction::new(Op::Load, [plain, loaded, pointer]));
                writer.convert((loaded, plain), (result, ty));
                continue;
            }
            _ => {}
        }
        writer.out.push(instruction);
    }
    binary.instructions = writer.out;
}

struct Writer<'a> {
    /// The declaration of each array and struct type.
    aggregates: FxHashMap<Word, Instruction>,
    /// The value of each scalar constant, for the lengths of arrays.
    constants: FxHashMap<Word, Word>,
    /// The copy of an aggregate type that has no layout.
    plain: FxHashMap<Word, Word>,
    ids: &'a mut Ids,
    out: Vec<Instruction>,
}

impl Writer<'_> {
    /// The type that is `ty` without a layout, declared here if it is new.
    fn declare_plain(&mut self, ty: Word) -> Word {
        if let Some(&plain) = self.plain.get(&ty) {
            return plain;
        }
        let Some(mut copy) = self.aggregates.get(&ty).cloned() else { return ty };
        for operand in &mut copy.operands[1..] {
            *operand = self.declare_plain(*operand);
        }
        let plain = self.ids.fresh();
        copy.operands[0] = plain;
        self.plain.insert(ty, plain);
        self.aggregates.insert(plain, copy.clone());
        self.out.push(copy);
        plain
    }

    /// The type of each element or member.
    fn parts(&self, ty: Word) -> Vec<Word> {
        let Instruction { op, operands } = &self.aggregates[&ty];
        match op {
            Op::TypeArray => vec![operands[1]; self.constants[&operands[2]] as usize],
            _ => operands[1..].to_vec(),
        }
    }

    /// Defines `result`, an aggregate of type `to`, as a copy of `value`, whose type `from` has the same shape.
    fn convert(&mut self, (value, from): (Word, Word), (result, to): (Word, Word)) {
        let mut operands = vec![to, result];
        for (index, (from, to)) in (0..).zip(self.parts(from).into_iter().zip(self.parts(to))) {
            let mut part = self.ids.fresh();
            self.out.push(Instruction::new(Op::CompositeExtract, [from, part, value, index]));
            if from != to {
                let converted = self.ids.fresh();
                self.convert((part, from), (converted, to));
                part = converted;
            }
            operands.push(part);
        }
        self.out.push(Instruction::new(Op::CompositeConstruct, operands));
    }
}
