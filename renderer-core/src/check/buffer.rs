//! Buffers and their ranges.

use super::{Subject, aligned, within};
use crate::error::Checked;
use crate::{BufferDesc, BufferRange, Caps, ErrorKind, Feature, IndexFormat};

pub(crate) fn desc(desc: &BufferDesc, caps: &Caps) -> Checked {
    let subject = Subject::new(&desc.label, caps);
    let has_use = desc.vertices || desc.uniform || desc.storage || desc.indirect || desc.indices.is_some();
    subject.require(has_use, "it has no use; call `.vertices()`, `.indices(..)`, `.uniform()` or `.storage()`")?;
    if let Some(format) = desc.indices {
        let shared = desc.vertices || desc.uniform || desc.indirect;
        subject.require(!shared, "an index buffer can hold nothing else; use a second buffer")?;
        aligned(&desc.label, "the size", desc.size, format.size())?;
        subject.feature_if(format == IndexFormat::U32, Feature::Index32)?;
    } else {
        aligned(&desc.label, "the size", desc.size, 4u32)?;
    }
    subject.feature_if(desc.storage, Feature::Storage)?;
    subject.feature_if(desc.indirect, Feature::Indirect)?;
    subject.limit("a buffer's bytes", desc.size, caps.limits.buffer_size.min(u32::MAX.into()) & !15)
}

/// The size of `range`, which must lie inside its buffer.
#[inline]
pub(crate) fn range_size(range: BufferRange, desc: &BufferDesc) -> Checked<u64> {
    let end = range.end.unwrap_or(desc.size);
    within(&desc.label, "the bytes", end.max(range.offset), desc.size)?;
    end.checked_sub(range.offset).ok_or_else(|| ErrorKind::invalid(&desc.label, "the range ends before it starts"))
}

/// The size of a range that the GPU copies from or to.
pub(crate) fn transfer_size(range: BufferRange, desc: &BufferDesc) -> Checked<u64> {
    super::usable(&desc.label, desc.storage, "storage")?;
    let size = range_size(range, desc)?;
    aligned(&desc.label, "the offset", range.offset, 4u32)?;
    aligned(&desc.label, "the size", size, 4u32)?;
    if size == 0 { Err(ErrorKind::invalid(&desc.label, "the range is empty")) } else { Ok(size) }
}
