//! Draws the clouds as level slices that the hardware blends, for GPUs that cannot march a ray in one program.

use super::voxels::Voxels;
use super::{Clouds, DETAIL_EDGE, LayerDesc, picture_size, slab};
use crate::atmosphere::Air;
use crate::kernel::{AnyPass, Kernel, Table, pass_desc};
use crate::wgsl::cloud_resolve::{self, Sunlight};
use crate::wgsl::cloud_slice::{self, RANGE, Slice, TAPER, WEATHER_SWING};
use crate::wgsl::sky::Observer;
use crate::wgsl::slab::Slab;
use crate::{Frame, Tier};
use std::mem::replace;
use tercet::glam::{Mat4, Vec3, Vec3Swizzles, Vec4, vec4};
use tercet::{
    Blend, ColorTarget, Device, Error, Filter, Format, Group, GroupDesc, Pass, Pipeline, PipelineDesc, Sampler,
    SamplerDesc, Texture, TextureDesc, Wrap,
};

const FORMAT: Format = Format::Rgba8Unorm;
/// Finer noise would take a board's CPU eight times as long.
const LARGEST_EDGE: u32 = 64;
/// The voxels by which each channel of a slice's texture lies above the slice.
const CHANNEL_RISES: [usize; 4] = [0, 1, 4, 10];
/// Where a pixel samples the way to the sun, and how much of the way each sample stands for.
const SUN_SAMPLES: Vec4 = vec4(0.0, 0.021, 0.1, 0.35);
const SUN_LENGTHS: Vec4 = vec4(0.005, 0.032, 0.15, 0.6);

/// A volume as one texture for each level slice, which repeats and filters on any GPU.
struct Stack(Vec<(Texture, Group)>);

impl Stack {
    fn new(device: &mut Device, label: &'static str, voxels: &Voxels, group: u32) -> Result<Self, Error> {
        let edge = voxels.edge;
        let slice = |y: usize| {
            let channels = CHANNEL_RISES.map(|rise| voxels.slice(y + rise));
            let code = |index: usize| (255.0 * channels[index % 4][index / 4] + 0.5) as u8;
            let texels: Vec<u8> = (0..4 * edge * edge).map(code).collect();
            let desc = TextureDesc::new(label, FORMAT, edge as u32, edge as u32);
            let texture = device.create_texture_with(desc, &texels)?;
            Ok((texture, device.create_group(GroupDesc::new(&cloud_slice::shader(), group).texture(0, texture))?))
        };
        Ok(Self((0..edge).map(slice).collect::<Result<_, Error>>()?))
    }

    /// The slice at or below `height`, and the weights of its channels for each of `rises` above that. All are in tiles.
    fn select(&self, height: f32, rises: Vec4) -> (Group, [Vec4; 4]) {
        let edge = self.0.len();
        let voxel = height * edge as f32 - 0.5;
        let (_, group) = self.0[(voxel.floor() as i32).rem_euclid(edge as i32) as usize];
        (group, (rises * edge as f32 + (voxel - voxel.floor())).to_array().map(channel_weights))
    }

    fn destroy(self, device: &mut Device) -> Result<(), Error> {
        for (texture, group) in self.0 {
            device.destroy(group)?;
            device.destroy(texture)?;
        }
        Ok(())
    }
}

/// Blends the two channels around `rise` voxels.
fn channel_weights(rise: f32) -> Vec4 {
    let [first, second, third] = [0, 1, 2].map(|channel| {
        let (low, high) = (CHANNEL_RISES[channel] as f32, CHANNEL_RISES[channel + 1] as f32);
        ((rise - low) / (high - low)).clamp(0.0, 1.0)
    });
    vec4(1.0 - first, first - second, second - third, third)
}

/// What the slices are blended into, and the group that reads it.
struct Sums(Texture, Group);

impl Sums {
    fn new(device: &mut Device, [width, height]: [u32; 2]) -> Result<Self, Error> {
        let texture = device.create_texture(TextureDesc::new("cloud sums", FORMAT, width, height).target())?;
        Ok(Self(texture, device.create_group(GroupDesc::new(&cloud_resolve::shader(), 1).texture(7, texture))?))
    }

    fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.1)?;
        device.destroy(self.0)
    }
}

pub(crate) struct CloudSlices {
    shape: Stack,
    detail: Stack,
    sampler: Sampler,
    sampler_group: Group,
    pipeline: Pipeline,
    sums: Sums,
    pub picture: Table,
}

impl CloudSlices {
    pub fn new(device: &mut Device, desc: LayerDesc) -> Result<Self, Error> {
        let shape = Voxels::shape(desc.noise_edge.min(LARGEST_EDGE) as usize);
        let sampler = device.create_sampler(SamplerDesc::new("cloud noise", Filter::Linear).wrap(Wrap::Repeat))?;
        let target = ColorTarget::new(FORMAT).blend(Blend::PREMULTIPLIED);
        let mut resolve = Kernel::new(device, "clouds", cloud_resolve::shader(), Tier::Fragment, FORMAT)?;
        resolve.timed = desc.timed;
        Ok(Self {
            shape: Stack::new(device, "cloud shape", &shape, 2)?,
            detail: Stack::new(device, "cloud detail", &Voxels::detail(DETAIL_EDGE as usize), 3)?,
            sampler,
            sampler_group: device.create_group(GroupDesc::new(&cloud_slice::shader(), 0).sampler(1, sampler))?,
            pipeline: device.create_pipeline(PipelineDesc::new(cloud_slice::shader()).target(target))?,
            sums: Sums::new(device, [1, 1])?,
            picture: Table::new(device, resolve, [1, 1])?,
        })
    }

