//! Choosing an adapter and opening a device on it.

use super::WgpuBackend;
use crate::device::vulkan::Messenger;
use crate::device::{ErrorSink, Gpu};
use crate::objects::Objects;
use crate::{caps, window};
use tercet_renderer_core::backend::{
    BackendError, BackendResult, MAX_WORKGROUPS, OpenBackend, OpenOptions, Workarounds,
};
use tercet_renderer_core::{Adapter, MAX_IMMEDIATE_SIZE};
use wgpu::{Features, InstanceFlags};

/// Not wgpu's GL: its shaders get some WGSL wrong, and Tercet has GL backends of its own.
const APIS: wgpu::Backends = wgpu::Backends::PRIMARY;

const OPTIONAL_FEATURES: Features = Features::IMMEDIATES
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::INDIRECT_FIRST_INSTANCE)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::FLOAT32_BLENDABLE)
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::TEXTURE_COMPRESSION_BC)
    .union(Features::TEXTURE_COMPRESSION_ETC2)
    .union(Features::TEXTURE_COMPRESSION_ASTC);

/// Keeps the Vulkan drivers loaded. Once NVIDIA's is unloaded, any thread that has used it crashes as it ends.
#[cfg(target_os = "linux")]
static KEEP_ALIVE: std::sync::OnceLock<wgpu::Instance> = std::sync::OnceLock::new();

/// The adapters that wgpu finds, best first. A browser cannot wait for the list, so there it is empty.
pub fn adapters() -> Vec<Adapter> {
    if cfg!(target_family = "wasm") {
        return Vec::new();
    }
    let Ok(instance) = instance(InstanceFlags::empty()) else { return Vec::new() };
    pollster::block_on(ranked_adapters(&instance)).iter().map(caps::describe).collect()
}

/// Opens the best adapter that fits `options` and works. With `no_extensions` it has only what every WebGPU device has.
pub async fn open(options: &OpenOptions) -> BackendResult<OpenBackend> {
    // wgpu always validates. `DEBUG` passes labels on to tools, but turns shader optimisation off on Direct3D.
    let debug = options.validation || cfg!(debug_assertions);
    let mut flags = InstanceFlags::empty();
    flags.set(InstanceFlags::DEBUG, debug);
    flags.set(InstanceFlags::VALIDATION, options.validation);
    let instance = instance(flags)?;
    let mut reasons = Vec::new();
    for adapter in named_adapters(&instance, options).await? {
        match open_on(&instance, adapter, options, debug).await {
            Err(error) => reasons.push(error.to_string()),
            opened => return opened,
        }
    }
    Err(BackendError::Unsupported(reasons.join("; ")))
}

async fn open_on(
    instance: &wgpu::Instance,
    adapter: wgpu::Adapter,
    options: &OpenOptions,
    debug: bool,
) -> BackendResult<OpenBackend> {
    let described = caps::describe(&adapter);
    let workarounds = Workarounds::new(&described, &options.overrides);
    // Any adapter can present to a canvas, and asking would claim the canvas before a fallback to WebGL could.
    if let Some(window) = options.window.as_ref().filter(|_| !cfg!(target_family = "wasm")) {
        let surface = instance.create_surface(window.clone()).map_err(|e| BackendError::Driver(e.to_string()))?;
        if let Some(why) = window::why_cannot_present(&adapter, &surface, workarounds) {
            return Err(BackendError::Unsupported(why));
        }
    }
    let errors = ErrorSink::default();
    let has_layer = options.validation && adapter.get_info().backend == wgpu::Backend::Vulkan;
    let messenger = if has_layer { Messenger::new(instance, errors.clone())? } else { None };

    let mut features = adapter.features() & OPTIONAL_FEATURES;
    let mut limits = adapter.limits();
    if options.no_extensions {
        features = Features::empty();
        limits = wgpu::Limits::defaults().or_worse_values_from(&limits);
    }
    if cfg!(target_family = "wasm") || (limits.max_immediate_size as usize) < MAX_IMMEDIATE_SIZE {
        features.remove(Features::IMMEDIATES);
    }
    // wgpu drops an indirect dispatch past this limit, which is then the same on every device.
    limits.max_compute_workgroups_per_dimension = limits.max_compute_workgroups_per_dimension.min(MAX_WORKGROUPS);
    let wanted = wgpu::DeviceDescriptor {
        label: Some("tercet"),
        required_features: features | (adapter.features() & Features::CORE_FEATURES_AND_LIMITS),
        required_limits: limits,
        ..Default::default()
    };
    let (device, queue) = adapter.request_device(&wanted).await.map_err(|e| BackendError::Driver(e.to_string()))?;
    let gpu = Gpu::new(instance.clone(), adapter, (device, queue), errors, messenger, workarounds);
    let caps = caps::from_properties(described, &caps::DeviceProperties::query(&gpu, debug), workarounds);
    let backend = WgpuBackend {
        #[cfg(not(target_family = "wasm"))]
        compiling: Default::default(),
        caps,
        objects: Objects::new(&gpu),
        windows: Default::default(),
        readbacks: Default::default(),
        scratch: Default::default(),
        blitter: Default::default(),
        timers: Default::default(),
        verdicts: Default::default(),
        unjudged: Default::default(),
        gpu,
    };
    backend.gpu.check()?;
    Ok(OpenBackend::new(backend))
}

fn instance(flags: InstanceFlags) -> BackendResult<wgpu::Instance> {
    // `Instance::new` would panic.
    if !wgpu::Instance::enabled_backend_features().intersects(APIS) {
        return Err(BackendError::Unsupported("wgpu has no graphics API on this platform".into()));
    }
    let mut desc = wgpu::InstanceDescriptor::new_without_display_handle();
    desc.backends = APIS;
    desc.flags = flags | InstanceFlags::VALIDATION_INDIRECT_CALL;
    let instance = wgpu::Instance::new(desc);
    #[cfg(target_os = "linux")]
    KEEP_ALIVE.get_or_init(|| instance.clone());
    Ok(instance)
}

async fn ranked_adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    // A browser offers one adapter for each request. This asks for the GPU that the GL backends ask for.
    if cfg!(target_family = "wasm") {
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        return instance.request_adapter(&options).await.into_iter().collect();
    }
    let mut adapters = instance.enumerate_adapters(APIS).await;
    adapters.sort_by_cached_key(|adapter| caps::describe(adapter).kind);
    adapters
}

async fn named_adapters(instance: &wgpu::Instance, options: &OpenOptions) -> BackendResult<Vec<wgpu::Adapter>> {
    let mut adapters = ranked_adapters(instance).await;
    if adapters.is_empty() {
        let apis = if cfg!(target_family = "wasm") { "WebGPU" } else { "Vulkan, Metal or Direct3D 12" };
        return Err(BackendError::Unsupported(format!("found no {apis} adapter")));
    }
    let names = adapters.iter().map(|adapter| caps::describe(adapter).name).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = &options.adapter {
        adapters.retain(|adapter| caps::describe(adapter).name.to_lowercase().contains(&wanted.to_lowercase()));
        if adapters.is_empty() {
            let why = format!("no adapter's name contains `{wanted}`; there are: {names}");
            return Err(BackendError::Unsupported(why));
        }
    }
    Ok(adapters)
}
