//! The `Backend` trait, as calls into the layers below.

mod open;
mod submit;

pub use open::{adapters, open};

use crate::device::upload::Resource;
use crate::device::{ErrorScopes, Gpu, Unjudged, Verdicts};
use crate::objects::{self, Objects, buffer};
use crate::replay::{Blitter, Scratch, Timers};
use crate::window;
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

struct WgpuBackend {
    #[cfg(not(target_family = "wasm"))]
    compiling: tercet_renderer_core::backend::Background<objects::Pipeline>,
    caps: Caps,
    objects: Objects,
    windows: Table<Window, window::Window>,
    readbacks: Table<Readback, objects::Readback>,
    scratch: Scratch,
    blitter: Blitter,
    timers: Timers,
    verdicts: Verdicts,
    unjudged: Unjudged,
    gpu: Gpu,
}

impl WgpuBackend {
    fn fail_if_injected(&self) -> BackendResult {
        if self.gpu.take_fault(Fault::OutOfMemory) { Err(BackendError::OutOfMemory) } else { Ok(()) }
    }

    /// Fails if the device is lost, or if a browser has refused something since the program last heard.
    fn check_earlier_calls(&mut self) -> BackendResult {
        self.unjudged.poll(&self.gpu.errors);
        self.gpu.check()?;
        // A refused pipeline comes first, since what else the browser says may follow from it.
        let late = self.gpu.errors.check_late();
        self.verdicts.check_news().and(late)
    }
}

impl Backend for WgpuBackend {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        self.objects.page.alignment
    }

    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult {
        self.fail_if_injected()?;
        self.objects.buffers.insert(buffer, self.gpu.checked(buffer::create(&self.gpu, desc))?);
        Ok(())
    }

    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.gpu.write_buffer(&self.objects.buffers[buffer], offset, bytes);
        self.gpu.after_write()
    }

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult {
        self.fail_if_injected()?;
        let created = objects::Texture::new(&self.gpu, desc, self.caps.format(desc.format));
        self.objects.textures.insert(texture, self.gpu.checked(created)?);
        Ok(())
    }

    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.objects.textures[to.texture].write(&mut self.gpu, to, bytes)
    }

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult {
        self.objects.samplers.insert(sampler, self.gpu.checked(objects::create_sampler(&self.gpu, desc))?);
        Ok(())
    }

    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult {
        let created = objects::Layout::new(&self.gpu, entries)?;
        self.objects.layouts.insert(layout, Rc::new(self.gpu.checked(created)?));
        Ok(())
    }

    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult {
        let created = self.objects.build_group(&self.gpu, &self.caps, info);
        self.objects.groups.insert(group, self.gpu.checked(created)?);
        Ok(())
    }

    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let scopes = ErrorScopes::push(&self.gpu.device);
        let created = self.objects.pipeline_builder(&self.gpu, info)?.build(&self.gpu.device);
        self.objects.pipelines.insert(pipeline, self.gpu.checked(created)?);
        self.verdicts.expect(AnyHandle::Pipeline(pipeline), &info.label, scopes);
        Ok(())
    }

    fn is_pipeline_accepted(&mut self, pipeline: Pipeline) -> BackendResult<bool> {
        self.verdicts.is_accepted(AnyHandle::Pipeline(pipeline))
    }

    #[cfg(not(target_family = "wasm"))]
    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        let builder = self.objects.pipeline_builder(&self.gpu, info)?;
        let device = self.gpu.device.clone();
        self.compiling.start(pipeline, move || builder.build_on_any_thread(&device));
        Ok(())
    }

    #[cfg(not(target_family = "wasm"))]
    fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<bool> {
        let Some(made) = self.compiling.finish(pipeline, wait)? else { return Ok(false) };
        self.objects.pipelines.insert(pipeline, made);
        Ok(true)
    }

    fn create_compute_pipeline(&mut self, pipeline: ComputePipeline, info: &ComputeInfo) -> BackendResult {
        let scopes = ErrorScopes::push(&self.gpu.device);
        let created = self.objects.build_compute_pipeline(&self.gpu, info)?;
        self.objects.compute_pipelines.insert(pipeline, self.gpu.checked(created)?);
        self.verdicts.expect(AnyHandle::ComputePipeline(pipeline), &info.label, scopes);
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
        self.verdicts.forget(handle);
        match handle {
            // Dropping would not free them while a group still names them.
            AnyHandle::Buffer(buffer) => self.gpu.destroy(self.objects.buffers.remove(buffer).map(Resource::Buffer)),
            AnyHandle::Texture(texture) => {
                self.gpu.destroy(self.objects.textures.remove(texture).map(|gone| Resource::Texture(gone.raw)));
            }
            AnyHandle::Sampler(sampler) => drop(self.objects.samplers.remove(sampler)),
            AnyHandle::Group(group) => drop(self.objects.groups.remove(group)),
            AnyHandle::Pipeline(pipeline) => drop(self.objects.pipelines.remove(pipeline)),
            AnyHandle::ComputePipeline(pipeline) => drop(self.objects.compute_pipelines.remove(pipeline)),
            AnyHandle::Readback(readback) => drop(self.readbacks.remove(readback)),
            AnyHandle::Window(window) => {
                // Submitted frames hold on to the surface. A failure here shows again in the next call.
                let _ = self.gpu.finish();
                self.windows.remove(window);
            }
        }
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.check_and_run(submission)
    }

    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult {
        let started = objects::Readback::start(&mut self.gpu, &self.objects, source)?;
        self.readbacks.insert(readback, started);
        self.unjudged.add_read(readback);
        Ok(())
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        self.unjudged.poll(&self.gpu.errors);
        if self.unjudged.holds_back(readback) {
            return self.gpu.checked(None);
        }
        let bytes = self.readbacks[readback].bytes(&self.gpu, wait);
        self.check_earlier_calls().and(bytes)
    }

    fn finish(&mut self) -> BackendResult {
        self.gpu.finish()
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        self.timers.collect(&self.gpu, finished);
    }

    fn take_messages(&mut self) -> Vec<String> {
        self.gpu.errors.take_messages()
    }

    fn inject(&mut self, fault: Fault) -> bool {
        self.gpu.inject(fault);
        true
    }
}
