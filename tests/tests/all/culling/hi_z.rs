use super::block;
use crate::harness::{on, on_every_backend, setups};
use crate::sky::rig::target;
use anyhow::{Result, ensure};
use tercet::glam::{Mat4, Vec2, Vec3, vec3};
use tercet::{Device, Format, TextureDesc};
use tercet_parity::Picture;
use tercet_shaders::composite::Composite;
use tercet_shaders::culling::{Ambience, CullMode, Culler, Fit, Geometry, Scenery, Verdict};
use tercet_shaders::mesh::Mesh;
use tercet_shaders::{Camera, Frame, Targets};

const EDGE: u32 = 256;
const FOCAL_PIXELS: f32 = 1020.0;

fn cube() -> Mesh {
    Mesh::cuboid(Vec3::ONE)
}

fn verdicts(device: &mut Device, culler: &mut Culler, camera: Camera) -> Result<Vec<Verdict>> {
    culler.cull(device, camera.view_projection(1.0), [EDGE; 2], CullMode::Visibility)?;
    Ok(culler.wait_counters(device)?.verdicts)
}

#[test]
fn a_proxy_as_wide_as_a_crown_rejects_what_a_trunk_cannot() {
    let camera = Camera::new(Vec3::ZERO, Vec3::NEG_Z).fov_y(2.0 * (0.5 * EDGE as f32 / FOCAL_PIXELS).atan());
    // Through the middle of a texel of level 5, which is 32 pixels wide.
    let ray = vec3(16.0, 16.0, -FOCAL_PIXELS) / FOCAL_PIXELS;
    let mut geometry = Geometry::new();
    geometry.add(&cube(), &[block(ray * 60.0, vec3(0.5, 1.6, 0.5))]).unwrap();
    geometry.add_occluder(&cube(), &[block(ray * 30.0, vec3(0.5, 4.0, 0.5))], Fit::Exact).unwrap();
    geometry.add_occluder(&cube(), &[block(ray * 30.0, vec3(2.0, 6.0, 2.0))], Fit::Approximate).unwrap();
    on_every_backend(|device| {
        let mut culler = Culler::new(device, geometry.clone())?;
        ensure!(verdicts(device, &mut culler, camera)? == [Verdict::Drawn]);
        culler.set_approximate(true);
        ensure!(verdicts(device, &mut culler, camera)? == [Verdict::Occluded]);
        Ok(())
    });
}

#[test]
fn leaves_hide_nothing_and_neither_does_flat_ground_under_grass() {
    let (ground, mut geometry) = (Mesh::plane(Vec2::splat(200.0)), Geometry::new());
    let in_place = [block(Vec3::ZERO, Vec3::ONE)];
    geometry.add(&ground.clone().painted(Vec3::ZERO), &in_place).unwrap();
    geometry.add_occluder(&ground, &in_place, Fit::Exact).unwrap();
    let tuft =
        |index: u8| block(vec3(f32::from(index % 10) - 4.5, 0.1, -8.0 * f32::from(index / 10) - 5.0), Vec3::splat(0.2));
    geometry.add_foliage(&cube().painted(Vec3::Y), &(0..100).map(tuft).collect::<Vec<_>>()).unwrap();
    geometry.add_foliage(&cube().painted(Vec3::Y), &[block(vec3(0.0, 2.0, -4.0), vec3(4.0, 4.0, 0.01))]).unwrap();
    let mut fruit = cube().painted(Vec3::X);
    fruit.vertices.iter_mut().for_each(|vertex| vertex.uv = Vec2::splat(0.02));
    geometry.add(&fruit, &[block(vec3(0.0, 2.0, -20.0), Vec3::splat(3.0))]).unwrap();
    let buried = geometry.add(&cube(), &[block(vec3(0.0, -4.0, -20.0), Vec3::ONE)]).unwrap();
    let frame = Frame::new(Camera::new(Vec3::Y * 2.0, vec3(0.0, 2.0, -1.0)));
    let has_hole = |at: u32| (4..12).contains(&(at % 16)) && (4..12).contains(&(at / 16));
    let leaf: Vec<u8> = (0..256).flat_map(|at| [255, 255, 255, if has_hole(at) { 0 } else { 255 }]).collect();

    on_every_backend(|device| {
        let mut culler = Culler::new(device, geometry.clone())?;
        let verdicts = verdicts(device, &mut culler, frame.camera)?;
        let occluded = (0..).zip(verdicts).filter(|(_, verdict)| *verdict == Verdict::Occluded);
        ensure!(occluded.map(|(cluster, _)| cluster).eq(buried.clone()), "only what is under the ground is hidden");

        let (targets, output) = (Targets::new(device, [EDGE; 2])?, target(device, Format::Rgba8Unorm, [EDGE; 2])?);
        let leaf = device.create_texture_with(TextureDesc::new("leaf", Format::Rgba8Unorm, 16, 16), &leaf)?;
        Scenery::new(device, &targets, &culler, leaf, 16)?.draw(
            device,
            &frame,
            &targets,
            &culler,
            &Ambience::default(),
        )?;
        Composite::new(device, Format::Rgba8Unorm)?.draw(device, &frame, &targets, None, output)?;
        let picture = Picture::read(device, output)?;
        let (through, beside) = (picture.pixel(128, 120), picture.pixel(20, 120));
        ensure!(matches!((through, beside), ([50..=255, 0, 0, _], [0, 50..=255, 0, _])), "{through:?} and {beside:?}");
        Ok(())
    });
}

#[test]
fn an_empty_scene_is_drawn_and_bad_views_are_refused() -> Result<()> {
    on(*setups().last().unwrap(), |device| {
        let (targets, mut culler) = (Targets::new(device, [3, 3])?, Culler::new(device, Geometry::new())?);
        let white = device.create_texture(TextureDesc::new("blank", Format::Rgba8Unorm, 1, 1))?;
        let mut scenery = Scenery::new(device, &targets, &culler, white, 4)?;
        let frame = Frame::new(Camera::new(Vec3::Z, Vec3::ZERO));
        for &mode in CullMode::ALL {
            culler.cull(device, frame.camera.view_projection(1.0), [3, 3], mode)?;
            scenery.draw(device, &frame, &targets, &culler, &Ambience::default())?;
            ensure!(culler.wait_counters(device)?.verdicts.is_empty());
        }
        for (matrix, size, cause) in [(Mat4::NAN, [3, 3], "NaN"), (Mat4::IDENTITY, [0, 3], "[0, 3]")] {
            let refused = culler.cull(device, matrix, size, CullMode::Visibility);
            ensure!(refused.is_err_and(|error| error.to_string().contains(cause)));
        }
        culler.cull(device, Mat4::IDENTITY, [8, 8], CullMode::Visibility)?;
        let refused = scenery.draw(device, &frame, &targets, &culler, &Ambience::default());
        ensure!(refused.is_err_and(|error| error.to_string().contains("culled for [8, 8]")));
        Ok(())
    })
}
