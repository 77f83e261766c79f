//! The `Backend` trait, as calls into the layers below.

mod open;
mod submit;

pub use open::{adapters, open};

use crate::device::Gpu;
use crate::objects::{Objects, RenderPassCache, UniformRing, VkBuffer, VkLayout, VkPipeline, VkReadback, VkTexture};
use crate::pipeline::PipelineFactory;
use crate::present::{Presenter, VkWindow};
use crate::queue::Queue;
use crate::replay::{IndirectValidator, Workers};
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{
    AnyHandle, Backend, BackendResult, Background, ComputeInfo, Fault, GroupInfo, Layout, LayoutEntry, PipelineInfo,
    ReadSource, Submission, Table, TexelBox, TimerId, WindowConfig,
};
use tercet_renderer_core::{
    Buffer, BufferDesc, Caps, ComputePipeline, Group, Pipeline, Readback, Sampler, SamplerDesc, Texture, TextureDesc,
    Window, WindowHandle,
};

struct Vulkan {
    // These two are dropped first: they wait for the compiler and the GPU, after which the rest can go in any order.
    compiling: Background<VkPipeline>,
    queue: Queue,
    gpu: Arc<Gpu>,
    caps: Caps,
    objects: Objects,
    uniforms: UniformRing,
    render_passes: RenderPassCache,
    pipeline_factory: PipelineFactory,
    readbacks: Table<Readback, VkReadback>,
    windows: Table<Window, VkWindow>,
    /// Made with the first window.
    presenter: Option<Presenter>,
    /// Made when indirect work first needs it.
    indirect: Option<IndirectValidator>,
    scratch: submit::Scratch,
    workers: Workers,
}

impl Backend for Vulkan {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        self.gpu.limits().min_uniform_buffer_offset_alignment.clamp(16, 256) as u32
    }

    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult {
        self.objects.buffers.insert(buffer, VkBuffer::new(&self.gpu, &mut self.queue, buffer, desc)?);
        Ok(())
    }

    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.objects.buffers[buffer].write(&mut self.queue, offset, bytes)
    }

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult {
        self.objects.textures.insert(texture, VkTexture::new(&self.gpu, &mut self.queue, texture, desc)?);
        Ok(())
    }

    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.objects.textures[to.texture].write(&mut self.queue, to, bytes)
    }

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult {
        self.objects.samplers.insert(sampler, (sampler, self.objects.sampler_cache.get(&self.gpu, desc)?));
        Ok(())
    }

    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult {
        self.objects.layouts.insert(layout, VkLayout::new(&self.gpu, entries)?);
        Ok(())
    }

    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult {
        let made = self.objects.make_group(&self.gpu, info, self.uniforms.memory.raw())?;
        self.objects.groups.insert(group, made);
        Ok(())
    }

    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let made = self.pipeline_factory.graphics(info, &self.objects, &mut self.render_passes)?.build()?;
        let replaced = self.objects.pipelines.insert(pipeline, made);
        self.queue.retire(replaced);
        Ok(())
    }

    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let builder = self.pipeline_factory.graphics(info, &self.objects, &mut self.render_passes)?;
        self.compiling.start(pipeline, move || builder.build());
        Ok(())
    }

    fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<bool> {
        let Some(made) = self.compiling.finish(pipeline, wait)? else { return Ok(false) };
        self.objects.pipelines.insert(pipeline, made);
        self.pipeline_factory.cache.mark_unsaved();
        Ok(true)
    }

    fn create_compute_pipeline(&mut self, pipeline: ComputePipeline, info: &ComputeInfo) -> BackendResult {
        let made = self.pipeline_factory.compute(info, &self.objects)?;
        let replaced = self.objects.compute_pipelines.insert(pipeline, made);
        self.queue.retire(replaced);
        Ok(())
    }

    fn create_window(&mut self, window: Window, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult {
        let presenter = Presenter::get_or_create(&mut self.presenter, &self.gpu)?;
        self.windows.insert(window, VkWindow::new(&self.gpu, presenter, handle, config)?);
        Ok(())
    }

    fn configure_window(&mut self, window: Window, config: WindowConfig) -> BackendResult {
        self.windows[window].configure(config);
        Ok(())
    }

    fn destroy(&mut self, handle: AnyHandle) {
        let objects = &mut self.objects;
        match handle {
            AnyHandle::Buffer(buffer) => self.queue.retire(objects.buffers.remove(buffer)),
            AnyHandle::Texture(texture) => {
                self.queue.retire(self.render_passes.forget(texture));
                self.queue.retire(objects.textures.remove(texture));
            }
            AnyHandle::Sampler(sampler) => drop(objects.samplers.remove(sampler)),
            AnyHandle::Group(group) => self.queue.retire(objects.groups.remove(group)),
            AnyHandle::Pipeline(pipeline) => self.queue.retire(objects.pipelines.remove(pipeline)),
            AnyHandle::ComputePipeline(pipeline) => self.queue.retire(objects.compute_pipelines.remove(pipeline)),
            AnyHandle::Window(window) => drop(self.windows.remove(window)),
            AnyHandle::Readback(readback) => self.queue.retire(self.readbacks.remove(readback)),
        }
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.replay_and_present(submission)
    }

    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult {
        let read = VkReadback::start(&self.gpu, &mut self.queue, &self.objects, source)?;
        self.readbacks.insert(readback, read);
        Ok(())
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        self.readbacks[readback].finish(&mut self.queue, wait)
    }

    fn finish(&mut self) -> BackendResult {
        self.queue.poll(self.queue.newest(), true).map(drop)
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        self.queue.take_timers(finished);
    }

    fn take_messages(&mut self) -> Vec<String> {
        self.gpu.instance.take_messages()
    }

    fn inject(&mut self, fault: Fault) -> bool {
        self.gpu.faults.inject(fault);
        true
    }
}
