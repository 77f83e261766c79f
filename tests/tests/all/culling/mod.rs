//! The four culling modes: what each rejects, and that none changes the picture.

mod hi_z;
mod modes;

use tercet::glam::{Mat4, Vec3};
use tercet_shaders::culling::Instance;

/// Places a unit cube.
fn block(centre: Vec3, size: Vec3) -> Instance {
    Instance::new(Mat4::from_translation(centre) * Mat4::from_scale(size))
}
