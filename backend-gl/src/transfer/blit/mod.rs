//! The backend's own draws: presenting, and the copies that GL has no call for.
//!
//! The shaders are in GLSL ES 100, with macros that make them GLSL 330 for the desktop. Each has the coordinate `uv`,
//! four `options`, and the textures `first`, `second` and `third`.

use crate::api::{ES2, Gl, Pointer, PointerLayout, RasterState, created};
use crate::objects::{Image, Linking, TexParams, Uniform};
use std::mem::{Discriminant, discriminant};
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Compare, Rect};
use tercet_shader_types::glsl::extension;

/// Defines `tc_encode_srgb`.
pub(crate) const ENCODE_SRGB: &str = include_str!("srgb.glsl");

const VERTEX_AS_330: &str = "#version 330 core\n#define attribute in\n#define varying out\n";
const FRAGMENT_AS_330: &str = "#version 330 core\n#define varying in\n#define texture2D texture\nout vec4 COLOR;\n";
const FRAGMENT_AS_100: &str = "#define COLOR gl_FragColor\nprecision highp float;\n";
const FRAGMENT_INPUTS: &str = "varying vec2 uv;\nuniform vec4 options;\n";

/// A fragment shader and its options.
#[derive(Clone, Copy)]
pub(crate) enum Shader {
    Copy { level_bias: f32, encode_srgb: bool, opaque: bool },
    CopyFace { level_bias: f32, encode_srgb: bool, face: u32 },
    Decode { level_bias: f32 },
    DecodeFace { level_bias: f32, face: u32 },
    CopyDepth,
    // The texels between two corners, each given by whether it is on the right and whether it is at the bottom.
    CopyLine { start: [bool; 2], end: [bool; 2] },
    // The mean of one such corner of each source.
    MeanOfCorners { corners: [[bool; 2]; 3], raw_srgb: bool },
    // A linear sample between two slices of this size.
    Downsample { size: [f32; 2], back_share: f32, raw_srgb: bool },
    Fill([f32; 4]),
    Resolve,
}

impl Shader {
    fn source(self) -> &'static str {
        match self {
            Self::Copy { .. } => concat!(include_str!("read_2d.glsl"), include_str!("copy.glsl")),
            // A build without ES 2 leaves their text out.
            Self::Decode { .. } | Self::DecodeFace { .. } | Self::CopyLine { .. } | Self::MeanOfCorners { .. }
                if !ES2 =>
            {
                ""
            }
            Self::CopyFace { .. } => concat!(include_str!("read_face.glsl"), include_str!("copy.glsl")),
            Self::Decode { .. } => {
                concat!(include_str!("read_2d.glsl"), include_str!("decode.glsl"), include_str!("copy_decoded.glsl"))
            }
            Self::DecodeFace { .. } => {
                concat!(include_str!("read_face.glsl"), include_str!("decode.glsl"), include_str!("copy_decoded.glsl"))
            }
            Self::CopyDepth => include_str!("copy_depth.glsl"),
            Self::Downsample { .. } => concat!(include_str!("decode.glsl"), include_str!("downsample.glsl")),
            Self::CopyLine { .. } => include_str!("copy_line.glsl"),
            Self::MeanOfCorners { .. } => concat!(include_str!("decode.glsl"), include_str!("mean_of_corners.glsl")),
            Self::Fill(_) => include_str!("fill.glsl"),
            Self::Resolve => include_str!("resolve.glsl"),
        }
    }

    fn options(self) -> [f32; 4] {
        match self {
            Self::Copy { level_bias, encode_srgb, opaque } => [level_bias, encode_srgb.into(), opaque.into(), 0.0],
            Self::CopyFace { level_bias, encode_srgb, face } => [level_bias, encode_srgb.into(), 0.0, face as f32],
            Self::Decode { level_bias } => [level_bias, 0.0, 0.0, 0.0],
            Self::DecodeFace { level_bias, face } => [level_bias, 0.0, 0.0, face as f32],
            Self::Downsample { size, back_share, raw_srgb } => [size[0], size[1], back_share, raw_srgb.into()],
            Self::CopyLine { start, end } => [start[0], start[1], end[0], end[1]].map(f32::from),
            Self::MeanOfCorners { corners, raw_srgb } => {
                let [first, second, third] = corners.map(|[right, bottom]| f32::from(right) + 2.0 * f32::from(bottom));
                [first, second, third, raw_srgb.into()]
            }
            Self::Fill(color) => color,
            Self::CopyDepth | Self::Resolve => [0.0; 4],
        }
    }
}

pub(crate) struct Blit<'a> {
    pub shader: Shader,
    pub sources: &'a [(&'a Image, TexParams)],
    /// `uv` at the target's first corner, and how it changes on the way to the opposite one.
    pub uv_rect: [f32; 4],
}

