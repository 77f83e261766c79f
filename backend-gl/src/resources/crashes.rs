//! Keeps a pipeline's exact form from a driver that it would crash. The core has done so for the form that is linked
//! first.

use crate::api::{Gl, WEB};
use tercet_renderer_core::backend::{BackendError, BackendResult, PipelineInfo};
use tercet_shader_types::Stage;

pub(super) fn check_exact_form(gl: &Gl, info: &PipelineInfo) -> BackendResult {
    for stage in [&info.vertex].into_iter().chain(&info.fragment).filter(|_| !WEB) {
        let entry = stage.entry_point();
        let estimate = entry.glsl(stage.target).ok().and_then(|glsl| glsl.estimate.as_ref());
        if let Some(why) = estimate.and_then(|estimate| estimate.crash(&gl.renderer, entry.stage == Stage::Vertex)) {
            return Err(BackendError::Unsupported(format!("`{}` would crash the driver: {why}", entry.name)));
        }
    }
    Ok(())
}
