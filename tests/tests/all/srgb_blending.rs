//! Blending into sRGB, against a rasterizer on the CPU. ES 2 without `EXT_sRGB` does it in the fragment stage.

use crate::harness::{CHOICE, Setup, choice_of, compile, is_apart, on_every_backend, run_apart};
use anyhow::{Context, Result, ensure};
use std::sync::LazyLock;
use tercet::BlendFactor::*;
use tercet::glam::{Vec2, Vec4, Vec4Swizzles, vec2, vec4};
use tercet::*;
use tercet_tests::drawing::{SIZE, centre, clip, color, inside, quads};

/// Dark enough that 8 bits of linear light would be several steps off.
const GROUND: Vec4 = vec4(0.0015, 0.006, 0.3, 0.6);
const CONSTANT: Vec4 = vec4(0.9, 0.3, 0.1, 0.55);
const SCISSOR: Rect = Rect::new(1, 2, 19, 8);
const RESTART: u16 = u16::MAX;

/// Each instance lies a pixel further right.
static SHADER: LazyLock<Shader> = LazyLock::new(|| {
    let wgsl = "
        struct Varyings { @builtin(position) position: vec4f, @location(0) @interpolate(flat) color: vec4f }
        @vertex fn place(@location(0) at: vec3f, @location(1) color: vec4f, @builtin(instance_index) i: u32) -> Varyings {
            return Varyings(vec4f(at.x + f32(i) * 2.0 / 21.0, at.yz, 1.0), color);
        }
        @fragment fn fill(in: Varyings) -> @location(0) vec4f {
            if in.position.x > 6.0 && in.position.x < 7.0 && in.color.a > 0.5 { discard; }
            return in.color;
        }";
    compile("translucent", wgsl)
});

fn encode(linear: Vec4) -> [u8; 4] {
    let linear = linear.clamp(Vec4::ZERO, Vec4::ONE);
    let curved = linear.map(|it| if it <= 0.0031308 { 12.92 * it } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 });
    curved.with_w(linear.w).to_array().map(|it| (255.0 * it).round() as u8)
}

fn decode(bytes: [u8; 4]) -> Vec4 {
    let stored = Vec4::from(bytes.map(f32::from)) / 255.0;
    stored.map(|it| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) }).with_w(stored.w)
}

fn over(src: Vec4, dst: Vec4) -> Vec4 {
    dst.lerp(src.with_w(1.0), src.w)
}

/// Each layer is rounded, and hides a part of the rounding below it.
fn is_close(texel: &[u8], expected: [u8; 4], layers: u32) -> bool {
    let steps = if layers > 1 { 2 } else { 1 };
    texel.iter().zip(expected).all(|(found, wanted)| found.abs_diff(wanted) <= steps)
}

fn pipeline(blend: Blend, topology: Topology) -> PipelineDesc {
    let layout =
        VertexLayout::new(28).attribute(0, VertexFormat::Float32x3, 0).attribute(1, VertexFormat::Float32x4, 12);
    let target = ColorTarget::new(Format::Rgba8Srgb).blend(blend);
    PipelineDesc::new(SHADER.clone()).stream(layout).topology(topology).target(target)
}

#[derive(Clone, Copy)]
struct Corner {
    at: Vec2,
    depth: f32,
    color: Vec4,
}

impl Corner {
    fn vertex(self, size: [u32; 2]) -> [f32; 7] {
        let (at, color) = (clip(self.at, size), self.color);
        [at.x, at.y, self.depth, color.x, color.y, color.z, color.w]
    }
}

/// Scattered over the target and past its edges, with a dark red and green.
fn corner(index: u16) -> Corner {
    let random = |salt: u64| ((u64::from(index) + 3).pow(2) * (2 * salt + 37) * 7919 % 1009) as f32 / 1009.0;
    let at = (vec2(random(0) * 25.0 - 2.0, random(1) * 15.0 - 2.0) * 8.0).round() / 8.0;
    let color = vec4(0.004 * random(2), 0.03 * random(3), 1.2 * random(4), 0.3 + 0.4 * random(5));
    Corner { at, depth: (f32::from(index / 3 * 7 % 31) + 1.0) / 33.0, color }
}

#[derive(Clone)]
struct Case {
    blend: Blend,
    /// The same on the CPU, of the source and the destination.
    formula: fn(Vec4, Vec4) -> Vec4,
    topology: Topology,
    indices: Vec<u16>,
    instances: u32,
    cull: Cull,
    has_depth: bool,
    /// The level and layer of a mipmapped cube to draw to, instead of a plain texture.
    in_cube: Option<(u32, u32)>,
}

impl Case {
    fn triangles(count: u16) -> Self {
        Self {
            blend: Blend::ALPHA,
            formula: over,
            topology: Topology::Triangles,
            indices: (0..3 * count).collect(),
            instances: 1,
            cull: Cull::None,
            has_depth: false,
            in_cube: None,
        }
    }

