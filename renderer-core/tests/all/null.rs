//! What the null backend promises to the programs that test on it.

use crate::rig::{RGBA, Rig, SHADER, compile, pipeline_desc, window_desc};
use tercet_renderer_core::backend::{OpenOptions, null};
use tercet_renderer_core::*;
use tercet_shader_compiler::Compiler;
use tercet_shader_types::{Material, MaterialData, Profile, Target, TexelFormat};

fn open(profile: Option<Profile>) -> Device {
    Device::new(null::open(&OpenOptions::default()).unwrap(), profile.map(Into::into))
}

#[test]
fn it_counts_a_frame_and_times_nothing() {
    let mut device = open(None);
    device.create_window(window_desc()).unwrap();
    let pipeline = device.start_pipeline(pipeline_desc(&SHADER, "plain", "white")).unwrap();
    assert_eq!(device.poll_pipeline(pipeline), Ok(true));
    let vertices = device.create_vertices("corners", &[[0f32; 2]; 3]).unwrap();
    let mut pass = device.pass(PassDesc::window().timed()).unwrap();
    pass.set_pipeline(pipeline);
    pass.set_vertices(0, vertices);
    pass.draw_instanced(0..3, 0..2);
    device.submit([pass]).unwrap();
    device.finish().unwrap();
    let stats = device.take_stats();
    assert_eq!([stats.passes, stats.draws, stats.vertices, stats.uploaded_bytes], [1, 1, 6, 24]);
    assert_eq!(device.take_timings(), []);
}

#[test]
fn it_refuses_a_valid_read_and_reports_a_mistaken_one() {
    let mut device = open(None);
    let texture = device.create_texture_with(TextureDesc::new("dot", RGBA, 1, 1), &[1, 2, 3, 4]).unwrap();
    let buffer = device.create_buffer(BufferDesc::new("counts", 16).storage()).unwrap();
    for error in [device.read_texture(texture).unwrap_err(), device.read_buffer(buffer).unwrap_err()] {
        assert!(error.kind().is_refusal() && error.to_string().contains("cannot run on null"), "{error}");
    }
    assert!(matches!(device.read_buffer(buffer.range(0..20)).unwrap_err().kind(), ErrorKind::OutOfRange { .. }));
}

#[test]
fn it_takes_a_material_with_code_for_any_target_or_with_none_embedded() {
    let source = "
        @vertex fn plain() -> @builtin(position) vec4f { return vec4f(1.0); }
        @fragment fn white() -> @location(0) vec4f { return vec4f(1.0); }";
    let for_target = |&target: &Target| compile(&Compiler::new().targets([target]), source);
    let mut shaders: Vec<_> = Target::ALL.iter().map(for_target).collect();
    let mut data = MaterialData::clone(SHADER.material());
    data.code = Default::default();
    let without_code = std::sync::Arc::new(Material::try_from(data).unwrap()).shaders().next().unwrap();
    for &profile in Profile::ALL {
        open(Some(profile)).create_pipeline(pipeline_desc(&without_code, "plain", "white")).unwrap();
    }
    shaders.push(without_code);
    for shader in shaders {
        open(None).create_pipeline(pipeline_desc(&shader, "plain", "white")).unwrap();
    }
}

#[test]
fn a_profile_takes_features_from_it() {
    assert!(open(None).compute_pass("pass").is_ok());
    let error = open(Some(Profile::Es3)).compute_pass("pass").err().unwrap();
    let (label, backend) = ("pass".into(), BackendKind::Null);
    assert_eq!(error.kind(), &ErrorKind::MissingFeature { label, backend, feature: Feature::Compute });
}

#[test]
fn it_stores_to_the_formats_that_a_shader_can_name() {
    let named = [TexelFormat::Rgba8Unorm, TexelFormat::Rgba16Float, TexelFormat::R32Uint, TexelFormat::Rg32Float];
    let can_store = |format| null::caps().format(format).storage.is_available();
    assert!(named.into_iter().all(|texel| can_store(Format::of_texel(texel).unwrap())));
    assert!(![Format::Rgba8Srgb, Format::R8Unorm, Format::Depth32Float, Format::Bc7Unorm].into_iter().any(can_store));
}

