//! Materials that were saved to a file draw without the compiler.

use super::{draw_pixel, pipeline};
use crate::conformance::PAUSE;
use crate::harness::{compile, for_every_setup, on_every_backend, silent};
use anyhow::Context;
use std::sync::Arc;
use tercet::reflect::Target;
use tercet::reflect::code::Source;
use tercet::{BackendKind, Material, Place, Values};
use tercet_tests::conformance::CASES;
use tercet_tests::materials::gloss;
use tercet_tests::wgsl;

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
    draws_its_defaults(include_bytes!("v1/gloss.tercet"));
}

/// `tercet compile --asset` made this of the WGSL beside it. Its GLSL 100 has no form for large integers.
#[test]
fn a_file_of_version_2_draws_and_refuses_an_integer_that_its_code_cannot_hold() {
    const LIMIT: i32 = 1 << 24;
    let shader = Material::from_bytes(include_bytes!("v2/last_digit.tercet")).unwrap().shader("default").unwrap();
    on_every_backend(|device| {
        let (is_es2, pipeline) = (device.caps().backend() == BackendKind::Gles2, pipeline(device, shader.clone())?);
        let place = Place::Binding { group: 0, binding: 0 };
        let mut last_digit =
            |count: i32| draw_pixel(device, pipeline, |pass| pass.set_uniform_bytes(place, &count.to_le_bytes()));
        for sign in [1, -1] {
            match last_digit(sign * (LIMIT + 1)) {
                Err(error) => assert!(is_es2 && error.to_string().contains("count"), "{error}"),
                Ok(pixel) => assert!(!is_es2 && pixel[0] == 7, "{pixel:?}"),
            }
            assert_eq!(last_digit(sign * LIMIT)?[0], 6);
        }
        Ok(())
    });
}

macro_rules! with_version_1 {
    ($($name:ident)*) => {
        [$((wgsl::$name::material(), &include_bytes!(concat!("v1/", stringify!($name), ".tercet"))[..])),*]
    };
}

/// Each material of the conformance suite, and the file that the first release made of it. Never make those again.
fn conformance_materials() -> [(&'static Arc<Material>, &'static [u8]); 9] {
    with_version_1!(attributes blocks cover immediate mesh quad read storage sweep)
}

/// The cases are those that read textures, uniforms and vertices, and so go through every emulation of ES 2.
#[test]
fn files_of_version_1_pass_the_conformance_suite() {
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc())?;
        for (current, file) in conformance_materials() {
            device.replace_material(current, Material::from_bytes(file)?)?;
        }
        for name in include_str!("v1/cases.txt").lines() {
            let case = CASES.iter().find(|case| case.name == name).with_context(|| format!("no case is `{name}`"))?;
            pollster::block_on(case.run(&mut device, PAUSE)).context(name)?;
        }
        silent(&mut device)
    });
}

/// Its GLSL 100 takes each sampler as a uniform, and knows nothing of borders.
#[test]
fn a_file_of_version_3_reads_textures() {
    let is_chosen = |name: &str| name.starts_with("shapes::") || name.starts_with("samplers::");
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc())?;
        device.replace_material(wgsl::read::material(), Material::from_bytes(include_bytes!("v3/read.tercet"))?)?;
        for case in CASES.iter().filter(|case| is_chosen(case.name)) {
            pollster::block_on(case.run(&mut device, PAUSE)).context(case.name)?;
        }
        silent(&mut device)
    });
}

#[test]
fn a_migrated_file_can_be_saved_again() {
    for (_, file) in conformance_materials() {
        let migrated = Material::from_bytes(file).unwrap();
        assert_eq!(Material::from_bytes(&migrated.to_bytes()).unwrap(), migrated);
    }
}

#[test]
fn text_that_two_dialects_share_is_stored_once() {
    let material = Material::from_bytes(&wgsl::cover::material().to_bytes()).unwrap();
    assert!(material.code.sources(Target::Glsl330).iter().all(|source| matches!(source, Source::SharedGlsl(..))));
    let shader = material.shader("default").unwrap();
    let text = |target| shader.glsl(&shader.variant().entry_points[0], target).unwrap().0;
    assert_eq!(text(Target::Glsl330), text(Target::Glsl300).replace("#version 300 es", "#version 330 core"));
}

fn check_schema(material: &Material, schema: &str) -> Result<(), cddl_cat::ValidateError> {
    const HEADER_BYTES: usize = 16;
    cddl_cat::validate_cbor_bytes("material", schema, &material.to_bytes()[HEADER_BYTES..])
}

/// A material with the kinds of binding that the conformance suite has no use for.
fn uncommon_bindings() -> Arc<Material> {
    let formats = "rgba8unorm rgba8uint rgba8sint rgba16uint rgba16float r32uint r32sint r32float rg32uint rg32float \
        rgba32uint rgba32sint rgba32float rgba8snorm";
    let storage = formats.split_whitespace().map(|format| format!("texture_storage_2d<{format}, write>"));
    let others = [
        "texture_storage_2d<r32float, read>",
        "texture_storage_2d<r32float, read_write>",
        "texture_1d<f32>",
        "texture_cube_array<f32>",
        "texture_2d<i32>",
    ];
    // This has limits of every kind, and two forms.
    let mut wgsl = "@group(1) @binding(0) var<uniform> n: u32;
        @vertex fn show(@location(0) a: u32, @builtin(vertex_index) v: u32, @builtin(instance_index) i: u32)
            -> @builtin(position) vec4f { return vec4f(f32(n * a + v * i)); }"
        .to_owned();
    for (binding, ty) in storage.chain(others.map(String::from)).enumerate() {
        wgsl += &format!("\n@group(0) @binding({binding}) var t{binding}: {ty};");
    }
    compile("uncommon", &wgsl).material().clone()
}

#[test]
fn saved_materials_follow_the_written_schema() {
    let schema = include_str!("../../../../shader-types/material.cddl");
    let uncommon = uncommon_bindings();
    for material in
        conformance_materials().map(|(current, _)| current).into_iter().chain([gloss::material(), &uncommon])
    {
        check_schema(material, schema).unwrap_or_else(|error| panic!("{}: {error}", material.name));
    }
    let lacking_a_member = schema.replace("    workgroup_bytes: uint,\n", "");
    assert!(check_schema(&uncommon, &lacking_a_member).is_err());
}
