//! Textures.
//!
//! A texture's texels live in one [`Image`], its home. GL sometimes needs them in another shape or with other state
//! at the same time. Such a mirror is made when a draw first needs it, and brought up to date before each that does.

use crate::caps::Has;
use crate::format::{Packing, Storage};
use crate::gpu::Gpu;
use crate::image::{Image, Object, Picture, Shape};
use std::ops::Range;
use tercet_renderer_core::TextureDesc;
use tercet_renderer_core::backend::{BackendError, BackendResult, TexelBox};
use tercet_shader_types::Dimension;

/// A new texture is zeroed in bands of this height, so that the CPU never needs as much memory as the GPU.
const ZEROED_BLOCK_ROWS: u32 = 64;

pub(crate) struct Texture {
    pub home: Image,
    pub mirrors: Vec<Mirror>,
    /// Rises with each change.
    pub version: u64,
    /// The version at which each level last changed.
    changed: Vec<u64>,
    /// Each level's texels, for a format that GL cannot read back.
    shadow: Option<Vec<Vec<u8>>>,
}

pub(crate) struct Mirror {
    pub image: Image,
    pub first_level: u32,
    pub version: u64,
}

/// Whether ES 2 can sample these levels as a texture of their own, if it clamps.
#[inline]
pub(crate) fn es2_can_hold(has: &Has, storage: &Storage, shape: &Shape) -> bool {
    let [width, height, _] = shape.size;
    let whole_chain = shape.levels == width.max(height).ilog2() + 1;
    let chain = shape.levels == 1 || es2_can_tile(has, shape) && (whole_chain || has.max_level);
    let plain = matches!(storage.packing, Packing::Plain | Packing::Widened) && !storage.format.has_depth();
    shape.is_one_picture() || plain && chain && !matches!(shape.dimension, Dimension::D2Array | Dimension::D3)
}

#[inline]
pub(crate) fn es2_can_tile(has: &Has, shape: &Shape) -> bool {
    has.npot || shape.size[0].is_power_of_two() && shape.size[1].is_power_of_two()
}

impl Texture {
    pub fn new(gpu: &mut Gpu, desc: &TextureDesc) -> BackendResult<Self> {
        let refuse = |why: &str| Err(BackendError::Unsupported(why.into()));
        let Some(storage) = gpu.formats.get(desc.format) else { return refuse("the device lacks this format") };
        let mut shape = Shape::of(desc);
        let seams = desc.dimension == Dimension::Cube && !gpu.has.seamless_cubes && !desc.format.is_compressed();
        shape.sheet = !gpu.has.v3() && (seams || !es2_can_hold(&gpu.has, &storage, &shape));
        if shape.sheet && desc.format.is_compressed() {
            return refuse(
                "ES 2 takes compressed textures only as 2D or cubes, with one level or with all levels of a size that \
                 is a power of two; use such a shape, or an uncompressed format",
            );
        }
        if shape.sheet
            && desc.format.has_depth()
            && !(storage.sample && gpu.has.frag_depth && !desc.format.has_stencil())
        {
            return refuse(
                "on ES 2, depth with levels, layers or faces needs `OES_depth_texture`, `EXT_frag_depth` and a format \
                 without stencil; use one 2D depth texture for each",
            );
        }

        let home = gpu.create_image(storage, shape)?;
        match home.object {
            Object::Texture(name) => gpu.label(glow::TEXTURE, name, &desc.label),
            Object::Renderbuffer(name) => gpu.label(glow::RENDERBUFFER, name, &desc.label),
        }
        if let Err(error) = zero(gpu, &home, desc.target).and(gpu.check_natively()) {
            gpu.delete_image(home);
            return Err(error);
        }
        let zeros = |level| vec![0; desc.format.byte_size(shape.level_size(level)) as usize];
        let shadow = storage.needs_shadow().then(|| (0..desc.levels).map(zeros).collect());
        Ok(Self { home, mirrors: Vec::new(), version: 1, changed: vec![1; desc.levels as usize], shadow })
    }

    pub fn delete(self, gpu: &mut Gpu) {
        gpu.delete_image(self.home);
        self.mirrors.into_iter().for_each(|mirror| gpu.delete_image(mirror.image));
    }

    pub fn touch(&mut self, level: u32) {
        self.version += 1;
        self.changed[level as usize] = self.version;
    }

