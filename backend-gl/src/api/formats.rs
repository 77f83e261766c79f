//! How each format is kept on this context.

use super::abilities::Abilities;
use super::context::Driver;
use super::version::{ES2, WEB, is_desktop, is_es3, is_v3};
use glow as gl;
use tercet_renderer_core::{Format, FormatKind, Workaround};

pub(crate) const HALF_FLOAT_OES: u32 = 0x8D61;
const ETC1_RGB8_OES: u32 = 0x8D64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Plain,
    /// Four channels for one or two; the others hold 0, 0 and 1.
    Widened,
    /// One RGBA8 texel for each integer channel.
    Words,
    /// RGBA8 that holds sRGB bytes, which shaders decode and encode.
    RawSrgb,
}

#[derive(Clone, Copy)]
pub(crate) struct Storage {
    pub format: Format,
    pub internal: u32,
    /// GL's `format` and `type` of uploaded bytes.
    pub pixel_format: u32,
    pub pixel_type: u32,
    pub packing: Packing,
    /// What can be done with it. Depth that cannot be sampled is kept in a renderbuffer.
    pub sample: bool,
    pub filter: bool,
    pub draw: bool,
    pub blend: bool,
    pub multisample: bool,
    pub whole_levels: bool,
    /// The driver's steps of depth in one of the format's. ES 2 may give more bits than were asked for.
    pub depth_steps: f32,
}

pub(crate) struct Formats([Option<Storage>; Format::ALL.len()]);

impl Formats {
    /// What the version and the extensions promise. Whether the driver then draws to each is for the caller to try.
    pub fn new(driver: &Driver, abilities: &Abilities) -> Self {
        Self(std::array::from_fn(|index| match Format::ALL[index] {
            format if format.is_compressed() => compressed(format, driver, abilities),
            Format::Rgb565Unorm if is_desktop(abilities.kind) && !driver.has("ARB_ES2_compatibility") => None,
            format if abilities.sized_formats() => Some(sized(format, driver, abilities)),
            format => unsized_es2(format, driver, abilities),
        }))
    }

    pub fn get(&self, format: Format) -> Option<Storage> {
        self.0[format as usize]
    }

    pub fn set(&mut self, format: Format, storage: Option<Storage>) {
        self.0[format as usize] = storage;
    }

    pub fn packing(&self, format: Format) -> Packing {
        self.get(format).map_or(Packing::Plain, |storage| storage.packing())
    }

    /// How a copy of such texels is kept. Blocks cannot be drawn to, so their copies are decoded.
    pub fn for_copy(&self, storage: Storage) -> Storage {
        let decoded = if storage.format.kind() == FormatKind::Srgb { Format::Rgba8Srgb } else { Format::Rgba8Unorm };
        self.get(decoded).filter(|_| storage.format.is_compressed()).unwrap_or(storage)
    }

    /// Half floats, if a copy can be drawn to them and filtered.
    pub fn for_decoded_copy(&self) -> Option<Storage> {
        self.get(Format::Rgba16Float).filter(|half| half.filter && half.draw)
    }

    pub fn samples_depth(&self) -> bool {
        self.get(Format::Depth16).is_some_and(|depth| depth.sample)
    }
}

impl Storage {
    /// RGBA8 for the backend's own images.
    pub fn rgba8(abilities: &Abilities) -> Self {
        let internal = if abilities.sized_formats() { gl::RGBA8 } else { gl::RGBA };
        Self::new(Format::Rgba8Unorm, internal, gl::RGBA, gl::UNSIGNED_BYTE)
    }

    pub fn new(format: Format, internal: u32, pixel_format: u32, pixel_type: u32) -> Self {
        let color = matches!(format.kind(), FormatKind::Unorm | FormatKind::Srgb | FormatKind::Float);
        Self {
            format,
            internal,
            pixel_format,
            pixel_type,
            packing: Packing::Plain,
            sample: true,
            filter: color,
            draw: true,
            blend: color,
            multisample: false,
            whole_levels: false,
            depth_steps: 1.0,
        }
    }

