//! Chooses a GPU and opens it.

use crate::answers::Answers;
use crate::convert::OrBackend;
use crate::gpu::{Gpu, Physical};
use crate::instance::{Instance, offers, pointers, without_hidden};
use crate::surface::Surface;
use crate::{Vulkan, cache, caps, group, queue};
use ash::{ext, khr, vk};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenBackend, OpenOptions, Overrides, Workarounds};
use tercet_renderer_core::{Adapter, AdapterKind, BackendKind};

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
    Ok(OpenBackend::new(Vulkan {
        compiling: Default::default(),
        queue: queue::Queue::new(&gpu)?,
        caps: caps::from_answers(adapter, &Answers::query(&gpu), gpu.physical.workarounds),
        objects: Default::default(),
        uniforms: group::UniformRing::new(&gpu, 0)?,
        targets: Default::default(),
        pipeline_layouts: Default::default(),
        empty_layout: group::VkLayout::new(&gpu, &[])?,
        cache: cache::PipelineCache::open(&gpu, options.cache.as_deref())?,
        readbacks: Default::default(),
        windows: Default::default(),
        presenter: None,
        indirect: None,
        plan: Default::default(),
        workers: Default::default(),
        gpu,
    }))
}

fn usable_devices(instance: &Instance, overrides: &Overrides) -> BackendResult<Vec<Physical>> {
    // SAFETY: the instance is live.
    let all = match unsafe { instance.raw.enumerate_physical_devices() } {
        // The loader's answer when drivers are installed but none finds its hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        all => all.or_backend()?,
    };
    let mut usable: Vec<_> = all.into_iter().filter_map(|raw| inspect(&instance.raw, raw, overrides)).collect();
    usable.sort_by_key(|physical| describe(physical).kind);
    Ok(usable)
}

fn inspect(instance: &ash::Instance, raw: vk::PhysicalDevice, overrides: &Overrides) -> Option<Physical> {
    // SAFETY: the instance listed this device.
    let (properties, offered, families, extensions) = unsafe {
        (
            instance.get_physical_device_properties(raw),
            instance.get_physical_device_features(raw),
            instance.get_physical_device_queue_family_properties(raw),
            instance.enumerate_device_extension_properties(raw).ok()?,
        )
    };
    let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    let family = families.iter().position(|family| family.queue_flags.contains(needed))?;
    if properties.api_version < vk::API_VERSION_1_1 || offered.robust_buffer_access == vk::FALSE {
        return None;
    }
    let mut physical = Physical {
        raw,
        driver_info: driver_info(instance, raw, &extensions),
        properties,
        features: wanted_features(&offered),
        extensions: without_hidden(extensions, overrides),
        family: family as u32,
        timestamp_bits: families[family].timestamp_valid_bits,
        draws_to_volumes: true,
        has_robust_access_2: false,
        workarounds: Workarounds::default(),
    };
    physical.workarounds = Workarounds::new(&describe(&physical), overrides);
    Some(physical)
}

/// The driver's own name for its version, such as `Mesa 22.3.6`. Only for a device of Vulkan 1.1.
fn driver_info(
    instance: &ash::Instance,
    raw: vk::PhysicalDevice,
    extensions: &[vk::ExtensionProperties],
) -> Option<String> {
    if !offers(extensions, khr::driver_properties::NAME) {
        return None;
    }
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    // SAFETY: the device offers the structure's extension.
    unsafe { instance.get_physical_device_properties2(raw, &mut properties) };
    Some(driver.driver_info_as_c_str().ok()?.to_string_lossy().into_owned()).filter(|info| !info.is_empty())
}

fn wanted_features(offered: &vk::PhysicalDeviceFeatures) -> vk::PhysicalDeviceFeatures {
    macro_rules! keep {
        ($($feature:ident)*) => { vk::PhysicalDeviceFeatures { $($feature: offered.$feature,)* ..Default::default() } };
    }
    keep! {
        robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend sample_rate_shading
        multi_draw_indirect draw_indirect_first_instance depth_bias_clamp sampler_anisotropy texture_compression_etc2
        texture_compression_astc_ldr texture_compression_bc fragment_stores_and_atomics shader_clip_distance
        shader_storage_image_extended_formats shader_image_gather_extended
    }
}

fn describe(physical: &Physical) -> Adapter {
    let properties = &physical.properties;
    let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
    let api = properties.api_version;
    let (major, minor, patch) = (vk::api_version_major(api), vk::api_version_minor(api), vk::api_version_patch(api));
    let version = physical.driver_info.clone().unwrap_or_else(|| format!("{:#x}", properties.driver_version));
    let driver = format!("Vulkan {major}.{minor}.{patch}, driver {version}");
    let kind = match properties.device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
        vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
        vk::PhysicalDeviceType::CPU => AdapterKind::Software,
        _ => AdapterKind::Unknown,
    };
    Adapter::new(BackendKind::Vulkan, name, driver, kind)
}

fn choose(instance: &Arc<Instance>, options: &OpenOptions) -> BackendResult<Physical> {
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

fn create_device(instance: Arc<Instance>, mut physical: Physical) -> BackendResult<Arc<Gpu>> {
    let mut extensions = vec![ext::robustness2::NAME, khr::portability_subset::NAME];
    extensions.extend(instance.has(khr::surface::NAME).then_some(khr::swapchain::NAME));
    extensions.retain(|name| offers(&physical.extensions, name));

    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
    let mut portability = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
    let mut features = vk::PhysicalDeviceFeatures2::default();
    if extensions.contains(&ext::robustness2::NAME) {
        features = features.push_next(&mut robustness);
    }
    if extensions.contains(&khr::portability_subset::NAME) {
        features = features.push_next(&mut portability);
    }
    // SAFETY: the chain holds only structures of extensions that the device offers.
    unsafe { instance.raw.get_physical_device_features2(physical.raw, &mut features) };
    features.features = physical.features;

    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(physical.family).queue_priorities(&[1.0])];
    let names = pointers(&extensions);
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .push_next(&mut features);
    // SAFETY: the device offers every extension and feature that is asked for.
    let device = unsafe { instance.raw.create_device(physical.raw, &info, None) }.or_backend()?;
    if extensions.contains(&khr::portability_subset::NAME) {
        physical.draws_to_volumes = portability.image_view2_d_on3_d_image == vk::TRUE;
    }
    // MoltenVK has the extension without this feature.
    physical.has_robust_access_2 = robustness.robust_buffer_access2 == vk::TRUE;
    Gpu::new(instance, physical, device)
}
