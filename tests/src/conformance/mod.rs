//! The conformance suite: one file for each feature, each case checked against values worked out on the CPU.
//!
//! A case runs on every device. Where `Caps` says that a feature is absent, it checks the refusal instead, with
//! `granted`; what it uses without that, every device must have.

mod blending;
mod compressed;
mod compute;
mod conventions;
mod copies;
mod depth;
mod depth_precision;
mod edges;
mod immediates;
mod indices;
mod indirect;
mod list;
mod mipmaps;
mod misuse;
mod multisampling;
mod readback;
mod rig;
mod samplers;
mod shadows;
mod shapes;
mod stencil;
mod targets;
mod textures;
mod tools;
mod topology;
mod uniforms;
mod vertices;
mod viewports;

use crate::drawing::*;
use crate::texels::*;
use crate::{Picture, wgsl};
use anyhow::{Context, Result, ensure};
use rig::*;
use std::fmt::Debug;
use std::pin::Pin;
use tercet::glam::{UVec3, Vec2, Vec4, Vec4Swizzles, vec2, vec4};
use tercet::*;

/// How far a filtered colour may be off, in steps of 255. GPUs round the weights to eight bits, and then the result.
const FILTERED: u8 = 2;

/// Lets the device get on between two polls. In a browser it must return to the event loop.
pub type Pause = fn() -> Pin<Box<dyn Future<Output = ()>>>;

type Running<'a> = Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

/// One check of one feature.
pub struct Case {
    /// Its module and function, as in `stencil::every_operation_has_its_meaning`.
    pub name: &'static str,
    start: for<'a> fn(&'a mut Rig<'_>) -> Running<'a>,
}

impl Case {
    /// Runs it on a device without a window, which may have run others before.
    pub async fn run(&self, device: &mut Device, pause: Pause) -> Result<()> {
        (self.start)(&mut Rig::new(device, pause)).await
    }
}

macro_rules! table {
    ($($module:ident: $($case:ident)*;)*) => {
        &[$($(Case {
            name: concat!(stringify!($module), "::", stringify!($case)),
            start: |rig| Box::pin($module::$case(rig)),
        },)*)*]
    };
}

/// Every case.
pub const CASES: &[Case] = crate::conformance_cases!(table);

/// `assert_eq` without the panic, which would end a browser's whole run.
#[track_caller]
fn equal<T: PartialEq + Debug>(found: T, expected: T) -> Result<()> {
    ensure!(found == expected, "{}: found {found:?}, not {expected:?}", std::panic::Location::caller());
    Ok(())
}

fn passes(compare: Compare, new: f32, stored: f32) -> bool {
    match compare {
        Compare::Never => false,
        Compare::Less => new < stored,
        Compare::Equal => new == stored,
        Compare::LessEqual => new <= stored,
        Compare::Greater => new > stored,
        Compare::NotEqual => new != stored,
        Compare::GreaterEqual => new >= stored,
        Compare::Always => true,
    }
}
