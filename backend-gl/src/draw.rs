//! Draws that take more than one GL call: moved pointers, rewritten indices, and ES 2's missing inputs.

use crate::ES2;
use crate::attributes::{Inputs, Source};
use crate::gpu::Gpu;
use crate::indices::{self, Key, Rewritten, Run};
use crate::pipeline::Pipeline;
use crate::program::Program;
use crate::replay::Replay;
use crate::state::{Pointer, PointerLayout};
use crate::{MOST_BYTES, convert};
use glow::{self as gl, HasContext};
use tercet_renderer_core::IndexFormat;
use tercet_renderer_core::backend::{BackendError, BackendResult, Draw};
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;

/// The backend's own vertex buffers.
#[derive(Default)]
pub(crate) struct Feeds {
    /// The floats 0, 1, 2 and so on.
    counter: Option<glow::Buffer>,
    counted: u32,
    gathered: Option<glow::Buffer>,
}

impl Gpu {
    /// # Safety
    /// Each enabled array holds all the vertices and instances that are drawn.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub unsafe fn draw_arrays(&self, mode: u32, first: u32, count: u32, instances: u32) {
        // SAFETY: by the caller.
        unsafe {
            match instances {
                1 => self.gl.raw.draw_arrays(mode, first as i32, count as i32),
                _ => self.gl.raw.draw_arrays_instanced(mode, first as i32, count as i32, instances as i32),
            }
        }
    }

    /// # Safety
    /// An index buffer is bound and holds the run. Each enabled array holds all that is drawn.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub unsafe fn draw_elements(&self, mode: u32, run: Run, instances: u32) {
        let (raw, number) = (&self.gl.raw, convert::index_format(run.format));
        let [count, offset, base, instances] = [run.count, run.offset, run.base, instances].map(|number| number as i32);
        // SAFETY: by the caller.
        unsafe {
            match (instances, base) {
                (1, 0) => raw.draw_elements(mode, count, number, offset),
                (_, 0) => raw.draw_elements_instanced(mode, count, number, offset, instances),
                (1, _) => raw.draw_elements_base_vertex(mode, count, number, offset, base),
                _ => raw.draw_elements_instanced_base_vertex(mode, count, number, offset, instances, base),
            }
        }
    }

    /// A buffer that counts to `end` at least.
    fn counter(&mut self, end: u32) -> BackendResult<glow::Buffer> {
        let buffer = self.gl.buffer_in(&mut self.feeds.counter)?;
        if end > self.feeds.counted {
            self.feeds.counted = countable(end)?.next_power_of_two().max(1024);
            let numbers: Vec<f32> = (0..self.feeds.counted).map(|number| number as f32).collect();
            self.bind_buffer(gl::ARRAY_BUFFER, buffer);
            self.gl.buffer_data_u8_slice(gl::ARRAY_BUFFER, bytemuck::cast_slice(&numbers), gl::STATIC_DRAW);
            self.check().inspect_err(|_| self.feeds.counted = 0)?;
        }
        Ok(buffer)
    }
}

fn countable(end: u32) -> BackendResult<u32> {
    if end <= SMALL_INTEGER_LIMIT {
        return Ok(end);
    }
    Err(BackendError::Unsupported(format!(
        "ES 2 counts `vertex_index` and `instance_index` to {SMALL_INTEGER_LIMIT}, and a draw needs {end}; split the draw"
    )))
}

