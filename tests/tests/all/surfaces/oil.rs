//! Oil, the wet ground around it, reflections and shadows.

use super::rig::{Radiance, Rig, above, floor, matte};
use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use std::f32::consts::PI;
use tercet::glam::{Mat4, Vec3, Vec4, vec3};
use tercet::{Device, Parameters};
use tercet_shaders::geometry::Shadows;
use tercet_shaders::lit::Surface;
use tercet_shaders::mesh::Mesh;
use tercet_shaders::oil::{Oil, OilSlick, Pool, Volume};
use tercet_shaders::outline::{Lines, Outline};
use tercet_shaders::{Camera, Environment, Light};

/// The default edge colour at full brightness.
const HUE: Vec3 = vec3(1.0, 0.75, 0.583333);

/// A round pool of radius 1 on a floor of radiance 0.5, with no glow or reflection, and a rim that shows all the floor.
struct Puddle<'a> {
    rig: Rig<'a>,
    oil: Oil,
    pool: Pool,
}

impl<'a> Puddle<'a> {
    fn new(device: &'a mut Device, size: [u32; 2], camera: Camera) -> Result<Self> {
        let mut pool = Pool::new(floor(4.0, 0.0).upload(device, "pool")?, Mat4::IDENTITY);
        pool.look = OilSlick {
            radius: 0.25,
            edge_noise: 0.0,
            edge_width: 0.0,
            floor_visibility: 1.0,
            glow_intensity: 0.0,
            env_reflectivity: 0.0,
            color: OilSlick::default().color.with_w(1.0),
            ..OilSlick::default()
        };
        let (oil, mut rig) = (Oil::new(device)?, Rig::new(device, size, camera)?);
        rig.add(&floor(4.0, 0.0), matte(0.5))?;
        Ok(Self { rig, oil, pool })
    }

    /// Seen from straight above the point `r` from the centre.
    fn probed(device: &'a mut Device, r: f32) -> Result<Self> {
        Self::new(device, [5, 5], above(Vec3::X * r, 2.0, 0.02))
    }

    fn whole(device: &'a mut Device) -> Result<Self> {
        Self::new(device, [97, 83], above(vec3(0.1, 0.0, 0.07), 4.0, 1.5))
    }

    fn bare(&mut self) -> Result<Radiance> {
        self.rig.opaque()?;
        self.rig.read()
    }

    fn draw(&mut self) -> Result<Radiance> {
        let rig = &mut self.rig;
        rig.opaque()?;
        self.oil.draw(rig.device, &rig.frame, &rig.targets, &rig.surroundings, &self.pool)?;
        rig.read()
    }
}

#[test]
fn the_rim_shows_the_floor_in_the_edges_hue_and_does_not_light_it_again() {
    on_every_backend(|device| {
        let mut puddle = Puddle::probed(device, 0.97)?;
        puddle.draw()?.expect_centre(0.5 * HUE)?;
        puddle.pool.look.edge_color *= 10.0;
        puddle.draw()?.expect_centre(0.5 * HUE)?;
        // The same radiance from the floor, under a twentieth of the light.
        (puddle.rig.frame.light.ambient, puddle.rig.objects[0].surface) = (Vec3::splat(0.05), matte(10.0));
        puddle.draw()?.expect_centre(0.5 * HUE)?;
        puddle.pool.look.edge_color = Vec3::ZERO;
        puddle.draw()?.expect_centre(Vec3::splat(0.5))
    });
}

#[test]
fn chequers_run_on_across_the_rim_at_any_size_while_the_centre_stays_dark() {
    on_every_backend(|device| {
        let mut puddle = Puddle::whole(device)?;
        puddle.rig.chequer()?;
        for size in [[97, 83], [70, 111]] {
            puddle.rig.targets.resize(puddle.rig.device, size)?;
            let (bare, oiled) = (puddle.bare()?, puddle.draw()?);
            let mut on_rim = [0, 0];
            for place in bare.places() {
                let (r, floor) = (puddle.rig.ground(place).length(), bare.at(place).truncate());
                if (0.955..0.995).contains(&r) {
                    oiled.expect(place, floor * HUE)?;
                    on_rim[usize::from(floor.x > 0.3)] += 1;
                }
                ensure!(r > 0.1 || oiled.at(place).x < 0.04, "the centre is {}", oiled.at(place));
                ensure!(r < 1.001 || oiled.at(place) == bare.at(place), "{place:?} changed beyond the edge");
            }
            ensure!(on_rim.iter().all(|&count| count > 20), "the rim crosses {on_rim:?} dark and light pixels");
        }
        Ok(())
    });
}

