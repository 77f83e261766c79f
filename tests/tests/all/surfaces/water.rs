//! Water's body, caustics, glitter and horizon.

use super::rig::{Radiance, Rig, above, floor, matte};
use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use tercet::glam::{Mat4, Vec3, vec3};
use tercet::{Device, Parameters};
use tercet_shaders::water::{Sea, SeaPreset, Water};
use tercet_shaders::{Camera, Environment};

const SKY: Vec3 = vec3(0.9, 0.4, 0.1);

/// Flat, clear water with no fog or caustics, a metre over a bed of radiance 0.5.
struct Pond<'a> {
    rig: Rig<'a>,
    water: Water,
    sea: Sea,
    horizon: Option<Vec3>,
}

impl<'a> Pond<'a> {
    fn new(device: &'a mut Device, size: [u32; 2], camera: Camera) -> Result<Self> {
        let (water, mut rig) = (Water::new(device)?, Rig::new(device, size, camera)?);
        // With an index of 1, the bed has no highlight.
        rig.add(&floor(20.0, -1.0), tercet_shaders::lit::Surface { ior: 1.0, ..matte(0.5) })?;
        let sea =
            Sea { wave_height: 0.0, normal_strength: 0.0, fog_density: 0.0, caustic_intensity: 0.0, ..Sea::default() };
        Ok(Self { rig, water, sea, horizon: Some(SKY) })
    }

    fn draw(&mut self) -> Result<Radiance> {
        self.rig.opaque()?;
        self.draw_over()
    }

    fn draw_over(&mut self) -> Result<Radiance> {
        let rig = &mut self.rig;
        self.water.draw(rig.device, &rig.frame, &rig.targets, &rig.surroundings, &self.sea, self.horizon)?;
        rig.read()
    }
}

#[test]
fn the_body_absorbs_reflects_foams_and_fogs_and_without_depth_is_translucent() {
    on_every_backend(|device| {
        let mut pond = Pond::new(device, [5, 5], above(Vec3::ZERO, 2.0, 0.1))?;
        let Sea { water_color, absorption, env_color, fog_color, opacity, .. } = pond.sea;
        let seen =
            |water: Vec3, path: f32| (water + (0.5 - water) * (-absorption * path).exp()).lerp(env_color, 0.0204);
        pond.draw()?.expect_centre(seen(water_color, 1.0))?;

        (pond.sea.fog_density, pond.sea.sky_blend) = (0.1, 0.5);
        let fog = fog_color.lerp(0.8 * SKY, 0.5);
        pond.draw()?.expect_centre(fog.lerp(seen(water_color.lerp(SKY, 0.5), 1.0), (-0.2f32).exp()))?;

        (pond.sea.fog_density, pond.sea.sky_blend) = (0.0, 0.0);
        pond.rig.objects[0].model = Mat4::from_translation(Vec3::Y * 0.85);
        pond.draw()?.expect_centre(seen(water_color, 0.15).lerp(Vec3::ONE, 0.5))?;
        pond.sea.foam_distance = 0.0;
        pond.draw()?.expect_centre(seen(water_color, 0.15))?;

        pond.rig.opaque()?;
        pond.rig.surroundings.depth = None;
        pond.draw_over()?.expect_centre(Vec3::splat(0.5).lerp(water_color.lerp(env_color, 0.0204), opacity))
    });
}

#[test]
fn caustics_add_light_in_proportion_whether_set_directly_or_by_a_preset() {
    on_every_backend(|device| {
        let mut pond = Pond::new(device, [48, 48], above(Vec3::ZERO, 4.0, 1.5))?;
        // A sun on the horizon lights no bed, so all that it adds is caustics.
        pond.rig.frame.light.sun_direction = Vec3::X;
        let sunless = pond.draw()?;
        pond.rig.frame.light.sun_color = Vec3::splat(20.0);
        ensure!(pond.draw()? == sunless, "there are caustics at an intensity of 0");
        let flat = pond.sea;
        let preset = |name| SeaPreset::ALL.iter().find(|preset| preset.name == name).unwrap().apply(flat);
        let direct = |caustic_intensity| Sea { caustic_intensity, ..flat };
        for pair in [[direct(0.1), direct(0.2)], [preset("calm"), preset("ocean")]] {
            let mut added = [0.0; 2];
            for (added, sea) in added.iter_mut().zip(pair) {
                pond.sea = sea;
                *added = (pond.draw()?.mean() - sunless.mean()).y;
            }
            ensure!(added[0] > 0.05 && (added[1] / added[0] - 2.0).abs() < 0.04, "they add {added:?}");
        }
        Ok(())
    });
}

