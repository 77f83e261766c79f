//! Filters and wraps, on sizes that ES 2 can tile and on sizes that it cannot.

use super::*;

fn filled(rig: &mut Rig<'_>, format: Format, [width, height]: [u32; 2]) -> Result<(Texture, Texels)> {
    let texels = Texels::new([width, height, 1], 0);
    Ok((rig.create_texture_with(TextureDesc::new("sampled", format, width, height), &texels.bytes())?, texels))
}

pub async fn each_wrap_works_with_each_filter(rig: &mut Rig<'_>) -> Result<()> {
    for size in [[4, 2], [3, 5]] {
        let ((texture, texels), sweep) = (filled(rig, RGBA, size)?, Sweep::tiles(size));
        for filter in [Filter::Nearest, Filter::Linear] {
            for [u, v] in [[Wrap::Clamp, Wrap::Repeat], [Wrap::Repeat, Wrap::Mirror], [Wrap::Mirror, Wrap::Clamp]] {
                let wraps = [u, v, Wrap::Clamp];
                let sampler = rig.create_sampler(SamplerDesc::new("sampler", filter).wraps(wraps))?;
                let picture = rig.look("sample_2d", texture, &[sampler], sweep).await?;
                let expected = |x, y| texels.sample(sweep.at(x, y), filter, wraps);
                picture.expect_within(FILTERED, expected).context(format!("{size:?}, {filter:?}, {wraps:?}"))?;
            }
        }
    }
    Ok(())
}

pub async fn shrinking_and_growing_have_their_own_filters(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, texels) = filled(rig, RGBA, [10, 10])?;
    let sampler = rig.create_sampler(SamplerDesc::new("mixed", Filter::Nearest).min_filter(Filter::Linear))?;
    for (edge, filter) in [(20, Filter::Nearest), (4, Filter::Linear)] {
        let sweep = Sweep::unit([edge; 2]);
        let picture = rig.look("sample_2d", texture, &[sampler], sweep).await?;
        picture
            .expect_within(FILTERED, |x, y| texels.clamped(sweep.at(x, y), filter))
            .context(format!("{filter:?}"))?;
    }
    Ok(())
}

pub async fn srgb_is_decoded_before_it_is_filtered(rig: &mut Rig<'_>) -> Result<()> {
    let ((texture, texels), sweep) = (filled(rig, Format::Rgba8Srgb, [5, 3])?, Sweep::unit([10, 6]));
    let (linear, light) = (rig.sampler(Filter::Linear)?, texels.map(to_linear));
    let picture = rig.look("sample_2d", texture, &[linear], sweep).await?;
    picture.expect_within(FILTERED, |x, y| light.clamped(sweep.at(x, y), Filter::Linear))
}

pub async fn floats_are_filtered_or_refused(rig: &mut Rig<'_>) -> Result<()> {
    let (linear, sweep) = (rig.sampler(Filter::Linear)?, Sweep::unit([10, 6]));
    for format in [Format::Rg16Float, Format::Rgba16Float, Format::R32Float] {
        let (can, bytes, size) = (rig.format(format), noise(format, 15), format.block_bytes() as usize);
        let texture = rig.create_texture_with(TextureDesc::new("floats", format, 5, 3), &bytes);
        let Some(texture) = granted(can.sample.is_available(), texture)? else { continue };
        if granted(can.filter.is_available(), rig.bind("sample_2d", texture, &[linear]))?.is_some() {
            let stored = |at: UVec3| decode(format, &bytes[(5 * at.y + at.x) as usize * size..][..size]);
            let texels = Texels::from_fn([5, 3, 1], |at| stored(at).map(|number| number as f32).into());
            let picture = rig.look("sample_2d", texture, &[linear], sweep).await?;
            let expected = |x, y| texels.clamped(sweep.at(x, y), Filter::Linear);
            picture.expect_within(FILTERED, expected).context(format!("{format:?}"))?;
        }
    }
    Ok(())
}