#[test]
fn a_material_built_only_for_es_2_does_not_hold_it_to_es_2() {
    let source = "
        var<immediate> steps: i32;
        @vertex fn plain() -> @builtin(position) vec4f {
            var at = vec4f();
            for (var i = 0; i < steps; i++) { at += 0.5; }
            return at;
        }
        @fragment fn white() -> @location(0) vec4f { return vec4f(1.0); }";
    let shader = compile(&Compiler::new().targets([Target::Glsl100]), source);
    for profile in [None, Some(Profile::Es2)] {
        let mut device = open(profile);
        device.create_window(window_desc()).unwrap();
        let pipeline = device.create_pipeline(pipeline_desc(&shader, "plain", "white")).unwrap();
        let mut pass = device.pass(PassDesc::window()).unwrap();
        pass.set_pipeline(pipeline);
        pass.set_uniform_bytes(Place::Immediates, &i32::MAX.to_le_bytes());
        pass.draw(0..3);
        assert_eq!(device.submit([pass]).is_err(), profile.is_some());
    }
}

#[test]
fn a_device_moves_to_it_and_a_move_that_fails_changes_no_pipeline() {
    let mut rig = Rig::new();
    let (stepped, vertices) = (rig.pipeline("plain", "stepped"), rig.vertices(3));
    // ES 2 has no storage, so a move to it fails here, with `stepped` already rebuilt.
    let counting = rig.pipeline("plain", "counting");
    rig.device.create_window(window_desc()).unwrap();
    let move_to = |rig: &mut Rig, profile: Option<Profile>| {
        rig.device.release_for_move();
        rig.device.move_to(null::open(&OpenOptions::default()).unwrap(), profile.map(Into::into), None)
    };
    let draw_large_integer = |rig: &mut Rig| {
        let mut pass = rig.pass();
        pass.set_pipeline(stepped);
        pass.set_vertices(0, vertices);
        pass.set_uniform_bytes(Place::Binding { group: 3, binding: 0 }, &i32::MAX.to_le_bytes());
        pass.draw(0..3);
        rig.device.submit([pass]).map_err(|error| error.kind().clone())
    };

    assert!(move_to(&mut rig, Some(Profile::Es2)).unwrap_err().kind().is_refusal());
    assert_eq!(draw_large_integer(&mut rig), Ok(()));
    assert_eq!(rig.log.borrow().submissions.len(), 1);

    rig.device.destroy(counting).unwrap();
    let recovery = move_to(&mut rig, Some(Profile::Es2)).unwrap();
    assert_eq!((recovery.buffers, recovery.textures), (vec![vertices], vec![rig.target]));
    assert!(matches!(draw_large_integer(&mut rig), Err(ErrorKind::IntegerTooLarge { .. })));
}

#[test]
fn the_layout_of_a_destroyed_pipeline_does_not_stop_a_move() {
    let source = "
        @group(0) @binding(0) var<uniform> large: array<vec4f, 2048>;
        @vertex fn plain() -> @builtin(position) vec4f { return large[0]; }
        @fragment fn white() -> @location(0) vec4f { return vec4f(1.0); }";
    let (desc, mut device) = (pipeline_desc(&compile(&Compiler::new(), source), "plain", "white"), open(None));
    let pipeline = device.create_pipeline(desc.clone()).unwrap();
    let move_to_es_2 = |device: &mut Device| {
        device.release_for_move();
        device.move_to(null::open(&OpenOptions::default()).unwrap(), Some(Profile::Es2.into()), None)
    };
    assert!(move_to_es_2(&mut device).unwrap_err().to_string().contains("plain white"));
    device.destroy(pipeline).unwrap();
    move_to_es_2(&mut device).unwrap();
    assert!(matches!(device.create_pipeline(desc).unwrap_err().kind(), ErrorKind::OverLimit { .. }));
}
