//! Reversed `Depth32Float` far from the eye, and the clamp of `frag_depth`.

use super::*;

const FLOAT: Format = Format::Depth32Float;
const NEAR_PLANE: f32 = 0.1;

#[derive(Clone, Copy)]
struct Wall {
    rect: Rect,
    color: Vec4,
    /// Clip z and w at the left edge, then at the right.
    depth: Vec4,
}

impl Wall {
    /// This far away, under a reversed projection without a far plane.
    fn at(rect: Rect, color: Vec4, distance: f32) -> Self {
        Self::leaning(rect, color, [distance; 2])
    }

    fn leaning(rect: Rect, color: Vec4, [left, right]: [f32; 2]) -> Self {
        Self { rect, color, depth: vec4(NEAR_PLANE, left, NEAR_PLANE, right) }
    }

    fn at_depth(rect: Rect, color: Vec4, depth: f32) -> Self {
        Self { rect, color, depth: vec4(depth, 1.0, depth, 1.0) }
    }

    fn draw(self, pass: &mut Pass, pipeline: Pipeline) {
        let edges = Quad::new(self.rect, self.color).edges;
        let rows = [Vec4::from((clip(edges.xy(), SIZE), clip(edges.zw(), SIZE))), self.color, self.depth];
        pass.set_pipeline(pipeline);
        pass.set_uniform_bytes(Place::Immediates, bytemuck::bytes_of(&rows));
        pass.draw(0..4);
    }
}

fn walls(entry: &'static str, depth: DepthState) -> PipelineDesc {
    PipelineDesc::new(wgsl::wall::shader()).fragment(entry).topology(Topology::TriangleStrip).depth(depth)
}

fn test(compare: Compare) -> DepthState {
    DepthState::new(FLOAT).compare(compare)
}

fn filling(rig: &mut Rig<'_>, depth: DepthState) -> Result<Pipeline, Error> {
    rig.create_pipeline(walls("fill", depth).target(RGBA))
}

/// A pipeline with a reversed test, and an attachment that is cleared to 0.
fn reversed(rig: &mut Rig<'_>) -> Result<Option<(Pipeline, DepthAttachment)>> {
    let pipeline = filling(rig, test(Compare::Greater));
    let Some(pipeline) = granted(rig.has(Feature::ReversedFloatDepth), pipeline)? else { return Ok(None) };
    Ok(Some((pipeline, buffer(rig, FLOAT)?.load(Load::Clear(0.0)))))
}

fn buffer(rig: &mut Rig<'_>, format: Format) -> Result<DepthAttachment, Error> {
    Ok(rig.create_texture(TextureDesc::new("depth", format, SIZE[0], SIZE[1]).target_only())?.into())
}

fn columns() -> impl Iterator<Item = (Rect, f32)> {
    (0..SIZE[0] as usize).map(|x| (column(x), 5000.0 + 7.0 * x as f32))
}

/// In each column the wall of the first tone is a metre nearer, and is drawn first in every other one.
fn draw_pairs(pass: &mut Pass, pipeline: Pipeline) {
    for (rect, distance) in columns() {
        let mut pair = [Wall::at(rect, tone(0), distance - 1.0), Wall::at(rect, tone(1), distance)];
        pair.rotate_left(rect.x as usize % 2);
        pair.iter().for_each(|wall| wall.draw(pass, pipeline));
    }
}

pub async fn a_wall_a_metre_nearer_wins_at_five_kilometres(rig: &mut Rig<'_>) -> Result<()> {
    let Some((greater, depth)) = reversed(rig)? else { return Ok(()) };
    for pipeline in [greater, filling(rig, test(Compare::GreaterEqual))?] {
        for range in [[0.0, 1.0], [0.0, 0.25]] {
            let draw = |pass: &mut Pass| {
                pass.set_viewport(Viewport::new(WHOLE).depth(range));
                draw_pairs(pass, pipeline);
            };
            rig.draw_with(SIZE, Some(depth), draw).await?.expect(|_, _| tone(0))?;
        }
    }
    Ok(())
}

pub async fn later_passes_meet_the_depth_of_a_reversed_pre_pass(rig: &mut Rig<'_>) -> Result<()> {
    if reversed(rig)?.is_none() {
        return Ok(());
    }
    let desc = TextureDesc::new("copied depth", FLOAT, SIZE[0], SIZE[1]).target();
    let depth = DepthAttachment::new(rig.create_texture(desc.clone())?).load(Load::Clear(0.0));
    let copy = DepthAttachment::new(rig.create_texture(desc)?);
    for first in [Compare::Greater, Compare::Always] {
        let pre_pass = rig.create_pipeline(walls("fill", test(first)).without_fragment())?;
        rig.run(PassDesc::new("pre-pass").depth(depth), |pass| {
            columns().for_each(|(rect, distance)| Wall::at(rect, GROUND, distance - 1.0).draw(pass, pre_pass));
        })?;
        rig.submit([Work::copy_texture(depth.slice.texture, copy.slice.texture)])?;
        use Compare::*;
        for (compare, tone_shown, of) in
            [(Equal, 0, depth), (GreaterEqual, 0, copy), (Less, 1, depth), (NotEqual, 1, copy)]
        {
            let pipeline = filling(rig, test(compare).write(false))?;
            let picture = rig.draw_with(SIZE, Some(of.load(Load::Keep)), |pass| draw_pairs(pass, pipeline)).await?;
            picture.expect(|_, _| tone(tone_shown)).context(format!("{compare:?} after {first:?}"))?;
        }
    }
    Ok(())
}

