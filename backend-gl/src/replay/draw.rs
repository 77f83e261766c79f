//! Any draw at all, in as many GL calls as it takes: with moved pointers, rewritten indices and converted attributes.

use crate::api::{Calls, Elements, Gl, Pointer, WEB};
use crate::emulation::copies::Vertices;
use crate::emulation::indices::{Rewritten, Run};
use crate::emulation::primitives::{Indices, Primitives, list_of};
use crate::emulation::{Emulations, counters, gather};
use crate::objects::{Buffers, IndexSummary, Streams};
use crate::resources::{Pipeline, Program, Source};
use crate::transfer::readback;
use tercet_renderer_core::backend::{BackendResult, Draw};

/// Up to here, counting to a buffer's highest index costs less than finding a draw's own.
const CHEAP_TO_COUNT: u32 = 1 << 20;

/// Whether instances that GL cannot fetch are batched. Every browser has instancing, so its build leaves that out.
#[inline(always)]
fn batches_instances(gl: &Gl) -> bool {
    !WEB && !gl.abilities.instancing_without_vertex_arrays()
}

/// Deletes the copies that draws have no more use for.
pub(super) fn begin_submission(gl: &mut Gl, emulations: &mut Emulations, buffers: &Buffers) {
    emulations.indices.begin_submission();
    emulations.gathered.begin_submission(gl, buffers);
    if batches_instances(gl) {
        emulations.batches.begin_submission(gl, buffers);
    }
}

pub(super) fn primitives<'a>(pipeline: &Pipeline, draw: &'a Draw, indices: Option<Indices<'a>>) -> Primitives<'a> {
    Primitives { draw, indices, topology: pipeline.topology, rotate: pipeline.inputs.rotates_primitives }
}

/// Refuses a draw that [`SlowDraw::run`] could not make. That relies on it.
#[inline]
pub(super) fn check(
    gl: &mut Gl,
    emulations: &mut Emulations,
    pipeline: &Pipeline,
    primitives: Primitives,
) -> BackendResult {
    let (inputs, draw) = (&pipeline.inputs, primitives.draw);
    if inputs.counts_instances {
        counters::check(draw.first_instance + draw.instances)?;
    }
    if inputs.counts_vertices {
        counters::check_vertices(primitives)?;
    }
    if inputs.is_gathered {
        return gather::check(
            "to take flat varyings from the first vertex",
            inputs.per_vertex,
            primitives.longest_list(),
        );
    }
    // The limit on gathering is lower than that on rewriting. The result is kept, for the replay and for later frames.
    if draw.count > gather::ALWAYS_FITS
        && primitives.need_rewriting(&gl.abilities)
        && let Rewritten::Scattered(vertices) = *emulations.indices.rewrite(gl, primitives)?
    {
        gather::check("without 32-bit indices", inputs.per_vertex, vertices as u64)?;
    }
    Ok(())
}

/// Has the CPU keep a copy of each buffer that the pipeline's vertices are gathered from. ES 3 keeps none until then.
pub(super) fn keep_vertices(
    gl: &mut Gl,
    buffers: &mut Buffers,
    pipeline: &Pipeline,
    streams: &Streams,
) -> BackendResult {
    if !pipeline.inputs.is_gathered {
        return Ok(());
    }
    for (buffer, _) in pipeline.inputs.columns.iter().filter_map(|column| streams[column.stream()?]) {
        buffers.keep_cpu_copy(buffer, |name, size| {
            gl.calls.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(name));
            let bytes = readback::download(gl, size);
            gl.calls.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            bytes
        })?;
    }
    Ok(())
}

/// One draw, and all that it reads. It uses the shared vertex array, and leaves that bound.
pub(super) struct SlowDraw<'a> {
    pub gl: &'a mut Gl,
    pub emulations: &'a mut Emulations,
    pub buffers: &'a Buffers,
    pub streams: &'a Streams,
    pub pipeline: &'a Pipeline,
    pub program: &'a Program,
    pub draw: &'a Draw,
}

