//! What an entry point takes of a profile's budget.

use crate::glsl::Glsl;
use crate::{EntryPoint, Profile, Stage};
use serde::Serialize;
use std::fmt;

/// Something that a class of devices has only so much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resource {
    /// `vec4`s of uniforms, those that the compiler adds included.
    UniformRows,
    /// `vec4`s passed between the stages.
    VaryingRows,
    /// Pairs of a texture and a sampler.
    TextureUnits,
    /// Vertex attributes.
    Attributes,
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UniformRows => "uniform rows",
            Self::VaryingRows => "varying rows",
            Self::TextureUnits => "texture units",
            Self::Attributes => "attributes",
        })
    }
}

/// One stage's use of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// What is counted.
    pub resource: Resource,
    /// How much the stage needs, after dead code is gone.
    pub used: u32,
    /// How much the profile gives that stage.
    pub available: u32,
}

impl EntryPoint {
    /// Its use of each of the profile's resources; empty if it was not built for the profile's target.
    pub fn usage(&self, profile: Profile) -> Vec<Usage> {
        let Ok(glsl) = self.glsl(profile.target()).map(Glsl::preferred) else { return Vec::new() };
        let budget = profile.budget();
        let is_vertex = self.stage == Stage::Vertex;
        let (rows, units) = if is_vertex {
            (budget.vertex_rows, budget.vertex_units)
        } else {
            (budget.fragment_rows, budget.fragment_units)
        };
        let usage = |resource, used, available| Usage { resource, used, available };
        let mut all = vec![
            usage(Resource::UniformRows, glsl.uniform_rows, rows),
            usage(Resource::VaryingRows, glsl.varying_rows, budget.varying_rows),
            usage(Resource::TextureUnits, glsl.units.len() as u32, units),
        ];
        all.extend(is_vertex.then(|| usage(Resource::Attributes, glsl.attributes.len() as u32, budget.attributes)));
        all
    }
}
