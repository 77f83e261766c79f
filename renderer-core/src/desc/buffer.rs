//! Buffers.

use crate::{Buffer, IndexFormat, Label};
use std::ops::Range;

/// A buffer's size and uses. It starts as zeros.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BufferDesc {
    /// Its name in errors and tools.
    pub label: Label,
    /// Its size in bytes.
    pub size: u64,
    /// Whether it can hold vertices.
    pub vertices: bool,
    /// The format of the indices that it holds. WebGL allows an index buffer no other use.
    pub indices: Option<IndexFormat>,
    /// Whether it can be bound as a uniform.
    pub uniform: bool,
    /// Whether it can be bound as storage.
    pub storage: bool,
    /// Whether it can hold the arguments of indirect draws and dispatches.
    pub indirect: bool,
    /// A hint that it changes about every frame.
    pub dynamic: bool,
    /// Whether the device keeps a copy of what is written, to restore after a loss.
    pub retained: bool,
}

impl BufferDesc {
    /// A buffer of `size` bytes. Give it at least one use.
    pub fn new(label: impl Into<Label>, size: u64) -> Self {
        Self {
            label: label.into(),
            size,
            vertices: false,
            indices: None,
            uniform: false,
            storage: false,
            indirect: false,
            dynamic: false,
            retained: false,
        }
    }

    setters! {
        /// Makes it an index buffer.
        indices: IndexFormat,
    }

    flags! {
        /// Lets it hold vertices.
        vertices,
        /// Lets it be bound as a uniform.
        uniform,
        /// Lets it be bound as storage.
        storage,
        /// Lets it hold the arguments of indirect draws and dispatches.
        indirect,
        /// Hints that it changes about every frame.
        dynamic,
        /// Keeps a copy of what is written, to restore after a device loss.
        retained,
    }
}

/// Some bytes of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BufferRange {
    /// The buffer.
    pub buffer: Buffer,
    /// The first byte.
    pub offset: u64,
    /// One past the last byte, or `None` for the buffer's end.
    pub end: Option<u64>,
}

impl Buffer {
    /// These bytes of the buffer.
    pub fn range(self, bytes: Range<u64>) -> BufferRange {
        BufferRange { buffer: self, offset: bytes.start, end: Some(bytes.end) }
    }

    /// The buffer from byte `offset` to its end.
    #[inline]
    pub fn at(self, offset: u64) -> BufferRange {
        BufferRange { buffer: self, offset, end: None }
    }
}

impl From<Buffer> for BufferRange {
    #[inline]
    fn from(buffer: Buffer) -> Self {
        buffer.at(0)
    }
}
