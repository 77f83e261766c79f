//! What a pass draws to: formats, several targets, loads and stores.

use super::*;

const MARK: Rect = Rect::new(1, 0, 3, 2);

fn target_of(format: Format) -> TextureDesc {
    TextureDesc::new("target", format, 5, 3).target()
}

pub async fn every_format_is_cleared_and_drawn_to_or_refused(rig: &mut Rig<'_>) -> Result<()> {
    for format in plain_formats() {
        let target = rig.create_texture(target_of(format));
        let Some(target) = granted(rig.format(format).target.is_available(), target)? else { continue };
        let half_range = (1 << (8 * format.block_bytes() / format.channels() - 1).min(22)) as f32;
        let value = |tone: Vec4| match format.kind() {
            FormatKind::Uint => (tone * 2.0 * half_range).round(),
            FormatKind::Sint => ((tone * 2.0 - 1.0) * half_range).round(),
            FormatKind::Float => tone * 8.0 - 4.0,
            _ => nearest_packed(format, tone),
        };
        let (entry, tolerance) = match format.kind() {
            FormatKind::Uint => ("fill_uint", 0.0),
            FormatKind::Sint => ("fill_sint", 0.0),
            _ => ("fill", 1.01 / 255.0),
        };
        let pipeline = rig.create_pipeline(quads(entry).target(format))?;
        rig.run(PassDesc::new("mark").color(target).clear(color(value(tone(0)))), |pass| {
            pass.set_pipeline(pipeline);
            Quad::new(MARK, value(tone(1))).draw(pass);
        })?;
        for (texel, at) in rig.bytes(target).await?.chunks(format.block_bytes() as usize).zip(0..) {
            let (found, given) = (decode(format, texel), value(tone(inside(MARK, at % 5, at / 5).into())));
            let expected = if format.kind() == FormatKind::Srgb { to_srgb(given) } else { given };
            let is_near = |channel: usize| (found[channel] - f64::from(expected[channel])).abs() <= tolerance;
            ensure!(
                (0..format.channels() as usize).all(is_near),
                "{format:?}: texel {at} is {found:?}, not {expected}"
            );
        }
    }
    Ok(())
}

pub async fn a_half_is_128_in_unorm_and_188_in_srgb(rig: &mut Rig<'_>) -> Result<()> {
    // Unorm comes again, in case the encoding was left on.
    for (format, stored) in [(RGBA, 128.0), (Format::Rgba8Srgb, 188.0), (RGBA, 128.0)] {
        let (target, pipeline) =
            (rig.create_texture(target_of(format))?, rig.create_pipeline(quads("fill").target(format))?);
        rig.run(PassDesc::new("grey").color(target).clear(color(Vec4::splat(0.5))), |pass| {
            pass.set_pipeline(pipeline);
            Quad::new(MARK, Vec4::splat(0.5)).draw(pass);
        })?;
        rig.picture(target).await?.expect(|_, _| vec4(stored, stored, stored, 128.0) / 255.0)?;
    }
    Ok(())
}

pub async fn each_of_three_targets_has_its_own_load_and_output(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(quads("fill_three").target(RGBA).target(RGBA).target(RGBA));
    let Some(pipeline) = granted(rig.has(Feature::MultipleTargets), pipeline)? else { return Ok(()) };
    let targets = [rig.target([5, 3])?, rig.target([5, 3])?, rig.target([5, 3])?];
    rig.run(PassDesc::new("kept").color(targets[1]).clear(color(tone(1))), |_| {})?;
    let loads = [Load::Clear(color(tone(0))), Load::Keep, Load::Clear(color(tone(2)))];
    let attachments = targets.into_iter().zip(loads).map(|(target, load)| ColorAttachment::new(target).load(load));
    rig.run(attachments.fold(PassDesc::new("three"), PassDesc::color), |pass| {
        pass.set_pipeline(pipeline);
        Quad::new(MARK, GROUND).draw(pass);
    })?;
    for ((target, output), at) in targets.into_iter().zip([GROUND, GROUND.yzwx(), GROUND.zwxy()]).zip(0..) {
        rig.picture(target).await?.expect(|x, y| if inside(MARK, x, y) { output } else { tone(at) })?;
    }
    Ok(())
}

pub async fn outputs_without_a_target_are_dropped(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(quads("fill_three").target(RGBA));
    let Some(pipeline) = granted(rig.has(Feature::MultipleTargets), pipeline)? else { return Ok(()) };
    rig.draw(pipeline, |pass| Quad::new(MARK, tone(0)).draw(pass)).await?.expect(painted(&[(MARK, tone(0))]))
}

