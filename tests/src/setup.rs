//! The kinds of device that tests run on.

use std::fmt;
use tercet::{BackendKind, DeviceDesc};

/// A backend, with all that its driver offers or with as little as its API allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    pub backend: BackendKind,
    /// Whether it goes without extensions and optional features.
    pub bare: bool,
}

impl Setup {
    /// Every backend, and the two that work in another way when bare.
    pub const ALL: [Self; 7] = [
        Self::bare(BackendKind::Gles2),
        Self::full(BackendKind::Gles2),
        Self::full(BackendKind::Gles3),
        Self::full(BackendKind::Gl3),
        Self::bare(BackendKind::Wgpu),
        Self::full(BackendKind::Wgpu),
        Self::full(BackendKind::Vulkan),
    ];

    pub const fn full(backend: BackendKind) -> Self {
        Self { backend, bare: false }
    }

    pub const fn bare(backend: BackendKind) -> Self {
        Self { backend, bare: true }
    }

    /// Such a device, with the API's validation on.
    pub fn desc(self) -> DeviceDesc {
        let desc = DeviceDesc::new().backend(self.backend).validation(true);
        if self.bare { desc.no_extensions() } else { desc }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.backend, if self.bare { "-bare" } else { "" })
    }
}
