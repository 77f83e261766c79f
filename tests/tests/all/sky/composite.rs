use super::rig::{Rig, target};
use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use std::f32::consts::PI;
use tercet::glam::Vec3;
use tercet::{Color, Format, PassDesc};
use tercet_parity::Picture;
use tercet_shaders::Camera;
use tercet_shaders::atmosphere::Air;
use tercet_shaders::composite::{Composite, ToneMap};
use tercet_shaders::sky::SkyDesc;

/// No air at all, over a white planet whose radiance at noon is 1.
pub fn vacuum() -> Air {
    Air {
        sun_illuminance: PI,
        rayleigh_scattering: Vec3::ZERO,
        mie_scattering: 0.0,
        mie_absorption: 0.0,
        ozone_absorption: Vec3::ZERO,
        multiple_scattering: 0.0,
        ground_albedo: Vec3::ONE,
        ..Air::default()
    }
}

/// Fills the scene with a premultiplied grey.
fn fill(rig: &mut Rig, grey: f32, alpha: f32) -> Result<()> {
    let exposed = grey * rig.frame.exposure;
    let stored = if rig.targets.is_encoded() { (exposed / (1.0 + exposed)).sqrt() } else { grey };
    let desc = PassDesc::new("scene").color(rig.targets.color()).clear(Color::new(stored, stored, stored, alpha));
    let pass = rig.device.pass(desc)?;
    Ok(rig.device.submit([pass])?)
}

fn expect(picture: Picture, code: u8) -> Result<()> {
    let is_right = |pixel: &[u8; 4]| pixel[3] == 255 && pixel[..3].iter().all(|found| found.abs_diff(code) <= 1);
    ensure!(picture.pixels().iter().all(is_right), "{:?} is not {code}", picture.pixel(0, 0));
    Ok(())
}

#[test]
fn sky_alpha_exposure_the_curve_and_srgb_are_each_applied_once() {
    on_every_backend(|device| {
        let mut rig = Rig::new(device, [5, 3], SkyDesc::new().without_clouds())?;
        (rig.air, rig.frame.light.sun_direction) = (vacuum(), Vec3::Y);
        rig.frame.camera = Camera::new(Vec3::Y * 100.0, Vec3::ZERO);

        for _ in 0..2 {
            let scene = rig.targets.opaque_pass(rig.device, &rig.frame)?;
            rig.device.submit([scene])?;
            expect(rig.picture()?, 232)?;
        }
        fill(&mut rig, 0.09, 0.5)?;
        expect(rig.picture()?, 213)?;
        for (grey, code) in [(0.01, 12), (0.18, 141), (0.5, 206), (1.0, 232), (4.0, 252)] {
            fill(&mut rig, grey, 1.0)?;
            expect(rig.picture()?, code)?;
        }

        rig.composite.set_tone_map(ToneMap::None);
        fill(&mut rig, 0.18, 1.0)?;
        expect(rig.picture()?, 118)?;
        rig.frame.exposure = 0.5;
        for alpha in [1.0, 0.0] {
            fill(&mut rig, alpha, alpha)?;
            expect(rig.picture()?, 188)?;
        }

        let small = target(rig.device, Format::Rgba8Unorm, [2, 2])?;
        let refused = rig.composite.draw(rig.device, &rig.frame, &rig.targets, None, small);
        ensure!(refused.is_err_and(|error| error.to_string().contains("[2, 2]")));
        if rig.device.caps().format(Format::Rgba8Srgb).target.is_available() {
            rig.output = target(rig.device, Format::Rgba8Srgb, rig.targets.size())?;
            rig.composite = Composite::new(rig.device, Format::Rgba8Srgb)?;
            fill(&mut rig, 0.36, 1.0)?;
            expect(rig.picture()?, 141)?;
        }
        Ok(())
    });
}
