//! What a device has in place of its lost backend, from when that is closed until `recover` succeeds.

use crate::backend::{
    AnyHandle, Backend, BackendError, BackendResult, ComputeInfo, GroupInfo, Layout, LayoutEntry, PipelineInfo,
    ReadSource, Submission, TexelBox, WindowConfig,
};
use crate::{
    Buffer, BufferDesc, Caps, ComputePipeline, Group, Pipeline, Readback, Sampler, SamplerDesc, Texture, TextureDesc,
    Window, WindowHandle,
};
use std::sync::Arc;

pub(super) struct Lost(pub Caps);

macro_rules! failing {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $name(&mut self, $(_: $argument),*) -> BackendResult<$result> {
            Err(BackendError::DeviceLost)
        }
    )*};
}

impl Backend for Lost {
    fn caps(&self) -> &Caps {
        &self.0
    }

    fn uniform_alignment(&self) -> u32 {
        256
    }

    fn destroy(&mut self, _: AnyHandle) {}

    failing! {
        create_buffer(Buffer, &BufferDesc) -> ();
        write_buffer(Buffer, u64, &[u8]) -> ();
        create_texture(Texture, &TextureDesc) -> ();
        write_texture(TexelBox, &[u8]) -> ();
        create_sampler(Sampler, &SamplerDesc) -> ();
        create_layout(Layout, &[LayoutEntry]) -> ();
        create_group(Group, &GroupInfo) -> ();
        create_pipeline(Pipeline, &PipelineInfo) -> ();
        finish_pipeline(Pipeline, bool) -> bool;
        create_compute_pipeline(ComputePipeline, &ComputeInfo) -> ();
        create_window(Window, Arc<dyn WindowHandle>, WindowConfig) -> ();
        configure_window(Window, WindowConfig) -> ();
        submit(Submission<'_>) -> ();
        start_read(Readback, ReadSource) -> ();
        finish_read(Readback, bool) -> Option<Vec<u8>>;
        finish() -> ();
    }
}
