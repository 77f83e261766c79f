//! Finds how a module samples with each texture and sampler, which their types do not say.

use super::binary::instructions;
use rustc_hash::FxHashMap;
use spirv::{Op, Word};

/// The variables that take part in sampling, each with whether that compares depths.
pub fn uses(code: &[Word]) -> FxHashMap<Word, bool> {
    // Also has parameters. naga writes a function before its callers, so a call can pass their uses to its arguments.
    let mut uses = FxHashMap::default();
    // The variable or parameter that each value was loaded from.
    let mut origins = FxHashMap::default();
    // The image and the sampler that each sampled image joins.
    let mut pairs = FxHashMap::<Word, [Word; 2]>::default();
    let mut parameters = FxHashMap::<Word, Vec<Word>>::default();
    let mut function = 0;
    for instruction in instructions(code) {
        let origin = |id: Word| origins.get(&id).copied().unwrap_or(id);
        match (instruction.op, instruction.operands) {
            (Op::Function, &[_, id, ..]) => function = id,
            (Op::FunctionParameter, &[_, id]) => parameters.entry(function).or_default().push(id),
            (Op::Load, &[_, id, pointer, ..]) => _ = origins.insert(id, pointer),
            (Op::SampledImage, &[_, id, image, sampler]) => _ = pairs.insert(id, [origin(image), origin(sampler)]),
            (Op::FunctionCall, &[_, _, callee, ref arguments @ ..]) => {
                for (&argument, parameter) in arguments.iter().zip(parameters.get(&callee).into_iter().flatten()) {
                    if let Some(&compares) = uses.get(parameter) {
                        uses.insert(origin(argument), compares);
                    }
                }
            }
            (Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod | Op::ImageGather, [_, _, pair, ..]) => {
                uses.extend(pairs.get(pair).into_iter().flatten().map(|&id| (id, false)));
            }
            (
                Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod | Op::ImageDrefGather,
                [_, _, pair, ..],
            ) => {
                uses.extend(pairs.get(pair).into_iter().flatten().map(|&id| (id, true)));
            }
            _ => {}
        }
    }
    uses
}
