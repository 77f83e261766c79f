//! Fills an image whose pictures have borders: the texels that a linear filter meets beyond their edges.
//!
//! For a cube those belong to the neighbouring faces. Any other picture gets its own opposite edges, as if it repeated.

use super::blit::{Blit, Shader};
use super::copy::{copy, copy_to_scratch};
use super::primitives::Transfer;
use crate::objects::{Image, Subimage, TexParams};
use tercet_renderer_core::backend::BackendResult;
use tercet_shader_types::Dimension;

type Vector = [i32; 3];

/// Each face's normal, and the directions in which its texels go right and down.
const FACES: [[Vector; 3]; 6] = [
    [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
    [[-1, 0, 0], [0, 0, 1], [0, -1, 0]],
    [[0, 1, 0], [1, 0, 0], [0, 0, 1]],
    [[0, -1, 0], [1, 0, 0], [0, 0, -1]],
    [[0, 0, 1], [1, 0, 0], [0, -1, 0]],
    [[0, 0, -1], [-1, 0, 0], [0, -1, 0]],
];

/// The eight parts of a border, as steps right and down from the picture.
const PARTS: [[i32; 2]; 8] = [[-1, 0], [1, 0], [0, -1], [0, 1], [-1, -1], [1, -1], [-1, 1], [1, 1]];

/// Copies one level of `from` to one of `to`, with its borders.
pub(crate) fn fill(transfer: &mut Transfer, from: &Image, from_level: u32, to: &Image, level: u32) -> BackendResult {
    if to.shape.dimension != Dimension::Cube {
        let mut layers = 0..to.shape.level_size(level)[2];
        return layers.try_for_each(|layer| fill_tile(transfer, from.slice(from_level, layer), to.slice(level, layer)));
    }
    // ES 2 can read only a plain 2D texture at will.
    let mut faces = Vec::new();
    let copied = (0..6).try_for_each(|face| {
        let source = from.slice(from_level, face);
        let scratch = faces.push_mut(transfer.cache.scratch.borrow(transfer.gl, &source)?);
        copy_to_scratch(transfer, source, scratch.whole())
    });
    let filled = copied.and_then(|()| (0..6).try_for_each(|face| fill_face(transfer, &faces, face, to, level)));
    transfer.cache.scratch.give_back(faces);
    filled
}

fn fill_tile(transfer: &mut Transfer, from: Subimage, to: Subimage) -> BackendResult {
    copy(transfer, from, to)?;
    for steps in PARTS {
        let part = border_part(to, steps);
        let opposite = [0, 1].map(|axis| if steps[axis] < 0 { from.size()[axis] - 1 } else { 0 });
        copy(transfer, from.part(opposite, part.size()), part)?;
    }
    Ok(())
}

fn fill_face(transfer: &mut Transfer, faces: &[Image], face: usize, to: &Image, level: u32) -> BackendResult {
    let to = to.slice(level, face as u32);
    let source = |face: usize| (&faces[face], TexParams::NEAREST);
    let whole = Shader::Copy { level_bias: 0.0, encode_srgb: false, opaque: false };
    transfer.draw(to, &Blit::whole(whole, &[source(face)]))?;
    for steps @ [right, down] in PARTS {
        let part = border_part(to, steps);
        if right == 0 || down == 0 {
            let other = neighbour(face, steps);
            let ends = [-1, 1].map(|end| steps.map(|step| if step == 0 { end } else { step }));
            let [start, end] = ends.map(|corner| corner_on(other, face, corner));
            let shader = Shader::CopyLine { start, end };
            let uv_rect = if right == 0 { [0.0, 0.0, 1.0, 0.0] } else { [0.0, 0.0, 0.0, 1.0] };
            transfer.draw(part, &Blit { shader, sources: &[source(other)], uv_rect })?;
        } else {
            // Only three texels meet at a corner of the cube, and the fourth is their mean.
            let meeting = [face, neighbour(face, [right, 0]), neighbour(face, [0, down])];
            let corners = meeting.map(|other| corner_on(other, face, steps));
            let shader = Shader::MeanOfCorners { corners, raw_srgb: to.image.storage.is_raw_srgb() };
            transfer.draw(part, &Blit::whole(shader, &meeting.map(source)))?;
        }
    }
    Ok(())
}

fn border_part(mut picture: Subimage, [right, down]: [i32; 2]) -> Subimage {
    let rect = &mut picture.rect;
    for (step, start, length) in [(right, &mut rect.x, &mut rect.width), (down, &mut rect.y, &mut rect.height)] {
        if step != 0 {
            *start = if step < 0 { *start - 1 } else { *start + *length };
            *length = 1;
        }
    }
    picture
}

/// The sum of a face's normal, right and down, so many times each.
fn combine(face: usize, times: Vector) -> Vector {
    [0, 1, 2].map(|axis| (0..3).map(|which| FACES[face][which][axis] * times[which]).sum())
}

/// The face beyond one edge of `face`.
fn neighbour(face: usize, [right, down]: [i32; 2]) -> usize {
    let outwards = combine(face, [0, right, down]);
    FACES.iter().position(|[normal, ..]| *normal == outwards).expect("each edge has a face beyond it")
}

/// Whether a corner of `face` is on the right of `other`, and whether it is at its bottom.
fn corner_on(other: usize, face: usize, [right, down]: [i32; 2]) -> [bool; 2] {
    let corner = combine(face, [1, right, down]);
    let [_, along @ ..] = FACES[other];
    along.map(|direction| (0..3).map(|axis| direction[axis] * corner[axis]).sum::<i32>() > 0)
}
