//! Blend equations, the blend constant and write masks.

use super::*;
use BlendFactor::*;

const SOURCE: Vec4 = vec4(0.7, 0.15, 0.45, 0.35);
const CONSTANT: Vec4 = vec4(0.9, 0.3, 0.1, 0.55);

fn blended(blend: Blend, src: Vec4, dst: Vec4) -> Vec4 {
    let factor = |factor| match factor {
        Zero => Vec4::ZERO,
        One => Vec4::ONE,
        Src => src,
        OneMinusSrc => 1.0 - src,
        SrcAlpha => src.wwww(),
        OneMinusSrcAlpha => 1.0 - src.wwww(),
        Dst => dst,
        OneMinusDst => 1.0 - dst,
        DstAlpha => dst.wwww(),
        OneMinusDstAlpha => 1.0 - dst.wwww(),
        SrcAlphaSaturated => src.wwww().min(1.0 - dst.wwww()).with_w(1.0),
        Constant => CONSTANT,
        OneMinusConstant => 1.0 - CONSTANT,
        other => unreachable!("no test has {other:?}"),
    };
    let solve = |equation: BlendEquation| match (equation.op, src * factor(equation.src), dst * factor(equation.dst)) {
        (BlendOp::Add, src, dst) => src + dst,
        (BlendOp::Subtract, src, dst) => src - dst,
        (BlendOp::ReverseSubtract, src, dst) => dst - src,
        (BlendOp::Min, src, dst) => src.min(dst),
        (BlendOp::Max, src, dst) => src.max(dst),
    };
    solve(blend.color).with_w(solve(blend.alpha).w)
}

fn blending(format: Format, blend: Blend) -> PipelineDesc {
    quads("fill").target(ColorTarget::new(format).blend(blend))
}

async fn check(rig: &mut Rig<'_>, pipeline: Pipeline, blend: Blend, source: Vec4) -> Result<()> {
    let draw = |pass: &mut Pass| {
        pass.set_blend_constant(color(CONSTANT));
        Quad::new(row(2), source).draw(pass);
    };
    let rows = [(row(2), blended(blend, source, GROUND))];
    rig.draw(pipeline, draw).await?.expect(painted(&rows)).context(format!("{blend:?}"))
}

pub async fn every_factor_and_operation_has_its_meaning(rig: &mut Rig<'_>) -> Result<()> {
    let (add, with) = (BlendEquation::add, |op, src, dst| BlendEquation { src, dst, op });
    for (color, alpha) in [
        (add(Src, OneMinusDst), add(Zero, OneMinusSrc)),
        (add(OneMinusSrc, Dst), with(BlendOp::ReverseSubtract, One, One)),
        (with(BlendOp::Subtract, DstAlpha, OneMinusDstAlpha), add(SrcAlphaSaturated, Zero)),
        (add(SrcAlphaSaturated, SrcAlpha), add(Constant, Zero)),
        (add(Constant, OneMinusConstant), add(Dst, OneMinusConstant)),
    ] {
        let pipeline = rig.create_pipeline(blending(RGBA, Blend { color, alpha }))?;
        check(rig, pipeline, Blend { color, alpha }, SOURCE).await?;
    }
    let extremes = Blend { color: with(BlendOp::Min, One, One), alpha: with(BlendOp::Max, One, One) };
    let pipeline = rig.create_pipeline(blending(RGBA, extremes));
    let Some(pipeline) = granted(rig.has(Feature::MinMaxBlend), pipeline)? else { return Ok(()) };
    check(rig, pipeline, extremes, SOURCE).await
}

pub async fn a_translucent_colour_leaves_an_opaque_picture_opaque(rig: &mut Rig<'_>) -> Result<()> {
    let (pipeline, target) = (rig.create_pipeline(blending(RGBA, Blend::ALPHA))?, rig.target(SIZE)?);
    rig.run(PassDesc::new("opaque").color(target).clear(color(GROUND.with_w(1.0))), |pass| {
        pass.set_pipeline(pipeline);
        Quad::new(WHOLE, SOURCE.with_w(0.2)).draw(pass);
    })?;
    rig.picture(target).await?.expect(|_, _| GROUND.lerp(SOURCE, 0.2).with_w(1.0))
}

