//! How vertices form primitives, and which vertex a flat varying comes from.

use super::*;

/// Zigzags across the picture, counter-clockwise first. No edge between neighbours passes through a pixel's centre.
fn zigzag(index: u32) -> Vec2 {
    vec2(1.0 + 3.0 * index as f32, if index.is_multiple_of(2) { 1.0 } else { 9.0 })
}

/// The weights of the triangle's corners at a pixel, if it covers it.
fn weights(triangle: [u32; 3], x: u32, y: u32) -> Option<[f32; 3]> {
    let [a, b, c] = triangle.map(|index| zigzag(index) - centre(x, y));
    let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
    let weights = areas.map(|area| area / areas.iter().sum::<f32>());
    weights.iter().all(|&weight| weight > 0.0).then_some(weights)
}

fn shaded(triangles: &[[u32; 3]], shade: impl Fn([u32; 3], [f32; 3]) -> Vec4) -> impl Fn(u32, u32) -> Vec4 {
    move |x, y| triangles.iter().rev().find_map(|&at| Some(shade(at, weights(at, x, y)?))).unwrap_or(GROUND)
}

fn smooth(triangle: [u32; 3], weights: [f32; 3]) -> Vec4 {
    triangle.into_iter().zip(weights).map(|(index, weight)| tone(index) * weight).sum()
}

async fn drawn(
    rig: &mut Rig<'_>,
    desc: PipelineDesc,
    vertices: &[[f32; 6]],
    indices: Option<Buffer>,
) -> Result<Picture> {
    let (pipeline, buffer) = (rig.create_pipeline(desc)?, rig.create_vertices("vertices", vertices)?);
    let indices = indices.map(|indices| rig.buffer_desc(indices).map(|desc| (indices, desc.clone()))).transpose()?;
    rig.draw(pipeline, |pass| {
        pass.set_vertices(0, buffer);
        match indices {
            Some((indices, BufferDesc { size, indices: Some(format), .. })) => {
                pass.set_indices(indices);
                pass.draw_indexed(0..size as u32 / format.size());
            }
            _ => pass.draw(0..vertices.len() as u32),
        }
    })
    .await
}

fn corners(color: impl Fn(u32) -> Vec4) -> Vec<[f32; 6]> {
    (0..7).map(|index| vertex(zigzag(index), color(index))).collect()
}

fn of(topology: Topology) -> PipelineDesc {
    points("plain").topology(topology)
}

const LIST: &[[u32; 3]] = &[[0, 1, 2], [3, 4, 5]];
const STRIP: &[[u32; 3]] = &[[0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 5], [4, 5, 6]];
const RESTARTED: &[[u32; 3]] = &[[0, 1, 2], [4, 5, 6]];

pub async fn a_point_is_one_pixel(rig: &mut Rig<'_>) -> Result<()> {
    let dots = [(0, 0), (20, 1), (7, 10)].map(|(x, y)| (Rect::new(x, y, 1, 1), tone(x)));
    let vertices = dots.map(|(dot, color)| vertex(centre(dot.x, dot.y), color));
    drawn(rig, of(Topology::Points), &vertices, None).await?.expect(painted(&dots))
}

/// APIs differ on a line's last pixel, so every end lies outside the picture.
pub async fn lines_come_in_pairs_or_in_strips(rig: &mut Rig<'_>) -> Result<()> {
    let path = [vec2(-2.0, 2.5), vec2(23.0, 2.5), vec2(23.0, -2.0), vec2(4.5, -2.0), vec2(4.5, 13.0)];
    let (vertices, lines) = (path.map(|point| vertex(point, tone(0))), [(row(2), tone(0)), (column(4), tone(0))]);
    drawn(rig, of(Topology::Lines), &vertices, None).await?.expect(painted(&lines[..1]))?;
    drawn(rig, of(Topology::LineStrip), &vertices, None).await?.expect(painted(&lines))?;
    // Joined, vertex 0 and 4 would cut a corner.
    let indices = rig.create_indices("restarted", &[1, 0, u16::MAX, 4, 3])?;
    drawn(rig, of(Topology::LineStrip), &vertices, Some(indices)).await?.expect(painted(&lines))
}

pub async fn triangles_come_in_threes_or_in_strips_that_face_one_way(rig: &mut Rig<'_>) -> Result<()> {
    drawn(rig, of(Topology::Triangles), &corners(tone), None).await?.expect(shaded(LIST, smooth))?;
    let strip = of(Topology::TriangleStrip).cull(Cull::Back);
    drawn(rig, strip, &corners(tone), None).await?.expect(shaded(STRIP, smooth))
}

pub async fn the_largest_index_restarts_a_strip(rig: &mut Rig<'_>) -> Result<()> {
    let narrow = rig.create_indices("narrow", &[0, 1, 2, u16::MAX, u16::MAX, 4, 5, 6, u16::MAX, 3])?;
    let wide = rig.create_indices("wide", &[0, 1, 2, u32::MAX, 4, 5, 6])?;
    for indices in [narrow, wide] {
        let strip = of(Topology::TriangleStrip).cull(Cull::Back);
        drawn(rig, strip, &corners(tone), Some(indices)).await?.expect(shaded(RESTARTED, smooth))?;
    }
    Ok(())
}

pub async fn a_flat_varying_comes_from_the_first_vertex(rig: &mut Rig<'_>) -> Result<()> {
    let rotated = rig.create_indices("rotated", &[1u16, 2, 0, 6, 4, 5])?;
    let restarted = rig.create_indices("restarted", &[0, 1, 2, u16::MAX, 4, 5, 6])?;
    for (topology, cull, indices, triangles) in [
        (Topology::Triangles, Cull::None, None, LIST),
        (Topology::Triangles, Cull::Back, Some(rotated), &[[1, 2, 0], [6, 4, 5]]),
        (Topology::TriangleStrip, Cull::Back, None, STRIP),
        (Topology::TriangleStrip, Cull::Back, Some(restarted), RESTARTED),
    ] {
        let desc = points("plain_flat").fragment("shade_flat").topology(topology).cull(cull);
        let picture = drawn(rig, desc, &corners(tone), indices).await?;
        picture.expect(shaded(triangles, |[first, ..], _| tone(first))).context(format!("{triangles:?}"))?;
    }
    Ok(())
}
