//! Choosing an adapter, and holding a backend to an older class of devices.

use crate::harness::{compile, for_every_setup, on_every_backend, silent};
use anyhow::ensure;
use tercet::*;
use tercet_shader_compiler::Compiler;
use tercet_tests::drawing::{RGBA, quads};
use tercet_tests::{Picture, Survivor};

#[test]
fn a_profile_gives_its_refusals_on_every_backend() {
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc().profile(Profile::Es2Min))?;
        let texture = TextureDesc::new("refused", RGBA, 8, 8).target();
        for (result, missing) in [
            (device.create_texture(texture.samples(4)).map(drop), Feature::Multisampling),
            (device.create_pipeline(quads("slopes").target(RGBA)).map(drop), Feature::Derivatives),
            (device.compute_pass("refused").map(drop), Feature::Compute),
        ] {
            let error = result.expect_err(missing.description());
            ensure!(matches!(error.kind(), ErrorKind::MissingFeature { feature, .. } if *feature == missing), error);
            ensure!(error.to_string().contains(missing.way_out()) && !device.caps().has(missing), error);
        }
        let error = device.create_texture(TextureDesc::new("wide", RGBA, 1025, 1)).unwrap_err();
        ensure!(matches!(error.kind(), ErrorKind::OverLimit { needed: 1025, limit: 1024, .. }), error);

        // Under ES 3, what it allows still draws.
        if setup.backend != BackendKind::Gles2 {
            tercet::recover(&mut device, setup.desc().profile(Profile::Es3))?;
            ensure!(device.caps().has(Feature::Multisampling) && !device.caps().has(Feature::Compute));
            let scene = Survivor::new(&mut device, true)?;
            scene.draw(&mut device)?;
            scene.check(device.read_texture(scene.target())?)?;
        }
        silent(&mut device)
    });
}

/// The fragment stage sums `count` vectors, and reads `front_facing` but not the position.
fn summing(count: u32) -> String {
    let each = |text: &dyn Fn(u32) -> String, separator| (0..count).map(text).collect::<Vec<_>>().join(separator);
    format!(
        "struct V {{ @builtin(position) position: vec4f, {} }}
        @vertex fn cover(@builtin(vertex_index) i: u32) -> V {{
            return V(vec4f(f32(i % 2u) * 4.0 - 1.0, f32(i / 2u) * 4.0 - 1.0, 0.5, 1.0), {});
        }}
        @fragment fn sum(in: V, @builtin(front_facing) front: bool) -> @location(0) vec4f {{
            return ({}) / {count} * vec4f(0.8, 0.6, 0.4, f32(front));
        }}",
        each(&|n| format!("@location({n}) v{n}: vec4f"), ", "),
        each(&|_| "vec4f(1)".to_owned(), ", "),
        each(&|n| format!("in.v{n}"), " + "),
    )
}

#[test]
fn the_compiler_and_the_device_agree_on_the_varyings_of_es_3() {
    for_every_setup(|setup| {
        if setup.backend == BackendKind::Gles2 {
            return Ok(());
        }
        let mut device = tercet::open(setup.desc().profile(Profile::Es3))?;
        for (count, fits) in [(15, true), (16, false)] {
            let wgsl = summing(count);
            let compiled = Compiler::new().profile(Profile::Es3).compile_str("sum", &wgsl);
            ensure!(compiled.errors().next().is_none() == fits, "{count} varyings");
            let desc = PipelineDesc::new(compile("sum", &wgsl)).target(RGBA);
            let points = device.create_pipeline(desc.clone().topology(Topology::Points));
            ensure!(points.is_ok() == fits, "{count} varyings: {points:?}");
            if fits {
                let pipeline = device.create_pipeline(desc)?;
                let target = device.create_texture(TextureDesc::new("picture", RGBA, 3, 3).target())?;
                let mut pass = device.pass(PassDesc::new("sum").color(target))?;
                pass.set_pipeline(pipeline);
                pass.draw(0..3);
                device.submit([pass])?;
                Picture::new(3, device.read_texture(target)?).expect(|_, _| glam::vec4(0.8, 0.6, 0.4, 1.0))?;
            }
        }
        silent(&mut device)
    });
}

#[test]
fn a_listed_adapter_opens_by_its_name() {
    for (setup, opened) in on_every_backend(|device| Ok(device.caps().adapter.clone())) {
        if !setup.bare {
            assert!(adapters(setup.backend).contains(&opened), "{opened:?} is not listed");
            let device = tercet::open(DeviceDesc::new().backend(setup.backend).adapter(opened.name.to_uppercase()));
            assert_eq!(device.unwrap().caps().adapter, opened);
        }
    }
}
