//! What both kinds of shader draw: a floor that fills the target, and textures of the scene behind it.
//!
//! Every `unsafe` block rests on this thread's context being current, and on data that fits the sizes given.

use crate::program::Program;
use anyhow::{Context, Error, Result, ensure};
use glow::HasContext;
use std::time::{Duration, Instant};
use tercet::glam::{Mat4, Vec2, Vec3, Vec4, vec2};
use tercet_parity::Picture;
use tercet_shader_types::Values;

/// By location: position, normal, uv, colour and tangent, then the vertex's index.
pub const ATTRIBUTES: [&str; 6] = ["position", "normal", "uv", "color", "tangent", "index"];

type Texel = fn(Vec2) -> Vec4;

/// The textures, in the order of their units. Each gives a texel for a point from 0 to 1.
const TEXTURES: [(&str, Texel); 5] = [
    ("ripple_normals", |at| (0.5 + 0.2 * (at * 8.0 * std::f32::consts::TAU).map(f32::sin)).extend(1.0).extend(1.0)),
    ("shadow_map", |at| Vec4::splat(if ball(at).is_some() { 0.2 } else { 1.0 })),
    ("opaque_color", |at| (at * 9.0).fract().extend(0.4).extend(1.0)),
    ("opaque_depth", |at| Vec4::splat(ball(at).map_or(0.9, |normal| 0.6 - 0.1 * normal.z))),
    ("normals", |at| ball(at).map_or(Vec4::new(0.5, 1.0, 0.5, 0.1), |normal| (0.5 + 0.5 * normal).extend(0.3))),
];

/// The normal of the ball in a grid of them, if one is at this point.
fn ball(at: Vec2) -> Option<Vec3> {
    let from_centre = ((at * vec2(5.0, 4.0)).fract() - 0.45) / 0.3;
    (from_centre.length() < 1.0).then(|| from_centre.extend((1.0 - from_centre.length_squared()).sqrt()))
}

pub struct Scene<'a> {
    pub gl: &'a glow::Context,
    size: u32,
}

impl<'a> Scene<'a> {
    pub fn new(gl: &'a glow::Context, size: u32) -> Result<Self> {
        let scene = Self { gl, size };
        let target = scene.texture(TEXTURES.len(), |_| Vec4::ZERO)?;
        for (unit, (_, texel)) in TEXTURES.into_iter().enumerate() {
            scene.texture(unit, texel)?;
        }
        // One triangle, which the target cuts to the square from -1 to 1.
        let vertices = [(0.0, vec2(-1.0, -1.0)), (1.0, vec2(3.0, -1.0)), (2.0, vec2(-1.0, 3.0))].map(|(index, at)| {
            let uv = 0.5 + 0.35 * at;
            [
                [at.x, 0.0, at.y, 1.0],
                [0.0, 1.0, 0.0, 0.0],
                [uv.x, uv.y, 0.0, 0.0],
                [1.0; 4],
                [1.0, 0.0, 0.0, -1.0],
                [index; 4],
            ]
        });
        // SAFETY: see the module.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(target), 0);
            gl.viewport(0, 0, size as i32, size as i32);
            gl.clear_color(0.3, 0.4, 0.5, 1.0);
            // Blending also keeps a driver from skipping the draws that a later one covers.
            gl.enable(glow::BLEND);
            gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
            gl.bind_buffer(glow::ARRAY_BUFFER, gl.create_buffer().ok());
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(&vertices), glow::STATIC_DRAW);
            let stride = size_of_val(&vertices[0]) as i32;
            for location in 0..ATTRIBUTES.len() as u32 {
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, 4, glow::FLOAT, false, stride, 16 * location as i32);
            }
        }
        Ok(scene)
    }

    fn texture(&self, unit: usize, texel: fn(Vec2) -> Vec4) -> Result<glow::Texture> {
        let (gl, edge) = (self.gl, self.size as i32);
        let picture = Picture::from_fn(self.size, self.size, |x, y| {
            (texel(vec2(x as f32, y as f32) / edge as f32) * 255.0).to_array().map(|channel| channel.round() as u8)
        });
        // Only the ripples are filtered and tiled.
        let (filter, wrap) =
            if unit == 0 { (glow::LINEAR, glow::REPEAT) } else { (glow::NEAREST, glow::CLAMP_TO_EDGE) };
        // SAFETY: see the module.
        unsafe {
            let texture = gl.create_texture().map_err(Error::msg)?;
            let texels = glow::PixelUnpackData::Slice(Some(picture.pixels().as_flattened()));
            gl.active_texture(glow::TEXTURE0 + unit as u32);
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                glow::RGBA as i32,
                edge,
                edge,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                texels,
            );
            for (name, value) in [
                (glow::TEXTURE_MIN_FILTER, filter),
                (glow::TEXTURE_MAG_FILTER, filter),
                (glow::TEXTURE_WRAP_S, wrap),
                (glow::TEXTURE_WRAP_T, wrap),
            ] {
                gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32);
            }
            Ok(texture)
        }
    }

    pub fn unit(&self, texture: &str) -> Result<i32> {
        let unit = TEXTURES.iter().position(|(name, _)| *name == texture);
        unit.map(|unit| unit as i32).with_context(|| format!("the scene has no texture `{texture}`"))
    }

    pub fn adapter(&self) -> String {
        // SAFETY: see the module.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    /// Looks straight down, and turns on the shadows and ripples that the defaults leave out.
    pub fn set_uniforms(&self, values: &mut Values) -> Result<()> {
        let from_above = Mat4::from_cols(Vec4::X, Vec4::ZERO, Vec4::Y, Vec4::new(0.0, 0.0, 0.5, 1.0));
        let to_map =
            Mat4::from_translation(Vec3::new(0.5, 0.5, 0.3)) * Mat4::from_scale(Vec3::splat(0.45)) * from_above;
        let settings: [(&str, &[f32]); 8] = [
            ("frame.view_projection", &from_above.to_cols_array()),
            ("frame.inv_resolution", &[1.0 / self.size as f32; 2]),
            ("placement.model", &Mat4::IDENTITY.to_cols_array()),
            ("shadow_view.to_map", &to_map.to_cols_array()),
            ("shadow_view.map_size", &[self.size as f32]),
            ("oil.ripple_strength", &[0.3]),
            ("oil.thickness", &[0.5]),
            ("oil.iridescence_strength", &[0.8]),
        ];
        for (name, numbers) in settings {
            if values.material().has_setting(name) {
                values.set(name, &numbers.iter().map(|&number| number.into()).collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    pub fn time(&self, program: &Program, draws: u32) -> Result<Duration> {
        let gl = self.gl;
        program.bind(gl);
        // SAFETY: see the module.
        unsafe {
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.finish();
            let start = Instant::now();
            (0..draws).for_each(|_| gl.draw_arrays(glow::TRIANGLES, 0, 3));
            gl.finish();
            let (time, error) = (start.elapsed(), gl.get_error());
            ensure!(error == glow::NO_ERROR, "GL error {error:#x}");
            Ok(time)
        }
    }

    pub fn picture(&self, program: &Program) -> Result<Picture> {
        self.time(program, 1)?;
        let (edge, mut pixels) = (self.size as i32, vec![0; 4 * self.size.pow(2) as usize]);
        let into = glow::PixelPackData::Slice(Some(&mut pixels));
        // SAFETY: see the module.
        unsafe { self.gl.read_pixels(0, 0, edge, edge, glow::RGBA, glow::UNSIGNED_BYTE, into) };
        Ok(Picture::new(self.size, self.size, pixels)?)
    }
}
