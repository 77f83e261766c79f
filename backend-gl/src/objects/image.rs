//! One GL texture or renderbuffer, and where each level and layer of a Tercet texture lies in it.

use super::packing;
use super::shape::Shape;
use crate::api::{Abilities, Gl, Storage, WEB, created};
use glow::{CompressedPixelUnpackData, HasContext, PixelUnpackData};
use std::cell::Cell;
use tercet_renderer_core::backend::{BackendError, BackendResult, host_memory};
use tercet_renderer_core::{Format, FormatKind, Rect, Workaround};
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::Atlas;

/// The most bytes in one upload under [`Workaround::UploadInChunks`].
const CHUNK_BYTES: usize = 120 * 1024 - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ImageName {
    Texture(glow::Texture),
    Renderbuffer(glow::Renderbuffer),
}

/// What `glTexParameter` sets: the range of levels, and without sampler objects the whole sampler.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TexParams {
    pub min: u16,
    pub mag: u16,
    pub wraps: [u16; 3],
    pub anisotropy: u16,
    pub base_level: u16,
    pub max_level: u16,
}

impl TexParams {
    const INITIAL: Self = Self {
        min: glow::NEAREST_MIPMAP_LINEAR as u16,
        mag: glow::LINEAR as u16,
        wraps: [glow::REPEAT as u16; 3],
        anisotropy: 1,
        base_level: 0,
        max_level: 1000,
    };

    /// Single texels of level 0.
    pub const NEAREST: Self = Self::nearest(0, 1);

    /// Level 0, filtered.
    pub const LINEAR: Self = Self { min: glow::LINEAR as u16, mag: glow::LINEAR as u16, ..Self::NEAREST };

    /// Single texels, from these levels.
    #[inline]
    pub const fn nearest(base_level: u32, levels: u32) -> Self {
        Self {
            min: if levels > 1 { glow::NEAREST_MIPMAP_NEAREST } else { glow::NEAREST } as u16,
            mag: glow::NEAREST as u16,
            wraps: [glow::CLAMP_TO_EDGE as u16; 3],
            anisotropy: 1,
            base_level: base_level as u16,
            max_level: (base_level + levels - 1) as u16,
        }
    }
}

pub(crate) struct Image {
    pub name: ImageName,
    pub target: u32,
    pub storage: Storage,
    pub shape: Shape,
    /// If the shape is no atlas, it describes level 0 of layer 0.
    pub atlas: Atlas,
    /// The size of GL's level 0.
    pub extent: [u32; 2],
    pub params: Cell<TexParams>,
}

/// A rectangle in one level and layer of an image, as GL counts them.
#[derive(Clone, Copy)]
pub(crate) struct Subimage<'a> {
    pub image: &'a Image,
    pub level: u32,
    pub layer: u32,
    pub rect: Rect,
}

/// Whether `glBlitFramebuffer` would mix texels of this format without decoding them, and so give too dark a result.
pub(crate) fn must_draw_blits(abilities: &Abilities, format: Format) -> bool {
    abilities.needs(Workaround::DrawSrgbBlits) && format.kind() == FormatKind::Srgb
}

impl Image {
    /// Its contents are undefined.
    pub fn new(gl: &mut Gl, storage: Storage, shape: Shape) -> BackendResult<Self> {
        let limit = gl.abilities.texture_size;
        let (atlas, extent) = lay_out(&storage, &shape, limit);
        let [width, height] = extent;
        if width.max(height) > limit {
            return Err(BackendError::Unsupported(format!(
                "ES 2 must keep this texture's levels, layers and integer channels side by side, which takes {width} \
                 by {height} texels where the device allows {limit}; use a smaller texture, or fewer levels or layers"
            )));
        }
        let target = match shape.dimension {
            _ if shape.samples > 1 && must_draw_blits(&gl.abilities, storage.format) => glow::TEXTURE_2D_MULTISAMPLE,
            _ if shape.samples > 1 || !storage.sample => glow::RENDERBUFFER,
            _ if shape.atlas => glow::TEXTURE_2D,
            Dimension::D1 | Dimension::D2 => glow::TEXTURE_2D,
            Dimension::D2Array | Dimension::CubeArray => glow::TEXTURE_2D_ARRAY,
            Dimension::D3 => glow::TEXTURE_3D,
            Dimension::Cube => glow::TEXTURE_CUBE_MAP,
        };
        let name = match target {
            glow::RENDERBUFFER => ImageName::Renderbuffer(created(gl.calls.create_renderbuffer())?),
            _ => ImageName::Texture(created(gl.calls.create_texture())?),
        };
        let image = Self { name, target, storage, shape, atlas, extent, params: Cell::new(TexParams::INITIAL) };
        let allocated = image.allocate(gl);
        if let Err(error) = gl.errors.check().and(allocated) {
            image.delete(gl);
            return Err(error);
        }
        Ok(image)
    }

