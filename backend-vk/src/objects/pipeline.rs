//! A compiled pipeline as replay binds it, and the stages that pipelines are compiled from.

use crate::device::{Gpu, Owned};
use ash::vk::{self, ShaderStageFlags as Stages};
use std::ffi::CString;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendResult, DepthRange, PerDepthRange, PipelineInfo};

pub const GRAPHICS_STAGES: Stages = Stages::from_raw(Stages::VERTEX.as_raw() | Stages::FRAGMENT.as_raw());

pub struct VkPipeline {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: vk::PipelineLayout,
    pub immediate_size: u32,
    /// Whether its vertex stage reads a texture, and so must wait for the passes that may have drawn to it.
    pub has_vertex_textures: bool,
    /// If it writes `frag_depth`, and the device cannot clamp that to the viewport's depth range.
    pub narrowed: Option<Box<Narrowed>>,
}

/// A pipeline's copies that clamp `frag_depth` to a narrower range than 0 to 1, and what more are made from.
pub struct Narrowed {
    pub info: PipelineInfo,
    pub copies: PerDepthRange<Owned<vk::Pipeline>>,
}

impl VkPipeline {
    /// What to bind under a viewport with this range.
    #[inline]
    pub fn for_range(&self, range: DepthRange) -> vk::Pipeline {
        self.narrowed.as_ref().and_then(|narrowed| narrowed.copies.get(range)).unwrap_or(&self.pipeline).raw
    }
}

pub struct ShaderStage {
    pub module: Owned<vk::ShaderModule>,
    name: CString,
    stage: Stages,
}

impl ShaderStage {
    /// # Safety
    /// `code` is valid SPIR-V that declares nothing that the device lacks, and has this entry point.
    pub unsafe fn new(gpu: &Arc<Gpu>, code: &[u32], name: &str, stage: Stages) -> BackendResult<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: the caller's promise.
        let module = gpu.own(unsafe { gpu.device.create_shader_module(&info, None) })?;
        Ok(Self { module, name: CString::new(name).expect("a name in SPIR-V has no NUL"), stage })
    }

    pub fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().module(self.module.raw).name(&self.name).stage(self.stage)
    }
}
