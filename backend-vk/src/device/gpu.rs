//! The logical device, and ownership of the objects made from it.

use super::instance::{Instance, offers, pointers};
use super::physical::PhysicalDevice;
use crate::convert::OrBackend;
use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use std::ffi::CStr;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tercet_renderer_core::backend::{BackendResult, Fault};

pub struct LogicalDevice(ash::Device);

impl Deref for LogicalDevice {
    type Target = ash::Device;
    #[inline]
    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for LogicalDevice {
    fn drop(&mut self) {
        // SAFETY: every object keeps the `Gpu` alive, and the allocator is dropped before this.
        unsafe { self.0.destroy_device(None) };
    }
}

pub struct Gpu {
    // These three are dropped in this order.
    allocator: Mutex<Allocator>,
    pub device: LogicalDevice,
    pub instance: Arc<Instance>,
    pub physical: PhysicalDevice,
    /// Used only by the thread that owns the backend.
    pub queue: vk::Queue,
    pub swapchains: khr::swapchain::Device,
    pub labels: Option<ext::debug_utils::Device>,
    pub faults: Faults,
}

impl Gpu {
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.physical.properties.limits
    }

    pub fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes charge of an object that was just made from this device.
    pub fn own<T: Destroy>(self: &Arc<Self>, made: VkResult<T>) -> BackendResult<Owned<T>> {
        Ok(Owned { raw: made.or_backend()?, gpu: self.clone() })
    }

    /// As `own`, for a call that made one pipeline.
    pub fn own_pipeline(
        self: &Arc<Self>,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> BackendResult<Owned<vk::Pipeline>> {
        self.own(made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
    }

    /// Gives an object its name in tools and validation messages.
    pub fn name(&self, object: impl vk::Handle, label: &str) {
        let Some(labels) = &self.labels else { return };
        with_c_label(label, |name| {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(name);
            // SAFETY: the object is live and this device's. A name that could not be set does no harm.
            let _ = unsafe { labels.set_debug_utils_object_name(&info) };
        });
    }

    /// For the rare moments that no fence covers: dropping a swapchain or the device.
    pub fn wait_idle(&self) {
        // SAFETY: only this thread uses the queue. On a lost device nothing runs, so the error can be ignored.
        let _ = unsafe { self.device.queue_wait_idle(self.queue) };
    }
}

/// Opens `physical`, with one queue and every optional extension that it offers.
pub fn create_device(instance: Arc<Instance>, mut physical: PhysicalDevice) -> BackendResult<Arc<Gpu>> {
    let mut extensions = vec![ext::robustness2::NAME, ext::depth_clip_enable::NAME, khr::portability_subset::NAME];
    extensions.extend(instance.has(khr::surface::NAME).then_some(khr::swapchain::NAME));
    extensions.retain(|name| offers(&physical.extensions, name));

    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
    let mut portability = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
    let mut depth_clip = vk::PhysicalDeviceDepthClipEnableFeaturesEXT::default();
    let mut features = vk::PhysicalDeviceFeatures2::default();
    if extensions.contains(&ext::depth_clip_enable::NAME) {
        features = features.push_next(&mut depth_clip);
    }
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
    let device = LogicalDevice(unsafe { instance.raw.create_device(physical.raw, &info, None) }.or_backend()?);
    if extensions.contains(&khr::portability_subset::NAME) {
        physical.draws_to_volumes = portability.image_view2_d_on3_d_image == vk::TRUE;
    }
    // MoltenVK has the extension without this feature.
    physical.has_robust_access_2 = robustness.robust_buffer_access2 == vk::TRUE;
    physical.clamps_and_clips_depth = [physical.features.depth_clamp, depth_clip.depth_clip_enable] == [vk::TRUE; 2];

    const MIB: u64 = 1 << 20;
    let allocator = Allocator::new(&AllocatorCreateDesc {
        instance: instance.raw.clone(),
        device: device.0.clone(),
        physical_device: physical.raw,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: AllocationSizes::new(16 * MIB, 4 * MIB)
            .with_max_device_memblock_size(256 * MIB)
            .with_max_host_memblock_size(64 * MIB),
    });
    Ok(Arc::new(Gpu {
        allocator: Mutex::new(allocator.or_backend()?),
        // SAFETY: the device was made with one queue of this family.
        queue: unsafe { device.get_device_queue(physical.family, 0) },
        swapchains: khr::swapchain::Device::new(&instance.raw, &device),
        labels: instance.has(ext::debug_utils::NAME).then(|| ext::debug_utils::Device::new(&instance.raw, &device)),
        faults: Faults::default(),
        device,
        instance,
        physical,
    }))
}

/// Lends `label` as a C string without allocating, cut short if it is very long.
pub fn with_c_label(label: &str, use_it: impl FnOnce(&CStr)) {
    let mut bytes = [0; 128];
    let length = label.floor_char_boundary(bytes.len() - 1);
    bytes[..length].copy_from_slice(&label.as_bytes()[..length]);
    use_it(CStr::from_bytes_until_nul(&bytes).unwrap_or_default());
}

/// The failures that tests have asked for.
#[derive(Default)]
pub struct Faults(AtomicU32);

impl Faults {
    pub fn inject(&self, fault: Fault) {
        self.0.fetch_or(1 << fault as u32, Ordering::Relaxed);
    }

    /// Whether `fault` was injected and has not happened yet.
    pub fn take(&self, fault: Fault) -> bool {
        let bit = 1 << fault as u32;
        self.0.fetch_and(!bit, Ordering::Relaxed) & bit != 0
    }
}

/// A Vulkan object that is destroyed when dropped. One that the GPU may be using goes through `Queue::retire`.
pub struct Owned<T: Destroy> {
    pub raw: T,
    gpu: Arc<Gpu>,
}

impl<T: Destroy> Owned<T> {
    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: we are the only owner, and the queue holds on to whatever unfinished work uses.
        unsafe { self.raw.destroy(&self.gpu) };
    }
}

pub trait Destroy: Copy {
    /// # Safety
    /// The object is `gpu`'s, and nothing uses it now or later.
    unsafe fn destroy(self, gpu: &Gpu);
}

macro_rules! destroyers {
    ($($type:ident $table:ident.$function:ident,)*) => {$(
        impl Destroy for vk::$type {
            unsafe fn destroy(self, gpu: &Gpu) {
                // SAFETY: the caller's promise.
                unsafe { gpu.$table.$function(self, None) }
            }
        }
    )*};
}

destroyers! {
    Buffer device.destroy_buffer,
    CommandPool device.destroy_command_pool,
    DescriptorPool device.destroy_descriptor_pool,
    DescriptorSetLayout device.destroy_descriptor_set_layout,
    Fence device.destroy_fence,
    Framebuffer device.destroy_framebuffer,
    Image device.destroy_image,
    ImageView device.destroy_image_view,
    Pipeline device.destroy_pipeline,
    PipelineCache device.destroy_pipeline_cache,
    PipelineLayout device.destroy_pipeline_layout,
    QueryPool device.destroy_query_pool,
    RenderPass device.destroy_render_pass,
    Sampler device.destroy_sampler,
    Semaphore device.destroy_semaphore,
    ShaderModule device.destroy_shader_module,
    SwapchainKHR swapchains.destroy_swapchain,
}

#[cfg(test)]
mod tests {
    use super::with_c_label;

    #[test]
    fn labels_are_cut_at_a_character_or_a_nul() {
        with_c_label(&"é".repeat(100), |label| assert_eq!(label.to_str(), Ok("é".repeat(63).as_str())));
        with_c_label("sky\0box", |label| assert_eq!(label, c"sky"));
    }
}
