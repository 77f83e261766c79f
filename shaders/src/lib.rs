//! Materials and effects for Tercet. Each is one WGSL source that runs on every backend.
//!
//! A frame is drawn into [`Targets`], by effects that each submit their own passes, in this order:
//! [`Shadows`](geometry::Shadows), [`Lit`](lit::Lit), [`Decals`](decal::Decals), [`Oil`](oil::Oil) and
//! [`Water`](water::Water), [`Outline`](outline::Outline), then the composite. Lengths are metres, Y is up and colours
//! are linear. On a Raspberry Pi 0 to 3 and its like, each effect takes a cheaper form by itself: see [`Quality`].
//!
//! Your own materials can import the WGSL, as in `import tercet_shaders::frame::frame::frame;`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod atmosphere;
mod cache;
pub mod clouds;
pub mod composite;
pub mod culling;
pub mod decal;
mod environment;
mod frame;
pub mod geometry;
mod kernel;
pub mod lit;
pub mod mesh;
pub mod noise;
pub mod oil;
pub mod outline;
#[doc(hidden)]
pub mod parameters;
mod quality;
pub mod sky;
mod surroundings;
mod targets;
mod textures;
mod validate;
pub mod water;

#[allow(dead_code, unused_imports, reason = "the effects use only part of what is generated")]
mod wgsl {
    tercet::include_shaders!();
}

pub use environment::{Environment, EnvironmentMap};
pub use frame::{Camera, Frame, Light, Weather};
pub use kernel::Tier;
pub use quality::Quality;
pub use surroundings::Surroundings;
pub use targets::Targets;
pub use textures::square_texture;
