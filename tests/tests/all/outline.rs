//! An outline shader from another project, compiled unchanged, on a G-buffer of two overlapping boxes.
//!
//! The shader is not ours to ship, so give its path: `TERCET_OUTLINE=outline.wgsl cargo test outline -- --ignored`.
//! It darkens a covered pixel where depth, normal or object number change between the pixels two away from it.

use crate::harness::{compile, on_every_backend};
use anyhow::ensure;
use tercet::glam::{IVec2, Quat, Vec2, Vec3, Vec4, ivec2, vec3, vec4};
use tercet::*;
use tercet_tests::drawing::{Quad, RGBA, centre, clip, quads};
use tercet_tests::texels::Texels;
use tercet_tests::{Picture, wgsl};

const SIZE: [u32; 2] = [71, 53];
const NEAR: f32 = 1.0;
const FAR: f32 = 20.0;
const REACH: i32 = 2;

/// What a pixel sees: the normal and the object's number as RGBA8 holds them, and the distance along the view.
#[derive(Clone, Copy)]
struct Seen {
    normal_and_id: Vec4,
    distance: f32,
}

/// Both boxes are turned alike, so where they have one number only depth tells their fronts apart.
fn cast(pixel: IVec2, ids: [u8; 2]) -> Seen {
    let turn = Quat::from_rotation_x(0.4) * Quat::from_rotation_y(0.5);
    let ray = (clip(pixel.as_vec2() + 0.5, SIZE) * Vec2::new(0.4, 0.3)).extend(-1.0);
    let boxes = [(vec3(-0.45, -0.2, -5.0), vec3(0.7, 0.6, 0.5)), (vec3(0.9, 0.4, -9.0), vec3(1.5, 1.3, 1.0))];
    let hits = boxes.into_iter().zip(ids).filter_map(|((middle, half), id)| {
        let (to_middle, ray) = (turn.inverse() * middle, turn.inverse() * ray);
        let [enter, leave] = [-1.0, 1.0].map(|side| (to_middle + side * half * ray.signum()) / ray);
        let normal = turn * (Vec3::AXES[enter.max_position()] * -ray.signum());
        // The front box's top rows may have a number of their own, which nothing else gives away.
        let id = if id == 1 && pixel.y < 28 { 3 } else { id };
        let normal_and_id = ((normal * 0.5 + 0.5) * 255.0).round().extend(id.into()) / 255.0;
        (enter.max_element() < leave.min_element()).then_some(Seen { normal_and_id, distance: enter.max_element() })
    });
    hits.min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap_or(Seen { normal_and_id: Vec4::ZERO, distance: FAR })
}

/// How strong each of the three signals is, where 1 draws a line.
fn signals(pixel: IVec2, ids: [u8; 2]) -> Vec3 {
    let near = |step: IVec2| cast(pixel + REACH * step, ids);
    let here = near(IVec2::ZERO);
    if here.normal_and_id.w == 0.0 {
        return Vec3::ZERO;
    }
    let sobel = |value: &dyn Fn(Seen) -> Vec3| {
        let side = |out: IVec2| value(near(out - out.perp())) + 2.0 * value(near(out)) + value(near(out + out.perp()));
        let [across, down] = IVec2::AXES.map(|axis| (side(axis) - side(-axis)).length());
        across.hypot(down) / (4 * REACH) as f32
    };
    let depth = sobel(&|seen| seen.distance * Vec3::X) / here.distance;
    let crease = sobel(&|seen| 2.0 * seen.normal_and_id.truncate());
    let is_other = |step: IVec2| near(step).normal_and_id.w != here.normal_and_id.w;
    let border = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].into_iter().any(is_other);
    vec3(depth / 0.1, crease / 0.4, if border { 2.0 } else { 0.0 })
}

fn pixels() -> impl Iterator<Item = (u32, u32)> {
    (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| (x, y)))
}

