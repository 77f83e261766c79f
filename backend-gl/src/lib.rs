//! Tercet's OpenGL ES 2, ES 3 and GL 3.3 backends, which in a browser are WebGL 1 and 2.
//!
//! Use them through the `tercet` crate. Everything is drawn offscreen with row 0 at the top, and turned over once to
//! be shown. GL orders its own commands and keeps deleted objects alive, so there is nothing to track between frames.

mod attributes;
mod blit;
mod buffer;
mod cache;
mod calls;
mod caps;
mod clear;
mod context;
mod convert;
mod draw;
mod format;
mod frag_coord;
mod framebuffer;
mod gpu;
mod group;
mod image;
mod indices;
mod link;
mod open;
mod pipeline;
mod precision;
mod program;
mod raster;
mod readback;
mod replay;
mod sampler;
mod state;
mod submit;
mod targets;
mod texture;
mod timer;
mod transfer;
mod trials;
mod uniforms;
mod units;
mod window;

pub use open::{adapters, open};

/// Whether this is WebGL, which has rules of its own.
const WEB: bool = cfg!(target_family = "wasm");
/// Whether the program has `gles2`. If not, testing this leaves its emulations out of the download.
const ES2: bool = cfg!(feature = "gles2");
/// The size of the largest GL buffer, the backend's own included, so that any offset into one fits an `i32`.
const MOST_BYTES: usize = 1 << 30;

use context::Context;
use gpu::Gpu;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{
    AnyHandle, Backend, BackendError, BackendResult, Fault, GroupInfo, Layout, LayoutEntry, PipelineInfo, ReadSource,
    Submission, Table, TexelBox, TimerId, WindowConfig,
};
use tercet_renderer_core::{
    Buffer, BufferDesc, Caps, Group, Pipeline, Readback, Sampler, SamplerDesc, Texture, TextureDesc, Window,
    WindowHandle,
};

/// What passes draw with.
#[derive(Default)]
struct Objects {
    buffers: buffer::Buffers,
    textures: Table<Texture, texture::Texture>,
    samplers: Table<Sampler, sampler::Sampler>,
    layouts: Table<Layout, Vec<LayoutEntry>>,
    groups: Table<Group, group::Group>,
    pipelines: Table<Pipeline, pipeline::Pipeline>,
}

/// Dropping the context frees every GL object.
struct GlBackend {
    caps: Caps,
    gpu: Gpu,
    objects: Objects,
    in_flight: VecDeque<submit::Fence>,
    timers: timer::Timers,
    readbacks: Table<Readback, readback::Readback>,
    windows: Table<Window, window::Window>,
    fault: Option<Fault>,
    lost: bool,
    context: Context,
}

impl GlBackend {
    /// Does `work` with the context current. A lost context stays lost.
    fn enter<T>(&mut self, work: impl FnOnce(&mut Self) -> BackendResult<T>) -> BackendResult<T> {
        let entered = if self.lost { Err(BackendError::DeviceLost) } else { self.context.enter() };
        let result = entered.and_then(|_entered| {
            let result = work(self);
            self.gpu.prepare_for_context_switch();
            // Whatever else fails on a lost context is a consequence.
            if result.is_err() && self.gpu.gl.is_lost() { Err(BackendError::DeviceLost) } else { result }
        });
        self.lost |= matches!(result, Err(BackendError::DeviceLost));
        result
    }

    fn meets(&mut self, fault: Fault) -> bool {
        self.fault.take_if(|due| *due == fault).is_some()
    }

    fn allocate(&mut self, work: impl FnOnce(&mut Self) -> BackendResult) -> BackendResult {
        self.enter(|this| if this.meets(Fault::OutOfMemory) { Err(BackendError::OutOfMemory) } else { work(this) })
    }

    fn delete(&mut self, handle: AnyHandle) {
        let Self { gpu, objects, .. } = self;
        match handle {
            AnyHandle::Buffer(buffer) => objects.buffers.delete(gpu, buffer),
            AnyHandle::Texture(texture) => objects.textures.remove(texture).into_iter().for_each(|it| it.delete(gpu)),
            AnyHandle::Sampler(sampler) => objects.samplers.remove(sampler).into_iter().for_each(|it| it.delete(gpu)),
            AnyHandle::Group(group) => drop(objects.groups.remove(group)),
            AnyHandle::Pipeline(pipeline) => {
                objects.pipelines.remove(pipeline).into_iter().for_each(|it| it.delete(gpu))
            }
            AnyHandle::Readback(read) => self.readbacks.remove(read).into_iter().for_each(|it| it.delete(gpu)),
            AnyHandle::ComputePipeline(_) | AnyHandle::Window(_) => {}
        }
    }
}

