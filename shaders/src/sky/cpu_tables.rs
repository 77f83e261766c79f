//! The atmosphere's tables from the CPU, for GPUs whose floats cannot hold a planet or whose programs cannot march.
//!
//! Both are smooth, so a coarse grid is worked out and interpolated to the size that the shaders expect.

use super::tables::{SKY_VIEW_SIZE, TRANSMITTANCE_SIZE};
use crate::atmosphere::Air;
use crate::environment::encode;
use crate::wgsl::sky::Observer;
use std::f32::consts::FRAC_PI_2;
use tercet::glam::{UVec2, Vec2, Vec3, uvec2, vec3};
use tercet::{Device, Error, Format, Texture, TextureDesc};

const TRANSMITTANCE_GRID: UVec2 = uvec2(64, 16);
const SKY_GRID: UVec2 = uvec2(32, 20);
const GROUND_GRID: UVec2 = uvec2(16, 12);

/// All that the sky-view table depends on. Its columns count from the sun, so the sun's heading is no part of it.
#[derive(Clone, Copy, PartialEq)]
struct Outlook {
    air: Air,
    sun_rise: f32,
    /// In metres.
    height: f32,
}

pub(super) struct CpuTables {
    pub transmittance: Texture,
    pub sky_view: Texture,
    /// What the textures hold, and the exposure that the sky view is encoded for.
    written: Option<(Outlook, f32)>,
    radiance: Vec<Vec3>,
}

impl CpuTables {
    pub fn new(device: &mut Device) -> Result<Self, Error> {
        let mut table = |label: &'static str, [width, height]: [u32; 2]| {
            device.create_texture(TextureDesc::new(label, Format::Rgba8Unorm, width, height))
        };
        Ok(Self {
            transmittance: table("transmittance", TRANSMITTANCE_SIZE)?,
            sky_view: table("sky view", SKY_VIEW_SIZE)?,
            written: None,
            radiance: Vec::new(),
        })
    }

    /// Writes what has changed.
    pub fn update(&mut self, device: &mut Device, air: &Air, observer: &Observer) -> Result<(), Error> {
        // Heights are rounded to square numbers, so that a moving camera seldom needs a new table.
        let height = (1000.0 * observer.height).sqrt().round().powi(2);
        let outlook = Outlook { air: *air, sun_rise: observer.sun.y, height };
        if self.written == Some((outlook, observer.encoding)) {
            return Ok(());
        }
        let before = self.written.take().map(|(outlook, _)| outlook);
        if before.is_none_or(|before| before.air != *air) {
            device.write_texture(self.transmittance, &transmittance(air))?;
        }
        if before != Some(outlook) {
            self.radiance = outlook.sky_view();
        }
        let texels: Vec<u8> = self.radiance.iter().flat_map(|radiance| encode(*radiance * observer.encoding)).collect();
        device.write_texture(self.sky_view, &texels)?;
        self.written = Some((outlook, observer.encoding));
        Ok(())
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.transmittance)?;
        device.destroy(self.sky_view)
    }
}

impl Outlook {
    /// The halves above and below the horizon are interpolated apart, which keeps it sharp.
    fn sky_view(&self) -> Vec<Vec3> {
        let [width, height] = SKY_VIEW_SIZE;
        let half = |grid: UVec2, first_row: u32| {
            interpolated(uvec2(width, height / 2), grid, |place| {
                let row = first_row as f32 + place.y * (height / 2 - 1) as f32;
                self.radiance(place.with_y(row / (height - 1) as f32))
            })
        };
        [half(SKY_GRID, 0), half(GROUND_GRID, height / 2)].concat()
    }

    /// As `sky_view_ray`, with the sun towards +X.
    fn radiance(&self, place: Vec2) -> Vec3 {
        let sine_of = |cosine: f32| (1.0 - cosine * cosine).max(0.0).sqrt();
        let dip = self.air.horizon_dip(self.height);
        let away = 1.0 - 2.0 * place.y;
        let (rise, level) = (away * away.abs() * (FRAC_PI_2 + away.signum() * dip) - dip).sin_cos();
        let toward = 1.0 - 2.0 * place.x * place.x;
        let view = vec3(toward * level, rise, sine_of(toward) * level);
        self.air.radiance(view, vec3(sine_of(self.sun_rise), self.sun_rise, 0.0), self.height)
    }
}

/// Square roots, as in `transmittance_table.wgsl`.
fn transmittance(air: &Air) -> Vec<u8> {
    let root = |place: Vec2| air.tabled_transmittance(place).map(f32::sqrt);
    let roots = interpolated(TRANSMITTANCE_SIZE.into(), TRANSMITTANCE_GRID, root);
    roots.into_iter().flat_map(|root| root.extend(1.0).to_array()).map(|share| (255.0 * share + 0.5) as u8).collect()
}

/// `size` values, row by row, from `grid` calls of `value`. In both, the first and the last stand for 0 and 1.
fn interpolated(size: UVec2, grid: UVec2, value: impl Fn(Vec2) -> Vec3) -> Vec<Vec3> {
    let places = |size: UVec2| {
        (0..size.x * size.y).map(move |index| uvec2(index % size.x, index / size.x).as_vec2() / (size - 1).as_vec2())
    };
    let known: Vec<Vec3> = places(grid).map(value).collect();
    let between = |place: Vec2| {
        let at = place * (grid - 1).as_vec2();
        let corner = at.as_uvec2().min(grid - 2);
        let part = at - corner.as_vec2();
        let row = |y: u32| {
            let first = (y * grid.x + corner.x) as usize;
            known[first].lerp(known[first + 1], part.x)
        };
        row(corner.y).lerp(row(corner.y + 1), part.y)
    };
    places(size).map(between).collect()
}
