//! What the context has bound, so that a call that would change nothing is not made.
//!
//! Uploads, copies and passes all go through here, so the cache is never out of date.

use super::abilities::{Abilities, MAX_ATTRIBUTES, MAX_BLOCKS, MAX_UNITS};
use super::calls::{Calls, created};
use glow::{Buffer, Framebuffer, HasContext, Program, Sampler, Texture, VertexArray};
use std::rc::Rc;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{IndexFormat, Workaround};

/// Where an attribute's values lie.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pointer {
    pub buffer: Buffer,
    pub offset: u32,
    pub layout: PointerLayout,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PointerLayout {
    pub component_type: u32,
    pub stride: u16,
    pub count: u8,
    pub normalized: bool,
    pub integer: bool,
    pub per_instance: bool,
}

impl PointerLayout {
    pub fn floats(count: u8, per_instance: bool) -> Self {
        let stride = 4 * u16::from(count);
        Self { component_type: glow::FLOAT, stride, count, normalized: false, integer: false, per_instance }
    }
}

pub(crate) struct Bindings {
    calls: Rc<Calls>,
    /// As they were before the probes, which find nothing that matters here.
    abilities: Abilities,
    /// The vertex array for every draw that has none of its own.
    shared_array: Option<VertexArray>,
    bound: Bound,
}

#[derive(Default)]
struct Bound {
    program: Option<Program>,
    framebuffer: Option<Framebuffer>,
    active_unit: usize,
    textures: [Option<Texture>; MAX_UNITS],
    samplers: [Option<Sampler>; MAX_UNITS],
    /// Buffer, offset and size.
    blocks: [Option<(Buffer, u32, u32)>; MAX_BLOCKS],
    array_buffer: Option<Buffer>,
    vertex_array: Option<VertexArray>,
    restart: Option<IndexFormat>,
    // The rest is the state of the shared vertex array. The masks have a bit for each attribute.
    elements: Option<Buffer>,
    pointers: [Option<Pointer>; MAX_ATTRIBUTES],
    enabled: u32,
    per_instance: u32,
}

impl Bindings {
    pub(super) fn new(calls: Rc<Calls>, abilities: &Abilities) -> BackendResult<Self> {
        let has_default = abilities.default_vertex_array();
        let shared_array = if has_default { None } else { Some(created(calls.create_vertex_array())?) };
        Ok(Self { calls, abilities: *abilities, shared_array, bound: Bound::default() })
    }

    #[inline]
    pub fn use_program(&mut self, program: Program) {
        if self.bound.program.replace(program) != Some(program) {
            self.calls.use_program(Some(program));
        }
    }

    pub fn delete_program(&mut self, program: Program) {
        if self.bound.program == Some(program) {
            self.use_no_program();
        }
        self.calls.delete_program(program);
    }

    pub fn use_no_program(&mut self) {
        if self.bound.program.take().is_some() {
            self.calls.use_program(None);
        }
    }

    pub fn bind_framebuffer(&mut self, framebuffer: Option<Framebuffer>) {
        if std::mem::replace(&mut self.bound.framebuffer, framebuffer) != framebuffer {
            if self.abilities.needs(Workaround::FlushOnFramebufferChange) {
                self.calls.flush();
            }
            self.calls.bind_framebuffer(glow::FRAMEBUFFER, framebuffer);
        }
    }

    pub fn delete_framebuffer(&mut self, framebuffer: Framebuffer) {
        if self.abilities.needs(Workaround::UnbindBeforeDeleting) && self.bound.framebuffer == Some(framebuffer) {
            self.bind_framebuffer(None);
        }
        self.bound.framebuffer.take_if(|bound| *bound == framebuffer);
        self.calls.delete_framebuffer(framebuffer);
    }

    /// Comes before a change of surface, and at the end of each call, after which any context may take the thread.
    #[inline]
    pub fn prepare_for_context_switch(&mut self) {
        if self.abilities.needs(Workaround::UnbindBeforeSwitching) {
            self.bind_framebuffer(None);
        }
    }

    #[inline]
    pub fn activate_unit(&mut self, unit: usize) {
        if std::mem::replace(&mut self.bound.active_unit, unit) != unit {
            self.calls.active_texture(glow::TEXTURE0 + unit as u32);
        }
    }

    #[inline]
    pub fn bind_texture(&mut self, unit: usize, target: u32, texture: Texture) {
        if self.bound.textures[unit].replace(texture) != Some(texture) {
            self.activate_unit(unit);
            self.calls.bind_texture(target, Some(texture));
        }
    }

    pub fn delete_texture(&mut self, texture: Texture) {
        forget(&mut self.bound.textures, |bound| *bound == texture);
        self.calls.delete_texture(texture);
    }

    #[inline]
    pub fn bind_sampler(&mut self, unit: usize, sampler: Option<Sampler>) {
        if std::mem::replace(&mut self.bound.samplers[unit], sampler) != sampler {
            self.calls.bind_sampler(unit as u32, sampler);
        }
    }