pub async fn a_forward_scene_meets_its_own_depth_under_any_test(rig: &mut Rig<'_>) -> Result<()> {
    let Some((greater, depth)) = reversed(rig)? else { return Ok(()) };
    rig.draw_with(SIZE, Some(depth), |pass| draw_pairs(pass, greater)).await?;
    let wall = Wall { rect: WHOLE, color: tone(0), depth: vec4(0.7, 3.0, 6.1, 7.0) };
    let less = filling(rig, test(Compare::Less))?;
    rig.draw_with(SIZE, Some(depth.load(Load::Clear(1.0))), |pass| wall.draw(pass, less)).await?;
    for (compare, expected) in [(Compare::Equal, tone(0)), (Compare::Greater, GROUND), (Compare::GreaterEqual, tone(0))]
    {
        let pipeline = filling(rig, test(compare).write(false))?;
        let picture = rig.draw_with(SIZE, Some(depth.load(Load::Keep)), |pass| wall.draw(pass, pipeline)).await?;
        picture.expect(|_, _| expected).context(format!("{compare:?}"))?;
    }
    Ok(())
}

pub async fn the_position_has_the_exact_reversed_depth(rig: &mut Rig<'_>) -> Result<()> {
    let Some((_, depth)) = reversed(rig)? else { return Ok(()) };
    let [left, right] = [5000.0, 4990.0].map(|distance| NEAR_PLANE / distance);
    for (slope_bias, [near, far]) in [(0.0, [0.0, 1.0]), (-2.0, [0.0, 1.0]), (0.0, [1e-5, 0.5])] {
        let pipeline =
            rig.create_pipeline(walls("measure", test(Compare::Greater).slope_bias(slope_bias)).target(RGBA))?;
        let scale = vec4(near + left * (far - near), (right - left) * (far - near), 0.0, 0.0);
        let draw = |pass: &mut Pass| {
            pass.set_viewport(Viewport::new(WHOLE).depth([near, far]));
            Wall::leaning(WHOLE, scale, [5000.0, 4990.0]).draw(pass, pipeline);
        };
        let picture = rig.draw_with(SIZE, Some(depth), draw).await?;
        picture.expect(|x, y| Vec4::splat((centre(x, y).x + slope_bias) / SIZE[0] as f32))?;
    }
    Ok(())
}

pub async fn reversed_depth_is_clipped_at_both_planes(rig: &mut Rig<'_>) -> Result<()> {
    let Some((_, depth)) = reversed(rig)? else { return Ok(()) };
    let pipeline = filling(rig, test(Compare::GreaterEqual))?;
    let draw = |pass: &mut Pass| {
        for (depth, y) in [-1e-8, 0.0, 1.0, 1.0001].into_iter().zip(0..) {
            Wall::at_depth(row(y), tone(0), depth).draw(pass, pipeline);
        }
        // Each crosses a plane after seven pixels.
        Wall { rect: row(4), color: tone(1), depth: vec4(1e-5, 9000.0, -2e-5, 9000.0) }.draw(pass, pipeline);
        Wall { rect: row(5), color: tone(1), depth: vec4(0.9, 1.0, 1.2, 1.0) }.draw(pass, pipeline);
    };
    let shown = [(Rect::new(0, 1, SIZE[0], 2), tone(0)), (Rect::new(0, 4, 7, 2), tone(1))];
    rig.draw_with(SIZE, Some(depth), draw).await?.expect(painted(&shown))
}

pub async fn a_bias_on_reversed_depth_counts_in_the_floats_steps_or_is_refused(rig: &mut Rig<'_>) -> Result<()> {
    let Some((greater, depth)) = reversed(rig)? else { return Ok(()) };
    // At this distance a metre is 2,200 steps.
    for (bias, expected) in [(1000, tone(0)), (5000, tone(1))] {
        let biased = filling(rig, test(Compare::Greater).bias(bias));
        let Some(biased) = granted(rig.has(Feature::ReversedFloatDepthSamplesAndBias), biased)? else { continue };
        let draw = |pass: &mut Pass| {
            Wall::at(WHOLE, tone(0), 4999.0).draw(pass, greater);
            Wall::at(WHOLE, tone(1), 5000.0).draw(pass, biased);
        };
        rig.draw_with(SIZE, Some(depth), draw).await?.expect(|_, _| expected)?;
    }
    Ok(())
}

