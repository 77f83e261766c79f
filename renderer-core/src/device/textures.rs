//! Creating and writing textures, and creating samplers.

use super::{Device, Driver};
use crate::backend::{AnyHandle, rgba8};
use crate::error::Checked;
use crate::resources::{Retained, TextureRecord};
use crate::validate::Checker;
use crate::validate::desc::texture::{self, is_whole_pictures, texel_box};
use crate::{Error, ErrorKind, Format, Region, Sampler, SamplerDesc, Texture, TextureDesc};

impl Driver {
    pub(super) fn check_texture(&self, desc: &TextureDesc) -> Checked {
        texture::validate(desc, &self.caps)?;
        self.held.map_or(Ok(()), |held| (held.check_texture)(desc, Checker::new(&desc.label, &self.caps)))
    }
}

impl Device {
    /// Creates a texture of zeros.
    #[track_caller]
    pub fn create_texture(&mut self, desc: TextureDesc) -> Result<Texture, Error> {
        Ok(self.add_texture(desc)?)
    }

    pub(super) fn add_texture(&mut self, desc: TextureDesc) -> Checked<Texture> {
        self.driver.check_texture(&desc)?;
        let record = TextureRecord { retained: Retained::new(&desc), desc };
        self.resources
            .textures
            .insert(record, |texture, TextureRecord { desc, .. }| self.driver.create_texture(texture, desc))
    }

    /// Creates a texture whose first level holds `bytes`, and generates its other levels from that.
    #[track_caller]
    pub fn create_texture_with(&mut self, desc: TextureDesc, bytes: &[u8]) -> Result<Texture, Error> {
        let has_levels = desc.levels > 1;
        let texture = self.create_texture(desc)?;
        let mut filled = self.write_texture(texture, bytes);
        if has_levels && filled.is_ok() {
            filled = self.submit([crate::Work::generate_mipmaps(texture)]);
        }
        if filled.is_err() {
            self.destroy_any(AnyHandle::Texture(texture))?;
        }
        filled.map(|()| texture)
    }

    /// The description that `texture` was created with.
    #[track_caller]
    pub fn texture_desc(&self, texture: Texture) -> Result<&TextureDesc, Error> {
        Ok(&self.resources.textures.get(texture)?.desc)
    }

    /// Writes a texture's first level, or a [`Region`], without waiting for the GPU.
    ///
    /// `bytes` holds rows from the top, then layers, with no padding.
    #[track_caller]
    pub fn write_texture(&mut self, to: impl Into<Region>, bytes: &[u8]) -> Result<(), Error> {
        let region = to.into();
        let TextureRecord { desc, retained } = self.resources.textures.get_mut(region.texture)?;
        if desc.format.has_depth() {
            return Err(ErrorKind::invalid(&desc.label, "depth cannot be written; clear it or draw to it").into());
        }
        let texels = texel_box(region, desc)?;
        let (expected, given) = (desc.format.byte_size(texels.size), bytes.len() as u64);
        if expected != given {
            return Err(ErrorKind::WrongSize { label: desc.label.clone(), expected, given }.into());
        }
        if desc.format == Format::Etc1Rgb8Unorm
            && let Some(block) = rgba8::first_beyond_etc1(bytes)
        {
            let why = format!("block {block} of the bytes is not ETC1; if they are ETC2, use `Etc2Rgb8Unorm`");
            return Err(ErrorKind::invalid(&desc.label, why).into());
        }
        if let Some(retained) = retained {
            retained.before_write(desc, texels.level).map_err(|error| self.driver.error(&desc.label, error))?;
        }
        self.driver.write_texture(desc, texels, bytes)?;
        if is_whole_pictures(&texels, desc) {
            self.discards.forget_box(&texels);
        }
        *retained = retained.take().and_then(|retained| retained.after_write(desc, texels, bytes));
        self.stats.uploaded_bytes += given;
        Ok(())
    }

    /// Creates a sampler.
    #[track_caller]
    pub fn create_sampler(&mut self, desc: SamplerDesc) -> Result<Sampler, Error> {
        texture::validate_sampler(&desc, self.caps())?;
        Ok(self.resources.samplers.insert(desc, |sampler, desc| {
            self.driver.call(&desc.label, |backend| backend.create_sampler(sampler, desc))
        })?)
    }
}
