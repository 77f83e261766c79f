//! The work in raw GL, with plain uniforms and a vertex array for each mesh.
//!
//! Every `unsafe` block rests on this thread's context being current, and on ranges that fit the buffers made here.

use crate::race::Contender;
use crate::work::{self, Work, Workload};
use anyhow::{Error, Result, ensure};
use bytemuck::cast_slice;
use glow::HasContext;
use glutin::api::egl::context::PossiblyCurrentContext;
use tercet::BackendKind;

const SIZE: i32 = work::SIZE as i32;

const VERTEX: &str = "
uniform vec4 draw[2];
IN vec2 position; IN vec2 corner_uv; IN vec4 corner_color;
OUT vec2 uv; OUT vec4 color;
void main() {
    vec2 clip = position * draw[0].zw + draw[0].xy;
    gl_Position = vec4(clip.x, -clip.y, 0.0, 1.0);
    uv = corner_uv;
    color = corner_color * draw[1];
}";

struct Program {
    raw: glow::Program,
    draw: Option<glow::UniformLocation>,
    tint: Option<glow::UniformLocation>,
}

struct Mesh {
    array: glow::VertexArray,
    vertices: glow::Buffer,
}

struct OnGl {
    gl: glow::Context,
    _context: PossiblyCurrentContext,
    programs: Vec<Program>,
    meshes: Vec<Mesh>,
    materials: Vec<(glow::Texture, [f32; 4])>,
    ui: Mesh,
}

pub fn open(kind: BackendKind) -> Result<Box<dyn Contender>> {
    let (context, gl) = crate::egl::open(kind)?;
    let target = texture(&gl, SIZE, None)?;
    // SAFETY: see the module.
    unsafe {
        gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(target), 0);
        gl.viewport(0, 0, SIZE, SIZE);
        gl.clear_color(0.0, 0.0, 0.0, 1.0);
        gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
    }
    let material = |index| Ok((texture(&gl, 2, Some(&work::pattern(index)))?, work::tint(index)));
    let quad = |index| mesh(&gl, cast_slice(&work::mesh(index)), cast_slice(&work::QUAD));
    Ok(Box::new(OnGl {
        programs: work::PIPELINES.iter().map(|(entry, _)| program(&gl, kind, entry)).collect::<Result<_>>()?,
        meshes: (0..work::MESHES).map(quad).collect::<Result<_>>()?,
        materials: (0..work::MATERIALS).map(material).collect::<Result<_>>()?,
        ui: mesh(&gl, &[], &[])?,
        gl,
        _context: context,
    }))
}

fn texture(gl: &glow::Context, edge: i32, texels: Option<&[u8]>) -> Result<glow::Texture> {
    // SAFETY: see the module.
    unsafe {
        let (texture, texels) = (gl.create_texture().map_err(Error::msg)?, glow::PixelUnpackData::Slice(texels));
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_image_2d(glow::TEXTURE_2D, 0, glow::RGBA as i32, edge, edge, 0, glow::RGBA, glow::UNSIGNED_BYTE, texels);
        for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
            gl.tex_parameter_i32(glow::TEXTURE_2D, filter, glow::NEAREST as i32);
        }
        Ok(texture)
    }
}

fn mesh(gl: &glow::Context, vertex_bytes: &[u8], index_bytes: &[u8]) -> Result<Mesh> {
    // SAFETY: see the module.
    unsafe {
        let (array, vertices) =
            (gl.create_vertex_array().map_err(Error::msg)?, gl.create_buffer().map_err(Error::msg)?);
        gl.bind_vertex_array(Some(array));
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(vertices));
        gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, vertex_bytes, glow::STATIC_DRAW);
        gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, gl.create_buffer().ok());
        gl.buffer_data_u8_slice(glow::ELEMENT_ARRAY_BUFFER, index_bytes, glow::STATIC_DRAW);
        for (location, count, kind) in [(0, 2, glow::FLOAT), (1, 2, glow::FLOAT), (2, 4, glow::UNSIGNED_BYTE)] {
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_pointer_f32(
                location,
                count,
                kind,
                location == 2,
                work::STRIDE as i32,
                8 * location as i32,
            );
        }
        Ok(Mesh { array, vertices })
    }
}

