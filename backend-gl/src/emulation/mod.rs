//! What ES 2 and weak drivers lack, made of what they have. Each file is one emulation, and starts with its reason.
//!
//! One that has a limit offers a `check`, which `replay::prepare` or a resource's creation calls.

pub(crate) mod attributes;
pub(crate) mod color_output;
pub(crate) mod counters;
pub(crate) mod frag_coord;
pub(crate) mod gather;
pub(crate) mod indices;
pub(crate) mod instancing;
pub(crate) mod integers;
pub(crate) mod level_probe;
pub(crate) mod mip_atlas;
pub(crate) mod proxy_targets;
pub(crate) mod sampling;
pub(crate) mod shadow_copies;
pub(crate) mod srgb_output;
pub(crate) mod uniforms;
pub(crate) mod widened_targets;

/// What the emulations keep from one draw to the next.
#[derive(Default)]
pub(crate) struct Emulations {
    pub attributes: attributes::ConvertedAttributes,
    pub counter: counters::CounterBuffer,
    pub gathered: gather::GatheredVertices,
    pub indices: indices::IndexRewriter,
    pub level_probe: level_probe::LevelProbe,
    pub shadow_copies: shadow_copies::ShadowCopies,
    /// Room for converted values on their way to GL.
    pub staging: Vec<f32>,
}

impl Emulations {
    /// Has every copy that a frame makes made again, since one of them may be what ran out of memory.
    pub fn forget_copies(&mut self) {
        self.indices.forget();
        self.shadow_copies.forget_contents();
    }
}
