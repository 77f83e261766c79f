//! Draws only the clusters of a large, static scene that can be seen.
//!
//! Fill a [`Geometry`] and hand it to a [`Culler`]. Each frame, [`Culler::cull`] judges the clusters; then either
//! [`Scenery`] draws them, or [`Culler::draw`] does with a material of yours that imports `culling/cluster.wgsl`.
//!
//! ```
//! use tercet::glam::{Mat4, Vec3, vec3};
//! use tercet_shaders::culling::{CullMode, Culler, Fit, Geometry, Instance};
//! use tercet_shaders::{Camera, mesh::Mesh};
//!
//! let at = |z| [Instance::new(Mat4::from_translation(vec3(0.0, 0.0, z)))];
//! let wall = Mesh::cuboid(vec3(9.0, 9.0, 1.0));
//! let mut geometry = Geometry::new();
//! geometry.add(&wall, &at(-5.0))?;
//! geometry.add_occluder(&wall, &at(-5.0), Fit::Exact)?;
//! geometry.add(&Mesh::cuboid(Vec3::ONE), &at(-20.0))?;
//!
//! let device = &mut tercet::open(tercet::DeviceDesc::new())?;
//! let mut culler = Culler::new(device, geometry)?;
//! let camera = Camera::new(Vec3::ZERO, Vec3::NEG_Z);
//! culler.cull(device, camera.view_projection(1.0), [256, 256], CullMode::Visibility)?;
//! let counters = culler.wait_counters(device)?;
//! assert_eq!((counters.drawn, counters.occluded), (1, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bounds;
mod buffers;
mod cpu;
mod geometry;
mod gpu;
mod pyramid;
mod report;
mod scenery;
mod software;
mod visibility;

pub use bounds::Bounds;
pub use geometry::{Fit, Geometry, Instance};
pub use report::{Counters, CullMode, Method, Verdict};
pub use scenery::{Ambience, Scenery};

use crate::Tier;
use crate::quality::is_reduced;
use crate::validate::invalid;
use bounds::View;
use buffers::ClusterBuffers;
use cpu::CpuCuller;
use gpu::GpuCuller;
use tercet::glam::Mat4;
use tercet::{Caps, Device, Error, Feature, Format, Pass, PipelineDesc, Readback, Support, Texture};

/// How much farther than the occluders a box must be, so that rounding never lets a surface hide itself.
const DEPTH_BIAS: f32 = 1e-6;

/// Decides which clusters to draw, and draws them.
pub struct Culler {
    geometry: Geometry,
    buffers: ClusterBuffers,
    best: Tier,
    cpu: CpuCuller,
    gpu: Option<GpuCuller>,
    approximate: bool,
    timed: bool,
    method: Method,
    view: View,
    reading: Option<(Method, Readback)>,
}

fn best_tier(caps: &Caps) -> Tier {
    // Emulations of these copy whole textures, which would cost more than the CPU's way.
    let native = |features: &[Feature]| features.iter().all(|&feature| caps.feature(feature) == Support::Native);
    let pyramid = caps.format(pyramid::FORMAT);
    let verdicts = caps.format(Format::Rgba8Unorm);
    if is_reduced(caps)
        || pyramid.target != Support::Native
        || !native(&[Feature::VertexTextures, Feature::LevelRanges, Feature::DrawToLevel])
    {
        Tier::Cpu
    } else if native(&[Feature::Compute, Feature::Indirect])
        && pyramid.storage.is_available()
        && verdicts.storage.is_available()
    {
        Tier::Compute
    } else {
        Tier::Fragment
    }
}

impl Culler {
    /// Copies `geometry` to the device. After a device is lost, create it again.
    pub fn new(device: &mut Device, geometry: Geometry) -> Result<Self, Error> {
        let best = best_tier(device.caps());
        let buffers = ClusterBuffers::new(device, &geometry.drawn, best == Tier::Compute)?;
        Ok(Self {
            cpu: CpuCuller::new(device, &buffers)?,
            gpu: (best != Tier::Cpu).then(|| GpuCuller::new(device, best, &geometry, &buffers)).transpose()?,
            geometry,
            buffers,
            best,
            approximate: false,
            timed: false,
            method: Method::default(),
            view: View::new(Mat4::IDENTITY, [1, 1]),
            reading: None,
        })
    }

    /// Adds the two vertex streams that `ClusterVertex` and `ClusterInstance` come from to a pipeline of yours.
    pub fn streams(desc: PipelineDesc) -> PipelineDesc {
        buffers::with_streams(desc)
    }