fn program(gl: &glow::Context, kind: BackendKind, entry: &str) -> Result<Program> {
    let (version, [input, output, varying], result, sample) = match kind {
        BackendKind::Gles2 => ("100", ["attribute", "varying", "varying"], "#define result gl_FragColor", "texture2D"),
        BackendKind::Gles3 => ("300 es", ["in", "out", "in"], "out vec4 result;", "texture"),
        _ => ("330", ["in", "out", "in"], "out vec4 result;", "texture"),
    };
    let value =
        if entry == "plain" { "color".into() } else { format!("(color * tint * {sample}(pattern, uv)).{entry}") };
    let vertex = format!("#version {version}\n#define IN {input}\n#define OUT {output}\n{VERTEX}");
    let fragment = format!(
        "#version {version}\nprecision highp float;\n{result}\nuniform vec4 tint; uniform highp sampler2D pattern;\n\
         {varying} vec2 uv; {varying} vec4 color;\nvoid main() {{ result = {value}; }}"
    );
    // SAFETY: see the module.
    unsafe {
        let raw = gl.create_program().map_err(Error::msg)?;
        for (stage, source) in [(glow::VERTEX_SHADER, vertex), (glow::FRAGMENT_SHADER, fragment)] {
            let shader = gl.create_shader(stage).map_err(Error::msg)?;
            gl.shader_source(shader, &source);
            gl.compile_shader(shader);
            gl.attach_shader(raw, shader);
        }
        for (location, name) in (0..).zip(["position", "corner_uv", "corner_color"]) {
            gl.bind_attrib_location(raw, location, name);
        }
        gl.link_program(raw);
        ensure!(gl.get_program_link_status(raw), gl.get_program_info_log(raw));
        Ok(Program { raw, draw: gl.get_uniform_location(raw, "draw"), tint: gl.get_uniform_location(raw, "tint") })
    }
}

impl OnGl {
    fn set_program(&self, index: usize) -> &Program {
        // SAFETY: see the module.
        unsafe { self.gl.use_program(Some(self.programs[index].raw)) };
        &self.programs[index]
    }

    #[inline]
    fn set_material(&self, program: &Program, index: usize) {
        let (texture, tint) = &self.materials[index];
        // SAFETY: see the module.
        unsafe {
            self.gl.bind_texture(glow::TEXTURE_2D, Some(*texture));
            self.gl.uniform_4_f32_slice(program.tint.as_ref(), tint);
        }
    }
}

impl Contender for OnGl {
    fn adapter(&self) -> String {
        // SAFETY: see the module.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    fn frame(&mut self, work: &Work) -> Result<()> {
        let gl = &self.gl;
        // SAFETY: see the module.
        unsafe {
            gl.clear(glow::COLOR_BUFFER_BIT);
            match work.workload {
                Workload::Uniforms => {
                    let program = self.set_program(work::PLAIN_PIPELINE);
                    gl.bind_vertex_array(Some(self.meshes[0].array));
                    for draw in &work.draws {
                        gl.uniform_4_f32_slice(program.draw.as_ref(), &draw.uniforms);
                        gl.draw_elements(glow::TRIANGLES, 6, glow::UNSIGNED_SHORT, 0);
                    }
                }
                Workload::Scene => {
                    for (pipeline, draws) in Work::batches(&work.draws) {
                        let program = self.set_program(pipeline);
                        for draw in draws {
                            self.set_material(program, draw.material.into());
                            gl.bind_vertex_array(Some(self.meshes[usize::from(draw.mesh)].array));
                            gl.uniform_4_f32_slice(program.draw.as_ref(), &draw.uniforms);
                            gl.draw_elements(glow::TRIANGLES, 6, glow::UNSIGNED_SHORT, 0);
                        }
                    }
                }
                Workload::Ui => {
                    gl.bind_vertex_array(Some(self.ui.array));
                    gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.ui.vertices));
                    gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, cast_slice(&work.ui_vertices), glow::STREAM_DRAW);
                    gl.buffer_data_u8_slice(
                        glow::ELEMENT_ARRAY_BUFFER,
                        cast_slice(&work.ui_indices),
                        glow::STREAM_DRAW,
                    );
                    let program = self.set_program(work::UI_PIPELINE);
                    self.set_material(program, 0);
                    gl.uniform_4_f32_slice(program.draw.as_ref(), &work::UI_UNIFORMS);
                    gl.enable(glow::BLEND);
                    gl.enable(glow::SCISSOR_TEST);
                    for (&[x, y, width, height], offset) in work.scissors.iter().zip((0..).step_by(24)) {
                        gl.scissor(x as i32, y as i32, width as i32, height as i32);
                        gl.draw_elements(glow::TRIANGLES, 6, glow::UNSIGNED_INT, offset);
                    }
                    gl.disable(glow::SCISSOR_TEST);
                }
            }
            gl.flush();
        }
        Ok(())
    }

    fn wait_for_gpu(&mut self) -> Result<()> {
        // SAFETY: see the module.
        let error = unsafe {
            self.gl.finish();
            self.gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "GL error {error:#x}");
        Ok(())
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        let mut pixels = vec![0; (4 * SIZE * SIZE) as usize];
        let into = glow::PixelPackData::Slice(Some(&mut pixels));
        // SAFETY: see the module.
        unsafe { self.gl.read_pixels(0, 0, SIZE, SIZE, glow::RGBA, glow::UNSIGNED_BYTE, into) };
        Ok(pixels)
    }
}
