use super::block;
use crate::harness::on_every_backend;
use crate::sky::rig::{assert_alike, material, target};
use anyhow::{Result, ensure};
use fastrand::Rng;
use std::collections::BTreeSet;
use tercet::glam::{Mat4, Vec2, Vec3, vec3};
use tercet::{BackendKind, Device, Feature, Format, Parameters, PassDesc, PipelineDesc, Place, Texture, TextureDesc};
use tercet_parity::{Difference, Picture};
use tercet_shaders::composite::Composite;
use tercet_shaders::culling::{
    Ambience, Bounds, Counters, CullMode, Culler, Fit, Geometry, Instance, Scenery, Verdict,
};
use tercet_shaders::mesh::Mesh;
use tercet_shaders::{Camera, Frame, Targets, Tier};

/// A user's material, which paints each cluster with its number plus one.
const NUMBERS: &str = "//! @switch COLLAPSE Read the verdicts.
    import tercet_shaders::culling::cluster::{ClusterInstance, ClusterVertex, world_position};
    import tercet_shaders::culling::collapse::unless_rejected;
    @group(0) @binding(0) var<uniform> view_projection: mat4x4f;
    struct Numbered { @builtin(position) clip: vec4f, @location(0) color: vec2f }
    @vertex fn vs_main(vertex: ClusterVertex, instance: ClusterInstance) -> Numbered {
        let clip = unless_rejected(view_projection * vec4f(world_position(vertex, instance), 1.0), instance);
        let high = floor((instance.tint.w + 1.0) / 256.0);
        return Numbered(clip, vec2f(instance.tint.w + 1.0 - 256.0 * high, high) / 255.0);
    }
    @fragment fn fs_main(numbered: Numbered) -> @location(0) vec4f { return vec4f(numbered.color, 0.0, 0.0); }";

const HOUSE: Vec3 = vec3(6.0, 3.0, 9.0);

fn spot(rng: &mut Rng, height: f32) -> Vec3 {
    vec3(80.0 * rng.f32() - 40.0, height * rng.f32(), 80.0 * rng.f32() - 40.0)
}

/// Walls that are exact occluders, turned and mirrored, among more small things than fit a batch or a row of texels.
fn town() -> Geometry {
    let (mut rng, cube, mut geometry) = (Rng::with_seed(4), Mesh::cuboid(Vec3::ONE), Geometry::new());
    let mut scatter = |count: usize, size: Vec3| -> Vec<Instance> {
        let one = |index: usize| {
            let size = size * (0.5 + rng.f32()) * vec3(if index.is_multiple_of(3) { -1.0 } else { 1.0 }, 1.0, 1.0);
            let place = Mat4::from_translation(spot(&mut rng, 3.0)) * Mat4::from_rotation_y(7.0 * rng.f32());
            Instance::new(place * Mat4::from_scale(size)).tint(vec3(rng.f32(), rng.f32(), rng.f32()))
        };
        (0..count).map(one).collect()
    };
    let mut walls = scatter(24, vec3(12.0, 10.0, 1.0));
    walls.push(block(HOUSE, Vec3::splat(5.0)));
    geometry.add(&cube, &scatter(1100, Vec3::splat(0.8))).unwrap();
    geometry.add_foliage(&Mesh::sphere(1.0, 20), &scatter(12, Vec3::splat(2.0))).unwrap();
    for (mesh, instances) in [(cube, &walls[..]), (Mesh::plane(Vec2::splat(100.0)), &[Instance::IN_PLACE][..])] {
        geometry.add(&mesh, instances).unwrap();
        geometry.add_occluder(&mesh, instances, Fit::Exact).unwrap();
    }
    geometry
}

/// The first is inside a box, and the second under the ground. `TERCET_CAMERAS` asks for more.
fn views() -> Vec<(Camera, [u32; 2])> {
    let mut rng = Rng::with_seed(9);
    let count = std::env::var("TERCET_CAMERAS").map_or(5, |count| count.parse().expect("a number of cameras"));
    let view = |index: usize| {
        let eye = [HOUSE, vec3(3.0, -4.0, 30.0)].get(index).copied().unwrap_or_else(|| spot(&mut rng, 8.0));
        let camera = Camera::new(eye, 0.5 * spot(&mut rng, 6.0)).fov_y(0.5 + rng.f32()).clip(0.3, 70.0);
        (camera, [[97, 130], [128, 64], [333, 217]][index % 3])
    };
    (0..count).map(view).collect()
}

