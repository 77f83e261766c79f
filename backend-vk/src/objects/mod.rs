//! The Vulkan objects that the core's handles stand for.

mod buffer;
mod descriptor;
mod group;
mod pipeline;
mod readback;
mod render_pass;
mod sampler;
mod texture;
mod uniforms;

pub use buffer::VkBuffer;
pub use descriptor::{VkGroup, VkLayout, check_counts};
pub use pipeline::{GRAPHICS_STAGES, VkPipeline};
pub use readback::VkReadback;
pub use render_pass::{Framebuffer, MAX_ATTACHMENTS, RenderPassCache, RenderPassKey};
pub use sampler::create_sampler;
pub use texture::VkTexture;
pub use uniforms::UniformRing;

use sampler::Samplers;
use tercet_renderer_core::backend::{Layout, Table};
use tercet_renderer_core::{Buffer, ComputePipeline, Group, Pipeline, Texture};

/// What commands refer to. Threads share it while they replay.
#[derive(Default)]
pub struct Objects {
    pub buffers: Table<Buffer, VkBuffer>,
    pub textures: Table<Texture, VkTexture>,
    pub samplers: Samplers,
    pub layouts: Table<Layout, VkLayout>,
    pub groups: Table<Group, VkGroup>,
    pub pipelines: Table<Pipeline, VkPipeline>,
    pub compute_pipelines: Table<ComputePipeline, VkPipeline>,
}
