//! [`Workaround::OpaqueUniformOffsets`]: reads each uniform block at an offset that is known only at run time.
//!
//! lavapipe lists the uniforms that branches depend on, to compile their values in. For a pipeline's fourth block and
//! those after it, it writes past the end of that list. It passes over a read whose offset is no constant, so each block
//! becomes an array of one, and its index is bit 1 of the square of a uniform word. No square has that bit set.

#[cfg(not(target_family = "wasm"))]
mod rewrite;

use super::Objects;
use crate::device::Gpu;
use tercet_renderer_core::Workaround;
use tercet_renderer_core::backend::{PipelineLayout, Workarounds};
use tercet_shader_types::BindingKind;

/// lavapipe's list has room for the blocks of a pipeline that has no more.
const SAFE_BLOCKS: usize = 3;

impl Objects {
    /// How many the driver sees in a pipeline with this layout.
    pub(super) fn uniform_blocks(&self, gpu: &Gpu, layout: &PipelineLayout) -> usize {
        let kinds = layout.groups.iter().flatten().flat_map(|&group| &self.layouts[group].kinds);
        let emulates_immediates = layout.immediate_size > 0 && !gpu.has_immediates();
        kinds.filter(|kind| matches!(kind, BindingKind::Uniform { .. })).count() + usize::from(emulates_immediates)
    }
}

/// The text of a module, changed if the driver and the pipeline call for it.
pub(super) fn apply(wgsl: String, uniform_blocks: usize, workarounds: Workarounds) -> String {
    if workarounds.has(Workaround::OpaqueUniformOffsets) && uniform_blocks > SAFE_BLOCKS {
        // wgpu words the error of a text that does not parse.
        #[cfg(not(target_family = "wasm"))]
        if let Ok(module) = wgpu::naga::front::wgsl::parse_str(&wgsl) {
            return rewrite::edited(&wgsl, &module);
        }
    }
    wgsl
}
