//! The scenes of surfaces are alike on every backend, and each of their parameters does something there.

use crate::{demo, printed};
use anyhow::Result;
use tercet::{BackendKind, Device, DeviceDesc, Field, Format, Profile, Setting, TextureDesc};
use tercet_demo::{Entry, Outdoors, Scene, Shot, Studio, settings};
use tercet_parity::{Difference, Effect, Picture};
use tercet_shaders::sky::SkyDesc;
use tercet_shaders::{Quality, Targets, Tier};

fn draw(device: &mut Device, studio: &mut Studio, entry: &Entry, size: [u32; 2], with: &[Setting]) -> Result<Picture> {
    let scene = studio.scene(device, entry)?;
    let (camera, before) = (scene.camera(), settings::snapshot(scene));
    settings::apply(scene, with)?;
    let texture = studio.draw(device, entry, camera, 2.5, size)?;
    settings::apply(studio.scene(device, entry)?, &before)?;
    Ok(Picture::read(device, texture)?)
}

/// Values a third of the way to the further end of the range.
fn moved(field: &Field, now: &[f64]) -> Vec<f64> {
    let (low, high) = field.range.unwrap_or((0.0, 1.0));
    let step = |&value: &f64| match if value - low < high - value { high } else { low } {
        _ if value.is_infinite() => 0.01,
        end if end.is_infinite() => 2.0 * value,
        end if field.scalar == tercet::reflect::Scalar::F32 => value + (end - value) / 3.0,
        end => end,
    };
    now.iter().map(step).collect()
}

/// `needs` has what to turn on for a parameter that is off in the scene, or `None` if the scene cannot show it.
///
/// The scene is compared on every backend. Its parameters are swept on one, or with `TERCET_LONG` on all. It is
/// also drawn as `board` gets it.
fn check(name: &str, board: Profile, needs: fn(&str) -> Option<&'static str>) {
    const SMALL: [u32; 2] = [64, 36];
    let entry = Entry::named(name).unwrap();
    let case = entry.comparison().draw(|device| {
        let studio = &mut Studio::new(device)?;
        let picture = draw(device, studio, entry, [320, 180], &[])?;
        if device.caps().backend() != BackendKind::Gles2 && std::env::var_os("TERCET_LONG").is_none() {
            return Ok(picture);
        }
        let mut changes = Vec::new();
        for (_, set) in studio.scene(device, entry)?.parameters() {
            for field in set.fields() {
                changes.push(Setting::new(field.short_name(), moved(field, &set.get(&field.name)?)));
            }
        }
        changes.sort_by_key(|change| needs(&change.name));
        let mut dead = Vec::new();
        for changes in changes.chunk_by(|a, b| needs(&a.name) == needs(&b.name)) {
            let Some(needed) = needs(&changes[0].name) else { continue };
            let on = needed.split_whitespace().map(settings::parse).collect::<Result<Vec<_>, _>>()?;
            let (base, again) = (draw(device, studio, entry, SMALL, &on)?, draw(device, studio, entry, SMALL, &on)?);
            assert!(base == again, "the same moment gives two pictures");
            for change in changes {
                let changed = draw(device, studio, entry, SMALL, &[&on[..], std::slice::from_ref(change)].concat())?;
                dead.extend((!Effect::measure(&base, &again, &changed, None).acts()).then_some(&change.name));
            }
        }
        assert!(dead.is_empty(), "these do nothing: {dead:?}");
        for preset in studio.scene(device, entry)?.presets() {
            let changed = draw(device, studio, entry, SMALL, &preset.settings)?;
            assert!(changed != draw(device, studio, entry, SMALL, &[])?, "`{}` does nothing", preset.name);
        }
        Ok(picture)
    });
    case.assert_match();

    // With no float target or depth texture, other passes draw nearly the same picture.
    let bare = &mut tercet::open(DeviceDesc::new().backend(BackendKind::Gles2).no_extensions()).unwrap();
    let picture = Studio::new(bare).and_then(|mut studio| draw(bare, &mut studio, entry, [320, 180], &[])).unwrap();
    let difference = Difference::between(&picture, case.picture(BackendKind::Wgpu).unwrap());
    assert!(difference.mean < 1.0, "ES 2 with no extension: {difference}");

    let reduced =
        tercet_parity::Scene::new(format!("{name}-{}", board.name())).device(DeviceDesc::new().profile(board));
    let reduced = reduced.backends([BackendKind::Gles2, BackendKind::Vulkan]).draw(|device| {
        let studio = &mut Studio::new(device)?;
        Ok(draw(device, studio, entry, [320, 180], &[])?)
    });
    reduced.assert_match();
    let difference = Difference::between(reduced.picture(BackendKind::Gles2).unwrap(), &picture);
    assert!(difference.mean < 1.0 && difference.max > 0, "{board:?}: {difference}");
}

