//! Getting bytes back from the GPU.

use super::Device;
use crate::backend::{AnyHandle, ReadSource, rgba8};
use crate::error::Checked;
use crate::validate::Checker;
use crate::validate::desc::{buffer, texture};
use crate::{BufferRange, Error, ErrorKind, Label, Readback, Region};

impl Device {
    /// Starts reading a texture's first level, or a [`Region`], as it is after all earlier calls.
    ///
    /// The bytes are in the texture's format: rows from the top, then layers, with no padding.
    #[track_caller]
    pub fn start_texture_read(&mut self, from: impl Into<Region>) -> Result<Readback, Error> {
        let region = from.into();
        let desc = &self.resources.textures.get(region.texture)?.desc;
        let (check, format) = (Checker::new(&desc.label, self.caps()), desc.format);
        let is_plain = !format.has_depth() && !format.is_compressed();
        check.require(is_plain, "depth and compressed texels cannot be read back; draw them into a colour texture")?;
        let texels = texture::texel_box(region, desc)?;
        check.format(self.caps().format(format).copy, format, "read back")?;
        self.discards.read_box(&texels, &desc.label)?;
        let bits = format.packed_bits().filter(|_| self.driver.decodes(format));
        Ok(self.start_read(desc.label.clone(), ReadSource::Texture(texels), bits)?)
    }

    /// Starts reading a storage buffer, or a range of it, as it is after all earlier calls.
    #[track_caller]
    pub fn start_buffer_read(&mut self, from: impl Into<BufferRange>) -> Result<Readback, Error> {
        let range = from.into();
        let desc = &self.resources.buffers.get(range.buffer)?.desc;
        let size = buffer::transfer_size(range, desc)?;
        let source = ReadSource::Buffer { buffer: range.buffer, offset: range.offset, size };
        Ok(self.start_read(desc.label.clone(), source, None)?)
    }

    /// The bytes, if they have arrived. The handle is then stale.
    #[track_caller]
    pub fn poll_read(&mut self, readback: Readback) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.finish_read(readback, false)?)
    }

    /// Waits for the bytes. In a browser, use [`poll_read`](Self::poll_read).
    #[track_caller]
    pub fn wait_read(&mut self, readback: Readback) -> Result<Vec<u8>, Error> {
        let label = self.readbacks.get(readback)?.0.clone();
        let (backend, reason) = (self.caps().backend(), "it cannot wait here; use `poll_read`");
        let bytes = self.finish_read(readback, true)?;
        Ok(bytes.ok_or_else(|| ErrorKind::Unsupported { label, backend, reason: reason.into() })?)
    }

    /// [Starts a read](Self::start_texture_read) and waits for it.
    #[track_caller]
    pub fn read_texture(&mut self, from: impl Into<Region>) -> Result<Vec<u8>, Error> {
        let readback = self.start_texture_read(from)?;
        self.wait_read(readback)
    }

    /// [Starts a read](Self::start_buffer_read) and waits for it.
    #[track_caller]
    pub fn read_buffer(&mut self, from: impl Into<BufferRange>) -> Result<Vec<u8>, Error> {
        let readback = self.start_buffer_read(from)?;
        self.wait_read(readback)
    }

    fn start_read(&mut self, label: Label, source: ReadSource, bits: Option<[u32; 4]>) -> Checked<Readback> {
        self.readbacks.insert((label, bits), |readback, (label, _)| {
            self.driver.call(label, |backend| backend.start_read(readback, source))
        })
    }

    fn finish_read(&mut self, readback: Readback, wait: bool) -> Checked<Option<Vec<u8>>> {
        let (label, bits) = self.readbacks.get(readback)?;
        let result = self.driver.call(label, |backend| match (backend.finish_read(readback, wait)?, *bits) {
            (Some(texels), Some(bits)) => rgba8::pack(bits, &texels).map(Some),
            (bytes, _) => Ok(bytes),
        });
        if !matches!(result, Ok(None)) {
            self.destroy_any(AnyHandle::Readback(readback))?;
        }
        result
    }
}
