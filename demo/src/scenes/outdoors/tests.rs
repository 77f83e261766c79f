use super::Outdoors;
use crate::{Entry, Scene, Shot, settings};
use anyhow::{Result, ensure};
use tercet::{BackendKind, Device, Format, Setting, TextureDesc};
use tercet_parity::{Difference, Picture, Tolerance};
use tercet_shaders::Targets;
use tercet_shaders::culling::CullMode;
use tercet_shaders::sky::SkyDesc;

const SIZE: [u32; 2] = [240, 135];

/// Software drivers take seconds to generate the full noise.
fn small_sky() -> SkyDesc {
    SkyDesc::new().noise_edge(32)
}

fn picture(device: &mut Device, targets: &Targets, scene: &mut Outdoors) -> Result<Picture> {
    let [width, height] = targets.size();
    let output = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, width, height).target())?;
    scene.draw(device, &Shot { camera: scene.camera(), time: 3.0, targets, output })?;
    Ok(Picture::read(device, output)?)
}

fn assert_match(name: &str, draw: fn(&mut Device, &Targets) -> Result<Picture>) {
    let case = Entry::named(name).unwrap().comparison().draw(|device| {
        let targets = Targets::new(device, SIZE)?;
        Ok(draw(device, &targets)?)
    });
    case.assert_match();
}

#[test]
fn the_sky_matches_at_noon_and_at_sunset() {
    assert_match("sky", |device, targets| {
        let mut scene = Outdoors::sky(device, targets, small_sky())?;
        let noon = picture(device, targets, &mut scene)?;
        settings::apply(&mut scene, &[Setting::new("sun_elevation", [3.0]), Setting::new("coverage", [0.4])])?;
        Ok(Picture::side_by_side([&noon, &picture(device, targets, &mut scene)?]))
    });
}

#[test]
fn the_full_sky_keeps_to_16_mb_and_survives_clouds_that_end_below_their_base() -> Result<()> {
    let device = &mut tercet::open(tercet::DeviceDesc::new())?;
    let targets = Targets::new(device, [32, 18])?;
    let mut scene = Outdoors::sky(device, &targets, SkyDesc::new())?;
    settings::apply(&mut scene, &[Setting::new("top", [2.0])])?;
    picture(device, &targets, &mut scene)?;
    let sizes = scene.sky.textures().into_iter().map(|texture| Ok(device.read_texture(texture)?.len()));
    let bytes = sizes.sum::<Result<usize>>()?;
    ensure!((2_000_000..16_000_000).contains(&bytes), "{bytes} bytes");
    Ok(())
}

#[test]
fn the_forest_matches_in_every_mode_and_hi_z_rejects_a_fifth() {
    assert_match("forest", |device, targets| {
        let mut scene = Outdoors::forest(device, targets, small_sky())?;
        let culled = picture(device, targets, &mut scene)?;
        ensure!(
            scene.counters(device).iter().any(|(name, _)| *name == "rejected by Hi-Z"),
            "the panel has no counters"
        );
        // Smaller scenes try every mode on every backend. This one is slow to draw without a GPU.
        if device.caps().backend() == BackendKind::Vulkan {
            for mode in [0.0, 1.0, 2.0] {
                settings::apply(&mut scene, &[Setting::new("culling", [mode])])?;
                let difference = Difference::between(&picture(device, targets, &mut scene)?, &culled);
                ensure!(Tolerance::default().allows(&difference), "mode {mode}: {difference}");
            }
        }

        let view_projection = scene.camera().view_projection(16.0 / 9.0);
        scene.culler.cull(device, view_projection, [1920, 1080], CullMode::Visibility)?;
        let counters = scene.culler.wait_counters(device)?;
        let (occluded, in_view) = (counters.occluded, counters.occluded + counters.drawn);
        ensure!(5 * occluded >= in_view, "Hi-Z rejects only {occluded} of {in_view}");
        Ok(culled)
    });
}
