//! Pipelines that the driver compiles while frames go on.

use super::{Device, Driver};
use crate::backend::{Backend, BackendError, Command, Step};
use crate::error::Checked;
use crate::resources::PipelineRecord;
use crate::{Error, Label, Pipeline, PipelineDesc};

/// The started pipelines that the backend cannot draw with: not yet, or never.
#[derive(Default)]
pub(super) struct Unready(Vec<(Pipeline, Label, Option<BackendError>)>);

impl Unready {
    /// Whether `pipeline` can be drawn with, which with `wait` it can. A failure is kept and given again.
    fn finish(&mut self, driver: &mut Driver, pipeline: Pipeline, wait: bool) -> Checked<bool> {
        let Some(at) = self.0.iter().position(|(unready, ..)| *unready == pipeline) else { return Ok(true) };
        let (_, label, failure) = &mut self.0[at];
        let finish = |backend: &mut dyn Backend| match failure {
            Some(error) => Err(error.clone()),
            None => backend.finish_pipeline(pipeline, wait).inspect_err(|error| *failure = Some(error.clone())),
        };
        if driver.call(label, finish)? {
            self.0.swap_remove(at);
            return Ok(true);
        }
        Ok(false)
    }

    pub fn finish_those_in(&mut self, driver: &mut Driver, steps: &[Step]) -> Checked {
        for step in if self.0.is_empty() { &[] } else { steps } {
            let Step::Render(_, commands) = step else { continue };
            for command in &commands.commands {
                if let Command::SetPipeline(pipeline) = *command {
                    self.finish(driver, pipeline, true)?;
                }
            }
        }
        Ok(())
    }

    /// Leaves the backend with nothing under way for `pipeline`, whatever came of it.
    pub fn settle(&mut self, driver: &mut Driver, pipeline: Pipeline) {
        let _ = self.finish(driver, pipeline, true);
    }

    pub fn forget(&mut self, pipeline: Pipeline) {
        self.0.retain(|(unready, ..)| *unready != pipeline);
    }
}

impl Device {
    /// Checks a pipeline now, and has the driver compile it in the background where it can.
    ///
    /// The handle can be used at once: a submission that draws with it waits for it. To keep frames smooth, draw
    /// something else until [`poll_pipeline`](Self::poll_pipeline) says that it is ready.
    #[track_caller]
    pub fn start_pipeline(&mut self, desc: PipelineDesc) -> Result<Pipeline, Error> {
        let record = self.plan_pipeline(desc)?;
        let label = record.info.label.clone();
        let pipeline = self.resources.pipelines.insert(record, |pipeline, PipelineRecord { info, .. }| {
            self.driver.call(&info.label, |backend| backend.start_pipeline(pipeline, info))
        })?;
        self.unready.0.push((pipeline, label, None));
        Ok(pipeline)
    }

    /// Whether a pipeline has been compiled, or why it could not be. It does not wait.
    #[track_caller]
    pub fn poll_pipeline(&mut self, pipeline: Pipeline) -> Result<bool, Error> {
        self.resources.pipelines.get(pipeline)?;
        Ok(self.unready.finish(&mut self.driver, pipeline, false)?)
    }
}
