//! The GL functions that touch no memory beyond their arguments, as safe ones.
//!
//! With a wrong argument these only raise a GL error. That leaves `unsafe` to the calls that need thought: draws, and
//! transfers whose size GL works out for itself. The `get_parameter` calls have room for one value, so they are never
//! asked for a list.

use super::context::ExtraCalls;
use super::convert;
use glow::{
    Buffer, Fence, Framebuffer, HasContext, Program, Query, Renderbuffer, Sampler, Shader, Texture, UniformLocation,
    VertexArray,
};
use tercet_renderer_core::IndexFormat;
use tercet_renderer_core::backend::{BackendError, BackendResult, Draw};

/// The functions of one context. Every entry to the backend makes that context current before it uses them.
pub(crate) struct Calls {
    pub raw: glow::Context,
    pub extras: ExtraCalls,
}

macro_rules! safe_calls {
    ($field:ident: $($name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(clippy::too_many_arguments, reason = "GL's signatures")]
        impl Calls {$(
            #[inline]
            pub fn $name(&self, $($arg: $type),*) $(-> $result)? {
                // SAFETY: the context is current, and the function reads and writes nothing but its arguments.
                unsafe { self.$field.$name($($arg),*) }
            }
        )*}
    };
}

safe_calls! { extras:
    provoking_vertex(mode: u32);
    primitive_restart_index(index: u32);
    polygon_offset_clamp(slope: f32, units: f32, clamp: f32);
    clip_control(origin: u32, depth: u32);
    is_lost() -> bool;
}

#[cfg(target_family = "wasm")]
safe_calls! { extras: draw_buffers(points: &[u32]); }
#[cfg(not(target_family = "wasm"))]
safe_calls! { raw: draw_buffers(points: &[u32]); }