    fn allocate(&self, gl: &mut Gl) -> BackendResult {
        let (target, internal) = (self.target, self.storage.internal);
        let [width, height] = self.extent.map(|edge| edge as i32);
        let (samples, levels) = (self.shape.samples as i32, self.shape.gl_levels());
        if let ImageName::Renderbuffer(renderbuffer) = self.name {
            gl.calls.bind_renderbuffer(target, Some(renderbuffer));
            match samples {
                1 => gl.calls.renderbuffer_storage(target, internal, width, height),
                _ => gl.calls.renderbuffer_storage_multisample(target, samples, internal, width, height),
            }
            return Ok(());
        }
        self.bind_for_editing(gl);
        if !WEB && target == glow::TEXTURE_2D_MULTISAMPLE {
            // Only with fixed sample locations can it be drawn to along with renderbuffers.
            gl.calls.tex_image_2d_multisample(target, samples, internal as i32, width, height, true);
            return Ok(());
        }
        self.bind(gl, 0, TexParams::nearest(0, levels));
        if !gl.abilities.texture_storage() {
            let faces = if target == glow::TEXTURE_CUBE_MAP { 6 } else { 1 };
            for level in 0..levels {
                (0..faces).try_for_each(|face| self.allocate_level(gl, level, face))?;
            }
        } else if self.is_layered() {
            gl.calls.tex_storage_3d(target, levels as i32, internal, width, height, self.shape.size[2] as i32);
        } else {
            gl.calls.tex_storage_2d(target, levels as i32, internal, width, height);
        }
        Ok(())
    }

    fn allocate_level(&self, gl: &Gl, level: u32, face: u32) -> BackendResult {
        let Storage { format, internal, pixel_format, pixel_type, .. } = self.storage;
        let target = Subimage { layer: face, ..self.whole() }.target_2d();
        let [width, height] = self.level_extent(level);
        let depth = if self.is_layered() { self.shape.level_size(level)[2] } else { 1 };
        // Compressed storage cannot be had without contents.
        let blocks =
            host_memory::zeroed(if format.is_compressed() { format.byte_size([width, height, depth]) } else { 0 })?;
        let [level, internal, w, h, d] = [level, internal, width, height, depth].map(|number| number as i32);
        let (raw, length, none) = (&gl.calls.raw, blocks.len() as i32, PixelUnpackData::Slice(None));
        // SAFETY: GL reads nothing, or the length of `blocks`.
        unsafe {
            match (format.is_compressed(), self.is_layered()) {
                (false, false) => raw.tex_image_2d(target, level, internal, w, h, 0, pixel_format, pixel_type, none),
                (false, true) => raw.tex_image_3d(target, level, internal, w, h, d, 0, pixel_format, pixel_type, none),
                (true, false) => raw.compressed_tex_image_2d(target, level, internal, w, h, 0, length, &blocks),
                (true, true) => raw.compressed_tex_image_3d(target, level, internal, w, h, d, 0, length, &blocks),
            }
        }
        Ok(())
    }

    /// For an image that no framebuffer holds. `Framebuffers::delete_image` takes any.
    pub(super) fn delete(self, gl: &mut Gl) {
        match self.name {
            ImageName::Texture(texture) => gl.bindings.delete_texture(texture),
            ImageName::Renderbuffer(renderbuffer) => gl.calls.delete_renderbuffer(renderbuffer),
        }
    }

