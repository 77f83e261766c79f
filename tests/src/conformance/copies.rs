//! Copies between textures.

use super::*;

pub async fn a_box_is_copied_between_any_two_shapes(rig: &mut Rig<'_>) -> Result<()> {
    let plain = TextureDesc::new("copied", RGBA, 8, 8).levels(2);
    let (cube, layers, volume) = (plain.clone().cube(), plain.clone().layers(4), plain.clone().volume(6));
    for (source, from, target, level, to, size) in [
        (&plain, [1, 2, 0], &plain, 0, [4, 3, 0], [3, 5, 1]),
        (&plain, [5, 1, 0], &cube, 1, [1, 2, 4], [3, 2, 1]),
        (&cube, [0, 3, 2], &layers, 0, [2, 0, 1], [5, 3, 3]),
        (&layers, [1, 1, 2], &volume, 1, [0, 1, 1], [3, 2, 2]),
        (&volume, [2, 3, 5], &plain, 1, [1, 0, 0], [2, 3, 1]),
    ] {
        let (given, mut expected) = (Texels::new(source.size, 0), Texels::new(target.level_size(level), 1));
        let (source, copy) =
            (rig.create_texture_with(source.clone(), &given.bytes())?, rig.create_texture(target.clone())?);
        rig.write_texture(copy.level(level), &expected.bytes())?;
        rig.submit([Work::copy_texture(source.level(0).origin(from).size(size), copy.level(level).origin(to))])?;
        expected.paste(to, &given, from, size);
        let picture = rig.picture(copy.level(level)).await?;
        picture.expect_within(0, |x, y| expected.at(x, y)).context(format!("to {target:?}"))?;
    }
    Ok(())
}

pub async fn a_texture_is_copied_to_another_of_its_layers_and_levels(rig: &mut Rig<'_>) -> Result<()> {
    let texels = Texels::new([6, 4, 3], 0);
    let texture = rig.create_texture_with(TextureDesc::new("own", RGBA, 6, 4).layers(3).levels(2), &texels.bytes())?;
    let part = |layer| texture.level(0).origin([1, 2, layer]).size([3, 2, 1]);
    let last = texture.level(1).origin([0, 0, 1]);
    rig.submit([Work::copy_texture(part(0), part(2)), Work::copy_texture(part(2), last)])?;
    Picture::new(3, rig.bytes(last.size([3, 2, 1])).await?).expect_within(0, |x, y| texels.at(x + 1, y + 2))
}

pub async fn layers_that_were_used_in_different_ways_are_copied_together(rig: &mut Rig<'_>) -> Result<()> {
    let (desc, texels) = (TextureDesc::new("layers", RGBA, 6, 4).layers(3).target(), Texels::new([6, 4, 3], 0));
    let (from, to) = (rig.create_texture_with(desc.clone(), &texels.bytes())?, rig.create_texture(desc)?);
    let mut work: Vec<Work> = Vec::new();
    for slice in [from.slice(0, 1), to.slice(0, 0), to.slice(0, 2)] {
        work.push(rig.pass(over_ground(slice).keep())?.into());
    }
    rig.submit(work.into_iter().chain([Work::copy_texture(from, to)]))?;
    ensure!(rig.bytes(to).await? == texels.bytes(), "the copy differs");
    Ok(())
}

pub async fn every_format_is_copied_bit_for_bit(rig: &mut Rig<'_>) -> Result<()> {
    for format in plain_formats() {
        let (can, bytes, desc) = (rig.format(format), noise(format, 15), TextureDesc::new("bits", format, 5, 3));
        let Some(from) = granted(can.sample.is_available(), rig.create_texture_with(desc, &bytes))? else { continue };
        let to = rig.create_texture(TextureDesc::new("copy", format, 7, 4))?.level(0).origin([2, 1, 0]);
        if granted(can.copy.is_available(), rig.submit([Work::copy_texture(from, to)]))?.is_some() {
            ensure!(rig.bytes(to).await? == bytes, "the copy of {format:?} differs");
        }
    }
    Ok(())
}

/// As a refracting material does with what has been drawn so far.
pub async fn a_copy_falls_between_the_passes_around_it(rig: &mut Rig<'_>) -> Result<()> {
    let (filler, target) = (rig.filler()?, rig.target(SIZE)?);
    let copy = rig.create_texture(TextureDesc::new("so far", RGBA, SIZE[0], SIZE[1]))?;
    let rects = [(Rect::new(1, 1, 9, 4), tone(0)), (Rect::new(6, 3, 5, 7), tone(1))];
    let mut passes = [rig.pass(over_ground(target))?, rig.pass(over_ground(target).keep())?];
    for (pass, (rect, color)) in passes.iter_mut().zip(rects) {
        pass.set_pipeline(filler);
        // A copy takes no notice of it.
        pass.set_scissor(rect);
        Quad::new(WHOLE, color).draw(pass);
    }
    let [before, after] = passes;
    rig.submit([before.into(), Work::copy_texture(target, copy), after.into()])?;
    rig.picture(copy).await?.expect(painted(&rects[..1]))?;
    rig.picture(target).await?.expect(painted(&rects))
}
