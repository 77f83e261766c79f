//! Tercet's resources. Those that GL has no object for are worked out here, once, so that a draw only looks things up.

mod crashes;
mod forms;
mod inputs;
mod interface;
mod pipeline;
mod program;
mod proof;
mod source;
pub(crate) mod window;

pub(crate) use forms::{Limit, Place, StreamPlace};
pub(crate) use inputs::Source;
pub(crate) use interface::{Entry, Form, TextureUnit};
pub(crate) use pipeline::{Checks, Pipeline};
pub(crate) use program::Program;
pub(crate) use proof::driver_converts;
pub(crate) use source::{Reads, Variant};

use crate::api::Gl;
use crate::emulation::sampling::{Sampler, View};
use crate::emulation::{gather, mip_atlas};
use crate::objects::{Buffers, Image, Texture, Textures, VertexArrays};
use crate::transfer::{Transfer, clear};
use tercet_renderer_core::backend::{BackendResult, GroupInfo, PipelineInfo, Resource, Table};
use tercet_renderer_core::{self as core, BufferDesc, TextureDesc};

/// What passes draw with.
#[derive(Default)]
pub(crate) struct Resources {
    pub buffers: Buffers,
    pub textures: Textures,
    pub samplers: Table<core::Sampler, Sampler>,
    pub layouts: interface::Layouts,
    /// GL has no such object, so a group is a list with the look-ups already done.
    pub groups: Table<core::Group, Vec<Entry>>,
    pub pipelines: Table<core::Pipeline, Pipeline>,
    /// What all draws must be looked at for, because of some buffer or group that has been made.
    pub checks: Checks,
    /// Whether some pipeline has had checks of its own.
    pub has_checked_pipeline: bool,
    /// Whether some pipeline has had limits on its inputs.
    pub has_limits: bool,
}

impl Resources {
    pub fn create_buffer(&mut self, gl: &mut Gl, handle: core::Buffer, desc: &BufferDesc) -> BackendResult {
        self.buffers.create(gl, handle, desc)?;
        // Only indices that the CPU keeps a copy of can be rewritten.
        let index_count = desc.indices.map_or(0, |format| self.buffers[handle].cpu_copy.len() as u32 / format.size());
        self.checks.geometry |= index_count > gather::ALWAYS_FITS;
        Ok(())
    }

    /// Makes it in the shape that the context can read, and zeroed.
    pub fn create_texture(
        &mut self,
        transfer: &mut Transfer,
        handle: core::Texture,
        desc: &TextureDesc,
    ) -> BackendResult {
        let storage = transfer.gl.formats.get(desc.format).expect("the core has checked the format against `Caps`");
        let shape = mip_atlas::primary_shape(&transfer.gl.abilities, &storage, desc)?;
        let cpu_copy = Texture::zeros_on_cpu(&storage, &shape)?;
        let primary = Image::new(transfer.gl, storage, shape)?;
        primary.set_label(transfer.gl, &desc.label);
        let zeroed = clear::zero(transfer, &primary, desc.target);
        if let Err(error) = zeroed.and(transfer.gl.errors.check_unless_web()) {
            transfer.delete_image(primary);
            return Err(error);
        }
        self.textures.insert(handle, Texture::new(primary, cpu_copy));
        Ok(())
    }

    pub fn create_group(&mut self, gl: &Gl, handle: core::Group, info: &GroupInfo) {
        let mut recorded = 0;
        let entry = |resource: &Resource| match *resource {
            Resource::Absent => Entry::Absent,
            Resource::Recorded => {
                recorded += 1;
                Entry::Recorded(recorded - 1)
            }
            Resource::Buffer { buffer, offset, .. } => Entry::Buffer(buffer, self.buffers[buffer].name, offset as u32),
            Resource::Sampler(sampler) => Entry::Sampler(self.samplers[sampler]),
            Resource::Texture { texture, first_level, levels } => {
                let view = View::new(gl, texture, &self.textures[texture].primary, first_level, levels);
                self.checks.textures |= !view.is_regular;
                Entry::Texture(view)
            }
        };
        self.groups.insert(handle, info.resources.iter().map(entry).collect());
    }

    /// The caller keeps it, since one that fails to link must not replace another.
    pub fn start_pipeline(
        &mut self,
        gl: &Gl,
        arrays: &mut VertexArrays,
        info: &PipelineInfo,
    ) -> BackendResult<Pipeline> {
        let mut pipeline = Pipeline::start(gl, arrays, &self.layouts, info)?;
        // Only ES 2 has programs that depend on what is bound.
        for groups in info.warm.iter().filter(|_| !gl.abilities.all_texture_lookups()) {
            let entries = groups.map(|group| group.and_then(|it| self.groups.get(it)).map_or(&[][..], Vec::as_slice));
            pipeline.warm(gl, &entries);
        }
        // The other form may have checks that this one lacks.
        self.has_checked_pipeline |= pipeline.checks.any() || pipeline.forms.is_some();
        self.has_limits |= pipeline.forms.is_some();
        Ok(pipeline)
    }
}
