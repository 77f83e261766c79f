//! Draws and dispatches whose counts lie in a buffer.

use super::compute::{kernel, multiplying, stored};
use super::indices::{numbered, top_row};
use super::*;

fn arguments(rig: &mut Rig<'_>, words: &[u32]) -> Result<Option<Buffer>> {
    let buffer = rig.create_buffer_with(stored(words).indirect(), words);
    granted(rig.has(Feature::Indirect), buffer)
}

pub async fn draws_take_all_their_numbers_from_the_buffer(rig: &mut Rig<'_>) -> Result<()> {
    let plain: &[u32] = &[99, 2, 1, 3, 0, 1, 2, 9, 4];
    let indexed: &[u32] = &[2, 1, 1, -2i32 as u32, 7, 1, 2, 0, 5, 9];
    let Some(buffer) = arguments(rig, &[plain, indexed].concat())? else { return Ok(()) };
    let (pipeline, vertices) = (rig.create_pipeline(points("numbered"))?, top_row(rig)?);
    let indices = rig.create_indices("indices", &[12u16, 3, 18])?;
    let past_its_range = |pass: &mut Pass| {
        pass.set_vertices(0, vertices);
        pass.draw_indirect(buffer.range(4..20), 2);
    };
    let refusal = rig.draw(pipeline, past_its_range).await.err().context("it read past its range")?.to_string();
    ensure!(refusal.contains("the arguments would end at 36, past its 20"), refusal);
    let draw = |pass: &mut Pass| {
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.draw_indirect(buffer.at(4), 2);
        pass.draw_indexed_indirect(buffer.at(36), 2);
    };
    rig.draw(pipeline, draw).await?.expect(numbered(&[(&[3, 4], 0..1), (&[9], 4..6), (&[1, 16], 7..8), (&[17], 9..11)]))
}

pub async fn a_compute_pass_writes_the_arguments_of_later_work(rig: &mut Rig<'_>) -> Result<()> {
    // Doubled: a draw of four vertices from the sixth, twice; and a dispatch of two workgroups, four times over.
    let Some(buffer) = arguments(rig, &[2, 1, 3, 0, 1, 1, 1])? else { return Ok(()) };
    let kernel = kernel(rig, "multiply_add")?.context("indirect work comes with compute")?;
    let (pipeline, vertices, target) = (rig.create_pipeline(points("numbered"))?, top_row(rig)?, rig.target(SIZE)?);
    let numbers = rig.create_buffer_with(stored(&[5; 10]), &[5u32; 10])?;
    let mut doubling = multiplying(rig, kernel, buffer.into(), 2)?;
    doubling.dispatch(2, 1, 1);
    let mut zeroing = multiplying(rig, kernel, numbers.into(), 0)?;
    zeroing.dispatch_indirect(buffer.at(16));
    let mut drawing = rig.pass(over_ground(target))?;
    drawing.set_pipeline(pipeline);
    drawing.set_vertices(0, vertices);
    drawing.draw_indirect(buffer, 1);
    rig.submit::<Work>([doubling.into(), zeroing.into(), drawing.into()])?;
    equal(rig.words(numbers).await?, vec![0, 0, 0, 0, 0, 0, 0, 0, 5, 5])?;
    rig.picture(target).await?.expect(numbered(&[(&[6, 7, 8, 9], 0..2)]))
}

/// Such a draw may be dropped or may read zeros, which all land on one pixel.
pub async fn numbers_past_the_end_of_a_buffer_do_no_harm(rig: &mut Rig<'_>) -> Result<()> {
    let plain: &[u32] = &[3, 1, 1 << 27, 0];
    let indexed: &[u32] = &[3, 1, 1 << 29, 0, 0, 3, 1, 0, 1 << 27, 0];
    let Some(buffer) = arguments(rig, &[plain, indexed].concat())? else { return Ok(()) };
    let (pipeline, vertices) = (rig.create_pipeline(points("plain"))?, top_row(rig)?);
    let indices = rig.create_indices("indices", &[0u16, 1, 2])?;
    let draw = |pass: &mut Pass| {
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.draw_indirect(buffer, 1);
        pass.draw_indexed_indirect(buffer.at(16), 2);
        pass.draw(0..SIZE[0]);
    };
    let picture = rig.draw(pipeline, draw).await?;
    picture.expect(|x, y| match (x, y) {
        (_, 0) => tone(x),
        (10, 5) => picture.at(x, y),
        _ => GROUND,
    })
}

/// WebGPU's default limit is ours on every device.
pub async fn a_dispatch_of_too_many_workgroups_does_nothing(rig: &mut Rig<'_>) -> Result<()> {
    let counts = [[65_536, 1, 1], [1, 1, 1], [1, 65_536, 1], [1, 1, 65_536], [65_535, 1, 1]];
    let Some(buffer) = arguments(rig, counts.as_flattened())? else { return Ok(()) };
    let kernel = kernel(rig, "multiply_add")?.context("indirect work comes with compute")?;
    let numbers = rig.create_buffer_with(stored(&[5; 6]), &[5u32; 6])?;
    let mut pass = multiplying(rig, kernel, numbers.into(), 2)?;
    pass.set_uniform_bytes(Place::Immediates, &1u32.to_le_bytes());
    pass.dispatch(1, 1, 1);
    for at in 0..counts.len() as u64 {
        pass.dispatch_indirect(buffer.at(12 * at));
    }
    pass.dispatch(1, 1, 1);
    rig.submit([pass])?;
    equal(rig.words(numbers).await?, vec![95, 95, 95, 95, 11, 11])
}