/// The pipelines change within the pass, and the next pass on the same targets writes all of them.
pub async fn masked_targets_among_others_are_left_untouched(rig: &mut Rig<'_>) -> Result<()> {
    let desc = |shader: PipelineDesc, written: [bool; 3]| {
        // Only the blends of the targets that are written must agree.
        let target = |written| match written {
            true => ColorTarget::new(RGBA).blend(Blend::MULTIPLY),
            false => ColorTarget::new(RGBA).write_mask([false; 4]),
        };
        written.into_iter().map(target).fold(shader, PipelineDesc::target)
    };
    let gaps = |entry| PipelineDesc::new(wgsl::gaps::shader()).vertex_shader(wgsl::quad::shader()).fragment(entry);
    let draws = [
        (gaps("second"), [false, true, false]),
        (gaps("first_and_third"), [true, false, true]),
        (quads("fill"), [true, false, false]),
        (quads("fill_three"), [false, true, true]),
        (quads("fill_three"), [false; 3]),
        (gaps("third"), [false, false, true]),
        (quads("fill_three"), [true; 3]),
    ];
    let mut pipelines = Vec::new();
    for (shader, written) in draws.clone() {
        let pipeline = rig.create_pipeline(desc(shader, written));
        let Some(pipeline) = granted(rig.has(Feature::MaskedTargets), pipeline)? else { return Ok(()) };
        pipelines.push(pipeline);
    }
    let targets = [rig.target(SIZE)?, rig.target(SIZE)?, rig.target(SIZE)?];
    let all = targets.into_iter().fold(PassDesc::new("gaps"), PassDesc::color);
    let grey = Vec4::splat(0.5);
    for (desc, rows) in [(all.clone().clear(color(GROUND)), 0..6), (all.keep(), 6..7)] {
        rig.run(desc, |pass| {
            for y in rows {
                pass.set_pipeline(pipelines[y]);
                Quad::new(row(y), grey).draw(pass);
            }
        })?;
    }
    for (index, target) in targets.into_iter().enumerate() {
        let is_written = |y: u32| draws.get(y as usize).is_some_and(|(_, written)| written[index]);
        let picture = rig.picture(target).await?;
        picture.expect(|_, y| if is_written(y) { GROUND * grey } else { GROUND }).context(format!("target {index}"))?;
    }
    Ok(())
}

/// The depth that is left shows that the draw was made, and that its fragment stage ran.
pub async fn a_masked_target_of_any_type_needs_no_output(rig: &mut Rig<'_>) -> Result<()> {
    let state = DepthState::new(Format::Depth16);
    let depth = rig.create_texture(TextureDesc::new("depth", Format::Depth16, SIZE[0], SIZE[1]).target_only())?;
    let behind = rig.create_pipeline(quads("fill").target(RGBA).depth(state))?;
    for format in [RGBA, Format::Rgba8Uint, Format::Rgba8Sint] {
        let target = rig.create_texture(TextureDesc::new("masked", format, SIZE[0], SIZE[1]).target());
        let Some(target) = granted(rig.format(format).target.is_available(), target)? else { continue };
        let texels: Vec<u8> = (0..4 * SIZE[0] * SIZE[1]).map(|at| (at % 101) as u8).collect();
        rig.write_texture(target, &texels)?;
        let masked = ColorTarget::new(format).write_mask([false; 4]);
        let pipeline = rig.create_pipeline(quads("cut_out").target(masked).depth(state))?;
        let kept = ColorAttachment::new(target).load(Load::Keep);
        rig.run(PassDesc::new("masked").color(kept).depth(depth), |pass| {
            pass.set_pipeline(pipeline);
            Quad::new(MARK, tone(0)).at_depth(0.2).draw(pass);
        })?;
        ensure!(rig.bytes(target).await? == texels, "{format:?} was written");

        let depth = DepthAttachment::from(depth).load(Load::Keep);
        let picture = rig.draw_with(SIZE, Some(depth), |pass| {
            pass.set_pipeline(behind);
            Quad::new(WHOLE, tone(1)).at_depth(0.6).draw(pass);
        });
        picture.await?.expect(|x, y| if inside(MARK, x, y) && x >= 2 { GROUND } else { tone(1) })?;
    }
    Ok(())
}

pub async fn a_discarded_target_is_usable_once_cleared(rig: &mut Rig<'_>) -> Result<()> {
    let target = rig.target([5, 3])?;
    rig.run(PassDesc::new("discard").color(ColorAttachment::new(target).discard()), |_| {})?;
    let error = rig.start_texture_read(target).err().context("discarded pixels were read")?;
    ensure!(matches!(error.kind(), ErrorKind::Discarded { .. }), error);
    rig.run(over_ground(target), |_| {})?;
    rig.picture(target).await?.expect(|_, _| GROUND)
}

pub async fn a_pass_inherits_no_state_from_the_last(rig: &mut Rig<'_>) -> Result<()> {
    let masked = ColorTarget::new(RGBA).blend(Blend::ADD).write_mask([false, true, false, false]);
    let masked = rig.create_pipeline(quads("fill").target(masked).cull(Cull::Back))?;
    let (filler, target) = (rig.filler()?, rig.target(SIZE)?);
    rig.run(PassDesc::new("narrow").color(target), |pass| {
        pass.set_pipeline(masked);
        pass.set_viewport(Rect::new(1, 1, 9, 5));
        pass.set_scissor(Rect::new(3, 2, 2, 2));
        Quad::new(WHOLE, tone(0)).draw(pass);
    })?;
    rig.run(over_ground(target), |pass| {
        pass.set_pipeline(filler);
        Quad::new(row(9), tone(1)).reversed().draw(pass);
    })?;
    rig.picture(target).await?.expect(painted(&[(row(9), tone(1))]))
}
