//! Everything that one draw takes besides its shaders, as plain data that can go to another process.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;
use tercet::reflect::Scalar;

/// A few steps of an `f32`: what two correct GPUs may differ by after a little arithmetic.
const ROUNDING: f64 = 4e-7;

/// Factors near 1, for a [nudge](Job::nudge). They differ, since one common factor cancels in a projection or a ratio.
pub(super) fn rounding_factors(nudge: i8) -> impl FnMut() -> f64 {
    let mut rng = fastrand::Rng::with_seed(nudge.cast_unsigned().into());
    move || 1.0 + f64::from(nudge) * ROUNDING * (2.0 * rng.f64() - 1.0)
}

/// Inputs go by name, since the materials that are made from one shader lay them out differently.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub(crate) size: [u32; 2],
    /// The numbers of each uniform field, by its full name.
    pub(crate) values: BTreeMap<String, Vec<f64>>,
    pub(crate) mesh: Mesh,
    /// Whether the mesh is seen from behind.
    pub(crate) back_faces: bool,
    /// Whether depth is compared. It also tells a discarded pixel from one that is transparent black.
    pub(crate) compares_depth: bool,
    /// How many workgroups a compute stage runs.
    pub(crate) workgroups: [u32; 3],
    pub(crate) textures: BTreeMap<String, Image>,
    /// The samplers that may not filter.
    pub(crate) nearest: BTreeSet<String>,
    pub(crate) buffers: BTreeMap<String, Contents>,
    /// Moves the textures and buffers by a rounding error: up for 1, and down for -1.
    pub(crate) nudge: i8,
    pub(crate) time_limit: Duration,
}

/// What a draw gives back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    /// Each output from a target of 32-bit numbers, or each buffer and texture that a compute stage can write.
    Exact,
    /// The same with floats from 8-bit targets.
    Narrow,
    /// The bits of this many numbers, which an encoded fragment stage writes one draw at a time.
    Encoded(u32),
    /// What a traced program has recorded, if each invocation may make `fuel` iterations. A sparse one draws only
    /// some rows.
    Trace { fuel: u32, as_points: bool, is_sparse: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mesh {
    pub vertices: u32,
    pub instances: u32,
    pub per_instance: bool,
    /// For each input of the vertex stage, a value for each vertex or instance. The values repeat if they run out.
    pub attributes: Vec<Vec<[f64; 4]>>,
}

/// What a texture holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Image {
    File(PathBuf),
    Pattern { size: [u32; 2], seed: u64, tone: Tone },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Tone {
    /// Mid-tones.
    Colour,
    /// From black to white, to get past a threshold.
    Contrast,
    /// Mostly near black, where curves have their toes.
    Dark,
    /// Tangent-space normals.
    Normals,
}

/// What a storage buffer holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub seed: u64,
    /// The type of each word, as an index into [`SCALARS`]. Bytes travel much faster than enums do.
    #[serde(with = "serde_bytes")]
    scalars: Vec<u8>,
}

pub(super) const SCALARS: [Scalar; 3] = [Scalar::F32, Scalar::I32, Scalar::U32];

impl Contents {
    pub fn new(scalars: &[Scalar]) -> Self {
        let index = |scalar| SCALARS.iter().position(|known| known == scalar).unwrap_or(0) as u8;
        Self { seed: 0, scalars: scalars.iter().map(index).collect() }
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> + Clone {
        self.scalars.iter().map(|&index| SCALARS[usize::from(index) % SCALARS.len()])
    }
}
