//! A small scene whose linear colours can be read back, whatever the format of its target.

use anyhow::{Result, ensure};
use half::f16;
use tercet::glam::{Mat4, Vec2, Vec3, Vec4, vec3};
use tercet::{Device, Format, TextureDesc};
use tercet_shaders::geometry::GBuffer;
use tercet_shaders::lit::{Lit, Object, Surface};
use tercet_shaders::mesh::Mesh;
use tercet_shaders::{Camera, Frame, Light, Surroundings, Targets};

pub struct Rig<'a> {
    pub device: &'a mut Device,
    pub targets: Targets,
    pub lit: Lit,
    pub gbuffer: GBuffer,
    /// No sun, and a sky of 1, so that a level surface's radiance is its albedo.
    pub frame: Frame,
    pub surroundings: Surroundings,
    pub objects: Vec<Object>,
}

/// A surface that reflects no environment.
pub fn matte(albedo: f32) -> Surface {
    Surface { base_color: Vec3::splat(albedo), env_reflectivity: 0.0, ..Surface::default() }
}

/// A camera `height` above `point`, with +X to the right and +Z down the picture, that sees `reach` either way.
pub fn above(point: Vec3, height: f32, reach: f32) -> Camera {
    Camera::new(point + Vec3::Y * height, point).fov_y(2.0 * (reach / height).atan())
}

pub fn floor(size: f32, height: f32) -> Mesh {
    Mesh::plane(Vec2::splat(size)).transformed(Mat4::from_translation(Vec3::Y * height))
}

impl<'a> Rig<'a> {
    pub fn new(device: &'a mut Device, size: [u32; 2], camera: Camera) -> Result<Self> {
        let mut frame = Frame::new(camera);
        frame.light = Light::new(Vec3::Y, Vec3::ZERO, Vec3::ONE);
        let (targets, lit) = (Targets::new(device, size)?, Lit::new(device)?);
        let (gbuffer, surroundings, objects) = Default::default();
        Ok(Self { device, targets, lit, gbuffer, frame, surroundings, objects })
    }

    pub fn add(&mut self, mesh: &Mesh, surface: Surface) -> Result<&mut Object> {
        Ok(self.objects.push_mut(Object::new(mesh.upload(self.device, "test")?, surface)))
    }

    /// Gives the last object 8 by 8 squares of 1 and 0.2, dithered.
    pub fn chequer(&mut self) -> Result<()> {
        let texel = |at: u32| [if (at / 8 + at / 512).is_multiple_of(2) { 250 } else { 50 } + (at * 7 % 5) as u8; 4];
        let texels: Vec<u8> = (0..64 * 64).flat_map(texel).collect();
        let texture =
            self.device.create_texture_with(TextureDesc::new("chequers", Format::Rgba8Unorm, 64, 64), &texels)?;
        let maps = self.lit.maps(self.device, Some(texture), None)?;
        self.objects.last_mut().expect("an object was added").maps = Some(maps);
        Ok(())
    }

    /// Draws the objects and captures their depth.
    pub fn opaque(&mut self) -> Result<()> {
        self.lit.draw(self.device, &self.frame, &self.targets, &self.surroundings, &self.objects)?;
        self.surroundings.depth = Some(self.gbuffer.depth(self.device, &self.frame, &self.targets, &self.objects)?);
        Ok(())
    }

    pub fn read(&mut self) -> Result<Radiance> {
        let (bytes, encoded) = (self.device.read_texture(self.targets.color())?, self.targets.is_encoded());
        let decode = |texel: &[u8]| {
            let code = Vec4::from_array(std::array::from_fn(|component| f32::from(texel[component]) / 255.0));
            code.truncate().map(|e| e * e / (1.0 - e * e)).extend(code.w)
        };
        let widen = |texel: &[u8]| {
            Vec4::from_array(std::array::from_fn(|component| {
                f16::from_le_bytes([texel[2 * component], texel[2 * component + 1]]).into()
            }))
        };
        let pixels = if encoded { bytes.chunks(4).map(decode).collect() } else { bytes.chunks(8).map(widen).collect() };
        Ok(Radiance { size: self.targets.size(), encoded, pixels })
    }

    /// The point of the plane y = 0 that a pixel shows.
    pub fn ground(&self, [x, y]: [u32; 2]) -> Vec3 {
        let [width, height] = self.targets.size().map(|edge| edge as f32);
        let clip = vec3((2 * x + 1) as f32 / width - 1.0, 1.0 - (2 * y + 1) as f32 / height, 0.9);
        let camera = self.frame.camera;
        let ray = camera.view_projection(width / height).as_dmat4().inverse().project_point3(clip.into()).as_vec3()
            - camera.eye;
        camera.eye - ray * camera.eye.y / ray.y
    }
}

#[derive(Clone, PartialEq)]
pub struct Radiance {
    size: [u32; 2],
    encoded: bool,
    pixels: Vec<Vec4>,
}

impl Radiance {
    pub fn at(&self, [x, y]: [u32; 2]) -> Vec4 {
        self.pixels[(y * self.size[0] + x) as usize]
    }

    pub fn centre(&self) -> [u32; 2] {
        self.size.map(|edge| edge / 2)
    }

    pub fn places(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [width, height] = self.size;
        (0..width * height).map(move |index| [index % width, index / width])
    }

    pub fn mean(&self) -> Vec3 {
        self.pixels.iter().sum::<Vec4>().truncate() / self.pixels.len() as f32
    }

    /// To 1e-4 and 0.2% on a float target, and to two codes on an 8-bit one.
    pub fn expect(&self, place: [u32; 2], expected: Vec3) -> Result<()> {
        if self.encoded {
            return self.expect_codes(place, expected);
        }
        let found = self.at(place).truncate();
        ensure!((found - expected).abs().cmple(1e-4 + 0.002 * expected).all(), "{place:?} is {found}, not {expected}");
        Ok(())
    }

    /// To two codes of the 8-bit encoding, for a value that has been through it.
    pub fn expect_codes(&self, place: [u32; 2], expected: Vec3) -> Result<()> {
        let (found, code) = (self.at(place).truncate(), |color: Vec3| color.map(|c| 255.0 * (c / (1.0 + c)).sqrt()));
        ensure!(code(found).abs_diff_eq(code(expected), 2.0), "{place:?} is {found}, not {expected}");
        Ok(())
    }

    pub fn expect_centre(&self, expected: Vec3) -> Result<()> {
        self.expect(self.centre(), expected)
    }
}
