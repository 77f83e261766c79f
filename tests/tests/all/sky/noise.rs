//! Checks of the clouds' two volumes, however a device keeps them.

use super::rig::{Probe, Rig};
use anyhow::{Result, ensure};
use tercet::glam::{UVec3, Vec3, Vec4, uvec3, vec3};
use tercet::{Filter, GroupDesc, SamplerDesc, Texture, Wrap};
use tercet_tests::texels::Texels;

/// Of both volumes, here.
pub const EDGE: u32 = 32;
/// An atlas has this many tiles in a row, each with a border.
const COLUMNS: u32 = 6;
const TILE: u32 = EDGE + 2;

/// Places in and around the volume, with some on its faces.
fn points() -> impl Iterator<Item = Vec3> {
    let scattered = (0..12).map(|index| (vec3(0.618, 0.755, 0.57) * index as f32).fract() * 3.0 - 1.0);
    scattered.chain([vec3(0.999, 0.001, 0.995), vec3(0.3, 0.99, 0.004), vec3(0.005, 0.5, 0.185)])
}

pub fn atlas_probe() -> Probe {
    let declarations = "import tercet_shaders::clouds::atlas::sample_atlas;
        @group(0) @binding(0) var atlas: texture_2d<f32>;
        @group(0) @binding(1) var linear: sampler;";
    let shape = format!("vec4f({EDGE}, {COLUMNS}, vec2f(1.0 / {}.0))", COLUMNS * TILE);
    let sample =
        |point: Vec3| format!("vec3f(sample_atlas(atlas, linear, {shape}, vec3f{:?}))", <(f32, f32, f32)>::from(point));
    Probe::new(declarations, points().map(sample))
}

fn place(index: u32) -> UVec3 {
    uvec3(index % EDGE, index / EDGE % EDGE, index / (EDGE * EDGE))
}

/// The voxels of the shape and of the detail.
pub fn read_and_check(rig: &mut Rig, atlas_probe: &Probe) -> Result<Vec<Vec<u8>>> {
    let read = |label| {
        let texture = rig.texture(label);
        let size = rig.device.texture_desc(texture)?.level_size(0);
        let bytes = rig.device.read_texture(texture)?;
        let (stride, is_atlas) = (bytes.len() / size.iter().product::<u32>() as usize, size[2] == 1);
        let in_atlas = |at: UVec3| (at.z / COLUMNS * TILE + at.y + 1) * size[0] + at.z % COLUMNS * TILE + at.x + 1;
        let texel = |index| if is_atlas { in_atlas(place(index)) } else { index };
        let voxels: Vec<u8> = (0..EDGE.pow(3)).map(|index| bytes[stride * texel(index) as usize]).collect();
        ensure!(voxels.iter().min() < Some(&10) && voxels.iter().max() > Some(&245), "{label} has a narrow range");
        expect_no_seam(&voxels)?;
        if is_atlas {
            expect_atlas_to_sample_as_a_volume(rig, atlas_probe, texture, &voxels)?;
        }
        Ok(voxels)
    };
    ["cloud shape", "cloud detail"].into_iter().map(read).collect()
}

fn expect_no_seam(voxels: &[u8]) -> Result<()> {
    for stride in [1, EDGE, EDGE * EDGE].map(|stride| stride as usize) {
        let edge = EDGE as usize;
        let face = || (0..edge * edge).map(|at| at / stride * stride * edge + at % stride);
        let change = |from: usize, to: usize| -> u32 {
            face().map(|at| u32::from(voxels[at + from * stride].abs_diff(voxels[at + to * stride]))).sum()
        };
        let inside = (1..edge).map(|slice| change(slice - 1, slice)).max().unwrap();
        let (seam, unrelated) = (change(edge - 1, 0), change(edge / 3, 0));
        ensure!(
            seam <= inside && 2 * unrelated > 3 * inside,
            "{seam} at the seam, {inside} inside, {unrelated} far apart"
        );
    }
    Ok(())
}

fn expect_atlas_to_sample_as_a_volume(rig: &mut Rig, probe: &Probe, atlas: Texture, voxels: &[u8]) -> Result<()> {
    let voxel = |at: UVec3| f32::from(voxels[((at.z * EDGE + at.y) * EDGE + at.x) as usize]) / 255.0;
    let volume = Texels::from_fn([EDGE; 3], |at| Vec4::splat(voxel(at)));
    let pipeline = probe.pipeline(rig.device)?;
    let values = probe.run(rig.device, pipeline, |device, pass| {
        let sampler = device.create_sampler(SamplerDesc::new("atlas", Filter::Linear))?;
        pass.set_group(0, device.create_group(GroupDesc::new(&probe.shader, 0).texture(0, atlas).sampler(1, sampler))?);
        Ok(())
    })?;
    for (point, found) in points().zip(values) {
        let expected = volume.sample(point.extend(0.0), Filter::Linear, [Wrap::Repeat; 3]).x;
        ensure!((found.x - expected).abs() <= 2.0 / 255.0, "the atlas has {} at {point}, not {expected}", found.x);
    }
    Ok(())
}
