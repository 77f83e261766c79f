//! Vertex formats, streams, and buffers that change in every frame.

use super::*;
use half::f16;
use reflect::Scalar;

/// The bytes of one number, and its value to a shader. Integers stay within what ES 2 holds exactly.
fn number(component: Component, seed: u32) -> (Vec<u8>, f32) {
    let (size, part) = (component.size() as usize, tone(seed).x);
    let largest = ((1u32 << (8 * size).min(22)) - 1) as f32;
    let (unsigned, signed) = ((part * largest).round(), ((part - 0.5) * largest).round());
    let stored = |value: f32| (value as i32).to_le_bytes()[..size].to_vec();
    match component {
        Component::Uint8 | Component::Uint16 | Component::Uint32 => (stored(unsigned), unsigned),
        Component::Sint8 | Component::Sint16 | Component::Sint32 => (stored(signed), signed),
        Component::Unorm8 | Component::Unorm16 => (stored(unsigned), unsigned / largest),
        Component::Snorm8 | Component::Snorm16 => (stored(signed), signed / (largest / 2.0).floor()),
        Component::Float16 => (f16::from_f32(part - 0.5).to_le_bytes().to_vec(), part - 0.5),
        Component::Float32 => ((part - 0.5).to_le_bytes().to_vec(), part - 0.5),
        other => unreachable!("no test has {other:?}"),
    }
}

pub async fn every_format_reaches_the_shader(rig: &mut Rig<'_>) -> Result<()> {
    type Seen = fn(f32) -> f32;
    let kinds: [(_, _, Seen); 3] = [
        (Scalar::F32, "floats", |value| value * 0.4 + 0.5),
        (Scalar::U32, "uints", |value| value % 61.0 / 64.0),
        (Scalar::I32, "sints", |value| (value % 31.0 + 32.0) / 64.0),
    ];
    for (scalar, entry, shown) in kinds {
        let formats: Vec<_> =
            VertexFormat::ALL.iter().filter(|format| format.components().0.scalar() == scalar).collect();
        for some in formats.chunks(4) {
            let (mut layout, mut bytes, mut expected) = (VertexLayout::new(64), [[0u8; 64]; 4], [Vec4::W; 4]);
            for (at, &&format) in some.iter().cycle().take(4).enumerate() {
                layout = layout.attribute(at as u32, format, 16 * at as u32);
                let (component, count) = format.components();
                for index in 0..count as usize {
                    let (stored, value) = number(component, (4 * at + index) as u32);
                    bytes[at][16 * at + index * stored.len()..][..stored.len()].copy_from_slice(&stored);
                    expected[at][index] = value;
                }
            }
            let desc = PipelineDesc::new(wgsl::attributes::shader()).vertex(entry).topology(Topology::Points);
            let pipeline = rig.create_pipeline(desc.stream(layout).target(RGBA))?;
            let vertices = rig.create_vertices("attributes", &bytes)?;
            let draw = |pass: &mut Pass| {
                pass.set_pipeline(pipeline);
                pass.set_vertices(0, vertices);
                pass.draw(0..4);
            };
            let picture = rig.draw_with([4, 1], None, draw).await?;
            picture.expect(|x, _| expected[x as usize].map(shown)).context(format!("{some:?}"))?;
        }
    }
    Ok(())
}

pub async fn streams_share_a_buffer_at_their_own_offsets(rig: &mut Rig<'_>) -> Result<()> {
    let colors = VertexLayout::new(20).attribute(1, VertexFormat::Float32x4, 4);
    let unread = VertexLayout::new(4).attribute(5, VertexFormat::Float32, 0);
    let places = VertexLayout::new(8).attribute(0, VertexFormat::Float32x2, 0);
    let pipeline = rig.create_pipeline(points("plain").stream(colors).stream(unread).stream(places))?;
    let buffer = rig.create_buffer(BufferDesc::new("shared", 200).vertices())?;
    rig.write(buffer.at(12), &[0, 1, 2, 3].map(|x| clip(centre(x, 4), SIZE)))?;
    // The last colour ends with the buffer.
    for at in 0..3 {
        rig.write(buffer.at(144 + 20 * u64::from(at)), &[tone(at)])?;
    }
    let draw = |pass: &mut Pass| {
        pass.set_vertices(0, buffer.at(140));
        pass.set_vertices(2, buffer.range(12..28));
        pass.draw(0..2);
        pass.set_vertices(2, buffer.at(20));
        pass.draw(2..3);
    };
    let dots = [(0, 0), (1, 1), (3, 2)].map(|(x, color)| (Rect::new(x, 4, 1, 1), tone(color)));
    rig.draw(pipeline, draw).await?.expect(painted(&dots))
}

pub async fn the_last_vertex_may_be_shorter_than_its_stride(rig: &mut Rig<'_>) -> Result<()> {
    const STRIDE: u32 = 200;
    let layout = VertexLayout::new(STRIDE).attribute(0, VertexFormat::Float32x2, 0);
    let pipeline = rig.create_pipeline(points("plain").stream(layout.attribute(1, VertexFormat::Float32x4, 8)))?;
    for count in [1, 3] {
        let buffer = rig.create_buffer(BufferDesc::new("short", (STRIDE * (count - 1) + 24).into()).vertices())?;
        for x in 0..count {
            rig.write(buffer.at((STRIDE * x).into()), &[vertex(centre(x, 2), tone(x))])?;
        }
        let draw = |pass: &mut Pass| {
            pass.set_vertices(0, buffer);
            pass.draw(0..count);
        };
        rig.draw(pipeline, draw).await?.expect(|x, y| if x < count && y == 2 { tone(x) } else { GROUND })?;
    }
    Ok(())
}

pub async fn each_frame_draws_what_was_written_for_it(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, target) = (rig.create_pipeline(points("plain"))?, rig.target(SIZE)?);
    let buffer = rig.create_buffer(BufferDesc::new("streamed", 48).vertices().dynamic())?;
    rig.run(over_ground(target), |_| {})?;
    for x in 0..SIZE[0] {
        // Every other frame keeps the second vertex of the last.
        let vertices = [vertex(centre(x, 1), tone(x)), vertex(centre(x, 3), tone(x))];
        rig.write(buffer, &vertices[..2 - x as usize % 2])?;
        rig.run(over_ground(target).keep(), |pass| {
            pass.set_pipeline(pipeline);
            pass.set_vertices(0, buffer);
            pass.draw(0..2);
        })?;
    }
    rig.picture(target).await?.expect(|x, y| if y == 1 || (y == 3 && x % 2 == 0) { tone(x) } else { GROUND })
}

pub async fn a_new_buffer_is_zeros_and_outlives_its_handle(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, target) = (rig.create_pipeline(points("plain"))?, rig.target(SIZE)?);
    let dirty = rig.create_vertices("dirty", &[0.7f32; 6])?;
    rig.destroy(dirty)?;
    let zeros = rig.create_buffer(BufferDesc::new("zeros", 24).vertices())?;
    rig.run(over_ground(target), |pass| {
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, zeros);
        pass.draw(0..1);
    })?;
    rig.destroy(zeros)?;
    rig.destroy(pipeline)?;
    rig.create_vertices("in its place", &[0.7f32; 6])?;
    rig.picture(target).await?.expect(painted(&[(Rect::new(10, 5, 1, 1), Vec4::ZERO)]))
}