safe_calls! { raw:
    get_error() -> u32;
    get_parameter_i32(name: u32) -> i32;
    get_parameter_bool(name: u32) -> bool;
    get_shader_precision_format(stage: u32, precision: u32) -> Option<glow::ShaderPrecisionFormat>;
    pixel_store_i32(name: u32, value: i32);
    flush();
    finish();

    enable(capability: u32);
    disable(capability: u32);
    enable_draw_buffer(capability: u32, target: u32);
    disable_draw_buffer(capability: u32, target: u32);
    cull_face(face: u32);
    front_face(winding: u32);
    depth_func(test: u32);
    depth_mask(write: bool);
    depth_range(near: f64, far: f64);
    polygon_offset(slope: f32, units: f32);
    stencil_func_separate(face: u32, test: u32, reference: i32, mask: u32);
    stencil_op_separate(face: u32, fail: u32, depth_fail: u32, pass: u32);
    stencil_mask(mask: u32);
    color_mask(red: bool, green: bool, blue: bool, alpha: bool);
    color_mask_draw_buffer(target: u32, red: bool, green: bool, blue: bool, alpha: bool);
    blend_color(red: f32, green: f32, blue: f32, alpha: f32);
    blend_equation_separate(color: u32, alpha: u32);
    blend_equation_separate_draw_buffer(target: u32, color: u32, alpha: u32);
    blend_func_separate(src: u32, dst: u32, src_alpha: u32, dst_alpha: u32);
    blend_func_separate_draw_buffer(target: u32, src: u32, dst: u32, src_alpha: u32, dst_alpha: u32);
    viewport(x: i32, y: i32, width: i32, height: i32);
    scissor(x: i32, y: i32, width: i32, height: i32);

    create_buffer() -> Result<Buffer, String>;
    delete_buffer(buffer: Buffer);
    bind_buffer(target: u32, buffer: Option<Buffer>);
    bind_buffer_range(target: u32, index: u32, buffer: Option<Buffer>, offset: i32, size: i32);
    buffer_data_size(target: u32, size: i32, usage: u32);
    buffer_data_u8_slice(target: u32, bytes: &[u8], usage: u32);
    buffer_sub_data_u8_slice(target: u32, offset: i32, bytes: &[u8]);

    create_vertex_array() -> Result<VertexArray, String>;
    delete_vertex_array(array: VertexArray);
    bind_vertex_array(array: Option<VertexArray>);
    enable_vertex_attrib_array(index: u32);
    disable_vertex_attrib_array(index: u32);
    vertex_attrib_4_f32(index: u32, x: f32, y: f32, z: f32, w: f32);
    vertex_attrib_divisor(index: u32, divisor: u32);

    create_texture() -> Result<Texture, String>;
    delete_texture(texture: Texture);
    active_texture(unit: u32);
    bind_texture(target: u32, texture: Option<Texture>);
    tex_parameter_i32(target: u32, name: u32, value: i32);
    tex_storage_2d(target: u32, levels: i32, format: u32, width: i32, height: i32);
    tex_storage_3d(target: u32, levels: i32, format: u32, width: i32, height: i32, depth: i32);
    tex_image_2d_multisample(target: u32, samples: i32, format: i32, width: i32, height: i32, fixed: bool);
    copy_tex_sub_image_3d(
        target: u32, level: i32, to_x: i32, to_y: i32, to_z: i32, x: i32, y: i32, width: i32, height: i32
    );
    copy_tex_sub_image_2d(target: u32, level: i32, to_x: i32, to_y: i32, x: i32, y: i32, width: i32, height: i32);
    create_sampler() -> Result<Sampler, String>;
    delete_sampler(sampler: Sampler);
    bind_sampler(unit: u32, sampler: Option<Sampler>);
    sampler_parameter_i32(sampler: Sampler, name: u32, value: i32);

    create_renderbuffer() -> Result<Renderbuffer, String>;
    delete_renderbuffer(renderbuffer: Renderbuffer);
    bind_renderbuffer(target: u32, renderbuffer: Option<Renderbuffer>);
    get_renderbuffer_parameter_i32(target: u32, name: u32) -> i32;
    renderbuffer_storage(target: u32, format: u32, width: i32, height: i32);
    renderbuffer_storage_multisample(target: u32, samples: i32, format: u32, width: i32, height: i32);
    create_framebuffer() -> Result<Framebuffer, String>;
    delete_framebuffer(framebuffer: Framebuffer);
    bind_framebuffer(target: u32, framebuffer: Option<Framebuffer>);
    check_framebuffer_status(target: u32) -> u32;
    framebuffer_renderbuffer(target: u32, point: u32, kind: u32, renderbuffer: Option<Renderbuffer>);
    framebuffer_texture_2d(target: u32, point: u32, face: u32, texture: Option<Texture>, level: i32);
    framebuffer_texture_layer(target: u32, point: u32, texture: Option<Texture>, level: i32, layer: i32);
    read_buffer(point: u32);
    invalidate_framebuffer(target: u32, points: &[u32]);
    blit_framebuffer(
        x0: i32, y0: i32, x1: i32, y1: i32, to_x0: i32, to_y0: i32, to_x1: i32, to_y1: i32, mask: u32, filter: u32
    );
    clear(mask: u32);
    clear_color(red: f32, green: f32, blue: f32, alpha: f32);
    clear_depth(depth: f64);
    clear_stencil(stencil: i32);

    create_shader(stage: u32) -> Result<Shader, String>;
    delete_shader(shader: Shader);
    shader_source(shader: Shader, source: &str);
    compile_shader(shader: Shader);
    get_shader_info_log(shader: Shader) -> String;
    create_program() -> Result<Program, String>;
    delete_program(program: Program);
    attach_shader(program: Program, shader: Shader);
    bind_attrib_location(program: Program, index: u32, name: &str);
    detach_shader(program: Program, shader: Shader);
    link_program(program: Program);
    get_program_completion_status(program: Program) -> bool;
    program_binary_retrievable_hint(program: Program, wanted: bool);
    get_program_binary(program: Program) -> Option<glow::ProgramBinary>;
    get_program_link_status(program: Program) -> bool;
    get_program_info_log(program: Program) -> String;
    use_program(program: Option<Program>);
    get_uniform_location(program: Program, name: &str) -> Option<UniformLocation>;
    get_uniform_block_index(program: Program, name: &str) -> Option<u32>;
    uniform_block_binding(program: Program, block: u32, point: u32);
    uniform_1_i32(location: Option<&UniformLocation>, value: i32);
    uniform_4_f32_slice(location: Option<&UniformLocation>, values: &[f32]);
    uniform_4_u32_slice(location: Option<&UniformLocation>, values: &[u32]);

    fence_sync(condition: u32, flags: u32) -> Result<Fence, String>;
    create_query() -> Result<Query, String>;
    begin_query(target: u32, query: Query);
    end_query(target: u32);
    get_query_parameter_u32(query: Query, name: u32) -> u32;
    get_query_parameter_u64(query: Query, name: u32) -> u64;

    debug_message_control(source: u32, kind: u32, severity: u32, ids: &[u32], enabled: bool);
    get_debug_message_log(count: u32) -> Vec<glow::DebugMessageLogEntry>;
    object_label(kind: u32, name: u32, label: Option<&str>);
    push_debug_group(source: u32, id: u32, label: &str);
    pop_debug_group();
}