    #[inline(always)]
    pub fn packing(&self) -> Packing {
        if ES2 { self.packing } else { Packing::Plain }
    }

    /// Whether GL takes a level's blocks only all at once.
    #[inline(always)]
    pub fn whole_levels(&self) -> bool {
        ES2 && self.whole_levels
    }

    /// How many of the image's texels lie side by side for one of the format's.
    pub fn width_factor(&self) -> u32 {
        if self.packing() == Packing::Words { self.format.channels() } else { 1 }
    }

    /// Whether GL can neither draw to it nor read it back, so that copies need the bytes on the CPU.
    pub fn needs_cpu_copy(&self) -> bool {
        !self.draw && !self.format.is_compressed() && !self.format.has_depth()
    }

    /// Whether the image holds sRGB bytes that the hardware does not convert.
    pub fn is_raw_srgb(&self) -> bool {
        self.packing() == Packing::RawSrgb
    }
}

fn sized(format: Format, driver: &Driver, abilities: &Abilities) -> Storage {
    let (internal, pixel_format, pixel_type) = match format {
        Format::R8Unorm => (gl::R8, gl::RED, gl::UNSIGNED_BYTE),
        Format::Rg8Unorm => (gl::RG8, gl::RG, gl::UNSIGNED_BYTE),
        Format::Rgba8Srgb => (gl::SRGB8_ALPHA8, gl::RGBA, gl::UNSIGNED_BYTE),
        Format::Rgb565Unorm => (gl::RGB565, gl::RGB, gl::UNSIGNED_SHORT_5_6_5),
        Format::Rgba4444Unorm => (gl::RGBA4, gl::RGBA, gl::UNSIGNED_SHORT_4_4_4_4),
        Format::R16Float => (gl::R16F, gl::RED, gl::HALF_FLOAT),
        Format::Rg16Float => (gl::RG16F, gl::RG, gl::HALF_FLOAT),
        Format::Rgba16Float => (gl::RGBA16F, gl::RGBA, gl::HALF_FLOAT),
        Format::R32Float => (gl::R32F, gl::RED, gl::FLOAT),
        Format::Rg32Float => (gl::RG32F, gl::RG, gl::FLOAT),
        Format::Rgba32Float => (gl::RGBA32F, gl::RGBA, gl::FLOAT),
        Format::R8Uint => (gl::R8UI, gl::RED_INTEGER, gl::UNSIGNED_BYTE),
        Format::Rgba8Uint => (gl::RGBA8UI, gl::RGBA_INTEGER, gl::UNSIGNED_BYTE),
        Format::Rgba8Sint => (gl::RGBA8I, gl::RGBA_INTEGER, gl::BYTE),
        Format::R16Uint => (gl::R16UI, gl::RED_INTEGER, gl::UNSIGNED_SHORT),
        Format::Rgba16Uint => (gl::RGBA16UI, gl::RGBA_INTEGER, gl::UNSIGNED_SHORT),
        Format::R32Uint => (gl::R32UI, gl::RED_INTEGER, gl::UNSIGNED_INT),
        Format::R32Sint => (gl::R32I, gl::RED_INTEGER, gl::INT),
        Format::Rg32Uint => (gl::RG32UI, gl::RG_INTEGER, gl::UNSIGNED_INT),
        Format::Rgba32Uint => (gl::RGBA32UI, gl::RGBA_INTEGER, gl::UNSIGNED_INT),
        Format::Rgba32Sint => (gl::RGBA32I, gl::RGBA_INTEGER, gl::INT),
        Format::Depth16 => (gl::DEPTH_COMPONENT16, gl::DEPTH_COMPONENT, gl::UNSIGNED_SHORT),
        Format::Depth24 => (gl::DEPTH_COMPONENT24, gl::DEPTH_COMPONENT, gl::UNSIGNED_INT),
        Format::Depth32Float => (gl::DEPTH_COMPONENT32F, gl::DEPTH_COMPONENT, gl::FLOAT),
        Format::Depth24Stencil8 => (gl::DEPTH24_STENCIL8, gl::DEPTH_STENCIL, gl::UNSIGNED_INT_24_8),
        _ => (gl::RGBA8, gl::RGBA, gl::UNSIGNED_BYTE),
    };
    let mut storage = Storage::new(format, internal, pixel_format, pixel_type);
    if is_es3(abilities.kind) && format.kind() == FormatKind::Float {
        let half = pixel_type == gl::HALF_FLOAT;
        storage.filter = half || driver.has("OES_texture_float_linear");
        storage.draw = driver.has("EXT_color_buffer_float") || half && driver.has("EXT_color_buffer_half_float");
        storage.blend = storage.draw && (half || driver.has("EXT_float_blend"));
    }
    let is_integer = matches!(format.kind(), FormatKind::Uint | FormatKind::Sint);
    storage.multisample = storage.draw && !is_integer && !abilities.needs(Workaround::NoMultisampling);
    storage
}

