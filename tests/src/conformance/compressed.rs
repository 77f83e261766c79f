//! BC, ETC2 and ASTC, from blocks of one colour that are simple to write by hand.

use super::*;

/// A block of about this colour, and the colour that it decodes to.
fn block(format: Format, [r, g, b, a]: [u8; 4]) -> (Vec<u8>, [u8; 4]) {
    let channel = |value: u8| vec![value, value, 0, 0, 0, 0, 0, 0];
    let bc1 = || {
        let [low, high] = (u16::from(r >> 3) << 11 | u16::from(g >> 2) << 5 | u16::from(b >> 3)).to_le_bytes();
        (vec![low, high, 0, 0, 0, 0, 0, 0], [r & 0xf8 | r >> 5, g & 0xfc | g >> 6, b & 0xf8 | b >> 5, 255])
    };
    // Individual mode, in which the first entry of the first table adds 2.
    let etc2 = || {
        let [r, g, b] = [r, g, b].map(|value| (value >> 4) * 17);
        (vec![r, g, b, 0, 0, 0, 0, 0], [r + 2, g + 2, b + 2, 255])
    };
    let with_alpha =
        |alpha: Vec<u8>, (colors, [r, g, b, _]): (Vec<u8>, [u8; 4])| ([alpha, colors].concat(), [r, g, b, a]);
    match format {
        Format::Bc1Unorm | Format::Bc1Srgb => bc1(),
        Format::Bc3Unorm | Format::Bc3Srgb => with_alpha(channel(a), bc1()),
        Format::Bc4Unorm => (channel(r), [r, 0, 0, 255]),
        Format::Bc5Unorm => ([channel(r), channel(g)].concat(), [r, g, 0, 255]),
        // Mode 6: seven bits of mode, then seven bits for each end of each channel.
        Format::Bc7Unorm | Format::Bc7Srgb => {
            let ends = [r, g, b, a].iter().rfold(0, |bits, &value| bits << 14 | u128::from(value >> 1));
            ((ends << 7 | 1 << 6).to_le_bytes().to_vec(), [r, g, b, a].map(|value| value & !1))
        }
        Format::Etc1Rgb8Unorm | Format::Etc2Rgb8Unorm | Format::Etc2Rgb8Srgb => etc2(),
        // The first entry of the first alpha table takes 3 away.
        Format::Etc2Rgba8Unorm | Format::Etc2Rgba8Srgb => with_alpha(vec![a + 3, 0x10, 0, 0, 0, 0, 0, 0], etc2()),
        // ASTC's void extent.
        _ => (vec![0xfc, 0xfd, 255, 255, 255, 255, 255, 255, r, r, g, g, b, b, a, a], [r, g, b, a]),
    }
}

/// The bytes of some blocks, and a texel for each block's colour.
fn blocks(format: Format, [across, down]: [u32; 2], seed: u32) -> (Vec<u8>, Texels) {
    let wanted = Texels::new([across, down, 1], seed).bytes();
    let (bytes, colors): (Vec<_>, Vec<_>) = wanted.as_chunks().0.iter().map(|&color| block(format, color)).unzip();
    let color = |at: UVec3| colors[(at.y * across + at.x) as usize].map(|byte| f32::from(byte) / 255.0).into();
    let texels = Texels::from_fn([across, down, 1], color);
    (bytes.concat(), if format.kind() == FormatKind::Srgb { texels.map(to_linear) } else { texels })
}

pub async fn every_format_is_decoded_or_refused(rig: &mut Rig<'_>) -> Result<()> {
    let nearest = rig.sampler(Filter::Nearest)?;
    for &format in Format::ALL.iter().filter(|format| format.is_compressed()) {
        let (edge, (bytes, mut texels), (patch_bytes, patch)) =
            (format.block_edge(), blocks(format, [3, 2], 0), blocks(format, [2, 1], 1));
        let texture = rig.create_texture_with(TextureDesc::new("blocks", format, 3 * edge, 2 * edge), &bytes);
        let Some(texture) = granted(rig.format(format).sample.is_available(), texture)? else { continue };
        rig.write_texture(texture.level(0).origin([edge, edge, 0]), &patch_bytes)?;
        texels.paste([1, 1, 0], &patch, [0; 3], patch.size);
        let picture = rig.look("sample_2d", texture, &[nearest], Sweep::unit([3 * edge, 2 * edge])).await?;
        picture.expect(|x, y| texels.at(x / edge, y / edge)).context(format!("{format:?}"))?;
    }
    Ok(())
}

pub async fn levels_smaller_than_a_block_are_written_whole(rig: &mut Rig<'_>) -> Result<()> {
    let nearest = rig.sampler(Filter::Nearest)?;
    for format in [Format::Bc1Unorm, Format::Etc2Rgb8Unorm, Format::Astc4x4Unorm] {
        let texture = rig.create_texture(TextureDesc::new("small levels", format, 4, 4).mipmaps());
        let Some(texture) = granted(rig.format(format).sample.is_available(), texture)? else { continue };
        for level in 0..3 {
            rig.write_texture(texture.level(level), &blocks(format, [1, 1], level).0)?;
        }
        for level in 0..3 {
            let (picture, texels) = (Sweep::unit([4 >> level; 2]), blocks(format, [1, 1], level).1);
            let picture = rig.look("sample_2d", texture, &[nearest], picture).await?;
            picture.expect(|_, _| texels.at(0, 0)).context(format!("level {level} of {format:?}"))?;
        }
    }
    Ok(())
}
