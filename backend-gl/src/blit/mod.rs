//! The backend's own draws: presenting, and the copies that GL has no call for.

use crate::gpu::{Gpu, named};
use crate::image::{Image, Params};
use crate::raster::Raster;
use crate::state::{Pointer, PointerLayout};
use crate::{ES2, WEB};
use glow as gl;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{BackendKind, Compare, Rect};

/// A fragment shader. Each has the coordinate `uv` and four `options`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shader {
    /// Copies. Options: the level's bias, whether to encode as sRGB, and whether to be opaque.
    Flat,
    /// The same from a cube. The last option is the face.
    Cube,
    Depth,
    /// A linear sample between two slices. Options: their size, the second's share, and whether they hold sRGB bytes.
    Reduce,
    /// The options are the colour.
    Fill,
    Resolve,
}

impl Shader {
    /// The conditions keep out of a browser's download what it never draws.
    fn source(self) -> &'static str {
        match self {
            Self::Flat => concat!(include_str!("flat.glsl"), include_str!("copy.glsl")),
            Self::Reduce => include_str!("reduce.glsl"),
            Self::Cube if ES2 => concat!(include_str!("cube.glsl"), include_str!("copy.glsl")),
            Self::Depth if ES2 => {
                "uniform highp sampler2D first;\nvoid main() { gl_FragDepthEXT = texture2D(first, uv).r; }"
            }
            Self::Fill if ES2 || !WEB => "void main() { COLOR = options; }",
            Self::Resolve if !WEB => include_str!("resolve.glsl"),
            _ => "",
        }
    }
}

pub(crate) struct Blit<'a> {
    pub shader: Shader,
    pub sources: &'a [(&'a Image, Params)],
    /// The coordinate at the target's first corner, and how it changes on the way to the opposite one.
    pub window: [f32; 4],
    pub options: [f32; 4],
}

#[derive(Default)]
pub(crate) struct Blitters {
    programs: [Option<(glow::Program, [Option<glow::UniformLocation>; 2])>; 6],
    triangle: Option<glow::Buffer>,
}

const VERTEX: &str = "attribute vec2 corner;
varying vec2 uv;
uniform vec4 window;
void main() {
    uv = window.xy + corner * window.zw;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}";

impl Gpu {
    /// Covers `rect` of the bound framebuffer.
    pub fn blit(&mut self, rect: Rect, blit: Blit) -> BackendResult {
        self.use_blitter(blit.shader, blit.window, blit.options)?;
        for (unit, &(image, params)) in blit.sources.iter().enumerate() {
            self.bind_image(unit, image, params);
            self.bind_sampler(unit, None);
        }
        self.open_area(rect);
        if blit.shader == Shader::Depth {
            self.set_raster(&Raster { depth_test: Some(Compare::Always), ..Raster::OPEN });
        }
        self.cover_viewport()
    }

    /// Covers the viewport with one colour, under the fixed state as it is.
    pub fn fill(&mut self, color: [f32; 4]) -> BackendResult {
        self.use_blitter(Shader::Fill, [0.0; 4], color)?;
        self.cover_viewport()
    }

    /// Draws one triangle with the program in use, whose only attribute is `corner`.
    pub fn cover_viewport(&mut self) -> BackendResult {
        let buffer = match self.blitters.triangle {
            Some(buffer) => buffer,
            None => {
                let buffer = named(self.gl.create_buffer())?;
                self.bind_buffer(gl::ARRAY_BUFFER, buffer);
                let corners = [0.0f32, 0.0, 2.0, 0.0, 0.0, 2.0];
                self.gl.buffer_data_u8_slice(gl::ARRAY_BUFFER, bytemuck::cast_slice(&corners), gl::STATIC_DRAW);
                self.check().inspect_err(|_| self.delete_buffer(buffer))?;
                *self.blitters.triangle.insert(buffer)
            }
        };
        self.enable_attributes(1);
        self.set_pointer(0, Pointer { buffer, offset: 0, layout: PointerLayout::floats(2, false) });
        // SAFETY: the one enabled array holds three vertices.
        unsafe { self.draw_arrays(gl::TRIANGLES, 0, 3, 1) };
        Ok(())
    }

    fn use_blitter(&mut self, shader: Shader, window: [f32; 4], options: [f32; 4]) -> BackendResult {
        let slot = shader as usize;
        match self.blitters.programs[slot] {
            Some((program, _)) => self.use_program(program),
            None => {
                let program = self.link_blitter(shader)?;
                let locations = ["window", "options"].map(|name| self.gl.get_uniform_location(program, name));
                self.blitters.programs[slot] = Some((program, locations));
            }
        }
        if let Some((_, locations)) = &self.blitters.programs[slot] {
            self.gl.uniform_4_f32_slice(locations[0].as_ref(), &window);
            self.gl.uniform_4_f32_slice(locations[1].as_ref(), &options);
        }
        Ok(())
    }

    fn link_blitter(&mut self, shader: Shader) -> BackendResult<glow::Program> {
        let (vertex, fragment) = match self.has.kind {
            BackendKind::Gl3 if !WEB => (
                "#version 330 core\n#define attribute in\n#define varying out\n",
                "#version 330 core\n#define varying in\n#define texture2D texture\nout vec4 COLOR;\n",
            ),
            _ if ES2 && shader == Shader::Depth => {
                ("", "#extension GL_EXT_frag_depth : require\nprecision highp float;\n")
            }
            _ => ("", "#define COLOR gl_FragColor\nprecision highp float;\n"),
        };
        let shared = concat!("varying vec2 uv;\nuniform vec4 options;\n", include_str!("../srgb.glsl"));
        let fragment = [fragment, shared, shader.source()].concat();
        let program = self.finish_link(self.start_link([&format!("{vertex}{VERTEX}"), &fragment], &["corner"])?)?;
        self.gl.uniform_1_i32(self.gl.get_uniform_location(program, "second").as_ref(), 1);
        Ok(program)
    }
}
