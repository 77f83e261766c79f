//! What parity needs to know of a shader, and the edited forms of it that parity draws.
//!
//! Each edit takes a variant's linked WGSL and gives other WGSL, which `driver/linked.rs` compiles.

mod encode;
mod flow;
mod storage;
mod trace;
mod wrapper;

pub use encode::CHANNEL_UNIFORM;
pub(crate) use encode::encode;
pub(crate) use flow::flow;
pub use flow::{Flow, Input};
pub(crate) use storage::storage_scalars;
pub(crate) use trace::Marked;
pub use trace::{COLLECT_ENTRY, FUEL_UNIFORM, Hint, POINTS_ENTRY, SourceLine, TRACE_BUFFER, Trace};
pub(crate) use wrapper::{Edited, with_override_defaults};
