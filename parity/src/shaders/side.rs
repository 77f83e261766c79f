//! One device's part in a case, while the case is being drawn.

use super::forms::Form;
use super::painter::{Painted, Painter, Plane};
use super::reader::Reader;
use super::{Job, Subject};
use crate::case::Failure;
use crate::{Run, Verdict};
use std::panic::resume_unwind;

pub(super) struct Side<'a> {
    pub painter: &'a mut dyn Painter,
    pub reader: Reader<'a>,
    pub run: Run,
    /// False once it has failed to draw.
    pub draws: bool,
}

impl<'a> Side<'a> {
    pub fn is_source(&self) -> bool {
        !matches!(self.reader.form, Form::Compiled(_))
    }

    pub fn read(&mut self, job: &Job) -> Painted {
        self.reader.read(self.painter, job)
    }

    pub fn stop(&mut self, (verdict, reason): Failure) {
        self.run.fail(verdict, reason);
        self.draws = false;
    }

    /// For the source as it was written: a reader of its corrected form, and what that draws.
    pub fn corrected(&mut self, subject: &'a Subject, job: &Job) -> Option<(Reader<'a>, Vec<Plane>)> {
        if self.reader.form != Form::AsWritten {
            return None;
        }
        let mut reader = Reader::new(subject, Form::Corrected).ok()?;
        let planes = reader.read(self.painter, job).ok()?;
        Some((reader, planes))
    }

    /// Whether a further trial could change its verdict.
    pub fn is_open(&self) -> bool {
        self.draws && !self.has_differed()
    }

    pub fn has_differed(&self) -> bool {
        self.run.verdict >= Verdict::Differ
    }
}

/// What each side that is still open makes of `job`, all at once.
pub(super) fn read_all(sides: &mut [Side<'_>], job: &Job) -> Vec<Option<Painted>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            sides.iter_mut().map(|side| side.is_open().then(|| scope.spawn(|| side.read(job)))).collect();
        threads.into_iter().map(|thread| Some(thread?.join().unwrap_or_else(|panic| resume_unwind(panic)))).collect()
    })
}
