//! The level that a sampling picks, against the formula of Vulkan and GL, and against the other backends.
//!
//! Each level of the textures holds its own number.

use super::draw_with;
use super::probes::WHOLE_TARGET;
use crate::harness::{compile, on_every_backend};
use anyhow::ensure;
use tercet::glam::{Vec2, Vec3, Vec4, vec2, vec3};
use tercet::{Filter, Format, GroupDesc, PipelineDesc, SamplerDesc, TextureDesc, Wrap};

const SIDE: u32 = 16;
/// What a texel holds for each level, out of 255.
const STEP: f32 = 40.0;
/// In levels. A sampler's logarithm is not exact, and its weights have few bits.
const TOLERANCE: f32 = 0.12;

/// ES 2 on Mesa reads sRGB from an atlas, whatever its shape, if no filter within a level is linear.
/// The number is in the alpha, which is not encoded.
fn plain(width: u32, height: u32) -> TextureDesc {
    TextureDesc::new("levels", Format::Rgba8Srgb, width, height)
}

/// `sample` is WGSL that reads `t` with `s` at the pixel `p`, and `expected` the level there.
#[track_caller]
fn check(ty: &str, desc: TextureDesc, sample: &str, expected: impl Fn(Vec2) -> f32 + Sync) {
    let wgsl = format!(
        "{WHOLE_TARGET}
        @group(0) @binding(0) var t: {ty}<f32>;
        @group(0) @binding(1) var s: sampler;
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {{ let p = at.xy; return {sample}.aaaa; }}"
    );
    let (shader, desc) = (compile("levels", &wgsl), desc.mipmaps());
    let pictures = on_every_backend(|device| {
        let texture = device.create_texture(desc.clone())?;
        for level in 0..desc.levels {
            let count: u32 = desc.level_size(level).iter().product();
            device.write_texture(texture.level(level), &vec![(STEP * level as f32) as u8; 4 * count as usize])?;
        }
        let sampler = device.create_sampler(
            SamplerDesc::new("levels", Filter::Nearest).mip_filter(Filter::Linear).wrap(Wrap::Repeat),
        )?;
        let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, texture).sampler(1, sampler))?;
        let pixels = draw_with(device, PipelineDesc::new(shader.clone()), SIDE, |pass| {
            pass.set_group(0, group);
            pass.draw(0..3);
        })?;
        let levels: Vec<f32> = pixels.into_iter().map(|pixel| f32::from(pixel as u8) / STEP).collect();
        for (found, at) in levels.iter().zip(0..) {
            // A GPU may take one level for 2 by 2 pixels.
            let first = vec2((at % SIDE / 2) as f32, (at / SIDE / 2) as f32) * 2.0 + 0.5;
            let quad = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|step| expected(first + step));
            let quad = Vec4::from(quad).clamp(Vec4::ZERO, Vec4::splat(desc.levels as f32 - 1.0));
            let wanted = quad.min_element() - TOLERANCE..=quad.max_element() + TOLERANCE;
            ensure!(wanted.contains(found), "`{sample}` reads level {found} at pixel {at}, not {wanted:?}");
        }
        Ok(levels)
    });
    let (last, reference) = pictures.last().unwrap();
    for (setup, levels) in &pictures {
        let most = levels.iter().zip(reference).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max);
        assert!(most <= TOLERANCE, "`{sample}` differs by {most} levels between {setup} and {last}");
    }
}

/// For these steps, in texels, to the next pixel across and down.
fn level(across: Vec3, down: Vec3) -> f32 {
    across.length().max(down.length()).log2()
}

#[test]
fn a_slanted_footprint_takes_the_level_of_its_longer_side() {
    let (at, size) = ("p.x * vec2(0.11, 0.07) + p.y * vec2(-0.01, 0.02)", vec3(45.0, 27.0, 0.0));
    let expected = level(vec3(0.11, 0.07, 0.0) * size, vec3(-0.01, 0.02, 0.0) * size);
    check("texture_2d", plain(45, 27), &format!("textureSample(t, s, {at})"), |_| expected);
    check("texture_2d_array", plain(45, 27).layers(2), &format!("textureSample(t, s, {at}, 1)"), |_| expected);
    let sample = "textureSampleGrad(t, s, p, vec2(-0.01, 0.02), vec2(0.11, 0.07))";
    check("texture_2d", plain(45, 27), sample, |_| expected);
}

#[test]
fn a_volume_counts_its_depth() {
    let (desc, size) = (plain(12, 10).volume(20), vec3(12.0, 10.0, 20.0));
    let sample = "textureSample(t, s, p.x * vec3(0.3, 0.0, 0.2) + p.y * vec3(0.0, 0.1, 0.1))";
    let expected = level(vec3(0.3, 0.0, 0.2) * size, vec3(0.0, 0.1, 0.1) * size);
    check("texture_3d", desc.clone(), sample, |_| expected);
    let sample = "textureSampleGrad(t, s, p.xyy, vec3(0.1, 0.0, 0.0), vec3(0.3, 0.3, 0.2))";
    check("texture_3d", desc, sample, |_| level(Vec3::ZERO, vec3(0.3, 0.3, 0.2) * size));
}

/// The bias is the same in each 2 by 2 pixels, since some drivers take only one of them.
#[test]
fn a_bias_that_changes_is_added_to_a_level_below_zero() {
    let bias = |p: Vec2| (p.y / 2.0).floor() * 0.7;
    let sample = "textureSampleBias(t, s, 3.0 + p / 80.0, 0, floor(p.y / 2.0) * 0.7)";
    check("texture_2d_array", plain(40, 24).layers(2), sample, |p| bias(p) - 1.0);
}

/// A bias from `p.x` differs between neighbours by too little to matter, unless it gets into the derivatives.
#[test]
fn a_bias_is_no_part_of_the_slope() {
    let sample = "textureSampleBias(t, s, 100.0 + p / 10.0, 0, p.x / 32.0)";
    check("texture_2d_array", plain(40, 24).layers(2), sample, |p| 2.0 + p.x / 32.0);
}

/// The directions cross three faces, and on each the level changes from pixel to pixel.
///
/// The formula is Mesa's where 2 by 2 pixels lie on several faces. NVIDIA takes another level there, and so fails this.
#[test]
fn a_cube_takes_the_slope_on_the_face_of_each_pixel() {
    let (first, across, down) = (vec3(-0.93, -0.41, 1.0), vec3(0.17, 0.01, -0.03), vec3(0.02, 0.13, -0.04));
    let to = "vec3(-0.93, -0.41, 1.0) + p.x * vec3(0.17, 0.01, -0.03) + p.y * vec3(0.02, 0.13, -0.04)";
    for (edge, bias) in [(64, 0.0), (20, 1.5)] {
        let expected = |p: Vec2| {
            let to = first + p.x * across + p.y * down;
            let axis = to.abs().max_position();
            let on_face = |change: Vec3| (change - to * change[axis] / to[axis]) / to[axis] * edge as f32 / 2.0;
            level(on_face(across), on_face(down)) + bias
        };
        let sample = format!("textureSampleBias(t, s, {to}, {bias:?})");
        check("texture_cube", plain(edge, edge).cube(), &sample, expected);
    }
}
