//! The `Backend` trait. Each call makes the context current, and hands the work to a layer below.

use crate::api::context::Context;
use crate::api::{Gl, WEB};
use crate::emulation::sampling;
use crate::replay::{self, Layers, Queue};
use crate::resources::window;
use crate::transfer::{TransferCache, readback};
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{
    AnyHandle, Backend, BackendError, BackendResult, Fault, GroupInfo, Layout, LayoutEntry, PipelineInfo, ReadSource,
    Submission, Table, TexelBox, TimerId, WindowConfig,
};
use tercet_renderer_core::{
    Buffer, BufferDesc, Caps, Group, Pipeline, Readback, Sampler, SamplerDesc, Texture, TextureDesc, Window,
    WindowHandle, Workaround,
};

pub(crate) struct GlBackend {
    caps: Caps,
    layers: Layers,
    queue: Queue,
    readbacks: Table<Readback, readback::Readback>,
    windows: Table<Window, window::Window>,
    /// One that a test has injected.
    fault: Option<Fault>,
    is_lost: bool,
    /// Dropping it frees every GL object, so it comes last.
    context: Context,
}

impl GlBackend {
    pub fn new(context: Context, gl: Gl, transfers: TransferCache, caps: Caps) -> Self {
        let (vertex_arrays, emulations, resources) = Default::default();
        let layers = Layers { gl, vertex_arrays, transfers, emulations, resources };
        let (queue, readbacks, windows) = Default::default();
        Self { caps, layers, queue, readbacks, windows, fault: None, is_lost: false, context }
    }

    /// Does `work` with the context current. A lost context stays lost.
    fn enter<T>(&mut self, work: impl FnOnce(&mut Self) -> BackendResult<T>) -> BackendResult<T> {
        if self.is_lost {
            return Err(BackendError::DeviceLost);
        }
        let result = self.context.enter().and_then(|_current| {
            let result = work(self);
            let gl = &mut self.layers.gl;
            gl.bindings.prepare_for_context_switch();
            // Whatever else fails on a lost context is a consequence.
            if result.is_err() && gl.is_lost() { Err(BackendError::DeviceLost) } else { result }
        });
        self.is_lost |= matches!(result, Err(BackendError::DeviceLost));
        result
    }

    fn take_fault(&mut self, fault: Fault) -> bool {
        self.fault.take_if(|injected| *injected == fault).is_some()
    }

    fn allocate(&mut self, work: impl FnOnce(&mut Layers) -> BackendResult) -> BackendResult {
        self.enter(|this| match this.take_fault(Fault::OutOfMemory) {
            true => Err(BackendError::OutOfMemory),
            false => work(&mut this.layers),
        })
    }

    fn delete(&mut self, handle: AnyHandle) -> Option<()> {
        let Layers { gl, vertex_arrays, transfers, emulations, resources } = &mut self.layers;
        match handle {
            AnyHandle::Buffer(buffer) => {
                vertex_arrays.remove_buffer(gl, buffer);
                emulations.attributes.remove_buffer(gl, buffer);
                emulations.attribute_ranges.remove_buffer(buffer);
                resources.buffers.delete(gl, buffer);
            }
            AnyHandle::Texture(texture) => {
                let texture = resources.textures.remove(texture)?;
                for image in texture.shadow_copies.into_iter().map(|copy| copy.image).chain([texture.primary]) {
                    transfers.framebuffers.delete_image(gl, image);
                }
            }
            AnyHandle::Sampler(sampler) => gl.bindings.delete_sampler(resources.samplers.remove(sampler)?.name?),
            AnyHandle::Group(group) => drop(resources.groups.remove(group)),
            AnyHandle::Pipeline(pipeline) => resources.pipelines.remove(pipeline)?.delete(gl),
            AnyHandle::Readback(readback) => self.readbacks.remove(readback)?.delete(&mut transfers.with(gl)),
            AnyHandle::ComputePipeline(_) | AnyHandle::Window(_) => {}
        }
        Some(())
    }

    fn run_and_present(&mut self, submission: Submission) -> BackendResult {
        for present in submission.presents {
            if self.take_fault(Fault::SurfaceLost) {
                self.windows[present.window].lose_surface();
            }
        }
        self.queue.run(&mut self.layers, &mut self.windows, submission)?;
        for present in submission.presents {
            let Layers { gl, transfers, resources, .. } = &mut self.layers;
            let image = &resources.textures[present.texture].primary;
            self.windows[present.window].present(gl, &mut transfers.blitter, &self.context, image)?;
        }
        self.queue.end(&mut self.layers)?;
        if submission.presents.is_empty() { Ok(()) } else { self.layers.gl.errors.check_unless_web() }
    }
}