    pub fn noise_edge(&self) -> u32 {
        self.shape.0.len() as u32
    }

    pub fn textures(&self) -> Vec<Texture> {
        let noise = self.shape.0.iter().chain(&self.detail.0).map(|&(texture, _)| texture);
        noise.chain([self.sums.0, self.picture.texture()]).collect()
    }

    /// Sizes the picture for a target, and says whether that made a new texture.
    pub fn fit(&mut self, device: &mut Device, clouds: &Clouds, target: [u32; 2]) -> Result<bool, Error> {
        let size = picture_size(clouds, target);
        let changed = self.picture.resize(device, size)?;
        if changed {
            let sums = Sums::new(device, size)?;
            replace(&mut self.sums, sums).destroy(device)?;
        }
        Ok(changed)
    }

    /// The pass that blends `view_steps` slices, the furthest first.
    pub fn blend(&self, device: &mut Device, observer: &Observer, slab: &Slab, count: u32) -> Result<Pass, Error> {
        let mut pass = device.pass(pass_desc("cloud slices", self.picture.kernel.timed).color(self.sums.0))?;
        pass.set_pipeline(self.pipeline);
        pass.set_group(0, self.sampler_group);
        pass.set_uniforms(slab);
        let spacing = ceiling(slab) / count as f32;
        let rise = |altitude: f32| slab.bottom + altitude * slab.thickness - slab.eye_height;
        let mut altitudes: Vec<f32> = (0..count).map(|index| (index as f32 + 0.5) * spacing).collect();
        altitudes.sort_by(|&a, &b| rise(b).abs().total_cmp(&rise(a).abs()));
        for altitude in altitudes {
            // A slice through the eye would cover no pixel.
            let rise = rise(altitude).abs().max(1.0).copysign(rise(altitude));
            self.draw_slice(&mut pass, observer, slab, [altitude, spacing], rise);
        }
        Ok(pass)
    }

    fn draw_slice(&self, pass: &mut Pass, observer: &Observer, slab: &Slab, [altitude, spacing]: [f32; 2], rise: f32) {
        let sun = observer.sun;
        let climb = if sun.y > 0.0 { 1.0 - altitude } else { altitude } / sun.y.abs().max(1e-4);
        let way = slab.thickness * climb.min(1.5);
        let distances = SUN_SAMPLES * way;
        let rises = distances * sun.y;
        let (shape_height, detail_height) = (rise * slab.shape_per_metre, rise * slab.detail_per_metre);
        let (shape, shape_weights) =
            self.shape.select(slab.shape_origin.y + shape_height, rises * slab.shape_per_metre);
        let (detail, [own, near, ..]) =
            self.detail.select(slab.detail_origin.y + detail_height, rises * slab.detail_per_metre);
        let units_up = rise * RANGE / slab.max_distance;
        pass.set_group(2, shape);
        pass.set_group(3, detail);
        pass.set_uniforms(&Slice {
            to_clip: projection(observer, rise),
            distances,
            altitudes: altitude + rises / slab.thickness,
            sun_depths: SUN_LENGTHS * way * slab.extinction,
            shape_weights: Mat4::from_cols(shape_weights[0], shape_weights[1], shape_weights[2], shape_weights[3]),
            detail_weights: [own, near],
            sunward: sun.xz(),
            rise: units_up,
            // Times any length, it stays within 16 bits.
            depth_per_unit: (slab.extinction * spacing * slab.thickness / units_up.abs()).min(400.0),
        });
        pass.draw(0..3);
    }

    /// Sets what the picture's kernel needs besides the sky's group.
    pub fn resolve_inputs(&self, clouds: &Clouds, frame: &Frame, air: &Air) -> impl Fn(&mut AnyPass<'_>) + use<> {
        let metres = slab(clouds, frame, air);
        let slab = Slab {
            haze: metres.haze * metres.max_distance,
            eye_height: 0.0,
            bottom: (metres.bottom - metres.eye_height) / metres.max_distance,
            thickness: metres.thickness / metres.max_distance,
            max_distance: 1.0,
            ..metres
        };
        let sun = frame.light.sun_direction;
        let sunlight =
            Sunlight { bottom: air.transmittance(sun, clouds.bottom), top: air.transmittance(sun, clouds.top) };
        let group = self.sums.1;
        move |pass| {
            pass.set_group(1, group);
            pass.set_uniforms(&slab);
            pass.set_uniforms(&sunlight);
        }
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.shape.destroy(device)?;
        self.detail.destroy(device)?;
        self.sums.destroy(device)?;
        device.destroy(self.sampler_group)?;
        device.destroy(self.sampler)?;
        device.destroy(self.pipeline)?;
        self.picture.destroy(device)
    }
}

/// The altitude above which no noise makes a cloud.
fn ceiling(slab: &Slab) -> f32 {
    if slab.veil > 0.0 {
        return 1.0;
    }
    ((1.0 + WEATHER_SWING - slab.threshold).max(0.0) / TAPER).sqrt().min(1.0)
}

/// The columns that take a point of the slice `rise` metres above the eye to clip space. There is no far plane.
fn projection(observer: &Observer, rise: f32) -> [Vec4; 3] {
    let column = |way: Vec3| {
        let across = way.dot(observer.right) / observer.right.length_squared();
        let upward = way.dot(observer.up) / observer.up.length_squared();
        let ahead = way.dot(observer.forward);
        vec4(across, upward, 0.5 * ahead, ahead)
    };
    // Nothing of the slice that is in view is nearer than this.
    let near = 0.5 * rise.abs() / (observer.forward + observer.right + observer.up).length();
    [column(Vec3::X), column(Vec3::Z), column(Vec3::Y * rise) - Vec4::Z * (0.5 * near)]
}