impl Replay<'_> {
    /// Whether GL reads the bound indices as WebGPU would.
    #[inline]
    pub fn indices_are_native(&mut self, pipeline: &Pipeline) -> bool {
        let (has, Some((buffer, format))) = (&self.gpu.has, self.indices) else { return false };
        has.v3()
            || (has.index32 || format == IndexFormat::U16)
                && !(pipeline.topology.is_strip() && self.buffers[buffer].highest_index(format) == u32::MAX)
    }

    /// Any draw at all. It leaves the shared vertex array bound.
    pub fn draw_in_steps(
        &mut self,
        pipeline: &Pipeline,
        program: &Program,
        draw: &Draw,
        indexed: bool,
    ) -> BackendResult {
        let (inputs, source) = (&pipeline.inputs, self.indices.filter(|_| indexed));
        // A pointer cannot be moved to before its buffer.
        let goes_back = draw.base_vertex < 0 && !self.gpu.has.base_vertex;
        let rewrite = pipeline.first_last || indexed && (goes_back || !self.indices_are_native(pipeline));
        if rewrite {
            return self.draw_rewritten(pipeline, program, draw, indexed);
        }
        let Some((buffer, format)) = source else {
            self.point(inputs, 0, draw.first + draw.count, draw)?;
            program.count_from(self.gpu, 0, draw.first_instance);
            // SAFETY: the core has checked the draw against the streams, and `point` has covered the rest.
            return self.each_instance(inputs, draw, |gpu, instances| unsafe {
                gpu.draw_arrays(pipeline.mode, draw.first, draw.count, instances);
            });
        };
        let counts = ES2 && inputs.attributes.iter().any(|it| it.source == Source::Counter && !it.layout.per_instance);
        let highest = if counts { self.highest_drawn(buffer, format, draw) } else { 0 };
        let run = Run { format, offset: draw.first * format.size(), count: draw.count, base: 0, highest };
        let Some(name) = self.buffers[buffer].name else { return Ok(()) };
        self.draw_run(pipeline, program, pipeline.mode, (name, run), draw.base_vertex as u32, draw)
    }

    /// At least the highest index that the draw reads.
    fn highest_drawn(&mut self, buffer: tercet_renderer_core::Buffer, format: IndexFormat, draw: &Draw) -> u32 {
        let buffer = &mut self.buffers[buffer];
        match buffer.highest_index(format) {
            highest if highest < 1 << 20 => highest,
            _ => drawn_indices(&buffer.shadow, format, draw).max().unwrap_or(0),
        }
    }

    fn draw_rewritten(&mut self, pipeline: &Pipeline, program: &Program, draw: &Draw, indexed: bool) -> BackendResult {
        let Pipeline { topology, first_last, .. } = *pipeline;
        let key = Key { stamp: 0, first: 0, count: draw.count, topology, first_last };
        let (rewritten, shift) = match self.indices.filter(|_| indexed) {
            None => (self.gpu.rewrite(key, || (0..draw.count).collect())?, draw.first as i32),
            Some((buffer, format)) => {
                let buffer = &self.buffers[buffer];
                let key = Key { stamp: buffer.stamp, first: draw.first, ..key };
                (self.gpu.rewrite(key, || drawn_indices(&buffer.shadow, format, draw).collect())?, draw.base_vertex)
            }
        };
        let mode = indices::list_of(topology).0;
        match &*rewritten {
            Rewritten::Runs(name, runs) => runs.iter().try_for_each(|&run| {
                self.draw_run(pipeline, program, mode, (*name, run), run.base.wrapping_add_signed(shift), draw)
            }),
            Rewritten::Scattered(_) if !ES2 => unreachable!("32-bit indices reach every vertex"),
            Rewritten::Scattered(list) => {
                self.point(&pipeline.inputs, 0, 0, draw)?;
                self.gather(&pipeline.inputs, list, shift)?;
                // SAFETY: `gather` has made arrays of this length, and the core has checked the instances.
                self.each_instance(&pipeline.inputs, draw, |gpu, instances| unsafe {
                    gpu.draw_arrays(mode, 0, list.len() as u32, instances);
                })
            }
        }
    }

    fn draw_run(
        &mut self,
        pipeline: &Pipeline,
        program: &Program,
        mode: u32,
        (indices, run): (glow::Buffer, Run),
        base: u32,
        draw: &Draw,
    ) -> BackendResult {
        let moved = if self.gpu.has.base_vertex { 0 } else { base };
        self.point(&pipeline.inputs, moved, base.saturating_add(run.highest).saturating_add(1), draw)?;
        self.gpu.bind_buffer(gl::ELEMENT_ARRAY_BUFFER, indices);
        self.gpu.set_restart(pipeline.topology.is_strip().then_some(run.format));
        program.count_from(self.gpu, moved, draw.first_instance);
        // SAFETY: the core has checked these vertices against the streams, and `point` has covered the rest.
        self.each_instance(&pipeline.inputs, draw, |gpu, instances| unsafe {
            gpu.draw_elements(mode, Run { base: base - moved, ..run }, instances);
        })
    }

    /// Makes the shared vertex array start at this vertex and the draw's first instance, and reach vertex `end`.
    #[inline]
    pub fn point(&mut self, inputs: &Inputs, vertex: u32, end: u32, draw: &Draw) -> BackendResult {
        let arrays = || inputs.attributes.iter().take_while(|it| inputs.instanced || !it.layout.per_instance);
        self.gpu.enable_attributes((1 << arrays().count()) - 1);
        for (attribute, index) in arrays().zip(0..) {
            let layout = attribute.layout;
            let [first, end] = if layout.per_instance {
                [draw.first_instance, draw.first_instance + draw.instances]
            } else {
                [vertex, end]
            };
            let pointer = match attribute.source {
                Source::Counter if !ES2 => continue,
                Source::Counter => Pointer { buffer: self.gpu.counter(end)?, offset: 4 * first, layout },
                Source::Stream { stream, offset, conversion, native } => {
                    let Some((buffer, start)) = self.streams[stream] else { continue };
                    let (buffer, offset) =
                        (&mut self.buffers[buffer], start + offset + first * u32::from(layout.stride));
                    match buffer.name {
                        Some(buffer) if native => Pointer { buffer, offset, layout },
                        _ if !ES2 => unreachable!("only ES 2 cannot read a vertex format"),
                        _ => buffer.convert(self.gpu, conversion, offset, layout)?,
                    }
                }
            };
            self.gpu.set_pointer(index, pointer);
        }
        Ok(())
    }

    /// Points the per-vertex attributes at copies of the listed vertices.
    fn gather(&mut self, inputs: &Inputs, list: &[u32], shift: i32) -> BackendResult {
        let per_vertex = inputs.attributes.iter().take_while(|attribute| !attribute.layout.per_instance).count();
        if per_vertex * list.len() > MOST_BYTES / 16 {
            return Err(BackendError::OutOfMemory);
        }
        self.gpu.staging.clear();
        for index in 0..per_vertex {
            for vertex in list {
                let value = self.fetch(inputs, index, vertex.wrapping_add_signed(shift))?;
                self.gpu.staging.extend(value);
            }
        }
        let buffer = self.gpu.gl.buffer_in(&mut self.gpu.feeds.gathered)?;
        self.gpu.send_staging(buffer, gl::STREAM_DRAW)?;
        for index in 0..per_vertex as u32 {
            let offset = 16 * index * list.len() as u32;
            self.gpu.set_pointer(index, Pointer { buffer, offset, layout: PointerLayout::floats(4, false) });
        }
        Ok(())
    }

    /// One attribute of one vertex or instance, from the CPU's copy.
    fn fetch(&self, inputs: &Inputs, index: usize, element: u32) -> BackendResult<[f32; 4]> {
        let attribute = &inputs.attributes[index];
        let Source::Stream { stream, offset, conversion, .. } = attribute.source else {
            return countable(element + 1).map(|_| [element as f32, 0.0, 0.0, 1.0]);
        };
        Ok(self.streams[stream].map_or([0.0; 4], |(buffer, start)| {
            let start = start + offset + element * u32::from(attribute.layout.stride);
            conversion.read(&self.buffers[buffer].shadow[start as usize..])
        }))
    }

    /// Has `call` draw all instances at once, or one at a time.
    #[inline]
    fn each_instance(&mut self, inputs: &Inputs, draw: &Draw, call: impl Fn(&Gpu, u32)) -> BackendResult {
        if !ES2 || inputs.instanced {
            call(self.gpu, draw.instances);
            return Ok(());
        }
        for instance in draw.first_instance..draw.first_instance + draw.instances {
            for index in (0..inputs.attributes.len()).filter(|&index| inputs.attributes[index].layout.per_instance) {
                let [x, y, z, w] = self.fetch(inputs, index, instance)?;
                self.gpu.gl.vertex_attrib_4_f32(index as u32, x, y, z, w);
            }
            call(self.gpu, 1);
        }
        Ok(())
    }
}

fn drawn_indices(bytes: &[u8], format: IndexFormat, draw: &Draw) -> impl Iterator<Item = u32> {
    indices::read(&bytes[(draw.first * format.size()) as usize..], format).take(draw.count as usize)
}
