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
pub use outdoors::Outdoors;
use tercet_shaders::sky::SkyDesc;

pub const SCENES: &[Entry] = &[
    Entry { name: "oil-slick", create: oil_slick::create },
    Entry { name: "water", create: water::create },
    Entry { name: "outline", create: outline::create },
    Entry {
        name: "sky",
        create: |device, targets| {
            Ok(Box::new(Outdoors::sky(device, targets, SkyDesc::new().noise_edge(relief::tune("ne", 128.0) as u32))?))
        },
    },
    Entry {
        name: "forest",
        create: |device, targets| {
            Ok(Box::new(Outdoors::forest(
                device,
                targets,
                SkyDesc::new().noise_edge(relief::tune("ne", 128.0) as u32),
            )?))
        },
    },
];
