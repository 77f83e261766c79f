//! What each word of a storage buffer is, so that it can be filled with sensible numbers and compared as them.

use crate::reflect::scalar;
use naga::{AddressSpace, ArraySize, Handle, Module, Type, TypeInner};
use std::collections::BTreeMap;
use tercet_shader_types::Scalar;

/// For each storage buffer by name, the types of its words. A run-time array goes on until there are `words` of them.
pub(crate) fn storage_scalars(module: &Module, words: usize) -> BTreeMap<String, Vec<Scalar>> {
    let buffers =
        module.global_variables.iter().filter(|(_, global)| matches!(global.space, AddressSpace::Storage { .. }));
    let describe = |(_, global): (_, &naga::GlobalVariable)| {
        let size = module.types[global.ty].inner.size(module.to_ctx()) as usize;
        let mut scalars = vec![Scalar::F32; (size / 4).max(words).min(MAX_WORDS)];
        fill(module, global.ty, &mut scalars);
        (global.name.clone().unwrap_or_default(), scalars)
    };
    buffers.map(describe).collect()
}

/// WebGPU's default limit on a binding, past which the device refuses the shader.
const MAX_WORDS: usize = 1 << 25;

/// `words` begins where the value does, and may end before it.
fn fill(module: &Module, ty: Handle<Type>, words: &mut [Scalar]) {
    let inner = &module.types[ty].inner;
    match *inner {
        TypeInner::Struct { ref members, .. } => {
            for member in members {
                fill(module, member.ty, words.get_mut(member.offset as usize / 4..).unwrap_or_default());
            }
        }
        TypeInner::Array { base, size, stride } => {
            let length = if let ArraySize::Constant(length) = size { length.get() as usize } else { usize::MAX };
            words.chunks_mut(stride as usize / 4).take(length).for_each(|element| fill(module, base, element));
        }
        TypeInner::Atomic(of) | TypeInner::Scalar(of) | TypeInner::Vector { scalar: of, .. } => {
            words.iter_mut().take(inner.size(module.to_ctx()) as usize / 4).for_each(|word| *word = scalar(of));
        }
        _ => {}
    }
}
