//! A Vulkan driver for tests. It forwards to a real one, and acts as the specification lets other drivers act.
//!
//! Name its shared library in a driver manifest, the real driver's library in [`REAL_DRIVER`], and some [`Act`]s in
//! [`ACTS`]. A test provokes failures, and counts what is alive, through [`Controls`].

/// Defines functions that take the place of the real driver's, and `intercept`, which hands them out.
///
/// Each body is an `unsafe` block whose invariant is the caller's: the arguments are valid for that Vulkan command.
macro_rules! intercept {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = |$real:ident| $body:expr;)*) => {
        /// Our function for the command `name`, if we have one. `found` is the real driver's.
        #[allow(non_snake_case, unused_unsafe)]
        pub(crate) fn intercept(name: &str, found: $crate::Function) -> Option<$crate::Function> {
            $(if name.trim_end_matches("KHR") == stringify!($name).trim_end_matches("KHR") {
                type Typed = unsafe extern "system" fn($($type),*) $(-> $result)?;
                static REAL: std::sync::OnceLock<Typed> = std::sync::OnceLock::new();
                unsafe extern "system" fn $name($($argument: $type),*) $(-> $result)? {
                    let $real = *REAL.get().expect("it is set before this function is handed out");
                    // SAFETY: the caller keeps the command's rules.
                    unsafe { $body }
                }
                // SAFETY: the command of this name has this signature, and is called with no other.
                return Some(unsafe {
                    REAL.get_or_init(|| std::mem::transmute::<$crate::Function, Typed>(found));
                    std::mem::transmute::<Typed, $crate::Function>($name)
                });
            })*
            None
        }
    };
}

mod acts;
mod answers;
mod controls;
mod devices;
mod memory;
mod surfaces;
mod tiler;
mod vertices;

pub use acts::{ACTS, Act};
pub use controls::Controls;

use ash::vk;
use libloading::Library;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

/// The variable that names the real driver's library.
pub const REAL_DRIVER: &str = "TERCET_VULKAN_REAL_DRIVER";

type Function = unsafe extern "system" fn();

/// # Safety
/// `F` is the type of the function that the real driver exports as `name`.
unsafe fn exported<F: Copy>(name: &CStr) -> Option<F> {
    static DRIVER: LazyLock<Library> = LazyLock::new(|| {
        let path = std::env::var_os(REAL_DRIVER).unwrap_or_else(|| panic!("{REAL_DRIVER} is not set"));
        // SAFETY: the loader would run the same initialisers.
        unsafe { Library::new(path) }.unwrap_or_else(|error| panic!("{REAL_DRIVER}: {error}"))
    });
    // SAFETY: the caller's promise. The library is never unloaded.
    unsafe { DRIVER.get(name.to_bytes_with_nul()) }.ok().map(|symbol| *symbol)
}

/// # Safety
/// `name` is a C string.
unsafe fn replace(name: *const c_char, found: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    let (name, found) = (unsafe { CStr::from_ptr(name) }.to_string_lossy(), found?);
    let modules = [
        intercept,
        answers::intercept,
        devices::intercept,
        memory::intercept,
        surfaces::intercept,
        tiler::intercept,
        vertices::intercept,
    ];
    modules.into_iter().find_map(|intercept| intercept(&name, found)).or(Some(found))
}

intercept! {
    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction =
        |real| replace(name, real(device, name));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader's interface gives both drivers this signature, and passes a C string.
    unsafe { replace(name, exported::<vk::PFN_vkGetInstanceProcAddr>(c"vk_icdGetInstanceProcAddr")?(instance, name)) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: as above.
    unsafe {
        replace(name, exported::<vk::PFN_vkGetInstanceProcAddr>(c"vk_icdGetPhysicalDeviceProcAddr")?(instance, name))
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    // Later versions add entry points that we do not forward.
    *version = (*version).min(5);
    type Negotiate = unsafe extern "system" fn(&mut u32) -> vk::Result;
    // SAFETY: the loader's interface gives both drivers this signature.
    let result =
        unsafe { exported::<Negotiate>(c"vk_icdNegotiateLoaderICDInterfaceVersion").map(|real| real(version)) };
    result.unwrap_or(vk::Result::ERROR_INCOMPATIBLE_DRIVER)
}
