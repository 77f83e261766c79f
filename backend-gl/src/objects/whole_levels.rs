//! `OES_compressed_ETC1_RGB8_texture` takes a level only as a whole. So the CPU keeps the blocks, and a write to some of
//! them uploads all.

use super::image::Image;
use crate::api::Gl;
use glow::HasContext;
use tercet_renderer_core::backend::{BackendResult, TexelBox, host_memory};

/// The blocks of each level that has been written, face after face.
#[derive(Default)]
pub(crate) struct WholeLevels(Vec<Vec<u8>>);

impl WholeLevels {
    pub fn write(&mut self, gl: &mut Gl, image: &Image, to: TexelBox, bytes: &[u8]) -> BackendResult {
        let (format, level_size) = (image.storage.format, image.shape.level_size(to.level));
        self.0.resize(image.shape.levels as usize, Vec::new());
        let level = &mut self.0[to.level as usize];
        if level.is_empty() {
            *level = host_memory::zeroed(format.byte_size(level_size))?;
        }
        let size_of = |width, height| format.byte_size([width, height, 1]) as usize;
        let ([left, top, front], [width, height, _]) = (to.origin, level_size);
        let faces = level.chunks_exact_mut(size_of(width, height)).zip(0..).skip(front as usize);
        for ((kept, face), new) in faces.zip(bytes.chunks_exact(size_of(to.size[0], to.size[1]))) {
            let rows = kept[size_of(width, top)..].chunks_exact_mut(size_of(width, 1));
            for (row, new) in rows.zip(new.chunks_exact(size_of(to.size[0], 1))) {
                row[size_of(left, 1)..][..new.len()].copy_from_slice(new);
            }
            image.bind_for_editing(gl);
            let target = image.slice(to.level, face).target_2d();
            let [level, internal, w, h] = [to.level, image.storage.internal, width, height].map(|it| it as i32);
            // SAFETY: GL reads the length of `kept`.
            unsafe { gl.calls.raw.compressed_tex_image_2d(target, level, internal, w, h, 0, kept.len() as i32, kept) };
        }
        Ok(())
    }
}
