//! The Vulkan objects that the core's handles stand for.

mod buffer;
mod group;
mod pipeline;
mod readback;
mod render_pass;
mod sampler;
mod texture;
mod uniforms;

pub use buffer::VkBuffer;
pub use group::{VkGroup, VkLayout, check_counts};
pub use pipeline::{GRAPHICS_STAGES, Narrowed, ShaderStage, VkPipeline};
pub use readback::VkReadback;
pub use render_pass::{Framebuffer, MAX_ATTACHMENTS, RenderPassCache, RenderPassKey};
pub use sampler::create_sampler;
pub use texture::VkTexture;
pub use uniforms::UniformRing;

use ash::vk;
use sampler::SamplerCache;
use tercet_renderer_core::backend::{Layout, Table};
use tercet_renderer_core::{Buffer, ComputePipeline, Group, Pipeline, Sampler, Texture};

/// What commands refer to. Threads share it while they replay.
#[derive(Default)]
pub struct Objects {
    pub buffers: Table<Buffer, VkBuffer>,
    pub textures: Table<Texture, VkTexture>,
    /// The handle tells each from an earlier one in its slot.
    pub samplers: Table<Sampler, (Sampler, vk::Sampler)>,
    pub sampler_cache: SamplerCache,
    pub layouts: Table<Layout, VkLayout>,
    pub groups: Table<Group, VkGroup>,
    pub pipelines: Table<Pipeline, VkPipeline>,
    pub compute_pipelines: Table<ComputePipeline, VkPipeline>,
}
