//! One GL texture or renderbuffer, and where each picture of a Tercet texture lies in it.

use crate::format::Storage;
use crate::gpu::{Gpu, named};
use glow::{self as gl, CompressedPixelUnpackData, HasContext, PixelUnpackData};
use std::cell::Cell;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{Rect, TextureDesc, Workaround};
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::Atlas;

/// The most bytes in one upload under [`Workaround::UploadInChunks`].
const CHUNK_BYTES: usize = 120 * 1024 - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Texture(glow::Texture),
    Renderbuffer(glow::Renderbuffer),
}

/// Some levels of a texture, of which the first counts as level 0.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub dimension: Dimension,
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    /// Whether all pictures lie side by side in one 2D level.
    pub sheet: bool,
}

impl Shape {
    pub fn of(desc: &TextureDesc) -> Self {
        Self { dimension: desc.dimension, size: desc.size, levels: desc.levels, samples: desc.samples, sheet: false }
    }

    pub fn flat([width, height]: [u32; 2]) -> Self {
        Self { dimension: Dimension::D2, size: [width, height, 1], levels: 1, samples: 1, sheet: false }
    }

    #[inline]
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|edge| (edge >> level).max(1));
        [width, height, if self.dimension == Dimension::D3 { depth } else { self.size[2] }]
    }

    #[inline]
    pub fn is_one_picture(&self) -> bool {
        self.levels == 1 && matches!(self.dimension, Dimension::D1 | Dimension::D2)
    }

    /// The level and layer of each picture.
    pub fn pictures(self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.levels).flat_map(move |level| (0..self.level_size(level)[2]).map(move |layer| (level, layer)))
    }
}

/// The state that GL keeps with a texture: in ES 2 the whole sampler, and later the range of levels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Params {
    pub min: u16,
    pub mag: u16,
    pub wraps: [u16; 2],
    pub anisotropy: u16,
    pub base_level: u16,
    pub max_level: u16,
}

impl Params {
    const INITIAL: Self = Self {
        min: gl::NEAREST_MIPMAP_LINEAR as u16,
        mag: gl::LINEAR as u16,
        wraps: [gl::REPEAT as u16; 2],
        anisotropy: 1,
        base_level: 0,
        max_level: 1000,
    };

    /// Single texels, from these levels.
    #[inline]
    pub fn nearest(base_level: u32, levels: u32) -> Self {
        Self {
            min: if levels > 1 { gl::NEAREST_MIPMAP_NEAREST } else { gl::NEAREST } as u16,
            mag: gl::NEAREST as u16,
            wraps: [gl::CLAMP_TO_EDGE as u16; 2],
            anisotropy: 1,
            base_level: base_level as u16,
            max_level: (base_level + levels - 1) as u16,
        }
    }
}

pub(crate) struct Image {
    pub object: Object,
    pub target: u32,
    pub storage: Storage,
    pub shape: Shape,
    /// For any other shape, it describes level 0 of layer 0.
    pub sheet: Atlas,
    /// The size of GL's level 0.
    pub extent: [u32; 2],
    pub params: Cell<Params>,
}

/// One level of one layer.
#[derive(Clone, Copy)]
pub(crate) struct Picture<'a> {
    pub image: &'a Image,
    /// GL's level and layer, and the place in them.
    pub level: u32,
    pub layer: u32,
    pub rect: Rect,
}

impl Image {
    pub fn picture(&self, level: u32, layer: u32) -> Picture<'_> {
        let [width, height, _] = self.shape.level_size(level);
        let ([x, y], level, layer) = if crate::ES2 && self.shape.sheet {
            (self.sheet.corner(level, layer), 0, 0)
        } else {
            ([0, 0], level, layer)
        };
        Picture { image: self, level, layer, rect: Rect::new(x, y, width, height) }
    }

    /// GL's level 0, which for a sheet holds everything.
    pub fn whole(&self) -> Picture<'_> {
        Picture { image: self, level: 0, layer: 0, rect: Rect::new(0, 0, self.extent[0], self.extent[1]) }
    }

    pub fn is_layered(&self) -> bool {
        matches!(self.target, gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D)
    }
}

impl Picture<'_> {
    pub fn part(self, [x, y]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        Self { rect: Rect::new(self.rect.x + x, self.rect.y + y, width, height), ..self }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.rect.width, self.rect.height]
    }

    pub fn bounds(&self) -> [i32; 4] {
        [self.rect.x, self.rect.y, self.rect.width, self.rect.height].map(|number| number as i32)
    }

    /// The target that names it in calls on 2D pictures.
    pub fn face(&self) -> u32 {
        if self.image.target == gl::TEXTURE_CUBE_MAP {
            gl::TEXTURE_CUBE_MAP_POSITIVE_X + self.layer
        } else {
            self.image.target
        }
    }
}

