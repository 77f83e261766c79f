//! Indices, the base vertex, instances, and the numbers that a shader sees for them. Vertex `n` is a point in column `n`.

use super::*;
use std::ops::Range;

pub fn top_row(rig: &mut Rig<'_>) -> Result<Buffer, Error> {
    rig.create_vertices("top row", &(0..SIZE[0]).map(|x| vertex(centre(x, 0), tone(x))).collect::<Vec<_>>())
}

/// What the entry point `numbered` draws for these vertices and instances.
pub fn numbered(draws: &[(&[u32], Range<u32>)]) -> impl Fn(u32, u32) -> Vec4 {
    |x, y| {
        let is_drawn = draws.iter().any(|(vertices, instances)| vertices.contains(&x) && instances.contains(&y));
        if is_drawn { vec4(tone(x).x, x as f32 / 25.5, y as f32 / 25.5, tone(x).w) } else { GROUND }
    }
}

pub async fn the_vertex_and_instance_index_count_from_the_first(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, vertices) = (rig.create_pipeline(points("numbered"))?, top_row(rig)?);
    let draw = |pass: &mut Pass| {
        pass.set_vertices(0, vertices);
        pass.draw_instanced(3..6, 2..5);
        pass.draw(9..11);
        pass.draw_instanced(12..14, 7..7);
        pass.draw(15..15);
        pass.draw_instanced(20..21, 10..11);
    };
    rig.draw(pipeline, draw).await?.expect(numbered(&[(&[3, 4, 5], 2..5), (&[9, 10], 0..1), (&[20], 10..11)]))
}

pub async fn the_base_vertex_is_added_to_indices_of_either_width(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, vertices) = (rig.create_pipeline(points("numbered"))?, top_row(rig)?);
    let narrow = [19u16, 7, 4, 12, 5];
    for indices in [rig.create_indices("narrow", &narrow)?, rig.create_indices("wide", &narrow.map(u32::from))?] {
        let draw = |pass: &mut Pass| {
            pass.set_vertices(0, vertices);
            pass.set_indices(indices);
            pass.draw_indexed(0..5);
            pass.draw_indexed_instanced(1..4, 6, 2..4);
            pass.draw_indexed_instanced(2..5, -3, 5..6);
        };
        let draws: [(&[u32], _); 3] = [(&[19, 7, 4, 12, 5], 0..1), (&[13, 10, 18], 2..4), (&[1, 9, 2], 5..6)];
        rig.draw(pipeline, draw).await?.expect(numbered(&draws))?;
    }
    Ok(())
}

pub async fn wide_indices_reach_past_65535(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, chosen) = (rig.create_pipeline(points("plain"))?, [70_001u32, 3, 65_535, 65_536, 140_000]);
    let vertices = rig.create_buffer(BufferDesc::new("many", 24 * 140_001).vertices())?;
    for (index, x) in chosen.into_iter().zip(0..) {
        rig.write(vertices.at(24 * u64::from(index)), &[vertex(centre(x, 2), tone(x))])?;
    }
    let indices = rig.create_indices("wide", &chosen)?;
    let draw = |pass: &mut Pass| {
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.draw_indexed(0..5);
    };
    rig.draw(pipeline, draw).await?.expect(|x, y| if x < 5 && y == 2 { tone(x) } else { GROUND })
}

pub async fn one_narrow_index_can_be_rewritten(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, vertices) = (rig.create_pipeline(points("numbered"))?, top_row(rig)?);
    let (indices, mut expected) = (rig.create_indices("changing", &[1u16, 2, 3])?, [1, 2, 3]);
    for (at, index) in [(1, 9u16), (2, 20), (0, 14)] {
        rig.write(indices.at(2 * at as u64), &[index])?;
        expected[at] = index.into();
        let draw = |pass: &mut Pass| {
            pass.set_vertices(0, vertices);
            pass.set_indices(indices);
            pass.draw_indexed(0..3);
        };
        rig.draw(pipeline, draw).await?.expect(numbered(&[(&expected, 0..1)]))?;
    }
    Ok(())
}

pub async fn a_stream_steps_once_for_each_instance(rig: &mut Rig<'_>) -> Result<()> {
    let places = VertexLayout::new(24).attribute(0, VertexFormat::Float32x2, 0);
    let colors = VertexLayout::new(4).attribute(1, VertexFormat::Unorm8x4, 0);
    let by_instance =
        rig.create_pipeline(points("numbered").stream(places.clone()).stream(colors.clone().per_instance()))?;
    let by_vertex = rig.create_pipeline(points("numbered").stream(places).stream(colors))?;
    let texels = Texels::new([SIZE[0], 1, 1], 0);
    let (places, colors) = (top_row(rig)?, rig.create_vertices("colors", &texels.bytes())?);
    let indices = rig.create_indices("indices", &[0u16, 2])?;
    let draw = |pass: &mut Pass| {
        pass.set_vertices(0, places);
        pass.set_vertices(1, colors);
        pass.set_indices(indices);
        pass.draw_instanced(1..3, 0..3);
        pass.draw_indexed_instanced(0..2, 5, 4..7);
        // The divisor must not outlive its pipeline.
        pass.set_pipeline(by_vertex);
        pass.draw_instanced(10..13, 8..10);
    };
    let shape = numbered(&[(&[1, 2], 0..3), (&[5, 7], 4..7), (&[10, 11, 12], 8..10)]);
    rig.draw(by_instance, draw).await?.expect(|x, y| {
        let (numbers, color) = (shape(x, y), texels.at(if x < 10 { y } else { x }, 0));
        if numbers == GROUND { GROUND } else { vec4(color.x, numbers.y, numbers.z, color.w) }
    })
}
