//! Every scene. The first is the default.

mod oil_slick;
mod outline;
mod props;
mod stage;
mod water;

use crate::Entry;

pub const SCENES: &[Entry] = &[
    Entry { name: "oil-slick", create: oil_slick::create },
    Entry { name: "water", create: water::create },
    Entry { name: "outline", create: outline::create },
];
