//! Everything that one draw takes besides its shaders, as plain data that can go to another process.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub(crate) size: [u32; 2],
    /// The numbers of each uniform field, by its full name.
    pub(crate) values: BTreeMap<String, Vec<f64>>,
    pub(crate) mesh: Mesh,
    /// By index into the material's bindings.
    pub(crate) textures: BTreeMap<u32, Image>,
    /// Seeds the contents of storage buffers.
    pub(crate) seed: u64,
    /// Asks where the float outputs are NaN or infinite, in place of their colours.
    pub(crate) find_non_finite: bool,
    pub(crate) time_limit: Duration,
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
    Pattern { size: [u32; 2], mipmaps: bool, seed: u64, tone: Tone },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Tone {
    /// Mid-tones.
    Colour,
    /// From black to white, to get past a threshold.
    Contrast,
    /// Tangent-space normals.
    Normals,
}
