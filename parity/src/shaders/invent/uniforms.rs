//! Values for uniforms, and for attributes that are the same across a shape.

use super::name::Name;
use super::{Fill, InputGenerator, Space, between};
use fastrand::Rng;
use tercet::Field;
use tercet::glam::{DMat4, DVec3, DVec4, EulerRot, dvec3, dvec4};
use tercet::reflect::Scalar;

const EYE: DVec3 = dvec3(0.45, 0.7, 2.3);
const NEAR: f64 = 0.1;
const FAR: f64 = 20.0;

pub(in crate::shaders) const COLOUR: &str =
    "color colour colors colours col tint albedo rgb rgba fg bg diffuse ambient emissive";
const SCREEN: &str = "screen resolution viewport window canvas framebuffer target render output surface display";
const SIZE: &str = "size dimensions dims dim extent resolution viewport screen res";
const INVERSE: &str = "inv inverse inverted rcp reciprocal";

impl InputGenerator {
    /// Numbers that `field` allows.
    pub(super) fn field(&self, field: &Field) -> Vec<f64> {
        let (name, mut rng) = (Name::new(&field.name), self.rng(&field.name));
        let (rows, columns) = (field.rows as usize, field.columns as usize);
        let mut values = Vec::with_capacity(field.count());
        for _ in 0..field.elements {
            if columns > 1 {
                let matrix = self.matrix(&name, rows.min(columns), &mut rng).to_cols_array_2d();
                values.extend(matrix[..columns].iter().flat_map(|column| &column[..rows]));
            } else if field.color {
                values.extend(&colour(&mut rng)[..rows]);
            } else {
                values.extend(&self.vector(&name, field.scalar, rows, &mut rng)[..rows]);
            }
        }
        let (low, high) = field.range.unwrap_or((0.0, 1.0));
        let allowed = |value: f64| {
            let value = if field.scalar == Scalar::F32 { f64::from(value as f32) } else { value.round() };
            field.check(value).is_ok().then_some(value)
        };
        let mut in_range = || match (low.is_finite(), high.is_finite()) {
            (true, true) => low + (high - low) * between(&mut rng, 0.3, 0.8),
            (true, false) => low + between(&mut rng, 0.6, 1.4),
            _ => high.min(2.0) - between(&mut rng, 0.6, 1.4),
        };
        // A range says more than a name does.
        let is_bounded = field.range.is_some() && (high - low).is_finite() && !field.color && !field.toggle;
        let fit = |guess| allowed(guess).filter(|_| !is_bounded).or_else(|| allowed(in_range())).unwrap_or(low.ceil());
        values.into_iter().map(fit).collect()
    }

    pub(super) fn vector(&self, name: &Name, scalar: Scalar, count: usize, rng: &mut Rng) -> [f64; 4] {
        let unnamed = |rng: &mut Rng| {
            if scalar == Scalar::F32 { self.floats(name, count, rng) } else { self.integers(name, count, rng) }
        };
        self.of_screen(name, count).unwrap_or_else(|| unnamed(rng))
    }

    /// Whatever follows from the size of the target.
    fn of_screen(&self, name: &Name, count: usize) -> Option<[f64; 4]> {
        let [width, height] = self.size;
        let of_picture = name.within(SCREEN) || name.has("tex texture image input source src atlas");
        let is_inverse = name.has(INVERSE) || name.has("texel");
        let in_pixels = of_picture || self.recipe.space == Space::Pixels;
        Some(match count {
            1 if name.has("aspect") => [width / height; 4],
            1 if name.has("width") && (of_picture || in_pixels && name.is("width")) => [width; 4],
            1 if name.has("height") && (of_picture || in_pixels && name.is("height")) => [height; 4],
            1 if name.has("texel") => [1.0 / width; 4],
            1 => return None,
            _ if name.has("offset origin pos position color") => return None,
            _ if is_inverse && (name.has(SIZE) || name.has("texel")) || name.is("pixel size") && name.has("pixel") => {
                [1.0 / width, 1.0 / height, width, height]
            }
            4 if name.is("viewport") && self.recipe.round.is_multiple_of(2) => [0.0, 0.0, width, height],
            _ if name.has(SIZE) && of_picture => [width, height, 1.0 / width, 1.0 / height],
            _ => return None,
        })
    }

    fn integers(&self, name: &Name, count: usize, rng: &mut Rng) -> [f64; 4] {
        let mut each = |low: u32, high: u32| [(); 4].map(|()| f64::from(rng.u32(low..=high)));
        match self.recipe.fill {
            _ if name.has(COLOUR) && !name.has("use mode type enabled") && count == 1 => each(0xE020_2020, u32::MAX),
            _ if name.has(COLOUR) && count > 1 => colour(rng).map(|channel| (channel * 255.0).round()),
            _ if name.has("count num steps samples iterations octaves segments len length taps") => each(3, 4),
            _ if name.has("size width height stride dim") => each(9, 24),
            _ if name.has("level lod mip") => [0.0; 4],
            Fill::Middling => [1.0; 4],
            Fill::Quiet => [0.0; 4],
            Fill::Large => each(2, 3),
            Fill::Mixed => each(0, 2),
        }
    }

