//! Fences, which mark a point in GL's commands.

use crate::api::{Gl, WEB, created};
use glow::HasContext;
use tercet_renderer_core::backend::{BackendError, BackendResult};

pub(crate) struct Fence(glow::Fence);

impl Fence {
    /// Also sends the commands so far on their way.
    pub fn new(gl: &Gl) -> BackendResult<Self> {
        let fence = created(gl.calls.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0))?;
        gl.calls.flush();
        Ok(Self(fence))
    }

    /// Whether the GPU has come this far. A browser cannot wait.
    pub fn is_signaled(&self, gl: &Gl, wait: bool) -> BackendResult<bool> {
        let nanoseconds = if wait && !WEB { i32::MAX } else { 0 };
        loop {
            // SAFETY: the fence exists until `delete` takes it.
            match unsafe { gl.calls.raw.client_wait_sync(self.0, 0, nanoseconds) } {
                glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED => return Ok(true),
                glow::TIMEOUT_EXPIRED if nanoseconds == 0 => return Ok(false),
                glow::TIMEOUT_EXPIRED if !gl.calls.is_lost() => {}
                _ => return Err(BackendError::DeviceLost),
            }
        }
    }

    pub fn delete(self, gl: &Gl) {
        // SAFETY: it exists, and is not used again.
        unsafe { gl.calls.raw.delete_sync(self.0) }
    }
}