impl Gpu {
    /// Its contents are undefined.
    pub fn create_image(&mut self, storage: Storage, shape: Shape) -> BackendResult<Image> {
        let (sheet, extent) = self.lay_out(&storage, &shape)?;
        let target = match shape.dimension {
            _ if shape.samples > 1 && self.must_draw_blits(storage.format) => gl::TEXTURE_2D_MULTISAMPLE,
            _ if shape.samples > 1 || !storage.sample => gl::RENDERBUFFER,
            _ if shape.sheet => gl::TEXTURE_2D,
            Dimension::D1 | Dimension::D2 => gl::TEXTURE_2D,
            Dimension::D2Array | Dimension::CubeArray => gl::TEXTURE_2D_ARRAY,
            Dimension::D3 => gl::TEXTURE_3D,
            Dimension::Cube => gl::TEXTURE_CUBE_MAP,
        };
        let object = match target {
            gl::RENDERBUFFER => Object::Renderbuffer(named(self.gl.create_renderbuffer())?),
            _ => Object::Texture(named(self.gl.create_texture())?),
        };
        let image = Image { object, target, storage, shape, sheet, extent, params: Cell::new(Params::INITIAL) };
        self.allocate(&image);
        match self.check() {
            Ok(()) => Ok(image),
            Err(error) => {
                self.delete_image(image);
                Err(error)
            }
        }
    }

    fn lay_out(&self, storage: &Storage, shape: &Shape) -> BackendResult<(Atlas, [u32; 2])> {
        let [width, height, layers] = shape.size;
        let (levels, layers) = if crate::ES2 && shape.sheet { (shape.levels, layers) } else { (1, 1) };
        let mut sheet = Atlas { size: [width, height], levels, columns: 1 };
        let cell = [sheet.cell()[0] * storage.spread(), sheet.cell()[1]];
        let limit = self.has.texture_size;
        sheet.columns = layers.div_ceil((limit / cell[1]).max(1));
        let extent = [cell[0].saturating_mul(sheet.columns), cell[1].saturating_mul(layers.div_ceil(sheet.columns))];
        if extent.iter().any(|&edge| edge > limit) {
            return Err(BackendError::Unsupported(format!(
                "ES 2 must keep this texture's levels, layers and integer channels side by side, which takes {} by {} \
                 texels where the device allows {limit}; use a smaller texture, or fewer levels or layers",
                extent[0], extent[1]
            )));
        }
        Ok((sheet, extent))
    }

    fn allocate(&mut self, image: &Image) {
        let Image { target, storage: Storage { format, internal, layout, number, .. }, shape, .. } = *image;
        let [width, height] = image.extent.map(|edge| edge as i32);
        if let Object::Renderbuffer(renderbuffer) = image.object {
            self.gl.bind_renderbuffer(target, Some(renderbuffer));
            return match shape.samples {
                1 => self.gl.renderbuffer_storage(target, internal, width, height),
                samples => self.gl.renderbuffer_storage_multisample(target, samples as i32, internal, width, height),
            };
        }
        let levels = if shape.sheet { 1 } else { shape.levels };
        self.edit(image);
        if !crate::WEB && target == gl::TEXTURE_2D_MULTISAMPLE {
            // Only with fixed locations can it be drawn to along with renderbuffers.
            return self.gl.tex_image_2d_multisample(
                target,
                shape.samples as i32,
                internal as i32,
                width,
                height,
                true,
            );
        }
        self.bind_image(0, image, Params::nearest(0, levels));
        if self.has.texture_storage {
            return match image.is_layered() {
                true => self.gl.tex_storage_3d(target, levels as i32, internal, width, height, shape.size[2] as i32),
                false => self.gl.tex_storage_2d(target, levels as i32, internal, width, height),
            };
        }
        let faces = if target == gl::TEXTURE_CUBE_MAP { 6 } else { 1 };
        for (level, layer) in (0..levels).flat_map(|level| (0..faces).map(move |face| (level, face))) {
            let face = Picture { layer, ..image.whole() }.face();
            let depth = if image.is_layered() { shape.level_size(level)[2] } else { 1 };
            let size = [(image.extent[0] >> level).max(1), (image.extent[1] >> level).max(1), depth];
            let blocks = vec![0; if format.is_compressed() { format.byte_size(size) as usize } else { 0 }];
            let ([width, height, depth], length) = (size.map(|edge| edge as i32), blocks.len() as i32);
            let (raw, level, internal, none) =
                (&self.gl.raw, level as i32, internal as i32, PixelUnpackData::Slice(None));
            // SAFETY: GL reads nothing, or the length of `blocks`.
            unsafe {
                match (format.is_compressed(), image.is_layered()) {
                    (false, false) => raw.tex_image_2d(face, level, internal, width, height, 0, layout, number, none),
                    (false, true) => {
                        raw.tex_image_3d(face, level, internal, width, height, depth, 0, layout, number, none)
                    }
                    (true, false) => {
                        raw.compressed_tex_image_2d(face, level, internal, width, height, 0, length, &blocks)
                    }
                    (true, true) => {
                        raw.compressed_tex_image_3d(face, level, internal, width, height, depth, 0, length, &blocks);
                    }
                }
            }
        }
    }