/// Under a board's profile `backends` draw the same, and nearly what the full materials do at each sun.
fn check_outdoors(
    name: &str,
    create: fn(&mut Device, &Targets, SkyDesc) -> Result<Outdoors>,
    board: Profile,
    backends: &[BackendKind],
    elevations: &[f32],
) -> Result<()> {
    let [width, height] = [160, 90];
    let draw = |device: &mut Device| -> Result<Picture> {
        let targets = &Targets::new(device, [width, height])?;
        let output = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, width, height).target())?;
        // Software drivers take seconds to generate the full noise.
        let mut scene = create(device, targets, SkyDesc::new().noise_edge(32))?;
        assert_eq!(scene.sky.tier() == Tier::Cpu, device.caps().board().is_some());
        let mut pictures = Vec::new();
        for &elevation in elevations {
            scene.day.sun_elevation = elevation;
            scene.draw(device, &Shot { camera: scene.camera(), time: 3.0, targets, output })?;
            pictures.push(Picture::read(device, output)?);
        }
        scene.sky.destroy(device)?;
        Ok(Picture::side_by_side(&pictures))
    };
    let reduced = tercet_parity::Scene::new(format!("{name}-{}", board.name())).backends(backends.iter().copied());
    let reduced = reduced.device(DeviceDesc::new().profile(board)).draw(|device| Ok(draw(device)?));
    reduced.assert_match();
    let full = draw(&mut tercet::open(DeviceDesc::new().backend(BackendKind::Gles3))?)?;
    let difference = Difference::between(reduced.picture(BackendKind::Gles2).unwrap(), &full);
    assert!(difference.mean < 4.0, "{difference}");
    Ok(())
}

#[test]
fn the_sky_on_a_board() -> Result<()> {
    check_outdoors("sky", Outdoors::sky, Profile::VideoCore4, &[BackendKind::Gles2, BackendKind::Vulkan], &[55.0, 3.0])
}

#[test]
fn the_forest_on_a_board() -> Result<()> {
    check_outdoors("forest", Outdoors::forest, Profile::Gc2000, &[BackendKind::Gles2, BackendKind::Gles3], &[19.0])
}

#[test]
fn only_small_devices_get_reduced_materials() -> Result<()> {
    for &profile in Profile::ALL {
        let device = tercet::open(DeviceDesc::new().backend(BackendKind::Gles3).profile(profile))?;
        let is_small = ["es2-min", "videocore4", "gc2000", "mali400"].contains(&profile.name());
        assert_eq!(Quality::of(device.caps()), if is_small { Quality::Reduced } else { Quality::Full }, "{profile:?}");
    }
    Ok(())
}

/// As on Adreno 200. Water reads both the scene's copy and the sky's tables through samplers.
#[test]
fn half_floats_that_do_not_filter_are_not_drawn_to() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("water.png");
    let mut command = demo("--backend gles2 --scene water --size 64x36 --out");
    command.arg(&file).env("MESA_GLES_VERSION_OVERRIDE", "2.0");
    printed(command.env("TERCET_DRIVER", "-GL_OES_texture_half_float_linear,-GL_OES_texture_float_linear"));
    assert!(!Picture::load(file)?.is_flat());
    Ok(())
}

#[test]
fn every_scene_fits_the_least_that_es_2_guarantees() -> Result<()> {
    let desc = DeviceDesc::new().backend(BackendKind::Gles2).no_extensions().profile(Profile::Es2Min);
    let device = &mut tercet::open(desc)?;
    let studio = &mut Studio::new(device)?;
    for entry in tercet_demo::SCENES {
        assert!(!draw(device, studio, entry, [64, 36], &[])?.is_flat(), "{}", entry.name);
    }
    Ok(())
}

#[test]
fn oil_slick() {
    check("oil-slick", Profile::Gc2000, |parameter| match parameter {
        "env_color" => Some("cubemap=false"),
        "shininess" => Some("blinn_phong=true sun_elevation=35 sun_azimuth=0"),
        "ripple_strength" | "wind_speed" | "wind_direction" => Some("rain=1"),
        "attenuation_color" | "thickness" | "depth" => {
            Some("transmission=1 attenuation_color=0.8,0.5,0.2 attenuation_distance=0.02")
        }
        "attenuation_distance" => Some("transmission=1 attenuation_color=0.8,0.5,0.2 thickness=0.1"),
        _ => Some(""),
    });
}

#[test]
fn water() {
    check("water", Profile::Mali400, |parameter| match parameter {
        "env_color" => Some("cubemap=false"),
        "opacity" => Some("depth=false"),
        "rain" | "puddle_growth" => None,
        _ => Some(""),
    });
}

#[test]
fn outline() {
    check("outline", Profile::VideoCore4, |parameter| match parameter {
        "depth_threshold" | "normal_threshold" => Some("use_id=false"),
        "rain" | "puddle_growth" | "wind_speed" | "wind_direction" => None,
        _ => Some(""),
    });
}
