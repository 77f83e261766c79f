//! 1D, array, 3D and cube textures: sampling them, and drawing to one of their pictures.

use super::edges::face;
use super::*;

fn filled(rig: &mut Rig<'_>, desc: TextureDesc) -> Result<(Texture, Texels), Error> {
    let texels = Texels::new(desc.size, 0);
    Ok((rig.create_texture_with(desc, &texels.bytes())?, texels))
}

pub async fn a_row_is_filtered_and_tiled(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, texels) = filled(rig, TextureDesc::new("row", RGBA, 5, 1).line())?;
    let sampler = rig.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))?;
    let sweep = Sweep::tiles([5, 1]);
    let picture = rig.look("sample_row", texture, &[sampler], sweep).await?;
    picture.expect_within(FILTERED, |x, y| texels.sample(sweep.at(x, y), Filter::Linear, [Wrap::Repeat; 3]))
}

pub async fn layers_do_not_bleed_into_each_other(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, texels) = filled(rig, TextureDesc::new("layers", RGBA, 5, 3).layers(6))?;
    let wraps = [Wrap::Repeat, Wrap::Clamp, Wrap::Clamp];
    let sampler = rig.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wraps(wraps))?;
    for asked in [0, 2, 5, 9] {
        let (sweep, layer) = (Sweep::tiles([5, 3]).with(asked as f32 + 0.5, 0.0), texels.layer(asked.min(5)));
        let picture = rig.look("sample_layer", texture, &[sampler], sweep).await?;
        let expected = |x, y| layer.sample(sweep.at(x, y), Filter::Linear, wraps);
        picture.expect_within(FILTERED, expected).context(format!("layer {asked}"))?;
    }
    Ok(())
}

pub async fn an_array_may_have_one_layer(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, texels) = filled(rig, TextureDesc::new("one layer", RGBA, 5, 3).layers(1))?;
    let nearest = rig.sampler(Filter::Nearest)?;
    rig.look("sample_layer", texture, &[nearest], Sweep::unit([5, 3])).await?.expect(|x, y| texels.at(x, y))
}

pub async fn a_volume_is_filtered_along_all_three_axes(rig: &mut Rig<'_>) -> Result<()> {
    let (texture, texels) = filled(rig, TextureDesc::new("volume", RGBA, 5, 3).volume(3))?;
    let flat = Sweep::tiles([5, 3]).with(-1.0, 0.0);
    let sweep = Sweep { down: flat.down + 3.0 * Vec4::Z, ..flat };
    for (filter, wraps) in [
        (Filter::Nearest, [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror]),
        (Filter::Linear, [Wrap::Mirror, Wrap::Clamp, Wrap::Repeat]),
    ] {
        let sampler = rig.create_sampler(SamplerDesc::new("sampler", filter).wraps(wraps))?;
        let picture = rig.look("sample_volume", texture, &[sampler], sweep).await?;
        let expected = |x, y| texels.sample(sweep.at(x, y), filter, wraps);
        picture.expect_within(FILTERED, expected).context(format!("{filter:?}"))?;
    }
    Ok(())
}

pub async fn each_face_of_a_cube_is_the_right_way_up(rig: &mut Rig<'_>) -> Result<()> {
    let nearest = rig.sampler(Filter::Nearest)?;
    for edge in [3, 4] {
        let (texture, texels) = filled(rig, TextureDesc::new("cube", RGBA, edge, edge).cube())?;
        for index in 0..6 {
            let picture = rig.look("sample_cube", texture, &[nearest], face(index, edge)).await?;
            picture.expect(|x, y| texels.at(x, index * edge + y)).context(format!("face {index} of edge {edge}"))?;
        }
    }
    Ok(())
}

pub async fn a_cube_is_filtered_across_its_edges(rig: &mut Rig<'_>) -> Result<()> {
    let faces = Texels::from_fn([4, 4, 6], |at| tone(at.z));
    let texture = rig.create_texture_with(TextureDesc::new("cube", RGBA, 4, 4).cube(), &faces.bytes())?;
    let (linear, front) = (rig.sampler(Filter::Linear)?, face(4, 8));
    // The middle of +z, from -x to +x. The pixels at the ends lie a quarter of a texel from the edge.
    let sweep = Sweep { size: [8, 1], top_left: front.top_left + 0.5 * front.down, down: Vec4::ZERO, ..front };
    rig.look("sample_cube", texture, &[linear], sweep).await?.expect_within(FILTERED, |x, _| match x {
        0 => tone(4).lerp(tone(1), 0.25),
        7 => tone(4).lerp(tone(0), 0.25),
        _ => tone(4),
    })
}

pub async fn a_cube_array_picks_its_cube(rig: &mut Rig<'_>) -> Result<()> {
    let cubes = filled(rig, TextureDesc::new("cubes", RGBA, 3, 3).cubes(2));
    let Some((texture, texels)) = granted(rig.has(Feature::CubeArrays), cubes)? else { return Ok(()) };
    let (nearest, top) = (rig.sampler(Filter::Nearest)?, face(2, 3));
    let sweep = top.with(top.top_left.z, 1.5);
    rig.look("sample_cubes", texture, &[nearest], sweep).await?.expect(|x, y| texels.at(x, (6 + 2) * 3 + y))
}

pub async fn a_pass_draws_to_one_level_layer_or_face(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, mark) = (rig.filler()?, Rect::new(1, 0, 2, 1));
    let plain = TextureDesc::new("drawn to", RGBA, 8, 8).target();
    for (desc, level, layer) in [
        (plain.clone().levels(3), 1, 0),
        (plain.clone().cube(), 0, 3),
        (plain.clone().cube().mipmaps(), 1, 4),
        (plain.clone().layers(3).levels(2), 1, 2),
        (plain.clone().volume(5), 0, 3),
        (plain.volume(6).levels(2), 1, 1),
    ] {
        let texture = rig.create_texture(desc.clone())?;
        let mut levels: Vec<_> = (0..desc.levels).map(|level| Texels::new(desc.level_size(level), level)).collect();
        for (texels, level) in levels.iter().zip(0..) {
            rig.write_texture(texture.level(level), &texels.bytes())?;
        }
        rig.run(PassDesc::new("mark").color(texture.slice(level, layer)).keep(), |pass| {
            pass.set_pipeline(filler);
            Quad::new(mark, GROUND).draw(pass);
        })?;
        let size = [mark.width, mark.height, 1];
        levels[level as usize].paste([mark.x, mark.y, layer], &Texels::from_fn(size, |_| GROUND), [0; 3], size);
        for (texels, level) in levels.iter().zip(0..) {
            let picture = rig.picture(texture.level(level)).await?;
            picture.expect(|x, y| texels.at(x, y)).context(format!("level {level} of {desc:?}"))?;
        }
    }
    Ok(())
}
