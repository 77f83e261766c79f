//! Blending into sRGB without `EXT_sRGB`, where the target is plain RGBA8 and GL would blend its encoded bytes.
//!
//! The fragment stage reads the destination from a copy, blends in linear light, and encodes. This file has that code;
//! `replay::srgb_blending` keeps the copy right where a draw overlaps itself.

use super::color_output;
use super::depth::append_to_main;
use super::frag_coord::{BUILT_IN, MAIN};
use crate::api::{Formats, Gl, Output, Packing};
use crate::objects::{Image, TexParams, Uniform};
use crate::transfer::blit::ENCODE_SRGB;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{Blend, BlendEquation, BlendFactor, BlendOp, ColorTarget};
use tercet_shader_types::glsl::Glsl;

/// The blend of an output to encoded bytes, unless GL's own gives the same result.
pub(crate) fn shader_blend(Output { blend, mask }: Output) -> Option<Blend> {
    use BlendFactor::{One, Zero};
    // Alpha is linear anyway, and the curve keeps the order of colours.
    let picks_one_side = |BlendEquation { src, dst, op }| {
        matches!(
            (op, src, dst),
            (BlendOp::Min | BlendOp::Max, ..) | (BlendOp::Add, One, Zero) | (BlendOp::Add, Zero, One)
        )
    };
    blend.filter(|blend| mask[..3].contains(&true) && !picks_one_side(blend.color))
}

fn blend_of(formats: &Formats, target: &ColorTarget) -> Option<Blend> {
    let is_raw = formats.packing(target.format) == Packing::RawSrgb;
    shader_blend(Output { blend: target.blend.filter(|_| is_raw), mask: target.write_mask })
}

/// Whether a pass must draw to a proxy of this image, since the shader reads a destination as a plain 2D texture.
pub(crate) fn needs_proxy(image: &Image) -> bool {
    image.storage.is_raw_srgb() && !image.shape.is_one_slice()
}

/// Makes the fragment stage blend and encode, if a target needs that, and tells whether one did.
///
/// It mentions `gl_FragCoord`, so it comes before the edit that replaces that.
pub(crate) fn edit_fragment(
    formats: &Formats,
    targets: &[ColorTarget],
    glsl: &Glsl,
    fragment: &mut String,
) -> BackendResult<bool> {
    let Some(blend) = targets.iter().find_map(|target| blend_of(formats, target)) else { return Ok(false) };
    if targets.len() > 1 {
        let why = "without `EXT_sRGB` the shader blends into sRGB, which it cannot do beside another target; draw to \
                   it in a pass of its own";
        return Err(BackendError::Unsupported(why.into()));
    }
    let function = include_str!("srgb_blending.glsl")
        .replace("COLOR_EQUATION", &equation(blend.color))
        .replace("ALPHA_EQUATION", &equation(blend.alpha));
    *fragment = fragment.replace(MAIN, &[ENCODE_SRGB, &function, MAIN].concat());
    let output = color_output::name(glsl, 0);
    append_to_main(fragment, &format!("    {output} = tc_blend({output}, {BUILT_IN}.xy);\n"));
    Ok(true)
}

fn equation(BlendEquation { src, dst, op }: BlendEquation) -> String {
    let (src, dst) = (factor(src), factor(dst));
    match op {
        BlendOp::Add => format!("src * ({src}) + dst * ({dst})"),
        BlendOp::Subtract => format!("src * ({src}) - dst * ({dst})"),
        BlendOp::ReverseSubtract => format!("dst * ({dst}) - src * ({src})"),
        BlendOp::Min => "min(src, dst)".into(),
        BlendOp::Max => "max(src, dst)".into(),
    }
}

fn factor(factor: BlendFactor) -> &'static str {
    match factor {
        BlendFactor::Zero => "0.0",
        BlendFactor::One => "1.0",
        BlendFactor::Src => "src",
        BlendFactor::OneMinusSrc => "1.0 - src",
        BlendFactor::SrcAlpha => "src.a",
        BlendFactor::OneMinusSrcAlpha => "1.0 - src.a",
        BlendFactor::Dst => "dst",
        BlendFactor::OneMinusDst => "1.0 - dst",
        BlendFactor::DstAlpha => "dst.a",
        BlendFactor::OneMinusDstAlpha => "1.0 - dst.a",
        BlendFactor::SrcAlphaSaturated => "vec4(vec3(min(src.a, 1.0 - dst.a)), 1.0)",
        BlendFactor::Constant => "tc_blend_constant",
        BlendFactor::OneMinusConstant => "1.0 - tc_blend_constant",
        _ => unreachable!("ES 2 has no other factor"),
    }
}

/// What the fragment stage writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Blend,
    /// The destination as it is.
    Copy,
    /// One step of 255, for GL to add up.
    Count,
}

/// Those of a program that blends.
pub(crate) struct Uniforms {
    unit: usize,
    step: Uniform<[f32; 4]>,
    constant: Option<Uniform<[f32; 4]>>,
}

impl Uniforms {
    /// None if the program, which is in use, does not blend. `unit` is the first that it leaves free.
    pub fn find(gl: &Gl, program: glow::Program, unit: usize) -> BackendResult<Option<Self>> {
        if gl.abilities.sized_formats() {
            return Ok(None);
        }
        let Some(step) = Uniform::find(&gl.calls, program, "tc_blend_step") else { return Ok(None) };
        if unit >= gl.abilities.units as usize {
            let why =
                "without `EXT_sRGB` blending into sRGB takes a texture unit, and none is left; read fewer textures";
            return Err(BackendError::Unsupported(why.into()));
        }
        gl.calls.uniform_1_i32(gl.calls.get_uniform_location(program, "tc_destination").as_ref(), unit as i32);
        Ok(Some(Self { unit, step, constant: Uniform::find(&gl.calls, program, "tc_blend_constant") }))
    }

    /// The program is in use. `destination` has the target's size.
    pub fn set(&self, gl: &mut Gl, mode: Mode, destination: &Image, constant: [f32; 4]) {
        destination.bind(gl, self.unit, TexParams::NEAREST);
        let [x, y] = destination.extent.map(|edge| 1.0 / edge as f32);
        self.step.set(&gl.calls, [x, y, (mode != Mode::Blend).into(), (mode == Mode::Count).into()]);
        if let Some(uniform) = &self.constant {
            uniform.set(&gl.calls, constant);
        }
    }
}