impl<'a> Blit<'a> {
    /// One that reads all of its sources.
    pub fn whole(shader: Shader, sources: &'a [(&'a Image, TexParams)]) -> Self {
        Self { shader, sources, uv_rect: [0.0, 0.0, 1.0, 1.0] }
    }
}

pub(crate) struct BlitProgram {
    shader: Discriminant<Shader>,
    name: glow::Program,
    uv_rect: Option<Uniform<[f32; 4]>>,
    options: Option<Uniform<[f32; 4]>>,
}

/// Makes its programs and its triangle on first use.
#[derive(Default)]
pub(crate) struct Blitter {
    programs: Vec<BlitProgram>,
    triangle: Option<glow::Buffer>,
}

impl Blitter {
    /// Links the shader, so that drawing with it cannot be refused.
    pub fn prepare(&mut self, gl: &mut Gl, shader: Shader) -> BackendResult<&BlitProgram> {
        match self.programs.iter().position(|program| program.shader == discriminant(&shader)) {
            Some(position) => Ok(&self.programs[position]),
            None => Ok(self.programs.push_mut(link(gl, shader)?)),
        }
    }

    /// Covers `rect` of the bound framebuffer.
    pub fn draw(&mut self, gl: &mut Gl, rect: Rect, blit: &Blit) -> BackendResult {
        self.use_program(gl, blit)?;
        for (unit, &(image, params)) in blit.sources.iter().enumerate() {
            image.bind(gl, unit, params);
            gl.bindings.bind_sampler(unit, None);
        }
        gl.raster.reset_to(rect);
        if let Shader::CopyDepth = blit.shader {
            gl.raster.set_state(&RasterState { depth_test: Some(Compare::Always), ..RasterState::WRITE_ALL });
        }
        self.cover_viewport(gl)
    }

    /// Covers the viewport with one colour, under the fixed-function state as it is.
    pub fn fill(&mut self, gl: &mut Gl, color: [f32; 4]) -> BackendResult {
        self.use_program(gl, &Blit::whole(Shader::Fill(color), &[]))?;
        self.cover_viewport(gl)
    }

    /// Draws one triangle with the program in use, whose only attribute is `corner`.
    pub fn cover_viewport(&mut self, gl: &mut Gl) -> BackendResult {
        let buffer = match self.triangle {
            Some(buffer) => buffer,
            None => {
                let buffer = created(gl.calls.create_buffer())?;
                gl.bindings.fill_vertex_buffer(buffer, &[0.0, 0.0, 2.0, 0.0, 0.0, 2.0], glow::STATIC_DRAW);
                gl.errors.check().inspect_err(|_| gl.bindings.delete_buffer(buffer))?;
                *self.triangle.insert(buffer)
            }
        };
        gl.bindings.enable_attributes(1);
        gl.bindings.set_pointer(0, Pointer { buffer, offset: 0, layout: PointerLayout::floats(2, false) });
        // SAFETY: the one enabled array holds three vertices.
        unsafe { gl.calls.draw_arrays(glow::TRIANGLES, 0, 3, 1) };
        Ok(())
    }

    fn use_program(&mut self, gl: &mut Gl, blit: &Blit) -> BackendResult {
        let program = self.prepare(gl, blit.shader)?;
        gl.bindings.use_program(program.name);
        if let Some(uniform) = &program.uv_rect {
            uniform.set(&gl.calls, blit.uv_rect);
        }
        if let Some(uniform) = &program.options {
            uniform.set(&gl.calls, blit.shader.options());
        }
        Ok(())
    }
}

fn link(gl: &mut Gl, shader: Shader) -> BackendResult<BlitProgram> {
    let (vertex_head, fragment_head) =
        if gl.abilities.glsl_100() { ("", FRAGMENT_AS_100) } else { (VERTEX_AS_330, FRAGMENT_AS_330) };
    let vertex = [vertex_head, include_str!("vertex.glsl")].concat();
    let mut fragment = [fragment_head, FRAGMENT_INPUTS, ENCODE_SRGB, shader.source()].concat();
    if let Shader::CopyDepth = shader {
        fragment = format!("#extension {} : require\n{fragment}", extension::FRAG_DEPTH);
    }
    let name = Linking::start(gl, [&vertex, &fragment], &["corner"])?.finish(gl)?;
    for (sampler, unit) in [("second", 1), ("third", 2)] {
        gl.calls.uniform_1_i32(gl.calls.get_uniform_location(name, sampler).as_ref(), unit);
    }
    let [uv_rect, options] = ["uv_rect", "options"].map(|uniform| Uniform::find(&gl.calls, name, uniform));
    Ok(BlitProgram { shader: discriminant(&shader), name, uv_rect, options })
}
