//! Textures of a format that the backend lacks. It is given RGBA8, and the texels are converted on their way.
//!
//! They are no targets, since a draw would leave more bits in them than the format has.

use super::Driver;
use crate::backend::{AnyHandle, TexelBox, host_memory, rgba8};
use crate::error::Checked;
use crate::{BackendKind, Caps, Format, Support, Texture, TextureDesc};

const FORMATS: [Format; 3] = [Format::Etc1Rgb8Unorm, Format::Rgb565Unorm, Format::Rgba4444Unorm];
const DECODED: Support = Support::Emulated("decoded as it is written, and kept as `Rgba8Unorm`");

/// Adds the formats that a backend's own `caps` lack.
pub(super) fn add_formats(caps: &mut Caps) {
    let is_gl = matches!(caps.backend(), BackendKind::Gles2 | BackendKind::Gles3 | BackendKind::Gl3);
    for format in FORMATS {
        let described = caps.format_mut(format);
        if !described.sample.is_available() {
            *described = Default::default();
            described.sample = DECODED;
            described.filter = DECODED;
            // GL copies no blocks where it has the format either.
            described.copy = if is_gl && format.is_compressed() { Support::Absent } else { DECODED };
        }
    }
}

impl Driver {
    pub(super) fn decodes(&self, format: Format) -> bool {
        FORMATS.contains(&format) && !self.backend.caps().format(format).sample.is_available()
    }

    pub(super) fn create_texture(&mut self, texture: Texture, desc: &TextureDesc) -> Checked {
        if !self.decodes(desc.format) {
            return self.call(&desc.label, |backend| backend.create_texture(texture, desc));
        }
        let kept = TextureDesc { format: Format::Rgba8Unorm, ..desc.clone() };
        self.call(&desc.label, |backend| backend.create_texture(texture, &kept))?;
        // Bytes of zeros decode to an opaque colour, unless the format has an alpha.
        if desc.format.channels() < 4 {
            let written = self.write_zeros(texture, desc);
            written.inspect_err(|_| self.backend.get().destroy(AnyHandle::Texture(texture)))?;
        }
        Ok(())
    }

    fn write_zeros(&mut self, texture: Texture, desc: &TextureDesc) -> Checked {
        for level in 0..desc.levels {
            let [width, height, layers] = desc.level_size(level);
            let size = [width, height, 1];
            self.call(&desc.label, |backend| {
                let texels = rgba8::decode(desc.format, size, &host_memory::zeroed(desc.format.byte_size(size))?)?;
                let layer = |layer| TexelBox { texture, level, origin: [0, 0, layer], size };
                (0..layers).try_for_each(|index| backend.write_texture(layer(index), &texels))
            })?;
        }
        Ok(())
    }

    pub(super) fn write_texture(&mut self, desc: &TextureDesc, to: TexelBox, bytes: &[u8]) -> Checked {
        let decodes = self.decodes(desc.format);
        self.call(&desc.label, |backend| match decodes {
            true => backend.write_texture(to, &rgba8::decode(desc.format, to.size, bytes)?),
            false => backend.write_texture(to, bytes),
        })
    }
}
