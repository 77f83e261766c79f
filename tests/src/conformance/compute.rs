//! Compute shaders and storage, which the GL backends refuse.

use super::*;
use bytemuck::bytes_of;

pub fn kernel(rig: &mut Rig<'_>, entry: &'static str) -> Result<Option<ComputePipeline>> {
    let pipeline = rig.create_compute_pipeline(ComputePipelineDesc::new(wgsl::storage::shader()).entry_point(entry));
    granted(rig.has(Feature::Compute), pipeline)
}

pub fn stored(words: &[u32]) -> BufferDesc {
    BufferDesc::new("stored", 4 * words.len() as u64).storage()
}

pub fn storage_group() -> GroupDesc {
    GroupDesc::new(&wgsl::storage::shader(), 1)
}

/// A pass that is ready to dispatch `multiply_add` on `numbers`.
pub fn multiplying(
    rig: &mut Rig<'_>,
    kernel: ComputePipeline,
    numbers: BufferRange,
    factor: u32,
) -> Result<ComputePass> {
    let (group, mut pass) = (rig.create_group(storage_group().buffer(1, numbers))?, rig.compute_pass("multiply")?);
    pass.set_pipeline(kernel);
    pass.set_group(1, group);
    pass.set_uniform_bytes(FIRST_UNIFORM, bytes_of(&factor));
    pass.set_uniform_bytes(Place::Immediates, bytes_of(&0u32));
    Ok(pass)
}

pub async fn each_dispatch_sees_the_one_before(rig: &mut Rig<'_>) -> Result<()> {
    let Some(kernel) = kernel(rig, "multiply_add")? else { return Ok(()) };
    let words: Vec<u32> = (0..75).collect();
    let buffer = rig.create_buffer_with(stored(&words), &words)?;
    let mut pass = multiplying(rig, kernel, buffer.range(256..256 + 4 * 9), 3)?;
    for addend in [1u32, 20] {
        pass.set_uniform_bytes(Place::Immediates, bytes_of(&addend));
        pass.dispatch(3, 1, 1);
    }
    pass.dispatch(0, 1, 1);
    rig.submit([pass])?;
    let changed = |word: u32| if (64..73).contains(&word) { (word * 3 + 1) * 3 + 20 } else { word };
    equal(rig.words(buffer).await?, words.into_iter().map(changed).collect())
}

pub async fn a_workgroup_shares_memory_that_starts_as_zeros(rig: &mut Rig<'_>) -> Result<()> {
    let Some(kernel) = kernel(rig, "reverse_eights")? else { return Ok(()) };
    let words: Vec<u32> = (100..164).collect();
    let (source, numbers) = (rig.create_buffer_with(stored(&words), &words)?, rig.create_buffer(stored(&words))?);
    let group = rig.create_group(storage_group().buffer(0, source).buffer(1, numbers))?;
    let mut pass = rig.compute_pass("reverse")?;
    pass.set_pipeline(kernel);
    pass.set_group(1, group);
    pass.dispatch(8, 1, 1);
    rig.submit([pass])?;
    equal(rig.words(numbers).await?, words.chunks(8).flat_map(|eight| eight.iter().rev()).copied().collect())
}

/// WGSL lets such a write land anywhere in its own buffer, or nowhere.
pub async fn a_write_past_the_end_reaches_no_other_buffer(rig: &mut Rig<'_>) -> Result<()> {
    let Some(kernel) = kernel(rig, "write_far")? else { return Ok(()) };
    let (own, next) = (rig.create_buffer(stored(&[0; 4]))?, rig.create_buffer(stored(&[0; 1024]))?);
    for index in [4, 64, 256, 1 << 28, u32::MAX] {
        let mut pass = multiplying(rig, kernel, own.into(), index)?;
        pass.dispatch(1, 1, 1);
        rig.submit([pass])?;
    }
    equal(rig.words(next).await?, vec![0; 1024])
}

pub async fn storage_textures_build_a_pyramid_that_a_pass_samples(rig: &mut Rig<'_>) -> Result<()> {
    let (Some(paint), Some(halve)) = (kernel(rig, "paint")?, kernel(rig, "halve")?) else { return Ok(()) };
    let texture = rig.create_texture(TextureDesc::new("pyramid", RGBA, 10, 6).levels(2).storage())?;
    let first = rig.create_group(storage_group().texture(3, texture.levels(0..1)))?;
    let second = rig.create_group(storage_group().texture(3, texture.levels(1..2)).texture(4, texture.levels(0..1)))?;
    let mut pass = rig.compute_pass("pyramid")?;
    for (kernel, group, [x, y]) in [(paint, first, [10, 6]), (halve, second, [5, 2])] {
        pass.set_pipeline(kernel);
        pass.set_group(1, group);
        pass.dispatch(x, y, 1);
    }
    rig.submit([pass])?;
    let nearest = rig.sampler(Filter::Nearest)?;
    rig.look("sample_2d", texture, &[nearest], Sweep::unit([5, 3])).await?.expect(|x, y| match y {
        2 => Vec4::ZERO,
        _ => (centre(x, y) / 5.0, 0.4, 0.6).into(),
    })
}

pub async fn a_draw_reads_and_writes_storage(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline =
        rig.create_pipeline(PipelineDesc::new(wgsl::storage::shader()).topology(Topology::Points).target(RGBA));
    let Some(pipeline) = granted(rig.has(Feature::Storage), pipeline)? else { return Ok(()) };
    let shades = [40, 200, 90, 130, 77, 60, 180, 111];
    let (source, count) = (rig.create_buffer_with(stored(&shades), &shades)?, rig.create_buffer(stored(&[0]))?);
    let group = rig.create_group(storage_group().buffer(0, source).buffer(2, count))?;
    let draw = |pass: &mut Pass| {
        pass.set_pipeline(pipeline);
        pass.set_group(1, group);
        pass.draw(0..7);
    };
    let expected = |x, _| if x < 7 { Vec4::splat(shades[x as usize] as f32 / 255.0) } else { GROUND };
    rig.draw_with([8, 1], None, draw).await?.expect(expected)?;
    equal(rig.words(count).await?, vec![7])
}

pub async fn a_range_is_copied_between_buffers(rig: &mut Rig<'_>) -> Result<()> {
    let words = [1, 2, 3, 4, 5];
    let from = rig.create_buffer_with(stored(&words), &words);
    let Some(from) = granted(rig.has(Feature::Storage), from)? else { return Ok(()) };
    let to = rig.create_buffer(stored(&words))?;
    rig.submit([Work::copy_buffer(from.range(4..12), to.at(8))])?;
    rig.write(from, &[9u32; 5])?;
    equal(rig.words(to.at(4)).await?, vec![0, 2, 3, 0])
}
