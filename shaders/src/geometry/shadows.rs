//! The sun's shadows.

use super::{depth_buffer, rgba8_target, shape_pipeline, submit_shapes};
use crate::frame::up_for;
use crate::lit::Object;
use crate::quality::{shadow_bias, shadow_size};
use crate::surroundings::ShadowMap;
use crate::wgsl::surroundings::ShadowView;
use crate::wgsl::{frame, geometry};
use tercet::glam::camera::rh::{proj::directx::orthographic, view::look_at_mat4};
use tercet::glam::{Mat4, Vec3, vec3};
use tercet::{Color, DepthAttachment, Device, Error, Format, PassDesc, Pipeline, Texture};

/// Draws objects as the sun sees them.
pub struct Shadows {
    size: u32,
    pipeline: Pipeline,
    map: Texture,
    depth: Texture,
}

impl Shadows {
    /// Creates a map of `size` by `size` texels. With 16-bit floats it has at most 1024.
    pub fn new(device: &mut Device, size: u32) -> Result<Self, Error> {
        let size = shadow_size(device.caps(), size);
        Ok(Self {
            size,
            map: device.create_texture(rgba8_target("shadows", [size; 2]))?,
            depth: device.create_texture(depth_buffer(Format::Depth16, [size; 2]))?,
            pipeline: device.create_pipeline(shape_pipeline(geometry::entry::FS_SHADOW, Format::Depth16))?,
        })
    }

    /// Draws the shadows that `objects` cast within `radius` of `centre`.
    pub fn draw(
        &mut self,
        device: &mut Device,
        sun_direction: Vec3,
        centre: Vec3,
        radius: f32,
        objects: &[Object],
    ) -> Result<ShadowMap, Error> {
        let sun = sun_direction.normalize_or(Vec3::Y);
        // What stands well outside the sphere can still shade it.
        let view = look_at_mat4(centre + sun * 4.0 * radius, centre, up_for(sun));
        let view_projection = orthographic(-radius, radius, -radius, radius, 0.0, 6.0 * radius) * view;

        let desc = PassDesc::new("shadows").color(self.map).clear(Color::WHITE);
        let mut pass = device.pass(desc.depth(DepthAttachment::new(self.depth).discard()))?;
        pass.set_pipeline(self.pipeline);
        pass.set_uniforms(&frame::Frame { view_projection, ..Default::default() });
        submit_shapes(device, pass, objects)?;

        let bias = shadow_bias(device.caps());
        let to_uv = Mat4::from_translation(vec3(0.5, 0.5, -bias)) * Mat4::from_scale(vec3(0.5, -0.5, 1.0));
        let map_size = self.size as f32;
        let view = ShadowView { to_map: to_uv * view_projection, map_size, texel_width: 2.0 * radius / map_size };
        Ok(ShadowMap { texture: self.map, view })
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.pipeline)?;
        device.destroy(self.map)?;
        device.destroy(self.depth)
    }
}
