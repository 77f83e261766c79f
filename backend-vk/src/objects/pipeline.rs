//! A compiled pipeline, as replay binds it. `crate::pipeline` makes them.

use crate::device::Owned;
use ash::vk::{self, ShaderStageFlags as Stages};

pub const GRAPHICS_STAGES: Stages = Stages::from_raw(Stages::VERTEX.as_raw() | Stages::FRAGMENT.as_raw());

pub struct VkPipeline {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: vk::PipelineLayout,
    pub immediate_size: u32,
}
