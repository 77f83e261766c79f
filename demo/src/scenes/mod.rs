//! Every scene. The first is the default.

mod forest;
mod oil_slick;
mod outdoors;
mod outline;
mod props;
mod relief;
mod sky;
mod stage;
mod water;

use crate::Entry;
use anyhow::{Result, anyhow};
pub use outdoors::Outdoors;
use tercet_shaders::sky::SkyDesc;

const CLOUDS: &str = "ES 2 filters the clouds' noise in the shader, more finely than GPUs do";
const FOREST: &str = "ES 2 filters the clouds' noise in the shader, and cuts leaves out without the visibility buffer";

pub const SCENES: &[Entry] = &[
    Entry { name: "oil-slick", create: oil_slick::create, es2_approximates: None },
    Entry { name: "water", create: water::create, es2_approximates: None },
    Entry { name: "outline", create: outline::create, es2_approximates: None },
    Entry {
        name: "sky",
        create: |device, targets| Ok(Box::new(Outdoors::sky(device, targets, SkyDesc::new())?)),
        es2_approximates: Some(CLOUDS),
    },
    Entry {
        name: "forest",
        create: |device, targets| Ok(Box::new(Outdoors::forest(device, targets, SkyDesc::new())?)),
        es2_approximates: Some(FOREST),
    },
];

impl Entry {
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || SCENES.iter().map(|entry| entry.name).collect::<Vec<_>>().join(", ");
        SCENES.iter().find(|entry| entry.name == name).ok_or_else(|| anyhow!("the scenes are {}", names()))
    }
}
