//! What a test and the loaded driver share.

use libloading::Library;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};

/// Switches for failures, and counts of live objects.
#[repr(C)]
pub struct Controls {
    /// The GPU hangs: fences stay unsignalled, and the next wait that may block loses the device.
    pub lose_device_in_wait: AtomicBool,
    /// Creating a buffer or allocating memory fails while this is set.
    pub out_of_memory: AtomicBool,
    /// This many creations of a swapchain find their surface lost.
    pub lost_swapchains: AtomicU32,
    /// This many queries of a surface's capabilities find it lost.
    pub lost_queries: AtomicU32,
    pub instances: AtomicI32,
    pub devices: AtomicI32,
    /// Only XCB's.
    pub surfaces: AtomicI32,
    pub swapchains: AtomicI32,
    pub images: AtomicI32,
    /// The most that have been alive at once.
    pub most_devices: AtomicI32,
    pub most_surfaces: AtomicI32,
    /// The `currentTransform` of a rotated surface.
    pub transform: AtomicU32,
    /// How many allocations have been lazy.
    pub lazy_allocations: AtomicU32,
    /// The stages that barriers and the ends of render passes have made wait.
    pub waiting_stages: AtomicU32,
}

#[unsafe(export_name = "tercet_vulkan_controls")]
pub(crate) static CONTROLS: Controls = Controls {
    lose_device_in_wait: AtomicBool::new(false),
    out_of_memory: AtomicBool::new(false),
    lost_swapchains: AtomicU32::new(0),
    lost_queries: AtomicU32::new(0),
    instances: AtomicI32::new(0),
    devices: AtomicI32::new(0),
    surfaces: AtomicI32::new(0),
    swapchains: AtomicI32::new(0),
    images: AtomicI32::new(0),
    most_devices: AtomicI32::new(0),
    most_surfaces: AtomicI32::new(0),
    transform: AtomicU32::new(1),
    lazy_allocations: AtomicU32::new(0),
    waiting_stages: AtomicU32::new(0),
};

impl Controls {
    /// Those of the shared library that the loader uses, which stays loaded from now on.
    ///
    /// # Safety
    /// `library` is this crate's.
    pub unsafe fn of(library: &Path) -> Result<&'static Self, libloading::Error> {
        // SAFETY: the caller's promise, so the symbol is `CONTROLS`.
        unsafe {
            let library = Box::leak(Box::new(Library::new(library)?));
            Ok(&**library.get::<*const Self>(b"tercet_vulkan_controls")?)
        }
    }
}
