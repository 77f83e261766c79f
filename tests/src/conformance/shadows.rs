//! Reading depth: loads, comparison samplers and copies.

use super::*;

const MAP: [u32; 2] = [5, 3];

fn depth_map(format: Format) -> TextureDesc {
    TextureDesc::new("depth map", format, MAP[0], MAP[1]).target()
}

/// Draws another depth to each texel, none of them near 0.5.
fn cast(rig: &mut Rig<'_>, to: Slice, seed: u32) -> Result<Texels> {
    let depths = Texels::new([MAP[0], MAP[1], 1], seed).map(|tone| Vec4::splat((tone.x * 8.0).floor() / 8.0 + 0.06));
    let format = rig.texture_desc(to.texture)?.format;
    let pipeline = rig.create_pipeline(quads("fill").without_fragment().depth(format))?;
    rig.run(PassDesc::new("cast").depth(to), |pass| {
        pass.set_pipeline(pipeline);
        for (x, y) in (0..MAP[0]).flat_map(|x| (0..MAP[1]).map(move |y| (x, y))) {
            Quad::new(Rect::new(x, y, 1, 1), Vec4::ZERO).at_depth(depths.at(x, y).x).draw(pass);
        }
    })?;
    Ok(depths)
}

fn depth_formats() -> impl Iterator<Item = Format> {
    Format::ALL.iter().copied().filter(|format| format.has_depth())
}

pub async fn every_depth_format_starts_as_zeros_and_can_be_loaded(rig: &mut Rig<'_>) -> Result<()> {
    for format in depth_formats() {
        let map = rig.create_texture(depth_map(format));
        let Some(map) = granted(rig.format(format).sample.is_available(), map)? else { continue };
        let picture = rig.look("load_depth", map, &[], Sweep::texels(MAP)).await?;
        picture.expect(|_, _| Vec4::ZERO).context(format!("new {format:?}"))?;
        let depths = cast(rig, map.into(), 0)?;
        let picture = rig.look("load_depth", map, &[], Sweep::texels(MAP)).await?;
        picture.expect(|x, y| depths.at(x, y)).context(format!("{format:?}"))?;
    }
    Ok(())
}

fn comparison(rig: &mut Rig<'_>, filter: Filter, compare: Compare) -> Result<Option<Sampler>> {
    let sampler = rig.create_sampler(SamplerDesc::new("comparison", filter).compare(compare));
    granted(rig.has(Feature::ComparisonSamplers), sampler)
}

fn lit(depths: &Texels, compare: Compare) -> Texels {
    Texels::from_fn(depths.size, |at| Vec4::splat(passes(compare, 0.5, depths.at(at.x, at.y).x).into()))
}

pub async fn a_comparison_is_made_before_the_filter(rig: &mut Rig<'_>) -> Result<()> {
    let sweep = Sweep::unit([10, 6]).with(0.0, 0.5);
    for (filter, compare) in [(Filter::Nearest, Compare::GreaterEqual), (Filter::Linear, Compare::Less)] {
        let Some(sampler) = comparison(rig, filter, compare)? else { continue };
        let map = rig.create_texture(depth_map(Format::Depth16))?;
        let lit = lit(&cast(rig, map.into(), 0)?, compare);
        let picture = rig.look("compare", map, &[sampler], sweep).await?;
        picture.expect_within(FILTERED, |x, y| lit.clamped(sweep.at(x, y), filter)).context(format!("{compare:?}"))?;
    }
    Ok(())
}

pub async fn cascades_are_layers_of_one_map(rig: &mut Rig<'_>) -> Result<()> {
    let Some(sampler) = comparison(rig, Filter::Nearest, Compare::LessEqual)? else { return Ok(()) };
    let map = rig.create_texture(depth_map(Format::Depth16).layers(3))?;
    let layers = [cast(rig, map.slice(0, 0), 0)?, cast(rig, map.slice(0, 1), 1)?, cast(rig, map.slice(0, 2), 2)?];
    for (layer, depths) in layers.iter().enumerate() {
        let (sweep, lit) = (Sweep::unit(MAP).with(layer as f32 + 0.5, 0.5), lit(depths, Compare::LessEqual));
        let picture = rig.look("compare_layer", map, &[sampler], sweep).await?;
        picture.expect(|x, y| lit.at(x, y)).context(format!("layer {layer}"))?;
    }
    Ok(())
}

pub async fn depth_is_copied_or_refused(rig: &mut Rig<'_>) -> Result<()> {
    for format in depth_formats() {
        let (can, from) = (rig.format(format), rig.create_texture(depth_map(format)));
        let Some(from) = granted(can.sample.is_available(), from)? else { continue };
        let (depths, to) = (cast(rig, from.into(), 0)?, rig.create_texture(depth_map(format))?);
        let copied = rig.submit([Work::copy_texture(from, to)]);
        if granted(rig.has(Feature::DepthCopies) && can.copy.is_available(), copied)?.is_some() {
            let picture = rig.look("load_depth", to, &[], Sweep::texels(MAP)).await?;
            picture.expect(|x, y| depths.at(x, y)).context(format!("{format:?}"))?;
        }
    }
    Ok(())
}
