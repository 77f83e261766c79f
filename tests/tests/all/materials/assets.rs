//! Materials that were saved to a file draw without the compiler.

use super::{draw_pixel, pipeline};
use crate::harness::on_every_backend;
use tercet::{Material, Place, Values};
use tercet_tests::materials::gloss;

fn draws_its_defaults(file: &[u8]) {
    let material = Material::from_bytes(file).unwrap();
    let shader = material.shader("CUBEMAP").unwrap();
    let bytes = Values::new(&material).binding_bytes(0, shader.variant_index());
    on_every_backend(|device| {
        let pipeline = pipeline(device, shader.clone())?;
        let place = Place::Binding { group: 1, binding: 0 };
        assert_eq!(draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(place, &bytes))?, [1, 2, 3, 6]);
        Ok(())
    });
}

#[test]
fn a_saved_material_draws() {
    draws_its_defaults(&gloss::material().to_bytes());
}

/// `tercet compile --asset` made this of `gloss.wgsl`. If it stops drawing, so have users' files.
#[test]
fn a_file_of_version_1_draws() {
    draws_its_defaults(include_bytes!("gloss-v1.tercet"));
}
