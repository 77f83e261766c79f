//! The generated code. A contract between the compiler and the backends, not public API.
#![doc(hidden)]

use crate::glsl::Glsl;
use serde::{Deserialize, Serialize};

/// An index into one list of [`Code`].
pub type CodeId = u32;

/// A material's code, each distinct text once. A target that the program does not embed has an empty list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub glsl100: Vec<String>,
    pub glsl300: Vec<String>,
    pub glsl330: Vec<String>,
    pub wgsl: Vec<String>,
    /// One entry point per module. It does not flip y: the backend's viewport does.
    pub spirv: Vec<Vec<u32>>,
}

/// What became of one entry point on each target that has code per entry point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    pub glsl100: Output<Glsl>,
    pub glsl300: Output<Glsl>,
    pub glsl330: Output<Glsl>,
    pub spirv: Output<CodeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output<T> {
    /// The build did not ask for this target.
    #[default]
    NotBuilt,
    Built(T),
    /// The target cannot express the entry point. The text starts with the file and line.
    Refused(String),
}

/// Why a shader has no code for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable<'a> {
    #[error("it was built or embedded without this target")]
    NotBuilt,
    #[error("{0}")]
    Refused(&'a str),
}

impl<T> Output<T> {
    pub fn built(&self) -> Result<&T, Unavailable<'_>> {
        match self {
            Self::NotBuilt => Err(Unavailable::NotBuilt),
            Self::Built(code) => Ok(code),
            Self::Refused(reason) => Err(Unavailable::Refused(reason)),
        }
    }
}