    pub fn set_label(&self, gl: &Gl, label: &str) {
        match self.name {
            ImageName::Texture(name) => gl.labels.set(glow::TEXTURE, name, label),
            ImageName::Renderbuffer(name) => gl.labels.set(glow::RENDERBUFFER, name, label),
        }
    }

    /// One level of one layer, as Tercet counts them.
    pub fn slice(&self, level: u32, layer: u32) -> Subimage<'_> {
        let [width, height, _] = self.shape.level_size(level);
        if self.shape.atlas {
            return self.whole().part(self.atlas.corner(level, layer), [width, height]);
        }
        Subimage { image: self, level, layer, rect: Rect::new(self.atlas.border, self.atlas.border, width, height) }
    }

    /// GL's level 0, which for an atlas holds everything.
    pub fn whole(&self) -> Subimage<'_> {
        Subimage { image: self, level: 0, layer: 0, rect: Rect::new(0, 0, self.extent[0], self.extent[1]) }
    }

    /// The size of one of GL's levels.
    pub fn level_extent(&self, level: u32) -> [u32; 2] {
        self.extent.map(|edge| (edge >> level).max(1))
    }

    pub fn is_layered(&self) -> bool {
        matches!(self.target, glow::TEXTURE_2D_ARRAY | glow::TEXTURE_3D)
    }

    /// Makes it the texture that GL's next texture calls change.
    pub fn bind_for_editing(&self, gl: &mut Gl) {
        if let ImageName::Texture(texture) = self.name {
            gl.bindings.bind_texture(0, self.target, texture);
            gl.bindings.activate_unit(0);
        }
    }

    #[inline]
    pub fn bind(&self, gl: &mut Gl, unit: usize, params: TexParams) {
        let ImageName::Texture(texture) = self.name else { return };
        gl.bindings.bind_texture(unit, self.target, texture);
        if self.params.get() != params {
            gl.bindings.activate_unit(unit);
            self.send_params(gl, params);
        }
    }

    fn send_params(&self, gl: &Gl, new: TexParams) {
        let old = self.params.replace(new);
        let send = |name, old: u16, new: u16| {
            if old != new {
                gl.calls.tex_parameter_i32(self.target, name, new.into());
            }
        };
        send(glow::TEXTURE_MIN_FILTER, old.min, new.min);
        send(glow::TEXTURE_MAG_FILTER, old.mag, new.mag);
        send(glow::TEXTURE_WRAP_S, old.wraps[0], new.wraps[0]);
        send(glow::TEXTURE_WRAP_T, old.wraps[1], new.wraps[1]);
        if self.target == glow::TEXTURE_3D {
            send(glow::TEXTURE_WRAP_R, old.wraps[2], new.wraps[2]);
        }
        send(glow::TEXTURE_MAX_ANISOTROPY_EXT, old.anisotropy, new.anisotropy);
        send(glow::TEXTURE_BASE_LEVEL, old.base_level, new.base_level);
        if gl.abilities.max_level() {
            send(glow::TEXTURE_MAX_LEVEL, old.max_level, new.max_level);
        }
    }
}

/// Places the layers in columns, as few as the device's `limit` on a texture's edge allows. Gives the extent too,
/// which may be past the limit.
pub(crate) fn lay_out(storage: &Storage, shape: &Shape, limit: u32) -> (Atlas, [u32; 2]) {
    let [width, height, layers] = shape.size;
    let (levels, layers) = if shape.atlas { (shape.levels, layers) } else { (1, 1) };
    let mut atlas = Atlas { size: [width, height], levels, columns: 1, border: shape.border.into() };
    let [cell_width, cell_height] = atlas.cell();
    let most_rows = (limit / cell_height).max(1);
    atlas.columns = layers.div_ceil(most_rows);
    let width = (cell_width * storage.width_factor()).saturating_mul(atlas.columns);
    let height = cell_height.saturating_mul(layers.div_ceil(atlas.columns));
    (atlas, [width, height])
}

