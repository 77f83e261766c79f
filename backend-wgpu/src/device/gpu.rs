//! The device and its queue, with wgpu's errors turned from panics into values.

use super::errors::ErrorSink;
use super::upload::{MAX_STAGED_BYTES, Resource, Rows, Uploads};
use super::vulkan::{Messenger, without_source};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use tercet_renderer_core::backend::{BackendResult, Fault, Workarounds};

const SUBMISSIONS_IN_FLIGHT: usize = 4;

/// On Vulkan, wgpu reports strides that attribute offsets cannot reach. Every driver's offsets reach this one.
pub(crate) const MAX_VERTEX_STRIDE: u32 = 2048;

/// Bytes after each vertex buffer. Vulkan's robust access may round a stream down to whole strides, and so lose a last
/// vertex that is shorter.
pub(crate) fn vertex_padding(api: wgpu::Backend) -> u64 {
    if api == wgpu::Backend::Vulkan { MAX_VERTEX_STRIDE.into() } else { 0 }
}

/// wgpu's number for a submission.
pub(crate) type SubmissionIndex = u64;

pub(crate) struct Gpu {
    uploads: RefCell<Uploads>,
    pub queue: wgpu::Queue,
    pub device: wgpu::Device,
    pub adapter: wgpu::Adapter,
    pub instance: wgpu::Instance,
    pub features: wgpu::Features,
    pub limits: wgpu::Limits,
    pub downlevel: wgpu::DownlevelFlags,
    pub vertex_padding: u64,
    pub workarounds: Workarounds,
    pub errors: ErrorSink,
    in_flight: VecDeque<SubmissionIndex>,
    fault: Cell<Option<Fault>>,
    messenger: Option<Messenger>,
}

impl Gpu {
    pub fn new(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        (device, queue): (wgpu::Device, wgpu::Queue),
        errors: ErrorSink,
        messenger: Option<Messenger>,
        workarounds: Workarounds,
    ) -> Self {
        errors.listen_to(&device);
        Self {
            uploads: RefCell::new(Uploads::new(device.clone(), errors.clone())),
            features: device.features(),
            limits: device.limits(),
            downlevel: adapter.get_downlevel_capabilities().flags,
            vertex_padding: vertex_padding(adapter.get_info().backend),
            workarounds,
            device,
            queue,
            adapter,
            instance,
            errors,
            in_flight: VecDeque::new(),
            fault: Cell::new(None),
            messenger,
        }
    }

    pub fn has_immediates(&self) -> bool {
        self.features.contains(wgpu::Features::IMMEDIATES)
    }

    /// Fails if wgpu has reported an error since the last check.
    pub fn check(&self) -> BackendResult {
        self.errors.check()
    }

    /// Passes `value` on unless wgpu has reported an error since the last check.
    pub fn checked<T>(&self, value: T) -> BackendResult<T> {
        self.errors.check().map(|()| value)
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }

    /// Takes effect before the next submission. A failure shows in the next check.
    pub fn write_buffer(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        if cfg!(target_family = "wasm") {
            self.queue.write_buffer(buffer, offset, bytes);
        } else {
            self.uploads.borrow_mut().write_buffer(buffer, offset, bytes);
        }
    }

    /// As `write_buffer`.
    pub fn write_texture(&self, to: wgpu::TexelCopyTextureInfo<'_>, size: wgpu::Extent3d, rows: Rows<'_>) {
        if cfg!(target_family = "wasm") {
            self.queue.write_texture(to, rows.bytes, rows.layout(0, rows.row_bytes), size);
        } else {
            self.uploads.borrow_mut().write_texture(to, size, rows);
        }
    }

    /// Checks a write, and submits the staged writes once they hold too much memory.
    pub fn after_write(&mut self) -> BackendResult {
        self.check()?;
        if self.uploads.get_mut().staged_bytes >= MAX_STAGED_BYTES {
            self.submit(self.encoder())?;
        }
        Ok(())
    }