    pub fn delete_image(&mut self, image: Image) {
        self.forget_attachments(image.object);
        match image.object {
            Object::Texture(texture) => self.delete_texture(texture),
            Object::Renderbuffer(renderbuffer) => self.gl.delete_renderbuffer(renderbuffer),
        }
    }

    /// Makes it the texture that GL's next texture calls change.
    pub fn edit(&mut self, image: &Image) {
        if let Object::Texture(texture) = image.object {
            self.bind_texture(0, image.target, texture);
            self.activate_unit(0);
        }
    }

    /// Lets shaders see the picture's level again. Without fixed storage no other can be attached, and NVIDIA's driver
    /// loses what is written to one.
    pub fn reveal(&mut self, &Picture { image, level, .. }: &Picture) {
        let Params { base_level, max_level, .. } = image.params.get();
        let is_seen = self.has.texture_storage && (base_level..=max_level).contains(&(level as u16));
        if self.has.v3() && image.shape.levels > 1 && !is_seen {
            self.bind_image(0, image, Params::nearest(0, image.shape.levels));
        }
    }

    #[inline]
    pub fn bind_image(&mut self, unit: usize, image: &Image, params: Params) {
        let Object::Texture(texture) = image.object else { return };
        self.bind_texture(unit, image.target, texture);
        if image.params.get() != params {
            self.activate_unit(unit);
            self.send_params(image, params);
        }
    }

    fn send_params(&self, image: &Image, new: Params) {
        let old = image.params.replace(new);
        let changes = [
            (gl::TEXTURE_MIN_FILTER, old.min, new.min),
            (gl::TEXTURE_MAG_FILTER, old.mag, new.mag),
            (gl::TEXTURE_WRAP_S, old.wraps[0], new.wraps[0]),
            (gl::TEXTURE_WRAP_T, old.wraps[1], new.wraps[1]),
            (gl::TEXTURE_MAX_ANISOTROPY_EXT, old.anisotropy, new.anisotropy),
            (gl::TEXTURE_BASE_LEVEL, old.base_level, new.base_level),
            (gl::TEXTURE_MAX_LEVEL, old.max_level, if self.has.max_level { new.max_level } else { old.max_level }),
        ];
        for (name, _, value) in changes.into_iter().filter(|(_, old, new)| old != new) {
            self.gl.tex_parameter_i32(image.target, name, value.into());
        }
    }

    /// Fills the picture with packed texels of its format.
    pub fn upload(&mut self, to: Picture, texels: &[u8]) {
        if !self.has.needs(Workaround::UploadInChunks) {
            return self.upload_at_once(to, texels);
        }
        let (format, [width, height]) = (to.image.storage.format, to.size());
        let row_size = format.byte_size([width, format.block_edge(), 1]) as usize;
        let rows = (CHUNK_BYTES / row_size).max(1);
        let band = rows as u32 * format.block_edge();
        for (top, chunk) in (0..height).step_by(band as usize).zip(texels.chunks(rows * row_size)) {
            self.upload_at_once(to.part([0, top], [width, band.min(height - top)]), chunk);
        }
    }

    fn upload_at_once(&mut self, to: Picture, texels: &[u8]) {
        let storage = &to.image.storage;
        assert!(texels.len() as u64 == storage.format.byte_size([to.rect.width, to.rect.height, 1]));
        self.reveal(&to);
        self.edit(to.image);
        let ([x, y, width, height], spread) = (to.bounds(), storage.spread() as i32);
        let (x, width, face, level, z) = (x * spread, width * spread, to.face(), to.level as i32, to.layer as i32);
        let (raw, bytes) = (&self.gl.raw, storage.pack(texels));
        let (plain, blocks) = (PixelUnpackData::Slice(Some(&bytes)), CompressedPixelUnpackData::Slice(&bytes));
        let Storage { internal, layout, number, .. } = *storage;
        // SAFETY: rows have no padding, and the assertion makes sure that `bytes` holds them all.
        unsafe {
            match (storage.format.is_compressed(), to.image.is_layered()) {
                (false, false) => raw.tex_sub_image_2d(face, level, x, y, width, height, layout, number, plain),
                (false, true) => raw.tex_sub_image_3d(face, level, x, y, z, width, height, 1, layout, number, plain),
                (true, false) => raw.compressed_tex_sub_image_2d(face, level, x, y, width, height, internal, blocks),
                (true, true) => {
                    raw.compressed_tex_sub_image_3d(face, level, x, y, z, width, height, 1, internal, blocks)
                }
            }
        }
    }
}