    fn size(&self) -> [u32; 2] {
        if self.in_cube.is_some() { [SIZE[0]; 2] } else { SIZE }
    }

    fn primitives(&self) -> Vec<[Corner; 3]> {
        let mut list = Vec::new();
        if self.topology == Topology::Triangles {
            list.extend(self.indices.as_chunks::<3>().0);
        } else {
            for strip in self.indices.split(|&index| index == RESTART) {
                let wound = |(at, it): (usize, &[u16])| [it[0], it[1 + at % 2], it[2 - at % 2]];
                list.extend(strip.windows(3).enumerate().map(wound));
            }
        }
        list.into_iter().map(|triangle: [u16; 3]| triangle.map(corner)).collect()
    }

    /// A pixel's bytes and how many fragments were blended there. None if an edge runs through its centre.
    fn expected(&self, primitives: &[[Corner; 3]], x: u32, y: u32) -> Option<([u8; 4], u32)> {
        let (mut stored, mut depth, mut layers) = (encode(GROUND), 1.0, 0);
        for instance in (0..self.instances).filter(|_| inside(SCISSOR, x, y)) {
            let point = centre(x, y) - Vec2::X * instance as f32;
            for &[a, b, c] in primitives {
                let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| (to.at - from.at).perp_dot(point - from.at));
                let is_front = sides.iter().all(|&side| side <= 0.0);
                let is_back = sides.iter().all(|&side| side >= 0.0);
                if (is_front || is_back) && sides.contains(&0.0) {
                    return None;
                }
                let is_discarded = x == 6 && a.color.w > 0.5;
                let is_hidden = self.has_depth && a.depth >= depth;
                if (is_front || is_back && self.cull == Cull::None) && !is_discarded && !is_hidden {
                    stored = encode((self.formula)(a.color.min(Vec4::ONE), decode(stored)));
                    depth = a.depth;
                    layers += 1;
                }
            }
        }
        Some((stored, layers))
    }

    fn draw(&self, device: &mut Device) -> Result<Vec<u8>> {
        let (size, (level, layer)) = (self.size(), self.in_cube.unwrap_or_default());
        let texture = |format| TextureDesc::new("light", format, size[0] << level, size[1] << level).target();
        let desc = texture(Format::Rgba8Srgb);
        let target =
            device.create_texture(if self.in_cube.is_some() { desc.cube().levels(level + 1) } else { desc })?;
        let target = target.slice(level, layer);
        let mut pipeline = pipeline(self.blend, self.topology).cull(self.cull);
        let mut pass = PassDesc::new("light").color(target).clear(color(GROUND));
        if self.has_depth {
            pipeline = pipeline.depth(Format::Depth16);
            pass = pass.depth(device.create_texture(texture(Format::Depth16).target_only())?);
        }
        let vertices: Vec<_> = (0..self.indices.len() as u16).map(|index| corner(index).vertex(size)).collect();
        let mut pass = device.pass(pass)?;
        pass.set_pipeline(device.create_pipeline(pipeline)?);
        pass.set_vertices(0, device.create_vertices("corners", &vertices)?);
        pass.set_indices(device.create_indices("corners", &self.indices)?);
        pass.set_scissor(SCISSOR);
        pass.set_blend_constant(color(CONSTANT));
        pass.draw_indexed_instanced(0..self.indices.len() as u32, 0, 0..self.instances);
        device.submit([pass])?;
        Ok(device.read_texture(target.texture.level(level).origin([0, 0, layer]).size([size[0], size[1], 1]))?)
    }

    fn check(&self, device: &mut Device) -> Result<()> {
        let (picture, primitives, width) = (self.draw(device)?, self.primitives(), self.size()[0]);
        let mut overlaps = 0;
        for (texel, at) in picture.chunks(4).zip(0..) {
            let (x, y) = (at % width, at / width);
            let Some((expected, layers)) = self.expected(&primitives, x, y) else { continue };
            ensure!(
                is_close(texel, expected, layers),
                "pixel {x}, {y} is {texel:?} after {layers} layers, not {expected:?}"
            );
            overlaps += u32::from(layers > 1);
        }
        ensure!(overlaps >= 5, "only {overlaps} pixels were blended twice");
        Ok(())
    }
}

