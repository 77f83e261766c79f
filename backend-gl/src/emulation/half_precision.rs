//! Pipelines on a GPU whose fragment stages have 16-bit floats, which a program has accepted by name.
//!
//! The compiler has judged each fragment stage. This refuses those that cannot work, and has the vertex stage compute
//! the texture coordinates that it can: a varying that is sampled at directly can keep its 32 bits.

use super::frag_coord::MAIN;
use crate::api::{Gl, HalfFloats};
use std::fmt::Write;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_shader_types::glsl::{Glsl, HALF_EDGE, HalfPrecision, InputLimit, TO_GL_CLIP_SPACE};

/// Declarations can follow this line.
const PRECISION: &str = "precision highp int;\n";
/// Where a texture's edge is no power of two, its reciprocal is rounded too. Up to here that misses no texel.
const ODD_EDGE: u32 = 680;
/// The driver has uniforms of its own in the vertex stage.
const RESERVED_ROWS: u32 = 4;

/// Edits the vertex and fragment source of a pipeline. No other edit of the second may come first.
pub(crate) fn adapt(gl: &Gl, floats: HalfFloats, glsl: [&Glsl; 2], sources: [&mut String; 2]) -> BackendResult {
    let Some(half) = &glsl[1].half_precision else {
        let why = "its material is too old to say whether it works with this GPU's 16-bit floats; compile it again";
        return Err(BackendError::Unsupported(why.to_owned()));
    };
    if let Some(refusal) = &half.refusal {
        return Err(BackendError::Unsupported(refusal.clone()));
    }
    if half.coordinates.is_empty() {
        return Ok(());
    }
    let shared_rows = if half.uniforms.is_empty() { 0 } else { glsl[1].uniform_rows };
    let has_rows =
        glsl[0].uniform_rows + shared_rows + RESERVED_ROWS <= gl.calls.get_u32(glow::MAX_VERTEX_UNIFORM_VECTORS);
    let free_rows = if has_rows { gl.abilities.varying_rows.saturating_sub(glsl[0].varying_rows) } else { 0 };
    move_coordinates(half, floats, 2 * free_rows as usize, sources);
    Ok(())
}

/// Gives up to `room` distinct coordinates a varying each.
fn move_coordinates(half: &HalfPrecision, floats: HalfFloats, room: usize, [vertex, fragment]: [&mut String; 2]) {
    let (mut values, mut edited, mut copied) = (Vec::new(), String::new(), 0);
    for coordinate in &half.coordinates {
        let (start, end) = (coordinate.start as usize, coordinate.end as usize);
        let Some((before, computed)) = fragment.get(copied..start).zip(fragment.get(start..end)) else { continue };
        if values.len() + coordinate.values.iter().filter(|value| !values.contains(value)).count() > room {
            log::warn!("the vertex stage has no rows left, so `{computed}` is computed with 16-bit floats");
            continue;
        }
        edited.extend([before, "("]);
        // A driver folds the conditions away as it unrolls the loop.
        for (tap, value) in coordinate.values.iter().enumerate() {
            let index = values.iter().position(|&known| known == value).unwrap_or(values.len());
            if index == values.len() {
                values.push(value);
            }
            _ = match coordinate.conditions.get(tap) {
                Some(condition) => write!(edited, "{condition} ? tc_coordinate{index} : "),
                None => write!(edited, "tc_coordinate{index})"),
            };
        }
        copied = end;
    }
    if values.is_empty() {
        return;
    }
    edited += &fragment[copied..];
    let (mut varyings, mut assignments) = (String::new(), String::new());
    for (index, value) in values.into_iter().enumerate() {
        _ = writeln!(varyings, "varying vec2 tc_coordinate{index};");
        _ = write!(assignments, "tc_coordinate{index} = {value};\n    ");
    }
    *fragment = edited.replacen(PRECISION, &format!("{PRECISION}{varyings}"), 1);
    let uniforms: String = half.uniforms.iter().map(|it| format!("uniform {} {it};\n", floats.qualifier())).collect();
    let declared = vertex.replacen(MAIN, &format!("{uniforms}{varyings}{MAIN}"), 1);
    *vertex = declared.replacen(TO_GL_CLIP_SPACE, &format!("{assignments}{TO_GL_CLIP_SPACE}"), 1);
}

/// The refusal of a draw whose uniform `name` has a `value` that is beyond one of [`HalfPrecision::limits`].
pub(crate) fn beyond_limit(value: f64, name: &str, limit: &InputLimit) -> BackendError {
    let [value, low, high] = [value, limit.low, limit.high].map(|number| number as i64);
    BackendError::Unsupported(format!(
        "a value of {value} in `{name}` could make integers too large for this GPU's 16-bit floats, which allow {low} \
         to {high} there; keep to that, or do the arithmetic in the vertex stage"
    ))
}

/// Refuses a target in which a stage that counts pixels could not tell them apart.
pub(crate) fn check_target([width, height]: [u32; 2]) -> BackendResult {
    if width.max(height) <= HALF_EDGE {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "it counts pixels by `@builtin(position)`, which this GPU's 16-bit floats hold up to {HALF_EDGE}, and the \
         target is {width} by {height}; draw to a smaller one, or use a varying"
    )))
}

/// Refuses an image in which a fragment stage could not find single texels.
pub(crate) fn check_texels([width, height]: [u32; 2]) -> BackendResult {
    let fits = |edge: u32| edge <= if edge.is_power_of_two() { HALF_EDGE } else { ODD_EDGE };
    if fits(width) && fits(height) {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "it reads single texels of an image of {width} by {height}, and this GPU's 16-bit floats find them in an edge \
         of up to {ODD_EDGE}, or of {HALF_EDGE}; use a smaller texture, or `textureSample` on a plain 2D one"
    )))
}

/// Refuses a size that a fragment stage would compute wrong integers or coordinates from.
pub(crate) fn check_size(size: &[u32], most: u32) -> BackendResult {
    let Some(edge) = size.iter().find(|&&edge| edge > most) else { return Ok(()) };
    Err(BackendError::Unsupported(format!(
        "it computes with the size of an image whose edge is {edge}, and this GPU's 16-bit floats allow {most}; use \
         a smaller texture"
    )))
}
