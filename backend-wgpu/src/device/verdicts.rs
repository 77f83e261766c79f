//! What a browser says of each pipeline and each submission, some time after the call has returned.
//!
//! Elsewhere wgpu answers within the call, and nothing is kept here.

use super::errors::{ErrorSink, backend_error};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use tercet_renderer_core::Readback;
use tercet_renderer_core::backend::{AnyHandle, BackendError, BackendResult, Command, Refusal, Step};
use wgpu::{ErrorFilter, ErrorScopeGuard};

type Answer = Pin<Box<dyn Future<Output = Option<wgpu::Error>>>>;

/// The browser settles an answer whether or not anything waits for it, so no waker is needed.
fn poll(answer: &mut Answer) -> Poll<Option<wgpu::Error>> {
    answer.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

/// Catches the errors of the calls that make one pipeline, its shader modules included, or one submission.
pub(crate) struct ErrorScopes(Vec<ErrorScopeGuard>);

impl ErrorScopes {
    pub fn push(device: &wgpu::Device) -> Self {
        let filters = [ErrorFilter::Internal, ErrorFilter::OutOfMemory, ErrorFilter::Validation];
        let filters = filters.into_iter().filter(|_| cfg!(target_family = "wasm"));
        Self(filters.map(|filter| device.push_error_scope(filter)).collect())
    }

    fn pop(&mut self) -> impl Iterator<Item = Answer> {
        self.0.drain(..).rev().map(|scope| Box::pin(scope.pop()) as Answer)
    }
}

/// wgpu wants the innermost popped first.
impl Drop for ErrorScopes {
    fn drop(&mut self) {
        while self.0.pop().is_some() {}
    }
}

struct Verdict {
    pipeline: AnyHandle,
    label: String,
    awaited: Vec<Answer>,
    failure: Option<BackendError>,
    is_reported: bool,
}

impl Verdict {
    fn poll(&mut self) {
        self.awaited.retain_mut(|answer| {
            let Poll::Ready(error) = poll(answer) else { return true };
            let failure = error.map(|error| match backend_error(&error) {
                BackendError::Driver(why) => {
                    BackendError::Driver(format!("the browser refused pipeline `{}`: {why}", self.label))
                }
                other => other,
            });
            self.failure = self.failure.take().or(failure);
            false
        });
    }

    fn report(&mut self) -> BackendResult {
        self.is_reported |= self.failure.is_some();
        self.failure.clone().map_or(Ok(()), Err)
    }
}

/// The pipelines that the browser has refused, or has yet to judge.
#[derive(Default)]
pub(crate) struct Verdicts(Vec<Verdict>);

impl Verdicts {
    /// Ends `scopes`, within which `pipeline` was made.
    pub fn expect(&mut self, pipeline: AnyHandle, label: &str, mut scopes: ErrorScopes) {
        self.forget(pipeline);
        let awaited: Vec<_> = scopes.pop().collect();
        if !awaited.is_empty() {
            self.0.push(Verdict { pipeline, label: label.to_owned(), awaited, failure: None, is_reported: false });
        }
    }

    pub fn forget(&mut self, pipeline: AnyHandle) {
        self.0.retain(|verdict| verdict.pipeline != pipeline);
    }

    fn poll(&mut self) {
        self.0.iter_mut().for_each(Verdict::poll);
        self.0.retain(|verdict| verdict.failure.is_some() || !verdict.awaited.is_empty());
    }

    /// Whether `pipeline` has been accepted yet, or why it was not.
    pub fn is_accepted(&mut self, pipeline: AnyHandle) -> BackendResult<bool> {
        self.poll();
        let verdict = self.0.iter_mut().find(|verdict| verdict.pipeline == pipeline);
        verdict.map_or(Ok(true), |verdict| verdict.report().map(|()| false))
    }

    /// Fails for a refusal that the program has not heard of.
    pub fn check_news(&mut self) -> BackendResult {
        self.poll();
        self.0.iter_mut().filter(|verdict| !verdict.is_reported).try_for_each(Verdict::report)
    }

    /// Fails if a step uses a refused pipeline, for which the browser would drop them all.
    pub fn check_steps(&mut self, steps: &[Step]) -> BackendResult {
        for verdict in self.0.iter_mut().filter(|verdict| verdict.failure.is_some()) {
            let sets_it = |command: &Command| match *command {
                Command::SetPipeline(pipeline) => verdict.pipeline == AnyHandle::Pipeline(pipeline),
                Command::SetComputePipeline(pipeline) => verdict.pipeline == AnyHandle::ComputePipeline(pipeline),
                _ => false,
            };
            let uses_it = |step: &Step| step.commands().is_some_and(|pass| pass.commands.iter().any(sets_it));
            if let Some(step) = steps.iter().position(uses_it) {
                let refused = |cause| BackendError::Refused(Box::new(Refusal { step, draw: None, cause }));
                return verdict.report().map_err(refused);
            }
        }
        Ok(())
    }
}

/// The submissions that the browser has yet to judge, and the read-backs that came after them, in order.
#[derive(Default)]
pub(crate) struct Unjudged(VecDeque<Pending>);

enum Pending {
    Submission(Answer),
    Read(Readback),
}

impl Unjudged {
    /// Ends `scopes`, within which a submission was made.
    pub fn add_submission(&mut self, mut scopes: ErrorScopes) {
        self.0.extend(scopes.pop().map(Pending::Submission));
    }

    pub fn add_read(&mut self, readback: Readback) {
        if !self.0.is_empty() {
            self.0.push_back(Pending::Read(readback));
        }
    }

    /// Hands the answers that have come to `errors`.
    pub fn poll(&mut self, errors: &ErrorSink) {
        while let Some(first) = self.0.front_mut() {
            if let Pending::Submission(answer) = first {
                let Poll::Ready(error) = poll(answer) else { return };
                error.into_iter().for_each(|error| errors.add(error));
            }
            self.0.pop_front();
        }
    }

    /// Whether the bytes may be what a dropped submission was to overwrite.
    pub fn holds_back(&self, readback: Readback) -> bool {
        self.0.iter().any(|pending| matches!(pending, Pending::Read(read) if *read == readback))
    }
}
