//! The generated code, keyed by target. A contract between the compiler and the backends, not public API.
#![doc(hidden)]

use crate::Target;
use crate::glsl::Glsl;
use crate::target::Language;
use crate::wgsl::Wgsl;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// An index into one target's list in [`Code`].
pub type CodeId = u32;

/// A material's code, each distinct source once. A target that was not built or embedded has no list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code(pub BTreeMap<Target, Vec<Source>>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// One stage.
    Glsl(String),
    /// One stage whose text is this one of its target's [base](Target::base), but for the `#version` line.
    SharedGlsl(CodeId, #[serde(skip)] CachedText),
    /// One entry point. It does not flip y: the backend's viewport does.
    Spirv(Vec<u32>),
    /// One variant.
    Wgsl(Wgsl),
}

/// The text of a [`Source::SharedGlsl`], put together on first use. It takes no part in comparisons.
#[derive(Clone, Debug, Default)]
pub struct CachedText(OnceLock<String>);

impl PartialEq for CachedText {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Code {
    pub fn sources(&self, target: Target) -> &[Source] {
        self.0.get(&target).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn source(&self, target: Target, id: CodeId) -> Option<&Source> {
        self.sources(target).get(id as usize)
    }

    pub(crate) fn glsl(&self, target: Target, id: CodeId) -> Option<&str> {
        match self.source(target, id)? {
            Source::Glsl(text) => Some(text),
            Source::SharedGlsl(base_id, cached) => {
                let Language::Glsl { version } = target.language() else { return None };
                let body = glsl_body(self.glsl(target.base()?, *base_id)?);
                Some(cached.0.get_or_init(|| format!("{version}\n{body}")))
            }
            Source::Spirv(_) | Source::Wgsl(_) => None,
        }
    }

    /// Replaces each text that a target has in common with its base by a reference to the base's.
    pub fn share_glsl(&mut self) {
        for &target in Target::ALL {
            let Some(base) = target.base() else { continue };
            let Some(mut sources) = self.0.remove(&target) else { continue };
            let base_bodies = self.sources(base).iter().zip(0..).filter_map(|(source, id)| Some((source.body()?, id)));
            let base_ids: BTreeMap<&str, CodeId> = base_bodies.collect();
            for source in &mut sources {
                if let Some(&id) = source.body().and_then(|body| base_ids.get(body)) {
                    *source = Source::SharedGlsl(id, CachedText::default());
                }
            }
            self.0.insert(target, sources);
        }
    }
}

impl Source {
    fn body(&self) -> Option<&str> {
        if let Self::Glsl(text) = self { Some(glsl_body(text)) } else { None }
    }
}

/// All that follows the `#version` line.
fn glsl_body(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, body)| body)
}

/// What became of one entry point on each target that has code for each entry point.
pub type Outputs = BTreeMap<Target, Output>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    /// The build did not ask for this target.
    NotBuilt,
    Glsl(Box<Glsl>),
    Spirv(CodeId),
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
