//! Filtering at the edges of faces, layers and slices, for which ES 2 prepares borders.

use super::*;
use tercet::glam::{IVec2, Vec3};

/// Each face's normal, and the directions in which its texels go right and down.
const FACES: [[Vec3; 3]; 6] = [
    [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::NEG_X, Vec3::Z, Vec3::NEG_Y],
    [Vec3::Y, Vec3::X, Vec3::Z],
    [Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z],
    [Vec3::Z, Vec3::X, Vec3::NEG_Y],
    [Vec3::NEG_Z, Vec3::NEG_X, Vec3::NEG_Y],
];

/// The directions that meet a face, for faces in the order +x, -x, +y, -y, +z, -z.
pub(super) fn face(index: u32, pixels: u32) -> Sweep {
    let [out, across, down] = FACES[index as usize].map(|direction| direction.extend(0.0));
    Sweep { size: [pixels; 2], top_left: out - across - down, across: 2.0 * across, down: 2.0 * down }
}

/// The face that a direction meets, and the point on it in texels.
fn meet(to: Vec3, edge: u32) -> (usize, Vec2) {
    let face = (0..6).max_by(|&a, &b| to.dot(FACES[a][0]).total_cmp(&to.dot(FACES[b][0]))).unwrap();
    let [out, across, down] = FACES[face];
    (face, (vec2(to.dot(across), to.dot(down)) / to.dot(out) + 1.0) * 0.5 * edge as f32)
}

/// A linear sample that crosses edges. At a corner the missing texel is the mean of the other three.
fn sample_cube(texels: &Texels, to: Vec3) -> Vec4 {
    let edge = texels.size[0];
    let (face, point) = meet(to, edge);
    let ([out, across, down], first) = (FACES[face], (point - 0.5).floor());
    let steps = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];
    let found = steps.map(|step| {
        let centre = (first + step + 0.5) / edge as f32 * 2.0 - 1.0;
        let (face, point) = meet(out + centre.x * across + centre.y * down, edge);
        let at = point.floor().as_ivec2().clamp(IVec2::ZERO, IVec2::splat(edge as i32 - 1)).as_uvec2();
        (centre.abs().min_element() < 1.0).then(|| texels.at(at.x, face as u32 * edge + at.y))
    });
    let mean = found.iter().flatten().sum::<Vec4>() / 3.0;
    let weight = |step: Vec2| (1.0 - (point - 0.5 - first - step).abs()).element_product();
    steps.into_iter().zip(found).map(|(step, texel)| texel.unwrap_or(mean) * weight(step)).sum()
}

/// Gives each level new texels, and returns the light that they stand for.
fn rewrite(rig: &mut Rig<'_>, texture: Texture, seed: u32) -> Result<Vec<Texels>> {
    let desc = rig.texture_desc(texture)?.clone();
    let mut levels = Vec::new();
    for level in 0..desc.levels {
        let size @ [edge, ..] = desc.level_size(level);
        let tones = Texels::new(size, 16 * seed + level);
        // Vulkan fixes a cube's corner only where its three texels are equal, and SwiftShader's mean of sRGB is rough.
        let is_srgb_cube = desc.dimension == reflect::Dimension::Cube && desc.format != RGBA;
        let is_corner = |at: UVec3| [at.x, at.y].iter().all(|&at| at == 0 || at == edge - 1);
        let texel =
            |at: UVec3| if is_srgb_cube && is_corner(at) { tone(seed) } else { tones.at(at.x, at.z * size[1] + at.y) };
        let texels = Texels::from_fn(size, texel);
        rig.write_texture(texture.level(level), &texels.bytes())?;
        levels.push(if desc.format == RGBA { texels } else { texels.map(to_linear) });
    }
    Ok(levels)
}