#[test]
fn triangles_that_overlap_in_one_draw_blend_in_order_and_in_linear_light() {
    let strip = |length: u16| Case {
        topology: Topology::TriangleStrip,
        indices: (0..length).map(|index| if index == 5 { RESTART } else { index }).collect(),
        cull: Cull::Back,
        ..Case::triangles(0)
    };
    let cases = [
        ("a few", Case::triangles(10)),
        ("many", Case::triangles(60)),
        ("a few instances", Case { instances: 3, ..Case::triangles(4) }),
        ("many instances", Case { instances: 4, ..Case::triangles(12) }),
        ("a short strip", strip(18)),
        ("a long strip", strip(60)),
        ("with depth", Case { has_depth: true, ..Case::triangles(30) }),
        ("in a cube's face", Case { in_cube: Some((0, 3)), ..Case::triangles(10) }),
        ("in a cube's level", Case { in_cube: Some((1, 2)), ..Case::triangles(30) }),
    ];
    on_every_backend(|device| cases.iter().try_for_each(|(name, case)| case.check(device).context(*name)));
}

#[test]
fn every_factor_has_its_meaning_in_linear_light() {
    let (add, with) = (BlendEquation::add, |op, src, dst| BlendEquation { src, dst, op });
    let case = |color, alpha, formula| Case { blend: Blend { color, alpha }, formula, ..Case::triangles(8) };
    let cases = [
        case(add(Src, OneMinusSrc), add(Zero, OneMinusSrcAlpha), |s, d| {
            (s * s + d * (1.0 - s)).with_w(d.w * (1.0 - s.w))
        }),
        case(add(OneMinusDst, Dst), add(DstAlpha, Zero), |s, d| (s * (1.0 - d) + d * d).with_w(s.w * d.w)),
        case(add(SrcAlphaSaturated, SrcAlpha), add(SrcAlphaSaturated, Zero), |s, d| {
            (s * s.wwww().min(1.0 - d.wwww()) + d * s.w).with_w(s.w)
        }),
        case(add(Constant, OneMinusConstant), add(OneMinusDstAlpha, Constant), |s, d| {
            (s * CONSTANT + d * (1.0 - CONSTANT)).with_w(s.w * (1.0 - d.w) + d.w * CONSTANT.w)
        }),
        case(add(One, Zero), with(BlendOp::ReverseSubtract, SrcAlpha, One), |s, d| s.with_w(d.w - s.w * s.w)),
    ];
    on_every_backend(|device| {
        cases.iter().try_for_each(|case| case.check(device).context(format!("{:?}", case.blend)))
    });
}

#[test]
fn points_and_lines_blend_once_each() {
    const SOURCE: Vec4 = vec4(0.003, 0.2, 0.9, 0.25);
    let (pixel, ends) = (centre(4, 5), [vec2(-3.0, 5.5), vec2(25.0, 5.5)]);
    let cases = [
        (Topology::Points, vec![pixel; 3], 3),
        (Topology::Lines, ends.repeat(2), 2),
        (Topology::LineStrip, ends.repeat(2), 3),
    ];
    on_every_backend(|device| {
        let target = device.create_texture(TextureDesc::new("light", Format::Rgba8Srgb, SIZE[0], SIZE[1]).target())?;
        for (topology, places, layers) in &cases {
            let mut pass = device.pass(PassDesc::new("light").color(target).clear(color(GROUND)))?;
            pass.set_pipeline(device.create_pipeline(pipeline(Blend::ALPHA, *topology))?);
            let corners: Vec<_> =
                places.iter().map(|&at| Corner { at, depth: 0.5, color: SOURCE }.vertex(SIZE)).collect();
            pass.set_vertices(0, device.create_vertices("corners", &corners)?);
            pass.draw(0..corners.len() as u32);
            device.submit([pass])?;
            let expected = (0..*layers).fold(encode(GROUND), |stored, _| encode(over(SOURCE, decode(stored))));
            let texel = device.read_texture(target.level(0).origin([4, 5, 0]).size([1; 3]))?;
            ensure!(is_close(&texel, expected, *layers), "{topology:?} gave {texel:?}, not {expected:?}");
        }
        Ok(())
    });
}

/// As on a Vivante GC2000, which has several targets and no `EXT_sRGB`.
#[test]
fn beside_another_target_the_shader_cannot_blend() -> Result<()> {
    if !is_apart() {
        let Some(chosen) = choice_of(|setup| *setup == Setup::full(BackendKind::Gles2)) else { return Ok(()) };
        return run_apart(&["srgb_blending::"], &[(CHOICE, &chosen), ("TERCET_DRIVER", "-GL_EXT_sRGB")]).map(drop);
    }
    on_every_backend(|device| {
        ensure!(matches!(device.caps().format(Format::Rgba8Srgb).blend, Support::Emulated(_)));
        let target = ColorTarget::new(Format::Rgba8Srgb).blend(Blend::ALPHA);
        let desc = quads("fill_three").target(target).target(target).target(target);
        let error = device.create_pipeline(desc).err().context("it was taken")?;
        ensure!(error.kind().is_refusal() && error.to_string().contains("pass of its own"), error);
        Ok(())
    });
    Ok(())
}
