//! What a graphics API must provide. A contract with the backend crates, not public API.
//!
//! Each backend crate also exports `open(&OpenOptions) -> BackendResult<OpenBackend>` (`async` for wgpu;
//! for GL with the `BackendKind` first) and `adapters()`, with the same leading argument.
#![allow(missing_docs)]

mod background;
mod commands;
mod depth_ranges;
mod driver_lock;
pub mod host_memory;
mod info;
pub mod null;
pub mod rgba8;
mod slice_map;
mod sorting;
mod table;

pub use crate::format::level_size;
pub use crate::handle::{Handle, Layout};
pub use crate::workarounds::{Overrides, Probe, Workarounds};
pub use background::Background;
pub use commands::*;
pub use depth_ranges::*;
pub use driver_lock::DriverLock;
pub use info::*;
pub use slice_map::SliceMap;
pub use sorting::sort_short;
pub use table::Table;

use crate::error::owned;
use crate::{
    BackendKind, Buffer, BufferDesc, Caps, ComputePipeline, ErrorKind, Group, Pipeline, PresentMode, Readback, Sampler,
    SamplerDesc, Texture, TextureDesc, Window, WindowHandle,
};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Default)]
pub struct OpenOptions {
    /// The first window, so that the backend can pick an adapter and display that present to it. It is not yet
    /// attached: `create_window` follows. With none, the backend needs no display.
    pub window: Option<Arc<dyn WindowHandle>>,
    /// Part of an adapter's name, in any case. Without it, take the first by `AdapterKind`.
    pub adapter: Option<String>,
    /// Turns on the API's own validation, with Vulkan's synchronisation checks, for `take_messages`. Opening fails if
    /// that cannot be had.
    pub validation: bool,
    /// Use no GL extension, and only WebGPU's default features.
    pub no_extensions: bool,
    /// Accept a GPU whose fragment stages have 16-bit floats.
    pub half_precision: bool,
    /// Have `gles2` behave as such a GPU does, on any.
    pub simulate_half_precision: bool,
    /// A folder for compiled pipelines.
    pub cache: Option<PathBuf>,
    /// From `TERCET_DRIVER`.
    pub overrides: Overrides,
}

/// What only the driver or the backend can know. The core adds the label, the backend's name and the caller's line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BackendError {
    /// Cannot be done or emulated here. The text says why and what to do instead. Nothing was changed or drawn.
    #[error("{0}")]
    Unsupported(String),
    #[error("out of memory")]
    OutOfMemory,
    #[error("the device was lost")]
    DeviceLost,
    /// The window's surface is gone and could not be made again.
    #[error("the window's surface was lost")]
    SurfaceLost,
    /// Any other failure, in the driver's words.
    #[error("{0}")]
    Driver(String),
    /// From `submit` only: a step cannot be done, and no step has run.
    #[error("{}", .0.cause)]
    Refused(Box<Refusal>),
}

impl BackendError {
    #[cold]
    pub(crate) fn into_kind(self, label: &str, backend: BackendKind) -> ErrorKind {
        match self {
            Self::Unsupported(reason) => ErrorKind::Unsupported { label: owned(label), backend, reason },
            Self::OutOfMemory => ErrorKind::OutOfMemory { label: owned(label), backend },
            Self::DeviceLost => ErrorKind::DeviceLost,
            Self::SurfaceLost => ErrorKind::SurfaceLost,
            Self::Driver(message) => ErrorKind::Driver { label: owned(label), backend, message },
            Self::Refused(refusal) => refusal.cause.into_kind(label, backend),
        }
    }
}

/// Which part of a submission a backend refused, so that the core can give its line and label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// An index into `Submission::steps`.
    pub step: usize,
    /// The pipeline, and an index into the step's `Commands::draws`. `None` if the step itself is at fault.
    pub draw: Option<(Pipeline, u32)>,
    pub cause: BackendError,
}

