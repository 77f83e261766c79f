//! wgpu's device and queue, made to fail with values and not with panics.

pub mod errors;
mod gpu;
pub mod upload;
mod verdicts;
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
pub mod vulkan;

/// Here wgpu has no Vulkan.
#[cfg(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")))]
pub mod vulkan {
    use tercet_renderer_core::backend::BackendResult;

    pub enum Messenger {}

    impl Messenger {
        pub fn new(_: &wgpu::Instance, _: super::ErrorSink) -> BackendResult<Option<Self>> {
            Ok(None)
        }
    }

    pub fn without_source(wgsl: std::borrow::Cow<'_, str>) -> wgpu::ShaderSource<'_> {
        wgpu::ShaderSource::Wgsl(wgsl)
    }

    pub fn window_size(_: &wgpu::Adapter, _: &wgpu::Surface<'_>) -> Option<[u32; 2]> {
        None
    }
}

pub(crate) use errors::ErrorSink;
pub(crate) use gpu::{Gpu, MAX_VERTEX_STRIDE, SubmissionIndex, vertex_padding};
pub(crate) use verdicts::{ErrorScopes, Unjudged, Verdicts};
