//! A cobbled yard in the evening, where a drum has fallen and leaked.

use super::props::{self, TEXELS, at, between, ramp};
use super::stage::{Daylight, Stage};
use crate::{Preset, Scene, Shot};
use anyhow::Result;
use fastrand::Rng;
use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::LazyLock;
use tercet::glam::{Mat4, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use tercet::{Device, Parameters};
use tercet_shaders::decal::{Decal, DecalLook, Decals, project};
use tercet_shaders::lit::Surface;
use tercet_shaders::mesh::Mesh;
use tercet_shaders::noise::fractal;
use tercet_shaders::oil::{Oil, OilSlick, Pool, WetZone};
use tercet_shaders::{Camera, Environment, Targets};

const SUN: Vec3 = vec3(9.0, 5.6, 2.9);
const AMBIENT: Vec3 = vec3(0.22, 0.30, 0.46);
const WALL_Z: f32 = -2.3;
const DRUM_RADIUS: f32 = 0.29;
const DRUM_HEIGHT: f32 = 0.88;
/// Where the drums stand, for the soot around them.
const STANDING: [Vec2; 2] = [vec2(-1.3, -1.35), vec2(-1.95, -1.75)];

tercet_shaders::parameters! {
    struct Stain {
        /// The stain lies over the painted line from 0 up, and under it below 0.
        order: i32 = 1, range(-1.0, 1.0), section("Decals");
    }
}

struct Yard {
    stage: Stage,
    oil: Oil,
    pool: Pool,
    decals: Decals,
    /// The painted line, then the stain.
    marks: [Decal; 2],
    mark_look: DecalLook,
    stain: Stain,
}

pub fn create(device: &mut Device, targets: &Targets) -> Result<Box<dyn Scene>> {
    static COBBLES: LazyLock<Mesh> = LazyLock::new(cobbles);
    static BRICKS: LazyLock<Mesh> = LazyLock::new(bricks);
    static SKY: LazyLock<Environment> = LazyLock::new(|| Environment::new(evening_sky));

    let daylight = Daylight { sun_elevation: 19.0, sun_azimuth: 78.0, exposure: 1.0 };
    let mut stage = Stage::new(device, daylight, vec3(0.0, 0.0, -0.3), 4.6)?;
    stage.weather.wetness = 0.15;
    stage.environment = Some(SKY.upload(device)?);
    let grain = Some(props::grain(device, &mut stage.lit)?);
    let stone = Surface { base_color: Vec3::ONE, roughness: 0.7, env_reflectivity: 0.3, ..Surface::default() };
    stage.add(device, &COBBLES, stone, grain)?;
    stage.add(device, &BRICKS, Surface { roughness: 0.95, env_reflectivity: 0.1, ..stone }, grain)?;
    add_drums(device, &mut stage)?;

    let spread = at(0.15, 0.002, 0.25) * Mat4::from_rotation_y(0.35) * Mat4::from_scale(vec3(3.7, 0.3, 2.9));
    let mut pool = Pool::new(Mesh::plane(Vec2::ONE).upload(device, "pool")?, spread);
    pool.ground = Some(ground_around(&COBBLES, spread).upload(device, "wet zone")?);
    pool.wet_zone = WetZone { wet_width: 0.3, wet_roughness: 0.2, ..WetZone::default() };
    pool.look = OilSlick {
        iridescence_strength: 0.65,
        env_reflectivity: 0.6,
        floor_visibility: 0.3,
        roughness: 0.12,
        thickness_min: 180.0,
        thickness_max: 620.0,
        meniscus: 0.12,
        glow_intensity: 0.03,
        ripple_strength: 0.3,
        color: vec3(0.006, 0.005, 0.005).extend(1.0),
        ..OilSlick::default()
    };

    let decals = Decals::new(device, targets)?;
    let marks = marks(device, &decals, &COBBLES)?;
    let (oil, mark_look, stain) = (Oil::new(device)?, DecalLook::default(), Stain::default());
    Ok(Box::new(Yard { stage, oil, pool, decals, marks, mark_look, stain }))
}

impl Scene for Yard {
    fn camera(&self) -> Camera {
        Camera::new(vec3(0.9, 1.75, 3.3), vec3(-0.1, 0.1, -0.25)).fov_y(35f32.to_radians())
    }

    fn parameters(&mut self) -> Vec<(&'static str, &mut dyn Parameters)> {
        vec![
            ("oil", &mut self.pool.look),
            ("model", &mut self.pool.shading),
            ("volume", &mut self.pool.volume),
            ("zone", &mut self.pool.wet_zone),
            ("decal", &mut self.mark_look),
            ("stain", &mut self.stain),
            ("inputs", &mut self.stage.inputs),
            ("weather", &mut self.stage.weather),
            ("light", &mut self.stage.daylight),
        ]
    }

    fn presets(&self) -> Vec<Preset> {
        vec![
            Preset::new("crude", &[("iridescence_strength", &[0.15]), ("floor_visibility", &[0.2])]),
            Preset::new("rain", &[("wetness", &[1.0]), ("rain", &[0.6])]),
            Preset::new(
                "diesel",
                &[
                    ("transmission", &[0.9]),
                    ("thickness", &[0.02]),
                    ("attenuation_color", &[0.7, 0.4, 0.1]),
                    ("attenuation_distance", &[0.04]),
                    ("spectral_film", &[1.0]),
                    ("iridescence_ior", &[1.6]),
                ],
            ),
        ]
    }

    fn draw(&mut self, device: &mut Device, shot: &Shot) -> Result<()> {
        let WetZone { wet_darkening, wet_roughness, porosity, .. } = self.pool.wet_zone;
        let ground = &mut self.stage.objects[0].surface;
        *ground = Surface { wet_darkening, wet_roughness, porosity, ..*ground };
        self.marks.iter_mut().for_each(|mark| mark.look = self.mark_look);
        self.marks[1].order = self.stain.order;

        let frame = self.stage.draw(device, shot, SUN, AMBIENT)?;
        self.decals.draw(device, &frame, shot.targets, &self.stage.surroundings, &self.marks)?;
        self.oil.draw(device, &frame, shot.targets, &self.stage.surroundings, &self.pool)?;
        Ok(self.stage.composite.draw(device, &frame, shot.targets, None, shot.output)?)
    }
}

/// Blue, with banks of bright cloud for the oil to mirror, and the dark wall low down.
fn evening_sky(way: Vec3) -> Vec3 {
    let overhead = way.xz() / (way.y.abs() + 0.35);
    let banks =
        (2.6 * overhead.x + 1.3 * (2.1 * overhead.y).sin() + 2.4).sin() * (3.1 * overhead.y + 0.8 * overhead.x).cos();
    let cloud = vec3(4.2, 3.7, 3.3) * ramp(-0.5, 0.9, banks) * ramp(0.95, 0.6, way.y);
    vec3(0.12, 0.08, 0.06).lerp(vec3(0.7, 1.0, 1.6) + cloud, ramp(0.12, 0.36, way.y))
}

/// A copy of `template`, placed, tinted and given its own patch of the grain.
fn lay(wall: &mut Mesh, template: &Mesh, place: Mat4, tint: Vec3, size: Vec2, rng: &mut Rng) {
    let mut stone = template.clone().transformed(place);
    let patch = vec2(rng.f32(), rng.f32());
    for (vertex, original) in stone.vertices.iter_mut().zip(&template.vertices) {
        let soot = STANDING.iter().map(|drum| 0.3 + 0.7 * ramp(0.25, 0.6, drum.distance(vertex.position.xz())));
        let corner = 0.45 + 0.55 * ramp(0.0, 0.55, vertex.position.y.max(vertex.position.z - WALL_Z));
        vertex.color *= tint * soot.product::<f32>() * corner;
        vertex.uv = patch + original.position.xz() * size * 1.8;
    }
    wall.append(&stone);
}

fn cobbles() -> Mesh {
    const TINTS: [Vec3; 4] =
        [vec3(0.30, 0.29, 0.29), vec3(0.33, 0.27, 0.23), vec3(0.22, 0.23, 0.26), vec3(0.38, 0.34, 0.29)];
    const ROW: f32 = 0.17;
    let mut rng = Rng::with_seed(4);
    let templates: Vec<_> = (0..12).map(|_| props::stone(&mut rng, 6, 0.4)).collect();
    let mut yard = Mesh::plane(Vec2::splat(60.0)).transformed(at(0.0, -0.026, 0.0)).painted(vec3(0.05, 0.042, 0.035));
    for row in 0..29 {
        let mut x = -4.4 - 0.2 * rng.f32();
        while x < 3.4 {
            let size = vec2(between(&mut rng, 0.17, 0.29), ROW);
            let centre = x + size.x / 2.0;
            let (sway, slope) = (1.1 * centre).sin_cos();
            let place = at(centre, -0.005 * rng.f32(), WALL_Z + row as f32 * ROW + 0.07 * sway)
                * Mat4::from_rotation_y(-0.077 * slope)
                * Mat4::from_rotation_z(between(&mut rng, -0.02, 0.02))
                * Mat4::from_scale(vec3(size.x, 0.024, size.y));
            let tint = TINTS[rng.u8(..4) as usize] * between(&mut rng, 0.7, 1.2);
            lay(&mut yard, &templates[rng.u8(..12) as usize], place, tint, size, &mut rng);
            x += size.x;
        }
    }
    yard
}

fn bricks() -> Mesh {
    const SIZE: Vec2 = vec2(0.3, 0.1);
    let mut rng = Rng::with_seed(9);
    let templates: Vec<_> = (0..6).map(|_| props::stone(&mut rng, 4, 0.08)).collect();
    let mut wall = props::block([-4.7, -0.1, WALL_Z - 0.3], [3.7, 1.5, WALL_Z - 0.011]).painted(vec3(0.13, 0.11, 0.09));
    for (course, index) in (0..15).flat_map(|course| (0..27).map(move |index| (course, index))) {
        let x = -4.5 + (index as f32 + (course % 2) as f32 / 2.0) * SIZE.x;
        let y = (course as f32 + 0.4) * SIZE.y;
        let place = at(x, y, WALL_Z + 0.004 * rng.f32())
            * Mat4::from_rotation_x(FRAC_PI_2)
            * Mat4::from_scale(vec3(SIZE.x - 0.008, 0.014, SIZE.y - 0.008));
        let tint = vec3(0.40, 0.13, 0.075).lerp(vec3(0.36, 0.2, 0.12), rng.f32()) * between(&mut rng, 0.5, 1.1);
        lay(&mut wall, &templates[rng.u8(..6) as usize], place, tint, SIZE, &mut rng);
    }
    wall
}

/// The wet zone reaches past the pool's own mesh, so it is cut by a larger box and then given the pool's uv.
fn ground_around(ground: &Mesh, pool: Mat4) -> Mesh {
    const LARGER: f32 = 1.4;
    let mut cut = project(ground, pool * Mat4::from_scale(Vec3::splat(LARGER)));
    cut.vertices.iter_mut().for_each(|vertex| vertex.uv = (vertex.uv - 0.5) * LARGER + 0.5);
    cut
}

fn drum() -> Mesh {
    let (r, h) = (DRUM_RADIUS, DRUM_HEIGHT);
    let bead = |y: f32, out: f32, half: f32| {
        [(0.0, -1.5), (0.1, -1.0), (0.75, -0.5), (1.0, 0.0), (0.75, 0.5), (0.1, 1.0), (0.0, 1.5)]
            .map(|(x, up)| (r + out * x, y + half * up))
    };
    let mut profile = vec![(0.0, 0.02), (r - 0.015, 0.02), (r - 0.015, 0.02), (r - 0.012, 0.0)];
    for (y, out, half) in
        [(0.015, 0.009, 0.01), (h / 3.0, 0.014, 0.018), (h / 1.5, 0.014, 0.018), (h - 0.015, 0.009, 0.01)]
    {
        profile.extend(bead(y, out, half));
    }
    profile.extend([(r - 0.012, h), (r - 0.015, h - 0.02), (r - 0.015, h - 0.02), (0.0, h - 0.02)]);
    let mut drum = Mesh::lathe(&profile, 48);
    for vertex in &mut drum.vertices {
        if vertex.position.xz().length() < r - 0.014 && vertex.normal.y.abs() > 0.99 {
            vertex.uv = vertex.position.xz() * 0.5 + 0.165;
        } else {
            vertex.uv = vec2(2.0 * vertex.uv.x, vertex.position.y / h);
        }
    }
    drum.append(&props::post(0.035, 0.018, 16).transformed(at(0.2, h - 0.02, 0.0)).painted(Vec3::splat(0.15)));
    drum
}

fn add_drums(device: &mut Device, stage: &mut Stage) -> Result<()> {
    let (patches, pits) = (fractal(TEXELS, 4, 6, 21), fractal(TEXELS, 32, 3, 22));
    let dents = props::texture(device, &tercet_shaders::noise::normal_map(&patches, 5.0))?;
    let fallen = at(0.75, DRUM_RADIUS + 0.01, -1.65) * Mat4::from_rotation_y(0.95) * Mat4::from_rotation_z(FRAC_PI_2);
    let stand = |place: Vec2, turn: f32| at(place.x, 0.0, place.y) * Mat4::from_rotation_y(turn);
    let steel =
        Surface { base_color: Vec3::ONE, roughness: 1.0, env_reflectivity: 0.5, porosity: 0.2, ..Surface::default() };
    for (place, paint, band) in [
        (stand(STANDING[0], 0.4), vec3(0.03, 0.17, 0.30), vec3(0.62, 0.58, 0.48)),
        (stand(STANDING[1], 2.0), vec3(0.55, 0.33, 0.03), vec3(0.55, 0.33, 0.03)),
        (fallen * Mat4::from_rotation_y(TAU * 0.47), vec3(0.42, 0.035, 0.02), vec3(0.62, 0.58, 0.48)),
    ] {
        let color = props::picture(device, |uv, index| {
            // Paint wears off the rolling hoops first.
            let hoop = ramp(0.1, 0.0, ((3.0 * uv.y + 0.5).fract() - 0.5).abs());
            let rust = ramp(0.64, 0.70, 0.75 * patches[index] + 0.25 * pits[index] + 0.13 * hoop);
            let coat = if (0.36..0.64).contains(&uv.y) { band } else { paint } * (1.25 - 0.7 * patches[index]);
            coat.extend(0.32).lerp((vec3(0.2, 0.07, 0.025) * (0.4 + pits[index])).extend(0.9), rust)
        })?;
        let maps = stage.lit.maps(device, Some(color), Some(dents))?;
        stage.add(device, &drum().transformed(place), steel, Some(maps))?;
    }
    Ok(())
}

fn marks(device: &mut Device, decals: &Decals, ground: &Mesh) -> Result<[Decal; 2]> {
    let (wear, blots) = (fractal(TEXELS, 16, 4, 31), fractal(TEXELS, 8, 4, 32));
    let line = props::picture(device, |uv, index| {
        let stripes = ramp(0.075, 0.065, ((uv.y - 0.5).abs() - 0.14).abs());
        vec3(0.62, 0.42, 0.04).extend(0.85 * stripes * ramp(0.3, 0.5, wear[index]))
    })?;
    let stain = props::picture(device, |uv, index| {
        vec3(0.012, 0.01, 0.008).extend(0.85 * ramp(0.3, 0.42, blots[index] - 1.6 * (uv - 0.5).length_squared() * 1.4))
    })?;
    let over = |x: f32, z: f32, turn: f32, size: Vec2| {
        at(x, 0.0, z) * Mat4::from_rotation_y(turn) * Mat4::from_scale(vec3(size.x, 0.2, size.y))
    };
    Ok([
        decals.create(device, ground, over(1.75, 0.1, FRAC_PI_2, vec2(4.8, 0.7)), line)?,
        decals.create(device, ground, over(1.6, -0.7, 0.5, vec2(1.3, 1.1)), stain)?,
    ])
}