pub type BackendResult<T = ()> = Result<T, BackendError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnyHandle {
    Buffer(Buffer),
    Texture(Texture),
    Sampler(Sampler),
    Group(Group),
    Pipeline(Pipeline),
    ComputePipeline(ComputePipeline),
    Window(Window),
    Readback(Readback),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowConfig {
    /// Never zero. The surface may insist on another size.
    pub size: [u32; 2],
    pub present_mode: PresentMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadSource {
    /// A colour texture of one sample, not compressed. Rows come back packed, top first, in the texture's format.
    Texture(TexelBox),
    /// A buffer with storage use; the core answers for the others. Both numbers are multiples of 4.
    Buffer { buffer: Buffer, offset: u64, size: u64 },
}

/// A failure for tests to provoke, once, at the next place where it can happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    OutOfDateAtAcquire,
    OutOfDateAtPresent,
    SuboptimalAtAcquire,
    SuboptimalAtPresent,
    SurfaceLost,
    OutOfMemory,
    DeviceLost,
}

/// A graphics API. The core has validated every argument, against `caps` too.
///
/// Backends rely on that for soundness, so they hand themselves out only inside an [`OpenBackend`].
///
/// Calls take effect in the order in which they are made: a write is seen by later submissions and reads and not by
/// earlier ones, and none waits for the GPU to go idle. New buffers and textures read as zeros.
pub trait Backend {
    fn caps(&self) -> &Caps;

    /// What the offsets of recorded uniforms must be multiples of: a power of two from 16 to 256.
    fn uniform_alignment(&self) -> u32;

    /// `desc.size` is a multiple of 16 and not zero.
    fn create_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> BackendResult;
    /// `offset` and the length are multiples of 4, and the length is not zero.
    fn write_buffer(&mut self, buffer: Buffer, offset: u64, bytes: &[u8]) -> BackendResult;

    fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> BackendResult;
    /// Rows are packed, top first. Never a depth or multisampled texture.
    fn write_texture(&mut self, to: TexelBox, bytes: &[u8]) -> BackendResult;

    fn create_sampler(&mut self, sampler: Sampler, desc: &SamplerDesc) -> BackendResult;
    /// `entries` rise by binding number. Every stage sees each, but the vertex stage no writable storage.
    ///
    /// A group may be bound for a pipeline of another layout, if the two differ only in which float textures are
    /// filtered and which samplers may filter. What the pipeline uses of the group then suits the pipeline's layout.
    fn create_layout(&mut self, layout: Layout, entries: &[LayoutEntry]) -> BackendResult;
    fn create_group(&mut self, group: Group, info: &GroupInfo) -> BackendResult;
    /// If the slot is in use, as in hot reload, success replaces the old pipeline and failure keeps it.
    fn create_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult;
    /// Like `create_pipeline` in an empty slot, but may return while the driver compiles. Nothing else is done with
    /// the slot until `finish_pipeline` has returned `true` or failed.
    fn start_pipeline(&mut self, pipeline: Pipeline, info: &PipelineInfo) -> BackendResult {
        self.create_pipeline(pipeline, info)
    }
    /// Whether a started pipeline is ready, which with `wait` it will be. Failure leaves the slot empty.
    fn finish_pipeline(&mut self, _pipeline: Pipeline, _wait: bool) -> BackendResult<bool> {
        Ok(true)
    }
    /// Whether a driver that judges pipelines after they are made, as a browser does, has accepted this one yet. It can
    /// be drawn with before. Once it has failed, `submit` refuses it.
    fn is_pipeline_accepted(&mut self, _pipeline: Pipeline) -> BackendResult<bool> {
        Ok(true)
    }
    /// Replaces as `create_pipeline` does.
    fn create_compute_pipeline(&mut self, _pipeline: ComputePipeline, _info: &ComputeInfo) -> BackendResult {
        Err(BackendError::Unsupported("it has no compute shaders".into()))
    }

    /// Keeps `handle` alive for as long as the surface exists.
    fn create_window(&mut self, window: Window, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult;
    fn configure_window(&mut self, window: Window, config: WindowConfig) -> BackendResult;

    /// The slot may be reused at once; the object must outlive the submitted work that uses it. A group that names a
    /// destroyed resource is never bound again. A window's surface is gone when this returns.
    fn destroy(&mut self, handle: AnyHandle);

    /// Replays the steps in order, then presents. Blocks only to keep a few submissions, and two presents, in flight.
    /// An out-of-date or suboptimal swapchain is the backend's to handle. What it cannot do is `Refused` before any step
    /// runs.
    fn submit(&mut self, submission: Submission<'_>) -> BackendResult;
    /// Whether the last submission, which presented `window`, drew into its surface and left its texture alone.
    fn drew_directly(&self, _window: Window) -> bool {
        false
    }

    /// Starts a copy to the CPU of the source as it is after all earlier calls.
    fn start_read(&mut self, readback: Readback, source: ReadSource) -> BackendResult;
    /// The bytes, once they have arrived, which with `wait` they will have. `destroy` follows.
    fn finish_read(&mut self, readback: Readback, wait: bool) -> BackendResult<Option<Vec<u8>>>;

    /// Waits for all submitted work.
    fn finish(&mut self) -> BackendResult;

    /// Appends the timed passes that have ended since the last call, without waiting. `None` is a lost measurement.
    fn take_timers(&mut self, _finished: &mut Vec<(TimerId, Option<Duration>)>) {}

    /// Errors and warnings from the API's validation since the last call.
    fn take_messages(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Returns whether this backend can meet such a fault.
    fn inject(&mut self, _fault: Fault) -> bool {
        false
    }
}

/// A backend that only the core can call, and that closes under the [`DriverLock`].
pub struct OpenBackend {
    backend: Box<dyn Backend>,
    /// Declared last, so that it outlasts the backend.
    closing: Option<DriverLock>,
}

impl OpenBackend {
    pub fn new(backend: impl Backend + 'static) -> Self {
        Self { backend: Box::new(backend), closing: None }
    }

    pub fn caps(&self) -> &Caps {
        self.backend.caps()
    }

    pub(crate) fn get(&mut self) -> &mut dyn Backend {
        &mut *self.backend
    }
}

impl Drop for OpenBackend {
    fn drop(&mut self) {
        self.closing = Some(DriverLock::acquire());
    }
}
