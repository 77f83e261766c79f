//! The depth test, its writes and its bias.

use super::*;

/// The one depth format that every device has.
const FORMAT: Format = Format::Depth16;

fn buffer(rig: &mut Rig<'_>) -> Result<DepthAttachment, Error> {
    Ok(rig.create_texture(TextureDesc::new("depth", FORMAT, SIZE[0], SIZE[1]).target_only())?.into())
}

fn testing(rig: &mut Rig<'_>, state: impl FnOnce(DepthState) -> DepthState) -> Result<Pipeline, Error> {
    rig.create_pipeline(quads("fill").target(RGBA).depth(state(DepthState::new(FORMAT))))
}

fn draw_all(pass: &mut Pass, quads: &[(Pipeline, Quad)]) {
    for &(pipeline, quad) in quads {
        pass.set_pipeline(pipeline);
        quad.draw(pass);
    }
}

pub async fn each_comparison_has_the_new_depth_on_its_left(rig: &mut Rig<'_>) -> Result<()> {
    use Compare::*;
    let mut quads = vec![(testing(rig, |state| state)?, Quad::new(WHOLE, GROUND).at_depth(0.4))];
    let mut expected = Vec::new();
    for (compare, x) in [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always].into_iter().zip(0..) {
        let pipeline = testing(rig, |state| state.compare(compare))?;
        for (depth, y) in [0.3, 0.4, 0.5].into_iter().zip(0..) {
            quads.push((pipeline, Quad::new(Rect::new(x, y, 1, 1), tone(x)).at_depth(depth)));
            expected.extend(passes(compare, depth, 0.4).then_some((Rect::new(x, y, 1, 1), tone(x))));
        }
    }
    let depth = buffer(rig)?;
    rig.draw_with(SIZE, Some(depth), |pass| draw_all(pass, &quads)).await?.expect(painted(&expected))
}

pub async fn depth_is_kept_or_cleared_after_a_draw_that_does_not_write_it(rig: &mut Rig<'_>) -> Result<()> {
    let (writing, reading) = (testing(rig, |state| state)?, testing(rig, |state| state.write(false))?);
    let (depth, far) = (buffer(rig)?, (reading, Quad::new(WHOLE, tone(2)).at_depth(0.7)));
    let near = [(writing, row(1)), (reading, row(2))]
        .map(|(pipeline, rect)| (pipeline, Quad::new(rect, tone(0)).at_depth(0.2)));
    rig.draw_with(SIZE, Some(depth), |pass| draw_all(pass, &near)).await?;
    let kept = rig.draw_with(SIZE, Some(depth.load(Load::Keep)), |pass| draw_all(pass, &[far])).await?;
    kept.expect(|_, y| if y == 1 { GROUND } else { tone(2) })?;
    for (cleared, expected) in [(0.8, tone(2)), (0.6, GROUND)] {
        let picture =
            rig.draw_with(SIZE, Some(depth.load(Load::Clear(cleared))), |pass| draw_all(pass, &[far])).await?;
        picture.expect(|_, _| expected)?;
    }
    Ok(())
}

/// Whether a quad with this pipeline shows through one that lies `gap` nearer, both `slope` deeper for each pixel.
async fn shows(rig: &mut Rig<'_>, biased: Pipeline, slope: f32, gap: f32) -> Result<bool> {
    let front = Quad { depth: vec2(0.2, 0.2 + slope * SIZE[0] as f32), ..Quad::new(WHOLE, GROUND) };
    let back = Quad { depth: front.depth + gap, color: tone(0), ..front };
    let (plain, depth) = (testing(rig, |state| state)?, buffer(rig)?);
    let picture = rig.draw_with(SIZE, Some(depth), |pass| draw_all(pass, &[(plain, front), (biased, back)])).await?;
    let shows = picture.expect(|_, _| GROUND).is_err();
    picture.expect(|_, _| if shows { tone(0) } else { GROUND }).map(|()| shows)
}

pub async fn a_bias_counts_in_steps_and_in_slopes(rig: &mut Rig<'_>) -> Result<()> {
    // A step may be up to twice the format's own.
    let (stepped, step) = (testing(rig, |state| state.bias(-100))?, 1.0 / 65_535.0);
    ensure!(shows(rig, stepped, 0.0, 90.0 * step).await? && !shows(rig, stepped, 0.0, 210.0 * step).await?);
    let sloped = testing(rig, |state| state.slope_bias(-2.0))?;
    ensure!(shows(rig, sloped, 0.02, 0.035).await? && !shows(rig, sloped, 0.02, 0.045).await?);
    let clamped = testing(rig, |state| state.slope_bias(-2.0).bias_clamp(-0.01));
    if let Some(clamped) = granted(rig.has(Feature::DepthBiasClamp), clamped)? {
        ensure!(shows(rig, clamped, 0.02, 0.008).await? && !shows(rig, clamped, 0.02, 0.012).await?);
    }
    Ok(())
}

pub async fn a_fragment_sets_its_own_depth(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(quads("fill_at_alpha").target(RGBA).depth(FORMAT));
    let Some(pipeline) = granted(rig.has(Feature::FragDepth), pipeline)? else { return Ok(()) };
    let (near, far, depth) = (tone(0).with_w(0.35), tone(1).with_w(0.45), buffer(rig)?.load(Load::Clear(0.4)));
    let quads = [(pipeline, Quad::new(row(1), near).at_depth(0.9)), (pipeline, Quad::new(row(2), far).at_depth(0.1))];
    rig.draw_with(SIZE, Some(depth), |pass| draw_all(pass, &quads)).await?.expect(painted(&[(row(1), near)]))
}