    /// Frees a resource once the work that uses it has run.
    pub fn destroy(&mut self, resource: Option<Resource>) {
        let Some(resource) = resource else { return };
        // A submission fails if it names a destroyed resource, so the copies go first.
        if self.uploads.get_mut().written.contains(&resource)
            && let Err(error) = self.submit(self.encoder())
        {
            self.errors.fail(error);
        }
        // wgpu waits for the submitted work that uses it.
        match resource {
            Resource::Buffer(buffer) => buffer.destroy(),
            Resource::Texture(texture) => texture.destroy(),
        }
    }

    pub fn shader_module(&self, label: &str, wgsl: Cow<'_, str>) -> wgpu::ShaderModule {
        let source = if self.messenger.is_some() { without_source(wgsl) } else { wgpu::ShaderSource::Wgsl(wgsl) };
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
    }

    /// Returns what to wait on, which a browser never has.
    pub fn submit(&mut self, encoder: wgpu::CommandEncoder) -> BackendResult<Option<SubmissionIndex>> {
        let commands = self.checked(encoder.finish())?;
        let writes = self.uploads.get_mut().finish();
        let submission = self.send(writes, commands);
        self.uploads.get_mut().recall();
        self.in_flight.extend(submission);
        if self.in_flight.len() > SUBMISSIONS_IN_FLIGHT {
            let oldest = self.in_flight.pop_front();
            self.wait(oldest)?;
        }
        self.checked(submission)
    }

    pub fn finish(&mut self) -> BackendResult {
        let last = self.submit(self.encoder())?;
        self.in_flight.clear();
        self.wait(last)
    }

    /// Runs the callbacks of finished work, after waiting for `submission` if there is one.
    pub fn wait(&self, submission: Option<SubmissionIndex>) -> BackendResult {
        self.check()?;
        let polled = self.poll(submission);
        self.check().and(polled)
    }

    pub fn inject(&self, fault: Fault) {
        if fault == Fault::DeviceLost {
            self.device.destroy();
            self.errors.lose_device();
        } else {
            self.fault.set(Some(fault));
        }
    }

    /// Whether `fault` was injected and has not happened yet.
    pub fn take_fault(&self, fault: Fault) -> bool {
        let is_injected = self.fault.get() == Some(fault);
        if is_injected {
            self.fault.set(None);
        }
        is_injected
    }
}

/// wgpu's `poll` panics if it is the first to meet a lost device, and a program may abort on a panic. wgpu-core's
/// returns the error, and takes the numbers that its own `submit` gives.
#[cfg(not(target_family = "wasm"))]
impl Gpu {
    fn send(&self, writes: Option<wgpu::CommandBuffer>, commands: wgpu::CommandBuffer) -> Option<SubmissionIndex> {
        let (queue, commands) = (self.queue.as_core()?, commands.as_core()?);
        match writes.and_then(|writes| writes.as_core()) {
            Some(writes) => queue.submit(&[writes, commands]),
            None => queue.submit(&[commands]),
        }
    }

    fn poll(&self, submission: Option<SubmissionIndex>) -> BackendResult {
        let poll = match submission {
            Some(_) => wgpu::wgt::PollType::Wait { submission_index: submission, timeout: None },
            None => wgpu::wgt::PollType::Poll,
        };
        let polled = self.device.as_core().map(|device| device.poll(poll)).transpose();
        polled.map(drop).map_err(|error| tercet_renderer_core::backend::BackendError::Driver(error.to_string()))
    }
}

/// A browser stages writes and runs callbacks by itself.
#[cfg(target_family = "wasm")]
impl Gpu {
    fn send(&self, _writes: Option<wgpu::CommandBuffer>, commands: wgpu::CommandBuffer) -> Option<SubmissionIndex> {
        self.queue.submit([commands]);
        None
    }

    fn poll(&self, _submission: Option<SubmissionIndex>) -> BackendResult {
        Ok(())
    }
}

/// A browser would otherwise hold the GPU's memory until its collector comes.
#[cfg(target_family = "wasm")]
impl Drop for Gpu {
    fn drop(&mut self) {
        self.device.destroy();
    }
}
