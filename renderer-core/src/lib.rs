//! Tercet's device: handles, validation and recording, above any one graphics API.
//!
//! Use it through the `tercet` crate, which also chooses a backend.

// A pass goes through `record`, then `validate`, then a `backend`; `device` drives all three and owns the `resources`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod adapter;
#[doc(hidden)]
pub mod backend;
mod caps;
mod desc;
mod device;
mod error;
mod format;
mod handle;
mod packed;
mod profile;
mod record;
mod resources;
mod stats;
mod validate;
mod vertex_format;
mod workarounds;

pub use adapter::{Adapter, AdapterKind, BackendKind, UnknownBackend};
pub use caps::{Caps, Feature, FormatCaps, Limits, Precision, Support};
pub use desc::*;
pub use device::{Device, Held, Recovery, Resource};
pub use error::{Error, ErrorKind};
pub use format::{Format, FormatKind};
pub use handle::{Buffer, ComputePipeline, Group, Pipeline, Readback, Sampler, Texture, Window};
pub use packed::{Index, Packed, Place, Uniforms, Vertex};
pub use raw_window_handle;
pub use record::{ComputePass, Pass, Work};
pub use stats::{Stats, Timing};
pub use vertex_format::{Component, IndexFormat, VertexAttribute, VertexFormat};
pub use workarounds::Workaround;

/// The name of a resource or pass in errors and in tools such as RenderDoc.
pub type Label = std::borrow::Cow<'static, str>;

/// Bind groups are numbered from 0 to one less than this.
pub const MAX_GROUPS: usize = 4;
/// The most vertex streams in a pipeline.
pub const MAX_STREAMS: usize = 8;
/// The most colour targets in a pass on any device; [`Limits::color_targets`] may be lower.
pub const MAX_COLOR_TARGETS: usize = 8;
/// The largest `var<immediate>`, in bytes.
pub const MAX_IMMEDIATE_SIZE: usize = 128;
