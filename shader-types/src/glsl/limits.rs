//! Ranges of its inputs on which a GLSL 100 stage relies, and which the backend checks before it draws.

use super::UniformSource;
use crate::Scalar;
use serde::{Deserialize, Serialize};

/// Every number of `input` lies between `low` and `high`, both included. A NaN does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputLimit {
    pub input: Input,
    pub low: f64,
    pub high: f64,
}

impl InputLimit {
    pub fn allows(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// A value that the backend can see before a draw.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// The words at these byte offsets.
    Uniform {
        source: UniformSource,
        scalar: Scalar,
        offsets: Vec<u32>,
    },
    /// The first `components` of the attribute at this `@location`, for every vertex or instance.
    Attribute {
        location: u32,
        components: u32,
    },
    VertexIndex,
    InstanceIndex,
}
