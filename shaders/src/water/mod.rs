//! Open water around the camera.

use crate::cache::PipelineCache;
use crate::mesh::{Mesh, MeshVertex, upload_indices};
use crate::quality::{has_few_rows, has_half_precision, is_reduced};
use crate::surroundings::SurroundingsGroup;
use crate::wgsl::water::{self, CELLS, Group1, Moment, Origins, Variant};
use crate::{Frame, Surroundings, Targets, textures};
use std::f64::consts::TAU;
use tercet::glam::{DVec2, Vec2, Vec3, Vec3Swizzles, Vec4};
use tercet::{Buffer, BufferDesc, Caps, Device, Error, Group, Packed, PipelineDesc, Sampler, Texture};

pub use water::Sea;

const WAVELENGTHS: Vec4 =
    Vec4::new(water::LONGEST_SWELL, water::SHORTEST_SWELL, water::LONGEST_CHOP, water::SHORTEST_CHOP);
/// Each wave's angle from the wind, as in `waves.wgsl`.
const WAVE_DEGREES: [f64; 4] = [0.0, 25.0, -40.0, 65.0];

/// A state of the sea.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeaPreset {
    /// What it is called.
    pub name: &'static str,
    /// See [`Sea::big_wave_height`].
    pub big_wave_height: f32,
    /// See [`Sea::small_wave_height`].
    pub small_wave_height: f32,
    /// See [`Sea::caustic_intensity`].
    pub caustic_intensity: f32,
}

impl SeaPreset {
    /// Calm, ripple, ocean, storm and tropical.
    pub const ALL: &[Self] = &[
        Self::new("calm", 0.3, 0.5, 0.10),
        Self::new("ripple", 0.6, 1.0, 0.15),
        Self::new("ocean", 1.5, 0.8, 0.20),
        Self::new("storm", 2.0, 0.5, 0.25),
        Self::new("tropical", 0.8, 1.2, 0.20),
    ];

    const fn new(name: &'static str, big_wave_height: f32, small_wave_height: f32, caustic_intensity: f32) -> Self {
        Self { name, big_wave_height, small_wave_height, caustic_intensity }
    }

    /// `sea` in this state.
    pub fn apply(&self, sea: Sea) -> Sea {
        let Self { big_wave_height, small_wave_height, caustic_intensity, .. } = *self;
        Sea { big_wave_height, small_wave_height, caustic_intensity, ..sea }
    }
}

fn choose_variant(caps: &Caps, surroundings: &Surroundings) -> Variant {
    let (cubemap, depth) = (surroundings.environment.is_some(), surroundings.depth.is_some());
    match has_few_rows(caps) && depth {
        false => Variant { cubemap, depth, reduced: is_reduced(caps) },
        true if has_half_precision(caps) => Variant { cubemap, depth: false, reduced: true },
        // The depth shows more than the reflection does, and only the full form has the rows for it.
        true => Variant { cubemap: false, depth, reduced: false },
    }
}

/// Draws a [`Sea`].
pub struct Water {
    pipelines: PipelineCache<Variant>,
    surroundings: SurroundingsGroup,
    grid: [Buffer; 2],
    textures: [Texture; 2],
    sampler: Sampler,
    group: Group,
}

impl Water {
    /// Generates the mesh and the textures.
    pub fn new(device: &mut Device) -> Result<Self, Error> {
        let sheet = Mesh::sheet(CELLS, CELLS, |uv| MeshVertex::new(Vec3::ZERO, Vec3::Y, uv));
        let points: Vec<Vec2> = sheet.vertices.iter().map(|vertex| 2.0 * vertex.uv - 1.0).collect();
        let indices: Vec<u16> = sheet.indices.iter().map(|&index| index as u16).collect();
        let points_desc = BufferDesc::new("water", (points.len() * Vec2::SIZE) as u64).vertices().retained();
        let ripples = textures::square_texture(device, "ripples", &textures::RIPPLES)?;
        let caustics = textures::square_texture(device, "caustics", &textures::CAUSTICS)?;
        let sampler = textures::tiling_sampler(device)?;
        let group = Group1 {
            sea: None,
            ripple_normals: ripples.into(),
            tiling_sampler: sampler,
            caustic_pattern: caustics.into(),
        };
        Ok(Self {
            pipelines: PipelineCache::default(),
            surroundings: SurroundingsGroup::new(device, water::shader(Variant::default()))?,
            grid: [device.create_buffer_with(points_desc, &points)?, upload_indices(device, "water".into(), &indices)?],
            textures: [ripples, caustics],
            sampler,
            group: device.create_group(group.desc())?,
        })
    }

