//! The fast path, for the usual draw that swaps only groups, a mesh or the scissor for others like them.
//!
//! It gives the same commands as the general path in `state.rs`, and tests hold it to that. It reports no error: when a
//! draw needs a closer look, the general path takes all of that draw's calls again. What the fast path had bound by
//! then is what the general path would have bound first, so nothing is sent twice or out of order.

use super::state::{PassState, dirty};
use crate::MAX_GROUPS;
use crate::error::CallSite;
use crate::record::Call;
use crate::resources::{PipelineRecord, PipelineRequirements, StreamRequirements};
use std::slice::{Iter, from_ref};

type Calls<'a> = Iter<'a, (Call, CallSite)>;

impl<'a> PassState<'a> {
    /// Takes what it can from the front of `calls`, which follow a draw, and returns the rest.
    #[inline(always)]
    pub(super) fn apply_fast(&mut self, calls: Calls<'a>) -> Calls<'a> {
        // A pass that records uniforms for every draw should not pay for trying.
        let is_slow = self.has_small_integers() || matches!(calls.as_slice(), [(Call::SetUniforms { .. }, _), ..]);
        match self.render_pipeline {
            Some(pipeline) if !is_slow && !pipeline.requirements.spans_groups() => self.fast_loop(calls, pipeline),
            _ => calls,
        }
    }

    #[inline(never)]
    fn fast_loop(&mut self, mut calls: Calls<'a>, pipeline: &PipelineRecord) -> Calls<'a> {
        let only_stream = match &pipeline.streams[..] {
            [only @ StreamRequirements { stream: 0, per_instance: false, .. }] => Some(only),
            _ => None,
        };
        while let Some(rest) = self.try_next_draws(calls.clone(), &pipeline.requirements, only_stream) {
            calls = rest;
        }
        calls
    }

    /// Applies the calls up to the next run of draws, and that run.
    #[inline(always)]
    fn try_next_draws(
        &mut self,
        mut calls: Calls<'a>,
        required: &PipelineRequirements,
        only_stream: Option<&StreamRequirements>,
    ) -> Option<Calls<'a>> {
        let (mut group_mask, mut vertices, mut indices, mut scissor) = (0u32, None, None, None);
        // State that is set twice is left to the general path, which checks the arguments of both calls.
        let (&indexed, &start, &end) = loop {
            match &calls.next()?.0 {
                Call::Draws { indexed, start, end } => break (indexed, start, end),
                &Call::SetGroup { index, group } if index < MAX_GROUPS as u32 && group_mask & (1 << index) == 0 => {
                    self.groups[index as usize].next = Some(group);
                    group_mask |= 1 << index;
                }
                call @ Call::SetVertices { .. } if vertices.is_none() => vertices = Some(call),
                Call::SetIndices(buffer) if indices.is_none() => indices = Some(buffer),
                Call::SetScissor(rect) if scissor.is_none() => scissor = Some(rect),
                _ => return None,
            }
        };

        if let Some(&rect) = scissor {
            self.set_scissor(rect);
        }
        while group_mask != 0 {
            self.try_swap_group(group_mask.trailing_zeros() as usize, required)?;
            group_mask &= group_mask - 1;
        }
        match vertices {
            Some(&Call::SetVertices { stream: 0, buffer, offset }) => {
                self.try_swap_vertices(only_stream?, buffer, offset)?
            }
            Some(_) => return None,
            None => {}
        }
        match indices {
            Some(&buffer) if indexed => self.try_swap_indices(buffer)?,
            None if !indexed || self.dirty & dirty::INDICES == 0 => {}
            _ => return None,
        }
        let vertices = match end - start {
            // The same test, but compiled for one draw, with no loop to set up.
            1 => self.geometry.surely_fit(from_ref(self.list.draws.get(start as usize)?), indexed)?,
            _ => self.geometry.surely_fit(self.list.draws.get(start as usize..end as usize)?, indexed)?,
        };
        self.push_draws(indexed, start..end, vertices);
        Some(calls)
    }

    /// Sets and flushes a group that the pass has checked for this pipeline, and that has no recorded uniforms.
    #[inline(always)]
    fn try_swap_group(&mut self, index: usize, required: &PipelineRequirements) -> Option<()> {
        let handle = self.groups[index].next?;
        let group = self.cx.resources.groups.find(handle)?;
        let fits = required.layout.groups[index] == Some(group.info.layout)
            && required.groups[index].used & !group.present == 0;
        if !fits || !group.recorded.is_empty() || !self.usage.has_checked(handle, &required.groups[index]) {
            return None;
        }
        self.groups[index].set = Some((handle, group));
        if self.groups[index].bound != Some(handle) {
            self.bind_group(index, handle, self.out.offsets.len());
        }
        Some(())
    }
}