pub async fn each_sample_has_its_own_reversed_depth_or_is_refused(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(walls("fill", test(Compare::Greater)).target(RGBA).samples(4));
    let can_multisample = rig.format(FLOAT).multisample.is_available();
    let is_available = can_multisample && rig.has(Feature::ReversedFloatDepthSamplesAndBias);
    let Some(pipeline) = granted(is_available, pipeline)? else { return Ok(()) };
    let [color, depth] =
        [RGBA, FLOAT].map(|of| TextureDesc::new("samples", of, SIZE[0], SIZE[1]).samples(4).target_only());
    let (color, depth, resolved) = (rig.create_texture(color)?, rig.create_texture(depth)?, rig.target(SIZE)?);
    let desc = over_ground(ColorAttachment::new(color).resolve(resolved));
    // They cross in the middle of the middle column.
    rig.run(desc.depth(DepthAttachment::new(depth).load(Load::Clear(0.0))), |pass| {
        Wall::leaning(WHOLE, tone(0), [4990.0, 5000.0]).draw(pass, pipeline);
        Wall::leaning(WHOLE, tone(1), [5000.0, 4990.0]).draw(pass, pipeline);
    })?;
    let share = |x: u32| ((x as f32 - 9.0) / 2.0).clamp(0.0, 1.0);
    rig.picture(resolved).await?.expect(|x, _| tone(0).lerp(tone(1), share(x)))
}

const WRITTEN: [f32; 7] = [-0.5, 0.0, 0.1, 0.4, 0.9, 1.0, 1.5];

/// Writes each of [`WRITTEN`] in a column, under each range in two rows, and checks what is stored.
async fn check_clamp(rig: &mut Rig<'_>, format: Format, writer: Pipeline, ranges: &[[f32; 2]]) -> Result<()> {
    let depth = buffer(rig, format)?.load(Load::Clear(0.75));
    let probe = |compare| DepthState::new(format).compare(compare).write(false);
    let (not_above, below) = (filling(rig, probe(Compare::LessEqual))?, filling(rig, probe(Compare::Less))?);
    let cells = |y: u32| (0..).zip(WRITTEN).map(move |(x, value)| (Rect::new(x, 2 * y, 1, 2), value));
    let draw = |pass: &mut Pass| {
        for (y, &range) in (0..).zip(ranges) {
            pass.set_viewport(Viewport::new(WHOLE).depth(range));
            for (rect, value) in cells(y) {
                Wall::at_depth(rect, vec4(value, y as f32, 0.0, 0.0), 0.5).draw(pass, writer);
                // The clamp must not take the place of clipping.
                Wall::at_depth(rect, vec4(0.5, 0.0, 0.0, 0.0), 1.5).draw(pass, writer);
            }
        }
        pass.set_viewport(WHOLE);
        for (y, &[near, far]) in (0..).zip(ranges) {
            for (rect, value) in cells(y) {
                let [less, more] = [-0.001, 0.001].map(|gap| (value.clamp(near, far) + gap).clamp(0.0, 1.0));
                Wall::at_depth(rect, tone(0), less).draw(pass, not_above);
                Wall::at_depth(rect, tone(1), more).draw(pass, below);
            }
        }
    };
    let drawn = Rect::new(0, 0, WRITTEN.len() as u32, 2 * ranges.len() as u32);
    rig.draw_with(SIZE, Some(depth), draw).await?.expect(painted(&[(drawn, tone(0))]))?;
    Ok(rig.destroy(depth.slice.texture)?)
}

fn writing(rig: &mut Rig<'_>, entry: &'static str, format: Format) -> Result<Option<Pipeline>> {
    let desc = walls(entry, DepthState::new(format).compare(Compare::Always));
    let pipeline = rig.create_pipeline(desc.target(ColorTarget::new(RGBA).write_mask([false; 4])));
    granted(rig.has(Feature::FragDepth) && rig.format(format).target.is_available(), pipeline)
}

pub async fn frag_depth_is_clamped_to_the_viewports_range(rig: &mut Rig<'_>) -> Result<()> {
    let ranges = [[0.25, 0.5], [0.0, 1.0], [0.6, 0.6], [0.0, 0.2], [0.25, 0.5]];
    for format in Format::ALL.iter().copied().filter(|format| format.has_depth()) {
        for entry in ["red_as_depth", "red_as_depth_by_any_return"] {
            let Some(writer) = writing(rig, entry, format)? else { continue };
            check_clamp(rig, format, writer, &ranges).await.context(format!("{format:?}, {entry}"))?;
        }
    }
    Ok(())
}

/// There are more than a backend keeps pipelines for, and the first is in use all along.
pub async fn frag_depth_follows_a_range_that_keeps_changing(rig: &mut Rig<'_>) -> Result<()> {
    let Some(writer) = writing(rig, "red_as_depth", Format::Depth16)? else { return Ok(()) };
    for frame in 0..18 {
        let mut ranges = [0, 1, 2, 3, 4].map(|row| [0.2, 0.3 + 0.005 * (5 * frame + row) as f32]);
        ranges[0] = [0.5, 0.7];
        check_clamp(rig, Format::Depth16, writer, &ranges).await.context(frame)?;
    }
    Ok(())
}
