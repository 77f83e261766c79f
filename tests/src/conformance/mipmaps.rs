//! Mip levels: choosing one, binding some, and generating them.

use super::*;

/// A texture whose levels have nothing in common.
fn chain(rig: &mut Rig<'_>, desc: TextureDesc) -> Result<(Texture, Vec<Texels>)> {
    let levels: Vec<_> = (0..desc.levels).map(|level| Texels::new(desc.level_size(level), level)).collect();
    let texture = rig.create_texture(desc)?;
    for (texels, level) in levels.iter().zip(0..) {
        rig.write_texture(texture.level(level), &texels.bytes())?;
    }
    Ok((texture, levels))
}

fn mipmapped(width: u32, height: u32) -> TextureDesc {
    TextureDesc::new("levels", RGBA, width, height).mipmaps()
}

pub async fn an_explicit_level_blends_two_and_stops_at_the_last(rig: &mut Rig<'_>) -> Result<()> {
    let sampler = rig.create_sampler(SamplerDesc::new("trilinear", Filter::Linear).wrap(Wrap::Repeat))?;
    for desc in [mipmapped(8, 4), mipmapped(3, 5), mipmapped(8, 4).levels(2)] {
        let (texture, levels) = chain(rig, desc.clone())?;
        for asked in [0.0, 0.5, 1.0, 1.5, 7.0] {
            let sweep = Sweep::tiles([desc.size[0], desc.size[1]]).with(0.0, asked);
            let expected = |x, y| {
                let level = |level: f32| &levels[(level as usize).min(levels.len() - 1)];
                let read = |at: f32| level(at).sample(sweep.at(x, y), Filter::Linear, [Wrap::Repeat; 3]);
                read(asked.floor()).lerp(read(asked.ceil()), asked.fract())
            };
            let picture = rig.look("sample_level", texture, &[sampler], sweep).await?;
            picture.expect_within(FILTERED, expected).context(format!("level {asked} of {desc:?}"))?;
        }
    }
    Ok(())
}

pub async fn srgb_levels_are_decoded_before_they_are_blended(rig: &mut Rig<'_>) -> Result<()> {
    let sampler = rig.create_sampler(SamplerDesc::new("trilinear", Filter::Linear).wrap(Wrap::Repeat))?;
    for [width, height] in [[16, 8], [12, 20]] {
        let (texture, levels) = chain(rig, TextureDesc::new("levels", Format::Rgba8Srgb, width, height).mipmaps())?;
        for (scale, texels) in levels.iter().enumerate().take(3) {
            // Halfway between texels, where the order of decoding and filtering matters most.
            let whole = Sweep::unit([width >> scale, height >> scale]);
            let sweep = Sweep {
                top_left: (0.5 / vec2(whole.size[0] as f32, whole.size[1] as f32)).extend(0.0).extend(0.0),
                ..whole
            };
            let light = texels.map(to_linear);
            let expected = |x, y| light.sample(sweep.at(x, y), Filter::Linear, [Wrap::Repeat; 3]);
            let picture = rig.look("sample_2d", texture, &[sampler], sweep).await?;
            picture.expect_within(FILTERED, expected).context(format!("level {scale} of {width} by {height}"))?;
        }
    }
    Ok(())
}

pub async fn the_level_follows_the_scale_and_the_bias(rig: &mut Rig<'_>) -> Result<()> {
    let nearest = rig.sampler(Filter::Nearest)?;
    for desc in [mipmapped(16, 8), mipmapped(12, 20)] {
        let (texture, levels) = chain(rig, desc.clone())?;
        for (scale, bias) in [(0, 0), (1, 0), (2, 0), (0, 2), (1, 1)] {
            let sweep = Sweep::unit([desc.size[0] >> scale, desc.size[1] >> scale]).with(0.0, bias as f32);
            let entry = if bias == 0 { "sample_2d" } else { "sample_bias" };
            let expected = |x, y| levels[scale + bias].at(x >> bias, y >> bias);
            let picture = rig.look(entry, texture, &[nearest], sweep).await?;
            picture.expect(expected).context(format!("scale {scale} and bias {bias} on {:?}", desc.size))?;
        }
    }
    Ok(())
}

pub async fn a_mip_filter_works_on_one_level(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, levels) = chain(rig, mipmapped(8, 8).levels(1))?;
    let (linear, sweep) = (rig.sampler(Filter::Linear)?, Sweep::unit([2, 4]));
    let picture = rig.look("sample_2d", texture, &[linear], sweep).await?;
    picture.expect_within(FILTERED, |x, y| levels[0].clamped(sweep.at(x, y), Filter::Linear))
}