fn view_projection(camera: Camera, [width, height]: [u32; 2]) -> Mat4 {
    camera.view_projection(width as f32 / height as f32)
}

/// How far the box reaches into the frustum, by its corners and in double precision.
fn reach_into(matrix: Mat4, bounds: &Bounds) -> f64 {
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row).as_dvec4());
    let inside = [w + x, w - x, w + y, w - y, z, w - z].map(|plane| {
        let corner = bounds.center.as_dvec3() + bounds.reach.as_dvec3() * plane.truncate().signum();
        plane.dot(corner.extend(1.0)) / plane.truncate().length()
    });
    inside.into_iter().fold(f64::INFINITY, f64::min)
}

fn expect_counters(counters: &Counters, geometry: &Geometry, matrix: Mat4) -> Result<()> {
    let Counters { method, outside_frustum, occluded, drawn, verdicts, .. } = counters;
    ensure!((outside_frustum + occluded + drawn) as usize == geometry.clusters().len());
    ensure!(method.occlusion || *occluded == 0);
    for (bounds, verdict) in geometry.clusters().iter().zip(verdicts) {
        let reach = if method.tier.is_some() { reach_into(matrix, bounds) } else { 1.0 };
        ensure!(reach.abs() < 1e-4 || (reach < 0.0) == (*verdict == Verdict::OutsideFrustum), "{method}: {bounds:?}");
    }
    Ok(())
}

fn expect_each_texel_to_be_the_farthest_in_its_footprint(device: &mut Device, pyramid: Texture) -> Result<()> {
    let desc = device.texture_desc(pyramid)?.clone();
    let mut read = |level| {
        Ok::<Vec<f32>, tercet::Error>(bytemuck::pod_collect_to_vec(&device.read_texture(pyramid.level(level))?))
    };
    let (pixels, [width, _, _]) = (read(0)?, desc.level_size(0));
    ensure!(
        pixels.contains(&1.0) && pixels.iter().any(|&depth| depth < 1.0) && desc.level_size(desc.levels - 1) == [1; 3]
    );
    for level in 1..desc.levels {
        let [columns, rows, _] = desc.level_size(level);
        let mut expected = vec![0f32; (columns * rows) as usize];
        for (at, &depth) in (0..).zip(&pixels) {
            let texel = &mut expected[(((at / width) >> level) * columns + ((at % width) >> level)) as usize];
            *texel = texel.max(depth);
        }
        ensure!(read(level)? == expected, "level {level} is wrong");
    }
    Ok(())
}

