//! The fast path, for the usual draw that swaps only groups, a mesh or the scissor for others like them.
//!
//! It gives the same commands as the general path in `state.rs`, and tests hold it to that. It reports no error: when a
//! draw needs a closer look, the general path takes all of that draw's calls again. What the fast path had bound by
//! then is what the general path would have bound first, so nothing is sent twice or out of order.

use super::state::{PassState, dirty};
use crate::error::CallSite;
use crate::record::Call;
use crate::resources::PipelineRecord;
use crate::{Group, MAX_GROUPS};

type Calls<'a> = std::slice::Iter<'a, (Call, CallSite)>;

impl<'a> PassState<'a> {
    /// Takes what it can from the front of `calls`, which follow a draw, and returns the rest.
    #[inline(always)]
    pub(super) fn apply_fast(&mut self, calls: Calls<'a>) -> Calls<'a> {
        match (self.render_pipeline, calls.as_slice()) {
            // A pass that records uniforms for every draw should not pay for trying.
            (_, [(Call::SetUniforms { .. }, _), ..]) => calls,
            (Some(pipeline), _) if pipeline.requirements.small_integers.is_empty() => self.fast_loop(calls, pipeline),
            _ => calls,
        }
    }

    #[inline(never)]
    fn fast_loop(&mut self, mut calls: Calls<'a>, pipeline: &PipelineRecord) -> Calls<'a> {
        let mut groups = [None; MAX_GROUPS];
        while let Some(rest) = self.try_next_draws(calls.clone(), pipeline, &mut groups) {
            calls = rest;
        }
        calls
    }

    /// Applies the calls up to the next run of draws, and that run. `groups` is only room to work in.
    #[inline(always)]
    fn try_next_draws(
        &mut self,
        mut calls: Calls<'a>,
        pipeline: &PipelineRecord,
        groups: &mut [Option<Group>; MAX_GROUPS],
    ) -> Option<Calls<'a>> {
        let (mut group_mask, mut vertices, mut indices, mut scissor) = (0u32, None, None, None);
        // State that is set twice is left to the general path, which checks the arguments of both calls.
        let (&indexed, &start, &end) = loop {
            match &calls.next()?.0 {
                &Call::SetGroup { index, group } if index < MAX_GROUPS as u32 && group_mask & (1 << index) == 0 => {
                    groups[index as usize] = Some(group);
                    group_mask |= 1 << index;
                }
                call @ Call::SetVertices { .. } if vertices.is_none() => vertices = Some(call),
                Call::SetIndices(buffer) if indices.is_none() => indices = Some(buffer),
                Call::SetScissor(rect) if scissor.is_none() => scissor = Some(rect),
                Call::Draws { indexed, start, end } => break (indexed, start, end),
                _ => return None,
            }
        };

        if let Some(&rect) = scissor {
            self.set_scissor(rect);
        }
        while group_mask != 0 {
            let index = group_mask.trailing_zeros() as usize;
            self.try_swap_group(index, groups[index]?, &pipeline.requirements)?;
            group_mask &= group_mask - 1;
        }
        if let Some(&Call::SetVertices { stream, buffer, offset }) = vertices {
            self.try_swap_vertices(stream.into(), buffer, offset, pipeline)?;
        }
        match indices {
            Some(&buffer) if indexed => self.try_swap_indices(buffer)?,
            None if !indexed || self.dirty & dirty::INDICES == 0 => {}
            _ => return None,
        }
        let vertices = match self.draws_of(start..end) {
            // The same call, but compiled for one draw, with no loop to set up.
            draws @ [_] => self.geometry.surely_fit(draws, indexed)?,
            draws => self.geometry.surely_fit(draws, indexed)?,
        };
        self.push_draws(indexed, start..end, vertices);
        Some(calls)
    }
}
