//! What a GLSL 100 stage is expected to take on old GPUs, once Mesa has compiled it.
//!
//! It is for the usual textures: one level, clamped, and in a format that the GPU reads by itself.

use crate::Profile;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Uniform rows that its constants fill, on a GPU that keeps them there.
    pub constant_rows: u32,
    /// Uniform rows that reading its cubes adds.
    pub cube_rows: u32,
    /// Varying rows that its built-in inputs add, on a driver that counts them.
    pub builtin_rows: u32,
    pub costs: Vec<Cost>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub gpu: Gpu,
    pub instructions: u32,
    pub registers: u32,
    pub obstacle: Option<Obstacle>,
}

/// A GPU under Mesa.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gpu {
    VideoCore4,
    Gc2000,
    Mali400,
    Adreno200,
}

/// Code that a driver cannot compile, however much room is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    TooLarge,
    DivergentLoop,
    DiscardByFlag,
    SelectOfNextValue,
}

impl Estimate {
    pub fn cost(&self, gpu: Gpu) -> Option<Cost> {
        self.costs.iter().copied().find(|cost| cost.gpu == gpu)
    }

    /// Why compiling the stage would end the process, on the driver that calls its GPU `renderer`.
    pub fn crash(&self, renderer: &str, is_vertex: bool) -> Option<&'static str> {
        if renderer.starts_with("FD2") {
            let fits = self.cost(Gpu::Adreno200)?.fits(is_vertex);
            return (!fits).then_some("it is too long for Adreno 200; shorten it, or split it into passes");
        }
        // Arm's own driver writes a hyphen.
        let cost = self.cost(Gpu::Mali400).filter(|_| matches!(renderer, "Mali400" | "Mali450"))?;
        match cost.obstacle {
            Some(obstacle) if obstacle != Obstacle::TooLarge => Some(obstacle.description()),
            // Only the fragment stage's compiler crashes when it runs out of room.
            _ if is_vertex || cost.fits(is_vertex) => None,
            _ => Some("it is too long for Mali-400, or keeps too many values; shorten it, or split it into passes"),
        }
    }
}

impl Cost {
    pub fn fits(self, is_vertex: bool) -> bool {
        let [instructions, registers] = self.gpu.limits(is_vertex).map(|limit| limit.unwrap_or(u32::MAX));
        self.obstacle.is_none() && self.instructions <= instructions && self.registers <= registers
    }
}

impl Gpu {
    pub const ALL: [Self; 4] = [Self::VideoCore4, Self::Gc2000, Self::Mali400, Self::Adreno200];

    pub fn of(profile: Profile) -> Option<Self> {
        match profile {
            Profile::VideoCore4 => Some(Self::VideoCore4),
            Profile::Gc2000 => Some(Self::Gc2000),
            Profile::Mali400 => Some(Self::Mali400),
            Profile::Es2Min | Profile::Es2 | Profile::Es3 => None,
        }
    }

    /// The most instructions and registers that an estimate may have, if there is a limit. Each is the hardware's less
    /// a margin for the estimate's error. Mali's are where its driver starts to give up.
    pub fn limits(self, is_vertex: bool) -> [Option<u32>; 2] {
        match (self, is_vertex) {
            (Self::VideoCore4, _) => [None, Some(64)],
            (Self::Gc2000, _) => [Some(500), Some(60)],
            (Self::Mali400, true) => [Some(320), Some(64)],
            (Self::Mali400, _) => [Some(900), Some(50)],
            (Self::Adreno200, _) => [Some(345), Some(60)],
        }
    }
}

impl Obstacle {
    /// What it is, and the way out.
    pub fn description(self) -> &'static str {
        match self {
            Self::TooLarge => "with its calls inlined and its loops unrolled, it is far too long; shorten it",
            Self::DivergentLoop => {
                "it has a loop that some vertices leave sooner than others; count by a constant or a uniform"
            }
            Self::DiscardByFlag => {
                "whether it discards is settled inside a loop or a long branch; discard after that, by a comparison"
            }
            Self::SelectOfNextValue => {
                "a loop's variable is compared to choose its own next value; use `min`, `max` or arithmetic there"
            }
        }
    }
}