    /// Draws the water over the scene. It copies the scene's colour itself, so the copy is never stale.
    ///
    /// It fades into `horizon`, the sky's radiance there; without that, into the mean of the environment; without
    /// that, into its fog.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        surroundings: &Surroundings,
        sea: &Sea,
        horizon: Option<Vec3>,
    ) -> Result<(), Error> {
        let variant = choose_variant(device.caps(), surroundings);
        // It writes depth, so that near waves hide far ones.
        let desc = || PipelineDesc::new(water::shader(variant)).target(targets.blended()).depth(targets.depth_format());
        let sky = horizon.or(surroundings.environment.map(|environment| environment.mean)).unwrap_or(sea.fog_color);

        let mut pass = targets.pass(device, frame, "water")?;
        pass.set_pipeline(self.pipelines.get(device, variant, desc)?);
        pass.set_group(Group1::INDEX, self.group);
        self.surroundings.bind(device, &mut pass, targets, surroundings)?;
        pass.set_uniforms(&sea.for_variant(variant));
        pass.set_uniforms(&Moment { phases: phases(frame.time * f64::from(sea.speed)), sky });
        if variant.reduced {
            pass.set_uniforms(&origins(frame, sea));
        }
        pass.set_vertices(0, self.grid[0]);
        pass.set_indices(self.grid[1]);
        pass.draw_indexed(0..6 * CELLS * CELLS);
        device.submit([targets.copy_color(), pass.into()])
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.group)?;
        device.destroy(self.sampler)?;
        self.grid.into_iter().try_for_each(|buffer| device.destroy(buffer))?;
        self.textures.into_iter().try_for_each(|texture| device.destroy(texture))?;
        self.surroundings.destroy(device)?;
        self.pipelines.destroy(device)
    }
}

fn origins(frame: &Frame, sea: &Sea) -> Origins {
    let eye = frame.camera.eye.xz().as_dvec2();
    let time = frame.time * f64::from(sea.speed);
    let heading = DVec2::from_angle(f64::from(frame.weather.wind_direction).to_radians());
    let blown = heading * time * f64::from(frame.weather.wind_speed / water::USUAL_WIND);
    let below_eye = |tiling: f32, moved: DVec2, speed: f32| {
        let place = eye * f64::from(tiling) + moved * f64::from(speed);
        (place - place.round()).as_vec2()
    };
    let pair = |first: Vec2, second: Vec2| Vec4::from((first, second));
    let (slid, spark) = (DVec2::splat(time), 1.0 / water::PATTERN_SIZE as f32);
    let wave_phases = phases(time);
    let phase = |wave: usize| {
        let along = DVec2::from_angle(WAVE_DEGREES[wave].to_radians()).rotate(heading).dot(eye);
        (f64::from(wave_phases[wave]) - TAU * along / f64::from(WAVELENGTHS[wave])).rem_euclid(TAU) as f32
    };
    Origins {
        phases: Vec4::from_array(std::array::from_fn(phase)),
        ripples: pair(
            below_eye(sea.ripple_tiling.x, blown, sea.ripple_speed.x),
            below_eye(sea.ripple_tiling.y, blown, sea.ripple_speed.y),
        ),
        nets: pair(
            below_eye(water::BROAD_NET_TILING, slid, water::BROAD_NET_SPEED),
            below_eye(water::FINE_NET_TILING, -slid, water::FINE_NET_SPEED),
        ),
        lace: below_eye(water::LACE_TILING, slid, water::LACE_SPEED),
        sparks: below_eye(sea.glint_scale * spark, DVec2::splat(frame.time), sea.glint_speed * spark),
        heading: heading.as_vec2(),
    }
}

/// How far each of the four waves has turned after `seconds`, for `wave_angles` in `water/waves.wgsl`.
pub fn phases(seconds: f64) -> Vec4 {
    const GRAVITY: f64 = 9.81;
    WAVELENGTHS.map(|wavelength| ((GRAVITY * TAU / f64::from(wavelength)).sqrt() * seconds).rem_euclid(TAU) as f32)
}