fn outlined(device: &mut Device, shader: &Shader, colors: &Texels, ids: [u8; 2]) -> Result<Picture, Error> {
    let of = |label, format| TextureDesc::new(label, format, SIZE[0], SIZE[1]).target();
    let depths = device.create_texture(of("depths", Format::Depth24))?;
    let (normals, target) = (device.create_texture(of("normals", RGBA))?, device.create_texture(of("outlined", RGBA))?);
    let colors = device.create_texture_with(of("colors", RGBA), &colors.bytes())?;

    // Pixel by pixel, so that no rasteriser has a say in where a box ends.
    let mut geometry = device.pass(PassDesc::new("G-buffer").color(normals).depth(depths))?;
    geometry.set_pipeline(device.create_pipeline(quads("fill").target(RGBA).depth(Format::Depth24))?);
    for (x, y) in pixels() {
        let Seen { normal_and_id, distance } = cast(centre(x, y).as_ivec2(), ids);
        let depth = FAR * (distance - NEAR) / (distance * (FAR - NEAR));
        Quad::new(Rect::new(x, y, 1, 1), normal_and_id).at_depth(depth).draw(&mut geometry);
    }

    let mut lines = device.pass(PassDesc::new("outline").color(target))?;
    let pipeline = PipelineDesc::new(shader.clone()).vertex_shader(wgsl::cover::shader());
    lines.set_pipeline(device.create_pipeline(pipeline.target(RGBA))?);
    lines.set_group(0, device.create_group(GroupDesc::new(shader, 0).texture(0, colors))?);
    lines.set_group(1, device.create_group(GroupDesc::new(shader, 1).texture(0, normals).texture(1, depths))?);
    let uniforms = [1.0 / SIZE[0] as f32, 1.0 / SIZE[1] as f32, NEAR, FAR, 0.0, 0.0];
    lines.set_uniform_bytes(Place::Binding { group: 2, binding: 0 }, bytemuck::bytes_of(&uniforms));
    lines.draw(0..3);
    device.submit([geometry, lines])?;
    Ok(Picture::new(SIZE[0], device.read_texture(target)?))
}

#[test]
#[ignore = "needs the shader's path in TERCET_OUTLINE"]
fn its_lines_fall_where_the_cpu_puts_them() {
    let path = std::env::var("TERCET_OUTLINE").expect("TERCET_OUTLINE is the shader's path");
    let shader = compile(&path, &std::fs::read_to_string(&path).unwrap());
    let colors = Texels::new([SIZE[0], SIZE[1], 1], 0);
    let mut drawn_by_one_signal = Vec3::ZERO;
    for ids in [[1, 2], [7, 7]] {
        let all: Vec<_> = pixels().map(|(x, y)| signals(ivec2(x as i32, y as i32), ids)).collect();
        assert!(all.iter().all(|pixel| (pixel.max_element() - 1.0).abs() > 1e-3), "a pixel lies on a threshold");
        let over = all.iter().map(|pixel| Vec3::from(pixel.cmpge(Vec3::ONE)));
        drawn_by_one_signal += over.filter(|over| over.element_sum() == 1.0).sum::<Vec3>();
        let expected = |x, y| match all[(y * SIZE[0] + x) as usize].max_element() {
            1.0.. => colors.at(x, y) * vec4(0.0, 0.0, 0.0, 1.0),
            _ => colors.at(x, y),
        };
        on_every_backend(|device| match outlined(device, &shader, &colors, ids) {
            Err(error) if !device.caps().format(Format::Depth24).sample.is_available() => {
                ensure!(error.kind().is_refusal(), error);
                Ok(())
            }
            picture => picture?.expect_within(0, expected),
        });
        println!("{} pixels of line", all.iter().filter(|pixel| pixel.max_element() >= 1.0).count());
    }
    assert!(drawn_by_one_signal.min_element() > 0.0, "depth, normal and number alone draw {drawn_by_one_signal}");
}