#[test]
fn the_copy_of_the_floor_is_fresh_whenever_a_post_effect_starts() {
    on_every_backend(|device| {
        for outlined in [[false, false], [true, true], [false, true]] {
            let mut puddle = Puddle::probed(device, 0.97)?;
            for (albedo, outlined) in [0.2, 0.7].into_iter().zip(outlined) {
                puddle.rig.objects[0].surface = matte(albedo);
                puddle.draw()?;
                let Rig { device, frame, targets, gbuffer, objects, surroundings, .. } = &mut puddle.rig;
                if outlined {
                    let (depth, normals) =
                        (surroundings.depth.unwrap(), gbuffer.normals(device, frame, targets, objects)?);
                    Outline::new(device, targets)?.draw(device, frame, targets, depth, normals, &Lines::default())?;
                }
                puddle.rig.read()?.expect_centre(albedo * HUE)?;
            }
        }
        Ok(())
    });
}

#[test]
fn only_the_shimmer_moves_and_ripples_need_both_rain_and_strength() {
    on_every_backend(|device| {
        let mut puddle = Puddle::whole(device)?;
        puddle.rig.frame.light = Light::new(vec3(0.1, 1.0, 0.0), Vec3::splat(3.0), Vec3::splat(0.2));
        puddle.pool.look = OilSlick::default();
        let mut moves = |change: fn(&mut Puddle)| -> Result<bool> {
            change(&mut puddle);
            let before = puddle.draw()?;
            puddle.rig.frame.time += 3.0;
            Ok(puddle.draw()? != before)
        };
        ensure!(moves(|_| {})?, "the shimmer stands still");
        ensure!(!moves(|puddle| puddle.pool.look.iridescence_strength = 0.0)?, "it moves with no shimmer");
        ensure!(!moves(|puddle| puddle.pool.look.ripple_strength = 1.0)?, "it ripples with no rain");
        ensure!(moves(|puddle| puddle.rig.frame.weather.rain = 1.0)?, "rain makes no ripples");
        ensure!(!moves(|puddle| puddle.pool.look.ripple_strength = 0.0)?, "it ripples with no strength");
        Ok(())
    });
}

#[test]
fn a_grazing_reflection_has_its_reference_value_from_a_colour_or_a_constant_cube() {
    let constant = Environment::new(|_| OilSlick::default().env_color);
    on_every_backend(|device| {
        let (sin, cos) = 85f32.to_radians().sin_cos();
        let mut puddle = Puddle::new(device, [5, 5], Camera::new(vec3(0.0, cos, sin) * 2.0, Vec3::ZERO).fov_y(0.01))?;
        let look = &mut puddle.pool.look;
        (look.env_reflectivity, look.iridescence_strength, look.color) = (0.4, 0.0, Vec4::W);
        let expected = vec3(0.01283, 0.01539, 0.02052);
        puddle.draw()?.expect_centre(expected)?;
        puddle.rig.surroundings.environment = Some(constant.upload(puddle.rig.device)?);
        puddle.pool.look.env_color = Vec3::ONE;
        puddle.draw()?.expect_codes([2, 2], expected)
    });
}

#[test]
fn a_mirror_shows_each_face_of_a_cube_in_its_direction() {
    let face = |way: Vec3| 0.5 + 0.4 * Vec3::AXES[way.abs().max_position()] * way.signum();
    let environment = Environment::new(face);
    on_every_backend(|device| {
        let mut rig = Rig::new(device, [5, 5], above(Vec3::ZERO, 3.0, 0.1))?;
        rig.surroundings.environment = Some(environment.upload(rig.device)?);
        let mirror = Surface { base_color: Vec3::ONE, metallic: 1.0, roughness: 0.0, ..Surface::default() };
        rig.add(&Mesh::cuboid(Vec3::ONE), mirror)?;
        for way in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            rig.frame.camera.eye = 3.0 * way;
            rig.opaque()?;
            rig.read()?.expect_codes([2, 2], face(way))?;
        }
        Ok(())
    });
}

