//! Copies to the CPU, without stalling.

use super::Objects;
use super::buffer::ReadbackBuffer;
use crate::convert;
use crate::device::{Gpu, SubmissionIndex, upload};
use tercet_renderer_core::backend::{BackendError, BackendResult, ReadSource, host_memory};

pub(crate) struct Readback {
    staging: ReadbackBuffer,
    submission: Option<SubmissionIndex>,
    row_bytes: usize,
    /// WebGPU pads the rows of a texture.
    row_pitch: usize,
}

impl Readback {
    pub fn start(gpu: &mut Gpu, objects: &Objects, source: ReadSource) -> BackendResult<Self> {
        let mut encoder = gpu.encoder();
        let (mut staging, row_bytes, row_pitch) = match source {
            ReadSource::Texture(texels) => {
                let texture = &objects.textures[texels.texture];
                let [width, height, depth] = texels.size;
                let row_bytes = texture.format.byte_size([width, 1, 1]);
                let row_pitch = upload::row_pitch(row_bytes as usize) as u64;
                let staging = create_buffer(gpu, row_pitch * u64::from(height) * u64::from(depth))?;
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(row_pitch as u32),
                    rows_per_image: Some(height),
                };
                let to = wgpu::TexelCopyBufferInfo { buffer: &staging.raw, layout };
                encoder.copy_texture_to_buffer(texture.copy_info(texels), to, convert::extent(texels.size));
                (staging, row_bytes, row_pitch)
            }
            ReadSource::Buffer { buffer, offset, size } => {
                let staging = create_buffer(gpu, size)?;
                encoder.copy_buffer_to_buffer(&objects.buffers[buffer], offset, &staging.raw, 0, size);
                (staging, size, size.max(1))
            }
        };
        let submission = gpu.submit(encoder)?;
        staging.request();
        Ok(Self { staging, submission, row_bytes: row_bytes as usize, row_pitch: row_pitch as usize })
    }

    pub fn bytes(&self, gpu: &Gpu, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        gpu.wait(self.submission.filter(|_| wait))?;
        if self.staging.has_arrived() {
            let rows = |padded: &[u8]| {
                let rows = padded.chunks(self.row_pitch).map(|row| &row[..self.row_bytes]);
                host_memory::concat(rows.len() * self.row_bytes, rows)
            };
            self.staging.read(rows)?.map(Some)
        } else if wait {
            Err(BackendError::Unsupported("a browser cannot wait for a read-back; poll it in later frames".into()))
        } else {
            Ok(None)
        }
    }
}

fn create_buffer(gpu: &Gpu, size: u64) -> BackendResult<ReadbackBuffer> {
    let largest = gpu.limits.max_buffer_size;
    if size > largest {
        return Err(BackendError::Unsupported(format!("it reads at most {largest} bytes at once; read in parts")));
    }
    gpu.checked(ReadbackBuffer::new(gpu, "read-back", size))
}
