//! Chooses a GPU and opens it.

use super::Vulkan;
use crate::caps::{self, DeviceProperties};
use crate::device::{Instance, PhysicalDevice, create_device, describe, usable_devices};
use crate::objects::UniformRing;
use crate::pipeline::PipelineFactory;
use crate::present::Surface;
use crate::queue::Queue;
use std::sync::Arc;
use tercet_renderer_core::Adapter;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenBackend, OpenOptions, Overrides};

/// The GPUs that [`open`] chooses from, fastest first. Empty if there is no loader or driver.
pub fn adapters() -> Vec<Adapter> {
    let overrides = Overrides::default();
    let found = Instance::new(false, &overrides).and_then(|instance| usable_devices(&instance, &overrides));
    found.unwrap_or_default().iter().map(describe).collect()
}

/// Opens the fastest GPU that meets `options`.
pub fn open(options: &OpenOptions) -> Result<OpenBackend, BackendError> {
    let instance = Instance::new(options.validation, &options.overrides)?;
    let physical = choose(&instance, options)?;
    let adapter = describe(&physical);
    let gpu = create_device(instance, physical)?;
    let caps = caps::from_properties(adapter, &DeviceProperties::query(&gpu), gpu.physical.workarounds);
    Ok(OpenBackend::new(Vulkan {
        compiling: Default::default(),
        queue: Queue::new(&gpu)?,
        objects: Default::default(),
        uniforms: UniformRing::new(&gpu, 0)?,
        render_passes: Default::default(),
        pipeline_factory: PipelineFactory::new(&gpu, caps.limits, options.cache.as_deref())?,
        readbacks: Default::default(),
        windows: Default::default(),
        presenter: None,
        indirect: None,
        scratch: Default::default(),
        workers: Default::default(),
        caps,
        gpu,
    }))
}

fn choose(instance: &Arc<Instance>, options: &OpenOptions) -> BackendResult<PhysicalDevice> {
    let mut devices = usable_devices(instance, &options.overrides)?;
    if devices.is_empty() {
        return Err(BackendError::Unsupported("no GPU here has a driver for Vulkan 1.1".into()));
    }
    let names = devices.iter().map(|physical| describe(physical).name).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = &options.adapter {
        devices.retain(|physical| describe(physical).name.to_lowercase().contains(&wanted.to_lowercase()));
        if devices.is_empty() {
            return Err(BackendError::Unsupported(format!("no adapter is named like `{wanted}`; there are: {names}")));
        }
    }
    let Some(window) = &options.window else { return Ok(devices.swap_remove(0)) };
    let surface = Surface::new(instance, window.clone())?;
    let mut reasons = Vec::new();
    for physical in devices {
        match surface.format_for(&physical) {
            Ok(_) => return Ok(physical),
            Err(error) => reasons.push(format!("{}: {error}", describe(&physical).name)),
        }
    }
    Err(BackendError::Unsupported(format!("no adapter can present to the window ({})", reasons.join("; "))))
}
