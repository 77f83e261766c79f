//! Recording dispatches.

use super::tape::narrow;
use super::{Op, Tape, binding_methods};
use crate::backend::ColdCommand;
use crate::{BufferRange, ComputePipeline};

/// Runs compute shaders. Each dispatch sees what earlier ones wrote. Like a [`Pass`](crate::Pass), it borrows nothing.
#[must_use = "nothing runs until it is submitted"]
pub struct ComputePass {
    pub(crate) tape: Box<Tape>,
}

impl ComputePass {
    /// Measures its time on the GPU, for [`Device::take_timings`](crate::Device::take_timings).
    pub fn timed(mut self) -> Self {
        self.tape.timed = true;
        self
    }

    /// Sets the shader. Groups and uniforms stay as they are.
    #[track_caller]
    pub fn set_pipeline(&mut self, pipeline: ComputePipeline) {
        self.tape.push(Op::SetComputePipeline(pipeline));
    }

    binding_methods!();

    /// Runs this many workgroups along each axis, at most 65,535.
    #[track_caller]
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) {
        self.tape.push_cold(ColdCommand::Dispatch { workgroups: [x, y, z], immediates: self.tape.immediates });
    }

    /// Runs as many workgroups as three `u32`s in a buffer say, or none if any is over 65,535.
    #[track_caller]
    pub fn dispatch_indirect(&mut self, arguments: impl Into<BufferRange>) {
        let BufferRange { buffer, offset, end } = arguments.into();
        self.tape.end_range(end);
        self.tape.push_cold(ColdCommand::DispatchIndirect {
            buffer,
            offset: narrow(offset).into(),
            immediates: self.tape.immediates,
        });
    }
}
