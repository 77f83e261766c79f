//! ETC1, RGB565 and RGBA4444, which every device samples, whether or not its API has them.

use super::*;

const ETC1: Format = Format::Etc1Rgb8Unorm;
const PACKED: [Format; 2] = [Format::Rgb565Unorm, Format::Rgba4444Unorm];
/// The tables of `OES_compressed_ETC1_RGB8_texture`, by a texel's two bits.
const MODIFIERS: [[i32; 4]; 8] = [
    [2, 8, -2, -8],
    [5, 17, -5, -17],
    [9, 29, -9, -29],
    [13, 42, -13, -42],
    [18, 60, -18, -60],
    [24, 80, -24, -80],
    [33, 106, -33, -106],
    [47, 183, -47, -183],
];

/// A block whose every field follows from `seed`, and its texels.
fn block(seed: u32) -> ([u8; 8], Texels) {
    let number = |field: u32, count: u32| (tone(64 * seed + field).x * 255.0).round() as u32 % count;
    let (is_flipped, is_differential, tables) = (seed & 1 == 1, seed & 2 == 2, [number(0, 8), number(1, 8)]);
    let mut bits = u64::from(tables[0] << 5 | tables[1] << 2 | seed & 3) << 32;
    let mut bases = [[0; 3]; 2];
    for channel in 0..3 {
        let (first, second) = (number(2 + channel, 32) as i32, number(5 + channel, 16) as i32);
        let (byte, pair) = if is_differential {
            let second = (first + second / 2 - 4).clamp(0, 31);
            (first << 3 | (second - first) & 7, [first, second].map(|base| base << 3 | base >> 2))
        } else {
            ((first / 2) << 4 | second, [first / 2, second].map(|base| base * 17))
        };
        bits |= (byte as u64) << (56 - 8 * channel);
        [bases[0][channel as usize], bases[1][channel as usize]] = pair;
    }
    for place in 0..16 {
        let choice = u64::from(number(8 + place, 4));
        bits |= (choice >> 1) << (16 + place) | (choice & 1) << place;
    }
    let texels = Texels::from_fn([4, 4, 1], |at| {
        let half = if is_flipped { at.y / 2 } else { at.x / 2 } as usize;
        let modifier = MODIFIERS[tables[half] as usize][number(8 + 4 * at.x + at.y, 4) as usize];
        let [red, green, blue] = bases[half].map(|base| (base + modifier).clamp(0, 255) as f32 / 255.0);
        vec4(red, green, blue, 1.0)
    });
    (bits.to_be_bytes(), texels)
}

/// Writes blocks to a box of a level, and their texels to `expected`.
fn write_blocks(
    rig: &mut Rig<'_>,
    level: Region,
    expected: &mut Texels,
    origin: [u32; 3],
    size: [u32; 3],
) -> Result<()> {
    let mut bytes = Vec::new();
    for z in origin[2]..origin[2] + size[2] {
        for y in (origin[1]..origin[1] + size[1]).step_by(4) {
            for x in (origin[0]..origin[0] + size[0]).step_by(4) {
                let (block, texels) = block(bytes.len() as u32 / 8 + 7 * size[0]);
                bytes.extend(block);
                expected.paste([x, y, z], &texels, [0; 3], texels.size);
            }
        }
    }
    Ok(rig.write_texture(level.origin(origin).size(size), &bytes)?)
}

/// What bytes of zeros decode to.
fn unwritten(size: [u32; 3]) -> Texels {
    Texels::from_fn(size, |_| vec4(2.0, 2.0, 2.0, 255.0) / 255.0)
}

pub async fn etc1_is_decoded_in_every_mode_and_level(rig: &mut Rig<'_>) -> Result<()> {
    let nearest = rig.sampler(Filter::Nearest)?;
    let desc = TextureDesc::new("blocks", ETC1, 32, 16).mipmaps();
    let texture = rig.create_texture(desc.clone())?;
    let mut levels: Vec<_> = (0..desc.levels).map(|level| unwritten(desc.level_size(level))).collect();
    write_blocks(rig, texture.level(0), &mut levels[0], [4, 4, 0], [28, 12, 1])?;
    write_blocks(rig, texture.level(0), &mut levels[0], [8, 0, 0], [8, 8, 1])?;
    for level in [1, 3, 4] {
        write_blocks(rig, texture.level(level), &mut levels[level as usize], [0; 3], desc.level_size(level))?;
    }
    for (level, texels) in levels.iter().enumerate() {
        let picture = rig.look("sample_2d", texture, &[nearest], Sweep::unit([texels.size[0], texels.size[1]])).await?;
        picture.expect_within(0, |x, y| texels.at(x, y)).context(format!("level {level}"))?;
    }
    Ok(())
}