impl SlowDraw<'_> {
    /// The draw has passed [`check`].
    pub fn run(mut self, indices: Option<Indices>) -> BackendResult {
        let (pipeline, draw) = (self.pipeline, self.draw);
        let primitives = primitives(pipeline, draw, indices);
        if batches_instances(self.gl) && !pipeline.inputs.instanced {
            let from = |columns| Vertices { columns, buffers: self.buffers, streams: self.streams };
            let (vertices, instances) = (from(&pipeline.inputs.columns), from(&pipeline.inputs.instance_columns));
            if self.emulations.batches.try_draw(self.gl, vertices, instances, primitives)? {
                return Ok(());
            }
        }
        if pipeline.inputs.is_gathered {
            return self.draw_gathered(primitives);
        }
        if primitives.need_rewriting(&self.gl.abilities) {
            return self.draw_rewritten(primitives);
        }
        let Some((buffer, format)) = indices else {
            self.set_pointers(0, draw.first + draw.count)?;
            self.program.set_first_vertex_and_instance(&self.gl.calls, 0, draw.first_instance);
            // SAFETY: the core has checked the draw against the streams, and `set_pointers` has covered the rest.
            self.each_instance(|calls, instances| unsafe {
                calls.draw_arrays(pipeline.mode, draw.first, draw.count, instances);
            });
            return Ok(());
        };
        let mut highest = 0;
        if !self.gl.abilities.vertex_id() && pipeline.inputs.counts_vertices {
            highest = buffer.index_summary(format).highest;
            if highest >= CHEAP_TO_COUNT {
                highest = IndexSummary::of(buffer.indices(format, draw.first..draw.first + draw.count)).highest;
            }
        }
        let Some(buffer) = buffer.name else { return Ok(()) };
        let elements = Elements::of(draw, format);
        self.draw_run(pipeline.mode, Run { buffer, elements, highest })
    }

    fn draw_rewritten(&mut self, primitives: Primitives) -> BackendResult {
        let (mode, _) = list_of(primitives.topology);
        match &*self.emulations.indices.rewrite(self.gl, primitives)? {
            Rewritten::Runs(runs) => {
                for mut run in runs.iter().copied() {
                    run.elements.base_vertex = run.elements.base_vertex.wrapping_add_signed(primitives.shift());
                    self.draw_run(mode, run)?;
                }
            }
            Rewritten::Scattered(_) => self.draw_gathered(primitives)?,
        }
        Ok(())
    }

    fn draw_gathered(&mut self, primitives: Primitives) -> BackendResult {
        let (inputs, (mode, _)) = (&self.pipeline.inputs, list_of(primitives.topology));
        self.set_pointers_from(inputs.per_vertex, 0, 0)?;
        let from = Vertices { columns: &inputs.columns, buffers: self.buffers, streams: self.streams };
        let count = self.emulations.gathered.set_pointers(self.gl, from, primitives)?;
        self.program.set_first_vertex_and_instance(&self.gl.calls, 0, self.draw.first_instance);
        if count > 0 {
            // SAFETY: the gathered arrays have this length, and the core has checked the instances.
            self.each_instance(|calls, instances| unsafe { calls.draw_arrays(mode, 0, count, instances) });
        }
        Ok(())
    }

    fn draw_run(&mut self, mode: u32, Run { buffer, mut elements, highest }: Run) -> BackendResult {
        let end = elements.base_vertex.saturating_add(highest).saturating_add(1);
        // Where the call takes no base vertex, the pointers start there.
        let first = if self.gl.abilities.base_vertex() { 0 } else { std::mem::take(&mut elements.base_vertex) };
        self.set_pointers(first, end)?;
        self.gl.bindings.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, buffer);
        self.gl.bindings.set_restart(self.pipeline.topology.is_strip().then_some(elements.format));
        self.program.set_first_vertex_and_instance(&self.gl.calls, first, self.draw.first_instance);
        // SAFETY: the core has checked these vertices against the streams, and `set_pointers` has covered the rest.
        self.each_instance(|calls, instances| unsafe { calls.draw_elements(mode, elements, instances) });
        Ok(())
    }

    /// Makes the arrays start at `first_vertex` and the draw's first instance, and reach all vertices before `end`.
    #[inline]
    pub fn set_pointers(&mut self, first_vertex: u32, end: u32) -> BackendResult {
        self.set_pointers_from(0, first_vertex, end)
    }

    /// The same, but leaves the pointers before `first_attribute` to the caller.
    #[inline]
    fn set_pointers_from(&mut self, first_attribute: usize, first_vertex: u32, end: u32) -> BackendResult {
        let Self { pipeline, buffers, streams, .. } = *self;
        let Draw { first_instance, instances, .. } = *self.draw;
        let (gl, Emulations { attributes, counter, staging, .. }) = (&mut *self.gl, &mut *self.emulations);
        let arrays = pipeline.inputs.arrays();
        gl.bindings.enable_attributes((1 << arrays.len()) - 1);
        for (attribute, index) in arrays.iter().zip(0..).skip(first_attribute) {
            let layout = attribute.layout;
            let (first, end) =
                if layout.per_instance { (first_instance, first_instance + instances) } else { (first_vertex, end) };
            let skipped = first * u32::from(layout.stride);
            let pointer = match attribute.source {
                Source::Counter if gl.abilities.vertex_id() => unreachable!("such GLSL declares no counter"),
                Source::Counter => Pointer { buffer: counter.reaching(gl, end)?, offset: skipped, layout },
                Source::Stream { stream, offset, conversion, is_native } => {
                    let Some((handle, start)) = streams[stream] else { continue };
                    let offset = start + offset + skipped;
                    if gl.abilities.all_vertex_formats() || is_native {
                        let Some(buffer) = buffers[handle].name else { continue };
                        Pointer { buffer, offset, layout }
                    } else {
                        attributes.pointer(gl, staging, buffers, (handle, offset), layout, conversion)?
                    }
                }
            };
            gl.bindings.set_pointer(index, pointer);
        }
        Ok(())
    }

    /// Has `call` draw all instances at once, or one at a time.
    #[inline]
    fn each_instance(&self, call: impl Fn(&Calls, u32)) {
        let (calls, inputs) = (&*self.gl.calls, &self.pipeline.inputs);
        if self.gl.abilities.instancing_without_vertex_arrays() || inputs.instanced {
            return call(calls, self.draw.instances);
        }
        // GL cannot fetch the instances' values, so they are constant attributes.
        for instance in self.draw.first_instance..self.draw.first_instance + self.draw.instances {
            for attribute in inputs.per_vertex..inputs.attributes.len() {
                let [x, y, z, w] = self.fetch(attribute, instance);
                calls.vertex_attrib_4_f32(attribute as u32, x, y, z, w);
            }
            call(calls, 1);
        }
    }

    /// One attribute of one instance, from the CPU's copy.
    fn fetch(&self, attribute: usize, instance: u32) -> [f32; 4] {
        let attribute = &self.pipeline.inputs.attributes[attribute];
        let Source::Stream { stream, offset, conversion, .. } = attribute.source else {
            return [instance as f32, 0.0, 0.0, 1.0];
        };
        let Some((buffer, start)) = self.streams[stream] else { return [0.0; 4] };
        let start = start + offset + instance * u32::from(attribute.layout.stride);
        conversion.read(&self.buffers[buffer].cpu_copy[start as usize..])
    }
}