pub async fn the_constant_starts_at_zero_in_each_pass(rig: &mut Rig<'_>) -> Result<()> {
    let blend = Blend::both(BlendEquation::add(Constant, OneMinusConstant));
    let pipeline = rig.create_pipeline(blending(RGBA, blend))?;
    check(rig, pipeline, blend, SOURCE).await?;
    rig.draw(pipeline, |pass| Quad::new(WHOLE, SOURCE).draw(pass)).await?.expect(|_, _| GROUND)
}

pub async fn srgb_and_floats_blend_in_linear_light_or_are_refused(rig: &mut Rig<'_>) -> Result<()> {
    for format in [Format::Rgba8Srgb, Format::Rgba16Float, Format::Rgba32Float] {
        let pipeline = rig.create_pipeline(blending(format, Blend::ALPHA));
        let Some(pipeline) = granted(rig.format(format).blend.is_available(), pipeline)? else { continue };
        let target = rig.create_texture(TextureDesc::new("light", format, 3, 1).target())?;
        rig.run(over_ground(target), |pass| {
            pass.set_pipeline(pipeline);
            Quad::new(WHOLE, SOURCE).draw(pass);
        })?;
        let picture = rig.look("load_float", target, &[], Sweep::texels([3, 1]).with(1.0, 0.0)).await?;
        // The ground and the result are each rounded to a step of sRGB, which is about 1.4 of these.
        picture.expect_within(2, |_, _| blended(Blend::ALPHA, SOURCE, GROUND)).context(format!("{format:?}"))?;
    }
    Ok(())
}

/// ES 2 may keep it with four channels.
pub async fn a_target_without_alpha_blends_as_if_opaque(rig: &mut Rig<'_>) -> Result<()> {
    let (format, blend) = (Format::R8Unorm, Blend::both(BlendEquation::add(DstAlpha, Zero)));
    let pipeline = rig.create_pipeline(blending(format, blend))?;
    let target = rig.create_texture(TextureDesc::new("red", format, 3, 1).target())?;
    rig.run(over_ground(target), |pass| {
        pass.set_pipeline(pipeline);
        (0..2).for_each(|_| Quad::new(WHOLE, SOURCE).draw(pass));
    })?;
    let picture = rig.look("load_float", target, &[], Sweep::texels([3, 1]).with(1.0, 0.0)).await?;
    picture.expect(|_, _| vec4(SOURCE.x, 0.0, 0.0, 1.0))
}

/// Blends over a draw of the same pass, which must leave no alpha to read. Gives false if the pipeline is refused.
async fn blends_as_if_opaque(rig: &mut Rig<'_>, formats: &[Format], equation: BlendEquation) -> Result<bool> {
    let blend = Blend { color: equation, alpha: BlendEquation::add(One, Zero) };
    let desc = quads(if formats.len() == 1 { "fill" } else { "fill_three" });
    let plain = rig.create_pipeline(formats.iter().copied().fold(desc.clone(), PipelineDesc::target))?;
    let desc = formats.iter().fold(desc, |desc, &format| desc.target(ColorTarget::new(format).blend(blend)));
    let pipeline = match rig.create_pipeline(desc) {
        Err(error) if error.kind().is_refusal() && error.to_string().contains("EXT_texture_rg") => return Ok(false),
        pipeline => pipeline?,
    };
    let targets = formats.iter().map(|&format| rig.create_texture(TextureDesc::new("narrow", format, 1, 1).target()));
    let targets = targets.collect::<Result<Vec<_>, _>>()?;
    let pass = targets.iter().copied().fold(PassDesc::new("narrow"), PassDesc::color);
    rig.run(pass, |pass| {
        pass.set_pipeline(plain);
        Quad::new(WHOLE, GROUND).draw(pass);
        pass.set_pipeline(pipeline);
        pass.set_blend_constant(color(CONSTANT));
        Quad::new(WHOLE, SOURCE).draw(pass);
    })?;
    let outputs: [fn(Vec4) -> Vec4; 3] = [Vec4::xyzw, Vec4::yzwx, Vec4::zwxy];
    for ((target, &format), output) in targets.into_iter().zip(formats).zip(outputs) {
        let is_stored = vec4(0.0, 1.0, 2.0, 3.0).cmplt(Vec4::splat(format.channels() as f32));
        let stored = |value| Vec4::select(is_stored, value, Vec4::W);
        let expected = stored(blended(blend, output(SOURCE), stored(output(GROUND))));
        let picture = rig.look("load_float", target, &[], Sweep::texels([1, 1]).with(1.0, 0.0)).await?;
        picture.expect(|_, _| expected).context(format!("{format:?} of {formats:?}, with {equation:?}"))?;
    }
    Ok(true)
}

