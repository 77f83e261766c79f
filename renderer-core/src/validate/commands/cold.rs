//! The calls that seldom come with every draw: viewports, constants, dispatches and indirect work.

use super::state::PassState;
use crate::backend::{ColdCommand, Command, MAX_WORKGROUPS};
use crate::error::Checked;
use crate::record::{ColdCall, narrow_bytes};
use crate::validate::{aligned, usable, within};
use crate::{BufferRange, Feature, Viewport};

/// The sizes of WebGPU's indirect arguments.
const DRAW_BYTES: u64 = 16;
const INDEXED_DRAW_BYTES: u64 = 20;
const DISPATCH_BYTES: u64 = 12;

impl PassState<'_> {
    #[inline(never)]
    pub(super) fn apply_cold(&mut self, call: ColdCall) -> Checked {
        let command = match call {
            ColdCall::SetViewport(viewport) if viewport == self.viewport => return Ok(()),
            ColdCall::SetViewport(viewport) => {
                self.check_viewport(viewport)?;
                self.viewport = viewport;
                ColdCommand::SetViewport(viewport)
            }
            ColdCall::SetStencilReference(reference) => ColdCommand::SetStencilReference(reference),
            ColdCall::SetBlendConstant(color) => {
                let in_range = color.to_array().iter().all(|value| (0.0..=1.0).contains(value));
                self.check().require(in_range, "each number of the blend constant runs from 0 to 1")?;
                ColdCommand::SetBlendConstant(color)
            }
            ColdCall::DrawIndirect { arguments, count, indexed, immediates } => {
                self.flush_for_draw(indexed)?;
                let bounds = self.indirect_bounds(indexed)?;
                let stride = if indexed { INDEXED_DRAW_BYTES } else { DRAW_BYTES };
                self.use_arguments(arguments, u64::from(count) * stride)?;
                self.check_small_immediates(immediates)?;
                self.stats.draws += u64::from(count);
                let BufferRange { buffer, offset, .. } = arguments;
                ColdCommand::DrawIndirect { buffer, offset, count, indexed, immediates, bounds }
            }
            ColdCall::Dispatch { workgroups: workgroups @ [x, y, z], immediates } => {
                self.flush_for_dispatch()?;
                self.check().limit("workgroups along an axis", x.max(y).max(z), MAX_WORKGROUPS)?;
                self.stats.dispatches += 1;
                ColdCommand::Dispatch { workgroups, immediates }
            }
            ColdCall::DispatchIndirect { arguments, immediates } => {
                self.flush_for_dispatch()?;
                self.use_arguments(arguments, DISPATCH_BYTES)?;
                self.stats.dispatches += 1;
                ColdCommand::DispatchIndirect { buffer: arguments.buffer, offset: arguments.offset, immediates }
            }
        };
        self.out.commands.push(Command::Cold(self.out.cold.len() as u32));
        self.out.cold.push(command);
        Ok(())
    }

    fn check_viewport(&self, Viewport { rect, depth: [near, far] }: Viewport) -> Checked {
        let (check, [width, height]) = (self.check(), self.size);
        check.require(rect.width > 0 && rect.height > 0, "the viewport is empty")?;
        within(check.label, "the viewport's columns", u64::from(rect.x) + u64::from(rect.width), width)?;
        within(check.label, "the viewport's rows", u64::from(rect.y) + u64::from(rect.height), height)?;
        check.require(0.0 <= near && near <= far && far <= 1.0, "the viewport's depths must rise within 0 to 1")
    }

    /// Checks that `size` bytes of indirect arguments can be read from the start of `range`.
    fn use_arguments(&mut self, range: BufferRange, size: u64) -> Checked {
        self.check().feature(Feature::Indirect)?;
        let desc = &self.cx.resources.buffers.get(range.buffer)?.desc;
        usable(&desc.label, desc.indirect, "indirect")?;
        // Narrowed, so that adding the size cannot overflow.
        let offset = u64::from(narrow_bytes(range.offset));
        aligned(&desc.label, "the offset", offset, 4u32)?;
        let end = range.end.unwrap_or(desc.size);
        within(&desc.label, "the range", end, desc.size)?;
        within(&desc.label, "the arguments", offset + size, end)?;
        self.usage.read_buffer(range.buffer, desc)
    }
}
