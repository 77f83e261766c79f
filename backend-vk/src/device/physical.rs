//! The GPUs that could be opened, and what each offers.

use super::instance::{Instance, offers, without_hidden};
use crate::convert::OrBackend;
use ash::{khr, vk};
use tercet_renderer_core::backend::{BackendResult, Overrides, Workarounds};
use tercet_renderer_core::{Adapter, AdapterKind, BackendKind};

pub struct PhysicalDevice {
    pub raw: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub driver_info: Option<String>,
    /// Those that we enable.
    pub features: vk::PhysicalDeviceFeatures,
    pub extensions: Vec<vk::ExtensionProperties>,
    pub family: u32,
    pub timestamp_bits: u32,
    /// Only a driver that is layered on another API may lack this.
    pub draws_to_volumes: bool,
    /// Whether `robustBufferAccess2` is enabled, which covers indices and is exact about vertices.
    pub has_robust_access_2: bool,
    /// Whether `depthClamp` and `depthClipEnable` are enabled, so that a pipeline can do both.
    pub clamps_and_clips_depth: bool,
    pub workarounds: Workarounds,
}

/// Those that have all that the backend needs, fastest first.
pub fn usable_devices(instance: &Instance, overrides: &Overrides) -> BackendResult<Vec<PhysicalDevice>> {
    // SAFETY: the instance is live.
    let all = match unsafe { instance.raw.enumerate_physical_devices() } {
        // The loader's answer when drivers are installed but none finds its hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        all => all.or_backend()?,
    };
    let mut usable: Vec<_> = all.into_iter().filter_map(|raw| query(&instance.raw, raw, overrides)).collect();
    usable.sort_by_key(|physical| describe(physical).kind);
    Ok(usable)
}

fn query(instance: &ash::Instance, raw: vk::PhysicalDevice, overrides: &Overrides) -> Option<PhysicalDevice> {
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
    let mut physical = PhysicalDevice {
        raw,
        driver_info: driver_info(instance, raw, &extensions),
        properties,
        features: wanted_features(&offered),
        extensions: without_hidden(extensions, overrides),
        family: family as u32,
        timestamp_bits: families[family].timestamp_valid_bits,
        draws_to_volumes: true,
        has_robust_access_2: false,
        clamps_and_clips_depth: false,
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
        shader_storage_image_extended_formats shader_image_gather_extended depth_clamp
    }
}

pub fn describe(physical: &PhysicalDevice) -> Adapter {
    let properties = &physical.properties;
    let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
    let api = properties.api_version;
    let [major, minor, patch] = [vk::api_version_major(api), vk::api_version_minor(api), vk::api_version_patch(api)];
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
