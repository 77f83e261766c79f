//! Pipelines that the driver compiles while frames go on.

use super::{Device, Driver};
use crate::backend::{BackendError, Command, Step};
use crate::error::Checked;
use crate::resources::PipelineRecord;
use crate::{Error, Label, Pipeline, PipelineDesc};

/// The started pipelines that are still being compiled, or that failed to compile.
#[derive(Default)]
pub(super) struct PendingPipelines(Vec<Pending>);

struct Pending {
    pipeline: Pipeline,
    label: Label,
    /// A backend reports a failure once, and each later use of the pipeline reports it again.
    failure: Option<BackendError>,
}

impl PendingPipelines {
    /// Whether `pipeline` can be drawn with, which with `wait` it can.
    fn finish(&mut self, driver: &mut Driver, pipeline: Pipeline, wait: bool) -> Checked<bool> {
        let Some(at) = self.0.iter().position(|pending| pending.pipeline == pipeline) else { return Ok(true) };
        let Pending { label, failure, .. } = &mut self.0[at];
        let is_ready = driver.call(label, |backend| match failure {
            Some(error) => Err(error.clone()),
            None => backend.finish_pipeline(pipeline, wait).inspect_err(|error| *failure = Some(error.clone())),
        })?;
        if is_ready {
            self.0.swap_remove(at);
        }
        Ok(is_ready)
    }

    /// Waits for those that `steps` draw with.
    pub fn finish_used(&mut self, driver: &mut Driver, steps: &[Step]) -> Checked {
        if self.0.is_empty() {
            return Ok(());
        }
        for command in steps.iter().filter_map(Step::commands).flat_map(|pass| &pass.commands) {
            if let Command::SetPipeline(pipeline) = *command {
                self.finish(driver, pipeline, true)?;
            }
        }
        Ok(())
    }

    /// Waits until the backend has nothing under way for `pipeline`, whether or not it compiles.
    pub fn wait_for(&mut self, driver: &mut Driver, pipeline: Pipeline) {
        let _ = self.finish(driver, pipeline, true);
    }

    pub fn forget(&mut self, pipeline: Pipeline) {
        self.0.retain(|pending| pending.pipeline != pipeline);
    }
}

impl Device {
    /// Checks a pipeline now, and has the driver compile it in the background where it can.
    ///
    /// The handle can be used at once: a submission that draws with it waits for it. To keep frames smooth, draw
    /// something else until [`poll_pipeline`](Self::poll_pipeline) says that it is ready.
    #[track_caller]
    pub fn start_pipeline(&mut self, desc: PipelineDesc) -> Result<Pipeline, Error> {
        let record = self.pipeline_record(desc)?;
        let label = record.info.label.clone();
        let pipeline = self.resources.pipelines.insert(record, |pipeline, PipelineRecord { info, .. }| {
            self.driver.call(&info.label, |backend| backend.start_pipeline(pipeline, info))
        })?;
        self.pending.0.push(Pending { pipeline, label, failure: None });
        Ok(pipeline)
    }

    /// Whether a pipeline has been compiled, or why it could not be. It does not wait.
    #[track_caller]
    pub fn poll_pipeline(&mut self, pipeline: Pipeline) -> Result<bool, Error> {
        self.resources.pipelines.get(pipeline)?;
        Ok(self.pending.finish(&mut self.driver, pipeline, false)?)
    }
}