    fn floats(&self, name: &Name, count: usize, rng: &mut Rng) -> [f64; 4] {
        let in_pixels = self.recipe.space == Space::Pixels && !name.has("uv tex texture");
        let fill = match self.recipe.fill {
            Fill::Mixed => [Fill::Middling, Fill::Quiet, Fill::Large, Fill::Mixed][rng.usize(..4)],
            fill => fill,
        };
        let mut each = |low, high| [(); 4].map(|()| between(rng, low, high));
        let with_w = |[x, y, z, _]: [f64; 4], w| [x, y, z, w];
        let is_place = name.has("pos position eye origin location");
        match count {
            3 | 4 if name.has(COLOUR) => colour(rng),
            3 | 4 if name.has("eye") || is_place && name.within("camera cam view") => self.eye().extend(1.0).to_array(),
            3 | 4 if is_place && name.within("light lights sun") => with_w(each(0.7, 1.6), 1.0),
            3 | 4 if name.has("up") => [0.0, 1.0, 0.0, 0.0],
            3 | 4 if name.has("right") => [1.0, 0.0, 0.0, 0.0],
            4 if name.has("rotation quat quaternion orientation") => unit(with_w(each(0.05, 0.15), 1.0), 4),
            2..=4 if name.has("dir direction normal axis forward") => {
                let sign = if self.recipe.round % 2 == 1 { -1.0 } else { 1.0 };
                with_w(unit(each(0.3, 0.9), count.min(3)).map(|component| sign * component), 1.0)
            }
            4 if name.has("clip scissor") && !name.has("radius radii") => {
                [-2.0, -2.0, 2.0 * self.size[0], 2.0 * self.size[1]]
            }
            4 if name.has("uv tex src") || name.has("rect bounds region") && !in_pixels => [0.05, 0.1, 0.9, 0.85],
            4 if name.has("rect bounds region") => [5.3, 7.1, 0.8 * self.size[0], 0.8 * self.size[1]],
            4 if name.has("weights weight") => [0.4, 0.3, 0.2, 0.1],
            _ if name.has("time seconds elapsed") && !name.has("delta") => each(1.2, 2.4),
            1 if name.has("near znear") => [NEAR * self.recipe.scale; 4],
            1 if name.has("far zfar") => [FAR * self.recipe.scale; 4],
            1 if name.has("gamma") => [2.2; 4],
            1 if name.has("ior") => each(1.3, 1.5),
            _ if name.has("opacity alpha") && !name.has("cutoff threshold min") => each(0.75, 0.95),
            _ if name.has("scale zoom exposure contrast saturation") && fill != Fill::Large => each(0.8, 1.1),
            1 if name.has("enabled enable use is has show") => [f64::from(fill != Fill::Quiet); 4],
            1 if name.has("mode kind type shape") => each(0.0, 2.4).map(f64::round),
            2.. if is_place || name.has("offset translation translate center centre anchor pan") => {
                with_w(if in_pixels { each(1.0, 6.0) } else { each(0.02, 0.12) }, 1.0)
            }
            _ if name.has("min start low inner from threshold cutoff bias") && fill != Fill::Large => each(0.05, 0.2),
            _ if name.has("max end high outer range distance") => {
                each(0.7, 0.95).map(|v| if fill == Fill::Middling { v } else { 8.0 * v })
            }
            _ if name.has("px pixels") || in_pixels && name.has("radius radii width thickness size sigma blur") => {
                each(2.0, 7.0)
            }
            _ if name.has("radius radii thickness width") && fill == Fill::Middling => each(0.08, 0.25),
            _ => match fill {
                Fill::Middling => each(0.25, 0.85),
                Fill::Quiet => each(0.01, 0.09),
                Fill::Large => each(1.5, 9.0),
                Fill::Mixed => each(-1.0, 1.0).map(|value| value.min(0.0)),
            },
        }
    }

