//! The wgpu objects that the core's handles stand for.

pub mod buffer;
#[cfg(not(target_family = "wasm"))]
mod frag_depth;
mod group;
mod opaque_uniforms;
mod page;
mod pipeline;
mod readback;
mod texture;

pub(crate) use group::{Group, Layout};
pub(crate) use pipeline::Pipeline;
pub(crate) use readback::Readback;
pub(crate) use texture::{Sampler, Texture, create_sampler};

use crate::device::Gpu;
use page::Page;
use pipeline::ComputePipeline;
use std::rc::Rc;
use tercet_renderer_core as handles;
use tercet_renderer_core::backend::Table;

/// What commands refer to.
pub(crate) struct Objects {
    pub buffers: Table<handles::Buffer, wgpu::Buffer>,
    pub textures: Table<handles::Texture, Texture>,
    pub samplers: Table<handles::Sampler, Sampler>,
    pub layouts: Table<handles::backend::Layout, Rc<Layout>>,
    pub groups: Table<handles::Group, Group>,
    /// Holds emulated immediates for a pipeline that leaves their group unused.
    pub empty_group: Group,
    pub pipelines: Table<handles::Pipeline, Pipeline>,
    pub compute_pipelines: Table<handles::ComputePipeline, ComputePipeline>,
    pub page: Page,
}

impl Objects {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            buffers: Table::default(),
            textures: Table::default(),
            samplers: Table::default(),
            layouts: Table::default(),
            groups: Table::default(),
            empty_group: Group::default(),
            pipelines: Table::default(),
            compute_pipelines: Table::default(),
            page: Page::new(gpu),
        }
    }
}
