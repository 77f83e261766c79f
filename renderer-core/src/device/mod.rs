//! The device: the one owner of a backend and of every resource made with it.

mod background;
mod buffers;
mod decoded;
mod held;
mod pipelines;
mod readback;
mod recover;
mod submit;
mod textures;
mod windows;

pub use held::Held;
pub use recover::Recovery;

use crate::backend::{AnyHandle, Backend, BackendError, BackendResult, Fault, OpenBackend};
use crate::error::Checked;
use crate::resources::{Pool, Resources};
use crate::validate::commands::Discards;
use crate::{
    Buffer, Caps, ComputePipeline, Error, ErrorKind, Group, Label, Pipeline, Readback, Sampler, Stats, Texture, Window,
};
use std::collections::HashMap;
use std::sync::Arc;
use tercet_shader_types::Material;

/// A GPU behind one backend. It stays on the thread that opened it; its passes can go anywhere.
///
/// Calls take effect in order: a write is seen by later submissions and not by earlier ones. Only the methods that say
/// so wait for the GPU.
pub struct Device {
    driver: Driver,
    resources: Resources,
    /// Each with the bits of its channels, if the backend gives RGBA8 for a packed format.
    readbacks: Pool<Readback, (Label, Option<[u32; 4]>)>,
    discards: Discards,
    /// Each material that hot reload has replaced, and what stands for it now.
    replacements: Vec<(Arc<Material>, Arc<Material>)>,
    queue: submit::Queue,
    /// Holds packed values on their way to a buffer.
    staging: Vec<u8>,
    /// Holds 16-bit indices while they are padded to whole words.
    index_staging: Vec<u8>,
    stats: Stats,
}

/// A backend, its capabilities as the device's profile leaves them, and the pipelines that it has started.
struct Driver {
    backend: OpenBackend,
    caps: Caps,
    held: Option<Held>,
    pending: HashMap<Pipeline, background::Pending>,
}

impl Driver {
    fn new(backend: OpenBackend, held: Option<Held>) -> Self {
        let mut caps = backend.caps().clone();
        decoded::add_formats(&mut caps);
        if let Some(held) = held {
            (held.restrict)(&mut caps, held.profile);
        }
        Self { backend, caps, held, pending: HashMap::new() }
    }

    /// Calls the backend, and gives its error this label.
    fn call<T>(&mut self, label: &str, call: impl FnOnce(&mut dyn Backend) -> BackendResult<T>) -> Checked<T> {
        call(self.backend.get()).map_err(|error| self.error(label, error))
    }

    fn error(&self, label: &str, error: BackendError) -> ErrorKind {
        error.into_kind(label, self.caps.backend())
    }
}

/// Any handle that [`Device::destroy`] takes.
pub trait Resource: Copy {
    #[doc(hidden)]
    fn erased(self) -> AnyHandle;
}

macro_rules! resources {
    ($($name:ident),*) => {$(
        impl Resource for $name {
            fn erased(self) -> AnyHandle {
                AnyHandle::$name(self)
            }
        }
    )*};
}

resources!(Buffer, Texture, Sampler, Group, Pipeline, ComputePipeline, Window, Readback);

impl Device {
    #[doc(hidden)]
    pub fn new(backend: OpenBackend, held: Option<Held>) -> Self {
        Self {
            driver: Driver::new(backend, held),
            resources: Resources::default(),
            readbacks: Pool::default(),
            discards: Discards::default(),
            replacements: Vec::new(),
            queue: submit::Queue::default(),
            staging: Vec::new(),
            index_staging: Vec::new(),
            stats: Stats::default(),
        }
    }

    /// Its backend and adapter, and what it can do.
    pub fn caps(&self) -> &Caps {
        &self.driver.caps
    }

    /// Frees a resource once submitted work is done with it. Its handle, and any group that holds it, go stale now.
    ///
    /// Dropping the device frees everything.
    #[track_caller]
    pub fn destroy(&mut self, resource: impl Resource) -> Result<(), Error> {
        Ok(self.destroy_any(resource.erased())?)
    }

    fn destroy_any(&mut self, handle: AnyHandle) -> Checked {
        let resources = &mut self.resources;
        match handle {
            AnyHandle::Buffer(buffer) => drop(resources.buffers.remove(buffer)?),
            AnyHandle::Sampler(sampler) => drop(resources.samplers.remove(sampler)?),
            AnyHandle::Group(group) => drop(resources.groups.remove(group)?),
            AnyHandle::Pipeline(pipeline) => {
                resources.pipelines.remove(pipeline)?;
                // The backend must have nothing under way for it, whether or not it compiles.
                _ = self.driver.finish_pipeline(pipeline, true);
                self.driver.pending.remove(&pipeline);
            }
            AnyHandle::ComputePipeline(pipeline) => drop(resources.compute_pipelines.remove(pipeline)?),
            AnyHandle::Readback(readback) => drop(self.readbacks.remove(readback)?),
            AnyHandle::Window(window) => return self.destroy_window(window),
            AnyHandle::Texture(texture) => {
                resources.textures.remove(texture)?;
                self.discards.forget_levels(texture, 0..u32::MAX);
            }
        }
        self.driver.backend.get().destroy(handle);
        Ok(())
    }

    /// Waits until all submitted work is done. Not possible in a browser.
    #[track_caller]
    pub fn finish(&mut self) -> Result<(), Error> {
        Ok(self.driver.call("finish", |backend| backend.finish())?)
    }

    /// What the API's own validation has said since the last call, on a device opened with it.
    ///
    /// Any message is a fault in Tercet or in the driver.
    pub fn take_validation_messages(&mut self) -> Vec<String> {
        self.driver.backend.get().take_messages()
    }

    #[doc(hidden)]
    pub fn inject(&mut self, fault: Fault) -> bool {
        self.driver.backend.get().inject(fault)
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Device").field("adapter", &self.caps().adapter).finish_non_exhaustive()
    }
}
