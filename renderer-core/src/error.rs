//! Errors say where, what, with which values, and what to do.

use crate::{BackendKind, Feature, Format, Label};
use std::fmt;
use std::panic::Location;

/// The caller's file and line.
pub(crate) type CallSite = &'static Location<'static>;
/// A result whose error has yet to be given a line.
pub(crate) type Checked<T = ()> = Result<T, ErrorKind>;

/// A refused or failed call. Unless the device was lost, it is still usable.
///
/// A mistake changes nothing. When the driver itself fails a submission, the work before that point may have run; with
/// [`ErrorKind::SurfaceLost`] all of it has.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, CallSite)>);

impl Error {
    #[cold]
    pub(crate) fn at(kind: ErrorKind, site: CallSite) -> Self {
        Self(Box::new((kind, site)))
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.0
    }

    /// The caller's line. For a mistake in a pass, the line that recorded it.
    pub fn location(&self) -> &'static Location<'static> {
        self.0.1
    }
}

impl From<ErrorKind> for Error {
    #[track_caller]
    fn from(kind: ErrorKind) -> Self {
        Self::at(kind, Location::caller())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.location().file(), self.location().line(), self.kind())
    }
}

/// The message, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// What went wrong. Misuse gives the same kind on every backend.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    #[error("this {kind} was destroyed, or belongs to another device")]
    StaleHandle { kind: &'static str },
    #[error("group `{group}` holds a {kind} that was destroyed; create the group again")]
    StaleGroup { group: Label, kind: &'static str },
    #[error("`{label}`: {problem}")]
    Invalid { label: Label, problem: String },
    #[error("`{label}` was not created for this; call `.{needed}()` on its description")]
    WrongUse { label: Label, needed: &'static str },
    #[error("`{label}`: {what} would end at {end}, past its {available}")]
    OutOfRange { label: Label, what: &'static str, end: u64, available: u64 },
    #[error("`{label}`: {what} must be a multiple of {multiple}, not {value}")]
    Misaligned { label: Label, what: &'static str, value: u64, multiple: u64 },
    #[error("`{label}` takes {expected} bytes here, not {given}")]
    WrongSize { label: Label, expected: u64, given: u64 },
    #[error("group `{group}` cannot take this for `{name}` at binding {binding}: {problem}")]
    BindingMismatch { group: Label, name: String, binding: u32, problem: String },
    #[error("pipeline `{pipeline}`: {problem}")]
    ShaderMismatch { pipeline: Label, problem: String },

    #[error("there is no pipeline to draw or dispatch with; call `set_pipeline` first")]
    NoPipeline,
    #[error("pipeline `{pipeline}` draws to {expected}, but pass `{pass}` has {found}")]
    TargetMismatch { pipeline: Label, pass: Label, expected: String, found: String },
    #[error("pipeline `{pipeline}` uses group {index}; call `set_group` first")]
    MissingGroup { pipeline: Label, index: u32 },
    #[error(
        "`{group}` does not suit group {index} of pipeline `{pipeline}`: {difference}; create one from the pipeline's shader"
    )]
    WrongGroup { pipeline: Label, group: Label, index: u32, difference: String },
    #[error("pipeline `{pipeline}` uses `{name}` at binding {binding}, which group `{group}` left out")]
    MissingBinding { pipeline: Label, group: Label, name: String, binding: u32 },
    #[error("pipeline `{pipeline}` reads {needed} bytes of `{name}` but {given} were set; call `set_uniforms` first")]
    MissingUniforms { pipeline: Label, name: String, needed: u32, given: u32 },
    #[error(
        "pipeline `{pipeline}` reads `{name}` of material `{material}`, variant `{variant}`, but those bytes were \
         packed from {given}, which does not have it there; pack the block for this material and variant"
    )]
    WrongUniforms { pipeline: Label, name: String, material: String, variant: String, given: &'static str },
    #[error("pipeline `{pipeline}` reads vertex stream {stream}; call `set_vertices` first")]
    MissingVertices { pipeline: Label, stream: u32 },
    #[error("an indexed draw needs indices; call `set_indices` first")]
    MissingIndices,
    #[error("the draw needs {needed} vertices but buffer `{buffer}` holds {available}")]
    TooFewVertices { buffer: Label, needed: u64, available: u64 },
    #[error("group `{group}` reads `{texture}`, which this pass draws to; draw to a second texture")]
    SamplesOwnTarget { group: Label, texture: Label },
    #[error("`{label}` is written as storage and used in another way in one pass or dispatch; use two")]
    StorageConflict { label: Label },
    #[error(
        "pipeline `{pipeline}` has `{label}` as both `{first}` and `{second}`, which are writable; bind ranges or \
         levels that do not overlap, or leave out the one that it does not use"
    )]
    AliasedStorage { pipeline: Label, label: Label, first: String, second: String },
    #[error("a pass discarded the contents of `{texture}`; store them, or clear it before reading it")]
    Discarded { texture: Label },
    #[error(
        "`{name}` is {value}, but the material's GLSL ES 100 is right only within {limit} of zero; if it \
         bounds a loop, clamp it there or raise the loop cap, and otherwise compile the material again"
    )]
    IntegerTooLarge { name: String, value: i64, limit: u32 },
    #[error("the device was opened without a window; use `PassDesc::new` or `PassDesc::to_window`")]
    NoWindow,

    #[error("`{label}` needs {}, which {backend} lacks here; {}", .feature.description(), .feature.way_out())]
    MissingFeature { label: Label, backend: BackendKind, feature: Feature },
    #[error("`{label}`: {backend} cannot {action} {format:?} here; pick a format that `Caps::format` allows")]
    UnsupportedFormat { label: Label, backend: BackendKind, format: Format, action: &'static str },
    #[error("`{label}` needs {needed} for {what}, but the limit on {backend} is {limit} here")]
    OverLimit { label: Label, backend: BackendKind, what: &'static str, needed: u64, limit: u64 },
    #[error("`{label}` cannot run on {backend}: {reason}")]
    Unsupported { label: Label, backend: BackendKind, reason: String },

    #[error("{backend} ran out of memory for `{label}`")]
    OutOfMemory { label: Label, backend: BackendKind },
    #[error("the device was lost; call `tercet::recover`")]
    DeviceLost,
    #[error("the window's surface was lost; call `suspend`, then `resume`")]
    SurfaceLost,
    #[error("{backend} failed on `{label}`: {message}")]
    Driver { label: Label, backend: BackendKind, message: String },
}

impl ErrorKind {
    /// Whether the call was valid and this device or profile cannot do it, so that another backend might.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::MissingFeature { .. }
                | Self::UnsupportedFormat { .. }
                | Self::OverLimit { .. }
                | Self::Unsupported { .. }
                | Self::IntegerTooLarge { .. }
        )
    }

    #[cold]
    pub(crate) fn invalid(label: &str, problem: impl Into<String>) -> Self {
        Self::Invalid { label: owned(label), problem: problem.into() }
    }
}

#[cold]
pub(crate) fn owned(label: &str) -> Label {
    label.to_owned().into()
}