#[test]
fn the_border_is_the_sky_at_any_size_and_the_sky_falls_back_in_order() {
    let environment = Environment::new(|way| if way.y > 0.0 { vec3(0.2, 1.2, 0.6) } else { Vec3::ZERO });
    on_every_backend(|device| {
        let mut pond = Pond::new(device, [160, 160], above(Vec3::ZERO, 1.0, 1.0))?;
        pond.rig.objects.clear();
        let map = environment.upload(pond.rig.device)?;
        for (size, horizon, environment, sky) in [
            (60.0, Some(SKY), Some(map), SKY),
            (2.0, None, Some(map), vec3(0.1, 0.6, 0.3)),
            (900.0, None, None, Sea::default().fog_color),
        ] {
            pond.sea = Sea { size, big_wave_height: 3.0, fog_density: 0.0, ..Sea::default() };
            (pond.horizon, pond.rig.surroundings.environment) = (horizon, environment);
            pond.rig.frame.camera = above(vec3(7.3, 0.0, -2.1), 9.0 + size, 0.55 * size).clip(1.0, 3000.0);
            let picture = pond.draw()?;
            let is_empty = |x: u32, y: u32| picture.at([x.min(159), y.min(159)]).w == 0.0;
            let beside_nothing = |&[x, y]: &[u32; 2]| {
                !is_empty(x, y)
                    && (is_empty(x.max(1) - 1, y)
                        || is_empty(x + 1, y)
                        || is_empty(x, y.max(1) - 1)
                        || is_empty(x, y + 1))
            };
            let border: Vec<_> = picture.places().filter(beside_nothing).collect();
            ensure!(border.len() > 500, "the border has {} pixels", border.len());
            for place in border {
                picture.expect(place, sky)?;
                ensure!(picture.at(place).w == 1.0, "{place:?} is not opaque");
            }
            ensure!(picture.expect_centre(sky).is_err(), "the middle has faded too");
        }
        Ok(())
    });
}

#[test]
fn glitter_moves_with_time_and_is_off_at_zero() {
    on_every_backend(|device| {
        let mut pond = Pond::new(device, [24, 24], Camera::new(vec3(0.0, 2.0, 2.0), Vec3::ZERO).fov_y(0.2))?;
        pond.rig.objects.clear();
        let sunless = pond.draw()?;
        (pond.rig.frame.light.sun_direction, pond.rig.frame.light.sun_color) = (vec3(0.0, 1.0, -1.0), Vec3::ONE);
        ensure!(pond.draw()? == sunless, "it glitters at a strength of 0");
        pond.sea.glint_strength = 1.0;
        let first = pond.draw()?;
        let added = (first.at([12, 12]) - sunless.at([12, 12])).x / 45f32.to_radians().cos();
        ensure!((0.58..1.42).contains(&added), "the spark is {added} of the lobe");
        pond.rig.frame.time = 1.0;
        ensure!(pond.draw()? != first, "it stands still");
        Ok(())
    });
}

#[test]
fn there_are_six_groups_and_five_presets_that_each_set_all_their_fields() {
    let fields = Sea::default().fields();
    let groups: BTreeSet<_> = fields.iter().map(|field| field.section.as_deref().unwrap()).collect();
    assert_eq!(groups, ["Basic", "Colour and fog", "Foam", "Reflection", "Underwater", "Advanced"].into());
    let group = |title| {
        fields.iter().filter(move |field| field.section.as_deref() == Some(title)).map(|field| field.short_name())
    };
    let basic = ["level", "size", "big_wave_height", "small_wave_height", "speed", "caustic_intensity", "water_color"];
    assert!(group("Basic").eq(basic) && group("Advanced").take(2).eq(["normal_strength", "glint_strength"]));

    assert!(SeaPreset::ALL.iter().map(|preset| preset.name).eq(["calm", "ripple", "ocean", "storm", "tropical"]));
    let applied = SeaPreset::ALL.iter().map(|preset| preset.apply(Sea::default()));
    let values: Vec<_> =
        applied.map(|sea| [sea.big_wave_height, sea.small_wave_height, sea.caustic_intensity]).collect();
    assert_eq!(values, [[0.3, 0.5, 0.1], [0.6, 1.0, 0.15], [1.5, 0.8, 0.2], [2.0, 0.5, 0.25], [0.8, 1.2, 0.2]]);
}