pub async fn a_range_of_levels_starts_at_zero(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, levels) = chain(rig, mipmapped(16, 8))?;
    let (nearest, view) = (rig.sampler(Filter::Nearest)?, texture.levels(1..3));
    for (asked, level) in [(0.0, 1), (1.0, 2), (3.0, 2)] {
        let sweep = Sweep::unit([8, 4]).with(0.0, asked);
        let picture = rig.look("sample_level", view, &[nearest], sweep).await?;
        picture.expect(|x, y| levels[level].clamped(sweep.at(x, y), Filter::Nearest))?;
    }
    for (view, sizes) in [(view, vec4(8.0, 4.0, 4.0, 2.0)), (texture.into(), vec4(16.0, 8.0, 8.0, 5.0))] {
        rig.look("measure", view, &[], Sweep::unit([1, 1])).await?.expect_within(0, |_, _| sizes / 255.0)?;
    }
    Ok(())
}

pub async fn a_level_outside_the_range_in_use_keeps_its_texels(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, levels) = chain(rig, mipmapped(7, 5).levels(2))?;
    let (nearest, written) = (rig.sampler(Filter::Nearest)?, Texels::new([7, 5, 1], 9));
    for expected in [&levels[0], &written] {
        rig.look("sample_2d", texture.levels(1..2), &[nearest], Sweep::unit([3, 2])).await?;
        rig.picture(texture.level(0)).await?.expect_within(0, |x, y| expected.at(x, y))?;
        rig.look("sample_2d", texture.levels(1..2), &[nearest], Sweep::unit([3, 2])).await?;
        rig.write_texture(texture.level(0), &written.bytes())?;
    }
    Ok(())
}

pub async fn a_pass_reads_one_level_and_draws_the_next(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, levels) = chain(rig, mipmapped(12, 8).levels(3).target())?;
    let (reader, linear) = (rig.reader("sample_2d")?, rig.sampler(Filter::Linear)?);
    for level in 1..3 {
        let group = rig.bind("sample_2d", texture.levels(level - 1..level), &[linear])?;
        rig.run(over_ground(texture.slice(level, 0)), |pass| Sweep::unit(pass.size()).draw(pass, reader, group))?;
    }
    let expected = levels[0].reduced([6, 4, 1]).reduced([3, 2, 1]);
    rig.picture(texture.level(2)).await?.expect_within(FILTERED, |x, y| expected.at(x, y))
}

/// Each level is checked against the one before it as the device made it, so that rounding does not add up.
pub async fn each_generated_level_filters_the_one_before(rig: &mut Rig<'_>) -> Result<()> {
    let of = |format, width, height| TextureDesc::new("generated", format, width, height);
    for desc in [
        of(RGBA, 8, 4),
        of(RGBA, 3, 5),
        of(RGBA, 11, 6),
        of(Format::Rgba8Srgb, 8, 4),
        of(RGBA, 4, 4).cube(),
        of(RGBA, 6, 4).layers(3),
        of(RGBA, 4, 2).volume(8),
    ] {
        let (desc, mut before) = (desc.clone().mipmaps(), Texels::new(desc.size, 0));
        let texture = rig.create_texture_with(desc.clone(), &before.bytes())?;
        for level in 1..desc.levels {
            let (size, picture) = (desc.level_size(level), rig.picture(texture.level(level)).await?);
            let expected = match desc.format {
                Format::Rgba8Srgb => before.map(to_linear).reduced(size).map(to_srgb),
                _ => before.reduced(size),
            };
            picture.expect_within(FILTERED, |x, y| expected.at(x, y)).context(format!("level {level} of {desc:?}"))?;
            before = Texels::from_fn(size, |at| picture.at(at.x, at.z * size[1] + at.y));
        }
    }
    Ok(())
}

pub async fn levels_are_generated_between_the_passes_of_a_submission(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, target) = (rig.create_texture(mipmapped(8, 8).target())?, rig.target([1, 1])?);
    let (filler, nearest) = (rig.filler()?, rig.sampler(Filter::Nearest)?);
    let (reader, group) = (rig.reader("sample_level")?, rig.bind("sample_level", texture, &[nearest])?);
    let (mut first, mut last) = (rig.pass(over_ground(texture))?, rig.pass(over_ground(target))?);
    first.set_pipeline(filler);
    Quad::new(Rect::new(0, 0, 4, 4), tone(0)).draw(&mut first);
    Sweep::unit([1, 1]).with(0.0, 3.0).draw(&mut last, reader, group);
    rig.submit([first.into(), Work::generate_mipmaps(texture), last.into()])?;
    rig.picture(target).await?.expect_within(FILTERED, |_, _| GROUND.lerp(tone(0), 0.25))
}