pub async fn narrow_targets_blend_with_every_factor_or_are_refused(rig: &mut Rig<'_>) -> Result<()> {
    use Format::{R8Unorm, R16Float, Rg8Unorm, Rg16Float, Rgba16Float};
    let sets: [&[Format]; 8] = [
        &[R8Unorm],
        &[Rg8Unorm],
        &[R16Float],
        &[Rg8Unorm; 3],
        &[R8Unorm, Rg8Unorm, R8Unorm],
        &[Rg16Float, R16Float],
        &[RGBA, R8Unorm, Rg8Unorm],
        &[R16Float, Rgba16Float],
    ];
    let with_alpha = [(DstAlpha, Zero), (OneMinusDstAlpha, Src), (SrcAlphaSaturated, SrcAlpha), (Zero, DstAlpha)];
    let others = [(Src, OneMinusDst), (OneMinusSrc, Dst), (Constant, OneMinusSrcAlpha), (OneMinusConstant, One)];
    for formats in sets {
        let can_blend = formats.iter().all(|&format| rig.format(format).blend.is_available());
        if !can_blend || formats.len() > 1 && !rig.has(Feature::MultipleTargets) {
            continue;
        }
        let is_widened = |&format: &Format| rig.format(format).blend != Support::Native;
        let is_mixed = formats.iter().any(is_widened) && !formats.iter().all(is_widened);
        for (src, dst) in with_alpha.into_iter().chain(others) {
            // ES 2 lets a driver refuse targets of different formats together, and ANGLE does.
            let may_refuse = rig.caps().backend() == BackendKind::Gles2 && formats.iter().any(|&it| it != formats[0]);
            let is_drawn = match blends_as_if_opaque(rig, formats, BlendEquation::add(src, dst)).await {
                Err(error) if may_refuse && error.to_string().contains("cannot draw to these together") => break,
                is_drawn => is_drawn?,
            };
            equal(is_drawn, !(is_mixed && with_alpha.contains(&(src, dst)))).context(format!("{formats:?}"))?;
        }
    }
    Ok(())
}

pub async fn a_write_mask_keeps_the_other_channels(rig: &mut Rig<'_>) -> Result<()> {
    let mask = [false, true, true, false];
    let pipeline = rig.create_pipeline(quads("fill").target(ColorTarget::new(RGBA).write_mask(mask)))?;
    let picture = rig.draw(pipeline, |pass| Quad::new(WHOLE, SOURCE).draw(pass)).await?;
    picture.expect(|_, _| vec4(GROUND.x, SOURCE.y, SOURCE.z, GROUND.w))
}

pub async fn targets_blend_in_their_own_ways_or_are_refused(rig: &mut Rig<'_>) -> Result<()> {
    let masked = ColorTarget::new(RGBA).write_mask([true, false, false, false]);
    let desc = quads("fill_three").target(masked).target(ColorTarget::new(RGBA).blend(Blend::MULTIPLY)).target(RGBA);
    let available = rig.has(Feature::MultipleTargets) && rig.has(Feature::IndependentBlend);
    let Some(pipeline) = granted(available, rig.create_pipeline(desc))? else { return Ok(()) };
    let targets = [rig.target(SIZE)?, rig.target(SIZE)?, rig.target(SIZE)?];
    rig.run(targets.into_iter().fold(PassDesc::new("three"), PassDesc::color).clear(color(GROUND)), |pass| {
        pass.set_pipeline(pipeline);
        Quad::new(WHOLE, SOURCE).draw(pass);
    })?;
    for (target, expected) in targets.into_iter().zip([GROUND.with_x(SOURCE.x), SOURCE.yzwx() * GROUND, SOURCE.zwxy()])
    {
        rig.picture(target).await?.expect(|_, _| expected)?;
    }
    Ok(())
}