#[test]
fn no_mode_rejects_a_cluster_that_owns_a_pixel() {
    let (geometry, numbers) = (town(), material(NUMBERS));
    on_every_backend(|device| {
        let (mut culler, mut targets) = (Culler::new(device, geometry.clone())?, Targets::new(device, [1, 1])?);
        let best = match device.caps() {
            caps if caps.backend() == BackendKind::Gles2 => Tier::Cpu,
            caps if caps.has(Feature::Compute) && caps.has(Feature::Indirect) => Tier::Compute,
            _ => Tier::Fragment,
        };
        let mut pipelines = Vec::new();
        for shader in numbers.shaders().take(1 + usize::from(best == Tier::Fragment)) {
            let desc = Culler::streams(PipelineDesc::new(shader)).target(Format::Rgba8Unorm);
            pipelines.push(device.create_pipeline(desc.depth(targets.depth_format()))?);
        }
        let (mut in_view, mut occluded) = (0, 0);
        for (index, (camera, size)) in views().into_iter().enumerate() {
            targets.resize(device, size)?;
            let (matrix, output) = (view_projection(camera, size), target(device, Format::Rgba8Unorm, size)?);
            let mut forward = None;
            for (&mode, tier) in CullMode::ALL.iter().zip([None, Some(Tier::Cpu), Some(best), Some(best)]) {
                let method = culler.cull(device, matrix, size, mode)?;
                ensure!(method.tier == tier, "{mode:?} ran as {method}");
                let mut pass = device.pass(PassDesc::new("numbers").color(output).depth(targets.depth()))?;
                pass.set_pipeline(pipelines[usize::from(method.collapses())]);
                pass.set_uniform_bytes(Place::Binding { group: 0, binding: 0 }, bytemuck::bytes_of(&matrix));
                culler.draw(&mut pass);
                device.submit([pass])?;

                let (picture, counters) = (device.read_texture(output)?, culler.wait_counters(device)?);
                let (expected, owners) = forward.get_or_insert_with(|| {
                    let numbers: Vec<u32> = bytemuck::pod_collect_to_vec(&picture);
                    (
                        picture.clone(),
                        numbers.iter().filter_map(|number| number.checked_sub(1)).collect::<BTreeSet<_>>(),
                    )
                });
                let lost = owners.iter().find(|&&cluster| counters.verdicts[cluster as usize] != Verdict::Drawn);
                ensure!(!owners.is_empty() && lost.is_none(), "camera {index}, {method}: cluster {lost:?} is rejected");
                ensure!(picture == *expected, "camera {index}, {method}: the picture differs");
                expect_counters(&counters, &geometry, matrix)?;
                if method.occlusion {
                    in_view += counters.drawn + counters.occluded;
                    occluded += counters.occluded;
                }
            }
            ensure!(culler.pyramid().is_some() == (best != Tier::Cpu));
            if let Some(pyramid) = culler.pyramid().filter(|_| index == 3) {
                expect_each_texel_to_be_the_farthest_in_its_footprint(device, pyramid)?;
            }
        }
        ensure!(10 * occluded > in_view, "Hi-Z rejected only {occluded} of {in_view}");

        let polled = culler.poll_counters(device)?;
        device.finish()?;
        ensure!(polled.or(culler.poll_counters(device)?) == Some(culler.wait_counters(device)?));
        Ok(culler.destroy(device)?)
    });
}

#[test]
fn scenery_looks_the_same_in_every_mode_and_follows_every_parameter() {
    let (geometry, size) = (town(), [161, 107]);
    let frame = Frame::new(Camera::new(vec3(-30.0, 9.0, 42.0), vec3(0.0, 0.0, 10.0)).clip(2.0, 120.0));
    let stripes: Vec<u8> = (0..64).flat_map(|at| [255 - 16 * (at % 8), 255 - 16 * (at / 8), 255, 255]).collect();
    assert_alike(&on_every_backend(|device| {
        let (targets, output) = (Targets::new(device, size)?, target(device, Format::Rgba8Unorm, size)?);
        let albedo =
            device.create_texture_with(TextureDesc::new("stripes", Format::Rgba8Unorm, 8, 8).mipmaps(), &stripes)?;
        let mut culler = Culler::new(device, geometry.clone())?;
        let mut scenery = Scenery::new(device, &targets, &culler, albedo, 128)?;
        let mut composite = Composite::new(device, Format::Rgba8Unorm)?;
        let mut draw = |mode, ambience: &Ambience| -> Result<Picture> {
            culler.cull(device, view_projection(frame.camera, size), size, mode)?;
            scenery.draw(device, &frame, &targets, &culler, ambience)?;
            composite.draw(device, &frame, &targets, None, output)?;
            Ok(Picture::read(device, output)?)
        };
        let usual = Ambience { haze_density: 0.005, haze_height: 10.0, shadow_radius: 60.0, ..Ambience::default() };
        let forward = draw(CullMode::Forward, &usual)?;
        ensure!(draw(CullMode::GpuClusters, &usual)? == forward && draw(CullMode::CpuClusters, &usual)? == forward);
        let difference = Difference::between(&draw(CullMode::Visibility, &usual)?, &forward);
        ensure!(difference.is_match(), "shading from the visibility buffer differs: {difference}");

        for field in usual.fields() {
            let mut changed = usual;
            let values: Vec<_> =
                usual.get(&field.name)?.iter().map(|&value| if value == 0.0 { 9.0 } else { 2.0 * value }).collect();
            changed.set(&field.name, &values)?;
            ensure!(draw(CullMode::CpuClusters, &changed)? != forward, "`{}` changes nothing", field.name);
        }
        scenery.destroy(device)?;
        Ok([forward])
    }));
}
