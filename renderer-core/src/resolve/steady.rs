//! The short way through a tape, for the usual run of draws that only swap a group, a mesh or a scissor for a like one.
//!
//! It starts from a draw that has passed, and each op that it takes leaves all as ready for the next. It reports no
//! error: at the first op that needs a closer look it hands back to the long way, having changed nothing for that op.

use super::Resolver;
use crate::error::Site;
use crate::record::Op;
use crate::resources::PipelineRecord;

impl Resolver<'_> {
    /// Takes what it can from the front of `ops`, which follow a draw, and gives the rest.
    #[inline(never)]
    pub(super) fn take_steady<'t>(&mut self, mut ops: &'t [(Op, Site)]) -> &'t [(Op, Site)] {
        let Some(pipeline) = self.pipeline.filter(|pipeline| pipeline.needs.small_integers.is_empty()) else {
            return ops;
        };
        while let [(op, _), rest @ ..] = ops
            && self.take(op, pipeline).is_some()
        {
            ops = rest;
        }
        ops
    }

    #[inline(always)]
    fn take(&mut self, op: &Op, pipeline: &PipelineRecord) -> Option<()> {
        match *op {
            Op::SetGroup { index, group } => self.swap_group(index, group, &pipeline.needs)?,
            Op::SetVertices { stream, buffer, offset } => self.swap_vertices(stream, buffer, offset, pipeline)?,
            Op::SetIndices(buffer) => self.swap_indices(buffer)?,
            Op::SetScissor(rect) => self.set_scissor(rect),
            Op::Draws { indexed, start, end } => {
                let vertices = self.geometry.surely_inside(&self.out.draws[start as usize..end as usize], indexed)?;
                self.send_draws(indexed, start..end, vertices);
            }
            _ => return None,
        }
        Some(())
    }
}