fn unsized_es2(format: Format, driver: &Driver, abilities: &Abilities) -> Option<Storage> {
    let plain = |pixel_format, pixel_type| Storage::new(format, pixel_format, pixel_format, pixel_type);
    let rgba8 = plain(gl::RGBA, gl::UNSIGNED_BYTE);
    let color = |pixel_type| match format.channels() {
        4 => plain(gl::RGBA, pixel_type),
        1 if driver.has("EXT_texture_rg") => plain(gl::RED, pixel_type),
        2 if driver.has("EXT_texture_rg") => plain(gl::RG, pixel_type),
        _ => Storage { packing: Packing::Widened, ..plain(gl::RGBA, pixel_type) },
    };
    let depth_textures =
        driver.has_any(&["OES_depth_texture", "ANGLE_depth_texture"]) && !abilities.needs(Workaround::NoDepthTextures);
    let srgb = driver.has("EXT_sRGB") && !abilities.needs(Workaround::NoUnsizedSrgb);
    let depth = |renderbuffer, pixel_format, pixel_type| match depth_textures {
        true => plain(pixel_format, pixel_type),
        false => Storage { internal: renderbuffer, sample: false, ..plain(pixel_format, pixel_type) },
    };
    match format.kind() {
        _ if format == Format::Rgb565Unorm => Some(plain(gl::RGB, gl::UNSIGNED_SHORT_5_6_5)),
        _ if format == Format::Rgba4444Unorm => Some(plain(gl::RGBA, gl::UNSIGNED_SHORT_4_4_4_4)),
        FormatKind::Unorm => Some(color(gl::UNSIGNED_BYTE)),
        FormatKind::Srgb if srgb => Some(plain(gl::SRGB_ALPHA, gl::UNSIGNED_BYTE)),
        FormatKind::Srgb => Some(Storage { packing: Packing::RawSrgb, ..rgba8 }),
        FormatKind::Float if format.block_bytes() == 2 * format.channels() => {
            let filter = driver.has("OES_texture_half_float_linear");
            let draw = driver.has("EXT_color_buffer_half_float");
            driver.has("OES_texture_half_float").then(|| Storage { filter, draw, blend: draw, ..color(HALF_FLOAT_OES) })
        }
        FormatKind::Float => {
            let filter = driver.has("OES_texture_float_linear");
            let draw = driver.has("WEBGL_color_buffer_float");
            let blend = draw && driver.has("EXT_float_blend");
            driver.has("OES_texture_float").then(|| Storage { filter, draw, blend, ..color(gl::FLOAT) })
        }
        FormatKind::Uint | FormatKind::Sint => Some(Storage { packing: Packing::Words, draw: false, ..rgba8 }),
        _ if format == Format::Depth16 => Some(depth(gl::DEPTH_COMPONENT16, gl::DEPTH_COMPONENT, gl::UNSIGNED_SHORT)),
        FormatKind::Depth if driver.has("OES_depth24") => {
            Some(depth(gl::DEPTH_COMPONENT24, gl::DEPTH_COMPONENT, gl::UNSIGNED_INT))
        }
        // Depth with stencil is also the only way to 24 bits in a WebGL 1 without depth textures.
        _ => {
            let renderbuffer = if WEB { gl::DEPTH_STENCIL } else { gl::DEPTH24_STENCIL8 };
            driver
                .has("OES_packed_depth_stencil")
                .then(|| depth(renderbuffer, gl::DEPTH_STENCIL, gl::UNSIGNED_INT_24_8))
        }
    }
}

