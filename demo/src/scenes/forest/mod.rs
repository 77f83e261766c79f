//! A meadow above wooded valleys, drawn in any of the four culling modes.

mod land;
mod leaves;
mod plants;

use super::outdoors::{Culling, Day, Landscape, Outdoors};
use super::props::{between, block};
use super::relief::swell;
use crate::Preset;
use anyhow::Result;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::f32::consts::TAU;
use tercet::glam::{Mat4, Quat, Vec2, Vec3, vec2, vec3};
use tercet::{Device, Error};
use tercet_shaders::clouds::Clouds;
use tercet_shaders::culling::{Ambience, Fit, Geometry, Instance};
use tercet_shaders::mesh::Mesh;
use tercet_shaders::sky::SkyDesc;
use tercet_shaders::{Camera, Targets};

const TREES: usize = 16_000;
/// Trees nearer than this to the middle of the meadow have more branches.
const DETAILED_WITHIN: f32 = 150.0;
const TUFTS: usize = 40_000;
/// Metres across a cluster of grass.
const GRASS_TILE: f32 = 50.0;

impl Outdoors {
    /// The `forest` scene.
    pub fn forest(device: &mut Device, targets: &Targets, sky: SkyDesc) -> Result<Self> {
        let mut geometry = Geometry::new();
        land::add(&mut geometry)?;
        add_trees(&mut geometry)?;
        add_grass(&mut geometry)?;
        let eye = land::point(Vec2::ZERO) + Vec3::Y * 2.6;
        let shadow_center = land::point(vec2(0.0, -230.0));
        let dusk = Preset::new("dusk", &[("sun_elevation", &[6.0]), ("sun_azimuth", &[25.0]), ("mist", &[0.9])]);
        let landscape = Landscape {
            geometry,
            albedo: leaves::texture(device)?,
            shadow_size: 2048,
            ambience: Ambience {
                shadow_center,
                shadow_radius: 330.0,
                haze_height: 350.0,
                translucency: 0.5,
                ..Ambience::default()
            },
            camera: Camera::new(eye, eye + vec3(0.0, 0.0, -12.0)).fov_y(44f32.to_radians()).clip(0.8, 14_000.0),
            day: Day { sun_elevation: 19.0, sun_azimuth: 68.0, exposure: 1.2, mist: 0.45 },
            clouds: Clouds { bottom: 1500.0, top: 4200.0, coverage: 0.42, ..Clouds::default() },
            presets: vec![dusk],
            culling: Some(Culling::default()),
        };
        Self::new(device, targets, landscape, sky)
    }
}

fn add_trees(geometry: &mut Geometry) -> Result<(), Error> {
    let mut rng = Rng::with_seed(5);
    // By whether they are birches, then by whether they are near.
    let mut stands: [[Vec<Instance>; 2]; 2] = Default::default();
    let mut planted = 0;
    while planted < TREES {
        let ground = Vec2::from_angle(TAU * rng.f32()) * land::WOODED_RADIUS * rng.f32().powf(0.62);
        if rng.f32() >= land::woods(ground) {
            continue;
        }
        let is_birch = swell(ground.x / 70.0, ground.y / 70.0, 40) + between(&mut rng, -0.6, 0.6) > 0.62;
        let tint = match is_birch {
            true => vec3(0.62, 0.36, 0.04).lerp(vec3(0.24, 0.33, 0.05), rng.f32()),
            false => vec3(0.05, 0.12, 0.05).lerp(vec3(0.13, 0.19, 0.05), rng.f32()),
        };
        let (size, girth) = (between(&mut rng, 0.7, 1.4), between(&mut rng, 0.9, 1.15));
        let turn = Quat::from_rotation_y(TAU * rng.f32());
        let place = Mat4::from_scale_rotation_translation(vec3(girth, 1.0, girth) * size, turn, land::point(ground));
        stands[usize::from(is_birch)][usize::from(ground.length() < DETAILED_WITHIN)]
            .push(Instance::new(place).tint(tint));
        planted += 1;
    }

    let kinds: [fn(&mut Rng, bool) -> Mesh; 2] = [plants::spruce, plants::birch];
    for ((crown, bark), stands) in kinds.into_iter().zip([vec3(0.1, 0.065, 0.04), vec3(0.5, 0.48, 0.42)]).zip(stands) {
        let [far, near] = &stands;
        geometry.add_foliage(&crown(&mut rng, false), far)?;
        geometry.add_foliage(&crown(&mut rng, true), near)?;
        let untinted: Vec<_> = stands.iter().flatten().map(|tree| tree.tint(Vec3::ONE)).collect();
        geometry.add(&plants::trunk().painted(bark), &untinted)?;
        geometry.add_occluder(&block([-1.0, 3.0, -1.0], [1.0, 9.0, 1.0]), &untinted, Fit::Approximate)?;
    }
    Ok(())
}

fn add_grass(geometry: &mut Geometry) -> Result<(), Error> {
    let mut rng = Rng::with_seed(8);
    let mut tiles: BTreeMap<[i32; 2], Vec<Mesh>> = BTreeMap::new();
    for _ in 0..TUFTS {
        // Tufts thin out and grow with distance, which keeps the ground about equally covered on the screen.
        let distance = 1.0 + 75.0 * rng.f32().powf(1.35);
        let ground = Vec2::from_angle(TAU * rng.f32()) * distance;
        let patches = tiles.entry((ground / GRASS_TILE).floor().as_ivec2().into()).or_default();
        if patches.last().is_none_or(|patch| patch.indices.len() == 3 * 128) {
            patches.push(Mesh::default());
        }
        let tuft = plants::tuft(&mut rng, land::point(ground), 0.55 + distance / 70.0, land::grass_color(ground));
        patches.last_mut().expect("one was just added").append(&tuft);
    }
    tiles.values().flatten().try_for_each(|patch| geometry.add_foliage(patch, &[Instance::IN_PLACE]).map(drop))
}
