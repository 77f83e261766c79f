//! Tercet's resources. Those that GL has no object for are worked out here, once, so that a draw only looks things up.

mod group;
mod inputs;
mod interface;
mod pipeline;
mod program;
mod source;
mod stage;
pub(crate) mod texture;
pub(crate) mod window;

pub(crate) use group::{Entry, Group};
pub(crate) use inputs::Source;
pub(crate) use interface::TextureUnit;
pub(crate) use pipeline::Pipeline;
pub(crate) use program::Program;
pub(crate) use source::Variant;
pub(crate) use stage::Slot;

use crate::emulation::sampling::Sampler;
use crate::objects::{Buffers, Textures};
use tercet_renderer_core as core;
use tercet_renderer_core::backend::Table;

/// What passes draw with.
#[derive(Default)]
pub(crate) struct Resources {
    pub buffers: Buffers,
    pub textures: Textures,
    pub samplers: Table<core::Sampler, Sampler>,
    pub layouts: stage::Layouts,
    pub groups: Table<core::Group, Group>,
    pub pipelines: Table<core::Pipeline, Pipeline>,
}
