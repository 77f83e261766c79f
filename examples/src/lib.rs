//! What the examples share: their compiled shaders, a window to draw in, and a cube.
//!
//! `triangle` and `screenshot` use none of it, and are the ones to copy first.

pub mod cube;
mod window;

pub use window::{COLOR, DEPTH, Example, Options, picture, show};

/// The shaders in `shaders/`, as `build.rs` compiled them.
pub mod wgsl {
    tercet::include_shaders!();
}

use tercet::glam::camera::rh::{proj::directx, view};
use tercet::glam::{Mat4, Vec3};

/// Takes the world to clip space, for a camera at `eye` that looks at the origin.
pub fn camera(eye: Vec3, [width, height]: [u32; 2]) -> Mat4 {
    directx::perspective(0.8, width as f32 / height as f32, 0.1, 100.0) * view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y)
}