impl Subimage<'_> {
    pub fn part(self, [x, y]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        Self { rect: Rect::new(self.rect.x + x, self.rect.y + y, width, height), ..self }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.rect.width, self.rect.height]
    }

    pub fn format(&self) -> Format {
        self.image.storage.format
    }

    /// The size of its texels, packed as the user gives them.
    pub fn byte_size(&self) -> usize {
        self.format().byte_size([self.rect.width, self.rect.height, 1]) as usize
    }

    /// x, y, width and height.
    pub fn bounds(&self) -> [i32; 4] {
        [self.rect.x, self.rect.y, self.rect.width, self.rect.height].map(|number| number as i32)
    }

    /// The target that names it in GL's 2D calls, which for a cube is one face.
    pub fn target_2d(&self) -> u32 {
        match self.image.target {
            glow::TEXTURE_CUBE_MAP => glow::TEXTURE_CUBE_MAP_POSITIVE_X + self.layer,
            target => target,
        }
    }

    /// Whether a framebuffer can hold its level.
    pub fn can_attach(&self, abilities: &Abilities) -> bool {
        self.image.storage.draw && (abilities.attach_any_level() || self.level == 0 && !self.image.is_layered())
    }

    /// Widens the texture's range of levels to all. Without immutable storage a level outside the range cannot be
    /// attached. NVIDIA's driver loses what is written to one, and what one holds when another is attached.
    pub fn expose_level(&self, gl: &mut Gl) {
        let TexParams { base_level, max_level, .. } = self.image.params.get();
        let levels = self.image.shape.levels;
        let is_exposed = gl.abilities.texture_storage() && base_level == 0 && u32::from(max_level) + 1 >= levels;
        if gl.abilities.level_ranges() && levels > 1 && !is_exposed {
            self.image.bind(gl, 0, TexParams::nearest(0, levels));
        }
    }

    /// Cuts it into bands of so many rows of blocks, top first.
    pub fn bands(self, block_rows: u32) -> impl Iterator<Item = Self> {
        let [width, height] = self.size();
        let rows = block_rows * self.format().block_edge();
        (0..height).step_by(rows as usize).map(move |top| self.part([0, top], [width, rows.min(height - top)]))
    }

    /// Fills it with packed texels of its format.
    pub fn upload(self, gl: &mut Gl, texels: &[u8]) -> BackendResult {
        if !gl.abilities.needs(Workaround::UploadInChunks) {
            return self.upload_at_once(gl, texels);
        }
        let row_size = self.format().byte_size([self.rect.width, self.format().block_edge(), 1]) as usize;
        let rows = (CHUNK_BYTES / row_size).max(1);
        for (band, chunk) in self.bands(rows as u32).zip(texels.chunks(rows * row_size)) {
            band.upload_at_once(gl, chunk)?;
        }
        Ok(())
    }

    fn upload_at_once(self, gl: &mut Gl, texels: &[u8]) -> BackendResult {
        assert!(texels.len() == self.byte_size());
        self.expose_level(gl);
        self.image.bind_for_editing(gl);
        let storage = &self.image.storage;
        let Storage { internal, pixel_format, pixel_type, .. } = *storage;
        let [x, y, w, h] = self.bounds();
        let [x, w] = [x, w].map(|number| number * storage.width_factor() as i32);
        let (target, level, z) = (self.target_2d(), self.level as i32, self.layer as i32);
        let (raw, bytes) = (&gl.calls.raw, packing::pack(storage, texels)?);
        let (plain, blocks) = (PixelUnpackData::Slice(Some(&bytes)), CompressedPixelUnpackData::Slice(&bytes));
        // SAFETY: rows have no padding, and the assertion makes sure that `bytes` holds them all.
        unsafe {
            match (storage.format.is_compressed(), self.image.is_layered()) {
                (false, false) => raw.tex_sub_image_2d(target, level, x, y, w, h, pixel_format, pixel_type, plain),
                (false, true) => raw.tex_sub_image_3d(target, level, x, y, z, w, h, 1, pixel_format, pixel_type, plain),
                (true, false) => raw.compressed_tex_sub_image_2d(target, level, x, y, w, h, internal, blocks),
                (true, true) => raw.compressed_tex_sub_image_3d(target, level, x, y, z, w, h, 1, internal, blocks),
            }
        }
        Ok(())
    }
}