/// glow fails to create an object only when the context is gone.
pub(crate) fn created<T>(object: Result<T, String>) -> BackendResult<T> {
    object.map_err(|_| BackendError::DeviceLost)
}

/// The indices of one draw call, in the bound index buffer.
#[derive(Clone, Copy)]
pub(crate) struct Elements {
    pub format: IndexFormat,
    /// In bytes.
    pub offset: u32,
    pub count: u32,
    /// Added to each index. A negative one has wrapped.
    pub base_vertex: u32,
}

impl Elements {
    #[inline]
    pub fn of(draw: &Draw, format: IndexFormat) -> Self {
        Self { format, offset: draw.first * format.size(), count: draw.count, base_vertex: draw.base_vertex as u32 }
    }
}

impl Calls {
    /// `glGetIntegerv`, never negative. Of the largest viewport it gives the lesser edge.
    pub fn get_u32(&self, name: u32) -> u32 {
        if name != glow::MAX_VIEWPORT_DIMS {
            return self.get_parameter_i32(name).max(0) as u32;
        }
        let mut edges = [0; 2];
        // SAFETY: the answer is two numbers.
        unsafe { self.raw.get_parameter_i32_slice(name, &mut edges) };
        edges[0].min(edges[1]).max(0) as u32
    }

    /// The buffer in `slot`, which is made on first use.
    #[inline]
    pub fn get_or_create_buffer(&self, slot: &mut Option<Buffer>) -> BackendResult<Buffer> {
        match *slot {
            Some(buffer) => Ok(buffer),
            None => Ok(*slot.insert(created(self.create_buffer())?)),
        }
    }

    #[inline]
    pub fn set_enabled(&self, capability: u32, on: bool) {
        if on { self.enable(capability) } else { self.disable(capability) }
    }

    /// # Safety
    /// Each enabled array holds all the vertices and instances that are drawn.
    #[inline(always)]
    pub unsafe fn draw_arrays(&self, mode: u32, first: u32, count: u32, instances: u32) {
        // SAFETY: by the caller.
        unsafe {
            match instances {
                1 => self.raw.draw_arrays(mode, first as i32, count as i32),
                _ => self.raw.draw_arrays_instanced(mode, first as i32, count as i32, instances as i32),
            }
        }
    }

    /// # Safety
    /// An index buffer is bound and holds the elements. Each enabled array holds all that is drawn.
    #[inline(always)]
    pub unsafe fn draw_elements(&self, mode: u32, elements: Elements, instances: u32) {
        let Elements { format, offset, count, base_vertex } = elements;
        let index_type = convert::index_format(format);
        let [count, offset, base, instances] = [count, offset, base_vertex, instances].map(|number| number as i32);
        // SAFETY: by the caller.
        unsafe {
            match (instances, base) {
                (1, 0) => self.raw.draw_elements(mode, count, index_type, offset),
                (_, 0) => self.raw.draw_elements_instanced(mode, count, index_type, offset, instances),
                (1, _) => self.raw.draw_elements_base_vertex(mode, count, index_type, offset, base),
                _ => self.raw.draw_elements_instanced_base_vertex(mode, count, index_type, offset, instances, base),
            }
        }
    }
}
