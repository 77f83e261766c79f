//! Flat varyings, which GLSL 100 lacks, and which ES 3 takes from a primitive's last vertex.
//!
//! | Step | Does |
//! |---|---|
//! | [`sources::run`] | lists the inputs that they depend on, so that the backend can give each vertex those of the first |
//! | [`halves::run`] | GLSL 100: cuts each 32-bit number into two floats of 16 bits |
//! | [`Pieces`] | GLSL 100: sends each half in a form that interpolation leaves readable |

pub(crate) mod halves;
mod pieces;
pub(crate) mod sources;

pub(super) use pieces::Pieces;

use crate::glsl::tree::{IoBinding, Role, Slot};
use naga::Interpolation;
use tercet_shader_types::Stage;

const LIBRARY: &str = include_str!("flat.glsl");

/// The location of a flat varying. An attribute or a colour may be marked flat too, to no effect.
pub(super) fn location(stage: Stage, role: Role) -> Option<u32> {
    let ((Stage::Vertex, Role::Output(io)) | (Stage::Fragment, Role::Input(io))) = (stage, role) else { return None };
    match io {
        IoBinding { slot: Slot::Location(location), interpolation: Some(Interpolation::Flat), .. } => Some(location),
        _ => None,
    }
}