impl Backend for GlBackend {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn uniform_alignment(&self) -> u32 {
        self.layers.gl.abilities.uniform_alignment
    }

    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult {
        self.allocate(|Layers { gl, vertex_arrays, resources, .. }| {
            vertex_arrays.add_buffer(buffer);
            resources.create_buffer(gl, buffer, desc)
        })
    }

    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult {
        self.enter(|Self { layers, .. }| layers.resources.buffers.write(&mut layers.gl, buffer, offset as usize, bytes))
    }

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult {
        self.allocate(|Layers { gl, transfers, resources, .. }| {
            resources.create_texture(&mut transfers.with(gl), texture, desc)
        })
    }

    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.enter(|Self { layers: Layers { gl, resources, .. }, .. }| {
            resources.textures[to.texture].write(gl, to, bytes)?;
            gl.errors.check_unless_web()
        })
    }

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult {
        self.enter(|Self { layers: Layers { gl, resources, .. }, .. }| {
            resources.samplers.insert(sampler, sampling::Sampler::new(gl, desc)?);
            Ok(())
        })
    }

    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult {
        self.layers.resources.layouts.insert(layout, entries.to_vec());
        Ok(())
    }

    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult {
        self.enter(|Self { layers: Layers { gl, resources, .. }, .. }| {
            resources.create_group(gl, group, info);
            Ok(())
        })
    }

    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.enter(|Self { layers: Layers { gl, vertex_arrays, resources, .. }, .. }| {
            let created = resources.start_pipeline(gl, vertex_arrays, info)?.finish(gl)?;
            if let Some(replaced) = resources.pipelines.insert(pipeline, created) {
                replaced.delete(gl);
            }
            Ok(())
        })
    }

    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.enter(|Self { layers: Layers { gl, vertex_arrays, resources, .. }, .. }| {
            let started = resources.start_pipeline(gl, vertex_arrays, info)?;
            resources.pipelines.insert(pipeline, started);
            Ok(())
        })
    }

    fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<bool> {
        self.enter(|Self { layers: Layers { gl, resources, .. }, .. }| {
            let is_ready = wait || !resources.pipelines[pipeline].is_linking(gl);
            if is_ready && let Some(started) = resources.pipelines.remove(pipeline) {
                resources.pipelines.insert(pipeline, started.finish(gl)?);
            }
            Ok(is_ready)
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

    fn drew_directly(&self, window: Window) -> bool {
        self.windows[window].is_direct
    }

    fn destroy(&mut self, handle: AnyHandle) {
        let _ = self.enter(|this| Ok(this.delete(handle)));
        // Even a lost context must let go, so that another can take the window.
        if let AnyHandle::Window(window) = handle {
            self.windows.remove(window);
        }
    }

    fn submit(&mut self, submission: Submission<'_>) -> BackendResult {
        self.enter(|this| {
            if this.take_fault(Fault::DeviceLost) || this.layers.gl.is_lost() {
                return Err(BackendError::DeviceLost);
            }
            replay::prepare(&mut this.layers, submission)?;
            let errors_before = this.layers.gl.errors.count;
            let result = this.run_and_present(submission);
            // After a GL error in a step, the state cache holds a call as made that the driver has ignored.
            this.is_lost = this.layers.gl.errors.count != errors_before;
            // One of the copies that a frame makes may be what ran out of memory. A browser takes the context away.
            if !WEB && result == Err(BackendError::OutOfMemory) {
                this.layers.emulations.indices.forget();
                for copy in this.layers.resources.textures.values_mut().flat_map(|texture| &texture.shadow_copies) {
                    copy.version.set(0);
                }
            }
            result
        })
    }

    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult {
        let ReadSource::Texture(area) = source else { unreachable!("`Caps` has no storage") };
        self.enter(|Self { layers: Layers { gl, transfers, resources, .. }, readbacks, .. }| {
            let texture = &resources.textures[area.texture];
            readbacks.insert(readback, readback::Readback::start(&mut transfers.with(gl), texture, area)?);
            Ok(())
        })
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        self.enter(|Self { layers, readbacks, .. }| {
            readbacks[readback].finish(&mut layers.transfers.with(&mut layers.gl), wait)
        })
    }

    fn finish(&mut self) -> BackendResult {
        self.enter(|Self { layers: Layers { gl, .. }, .. }| {
            if !gl.abilities.needs(Workaround::NoGpu) {
                gl.calls.finish();
            }
            if gl.is_lost() { Err(BackendError::DeviceLost) } else { gl.errors.check() }
        })
    }

    fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        if self.queue.timers.is_waiting() {
            let _ = self.enter(|this| {
                this.queue.timers.collect(&this.layers.gl, finished);
                Ok(())
            });
        }
    }

    fn take_messages(&mut self) -> Vec<String> {
        if self.layers.gl.errors.messages.is_some() {
            let _ = self.enter(|this| this.layers.gl.errors.check());
        }
        self.layers.gl.errors.messages.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn inject(&mut self, fault: Fault) -> bool {
        let is_possible = matches!(fault, Fault::SurfaceLost | Fault::OutOfMemory | Fault::DeviceLost);
        self.fault = is_possible.then_some(fault);
        is_possible
    }
}