fn compressed(format: Format, driver: &Driver, abilities: &Abilities) -> Option<Storage> {
    let desktop = is_desktop(abilities.kind);
    let s3tc = driver.has("EXT_texture_compression_s3tc");
    let s3tc_srgb = s3tc && driver.has_any(&["EXT_texture_compression_s3tc_srgb", "EXT_texture_sRGB"]);
    let rgtc = desktop || is_v3(abilities.kind) && driver.has("EXT_texture_compression_rgtc");
    let bptc =
        is_v3(abilities.kind) && driver.has_any(&["EXT_texture_compression_bptc", "ARB_texture_compression_bptc"]);
    let etc2 =
        is_es3(abilities.kind) && !WEB || driver.has_any(&["ARB_ES3_compatibility", "WEBGL_compressed_texture_etc"]);
    let astc = driver.has("KHR_texture_compression_astc_ldr");
    let (available, internal) = match format {
        Format::Bc1Unorm => (s3tc, gl::COMPRESSED_RGBA_S3TC_DXT1_EXT),
        Format::Bc1Srgb => (s3tc_srgb, gl::COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT),
        Format::Bc3Unorm => (s3tc, gl::COMPRESSED_RGBA_S3TC_DXT5_EXT),
        Format::Bc3Srgb => (s3tc_srgb, gl::COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT),
        Format::Bc4Unorm => (rgtc, gl::COMPRESSED_RED_RGTC1),
        Format::Bc5Unorm => (rgtc, gl::COMPRESSED_RG_RGTC2),
        Format::Bc7Unorm => (bptc, gl::COMPRESSED_RGBA_BPTC_UNORM),
        Format::Bc7Srgb => (bptc, gl::COMPRESSED_SRGB_ALPHA_BPTC_UNORM),
        // ES 3's arrays and immutable storage do not take the extension's format.
        Format::Etc1Rgb8Unorm if !etc2 => {
            (!is_v3(abilities.kind) && driver.has("OES_compressed_ETC1_RGB8_texture"), ETC1_RGB8_OES)
        }
        Format::Etc1Rgb8Unorm | Format::Etc2Rgb8Unorm => (etc2, gl::COMPRESSED_RGB8_ETC2),
        Format::Etc2Rgb8Srgb => (etc2, gl::COMPRESSED_SRGB8_ETC2),
        Format::Etc2Rgba8Unorm => (etc2, gl::COMPRESSED_RGBA8_ETC2_EAC),
        Format::Etc2Rgba8Srgb => (etc2, gl::COMPRESSED_SRGB8_ALPHA8_ETC2_EAC),
        Format::Astc4x4Unorm => (astc, gl::COMPRESSED_RGBA_ASTC_4x4_KHR),
        Format::Astc4x4Srgb => (astc, gl::COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR),
        Format::Astc6x6Unorm => (astc, gl::COMPRESSED_RGBA_ASTC_6x6_KHR),
        Format::Astc6x6Srgb => (astc, gl::COMPRESSED_SRGB8_ALPHA8_ASTC_6x6_KHR),
        Format::Astc8x8Unorm => (astc, gl::COMPRESSED_RGBA_ASTC_8x8_KHR),
        Format::Astc8x8Srgb => (astc, gl::COMPRESSED_SRGB8_ALPHA8_ASTC_8x8_KHR),
        _ => return None,
    };
    let whole_levels = internal == ETC1_RGB8_OES && !driver.has("EXT_compressed_ETC1_RGB8_sub_texture");
    available.then(|| Storage { draw: false, blend: false, whole_levels, ..Storage::new(format, internal, 0, 0) })
}
