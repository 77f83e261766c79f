//! Runs submissions. `prepare` goes over the steps first and refuses what cannot be done; `submit` then replays them.

mod commands;
mod direct;
mod draw;
mod half_precision;
mod limits;
mod prepare;
mod reversed_depth;
mod srgb_blending;
mod submit;
mod targets;
mod textures;

pub(crate) use prepare::prepare;
pub(crate) use submit::Queue;

use crate::api::Gl;
use crate::emulation::Emulations;
use crate::objects::VertexArrays;
use crate::resources::Resources;
use crate::transfer::TransferCache;

/// The state of the layers below, side by side, so that a function can borrow the parts that it needs.
pub(crate) struct Layers {
    pub gl: Gl,
    pub vertex_arrays: VertexArrays,
    pub transfers: TransferCache,
    pub emulations: Emulations,
    pub resources: Resources,
}
