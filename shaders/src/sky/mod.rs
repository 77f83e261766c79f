//! The sky behind a scene: air, sun and clouds.
//!
//! ```
//! use tercet::{DeviceDesc, Format, TextureDesc, glam::vec3};
//! use tercet_shaders::sky::{Sky, SkyDesc};
//! use tercet_shaders::{Camera, Frame, Targets, atmosphere::Air, clouds::Clouds, composite::Composite};
//!
//! let device = &mut tercet::open(DeviceDesc::new())?;
//! let targets = Targets::new(device, [64, 36])?;
//! let output = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, 64, 36).target())?;
//! let mut sky = Sky::new(device, SkyDesc::new().noise_edge(32))?;
//! let mut composite = Composite::new(device, Format::Rgba8Unorm)?;
//!
//! let air = Air::default();
//! let mut frame = Frame::new(Camera::new(vec3(0.0, 2.0, 0.0), vec3(0.0, 3.0, -4.0)));
//! frame.light = air.light(Air::sun_direction(30.0, 90.0), frame.camera.eye.y);
//! let scene = targets.opaque_pass(device, &frame)?;
//! device.submit([scene])?;
//! sky.draw(device, &frame, &targets, &air, Some(&Clouds::default()))?;
//! composite.draw(device, &frame, &targets, Some(&mut sky), output)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bindings;
mod clouds;
mod cpu_tables;
mod tables;

use crate::atmosphere::Air;
use crate::clouds::{Clouds, LayerDesc};
use crate::quality::is_reduced;
use crate::validate::{check_ranges, invalid};
use crate::wgsl::sky::Observer;
use crate::{Frame, Targets, Tier};
use bindings::Bindings;
use clouds::SkyClouds;
use cpu_tables::CpuTables;
use std::f32::consts::PI;
use tables::Tables;
use tercet::glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use tercet::{Caps, Device, Error, Feature, Format, Pass, Shader, Texture, Work};

/// Within the range of a half-float target.
const BRIGHTEST_DISC: f32 = 60_000.0;

/// What a [`Sky`] is built to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SkyDesc {
    clouds: bool,
    noise_edge: u32,
    cloud_tiles: Option<bool>,
    bounce_table: bool,
    timed: bool,
    ground: bool,
}

impl Default for SkyDesc {
    fn default() -> Self {
        Self::new()
    }
}

impl SkyDesc {
    /// Air and clouds.
    pub fn new() -> Self {
        Self { clouds: true, noise_edge: 128, cloud_tiles: None, bounce_table: false, timed: false, ground: true }
    }

    /// Generates no noise, for a sky that is always clear.
    #[must_use]
    pub fn without_clouds(self) -> Self {
        Self { clouds: false, ..self }
    }

    /// Carries the horizon's colour on downwards, in place of the planet's ground, for a sea that fades into it.
    #[must_use]
    pub fn without_ground(self) -> Self {
        Self { ground: false, ..self }
    }

    /// Sets the voxels along an edge of the clouds' shape noise: 32, 64, 128 (the default) or 256.
    #[must_use]
    pub fn noise_edge(self, noise_edge: u32) -> Self {
        Self { noise_edge, ..self }
    }

    /// Says whether a coarse pass finds the clear air before the clouds are marched, which changes only the cost.
    ///
    /// By default it does, except with compute shaders on a discrete GPU.
    #[must_use]
    pub fn cloud_tiles(self, on: bool) -> Self {
        Self { cloud_tiles: Some(on), ..self }
    }

    /// Works multiple scattering out into a table. The fit that it replaces holds only for Earth's air by day.
    ///
    /// A sky of [reduced](crate::Quality::Reduced) quality keeps the fit.
    #[must_use]
    pub fn bounce_table(self) -> Self {
        Self { bounce_table: true, ..self }
    }

    /// Measures its passes for [`Device::take_timings`].
    #[must_use]
    pub fn timed(self) -> Self {
        Self { timed: true, ..self }
    }
}

