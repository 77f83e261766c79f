//! The texture behind [`LEVEL_PROBE`](tercet_shader_types::glsl::LEVEL_PROBE). Each of its levels holds its own number,
//! so a shader without derivatives can sample it to learn which level of a mip atlas to read.

use crate::api::{Gl, Storage};
use crate::objects::{Image, Shape, TexParams};
use tercet_renderer_core::backend::BackendResult;
use tercet_shader_types::glsl::LEVEL_PROBE_LAST_LEVEL as LAST_LEVEL;

const LEVELS: u32 = LAST_LEVEL + 1;
const TRILINEAR: TexParams = TexParams {
    min: glow::LINEAR_MIPMAP_LINEAR as u16,
    mag: glow::LINEAR as u16,
    wraps: [glow::REPEAT as u16; 2],
    ..TexParams::nearest(0, LEVELS)
};

#[derive(Default)]
pub(crate) struct LevelProbe(Option<Image>);

impl LevelProbe {
    /// Makes it, unless it exists.
    pub fn prepare(&mut self, gl: &mut Gl) -> BackendResult {
        if self.0.is_none() {
            let shape = Shape { levels: LEVELS, ..Shape::plain_2d([1 << LAST_LEVEL; 2]) };
            let image = self.0.insert(Image::new(gl, Storage::rgba8(&gl.abilities), shape)?);
            for level in 0..LEVELS {
                let slice = image.slice(level, 0);
                slice.upload(gl, &vec![(255 * level / LAST_LEVEL) as u8; slice.byte_size()]);
            }
        }
        Ok(())
    }

    /// It has been prepared.
    pub fn bind(&self, gl: &mut Gl, unit: usize) {
        if let Some(image) = &self.0 {
            image.bind(gl, unit, TRILINEAR);
        }
    }
}
