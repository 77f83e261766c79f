//! Pipelines that the driver compiles while frames go on.

use super::{Device, Driver};
use crate::backend::{BackendError, Command, Step};
use crate::error::Checked;
use crate::resources::PipelineRecord;
use crate::validate::desc::alike;
use crate::{Error, ErrorKind, Group, Label, MAX_GROUPS, Pipeline, PipelineDesc};
use std::fmt::Display;

/// A started pipeline that is still being compiled, or that failed to compile.
pub(super) struct Pending {
    label: Label,
    /// A backend reports a failure once, and each later use of the pipeline reports it again.
    failure: Option<BackendError>,
}

impl Driver {
    /// Whether `pipeline` can be drawn with, which with `wait` it can.
    pub(super) fn finish_pipeline(&mut self, pipeline: Pipeline, wait: bool) -> Checked<bool> {
        let Some(Pending { label, failure }) = self.pending.get_mut(&pipeline) else { return Ok(true) };
        let finished = match failure {
            Some(error) => Err(error.clone()),
            None => self.backend.get().finish_pipeline(pipeline, wait),
        };
        *failure = finished.clone().err();
        let is_ready = finished.map_err(|error| error.into_kind(label, self.caps.backend()))?;
        if is_ready {
            self.pending.remove(&pipeline);
        }
        Ok(is_ready)
    }

    /// Waits for the started pipelines that `steps` draw with.
    pub(super) fn finish_pipelines_of(&mut self, steps: &[Step]) -> Checked {
        if self.pending.is_empty() {
            return Ok(());
        }
        for command in steps.iter().filter_map(Step::commands).flat_map(|pass| &pass.commands) {
            if let Command::SetPipeline(pipeline) = *command {
                self.finish_pipeline(pipeline, true)?;
            }
        }
        Ok(())
    }
}

impl Device {
    /// Checks the groups that [`PipelineDesc::warm`] has named. Those that the pipeline does not use are dropped.
    pub(super) fn warm_groups(&self, record: &PipelineRecord) -> Checked<Vec<[Option<Group>; MAX_GROUPS]>> {
        let PipelineRecord { desc, requirements, .. } = record;
        let mut sets = vec![[None; MAX_GROUPS]; desc.warm.len()];
        for (set, named) in sets.iter_mut().zip(&desc.warm) {
            for &(index, handle) in named {
                let group = self.resources.groups.get(handle)?;
                let unfit = |why: &dyn Display| {
                    let problem = format!("it cannot be warmed with `{}` as group {index}: {why}", group.info.label);
                    ErrorKind::invalid(&desc.label, problem)
                };
                let required =
                    requirements.groups.get(index as usize).ok_or_else(|| unfit(&"there is no such index"))?;
                if !required.declared.is_empty() {
                    alike::check(group, required, &self.resources, self.caps()).map_err(|why| unfit(&why))?;
                    set[index as usize] = Some(handle);
                }
            }
        }
        Ok(sets)
    }

    /// Checks a pipeline now, and has the driver compile it in the background where it can.
    ///
    /// The handle can be used at once: a submission that draws with it waits for it. To keep frames smooth, draw
    /// something else until [`poll_pipeline`](Self::poll_pipeline) says that it is ready.
    #[track_caller]
    pub fn start_pipeline(&mut self, desc: PipelineDesc) -> Result<Pipeline, Error> {
        let mut record = self.pipeline_record(desc)?;
        record.info.warm = self.warm_groups(&record)?;
        let label = record.info.label.clone();
        let pipeline = self.resources.pipelines.insert(record, |pipeline, PipelineRecord { info, .. }| {
            self.driver.call(&info.label, |backend| backend.start_pipeline(pipeline, info))
        })?;
        self.driver.pending.insert(pipeline, Pending { label, failure: None });
        Ok(pipeline)
    }

    /// Whether a pipeline has been compiled, or why it could not be. It does not wait.
    ///
    /// A browser judges every pipeline some time after it is created, and this gives that verdict too.
    #[track_caller]
    pub fn poll_pipeline(&mut self, pipeline: Pipeline) -> Result<bool, Error> {
        let label = &self.resources.pipelines.get(pipeline)?.info.label;
        let is_compiled = self.driver.finish_pipeline(pipeline, false)?;
        Ok(is_compiled && self.driver.call(label, |backend| backend.is_pipeline_accepted(pipeline))?)
    }
}
