//! Tercet's Vulkan backend. Use it through the `tercet` crate.
//!
//! It needs Vulkan 1.1 and one queue. Three rules keep it simple:
//!
//! - Every resource has a resting state in which anything may read it. Whatever writes it waits for earlier work, and
//!   leaves it at rest again, so nothing is tracked between steps (`encoder`).
//! - Every call records into the open submission, so calls take effect in order (`queue`).
//! - Every Vulkan object is destroyed by dropping it, which the queue puts off until the GPU is done with it (`gpu`).

#![cfg(not(target_family = "wasm"))]

mod answers;
mod buffer;
mod builtin;
mod cache;
mod caps;
mod convert;
mod encoder;
mod gpu;
mod group;
mod indirect;
mod instance;
mod memory;
mod open;
mod pipeline;
mod present;
mod queue;
mod readback;
mod replay;
mod sampler;
mod spirv;
mod submit;
mod surface;
mod swapchain;
mod targets;
mod texture;
mod timer;
mod window;
mod workers;

pub use open::{adapters, open};

use gpu::Gpu;
use queue::Retired;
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

/// What commands refer to. Threads share it while they replay.
#[derive(Default)]
struct Objects {
    buffers: Table<Buffer, buffer::VkBuffer>,
    textures: Table<Texture, texture::VkTexture>,
    samplers: sampler::Samplers,
    layouts: Table<Layout, group::VkLayout>,
    groups: Table<Group, group::VkGroup>,
    pipelines: Table<Pipeline, pipeline::VkPipeline>,
    compute_pipelines: Table<ComputePipeline, pipeline::VkPipeline>,
}

struct Vulkan {
    // These two are dropped first: they wait for the compiler and the GPU, after which the rest can go in any order.
    compiling: Background<pipeline::VkPipeline>,
    queue: queue::Queue,
    gpu: Arc<Gpu>,
    caps: Caps,
    objects: Objects,
    uniforms: group::UniformRing,
    targets: targets::TargetCache,
    pipeline_layouts: pipeline::PipelineLayouts,
    /// Stands for the groups that a pipeline skips.
    empty_layout: group::VkLayout,
    cache: cache::PipelineCache,
    readbacks: Table<Readback, readback::VkReadback>,
    windows: Table<Window, window::VkWindow>,
    /// Made with the first window.
    presenter: Option<present::Presenter>,
    /// Made when indirect work first needs it.
    indirect: Option<indirect::Checker>,
    plan: submit::Plan,
    workers: workers::Workers,
}

impl Backend for Vulkan {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        self.gpu.limits().min_uniform_buffer_offset_alignment.clamp(16, 256) as u32
    }

    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult {
        self.add_buffer(buffer, desc)
    }

    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.objects.buffers[buffer].write(&mut self.queue, offset, bytes)
    }

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult {
        self.add_texture(texture, desc)
    }

    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.objects.textures[to.texture].write(&mut self.queue, to, bytes)
    }

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult {
        self.objects.samplers.add(&self.gpu, sampler, desc)
    }

    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult {
        self.objects.layouts.insert(layout, group::VkLayout::new(&self.gpu, entries)?);
        Ok(())
    }

    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult {
        let made = self.objects.make_group(&self.gpu, info, self.uniforms.buffer())?;
        self.objects.groups.insert(group, made);
        Ok(())
    }

    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let made = self.recipe(info)?.compile()?;
        let replaced = self.objects.pipelines.insert(pipeline, made);
        self.queue.retire(replaced.map(Retired::Pipeline));
        Ok(())
    }

    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let recipe = self.recipe(info)?;
        self.compiling.start(pipeline, move || recipe.compile());
        Ok(())
    }

    fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<bool> {
        let Some(made) = self.compiling.finish(pipeline, wait)? else { return Ok(false) };
        self.objects.pipelines.insert(pipeline, made);
        self.cache.for_new_pipeline();
        Ok(true)
    }

    fn create_compute_pipeline(&mut self, pipeline: ComputePipeline, info: &ComputeInfo) -> BackendResult {
        let made = self.make_compute_pipeline(info)?;
        let replaced = self.objects.compute_pipelines.insert(pipeline, made);
        self.queue.retire(replaced.map(Retired::Pipeline));
        Ok(())
    }

    fn create_window(&mut self, window: Window, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult {
        let presenter = present::Presenter::in_slot(&mut self.presenter, &self.gpu)?;
        self.windows.insert(window, window::VkWindow::new(&self.gpu, presenter, handle, config)?);
        Ok(())
    }

    fn configure_window(&mut self, window: Window, config: WindowConfig) -> BackendResult {
        self.windows[window].configure(config);
        Ok(())
    }

    fn destroy(&mut self, handle: AnyHandle) {
        let objects = &mut self.objects;
        match handle {
            AnyHandle::Buffer(buffer) => {
                self.queue.retire(objects.buffers.remove(buffer).map(|buffer| Retired::Buffer(buffer.memory)));
            }
            AnyHandle::Texture(texture) => {
                self.queue.retire(self.targets.forget(texture).map(Retired::Framebuffer));
                self.queue.retire(objects.textures.remove(texture).map(Retired::Texture));
            }
            AnyHandle::Sampler(sampler) => objects.samplers.remove(sampler),
            AnyHandle::Group(group) => self.queue.retire(objects.groups.remove(group).map(Retired::Group)),
            AnyHandle::Pipeline(pipeline) => {
                self.queue.retire(objects.pipelines.remove(pipeline).map(Retired::Pipeline));
            }
            AnyHandle::ComputePipeline(pipeline) => {
                self.queue.retire(objects.compute_pipelines.remove(pipeline).map(Retired::Pipeline));
            }
            AnyHandle::Window(window) => drop(self.windows.remove(window)),
            AnyHandle::Readback(readback) => {
                self.queue.retire(self.readbacks.remove(readback).map(|read| Retired::Buffer(read.memory)));
            }
        }
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.replay_and_present(submission)
    }

    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult {
        let read = readback::VkReadback::start(&self.gpu, &mut self.queue, &self.objects, source)?;
        self.readbacks.insert(readback, read);
        Ok(())
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        self.readbacks[readback].finish(&mut self.queue, wait)
    }

    fn finish(&mut self) -> BackendResult {
        self.queue.wait(self.queue.newest())
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        self.queue.take_timers(finished);
    }

    fn take_messages(&mut self) -> Vec<String> {
        self.gpu.instance.take_messages()
    }

    fn inject(&mut self, fault: Fault) -> bool {
        self.gpu.faults.arm(fault);
        true
    }
}
