//! Tercet on wgpu: Vulkan, Metal, Direct3D 12, or WebGPU in a browser.
//!
//! Tercet's rules are WebGPU's, so most calls map one to one. The rest:
//!
//! - Any uniform may take recorded bytes, so each has a dynamic offset, into one page that every submission
//!   refills. Without native immediates, they go through that page too.
//! - WebGPU wants every binding filled and a strip's index format fixed, so groups get placeholders and strips a
//!   second pipeline.
//! - It has no mip generation, and surfaces differ in format, so both are blits.
//!
//! In a browser nothing blocks. Use this crate through `tercet`.

#![deny(unsafe_code)]

mod binder;
mod blit;
mod buffer;
mod caps;
mod convert;
mod gpu;
mod group;
mod open;
mod page;
mod pipeline;
mod readback;
mod replay;
mod reports;
mod texture;
mod timer;
mod upload;
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
mod vulkan;
mod window;

/// Here wgpu has no Vulkan.
#[cfg(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")))]
mod vulkan {
    pub enum Messenger {}

    impl Messenger {
        pub fn new(_: &wgpu::Instance, _: crate::reports::Reports) -> crate::BackendResult<Option<Self>> {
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

pub use open::{adapters, open};

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{
    AnyHandle, Backend, BackendError, BackendResult, ComputeInfo, Fault, GroupInfo, Layout, LayoutEntry, PipelineInfo,
    ReadSource, Submission, Table, TexelBox, TimerId, WindowConfig,
};
use tercet_renderer_core::{
    Buffer, BufferDesc, Caps, ComputePipeline, Group, Pipeline, Readback, Sampler, SamplerDesc, Texture, TextureDesc,
    Window, WindowHandle,
};
use upload::Resource;

struct WgpuBackend {
    #[cfg(not(target_family = "wasm"))]
    compiling: tercet_renderer_core::backend::Background<pipeline::Pipeline>,
    caps: Caps,
    buffers: Table<Buffer, wgpu::Buffer>,
    textures: Table<Texture, texture::Texture>,
    samplers: Table<Sampler, wgpu::Sampler>,
    layouts: Table<Layout, Rc<group::Layout>>,
    groups: Table<Group, group::Group>,
    /// Carries emulated immediates for a pipeline that leaves their group unused.
    empty_group: group::Group,
    pipelines: Table<Pipeline, pipeline::Pipeline>,
    compute_pipelines: Table<ComputePipeline, pipeline::ComputePipeline>,
    windows: Table<Window, window::Window>,
    readbacks: Table<Readback, readback::Readback>,
    page: page::Page,
    scratch: binder::Scratch,
    blitter: blit::Blitter,
    timers: timer::Timers,
    gpu: gpu::Gpu,
}

impl WgpuBackend {
    fn new(gpu: gpu::Gpu, caps: Caps) -> Self {
        Self {
            #[cfg(not(target_family = "wasm"))]
            compiling: Default::default(),
            caps,
            buffers: Table::default(),
            textures: Table::default(),
            samplers: Table::default(),
            layouts: Table::default(),
            groups: Table::default(),
            empty_group: group::Group::empty(),
            pipelines: Table::default(),
            compute_pipelines: Table::default(),
            windows: Table::default(),
            readbacks: Table::default(),
            page: page::Page::new(&gpu),
            scratch: binder::Scratch::default(),
            blitter: blit::Blitter::default(),
            timers: timer::Timers::default(),
            gpu,
        }
    }

    fn fail_if_injected(&self) -> BackendResult {
        if self.gpu.take_fault(Fault::OutOfMemory) { Err(BackendError::OutOfMemory) } else { Ok(()) }
    }
}

impl Backend for WgpuBackend {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        self.page.alignment
    }

    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult {
        self.fail_if_injected()?;
        self.buffers.insert(buffer, self.gpu.checked(buffer::create(&self.gpu, desc))?);
        Ok(())
    }

    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.gpu.write_buffer(&self.buffers[buffer], offset, bytes);
        self.gpu.after_write()
    }

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult {
        self.fail_if_injected()?;
        let created = texture::Texture::new(&self.gpu, desc, self.caps.format(desc.format));
        self.textures.insert(texture, self.gpu.checked(created)?);
        Ok(())
    }

    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.textures[to.texture].write(&mut self.gpu, to, bytes)
    }

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult {
        self.samplers.insert(sampler, self.gpu.checked(texture::create_sampler(&self.gpu, desc))?);
        Ok(())
    }

    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult {
        let created = group::Layout::new(&self.gpu, entries)?;
        self.layouts.insert(layout, Rc::new(self.gpu.checked(created)?));
        Ok(())
    }

    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult {
        self.groups.insert(group, self.gpu.checked(self.build_group(info))?);
        Ok(())
    }

    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.pipelines.insert(pipeline, self.gpu.checked(self.recipe(info)?.build(&self.gpu.device))?);
        Ok(())
    }

    #[cfg(not(target_family = "wasm"))]
    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let (recipe, device) = (self.recipe(info)?, self.gpu.device.clone());
        self.compiling.start(pipeline, move || recipe.build_on_any_thread(&device));
        Ok(())
    }

    #[cfg(not(target_family = "wasm"))]
    fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<bool> {
        let Some(made) = self.compiling.finish(pipeline, wait)? else { return Ok(false) };
        self.pipelines.insert(pipeline, made);
        Ok(true)
    }

    fn create_compute_pipeline(&mut self, pipeline: ComputePipeline, info: &ComputeInfo) -> BackendResult {
        self.compute_pipelines.insert(pipeline, self.gpu.checked(self.build_compute_pipeline(info)?)?);
        Ok(())
    }

    fn create_window(&mut self, window: Window, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult {
        self.windows.insert(window, window::Window::new(&self.gpu, handle, config)?);
        Ok(())
    }

    fn configure_window(&mut self, window: Window, config: WindowConfig) -> BackendResult {
        self.windows[window].configure(config);
        Ok(())
    }

    fn destroy(&mut self, handle: AnyHandle) {
        match handle {
            // Dropping would not free them while a group still names them.
            AnyHandle::Buffer(buffer) => self.gpu.destroy(self.buffers.remove(buffer).map(Resource::Buffer)),
            AnyHandle::Texture(texture) => {
                self.gpu.destroy(self.textures.remove(texture).map(|gone| Resource::Texture(gone.raw)));
            }
            AnyHandle::Sampler(sampler) => drop(self.samplers.remove(sampler)),
            AnyHandle::Group(group) => drop(self.groups.remove(group)),
            AnyHandle::Pipeline(pipeline) => drop(self.pipelines.remove(pipeline)),
            AnyHandle::ComputePipeline(pipeline) => drop(self.compute_pipelines.remove(pipeline)),
            AnyHandle::Readback(readback) => drop(self.readbacks.remove(readback)),
            AnyHandle::Window(window) => {
                // Submitted frames hold on to the surface. A failure here shows again in the next call.
                let _ = self.gpu.finish();
                self.windows.remove(window);
            }
        }
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.replay(submission)
    }

    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult {
        let started = self.begin_readback(source)?;
        self.readbacks.insert(readback, started);
        Ok(())
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        self.readbacks[readback].bytes(&self.gpu, wait)
    }

    fn finish(&mut self) -> BackendResult {
        self.gpu.finish()
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        self.timers.collect(&self.gpu, finished);
    }

    fn take_messages(&mut self) -> Vec<String> {
        self.gpu.take_messages()
    }

    fn inject(&mut self, fault: Fault) -> bool {
        self.gpu.inject(fault);
        true
    }
}
