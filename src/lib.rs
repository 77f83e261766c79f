//! One WGSL source per material, one Rust API, the same picture on OpenGL ES 2, GL 3, wgpu and Vulkan.
//!
//! [`open`] picks a backend and returns a [`Device`]. The device creates resources and opens a [`Pass`], which records
//! draws; [`Device::submit`] checks and runs them. Every backend behaves as WebGPU does: clip y is up, depth runs from
//! 0 to 1, row 0 is the top, and new resources are zeros. What a backend can neither run nor emulate, it refuses.
//!
//! ```
//! use tercet::{Color, DeviceDesc, Format, PassDesc, TextureDesc};
//!
//! let mut device = tercet::open(DeviceDesc::new())?;
//! let target = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, 1, 1).target())?;
//! let pass = device.pass(PassDesc::new("fill").color(target).clear(Color::new(1.0, 0.2, 0.0, 1.0)))?;
//! device.submit([pass])?;
//! assert_eq!(device.read_texture(target)?, [255, 51, 0, 255]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod backends;
#[cfg(feature = "hot-reload")]
mod hot_reload;
mod open;
mod shaders;

pub use backends::{BACKENDS, adapters};
pub use glam;
#[cfg(feature = "hot-reload")]
pub use hot_reload::{HotReload, Reload};
pub use open::{DeviceDesc, OpenError, open_async, recover_async};
#[cfg(not(target_family = "wasm"))]
pub use open::{open, recover};
pub use shaders::Parameters;
#[cfg(all(feature = "kms", target_os = "linux"))]
pub use tercet_backend_gl::{Screen, ScreenDesc, ScreenError};
pub use tercet_renderer_core::*;
pub use tercet_shader_types::{Field, Material, Profile, Setting, Shader, UniformBlock, Values};

/// What a compiled material says about itself: its bindings, fields, entry points and variants.
pub mod reflect {
    pub use tercet_shader_types::*;
}

/// What generated code calls. It changes along with the compiler.
#[doc(hidden)]
pub mod generated {
    pub use crate::shaders::{Embedded, Numbers, Reflected, first_variant, put, variant_name};
    pub use tercet_shader_types::{BlockLayout, block_layout};
}
