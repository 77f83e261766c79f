//! Copies to the CPU. Each is recorded into the open submission, so starting one never waits for the GPU.

use super::Objects;
use crate::device::{AllocatedBuffer, Gpu};
use crate::queue::{Queue, Scope, Serial};
use ash::vk;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendResult, ReadSource};

pub struct VkReadback {
    memory: AllocatedBuffer,
    serial: Serial,
}

impl VkReadback {
    pub fn start(gpu: &Arc<Gpu>, queue: &mut Queue, objects: &Objects, source: ReadSource) -> BackendResult<Self> {
        let size = match source {
            ReadSource::Texture(texels) => objects.textures[texels.texture].desc.format.byte_size(texels.size),
            ReadSource::Buffer { size, .. } => size,
        };
        queue.hold_memory(size)?;
        let memory = AllocatedBuffer::on_host(gpu, size)?;
        let encoder = queue.encoder()?;
        match source {
            ReadSource::Texture(texels) => {
                let texture = &objects.textures[texels.texture];
                let level = texture.level(texels.level);
                let region = texture.region(texels.level, texels.origin, texels.size);
                let layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
                // SAFETY: the level is in that layout, the box lies inside it, and the buffer fits its packed rows.
                encoder.reading(level, || unsafe {
                    gpu.device.cmd_copy_image_to_buffer(encoder.raw, level.image, layout, memory.raw(), &[region]);
                });
            }
            ReadSource::Buffer { buffer, offset, size } => {
                encoder.copy_buffer(objects.buffers[buffer].memory.raw(), offset, memory.raw(), 0, size);
            }
        }
        encoder.barrier(Scope::TRANSFER, Scope::HOST);
        Ok(Self { memory, serial: queue.newest() })
    }

    pub fn finish(&self, queue: &mut Queue, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        // SAFETY: the submission that filled the buffer has finished.
        queue.poll(self.serial, wait)?.then(|| unsafe { self.memory.read() }).transpose()
    }
}
