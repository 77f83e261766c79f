//! Sizes past which a source is refused, before it can exhaust the stack, the memory or the author's patience.
//!
//! Each is far above what real shaders need. `docs/materials.md` lists them.

pub(crate) const SOURCE_BYTES: usize = 1 << 20;
pub(crate) const UNIFORM_BYTES: u32 = 1 << 20;
pub(crate) const IMMEDIATE_BYTES: u32 = 128;
pub(crate) const STACK_BYTES: usize = 256 << 20;
