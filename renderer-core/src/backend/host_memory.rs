//! Allocations on the CPU whose size the program sets. They fail with `OutOfMemory` where a `Vec` would abort.

use super::{BackendError, BackendResult};

/// The system gives large ones no pages until they are written.
pub fn zeroed(size: u64) -> BackendResult<Vec<u8>> {
    let size = usize::try_from(size).map_err(|_| BackendError::OutOfMemory)?;
    bytemuck::try_zeroed_vec(size).map_err(|()| BackendError::OutOfMemory)
}

/// Makes room for `capacity` elements in all.
pub fn grow_to<T>(vector: &mut Vec<T>, capacity: usize) -> BackendResult {
    vector.try_reserve_exact(capacity.saturating_sub(vector.len())).map_err(|_| BackendError::OutOfMemory)
}

pub fn with_capacity<T>(capacity: usize) -> BackendResult<Vec<T>> {
    let mut vector = Vec::new();
    grow_to(&mut vector, capacity)?;
    Ok(vector)
}

/// `elements`, of which there are at most `most`.
pub fn collect<T>(most: usize, elements: impl Iterator<Item = T>) -> BackendResult<Vec<T>> {
    let mut vector = with_capacity(most)?;
    vector.extend(elements);
    Ok(vector)
}

/// `pieces` one after another, which have `size` bytes in all.
pub fn concat<'a>(size: usize, pieces: impl IntoIterator<Item = &'a [u8]>) -> BackendResult<Vec<u8>> {
    let mut bytes = with_capacity(size)?;
    pieces.into_iter().for_each(|piece| bytes.extend_from_slice(piece));
    Ok(bytes)
}

pub fn copy(bytes: &[u8]) -> BackendResult<Vec<u8>> {
    concat(bytes.len(), [bytes])
}