pub async fn every_edge_and_corner_of_a_cube_is_filtered_at_every_level(rig: &mut Rig<'_>) -> Result<()> {
    let linear = rig.sampler(Filter::Linear)?;
    for (format, edge, levels) in
        [(RGBA, 3, 1), (RGBA, 4, 3), (RGBA, 5, 2), (Format::Rgba8Srgb, 4, 1), (Format::Rgba8Srgb, 6, 2)]
    {
        let desc = TextureDesc::new("cube", format, edge, edge).cube().levels(levels);
        let texture = rig.create_texture(desc.clone())?;
        // Each round has new texels, which the borders must follow.
        for (round, asked) in [0.0f32, 0.5, 2.0].into_iter().enumerate() {
            let light = rewrite(rig, texture, round as u32)?;
            let level = |level: f32| &light[(level as usize).min(light.len() - 1)];
            for index in 0..6 {
                let whole = face(index, 2 * edge);
                let sweep = whole.with(whole.top_left.z, asked);
                let expected = |x, y| {
                    let read = |at: f32| sample_cube(level(at), sweep.at(x, y).truncate());
                    read(asked.floor()).lerp(read(asked.ceil()), asked.fract())
                };
                let picture = rig.look("sample_cube_level", texture, &[linear], sweep).await?;
                picture
                    .expect_within(FILTERED, expected)
                    .context(format!("face {index}, level {asked} of {desc:?}"))?;
            }
        }
    }
    Ok(())
}

pub async fn a_direction_on_an_edge_of_a_cube_takes_half_of_each_face(rig: &mut Rig<'_>) -> Result<()> {
    let texture = rig.create_texture(TextureDesc::new("cube", RGBA, 4, 4).cube())?;
    let (linear, light) = (rig.sampler(Filter::Linear)?, rewrite(rig, texture, 0)?);
    for to in [vec4(1.0, 1.0, 0.25, 0.0), vec4(-1.0, 0.25, 1.0, 0.0), vec4(0.25, -1.0, -1.0, 0.0)] {
        let sweep = Sweep { size: [1, 1], top_left: to, across: Vec4::ZERO, down: Vec4::ZERO };
        let picture = rig.look("sample_cube", texture, &[linear], sweep).await?;
        picture.expect_within(FILTERED, |_, _| sample_cube(&light[0], to.truncate())).context(format!("{to}"))?;
    }
    Ok(())
}

pub async fn a_volume_takes_each_wrap_at_each_side(rig: &mut Rig<'_>) -> Result<()> {
    use Wrap::{Clamp, Mirror, Repeat};
    for (format, [width, height, depth]) in [(RGBA, [4, 2, 4]), (RGBA, [3, 5, 3]), (Format::Rgba8Srgb, [3, 2, 2])] {
        let texture = rig.create_texture(TextureDesc::new("volume", format, width, height).volume(depth))?;
        let flat = Sweep::tiles([width, height]).with(-1.0, 0.0);
        let sweep = Sweep { down: flat.down + 3.0 * Vec4::Z, ..flat };
        for (wraps, round) in
            [[Clamp; 3], [Repeat; 3], [Repeat, Mirror, Clamp], [Clamp, Repeat, Mirror]].into_iter().zip(0..)
        {
            let light = rewrite(rig, texture, round)?;
            let sampler = rig.create_sampler(SamplerDesc::new("sampler", Filter::Linear).wraps(wraps))?;
            let picture = rig.look("sample_volume", texture, &[sampler], sweep).await?;
            let expected = |x, y| light[0].sample(sweep.at(x, y), Filter::Linear, wraps);
            picture.expect_within(FILTERED, expected).context(format!("{format:?}, {width} wide, {wraps:?}"))?;
        }
    }
    Ok(())
}

/// ES 2 must put these layers in several columns, where a texture's edge is at most 16,384.
pub async fn tall_layers_keep_their_edges(rig: &mut Rig<'_>) -> Result<()> {
    let texture = rig.create_texture(TextureDesc::new("layers", RGBA, 2, 130).layers(130))?;
    let light = rewrite(rig, texture, 0)?;
    for (wrap, layer) in [(Wrap::Clamp, 0), (Wrap::Clamp, 129), (Wrap::Repeat, 64), (Wrap::Mirror, 65)] {
        let sampler = rig.create_sampler(SamplerDesc::new("sampler", Filter::Linear).wrap(wrap))?;
        let (sweep, texels) = (Sweep::unit([4, 260]).with(layer as f32 + 0.5, 0.0), light[0].layer(layer));
        let picture = rig.look("sample_layer", texture, &[sampler], sweep).await?;
        let expected = |x, y| texels.sample(sweep.at(x, y), Filter::Linear, [wrap; 3]);
        picture.expect_within(FILTERED, expected).context(format!("{wrap:?}, layer {layer}"))?;
    }
    Ok(())
}