pub async fn one_texture_goes_through_two_samplers(rig: &mut Rig<'_>) -> Result<()> {
    let ((texture, texels), sweep) = (filled(rig, RGBA, [4, 2])?, Sweep::tiles([4, 2]));
    let tiling = rig.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))?;
    let nearest = rig.sampler(Filter::Nearest)?;
    rig.look("sample_twice", texture, &[nearest, tiling], sweep).await?.expect_within(FILTERED, |x, y| {
        let first = texels.clamped(sweep.at(x, y), Filter::Nearest);
        let second = texels.sample(sweep.at(x, y), Filter::Linear, [Wrap::Repeat; 3]);
        vec4(first.x, first.y, second.z, second.w)
    })
}

pub async fn integers_load_from_a_unit_that_has_just_filtered(rig: &mut Rig<'_>) -> Result<()> {
    let ((colors, _), (integers, texels)) = (filled(rig, RGBA, [4, 2])?, filled(rig, Format::Rgba8Uint, [5, 3])?);
    let linear = rig.sampler(Filter::Linear)?;
    let (filtering, filtered) = (rig.reader("sample_2d")?, rig.bind("sample_2d", colors, &[linear])?);
    let (loading, loaded) = (rig.reader("load_uint")?, rig.bind("load_uint", integers, &[])?);
    let draw = |pass: &mut Pass| {
        Sweep::unit([5, 3]).draw(pass, filtering, filtered);
        Sweep::texels([5, 3]).draw(pass, loading, loaded);
    };
    rig.draw_with([5, 3], None, draw).await?.expect(|x, y| texels.at(x, y))
}

/// No API says which samples are taken, so this asks only that stripes survive where they would have been blurred.
pub async fn anisotropy_keeps_stripes_that_run_into_the_distance(rig: &mut Rig<'_>) -> Result<()> {
    let sampler = rig.create_sampler(SamplerDesc::new("sharp", Filter::Linear).anisotropy(16));
    let Some(sharp) = granted(rig.has(Feature::Anisotropy), sampler)? else { return Ok(()) };
    let stripe = |x: u32| Vec4::splat(if x & 4 == 0 { 0.2 } else { 0.8 });
    let bytes = Texels::from_fn([32, 32, 1], |at| stripe(at.x)).bytes();
    let texture = rig.create_texture_with(TextureDesc::new("stripes", RGBA, 32, 32).mipmaps(), &bytes)?;
    let (plain, sweep) = (rig.sampler(Filter::Linear)?, Sweep::unit([32, 4]));
    rig.look("sample_2d", texture, &[plain], sweep).await?.expect_within(FILTERED, |_, _| Vec4::splat(0.5))?;
    let picture = rig.look("sample_2d", texture, &[sharp], sweep).await?;
    let contrast = picture.at(13, 1).x - picture.at(9, 1).x;
    ensure!(contrast > 0.4, "the stripes differ by {contrast}, of 0.6");
    Ok(())
}

pub async fn a_pipeline_is_warmed_with_groups_that_suit_it(rig: &mut Rig<'_>) -> Result<()> {
    let ((texture, texels), sweep) = (filled(rig, Format::Rgba8Srgb, [3, 5])?, Sweep::tiles([3, 5]));
    let tiling = rig.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))?;
    let (group, light) = (rig.bind("sample_2d", texture, &[tiling])?, texels.map(to_linear));
    let pipeline = rig.start_pipeline(reads("sample_2d").target(RGBA).warm([(1, group)]))?;
    let picture = rig.draw_with(sweep.size, None, |pass| sweep.draw(pass, pipeline, group)).await?;
    picture.expect_within(FILTERED, |x, y| light.sample(sweep.at(x, y), Filter::Linear, [Wrap::Repeat; 3]))?;
    for (entry, index, cause) in [("sample_cube", 1, "Cube texture"), ("sample_2d", 9, "no such index")] {
        let refusal = rig.create_pipeline(reads(entry).target(RGBA).warm([(index, group)])).err().context(cause)?;
        ensure!(refusal.to_string().contains(cause), "{refusal}");
    }
    Ok(())
}