/// Draws the air and the clouds into textures, for [`Composite`](crate::composite::Composite) and other materials.
pub struct Sky {
    tier: Tier,
    encoded: bool,
    ground: bool,
    tables: AnyTables,
    clouds: Option<SkyClouds>,
    bindings: Bindings,
    checked: (Air, Clouds),
}

enum AnyTables {
    Gpu(Box<Tables>),
    Cpu(Box<CpuTables>),
}

impl AnyTables {
    /// Each table, by the name of its variable in WGSL.
    fn variables(&self) -> Vec<(&'static str, Texture)> {
        match self {
            Self::Gpu(tables) => tables.variables().collect(),
            Self::Cpu(tables) => {
                vec![("transmittance_table", tables.transmittance), ("sky_view_table", tables.sky_view)]
            }
        }
    }
}

fn choose_tier(caps: &Caps) -> (Tier, Format) {
    let half = caps.format(Format::Rgba16Float);
    let stores = half.storage.is_available() && caps.format(Format::Rgba8Unorm).storage.is_available();
    if is_reduced(caps) {
        (Tier::Cpu, Format::Rgba8Unorm)
    } else if caps.has(Feature::Compute) && stores && half.filter.is_available() {
        (Tier::Compute, Format::Rgba16Float)
    } else if half.target.is_available() && half.filter.is_available() {
        (Tier::Fragment, Format::Rgba16Float)
    } else {
        (Tier::Fragment, Format::Rgba8Unorm)
    }
}

/// A sky of NaN would show as black on some drivers and as white on others.
fn check_frame(frame: &Frame) -> Result<(), Error> {
    let Frame { camera, time, weather, .. } = frame;
    if camera.eye == camera.target || !camera.view().is_finite() || !(f32::MIN_POSITIVE..PI).contains(&camera.fov_y) {
        return Err(invalid("sky", format!("the camera has no direction, or an angle outside 0 to pi: {camera:?}")));
    }
    if !(time.is_finite() && weather.wind_speed.is_finite() && weather.wind_direction.is_finite()) {
        return Err(invalid("sky", format!("the time and the wind must be finite, not {time} and {weather:?}")));
    }
    Ok(())
}

impl Sky {
    /// Creates its tables and generates the clouds' noise. After a device is lost, create it again.
    pub fn new(device: &mut Device, desc: SkyDesc) -> Result<Self, Error> {
        if ![32, 64, 128, 256].contains(&desc.noise_edge) {
            return Err(invalid("sky", format!("`noise_edge` is {}; use 32, 64, 128 or 256", desc.noise_edge)));
        }
        let (tier, format) = choose_tier(device.caps());
        let tables = match tier {
            Tier::Cpu => AnyTables::Cpu(CpuTables::new(device)?.into()),
            _ => AnyTables::Gpu(Tables::new(device, tier, format, &desc)?.into()),
        };
        let layer = LayerDesc { noise_edge: desc.noise_edge, tiles: desc.cloud_tiles, timed: desc.timed };
        let clouds = desc.clouds.then(|| SkyClouds::new(device, tier, format, layer)).transpose()?;
        let mut bindings = Bindings::new(device, tables.variables())?;
        bindings.show_clouds(device, clouds.as_ref().map(|layer| layer.picture().texture()))?;
        let encoded = format == Format::Rgba8Unorm;
        Ok(Self { tier, encoded, ground: desc.ground, tables, clouds, bindings, checked: Default::default() })
    }

    /// Where its tables are worked out. With [`Tier::Cpu`], the clouds are blended from slices.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The voxels along an edge of the shape noise, which may be fewer than asked for. `None` if it draws no clouds.
    pub fn noise_edge(&self) -> Option<u32> {
        self.clouds.as_ref().map(SkyClouds::noise_edge)
    }

