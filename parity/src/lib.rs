//! Draws on every Tercet backend, compares the pictures and reports.
//!
//! [`Shaders`] checks a folder of WGSL files with inputs that it invents. A [`Scene`] checks what your own code draws:
//!
//! ```no_run
//! use tercet::{Format, PassDesc, TextureDesc};
//! use tercet_parity::{Picture, Scene};
//!
//! Scene::new("garden")
//!     .reference("tests/pictures/garden.png")
//!     .draw(|device| {
//!         let target = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, 160, 90).target())?;
//!         let pass = device.pass(PassDesc::new("garden").color(target))?;
//!         // Draw the scene here.
//!         device.submit([pass])?;
//!         Ok(Picture::read(device, target)?)
//!     })
//!     .assert_match();
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod blame;
mod case;
mod compare;
mod effect;
mod error;
mod flip;
mod folder;
mod measure;
mod picture;
mod platform;
mod reference;
mod report;
mod scene;
pub mod shaders;
mod texels;

pub use case::{Case, Coverage, Line, Listing, Output, Run, Verdict};
pub use compare::{Difference, Tolerance};
pub use effect::{Effect, Finding, Sweep};
pub use error::Error;
pub use folder::Shaders;
pub use picture::Picture;
pub use report::Report;
pub use scene::{Drawn, Scene, on_every_backend};
pub use texels::{TexelKind, Texels};
