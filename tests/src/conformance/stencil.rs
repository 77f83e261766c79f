//! The stencil test and its operations.

use super::*;
use StencilOp::*;

const FORMAT: Format = Format::Depth24Stencil8;

fn buffer(rig: &mut Rig<'_>) -> Result<Option<DepthAttachment>> {
    let texture = rig.create_texture(TextureDesc::new("stencil", FORMAT, SIZE[0], SIZE[1]).target_only());
    Ok(granted(rig.format(FORMAT).target.is_available(), texture)?.map(DepthAttachment::new))
}

fn testing(rig: &mut Rig<'_>, stencil: StencilState) -> Result<Pipeline, Error> {
    rig.create_pipeline(quads("fill").target(RGBA).depth(DepthState::new(FORMAT).write(false).stencil(stencil)))
}

fn always(op: StencilOp) -> StencilState {
    StencilState::new(StencilFace::new(Compare::Always).pass(op))
}

/// Draws quads, each with its reference, then checks the stencil values by trying all 256 in a second pass.
async fn check(
    rig: &mut Rig<'_>,
    buffer: DepthAttachment,
    quads: &[(Pipeline, u8, Quad)],
    expected: impl Fn(u32, u32) -> u8,
) -> Result<()> {
    let draw = |pass: &mut Pass, (pipeline, reference, quad): (Pipeline, u8, Quad)| {
        pass.set_pipeline(pipeline);
        pass.set_stencil_reference(reference);
        quad.draw(pass);
    };
    rig.draw_with(SIZE, Some(buffer), |pass| quads.iter().for_each(|&quad| draw(pass, quad))).await?;
    let equal = testing(rig, StencilState::new(StencilFace::new(Compare::Equal)))?;
    let shade = |value: u8| Vec4::splat(f32::from(value) / 255.0);
    let reveal =
        |pass: &mut Pass| (0..=255).for_each(|value| draw(pass, (equal, value, Quad::new(WHOLE, shade(value)))));
    let kept = buffer.load(Load::Clear(1.0)).load_stencil(Load::Keep);
    rig.draw_with(SIZE, Some(kept), reveal).await?.expect_within(0, |x, y| shade(expected(x, y)))
}

pub async fn every_operation_has_its_meaning(rig: &mut Rig<'_>) -> Result<()> {
    let Some(buffer) = buffer(rig)? else { return Ok(()) };
    let ops = [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let replace = testing(rig, always(Replace))?;
    let mut quads = vec![(replace, 0, Quad::new(row(0), GROUND)), (replace, 255, Quad::new(row(1), GROUND))];
    for (x, op) in ops.into_iter().enumerate() {
        quads.push((testing(rig, always(op))?, 37, Quad::new(column(x), GROUND)));
    }
    check(rig, buffer.load_stencil(Load::Clear(90)), &quads, |x, y| {
        let before: u8 = *[0, 255].get(y as usize).unwrap_or(&90);
        match ops.get(x as usize).unwrap_or(&Keep) {
            Keep => before,
            Zero => 0,
            Replace => 37,
            Invert => !before,
            IncrementClamp => before.saturating_add(1),
            DecrementClamp => before.saturating_sub(1),
            IncrementWrap => before.wrapping_add(1),
            DecrementWrap => before.wrapping_sub(1),
        }
    })
    .await
}

pub async fn each_face_and_outcome_has_its_own_operation(rig: &mut Rig<'_>) -> Result<()> {
    let Some(buffer) = buffer(rig)? else { return Ok(()) };
    let front = StencilFace::new(Compare::Less).fail(Zero).depth_fail(Invert).pass(IncrementWrap);
    let pipeline = testing(rig, StencilState::new(front).back(StencilFace::new(Compare::Always).pass(Replace)))?;
    let quad = |x, depth| Quad::new(column(x), GROUND).at_depth(depth);
    let quads = [(91, quad(0, 0.2)), (89, quad(1, 0.8)), (89, quad(2, 0.2)), (200, quad(3, 0.2).reversed())];
    let buffer = buffer.load(Load::Clear(0.5)).load_stencil(Load::Clear(90));
    let expected = |x, _| *[0, !90, 91, 200].get(x as usize).unwrap_or(&90);
    check(rig, buffer, &quads.map(|(reference, quad)| (pipeline, reference, quad)), expected).await
}

pub async fn masks_limit_the_test_and_the_write_but_not_a_clear(rig: &mut Rig<'_>) -> Result<()> {
    let Some(buffer) = buffer(rig)? else { return Ok(()) };
    let face = StencilFace::new(Compare::Equal).pass(Replace);
    let masked = testing(rig, StencilState::new(face).read_mask(0x0f).write_mask(0x3c))?;
    let quads = [(masked, 0xa3, Quad::new(row(0), GROUND)), (masked, 0x54, Quad::new(row(1), GROUND))];
    rig.draw_with(SIZE, Some(buffer.load_stencil(Load::Clear(0xff))), |pass| {
        pass.set_pipeline(masked);
        Quad::new(WHOLE, GROUND).draw(pass);
    })
    .await?;
    check(rig, buffer.load_stencil(Load::Clear(0x53)), &quads, |_, y| if y == 0 { 0x63 } else { 0x53 }).await
}
