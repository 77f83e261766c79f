//! Compiles a pipeline that writes `frag_depth` again for each depth range, on a device that has no other way to clamp.

use super::PipelineFactory;
use crate::objects::{Objects, RenderPassCache};
use crate::queue::Queue;
use tercet_renderer_core::backend::{BackendResult, Step, narrowed_draws};

impl PipelineFactory {
    /// Makes the copies that these steps draw with.
    pub fn prepare_depth_ranges(
        &mut self,
        steps: &[Step],
        objects: &mut Objects,
        render_passes: &mut RenderPassCache,
        queue: &mut Queue,
    ) -> BackendResult {
        if self.gpu.physical.clamps_and_clips_depth {
            return Ok(());
        }
        for (handle, range) in narrowed_draws(steps) {
            if let Some(narrowed) = &mut objects.pipelines[handle].narrowed {
                queue.retire(narrowed.copies.make_room(range));
            }
        }
        for (handle, range) in narrowed_draws(steps) {
            let narrowed = objects.pipelines[handle].narrowed.as_ref();
            let Some(narrowed) = narrowed.filter(|narrowed| narrowed.copies.get(range).is_none()) else { continue };
            let made = self.graphics_for_range(&narrowed.info, range, objects, render_passes)?.build()?;
            if let Some(narrowed) = &mut objects.pipelines[handle].narrowed {
                narrowed.copies.insert(range, made.pipeline);
            }
        }
        Ok(())
    }
}
