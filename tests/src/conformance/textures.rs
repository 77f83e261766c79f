//! Creating, writing and loading from 2D textures of every plain format.

use super::*;

pub async fn new_textures_are_zeros(rig: &mut Rig<'_>) -> Result<()> {
    let plain = TextureDesc::new("new", RGBA, 8, 8);
    for desc in [plain.clone(), plain.clone().target(), plain.clone().cube().mipmaps(), plain.layers(3)] {
        // Leaves the allocator some memory that is not zeros.
        let dirty = rig.create_texture_with(desc.clone(), &Texels::new(desc.size, 0).bytes())?;
        rig.bytes(dirty).await?;
        rig.destroy(dirty)?;
        let texture = rig.create_texture(desc.clone())?;
        for level in 0..desc.levels {
            rig.picture(texture.level(level))
                .await?
                .expect_within(0, |_, _| Vec4::ZERO)
                .context(format!("{desc:?}"))?;
        }
    }
    Ok(())
}

/// Five texels by five, so that no format's rows are aligned, and from an odd address.
fn noisy(rig: &mut Rig<'_>, format: Format) -> Result<Option<(Texture, Vec<u8>)>> {
    let bytes = noise(format, 25);
    let shifted = [&[0][..], &bytes].concat();
    let texture = rig.create_texture_with(TextureDesc::new("noise", format, 5, 5), &shifted[1..]);
    Ok(granted(rig.format(format).sample.is_available(), texture)?.map(|texture| (texture, bytes)))
}

fn numbers_at(format: Format, bytes: &[u8], x: u32, y: u32) -> [f64; 4] {
    let size = format.block_bytes() as usize;
    decode(format, &bytes[(5 * y + x) as usize * size..][..size])
}

pub async fn every_format_reads_back_as_written(rig: &mut Rig<'_>) -> Result<()> {
    for format in plain_formats() {
        let Some((texture, bytes)) = noisy(rig, format)? else { continue };
        let readback = rig.start_texture_read(texture);
        let Some(readback) = granted(rig.format(format).copy.is_available(), readback)? else { continue };
        let read = rig.arrival(readback).await?;
        ensure!(read == bytes, "{format:?}: wrote {bytes:?} and read {read:?}");
    }
    Ok(())
}

pub async fn shaders_load_every_float_format(rig: &mut Rig<'_>) -> Result<()> {
    for format in plain_formats().filter(|&format| !is_integer(format)) {
        let Some((texture, bytes)) = noisy(rig, format)? else { continue };
        let (scale, bias) = if format.kind() == FormatKind::Float { (0.125, 0.5) } else { (1.0, 0.0) };
        let picture = rig.look("load_float", texture, &[], Sweep::texels([5, 5]).with(scale, bias)).await?;
        let expected = |x, y| {
            let stored = Vec4::from(numbers_at(format, &bytes, x, y).map(|number| number as f32));
            if format.kind() == FormatKind::Srgb { to_linear(stored) } else { stored * scale + bias }
        };
        picture.expect(expected).context(format!("{format:?}"))?;
    }
    Ok(())
}

pub async fn a_load_out_of_range_reads_the_nearest_texel(rig: &mut Rig<'_>) -> Result<()> {
    let bytes = noise(RGBA, 25);
    let texture = rig.create_texture_with(TextureDesc::new("noise", RGBA, 5, 5), &bytes)?;
    for level in [0.0, 4.0] {
        let picture = rig.look("load_beside", texture, &[], Sweep::texels([9, 9]).with(0.0, level)).await?;
        let nearest = |at: u32| at.clamp(2, 6) - 2;
        picture.expect(|x, y| numbers_at(RGBA, &bytes, nearest(x), nearest(y)).map(|number| number as f32).into())?;
    }
    Ok(())
}

