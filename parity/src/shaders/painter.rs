//! One backend, wherever it runs, and what it gives back.

use super::{Job, Program, Reading};
use crate::{Texels, Verdict};
use tercet::BackendKind;

/// One output of one draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    /// `@location(0)`, `depth`, or the name of a storage buffer or texture.
    pub name: String,
    pub texels: Texels,
    /// Whether it is a storage buffer that holds what it held before.
    pub is_unchanged: bool,
}

impl Plane {
    pub(super) fn new(name: impl Into<String>, texels: Texels) -> Self {
        Self { name: name.into(), texels, is_unchanged: false }
    }
}

/// Every output, or why there are none. A device that has no compute stages gives no output for one.
pub type Painted = Result<Vec<Plane>, (Verdict, String)>;

pub trait Painter: Send {
    fn paint(&mut self, program: &Program, job: &Job, reading: Reading) -> Painted;

    /// The name of the GPU, once it has painted.
    fn adapter(&self) -> String;
}

pub struct Backend {
    pub kind: BackendKind,
    pub painter: Box<dyn Painter>,
}

/// All that draws in one run.
pub struct Bench {
    pub backends: Vec<Backend>,
    /// Whether the user asked for these backends by name, so that none may be skipped.
    pub is_named: bool,
    /// A `wgpu` device without restrictions, which draws the author's own source and traces it.
    pub referee: Option<Box<dyn Painter>>,
}
