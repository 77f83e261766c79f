//! Recording. A pass owns what it records and knows nothing of the device, so it can move to any thread.

mod compute;
mod list;
mod render;

pub use compute::ComputePass;
pub(crate) use list::{Call, ColdCall, CommandList, emptied, narrow_bytes};
pub use render::Pass;

use crate::error::CallSite;
use crate::{BufferRange, Region, Texture};
use std::panic::Location;

/// One step of a submission: a [`Pass`], a [`ComputePass`], a copy, or the making of mip levels.
#[must_use = "nothing happens until it is submitted"]
pub struct Work(pub(crate) WorkKind, pub(crate) CallSite);

pub(crate) enum WorkKind {
    Pass(Box<CommandList>),
    CopyTexture { from: Region, to: Region },
    CopyBuffer { from: BufferRange, to: BufferRange },
    GenerateMipmaps(Texture),
}

impl Work {
    /// Copies texels to a texture of the same format, at `to`'s origin. Depth is copied by whole pictures.
    #[track_caller]
    pub fn copy_texture(from: impl Into<Region>, to: impl Into<Region>) -> Self {
        Self(WorkKind::CopyTexture { from: from.into(), to: to.into() }, Location::caller())
    }

    /// Copies bytes from one storage buffer to the start of a range of another.
    #[track_caller]
    pub fn copy_buffer(from: impl Into<BufferRange>, to: impl Into<BufferRange>) -> Self {
        Self(WorkKind::CopyBuffer { from: from.into(), to: to.into() }, Location::caller())
    }

    /// Fills each mip level after the first by filtering the one before, in linear light.
    #[track_caller]
    pub fn generate_mipmaps(texture: Texture) -> Self {
        Self(WorkKind::GenerateMipmaps(texture), Location::caller())
    }
}

impl From<Pass> for Work {
    fn from(pass: Pass) -> Self {
        Self(WorkKind::Pass(pass.list), pass.opened_at)
    }
}

impl From<ComputePass> for Work {
    fn from(pass: ComputePass) -> Self {
        Self(WorkKind::Pass(pass.list), pass.opened_at)
    }
}

/// The methods that both kinds of pass have.
macro_rules! binding_methods {
    () => {
        /// Binds `group` as `@group(index)`, until another takes its place.
        #[inline]
        #[track_caller]
        pub fn set_group(&mut self, index: u32, group: crate::Group) {
            self.list.push(Call::SetGroup { index, group });
        }

        /// Sets a `var<immediate>`, or a uniform that its group gives no buffer, until it is set again.
        ///
        /// A draw or dispatch refuses a generated block that does not have all that its pipeline reads of those bytes.
        #[inline(always)]
        #[track_caller]
        pub fn set_uniforms<U: crate::Uniforms>(&mut self, uniforms: &U) {
            if let Some(space) = self.list.uniform_space(U::PLACE, U::SIZE, uniforms.block_layout()) {
                uniforms.pack(space);
            }
        }

        /// Like [`set_uniforms`](Self::set_uniforms), from bytes in WGSL's layout. Only their number is checked.
        #[inline(always)]
        #[track_caller]
        pub fn set_uniform_bytes(&mut self, place: crate::Place, bytes: &[u8]) {
            if let Some(space) = self.list.uniform_space(place, bytes.len(), None) {
                space.copy_from_slice(bytes);
            }
        }

        /// Like [`set_uniforms`](Self::set_uniforms), from [`Values`](tercet_shader_types::Values).
        #[track_caller]
        pub fn set_uniform_block(&mut self, block: &tercet_shader_types::UniformBlock) {
            let place = match block.binding() {
                Some((group, binding)) => crate::Place::Binding { group, binding },
                None => crate::Place::Immediates,
            };
            if let Some(space) = self.list.uniform_space(place, block.bytes().len(), Some(block.layout())) {
                space.copy_from_slice(block.bytes());
            }
        }

        /// Opens a named group of commands, for tools such as RenderDoc. The end of the pass closes it.
        #[track_caller]
        pub fn push_debug_group(&mut self, label: impl Into<crate::Label>) {
            self.list.push(Call::PushDebugGroup(self.list.debug_groups.len() as u32));
            self.list.debug_groups.push(label.into());
        }

        /// Closes the innermost debug group.
        #[track_caller]
        pub fn pop_debug_group(&mut self) {
            self.list.push(Call::PopDebugGroup);
        }
    };
}
use binding_methods;