    pub fn delete_sampler(&mut self, sampler: Sampler) {
        forget(&mut self.bound.samplers, |bound| *bound == sampler);
        self.calls.delete_sampler(sampler);
    }

    #[inline]
    pub fn bind_block(&mut self, point: usize, buffer: Buffer, offset: u32, size: u32) {
        let range = Some((buffer, offset, size));
        if std::mem::replace(&mut self.bound.blocks[point], range) != range {
            self.calls.bind_buffer_range(glow::UNIFORM_BUFFER, point as u32, Some(buffer), offset as i32, size as i32);
        }
    }

    /// Binds to `ARRAY_BUFFER`, or to `ELEMENT_ARRAY_BUFFER` of the shared vertex array.
    #[inline]
    pub fn bind_buffer(&mut self, target: u32, buffer: Buffer) {
        let bound = if target == glow::ELEMENT_ARRAY_BUFFER {
            self.bind_vertex_array(self.shared_array);
            &mut self.bound.elements
        } else {
            &mut self.bound.array_buffer
        };
        if bound.replace(buffer) != Some(buffer) {
            self.calls.bind_buffer(target, Some(buffer));
        }
    }

    /// Gives a vertex buffer new storage that holds `values`.
    pub fn fill_vertex_buffer(&mut self, buffer: Buffer, values: &[f32], usage: u32) {
        self.bind_buffer(glow::ARRAY_BUFFER, buffer);
        self.calls.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(values), usage);
    }

    pub fn delete_buffer(&mut self, buffer: Buffer) {
        // Deleting unbinds a buffer only from the vertex array in use.
        self.bind_vertex_array(self.shared_array);
        let bound = &mut self.bound;
        bound.array_buffer.take_if(|bound| *bound == buffer);
        bound.elements.take_if(|bound| *bound == buffer);
        forget(&mut bound.blocks, |bound| bound.0 == buffer);
        forget(&mut bound.pointers, |bound| bound.buffer == buffer);
        self.calls.delete_buffer(buffer);
    }

    /// Desktop GL must be told which index restarts a strip.
    #[inline]
    pub fn set_restart(&mut self, format: Option<IndexFormat>) {
        if std::mem::replace(&mut self.bound.restart, format) != format && self.abilities.restart_index_control() {
            self.calls.set_enabled(glow::PRIMITIVE_RESTART, format.is_some());
            if let Some(format) = format {
                self.calls.primitive_restart_index(if format == IndexFormat::U16 { u16::MAX.into() } else { u32::MAX });
            }
        }
    }

    #[inline]
    pub fn bind_vertex_array(&mut self, array: Option<VertexArray>) {
        if std::mem::replace(&mut self.bound.vertex_array, array) != array {
            self.calls.bind_vertex_array(array);
        }
    }

    pub fn delete_vertex_array(&mut self, array: VertexArray) {
        self.bind_vertex_array(self.shared_array);
        self.calls.delete_vertex_array(array);
    }

    /// Binds the shared vertex array, with arrays for exactly the attributes in `mask`.
    #[inline]
    pub fn enable_attributes(&mut self, mask: u32) {
        self.bind_vertex_array(self.shared_array);
        let changed = std::mem::replace(&mut self.bound.enabled, mask) ^ mask;
        for index in bits(changed) {
            if mask >> index & 1 == 1 {
                self.calls.enable_vertex_attrib_array(index);
            } else {
                self.calls.disable_vertex_attrib_array(index);
            }
        }
    }

    /// Sets a pointer of the shared vertex array, which must be bound.
    #[inline]
    pub fn set_pointer(&mut self, index: u32, pointer: Pointer) {
        if self.bound.pointers[index as usize].replace(pointer) != Some(pointer) {
            self.set_pointer_uncached(index, pointer);
            let was_per_instance = self.bound.per_instance >> index & 1 == 1;
            if was_per_instance != pointer.layout.per_instance {
                self.bound.per_instance ^= 1 << index;
                self.calls.vertex_attrib_divisor(index, pointer.layout.per_instance.into());
            }
        }
    }

    /// Sets a pointer of whichever vertex array is bound, without its divisor.
    #[inline]
    pub fn set_pointer_uncached(&mut self, index: u32, Pointer { buffer, offset, layout }: Pointer) {
        self.bind_buffer(glow::ARRAY_BUFFER, buffer);
        let PointerLayout { component_type, normalized, .. } = layout;
        let (count, stride, offset) = (layout.count.into(), layout.stride.into(), offset as i32);
        // SAFETY: a buffer is bound, so the offset is not taken for an address.
        unsafe {
            if layout.integer {
                self.calls.raw.vertex_attrib_pointer_i32(index, count, component_type, stride, offset);
            } else {
                self.calls.raw.vertex_attrib_pointer_f32(index, count, component_type, normalized, stride, offset);
            }
        }
    }
}

fn forget<T>(slots: &mut [Option<T>], gone: impl Fn(&T) -> bool) {
    for slot in slots {
        slot.take_if(|bound| gone(bound));
    }
}

/// The positions of the bits that are set.
#[inline]
pub(crate) fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        position
    })
}