pub async fn each_face_of_an_etc1_cube_keeps_its_blocks(rig: &mut Rig<'_>) -> Result<()> {
    let nearest = rig.sampler(Filter::Nearest)?;
    let (texture, mut texels) =
        (rig.create_texture(TextureDesc::new("cube", ETC1, 8, 8).cube())?, unwritten([8, 8, 6]));
    write_blocks(rig, texture.level(0), &mut texels, [0, 0, 1], [8, 8, 4])?;
    write_blocks(rig, texture.level(0), &mut texels, [4, 4, 4], [4, 4, 2])?;
    for index in 0..6 {
        let picture = rig.look("sample_cube", texture, &[nearest], edges::face(index, 8)).await?;
        picture.expect(|x, y| texels.at(x, 8 * index + y)).context(format!("face {index}"))?;
    }
    Ok(())
}

pub async fn a_block_that_only_etc2_defines_is_refused(rig: &mut Rig<'_>) -> Result<()> {
    let texture = rig.create_texture(TextureDesc::new("blocks", ETC1, 8, 4))?;
    // Red's 0 less 1, and blue's 31 plus 1.
    for beyond in [[0x07, 0, 0, 2, 0, 0, 0, 0], [0, 0, 0xf9, 2, 0, 0, 0, 0]] {
        let error = rig.write_texture(texture, &[[0; 8], beyond].concat()).err().context("it was taken")?;
        ensure!(error.to_string().contains("block 1 of the bytes is not ETC1"), "{error}");
    }
    Ok(())
}

fn texels_of(format: Format, size: [u32; 3], bytes: &[u8]) -> Texels {
    let texel = |at: UVec3| decode(format, &bytes[2 * (at.y * size[0] + at.x) as usize..][..2]);
    Texels::from_fn(size, |at| texel(at).map(|number| number as f32).into())
}

pub async fn packed_texels_start_as_zeros_and_are_filtered(rig: &mut Rig<'_>) -> Result<()> {
    let (linear, sweep) = (rig.sampler(Filter::Linear)?, Sweep::unit([10, 6]));
    for format in PACKED {
        let texture = rig.create_texture(TextureDesc::new("packed", format, 5, 3))?;
        let mut bytes = noise(format, 10);
        rig.write_texture(texture.level(0).size([5, 2, 1]), &bytes)?;
        bytes.resize(30, 0);
        equal(&rig.bytes(texture).await?, &bytes)?;
        let texels = texels_of(format, [5, 3, 1], &bytes);
        let picture = rig.look("sample_2d", texture, &[linear], sweep).await?;
        let expected = |x, y| texels.clamped(sweep.at(x, y), Filter::Linear);
        picture.expect_within(FILTERED, expected).context(format!("{format:?}"))?;
    }
    Ok(())
}

pub async fn a_packed_target_keeps_only_its_bits_or_is_refused(rig: &mut Rig<'_>) -> Result<()> {
    let drawn = vec4(0.215, 0.417, 0.783, 0.617);
    for format in PACKED {
        let target = rig.create_texture(TextureDesc::new("packed", format, 3, 2).target());
        let Some(target) = granted(rig.format(format).target.is_available(), target)? else { continue };
        let pipeline = rig.create_pipeline(quads("fill").target(format))?;
        rig.run(PassDesc::new("fill").color(target), |pass| {
            pass.set_pipeline(pipeline);
            Quad::new(WHOLE, drawn).draw(pass);
        })?;
        let picture = rig.look("load_float", target, &[], Sweep::texels([3, 2]).with(1.0, 0.0)).await?;
        let stored = texels_of(format, [3, 2, 1], &rig.bytes(target).await?);
        picture.expect(|x, y| stored.at(x, y)).context(format!("{format:?}"))?;
        // The APIs let a GPU take the step on either side.
        let is_rgb565 = format == Format::Rgb565Unorm;
        let (steps, kept) =
            if is_rgb565 { (vec4(31.0, 63.0, 31.0, 1.0), drawn.with_w(1.0)) } else { (Vec4::splat(15.0), drawn) };
        ensure!(((stored.at(0, 0) - kept) * steps).abs().max_element() < 1.0, "{format:?} holds {}", stored.at(0, 0));
    }
    Ok(())
}
