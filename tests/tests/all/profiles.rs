//! Choosing an adapter, and holding a backend to an older class of devices.

use crate::harness::{for_every_setup, on_every_backend, silent};
use anyhow::ensure;
use tercet::*;
use tercet_tests::Survivor;
use tercet_tests::drawing::{RGBA, quads};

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