    /// Whether [approximate](Fit::Approximate) occluders are used too. At first they are not.
    pub fn set_approximate(&mut self, approximate: bool) {
        self.approximate = approximate;
    }

    /// Whether its passes, and those of a [`Scenery`] that draws it, are measured for [`Device::take_timings`].
    pub fn set_timed(&mut self, timed: bool) {
        self.timed = timed;
    }

    /// Judges every cluster for a picture of `size` pixels, and submits any GPU work for that. Depth runs from 0 at the
    /// near plane to 1 at the far one. It returns what really ran, which on an older device is less than `mode` asks.
    pub fn cull(
        &mut self,
        device: &mut Device,
        view_projection: Mat4,
        size: [u32; 2],
        mode: CullMode,
    ) -> Result<Method, Error> {
        let max = device.caps().limits.texture_size;
        if !view_projection.is_finite() || size.iter().any(|edge| !(1..=max).contains(edge)) {
            let problem =
                format!("it needs a finite matrix and 1 to {max} pixels each way, not {view_projection} and {size:?}");
            return Err(invalid("culler", problem));
        }
        let method = Method::of(mode, self.best);
        let view = View::new(view_projection, size);
        let Geometry { drawn, occluders } = &self.geometry;
        let occluders = method.occlusion.then_some(&occluders[..1 + usize::from(self.approximate)]);
        match &mut self.gpu {
            Some(gpu) if method.is_on_gpu() => gpu.cull(device, &view, drawn, occluders, self.timed)?,
            _ if method.tier.is_some() => self.cpu.cull(device, &view, drawn, occluders)?,
            _ => {}
        }
        self.method = method;
        self.view = view;
        Ok(method)
    }

    /// Draws the clusters that survived, with the pipeline that is set. Submit the pass before culling again.
    ///
    /// It sets vertex streams 0 and 1, the indices, and group 2 if the method [collapses](Method::collapses).
    pub fn draw(&self, pass: &mut Pass) {
        let (clusters, buffers) = (&self.geometry.drawn, &self.buffers);
        match self.active_gpu() {
            Some(gpu) => gpu.draw(pass, &self.view, clusters, buffers),
            None if self.method.tier.is_some() => self.cpu.draw(pass, clusters, buffers),
            None => buffers.draw(pass, clusters, None),
        }
    }

    /// The counters of a recent frame, if some have arrived. Call it once a frame. It never waits, so the GPU's come late.
    pub fn poll_counters(&mut self, device: &mut Device) -> Result<Option<Counters>, Error> {
        if let Some((method, readback)) = self.reading {
            let Some(texels) = device.poll_read(readback)? else { return Ok(None) };
            self.reading = None;
            if method == self.method {
                return Ok(Some(Counters::from_texels(method, &texels, &self.geometry.drawn)));
            }
        }
        let Some(gpu) = self.active_gpu() else { return Ok(Some(self.cpu_counters())) };
        self.reading = Some((self.method, device.start_texture_read(gpu.verdicts())?));
        Ok(None)
    }

    /// The counters of the latest frame. It waits for the GPU, which a browser cannot.
    pub fn wait_counters(&self, device: &mut Device) -> Result<Counters, Error> {
        let Some(gpu) = self.active_gpu() else { return Ok(self.cpu_counters()) };
        Ok(Counters::from_texels(self.method, &device.read_texture(gpu.verdicts())?, &self.geometry.drawn))
    }

    /// The latest frame's depth pyramid, if the GPU built one: the bits of each depth, in `R32Uint`.
    pub fn pyramid(&self) -> Option<Texture> {
        self.active_gpu().filter(|_| self.method.occlusion).map(|gpu| gpu.pyramid.texture())
    }

    /// Frees its resources.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        if let Some((_, readback)) = self.reading {
            device.destroy(readback)?;
        }
        if let Some(gpu) = self.gpu {
            gpu.destroy(device)?;
        }
        self.cpu.destroy(device)?;
        self.buffers.destroy(device)
    }

    fn active_gpu(&self) -> Option<&GpuCuller> {
        self.gpu.as_ref().filter(|_| self.method.is_on_gpu())
    }

    fn cpu_counters(&self) -> Counters {
        let verdicts = match self.method.tier {
            Some(_) => self.cpu.verdicts.clone(),
            None => vec![Verdict::Drawn; self.geometry.clusters().len()],
        };
        Counters::new(self.method, verdicts, &self.geometry.drawn)
    }
}
