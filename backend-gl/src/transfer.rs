//! Moves texels between pictures on the GPU, by way of scratch textures where GL cannot reach one directly.

use crate::blit::{Blit, Shader};
use crate::format::{Packing, Storage};
use crate::gpu::Gpu;
use crate::image::{Image, Params, Picture, Shape};
use crate::readback;
use glow as gl;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Format, FormatKind};

/// Plain 2D textures that are not in use, each with the submission that last used it.
#[derive(Default)]
pub(crate) struct Scratch(Vec<(Image, u64)>);

/// How many submissions a scratch texture outlives its last use by.
const KEPT: u64 = 16;

impl Gpu {
    /// How a copy of such texels is kept. Blocks cannot be drawn to, so their copies are decoded.
    pub fn copy_storage(&self, storage: Storage) -> Storage {
        let decoded = if storage.format.kind() == FormatKind::Srgb { Format::Rgba8Srgb } else { Format::Rgba8Unorm };
        self.formats.get(decoded).filter(|_| storage.format.is_compressed()).unwrap_or(storage)
    }

    pub fn borrow_scratch(&mut self, like: &Picture) -> BackendResult<Image> {
        let (storage, shape) = (self.copy_storage(like.image.storage), Shape::flat(like.size()));
        let fits = |(image, _): &(Image, u64)| image.storage.format == storage.format && image.shape == shape;
        match self.scratch.0.iter().position(fits) {
            Some(position) => Ok(self.scratch.0.swap_remove(position).0),
            None => self.create_image(storage, shape),
        }
    }

    pub fn return_scratch(&mut self, image: Image) {
        self.scratch.0.push((image, self.submissions));
    }

    pub fn trim_scratch(&mut self) {
        while let Some(position) = self.scratch.0.iter().position(|(_, used)| used + KEPT < self.submissions) {
            let (image, _) = self.scratch.0.swap_remove(position);
            self.delete_image(image);
        }
    }

    /// Lends `work` a scratch texture of the picture's size and format.
    pub fn with_scratch(
        &mut self,
        like: Picture,
        work: impl FnOnce(&mut Self, Picture) -> BackendResult,
    ) -> BackendResult {
        let scratch = self.borrow_scratch(&like)?;
        let result = work(self, scratch.whole());
        self.return_scratch(scratch);
        result
    }

    /// Lends `work` a scratch texture that holds the picture.
    pub fn with_copy(&mut self, of: Picture, work: impl FnOnce(&mut Self, Picture) -> BackendResult) -> BackendResult {
        self.with_scratch(of, |gpu, copy| {
            if gpu.can_attach(&of) {
                gpu.copy(of, copy)?
            } else {
                gpu.draw_level(of, copy)?
            }
            work(gpu, copy)
        })
    }

    /// Copies between pictures of one size.
    pub fn copy(&mut self, from: Picture, to: Picture) -> BackendResult {
        let same_level = from.image.object == to.image.object && from.level == to.level;
        if same_level || !self.can_attach(&from) {
            return self.with_copy(from, |gpu, copy| gpu.copy(copy, to));
        }
        if from.image.storage.format.has_depth() {
            return if self.has.v3() {
                self.blit_framebuffer(from, to, gl::NEAREST)
            } else {
                self.draw_level(from, to)
            };
        }
        if self.has.v3() && self.can_attach(&to) {
            return self.blit_framebuffer(from, to, gl::NEAREST);
        }
        // `EXT_sRGB` allows no copy into its textures.
        if !self.has.v3() && to.image.storage.internal == gl::SRGB_ALPHA {
            if self.can_attach(&to) {
                return self.draw_level(from, to);
            }
            let texels = readback::read_now(self, from)?;
            self.upload(to, &texels);
            return Ok(());
        }
        self.attach_one(from)?;
        self.edit(to.image);
        let ([x, y, width, height], [to_x, to_y, ..]) = (from.bounds(), to.bounds());
        self.gl.copy_tex_sub_image_2d(to.face(), to.level as i32, to_x, to_y, x, y, width, height);
        Ok(())
    }

    /// Copies by drawing. ES 2 cannot name a level, but picks the right one when each texel covers one pixel.
    fn draw_level(&mut self, from: Picture, to: Picture) -> BackendResult {
        let image = from.image;
        let levels = if image.shape.sheet { 1 } else { image.shape.levels };
        let [width, height] = image.extent.map(|edge| (edge >> from.level).max(1) as f32);
        let [x, y, across, down] = from.bounds().map(|number| number as f32);
        // Halving rounds sizes down, so the scale is not quite a power of two.
        let scale = (image.extent[0] as f32 / width).max(image.extent[1] as f32 / height);
        let bias = if from.level + 1 == levels { 2.0 } else { from.level as f32 - scale.log2() };
        let encode = image.storage.packing != Packing::RawSrgb && to.image.storage.packing == Packing::RawSrgb;
        let shader = match image.target {
            gl::TEXTURE_CUBE_MAP => Shader::Cube,
            _ if image.storage.format.has_depth() => Shader::Depth,
            _ => Shader::Flat,
        };
        self.attach_one(to)?;
        let blit = Blit {
            shader,
            sources: &[(image, Params::nearest(0, levels))],
            window: [x / width, y / height, across / width, down / height],
            options: [bias, f32::from(encode), 0.0, from.layer as f32],
        };
        self.blit(to.rect, blit)
    }

    /// Fills a picture with the mean of each pixel's samples.
    pub fn resolve(&mut self, from: Picture, to: Picture) -> BackendResult {
        if !self.must_draw_blits(from.image.storage.format) {
            return self.blit_framebuffer(from, to, gl::NEAREST);
        }
        self.attach_one(to)?;
        // A multisampled texture takes no parameters.
        let sources = &[(from.image, from.image.params.get())];
        self.blit(to.rect, Blit { shader: Shader::Resolve, sources, window: [0.0; 4], options: [0.0; 4] })
    }

    /// Fills one picture with linear samples of the level before it.
    pub fn reduce(&mut self, image: &Image, level: u32, layer: u32) -> BackendResult {
        let to = image.picture(level, layer);
        let [above, here] = [level - 1, level].map(|level| image.shape.level_size(level)[2]);
        if self.has.v3() && above == here && !self.must_draw_blits(image.storage.format) {
            return self.blit_framebuffer(image.picture(level - 1, layer), to, gl::LINEAR);
        }
        let depth = (layer as f32 + 0.5) * above as f32 / here as f32 - 0.5;
        let (front, share) = if above == here { (layer, 0.0) } else { (depth as u32, depth.fract()) };
        let draw = |gpu: &mut Self, front: Picture, back: Picture| {
            gpu.with_scratch(to, |gpu, reduced| {
                gpu.attach_one(reduced)?;
                let [width, height] = front.size().map(|edge| edge as f32);
                let blit = Blit {
                    shader: Shader::Reduce,
                    sources: &[front, back].map(|slice| (slice.image, Params::nearest(0, 1))),
                    window: [0.0, 0.0, 1.0, 1.0],
                    options: [width, height, share, f32::from(image.storage.packing == Packing::RawSrgb)],
                };
                gpu.blit(reduced.rect, blit)?;
                gpu.copy(reduced, to)
            })
        };
        self.with_copy(image.picture(level - 1, front), |gpu, first| match share > 0.0 {
            true => gpu.with_copy(image.picture(level - 1, front + 1), |gpu, second| draw(gpu, first, second)),
            false => draw(gpu, first, first),
        })
    }
}
