//! What ES 2 and weak drivers lack, made of what they have. Each file is one emulation, and starts with its reason.
//!
//! One that has a limit refuses in a function that `replay::prepare` or a resource's creation calls. Instances that GL
//! cannot fetch need only a loop, which is in `replay::draw`.

pub(crate) mod attribute_ranges;
pub(crate) mod attributes;
pub(crate) mod color_output;
pub(crate) mod counters;
pub(crate) mod depth;
pub(crate) mod first_vertex;
pub(crate) mod flat_bytes;
pub(crate) mod frag_coord;
pub(crate) mod gather;
pub(crate) mod indices;
pub(crate) mod integers;
pub(crate) mod level_probes;
pub(crate) mod masked_targets;
pub(crate) mod mip_atlas;
pub(crate) mod proxy_targets;
pub(crate) mod reads;
pub(crate) mod reversed_depth;
pub(crate) mod sampling;
pub(crate) mod shadow_copies;
pub(crate) mod uniforms;
pub(crate) mod widened_targets;

/// What the emulations keep from one draw to the next.
#[derive(Default)]
pub(crate) struct Emulations {
    pub attribute_ranges: attribute_ranges::AttributeRanges,
    pub attributes: attributes::ConvertedAttributes,
    pub counter: counters::CounterBuffer,
    pub gathered: gather::Copies,
    pub indices: indices::IndexRewriter,
    pub level_probes: level_probes::LevelProbes,
    pub reversed_depth: reversed_depth::ReversedDepth,
    /// Room for converted values on their way to GL.
    pub staging: Vec<f32>,
}
