//! What an entry point takes of a profile's budget.

use crate::glsl::{Cost, Glsl, Gpu, extension};
use crate::{EntryPoint, Profile, Stage};
use serde::Serialize;
use std::fmt;

/// The uniform blocks that ES 3.0 guarantees a stage.
#[doc(hidden)]
pub const ES3_UNIFORM_BLOCKS: u32 = 12;

/// Something that a class of devices has only so much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resource {
    /// `vec4`s of uniforms, those that the compiler and the driver add included.
    UniformRows,
    /// `vec4`s passed between the stages.
    VaryingRows,
    /// Pairs of a texture and a sampler.
    TextureUnits,
    /// Vertex attributes.
    Attributes,
    /// Uniform buffers, on ES 3.
    UniformBlocks,
    /// The GPU's instructions, by estimate.
    Instructions,
    /// The GPU's registers, by estimate.
    Registers,
}

impl Resource {
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::UniformRows => "uniform rows",
            Self::VaryingRows => "varying rows",
            Self::TextureUnits => "texture units",
            Self::Attributes => "attributes",
            Self::UniformBlocks => "uniform blocks",
            Self::Instructions => "instructions",
            Self::Registers => "registers",
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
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
    /// Its use of each resource that the profile limits; empty if it was not built for the profile's target.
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
        let cube_rows = glsl.estimate.as_ref().map_or(0, |estimate| estimate.cube_rows);
        let counts_builtins = matches!(profile, Profile::Es2Min | Profile::Es2);
        let builtin_rows = glsl.estimate.as_ref().filter(|_| counts_builtins).map_or(0, |of| of.builtin_rows);
        let uniform_rows = glsl.uniform_rows.saturating_add(cube_rows).saturating_add(self.constant_rows(profile));
        let mut all = vec![
            usage(Resource::UniformRows, uniform_rows, rows),
            usage(Resource::VaryingRows, glsl.varying_rows.saturating_add(builtin_rows), budget.varying_rows),
            usage(Resource::TextureUnits, glsl.units.len() as u32, units),
        ];
        all.extend(is_vertex.then(|| usage(Resource::Attributes, glsl.attributes.len() as u32, budget.attributes)));
        if profile == Profile::Es3 {
            all.push(usage(Resource::UniformBlocks, glsl.blocks.len() as u32, ES3_UNIFORM_BLOCKS));
        }
        if let Some(cost) = self.cost(profile) {
            let [instructions, registers] = cost.gpu.limits(is_vertex);
            all.extend(instructions.map(|limit| usage(Resource::Instructions, cost.instructions, limit)));
            all.extend(registers.map(|limit| usage(Resource::Registers, cost.registers, limit)));
        }
        all
    }

    /// The uniform rows that the profile sets aside for the stage's constants.
    #[doc(hidden)]
    pub fn constant_rows(&self, profile: Profile) -> u32 {
        let estimate = self.glsl(profile.target()).ok().and_then(|glsl| glsl.preferred().estimate.as_ref());
        let rows = estimate.map_or(0, |estimate| estimate.constant_rows);
        match (profile, self.stage) {
            // Constants alone would fill 16 rows, so they get one there, and the rest only as far as `es2` has no room.
            (Profile::Es2Min, Stage::Fragment) => {
                let spare = Profile::Es2.budget().fragment_rows - profile.budget().fragment_rows;
                rows.min(1).max(rows.saturating_sub(spare))
            }
            // These have them in their instructions, or in a stream of their own.
            (Profile::VideoCore4, _) | (Profile::Mali400, Stage::Fragment) => 0,
            // Its driver leaves gaps, and repeats a number in each row that needs it.
            (Profile::Gc2000, _) => rows.saturating_add(rows / 2),
            _ => rows,
        }
    }

    /// The estimate for the profile's GPU, if it is a board's.
    #[doc(hidden)]
    pub fn cost(&self, profile: Profile) -> Option<Cost> {
        self.glsl(profile.target()).ok()?.preferred().estimate.as_ref()?.cost(Gpu::of(profile)?)
    }

    /// What the stage needs and a board lacks, apart from room.
    #[doc(hidden)]
    pub fn lacks(&self, profile: Profile) -> Option<&'static str> {
        let extensions = &self.glsl(profile.target()).ok()?.preferred().extensions;
        let needs = |name: &str| extensions.iter().any(|extension| extension == name);
        let last_target = self.outputs.last().map_or(0, |output| output.location);
        match Gpu::of(profile)? {
            Gpu::VideoCore4 if needs(extension::DERIVATIVES) => {
                Some("it takes a derivative; work the slope out analytically")
            }
            _ if self.stage == Stage::Fragment && last_target >= profile.color_targets() => {
                Some("it has too many colour outputs; draw them in several passes")
            }
            _ => Some(self.cost(profile)?.obstacle?.description()),
        }
    }
}
