//! The backends that this program was built with.

use tercet_renderer_core::backend::{BackendError, BackendResult, DriverLock, OpenBackend, OpenOptions, null};
use tercet_renderer_core::{Adapter, BackendKind};

/// The backends whose cargo features are on, in the order in which they are tried. [`BackendKind::Null`] is never one.
pub const BACKENDS: &[BackendKind] = &[
    #[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
    BackendKind::Vulkan,
    #[cfg(feature = "wgpu")]
    BackendKind::Wgpu,
    #[cfg(all(feature = "gl3", not(target_family = "wasm")))]
    BackendKind::Gl3,
    #[cfg(feature = "gles3")]
    BackendKind::Gles3,
    #[cfg(feature = "gles2")]
    BackendKind::Gles2,
];

/// The adapters that `backend` finds. None if its library or driver is missing, or its feature is off.
pub fn adapters(backend: BackendKind) -> Vec<Adapter> {
    let _lock = DriverLock::acquire();
    match backend {
        BackendKind::Null => vec![null::adapter()],
        #[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
        BackendKind::Vulkan => tercet_backend_vk::adapters(),
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => tercet_backend_wgpu::adapters(),
        #[cfg(any(feature = "gles2", feature = "gles3", feature = "gl3"))]
        _ if BACKENDS.contains(&backend) => tercet_backend_gl::adapters(backend),
        _ => Vec::new(),
    }
}

pub(crate) async fn open(backend: BackendKind, options: &OpenOptions) -> BackendResult<OpenBackend> {
    // Held across the `await`, which yields only in a browser, where it locks nothing.
    let _lock = DriverLock::acquire();
    match backend {
        BackendKind::Null => null::open(options),
        #[cfg(all(feature = "kms", target_os = "linux"))]
        BackendKind::Vulkan | BackendKind::Wgpu if options.window.as_deref().is_some_and(crate::Screen::is) => {
            Err(BackendError::Unsupported("only the GL backends present to a `Screen`".into()))
        }
        BackendKind::Vulkan | BackendKind::Gl3 if cfg!(target_family = "wasm") => {
            Err(BackendError::Unsupported(format!("browsers have no `{backend}`; use `wgpu`, `gles3` or `gles2`")))
        }
        #[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
        BackendKind::Vulkan => tercet_backend_vk::open(options),
        #[cfg(feature = "wgpu")]
        BackendKind::Wgpu => tercet_backend_wgpu::open(options).await,
        // One crate holds all three GL backends.
        #[cfg(any(feature = "gles2", feature = "gles3", feature = "gl3"))]
        _ if BACKENDS.contains(&backend) => tercet_backend_gl::open(backend, options),
        _ => Err(BackendError::Unsupported(format!("this program was built without tercet's `{backend}` feature"))),
    }
}