impl Backend for GlBackend {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        self.gpu.has.uniform_alignment
    }

    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult {
        self.allocate(|this| this.objects.buffers.create(&mut this.gpu, buffer, desc))
    }

    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.enter(|this| this.objects.buffers.write(&mut this.gpu, buffer, offset as usize, bytes))
    }

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult {
        self.allocate(|this| {
            this.objects.textures.insert(texture, texture::Texture::new(&mut this.gpu, desc)?);
            Ok(())
        })
    }

    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.enter(|this| {
            this.objects.textures[to.texture].write(&mut this.gpu, to, bytes);
            this.gpu.check_natively()
        })
    }

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult {
        self.enter(|this| {
            let created = sampler::Sampler::new(&this.gpu, desc)?;
            this.gpu.check_natively().inspect_err(|_| created.delete(&mut this.gpu))?;
            this.objects.samplers.insert(sampler, created);
            Ok(())
        })
    }

    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult {
        self.objects.layouts.insert(layout, entries.to_vec());
        Ok(())
    }

    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult {
        self.enter(|this| {
            let created = group::Group::new(&this.gpu.has, &this.objects, info);
            this.objects.groups.insert(group, created);
            Ok(())
        })
    }

    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.enter(|Self { gpu, objects, .. }| {
            let created = pipeline::Pipeline::new(gpu, &objects.layouts, info)?.linked(gpu)?;
            objects.pipelines.insert(pipeline, created).into_iter().for_each(|old| old.delete(gpu));
            Ok(())
        })
    }

    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.enter(|Self { gpu, objects, .. }| {
            objects.pipelines.insert(pipeline, pipeline::Pipeline::new(gpu, &objects.layouts, info)?);
            Ok(())
        })
    }

    fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<bool> {
        self.enter(|Self { gpu, objects: Objects { pipelines, .. }, .. }| {
            let ready = wait || !pipelines[pipeline].is_linking(gpu);
            if ready && let Some(started) = pipelines.remove(pipeline) {
                pipelines.insert(pipeline, started.linked(gpu)?);
            }
            Ok(ready)
        })
    }

    fn create_window(&mut self, window: Window, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult {
        self.enter(|this| {
            this.windows.insert(window, window::Window::new(&this.context, handle, config)?);
            Ok(())
        })
    }

    fn configure_window(&mut self, window: Window, config: WindowConfig) -> BackendResult {
        self.enter(|this| this.windows[window].configure(&this.context, config))
    }

    fn destroy(&mut self, handle: AnyHandle) {
        let _ = self.enter(|this| {
            this.delete(handle);
            Ok(())
        });
        // Even a lost context must let go, so that another can take the window.
        if let AnyHandle::Window(window) = handle {
            self.windows.remove(window);
        }
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.enter(|this| {
            let refusals = this.gpu.refusals;
            let result = this.run(submission);
            // The state cache now holds a call as made that the driver has ignored.
            this.lost = this.gpu.refusals != refusals;
            // A browser that runs out of memory takes the context away.
            if !WEB && matches!(result, Err(BackendError::OutOfMemory)) {
                this.forget_copies();
            }
            result
        })
    }

    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult {
        let ReadSource::Texture(area) = source else { return Err(no_storage()) };
        self.enter(|this| {
            let started = readback::Readback::start(&mut this.gpu, &this.objects.textures[area.texture], area)?;
            this.readbacks.insert(readback, started);
            Ok(())
        })
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        self.enter(|this| this.readbacks[readback].finish(&mut this.gpu, wait))
    }

    fn finish(&mut self) -> BackendResult {
        self.enter(|this| {
            this.gpu.gl.finish();
            if this.gpu.gl.is_lost() { Err(BackendError::DeviceLost) } else { this.gpu.check() }
        })
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        if self.timers.is_waiting() {
            let _ = self.enter(|this| {
                this.timers.collect(&this.gpu, finished);
                Ok(())
            });
        }
    }

    fn take_messages(&mut self) -> Vec<String> {
        if self.gpu.messages.is_some() {
            let _ = self.enter(|this| this.gpu.check());
        }
        self.gpu.messages.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn inject(&mut self, fault: Fault) -> bool {
        let possible = matches!(fault, Fault::SurfaceLost | Fault::OutOfMemory | Fault::DeviceLost);
        self.fault = possible.then_some(fault);
        possible
    }
}

fn no_storage() -> BackendError {
    BackendError::Unsupported("it has no compute shaders or storage buffers".into())
}
