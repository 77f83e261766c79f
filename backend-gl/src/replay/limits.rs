//! Checks a submission's uniforms and attributes against the limits of its GLSL ES 100, before anything else is prepared.
//!
//! A pipeline gets its exact form for the whole submission if any one draw needs that.

use crate::api::{Gl, WEB};
use crate::emulation::attribute_ranges::{AttributeRanges, Column};
use crate::emulation::half_precision;
use crate::objects::{Buffer, Buffers, IndexSummary, RESTART, Streams};
use crate::resources::{Entry, Form, Limit, Place, Resources, StreamPlace};
use tercet_renderer_core::backend::{BackendError, Command, Commands, Draw};
use tercet_renderer_core::{self as core, IndexFormat, MAX_GROUPS};
use tercet_shader_types::Scalar;
use tercet_shader_types::glsl::Input;

/// What a pass has set at some draw.
struct Bound<'a> {
    commands: &'a Commands,
    buffers: &'a Buffers,
    /// Each group's entries, and where its offsets start in the pass's list.
    groups: [(&'a [Entry], u32); MAX_GROUPS],
    streams: Streams,
    /// None for a draw without indices.
    indices: Option<(&'a Buffer, IndexFormat)>,
}

/// Gives the pipeline and draw at fault along with a failure.
pub(super) fn choose_forms(
    gl: &mut Gl,
    ranges: &mut AttributeRanges,
    resources: &mut Resources,
    commands: &Commands,
    submission: u64,
) -> Result<(), ((core::Pipeline, u32), BackendError)> {
    let Resources { buffers, groups, pipelines, .. } = resources;
    let mut bound =
        Bound { commands, buffers, groups: [(&[], 0); MAX_GROUPS], streams: Streams::default(), indices: None };
    let (mut current, mut indices) = (None, None);
    for command in &commands.commands {
        match *command {
            Command::SetPipeline(handle) => current = pipelines[handle].forms.is_some().then_some(handle),
            Command::SetGroup { index, group, offsets } => bound.groups[index as usize] = (&groups[group], offsets),
            Command::SetVertices { stream, buffer, offset } => bound.streams[stream as usize] = Some((buffer, offset)),
            Command::SetIndices { buffer, format } => indices = Some((&bound.buffers[buffer], format)),
            Command::Draws(ref range) | Command::IndexedDraws(ref range) => {
                let Some(handle) = current else { continue };
                bound.indices = indices.filter(|_| matches!(command, Command::IndexedDraws(_)));
                for index in range.clone() {
                    let (pipeline, draw) = (&mut pipelines[handle], &commands.draws[index as usize]);
                    let mut choose = |ranges| {
                        let limits = pipeline.forms.as_ref().map_or(&[][..], |forms| &forms.limits);
                        let form = bound.form(ranges, limits, draw)?;
                        pipeline.allow_for(gl, form, submission)
                    };
                    // A whole buffer's range is quick, and good enough for anything but a refusal.
                    choose(Some(&mut *ranges)).or_else(|_| choose(None)).map_err(|cause| ((handle, index), cause))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

impl Bound<'_> {
    /// The cheapest form that is right for the draw.
    fn form(
        &self,
        mut ranges: Option<&mut AttributeRanges>,
        limits: &[Limit],
        draw: &Draw,
    ) -> Result<Form, BackendError> {
        let mut form = Form::Fast;
        for limit in limits {
            let Some(value) = self.first_beyond(ranges.as_deref_mut(), limit, draw) else { continue };
            form = Form::Exact;
            if !WEB && limit.is_half {
                return Err(half_precision::beyond_limit(value, &limit.name, &limit.stated));
            }
            if limit.form == Form::Exact {
                return Err(BackendError::Unsupported(format!(
                    "a value of {} in `{}` could run a loop past the cap of GLSL ES 100, which allows {}; compile \
                     with a higher loop cap, or give the loop a bound, as in `min(count, 8)`",
                    value as i64,
                    limit.name,
                    value.max(limit.stated.low).min(limit.stated.high) as i64
                )));
            }
        }
        Ok(form)
    }

    /// A value that the limit does not allow. With `ranges`, it may be one that the draw does not reach.
    fn first_beyond(&self, ranges: Option<&mut AttributeRanges>, limit: &Limit, draw: &Draw) -> Option<f64> {
        let is_beyond = |&value: &f64| !limit.stated.allows(value);
        let block = match limit.place {
            Place::Immediates => &self.commands.immediates[draw.immediates as usize..],
            Place::Group(slot) => {
                let (entries, first_offset) = self.groups[slot.group];
                match entries[slot.entry] {
                    Entry::Recorded(which) => {
                        &self.commands.uniforms[self.commands.offsets[(first_offset + which) as usize] as usize..]
                    }
                    Entry::Buffer(buffer, _, offset) => &self.buffers[buffer].cpu_copy[offset as usize..],
                    _ => return None,
                }
            }
            Place::Stream(place) => {
                return self.attribute_range(ranges, place, draw)?.into_iter().map(f64::from).find(is_beyond);
            }
            Place::VertexIndex => return self.vertex_range(ranges.is_some(), draw).into_iter().find(is_beyond),
            Place::InstanceIndex => {
                let ends = [draw.first_instance, draw.first_instance + (draw.instances - 1)];
                return ends.into_iter().map(f64::from).find(is_beyond);
            }
        };
        let Input::Uniform { scalar, ref offsets, .. } = limit.stated.input else { return None };
        offsets.iter().map(|&offset| number(scalar, &block[offset as usize..][..4])).find(is_beyond)
    }

    fn vertex_range(&self, whole_buffer: bool, draw: &Draw) -> [f64; 2] {
        let Some((buffer, format)) = self.indices else {
            return [draw.first, draw.first + (draw.count - 1)].map(f64::from);
        };
        let own = || IndexSummary::of(buffer.indices(format, draw.first..draw.first + draw.count));
        let summary = if whole_buffer { buffer.index_summary(format) } else { own() };
        [draw.base_vertex.max(0).into(), f64::from(summary.highest) + f64::from(draw.base_vertex)]
    }

    fn attribute_range(
        &self,
        ranges: Option<&mut AttributeRanges>,
        place: StreamPlace,
        draw: &Draw,
    ) -> Option<[f32; 2]> {
        let StreamPlace { stream, offset, stride, per_instance, format, components } = place;
        let (buffer, start) = self.streams[stream]?;
        let column = Column { format, components, stride, offset: start + offset };
        let bytes = &self.buffers[buffer].cpu_copy;
        let drawn = draw.first..draw.first + draw.count;
        Some(match (ranges, self.indices) {
            (Some(ranges), _) => ranges.of_buffer(self.buffers, buffer, column),
            _ if per_instance => column.range(bytes, draw.first_instance..draw.first_instance + draw.instances),
            (None, None) => column.range(bytes, drawn),
            (None, Some((indices, format))) => {
                let indices = indices.indices(format, drawn).filter(|&index| index != RESTART);
                column.range(bytes, indices.map(|index| index.wrapping_add_signed(draw.base_vertex)))
            }
        })
    }
}

fn number(scalar: Scalar, word: &[u8]) -> f64 {
    let bits: u32 = bytemuck::pod_read_unaligned(word);
    match scalar {
        Scalar::I32 => bits.cast_signed().into(),
        Scalar::U32 => bits.into(),
        _ => f32::from_bits(bits).into(),
    }
}
