//! Copies to the CPU, without stalling.

use crate::buffer::Download;
use crate::gpu::{Gpu, Submission};
use crate::{WgpuBackend, convert, upload};
use tercet_renderer_core::backend::{BackendError, BackendResult, ReadSource};

pub(crate) struct Readback {
    download: Download,
    submission: Option<Submission>,
    row_bytes: usize,
    /// WebGPU pads the rows of a texture.
    row_pitch: usize,
}

impl WgpuBackend {
    pub(crate) fn begin_readback(&mut self, source: ReadSource) -> BackendResult<Readback> {
        let mut encoder = self.gpu.encoder();
        let (mut download, row_bytes, row_pitch) = match source {
            ReadSource::Texture(texels) => {
                let texture = &self.textures[texels.texture];
                let [width, height, depth] = texels.size;
                let row_bytes = texture.format.byte_size([width, 1, 1]);
                let row_pitch = upload::row_pitch(row_bytes as usize) as u64;
                let download = self.download(row_pitch * u64::from(height) * u64::from(depth))?;
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(row_pitch as u32),
                    rows_per_image: Some(height),
                };
                let to = wgpu::TexelCopyBufferInfo { buffer: &download.raw, layout };
                encoder.copy_texture_to_buffer(texture.corner(texels), to, convert::extent(texels.size));
                (download, row_bytes, row_pitch)
            }
            ReadSource::Buffer { buffer, offset, size } => {
                let download = self.download(size)?;
                encoder.copy_buffer_to_buffer(&self.buffers[buffer], offset, &download.raw, 0, size);
                (download, size, size.max(1))
            }
        };
        let submission = self.gpu.submit(encoder)?;
        download.request();
        Ok(Readback { download, submission, row_bytes: row_bytes as usize, row_pitch: row_pitch as usize })
    }

    fn download(&self, size: u64) -> BackendResult<Download> {
        let largest = self.gpu.limits.max_buffer_size;
        if size > largest {
            return Err(BackendError::Unsupported(format!("it reads at most {largest} bytes at once; read in parts")));
        }
        self.gpu.checked(Download::new(&self.gpu, "read-back", size))
    }
}

impl Readback {
    pub fn bytes(&self, gpu: &Gpu, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        gpu.wait(self.submission.filter(|_| wait))?;
        if self.download.has_arrived() {
            let rows = |padded: &[u8]| {
                padded.chunks(self.row_pitch).map(|row| &row[..self.row_bytes]).collect::<Vec<_>>().concat()
            };
            self.download.read(rows).map(Some)
        } else if wait {
            Err(BackendError::Unsupported("a browser cannot wait for a read-back; poll it in later frames".into()))
        } else {
            Ok(None)
        }
    }
}
