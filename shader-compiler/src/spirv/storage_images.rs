//! Repairs two faults of naga with storage textures.

use super::binary::{Binary, Instruction};
use rustc_hash::FxHashSet;
use spirv::{Capability, ImageFormat, Op, Word};

/// Operands of `OpTypeImage`.
const SAMPLED: usize = 6;
const FORMAT: usize = 7;
/// What `SAMPLED` holds for a storage image.
const STORAGE: Word = 2;

/// naga writes `textureNumLayers` as a query of level 0, and a storage image has no levels
/// (VUID-StandaloneSpirv-OpImageQuerySizeLod-04659).
pub(super) fn query_without_level(binary: &mut Binary) {
    let storage = images(binary, |image_type| image_type[SAMPLED] == STORAGE);
    for Instruction { op, operands } in &mut binary.instructions {
        if *op == Op::ImageQuerySizeLod && storage.contains(&operands[2]) {
            *op = Op::ImageQuerySize;
            operands.truncate(3);
        }
    }
}

/// SPIR-V has no name for `bgra8unorm`, and naga declares the capability that this needs only for stores.
pub(super) fn declare_reads_without_format(binary: &mut Binary) {
    let unnamed = images(binary, |image_type| image_type[FORMAT] == ImageFormat::Unknown as Word);
    if binary.all(Op::ImageRead).any(|operands| unnamed.contains(&operands[2])) {
        let capability = Capability::StorageImageReadWithoutFormat as Word;
        binary.instructions.insert(0, Instruction::new(Op::Capability, [capability]));
    }
}

/// The ids of the images whose `OpTypeImage` passes `test`.
fn images(binary: &Binary, test: impl Fn(&[Word]) -> bool) -> FxHashSet<Word> {
    let types: Vec<Word> = binary.all(Op::TypeImage).filter(|of| test(of)).map(|of| of[0]).collect();
    if types.is_empty() {
        return FxHashSet::default();
    }
    binary.handle_types().into_iter().filter(|(_, ty)| types.contains(ty)).map(|(image, _)| image).collect()
}