    /// Every texture that it owns now. Their labels tell them apart.
    pub fn textures(&self) -> Vec<Texture> {
        let tables = self.tables.variables().into_iter().map(|(_, texture)| texture);
        tables.chain(self.clouds.iter().flat_map(SkyClouds::textures)).collect()
    }

    /// Draws the sky for the frame's camera, time, wind and sun direction, and submits that.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        air: &Air,
        clouds: Option<&Clouds>,
    ) -> Result<(), Error> {
        check_frame(frame)?;
        self.check(air, clouds)?;
        let visible = clouds.filter(|clouds| clouds.coverage > 0.0 || clouds.veil > 0.0);
        let mut observer = self.observer(frame, targets, air);
        if let Some((layer, clouds)) = self.clouds.as_mut().zip(visible) {
            if layer.fit(device, clouds, targets.size())? {
                self.bindings.show_clouds(device, Some(layer.picture().texture()))?;
            }
            observer.cloud_blur = 0.5 * layer.picture().texel_size();
        }
        self.bindings.uniforms = Some((observer, air.medium()));

        let mut work: Vec<Work> = Vec::new();
        match &mut self.tables {
            AnyTables::Gpu(tables) => tables.update(device, air, &mut self.bindings, &mut work)?,
            AnyTables::Cpu(tables) => tables.update(device, air, &observer)?,
        }
        if let Some((layer, clouds)) = self.clouds.as_ref().zip(visible) {
            layer.record(device, clouds, frame, air, &mut self.bindings, &mut work)?;
        }
        device.submit(work)
    }

    /// Sets group 3 for a material that imports from `sky/sky.wgsl`, to the sky that was last drawn.
    pub fn bind(&mut self, device: &mut Device, pass: &mut Pass, shader: &Shader) -> Result<(), Error> {
        self.bindings.bind(device, pass, shader)
    }

    /// Frees its resources.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.bindings.destroy(device)?;
        if let Some(layer) = self.clouds {
            layer.destroy(device)?;
        }
        match self.tables {
            AnyTables::Gpu(tables) => tables.destroy(device),
            AnyTables::Cpu(tables) => tables.destroy(device),
        }
    }

    fn check(&mut self, air: &Air, clouds: Option<&Clouds>) -> Result<(), Error> {
        if clouds.is_some() && self.clouds.is_none() {
            return Err(invalid("sky", "it was created `without_clouds`; pass no clouds, or create it with them"));
        }
        let given = (*air, clouds.copied().unwrap_or_default());
        if given != self.checked {
            check_ranges("air", given.0)?;
            check_ranges("clouds", given.1)?;
            let Clouds { bottom, top, .. } = given.1;
            if top <= bottom {
                return Err(invalid("clouds", format!("`top` is {top}, which is not above `bottom` at {bottom}")));
            }
            self.checked = given;
        }
        Ok(())
    }

    fn observer(&self, frame: &Frame, targets: &Targets, air: &Air) -> Observer {
        let (view, eye) = (frame.camera.view(), frame.camera.eye);
        let size = UVec2::from(targets.size()).as_vec2();
        let slope = (0.5 * frame.camera.fov_y).tan();
        let sun = frame.light.sun_direction.normalize_or(Vec3::Y);
        Observer {
            forward: -view.row(2).truncate(),
            height: air.kilometres_up(eye.y),
            right: view.row(0).truncate() * slope * size.x / size.y,
            dip: air.horizon_dip(eye.y),
            up: view.row(1).truncate() * slope,
            encoding: if self.encoded { frame.exposure } else { 0.0 },
            sun,
            illuminance: air.sun_illuminance,
            disc_radiance: air.disc_radiance(sun, eye.y).min(Vec3::splat(BRIGHTEST_DISC)),
            disc_radius: air.sun_radius,
            sun_heading: sun.xz().normalize_or(Vec2::X),
            cloud_blur: Vec2::ZERO,
            pixel_angle: 2.0 * slope / size.y,
            least_rise: if self.ground { -1.0 } else { 0.01 },
        }
    }
}
