//! Four samples to a pixel, and their resolve.

use super::*;

fn samples(rig: &mut Rig<'_>, format: Format) -> Result<Option<Texture>> {
    let texture = rig.create_texture(TextureDesc::new("samples", format, SIZE[0], SIZE[1]).samples(4).target_only());
    granted(rig.has(Feature::Multisampling) && rig.format(format).multisample.is_available(), texture)
}

/// Whole rows, the top edge through a pixel. Any pattern with one sample in each quarter gives the same coverage.
fn band(color: Vec4) -> Quad {
    Quad { edges: vec4(0.0, 2.75, 21.0, 5.5), ..Quad::new(WHOLE, color) }
}

fn coverage(y: u32) -> f32 {
    *[0.0, 0.0, 0.25, 1.0, 1.0, 0.5].get(y as usize).unwrap_or(&0.0)
}

pub async fn a_resolve_is_the_mean_in_linear_light(rig: &mut Rig<'_>) -> Result<()> {
    for format in [RGBA, Format::Rgba8Srgb, Format::Rgba16Float] {
        let Some(samples) = samples(rig, format)? else { continue };
        let pipeline = rig.create_pipeline(quads("fill").target(format).samples(4))?;
        let resolved = rig.create_texture(TextureDesc::new("resolved", format, SIZE[0], SIZE[1]).target())?;
        let source = vec4(0.9, 0.02, 0.1, 0.3);
        rig.run(over_ground(ColorAttachment::new(samples).resolve(resolved).discard()), |pass| {
            pass.set_pipeline(pipeline);
            band(source).draw(pass);
            // A resolve takes no notice of it.
            pass.set_scissor(Rect::new(1, 1, 1, 1));
        })?;
        let picture = rig.look("load_float", resolved, &[], Sweep::texels(SIZE).with(1.0, 0.0)).await?;
        picture.expect_within(FILTERED, |_, y| GROUND.lerp(source, coverage(y))).context(format!("{format:?}"))?;
    }
    Ok(())
}

pub async fn samples_and_their_depths_are_kept_between_passes(rig: &mut Rig<'_>) -> Result<()> {
    let (Some(colors), Some(depths)) = (samples(rig, RGBA)?, samples(rig, Format::Depth16)?) else { return Ok(()) };
    let pipeline = rig.create_pipeline(quads("fill").target(RGBA).depth(Format::Depth16).samples(4))?;
    let resolved = rig.target(SIZE)?;
    let resolving = ColorAttachment::new(colors).resolve(resolved);
    for (desc, quad) in [
        (over_ground(colors).depth(depths), band(tone(0)).at_depth(0.3)),
        (over_ground(resolving).depth(depths).keep(), Quad::new(WHOLE, tone(1))),
    ] {
        rig.run(desc, |pass| {
            pass.set_pipeline(pipeline);
            quad.draw(pass);
        })?;
    }
    rig.picture(resolved).await?.expect_within(FILTERED, |_, y| tone(1).lerp(tone(0), coverage(y)))
}

pub async fn a_resolve_goes_to_a_level_and_layer_or_is_refused(rig: &mut Rig<'_>) -> Result<()> {
    let Some(samples) = samples(rig, RGBA)? else { return Ok(()) };
    let desc = TextureDesc::new("layers", RGBA, 2 * SIZE[0], 2 * SIZE[1]).layers(2).levels(2).target();
    let layers = rig.create_texture(desc)?;
    let resolved = rig.run(over_ground(ColorAttachment::new(samples).resolve(layers.slice(1, 1))), |_| {});
    let Some(()) = granted(rig.has(Feature::ResolveToSlice), resolved)? else { return Ok(()) };
    rig.picture(layers.level(1)).await?.expect(|_, y| if y < SIZE[1] { Vec4::ZERO } else { GROUND })
}

/// How alpha between 0 and 1 is dithered is each GPU's own.
pub async fn alpha_covers_none_some_or_all_samples(rig: &mut Rig<'_>) -> Result<()> {
    let Some(samples) = samples(rig, RGBA)? else { return Ok(()) };
    let pipeline = rig.create_pipeline(quads("fill").target(RGBA).samples(4).alpha_to_coverage())?;
    let resolved = rig.target(SIZE)?;
    rig.run(PassDesc::new("leaves").color(ColorAttachment::new(samples).resolve(resolved)), |pass| {
        pass.set_pipeline(pipeline);
        (0..3).for_each(|y| Quad::new(row(y), Vec4::ONE.with_w(y as f32 / 2.0)).draw(pass));
    })?;
    let picture = rig.picture(resolved).await?;
    let means = [0, 1, 2].map(|y| (0..SIZE[0]).map(|x| picture.at(x, y).x).sum::<f32>() / SIZE[0] as f32);
    ensure!(means[0] == 0.0 && (0.25..=0.75).contains(&means[1]) && means[2] == 1.0, "the rows cover {means:?}");
    Ok(())
}

pub async fn a_shader_loads_each_sample(rig: &mut Rig<'_>) -> Result<()> {
    let reader = rig.reader("load_samples");
    if granted(rig.has(Feature::MultisampledTextures), reader)?.is_none() {
        return Ok(());
    }
    let samples = rig.create_texture(TextureDesc::new("samples", RGBA, SIZE[0], SIZE[1]).samples(4).target())?;
    let pipeline = rig.create_pipeline(quads("fill").target(RGBA).samples(4))?;
    rig.run(over_ground(samples), |pass| {
        pass.set_pipeline(pipeline);
        band(tone(0)).draw(pass);
    })?;
    // The standard pattern's samples lie 1, 3, 5 and 7 eighths down.
    let red = |y: f32| if (2.75..5.5).contains(&y) { tone(0).x } else { GROUND.x };
    let picture = rig.look("load_samples", samples, &[], Sweep::texels(SIZE)).await?;
    picture.expect(|_, y| (y as f32 + vec4(1.0, 3.0, 5.0, 7.0) / 8.0).map(red))
}
