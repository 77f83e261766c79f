//! What shiny things reflect: a cube map whose levels are blurred for ever rougher surfaces.

use crate::wgsl::lit::ROUGHEST_LEVEL;
use std::f32::consts::{PI, TAU};
use tercet::glam::{Vec3, vec3};
use tercet::{Device, Error, Format, Texture, TextureDesc};

const LEVELS: usize = ROUGHEST_LEVEL as usize + 1;
const SIZE: usize = 1 << (LEVELS - 1);

/// The radiance from every direction, filtered with GGX. It is made on the CPU, and serves any device.
#[derive(Clone, Debug)]
pub struct Environment {
    levels: Vec<Vec<u8>>,
    mean: Vec3,
}

impl Environment {
    /// Filters `radiance`, a function of the unit direction, which is called about 25,000 times.
    ///
    /// Leave the sun's disc out: materials reflect the sun by themselves.
    pub fn new(radiance: impl FnMut(Vec3) -> Vec3) -> Self {
        let mut pyramid = vec![Cube { size: SIZE, texels: directions(SIZE).map(radiance).collect() }];
        for level in 1..LEVELS {
            pyramid.push(pyramid[level - 1].halved());
        }
        let mut levels = vec![pyramid[0].texels.iter().copied().flat_map(encode).collect()];
        for level in 1..LEVELS {
            let lobe = Lobe::new(level as f32 / ROUGHEST_LEVEL, (4 << level).min(128));
            levels.push(directions(SIZE >> level).flat_map(|normal| encode(lobe.convolve(&pyramid, normal))).collect());
        }
        Self { levels, mean: pyramid[LEVELS - 1].texels.iter().sum::<Vec3>() / 6.0 }
    }

    /// Makes a texture of it.
    pub fn upload(&self, device: &mut Device) -> Result<EnvironmentMap, Error> {
        let desc = TextureDesc::new("environment", Format::Rgba8Unorm, SIZE as u32, SIZE as u32).cube();
        let texture = device.create_texture(desc.mipmaps().retained())?;
        for (level, texels) in (0..).zip(&self.levels) {
            device.write_texture(texture.level(level), texels)?;
        }
        Ok(EnvironmentMap { texture, mean: self.mean })
    }
}

/// An [`Environment`] on a device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EnvironmentMap {
    pub(crate) texture: Texture,
    pub(crate) mean: Vec3,
}

impl EnvironmentMap {
    /// Frees the texture.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.texture)
    }
}

/// As `encode_hdr` in the shaders.
pub(crate) fn encode(color: Vec3) -> [u8; 4] {
    let code = |value: f32| (255.0 * (value / (1.0 + value)).sqrt() + 0.5) as u8;
    let color = color.clamp(Vec3::ZERO, Vec3::splat(1e6));
    [code(color.x), code(color.y), code(color.z), 255]
}

/// The direction of each texel of a cube, in the order in which they are stored.
fn directions(size: usize) -> impl Iterator<Item = Vec3> {
    (0..6 * size * size).map(move |index| {
        let centre = |texel: usize| (2 * (texel % size) + 1) as f32 / size as f32 - 1.0;
        let (u, v) = (centre(index), centre(index / size));
        match index / (size * size) {
            0 => vec3(1.0, -v, -u),
            1 => vec3(-1.0, -v, u),
            2 => vec3(u, 1.0, v),
            3 => vec3(u, -1.0, -v),
            4 => vec3(u, -v, 1.0),
            _ => vec3(-u, -v, -1.0),
        }
        .normalize()
    })
}

struct Cube {
    size: usize,
    texels: Vec<Vec3>,
}

impl Cube {
    fn halved(&self) -> Self {
        let size = self.size / 2;
        let mean = |index: usize| {
            let corner = index / size * 2 * self.size + index % size * 2;
            [0, 1, self.size, self.size + 1].iter().map(|step| self.texels[corner + step]).sum::<Vec3>() / 4.0
        };
        Self { size, texels: (0..6 * size * size).map(mean).collect() }
    }

    fn nearest(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let (face, u, v, major) = if x.abs() >= y.abs() && x.abs() >= z.abs() {
            if x > 0.0 { (0, -z, -y, x) } else { (1, z, -y, -x) }
        } else if y.abs() >= z.abs() {
            if y > 0.0 { (2, x, z, y) } else { (3, x, -z, -y) }
        } else if z > 0.0 {
            (4, x, -y, z)
        } else {
            (5, -x, -y, -z)
        };
        let texel = |along: f32| (((along / major + 1.0) * 0.5 * self.size as f32) as usize).min(self.size - 1);
        self.texels[(face * self.size + texel(v)) * self.size + texel(u)]
    }
}

/// Directions around +Z, spread as GGX reflects a view along the normal. Each has the level of the pyramid whose
/// texels are as far apart as the samples there, so that a few samples make no noise.
struct Lobe(Vec<(Vec3, usize)>);

impl Lobe {
    fn new(roughness: f32, count: u32) -> Self {
        let a2 = roughness.powi(4);
        let sample = |index: u32| {
            let share = (index as f32 + 0.5) / count as f32;
            let cos2 = (1.0 - share) / (1.0 + (a2 - 1.0) * share);
            let (sin, cos) = (TAU * index.reverse_bits() as f32 / 2f32.powi(32)).sin_cos();
            let sideways = 2.0 * (cos2 * (1.0 - cos2)).sqrt();
            let density = a2 / (PI * (cos2 * (a2 - 1.0) + 1.0).powi(2)) / 4.0;
            let texels_covered = (6 * SIZE * SIZE) as f32 / (4.0 * PI * density * count as f32);
            let level = (0.5 * texels_covered.log2()).round() as usize;
            (vec3(sideways * cos, sideways * sin, 2.0 * cos2 - 1.0), level.min(LEVELS - 1))
        };
        Self((0..count).map(sample).filter(|(light, _)| light.z > 0.0).collect())
    }

    fn convolve(&self, pyramid: &[Cube], normal: Vec3) -> Vec3 {
        let (across, up) = normal.any_orthonormal_pair();
        let (mut sum, mut weight) = (Vec3::ZERO, 0.0);
        for &(light, level) in &self.0 {
            sum += pyramid[level].nearest(across * light.x + up * light.y + normal * light.z) * light.z;
            weight += light.z;
        }
        sum / weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_direction_finds_its_own_texel() {
        let cube = Cube { size: 4, texels: directions(4).collect() };
        assert!(directions(4).all(|direction| cube.nearest(direction) == direction));
    }

    /// At roughness 1 the weight is the cosine, and the mean of the cosine under that weight is two thirds.
    #[test]
    fn the_roughest_level_is_the_irradiance() {
        let environment = Environment::new(|direction| Vec3::splat(direction.y.max(0.0)));
        let code = |face: usize| environment.levels[LEVELS - 1][4 * face];
        assert!(code(2).abs_diff(encode(Vec3::splat(2.0 / 3.0))[0]) <= 3, "{}", code(2));
        assert!(code(3) < 40 && code(3) < code(0) && code(0) < code(2));
    }
}
