//! What wgpu knows on Vulkan and keeps to itself: the validation layer's messages, and a window's real size.

#![allow(unsafe_code)]

use super::errors::ErrorSink;
use ash::{ext, khr, vk};
use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use tercet_renderer_core::backend::{BackendError, BackendResult};
use wgpu::hal::api::Vulkan;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Messages about wgpu's own calls that it knows of, and leaves out of its log too (wgpu-hal, `vulkan/instance.rs`).
const KNOWN_TO_WGPU: [&CStr; 4] = [
    c"VUID-vkCmdEndDebugUtilsLabelEXT-commandBuffer-01912",
    c"VUID-VkSwapchainCreateInfoKHR-pNext-07781",
    c"VUID-vkCmdCopyImageToBuffer-pRegions-00184",
    c"VUID-StandaloneSpirv-None-10684",
];

/// Passes the validation layer's errors on. wgpu only logs them.
pub(crate) struct Messenger {
    raw: vk::DebugUtilsMessengerEXT,
    debug_utils: ext::debug_utils::Instance,
    _errors: Box<ErrorSink>,
    _instance: wgpu::Instance,
}

impl Messenger {
    /// `None` if the instance has no Vulkan. Fails without the layer, which wgpu would pass over in silence.
    pub fn new(instance: &wgpu::Instance, errors: ErrorSink) -> BackendResult<Option<Self>> {
        // SAFETY: we destroy nothing of wgpu's.
        let Some(hal) = (unsafe { instance.as_hal::<Vulkan>() }) else { return Ok(None) };
        let shared = hal.shared_instance();
        let failed = |error: vk::Result| BackendError::Driver(error.to_string());
        // SAFETY: this query takes no object.
        let layers = unsafe { shared.entry().enumerate_instance_layer_properties() }.map_err(failed)?;
        let has_layer = layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
        if !has_layer || !shared.extensions().contains(&ext::debug_utils::NAME) {
            let why = "validation needs VK_LAYER_KHRONOS_validation; install the Vulkan SDK or vulkan-validationlayers";
            return Err(BackendError::Unsupported(why.into()));
        }
        let errors = Box::new(errors);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data((&raw const *errors).cast_mut().cast());
        let debug_utils = ext::debug_utils::Instance::new(shared.entry(), shared.raw_instance());
        // SAFETY: the extension is enabled, and we keep the sink and the instance for as long as the messenger.
        let raw = unsafe { debug_utils.create_debug_utils_messenger(&info, None) }.map_err(failed)?;
        Ok(Some(Self { raw, debug_utils, _errors: errors, _instance: instance.clone() }))
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        // SAFETY: the instance is live, and the backend, which alone makes calls on it, has finished with it.
        unsafe { self.debug_utils.destroy_debug_utils_messenger(self.raw, None) };
    }
}

unsafe extern "system" fn on_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _type: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    errors: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `Messenger::new` gave it.
    let (id, text, errors) =
        unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*errors.cast::<ErrorSink>()) };
    let text = text.unwrap_or_default().to_string_lossy();
    if !KNOWN_TO_WGPU.contains(&id.unwrap_or_default()) {
        errors.add_message(text.into_owned());
    }
    vk::FALSE
}

/// The shader, parsed, so that wgpu leaves its text out of the SPIR-V. A layer that is older than SPIR-V's number for
/// WGSL would refuse every module for that, and check it no further.
pub(crate) fn without_source(wgsl: Cow<'_, str>) -> wgpu::ShaderSource<'_> {
    match wgpu::naga::front::wgsl::parse_str(&wgsl) {
        Ok(module) => wgpu::ShaderSource::Naga(Cow::Owned(module)),
        Err(_) => wgpu::ShaderSource::Wgsl(wgsl),
    }
}

/// The size that a swapchain must have, if this is Vulkan and the window system decides it.
pub(crate) fn window_size(adapter: &wgpu::Adapter, surface: &wgpu::Surface<'_>) -> Option<[u32; 2]> {
    // SAFETY: a query, of two live objects of one instance, which has the extension because it has made the surface.
    let offered = unsafe {
        let adapter = adapter.as_hal::<Vulkan>()?;
        let surface = surface.as_hal::<Vulkan>()?.raw_native_handle()?;
        let shared = adapter.shared_instance();
        khr::surface::Instance::new(shared.entry(), shared.raw_instance())
            .get_physical_device_surface_capabilities(adapter.raw_physical_device(), surface)
    };
    let vk::Extent2D { width, height } = offered.ok()?.current_extent;
    (width != u32::MAX).then_some([width, height])
}