    /// The matrices of one recipe agree: a view times a projection is the view-projection, and inverses invert.
    pub(super) fn matrix(&self, name: &Name, order: usize, rng: &mut Rng) -> DMat4 {
        let is_whole = name.has("mvp vp viewproj viewprojection wvp pv")
            || name.within("camera light") && name.is("matrix mat transform camera light space");
        let projects = is_whole || name.has("proj projection ortho perspective clip p");
        let views = is_whole || name.has("view modelview v mv") || name.has("world") && projects;
        let matrix = match self.recipe.space {
            Space::Camera if order == 4 && (projects || views) => {
                let view = if views { view(self.eye()) } else { DMat4::IDENTITY };
                if projects { self.perspective() * view } else { view }
            }
            Space::Pixels if order == 4 && (projects || name.is("matrix mat transform")) => self.pixels_to_clip(),
            _ if projects || views => near_identity(&mut self.rng(if projects { "projection" } else { "view" }), order),
            _ => near_identity(rng, order),
        };
        let inverted =
            name.has(INVERSE) || name.has("from") && (name.ends_with("clip") || name.ends_with("view") && !projects);
        if inverted { matrix.inverse() } else { matrix }
    }

    fn eye(&self) -> DVec3 {
        EYE * self.recipe.scale
    }

    fn perspective(&self) -> DMat4 {
        let (focal, depth) = (2.1, FAR / (NEAR - FAR));
        let across = DVec4::X * focal * self.size[1] / self.size[0];
        DMat4::from_cols(
            across,
            DVec4::Y * focal,
            dvec4(0.0, 0.0, depth, -1.0),
            DVec4::Z * NEAR * self.recipe.scale * depth,
        )
    }

    fn pixels_to_clip(&self) -> DMat4 {
        let scale = dvec3(2.0 / self.size[0], -2.0 / self.size[1], 0.5);
        DMat4::from_translation(dvec3(-1.0, 1.0, 0.25)) * DMat4::from_scale(scale)
    }
}

fn view(eye: DVec3) -> DMat4 {
    let back = eye.normalize();
    let right = DVec3::Y.cross(back).normalize();
    DMat4::from_cols(right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), eye.extend(1.0)).inverse()
}

/// Near the identity, so that any product of them keeps things in sight, but unlike its own transpose.
fn near_identity(rng: &mut Rng, order: usize) -> DMat4 {
    let tilt = if order == 4 { 0.002 } else { 0.0 };
    let turn = DMat4::from_euler(EulerRot::ZYX, between(rng, 0.04, 0.12), tilt, -tilt);
    let shift = dvec3(between(rng, -0.06, 0.06), between(rng, -0.06, 0.06), 0.03);
    DMat4::from_translation(shift)
        * turn
        * DMat4::from_scale(dvec3(between(rng, 0.9, 1.0), between(rng, 0.9, 1.0), 0.9))
}

pub(super) fn colour(rng: &mut Rng) -> [f64; 4] {
    let mut channels = [between(rng, 0.15, 0.35), between(rng, 0.4, 0.6), between(rng, 0.65, 0.9)];
    rng.shuffle(&mut channels);
    [channels[0], channels[1], channels[2], between(rng, 0.8, 0.95)]
}

/// Scaled so that its first `count` components have length 1.
pub(super) fn unit(vector: [f64; 4], count: usize) -> [f64; 4] {
    let length = vector[..count].iter().map(|component| component * component).sum::<f64>().sqrt();
    vector.map(|component| component / length)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shaders::invent::recipes;

    fn field(name: &str, rows: u32, columns: u32) -> Field {
        let mut field = Field::default();
        (field.name, field.rows, field.columns, field.elements) = (name.into(), rows, columns, 1);
        field
    }

    fn generators() -> impl Iterator<Item = InputGenerator> {
        recipes().map(|recipe| InputGenerator { recipe, size: [160.0, 120.0], seed: 0 })
    }

    #[test]
    fn the_cameras_matrices_agree() {
        let generator = generators().next().unwrap();
        let matrix = |name| DMat4::from_cols_slice(&generator.field(&field(name, 4, 4)));
        assert!((matrix("u.proj") * matrix("u.view")).abs_diff_eq(matrix("viewProjection"), 1e-5));
        for (name, inverse) in [("u.view_proj", "u.inv_view_proj"), ("clip_from_world", "world_from_clip")] {
            assert!((matrix(name) * matrix(inverse)).abs_diff_eq(DMat4::IDENTITY, 1e-4), "{name}");
        }
        let origin = matrix("mvp").project_point3(DVec3::ZERO);
        assert!(origin.truncate().length() < 1e-5 && (0.0..1.0).contains(&origin.z), "{origin}");
    }

    #[test]
    fn every_recipe_keeps_to_ranges_and_types() {
        for generator in generators() {
            for name in ["light_dir", "screen_size", "color", "thing", "inv_resolution"] {
                for scalar in [Scalar::F32, Scalar::I32, Scalar::U32] {
                    for range in [None, Some((100.0, 101.0)), Some((50.0, f64::INFINITY))] {
                        for rows in 1..=4 {
                            let mut field = field(name, rows, 1);
                            (field.scalar, field.range) = (scalar, range);
                            assert_eq!(field.check_all(&generator.field(&field)), Ok(()));
                        }
                    }
                }
            }
        }
    }
}
