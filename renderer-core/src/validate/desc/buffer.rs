//! Buffers and their ranges.

use crate::error::Checked;
use crate::validate::{Checker, aligned, usable, within};
use crate::{BufferDesc, BufferRange, Caps, ErrorKind, Feature, IndexFormat};

pub(crate) fn validate(desc: &BufferDesc, caps: &Caps) -> Checked {
    let check = Checker::new(&desc.label, caps);
    let has_use = desc.vertices || desc.uniform || desc.storage || desc.indirect || desc.indices.is_some();
    check.require(has_use, "it has no use; call `.vertices()`, `.indices(..)`, `.uniform()` or `.storage()`")?;
    if let Some(format) = desc.indices {
        let shared = desc.vertices || desc.uniform || desc.indirect;
        check.require(!shared, "an index buffer can hold nothing else; use a second buffer")?;
        aligned(&desc.label, "the size", desc.size, format.size())?;
        check.feature_if(format == IndexFormat::U32, Feature::Index32)?;
    } else {
        aligned(&desc.label, "the size", desc.size, 4u32)?;
    }
    check.feature_if(desc.storage, Feature::Storage)?;
    check.feature_if(desc.indirect, Feature::Indirect)?;
    // Offsets are recorded in 32 bits, and a backend's buffer is padded to 16 bytes.
    let largest = caps.limits.buffer_size.min(u32::MAX.into()) & !15;
    check.limit("a buffer's bytes", desc.size, largest)
}

/// The size of `range`, which must lie inside its buffer.
#[inline(always)]
pub(crate) fn range_size(range: BufferRange, desc: &BufferDesc) -> Checked<u64> {
    let end = range.end.unwrap_or(desc.size);
    within(&desc.label, "the bytes", end.max(range.offset), desc.size)?;
    end.checked_sub(range.offset).ok_or_else(|| ErrorKind::invalid(&desc.label, "the range ends before it starts"))
}

/// The size of a range that the GPU copies from or to.
pub(crate) fn transfer_size(range: BufferRange, desc: &BufferDesc) -> Checked<u64> {
    usable(&desc.label, desc.storage, "storage")?;
    let size = range_size(range, desc)?;
    aligned(&desc.label, "the offset", range.offset, 4u32)?;
    aligned(&desc.label, "the size", size, 4u32)?;
    if size == 0 { Err(ErrorKind::invalid(&desc.label, "the range is empty")) } else { Ok(size) }
}
