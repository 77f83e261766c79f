//! Reading pixels without waiting.

use super::*;

pub async fn rows_of_any_width_come_back_packed(rig: &mut Rig<'_>) -> Result<()> {
    for format in [Format::R8Unorm, RGBA] {
        for width in [1, 63, 64, 65, 257] {
            let bytes = noise(format, 3 * width);
            let texture = rig.create_texture_with(TextureDesc::new("rows", format, width, 3), &bytes)?;
            ensure!(rig.bytes(texture).await? == bytes, "{width} texels of {format:?} came back changed");
        }
    }
    Ok(())
}

pub async fn a_region_is_counted_from_the_top_left(rig: &mut Rig<'_>) -> Result<()> {
    let texels = Texels::new([9, 7, 4], 0);
    let texture = rig.create_texture_with(TextureDesc::new("layers", RGBA, 9, 7).layers(4), &texels.bytes())?;
    let bytes = rig.bytes(texture.level(0).origin([2, 1, 1]).size([5, 3, 2])).await?;
    ensure!(bytes.len() == 5 * 3 * 2 * 4, "{} bytes came back", bytes.len());
    Picture::new(5, bytes).expect_within(0, |x, y| texels.at(2 + x, (1 + y / 3) * 7 + 1 + y % 3))
}

pub async fn each_read_holds_the_picture_of_its_own_frame(rig: &mut Rig<'_>) -> Result<()> {
    let (target, mut reads) = (rig.target([5, 3])?, Vec::new());
    for frame in 0..9 {
        rig.run(PassDesc::new("frame").color(target).clear(color(tone(frame))), |_| {})?;
        reads.push((frame, rig.start_texture_read(target)?));
    }
    rig.destroy(target)?;
    rig.destroy(reads.remove(4).1)?;
    for (frame, read) in reads.into_iter().rev() {
        Picture::new(5, rig.arrival(read).await?).expect(|_, _| tone(frame))?;
    }
    Ok(())
}