#[test]
fn a_metre_of_oil_absorbs_alike_as_a_thickness_and_as_a_pit() {
    on_every_backend(|device| {
        let mut puddle = Puddle::probed(device, 0.0)?;
        puddle.rig.objects[0].surface = matte(1.0);
        puddle.pool.volume = Volume { attenuation_color: vec3(0.8, 0.5, 0.2), attenuation_distance: 0.5 };
        puddle.pool.look = OilSlick { transmission: 1.0, edge_color: Vec3::ONE, thickness: 1.0, ..puddle.pool.look };
        puddle.draw()?.expect_centre(vec3(0.64, 0.25, 0.04))?;
        (puddle.pool.look.thickness, puddle.rig.objects[0].model) = (0.0, Mat4::from_translation(Vec3::NEG_Y));
        puddle.draw()?.expect_centre(vec3(0.64, 0.25, 0.04))?;
        puddle.pool.volume = Volume { attenuation_color: Vec3::ZERO, ..Volume::default() };
        puddle.draw()?.expect_centre(Vec3::ONE)
    });
}

#[test]
fn the_edge_fades_steadily_into_the_floor() {
    on_every_backend(|device| {
        let mut puddle = Puddle::new(device, [61, 1], above(Vec3::X * 0.9, 2.0, 0.003))?;
        let look = &mut puddle.pool.look;
        (look.edge_width, look.floor_visibility, look.color, look.edge_color) = (0.2, 0.0, Vec4::W, Vec3::ZERO);
        let picture = puddle.draw()?;
        for place in picture.places() {
            let t = ((puddle.rig.ground(place).x - 0.8) / 0.2).clamp(0.0, 1.0);
            picture.expect_codes(place, Vec3::splat(0.5 * t * t * (3.0 - 2.0 * t)))?;
            ensure!(picture.at(place).x >= picture.at([place[0].saturating_sub(1), 0]).x, "{place:?} is darker");
        }
        Ok(())
    });
}

#[test]
fn soaked_ground_is_half_as_bright_however_it_got_wet() {
    on_every_backend(|device| {
        let mut puddle = Puddle::whole(device)?;
        puddle.pool.ground = Some(puddle.pool.mesh);
        puddle.pool.look.color.w = 0.0;
        for wetness in [0.0, 0.4, 1.0] {
            puddle.rig.frame.weather.wetness = wetness;
            let picture = puddle.draw()?;
            for place in picture.places() {
                match puddle.rig.ground(place).length() {
                    ..1.0 => picture.expect(place, Vec3::splat(0.25))?,
                    1.25.. => picture.expect(place, Vec3::splat(0.5 - 0.25 * wetness))?,
                    _ => {}
                }
            }
        }
        puddle.pool.look.color.w = 1.0;
        (puddle.rig.frame.weather.wetness, puddle.rig.frame.weather.puddle_growth) = (0.0, 0.0);
        ensure!(puddle.draw()? == puddle.bare()?, "a pool that has not grown is drawn");
        Ok(())
    });
}

#[test]
fn a_roof_shades_the_floor_away_from_the_sun_and_nowhere_else() {
    on_every_backend(|device| {
        let mut rig = Rig::new(device, [41, 41], above(Vec3::ZERO, 0.9, 2.0))?;
        let sun = vec3(-1.0, 2.0, 0.5);
        rig.frame.light = Light::new(sun, Vec3::splat(PI / sun.normalize().y), Vec3::splat(0.2));
        // With an index of 1 there is no highlight.
        rig.add(&floor(5.0, 0.0), Surface { ior: 1.0, roughness: 1.0, ..matte(0.5) })?;
        rig.add(&floor(1.0, 2.0), matte(0.5))?;
        let mut shadows = Shadows::new(rig.device, 256)?;
        rig.surroundings.shadows = Some(shadows.draw(rig.device, sun, Vec3::ZERO, 3.0, &rig.objects)?);
        rig.opaque()?;
        let picture = rig.read()?;
        picture.places().try_for_each(|place| match (rig.ground(place) - vec3(1.0, 0.0, -0.5)).abs().max_element() {
            ..0.4 => picture.expect_codes(place, Vec3::splat(0.1)),
            0.6.. => picture.expect_codes(place, Vec3::splat(0.6)),
            _ => Ok(()),
        })
    });
}

#[test]
fn a_number_that_is_not_finite_is_refused_unless_the_range_has_it() {
    let (mut look, mut volume) = (OilSlick::default(), Volume::default());
    for bad in [f64::NAN, f64::INFINITY, -1.0] {
        assert!(look.set("floor_visibility", &[bad]).is_err());
        assert_eq!(volume.set("attenuation_distance", &[bad]).is_ok(), bad == f64::INFINITY);
    }
    assert_eq!((look, volume), Default::default());
}
