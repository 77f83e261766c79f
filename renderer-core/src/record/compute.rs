//! Recording dispatches.

use super::{Call, ColdCall, CommandList, binding_methods};
use crate::error::CallSite;
use crate::{BufferRange, ComputePipeline};

/// Runs compute shaders. Each dispatch sees what earlier ones wrote. Like a [`Pass`](crate::Pass), it borrows nothing.
#[must_use = "nothing runs until it is submitted"]
pub struct ComputePass {
    pub(crate) list: Box<CommandList>,
    pub(crate) opened_at: CallSite,
}

impl ComputePass {
    /// Measures its time on the GPU, for [`Device::take_timings`](crate::Device::take_timings).
    pub fn timed(mut self) -> Self {
        self.list.timed = true;
        self
    }

    /// Sets the shader. Groups and uniforms stay as they are.
    #[track_caller]
    pub fn set_pipeline(&mut self, pipeline: ComputePipeline) {
        self.list.push(Call::SetComputePipeline(pipeline));
    }

    binding_methods!();

    /// Runs this many workgroups along each axis, at most 65,535.
    #[track_caller]
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) {
        self.list.push_cold(ColdCall::Dispatch { workgroups: [x, y, z], immediates: self.list.immediates_offset });
    }

    /// Runs as many workgroups as three `u32`s in a buffer say, or none if any is over 65,535.
    #[track_caller]
    pub fn dispatch_indirect(&mut self, arguments: impl Into<BufferRange>) {
        let (arguments, immediates) = (arguments.into(), self.list.immediates_offset);
        self.list.push_cold(ColdCall::DispatchIndirect { arguments, immediates });
    }
}