pub async fn shaders_load_all_bits_of_every_integer_format(rig: &mut Rig<'_>) -> Result<()> {
    for format in plain_formats().filter(|&format| is_integer(format)) {
        let (texture, bytes) = noisy(rig, format)?.context("every device has the integer formats")?;
        let entry = if format.kind() == FormatKind::Uint { "load_uint" } else { "load_sint" };
        for byte in 0..4 {
            let picture = rig.look(entry, texture, &[], Sweep::texels([5, 5]).with(byte as f32 + 0.5, 0.0)).await?;
            let byte_of = |number: f64| f32::from((number as i64).to_le_bytes()[byte]) / 255.0;
            let expected = |x, y| numbers_at(format, &bytes, x, y).map(byte_of).into();
            picture.expect_within(0, expected).context(format!("byte {byte} of {format:?}"))?;
        }
    }
    Ok(())
}

pub async fn a_partial_write_changes_only_its_region(rig: &mut Rig<'_>) -> Result<()> {
    let plain = TextureDesc::new("patched", RGBA, 7, 7);
    for (desc, origin, size) in [
        (plain.clone(), [3, 1, 0], [3, 2, 1]),
        (plain.clone().cube(), [1, 4, 3], [5, 3, 2]),
        (plain.clone().layers(4), [6, 0, 1], [1, 5, 3]),
        (plain.volume(5), [2, 3, 2], [3, 2, 2]),
    ] {
        let (mut texels, patch) = (Texels::new(desc.size, 0), Texels::new(size, 1));
        let texture = rig.create_texture_with(desc.clone(), &texels.bytes())?;
        rig.write_texture(texture.level(0).origin(origin).size(size), &patch.bytes())?;
        texels.paste(origin, &patch, [0; 3], size);
        rig.picture(texture).await?.expect_within(0, |x, y| texels.at(x, y)).context(format!("{desc:?}"))?;
    }
    Ok(())
}

/// ES 2 reads some textures from a copy, which must not go stale.
pub async fn a_write_is_seen_by_later_draws_only(rig: &mut Rig<'_>) -> Result<()> {
    let texture = rig.create_texture(TextureDesc::new("changing", RGBA, 5, 3))?;
    let tiling = rig.create_sampler(SamplerDesc::new("tiling", Filter::Nearest).wrap(Wrap::Repeat))?;
    let (reader, group) = (rig.reader("sample_2d")?, rig.bind("sample_2d", texture, &[tiling])?);
    let (sweep, mut frames) = (Sweep::tiles([5, 3]), Vec::new());
    for frame in 0..6 {
        let (texels, target) = (Texels::new([5, 3, 1], frame), rig.target(sweep.size)?);
        rig.write_texture(texture, &texels.bytes())?;
        rig.run(over_ground(target), |pass| sweep.draw(pass, reader, group))?;
        frames.push((texels, target));
    }
    for (texels, target) in frames {
        rig.picture(target).await?.expect(|x, y| texels.sample(sweep.at(x, y), Filter::Nearest, [Wrap::Repeat; 3]))?;
    }
    Ok(())
}

pub async fn the_vertex_stage_loads_texels(rig: &mut Rig<'_>) -> Result<()> {
    let pipeline = rig.create_pipeline(points("textured"));
    let Some(pipeline) = granted(rig.has(Feature::VertexTextures), pipeline)? else { return Ok(()) };
    let texels = Texels::new([5, 3, 1], 0);
    let palette = rig.create_texture_with(TextureDesc::new("palette", RGBA, 5, 3), &texels.bytes())?;
    let group = rig.create_group(GroupDesc::new(&wgsl::mesh::shader(), 0).texture(0, palette))?;
    let places = rig.create_vertices("places", &[0, 1, 2, 3, 4].map(|x| clip(centre(x, 2), SIZE)))?;
    let draw = |pass: &mut Pass| {
        pass.set_group(0, group);
        pass.set_vertices(0, places);
        pass.draw(0..5);
    };
    rig.draw(pipeline, draw).await?.expect(|x, y| if x < 5 && y == 2 { texels.at(x, 0) } else { GROUND })
}