    /// The box, one layer at a time.
    pub fn pictures(&self, area: TexelBox) -> impl Iterator<Item = Picture<'_>> {
        let TexelBox { level, origin: [x, y, z], size: [width, height, depth], .. } = area;
        (z..z + depth).map(move |layer| self.home.picture(level, layer).part([x, y], [width, height]))
    }

    pub fn write(&mut self, gpu: &mut Gpu, to: TexelBox, bytes: &[u8]) {
        for (picture, texels) in self.pictures(to).zip(bytes.chunks_exact(bytes.len() / to.size[2] as usize)) {
            gpu.upload(picture, texels);
        }
        let rows = self.rows(to);
        if let Some(shadow) = &mut self.shadow {
            let row_size = bytes.len() / (to.size[1] * to.size[2]) as usize;
            for (row, texels) in rows.zip(bytes.chunks_exact(row_size)) {
                shadow[to.level as usize][row].copy_from_slice(texels);
            }
        }
        self.touch(to.level);
    }

    /// The texels of the box, if the CPU has them.
    pub fn shadowed(&self, area: TexelBox) -> Option<Vec<u8>> {
        let level = &self.shadow.as_ref()?[area.level as usize];
        Some(self.rows(area).flat_map(|row| &level[row]).copied().collect())
    }

    /// Where each row of the box lies in its level's shadow.
    fn rows(&self, area: TexelBox) -> impl Iterator<Item = Range<usize>> + use<> {
        let [width, height, _] = self.home.shape.level_size(area.level).map(|edge| edge as usize);
        let ([x, y, z], [across, down, deep]) = (area.origin.map(|n| n as usize), area.size.map(|n| n as usize));
        let texel_size = self.home.storage.format.block_bytes() as usize;
        let starts = (z..z + deep).flat_map(move |z| (y..y + down).map(move |y| (z * height + y) * width + x));
        starts.map(move |start| start * texel_size..(start + across) * texel_size)
    }

    pub fn generate_mipmaps(&mut self, gpu: &mut Gpu) -> BackendResult {
        (1..self.home.shape.levels).for_each(|level| self.touch(level));
        let mut pictures = self.home.shape.pictures().filter(|&(level, _)| level > 0);
        pictures.try_for_each(|(level, layer)| gpu.reduce(&self.home, level, layer))
    }

    pub fn add_mirror(&mut self, gpu: &mut Gpu, first_level: u32, shape: Shape) -> BackendResult<usize> {
        if gpu.has.v3() && self.home.storage.format.is_compressed() {
            let why = "GL cannot bind two ranges of one compressed texture's levels at once; bind the same range twice";
            return Err(BackendError::Unsupported(why.into()));
        }
        let image = gpu.create_image(gpu.copy_storage(self.home.storage), shape)?;
        self.mirrors.push(Mirror { image, first_level, version: 0 });
        Ok(self.mirrors.len() - 1)
    }

    /// Copies the levels that have changed to a mirror.
    pub fn refresh(&mut self, gpu: &mut Gpu, mirror: usize) -> BackendResult {
        let Mirror { image, first_level, version } = &self.mirrors[mirror];
        for (level, layer) in image.shape.pictures() {
            let (source, to) = (first_level + level, image.picture(level, layer));
            if self.changed[source as usize] <= *version {
                continue;
            }
            match &self.shadow {
                Some(shadow) => {
                    let size = image.storage.format.byte_size([to.rect.width, to.rect.height, 1]) as usize;
                    gpu.upload(to, &shadow[source as usize][layer as usize * size..][..size]);
                }
                None => gpu.copy(self.home.picture(source, layer), to)?,
            }
        }
        self.mirrors[mirror].version = self.version;
        Ok(())
    }
}

/// GL leaves new images undefined.
fn zero(gpu: &mut Gpu, image: &Image, target: bool) -> BackendResult {
    let format = image.storage.format;
    let mut zeros = Vec::new();
    for (level, layer) in image.shape.pictures() {
        let picture = image.picture(level, layer);
        if gpu.can_attach(&picture) && (target || format.has_depth() || image.shape.samples > 1) {
            gpu.attach_one(picture)?;
            gpu.open_area(picture.rect);
            if format.has_depth() {
                gpu.clear_depth(Some(0.0), format.has_stencil().then_some(0))?;
            } else {
                gpu.clear_color(0, &picture, [0.0; 4])?;
            }
        } else {
            let [width, height] = picture.size();
            let band = ZEROED_BLOCK_ROWS * format.block_edge();
            for top in (0..height).step_by(band as usize) {
                let rows = band.min(height - top);
                zeros.resize(format.byte_size([width, rows, 1]) as usize, 0);
                gpu.upload(picture.part([0, top], [width, rows]), &zeros);
            }
        }
    }
    Ok(())
}
