//! How each format is kept on this context, and the conversion of bytes on their way in and out.

use crate::caps::Has;
use crate::context::Driver;
use glow as gl;
use std::borrow::Cow;
use tercet_renderer_core::{BackendKind, Format, FormatKind, Workaround};

pub(crate) const HALF_FLOAT_OES: u32 = 0x8D61;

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
    pub layout: u32,
    pub number: u32,
    pub packing: Packing,
    /// False for depth that can only be a renderbuffer.
    pub sample: bool,
    pub filter: bool,
    pub draw: bool,
    pub blend: bool,
    pub multisample: bool,
    /// The driver's steps of depth in one of the format's. ES 2 may give more bits than were asked for.
    pub depth_steps: f32,
}

pub(crate) struct Formats([Option<Storage>; Format::ALL.len()]);

impl Formats {
    /// What the version and the extensions promise. Whether the driver then draws to each is for the caller to try.
    pub fn new(driver: &Driver, has: &Has) -> Self {
        Self(std::array::from_fn(|index| match Format::ALL[index] {
            format if format.is_compressed() => compressed(format, driver, has),
            format if has.v3() => Some(sized(format, driver, has)),
            format => unsized_es2(format, driver, has),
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

    pub fn samples_depth(&self) -> bool {
        self.get(Format::Depth16).is_some_and(|depth| depth.sample)
    }
}

impl Storage {
    pub fn new(format: Format, internal: u32, layout: u32, number: u32) -> Self {
        let color = matches!(format.kind(), FormatKind::Unorm | FormatKind::Srgb | FormatKind::Float);
        let packing = Packing::Plain;
        Self {
            format,
            internal,
            layout,
            number,
            packing,
            sample: true,
            filter: color,
            draw: true,
            blend: color,
            multisample: false,
            depth_steps: 1.0,
        }
    }

    #[inline(always)]
    fn packing(&self) -> Packing {
        if crate::ES2 { self.packing } else { Packing::Plain }
    }

    /// How many of the image's texels lie side by side for one of the format's.
    pub fn spread(&self) -> u32 {
        if self.packing() == Packing::Words { self.format.channels() } else { 1 }
    }

    /// Whether GL can neither draw to it nor read it back, so that copies need the bytes on the CPU.
    pub fn needs_shadow(&self) -> bool {
        !self.draw && !self.format.is_compressed() && !self.format.has_depth()
    }

    /// The bytes to upload for these texels of the format.
    pub fn pack<'a>(&self, texels: &'a [u8]) -> Cow<'a, [u8]> {
        let texel_size = self.format.block_bytes() as usize;
        let channel_size = texel_size / self.format.channels() as usize;
        match self.packing() {
            // JavaScript views wide numbers only at aligned addresses, which a new allocation has.
            Packing::Plain if crate::WEB && !texels.as_ptr().cast::<u32>().is_aligned() => texels.to_vec().into(),
            Packing::Plain | Packing::RawSrgb => texels.into(),
            Packing::Widened => {
                let (half, full) = (half::f16::ONE.to_ne_bytes(), 1f32.to_ne_bytes());
                let one: &[u8] = [&[255u8][..], &half, &full][channel_size / 2];
                let padding = [&[0; 8][..3 * channel_size - texel_size], one].concat();
                texels.chunks_exact(texel_size).flat_map(|texel| texel.iter().chain(&padding)).copied().collect()
            }
            Packing::Words => {
                let signed = self.format.kind() == FormatKind::Sint;
                let word = |channel: &[u8]| {
                    let mut word = [if signed && channel[channel_size - 1] > 127 { 255 } else { 0 }; 4];
                    word[..channel_size].copy_from_slice(channel);
                    word
                };
                texels.chunks_exact(channel_size).flat_map(word).collect()
            }
        }
    }

    /// The `format`, `type` and texel size in which GL always lets it be read.
    pub fn read_as(&self) -> (u32, u32, usize) {
        match self.format.kind() {
            FormatKind::Float => (gl::RGBA, gl::FLOAT, 16),
            FormatKind::Uint => (gl::RGBA_INTEGER, gl::UNSIGNED_INT, 16),
            FormatKind::Sint => (gl::RGBA_INTEGER, gl::INT, 16),
            _ => (gl::RGBA, gl::UNSIGNED_BYTE, 4),
        }
    }

    /// The format's own texels, from those that were read.
    pub fn unpack(&self, read: Vec<u8>) -> Vec<u8> {
        let (read_size, texel_size) = (self.read_as().2, self.format.block_bytes() as usize);
        if read_size == texel_size {
            return read;
        }
        let channels = self.format.channels() as usize;
        let channel_size = texel_size / channels;
        let mut texels = Vec::with_capacity(read.len() / read_size * texel_size);
        for channel in read.chunks_exact(read_size).flat_map(|texel| texel.chunks_exact(read_size / 4).take(channels)) {
            if self.format.kind() == FormatKind::Float && channel_size == 2 {
                texels.extend(half::f16::from_f32(bytemuck::pod_read_unaligned(channel)).to_ne_bytes());
            } else {
                texels.extend(&channel[..channel_size]);
            }
        }
        texels
    }

    /// What to clear the image to, for it to hold `color`.
    pub fn clear_value(&self, [red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
        let encode =
            |value: f32| if value < 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
        match self.packing() {
            Packing::Widened => [red, if self.format.channels() > 1 { green } else { 0.0 }, 0.0, 1.0],
            Packing::RawSrgb => [encode(red), encode(green), encode(blue), alpha],
            Packing::Plain | Packing::Words => [red, green, blue, alpha],
        }
    }
}

fn sized(format: Format, driver: &Driver, has: &Has) -> Storage {
    let (internal, layout, number) = match format {
        Format::R8Unorm => (gl::R8, gl::RED, gl::UNSIGNED_BYTE),
        Format::Rg8Unorm => (gl::RG8, gl::RG, gl::UNSIGNED_BYTE),
        Format::Rgba8Srgb => (gl::SRGB8_ALPHA8, gl::RGBA, gl::UNSIGNED_BYTE),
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
    let mut storage = Storage::new(format, internal, layout, number);
    if has.kind == BackendKind::Gles3 && format.kind() == FormatKind::Float {
        let half = number == gl::HALF_FLOAT;
        storage.filter = half || driver.has("OES_texture_float_linear");
        storage.draw = driver.has("EXT_color_buffer_float") || half && driver.has("EXT_color_buffer_half_float");
        storage.blend = storage.draw && (half || driver.has("EXT_float_blend"));
    }
    let is_integer = matches!(format.kind(), FormatKind::Uint | FormatKind::Sint);
    storage.multisample = storage.draw && !is_integer && !has.needs(Workaround::NoMultisampling);
    storage
}

fn unsized_es2(format: Format, driver: &Driver, has: &Has) -> Option<Storage> {
    let plain = |layout, number| Storage::new(format, layout, layout, number);
    let rgba8 = plain(gl::RGBA, gl::UNSIGNED_BYTE);
    let color = |number| match format.channels() {
        4 => plain(gl::RGBA, number),
        1 if driver.has("EXT_texture_rg") => plain(gl::RED, number),
        2 if driver.has("EXT_texture_rg") => plain(gl::RG, number),
        _ => Storage { packing: Packing::Widened, ..plain(gl::RGBA, number) },
    };
    let depth_textures =
        driver.has_any(&["OES_depth_texture", "ANGLE_depth_texture"]) && !has.needs(Workaround::NoDepthTextures);
    let srgb = driver.has("EXT_sRGB") && !has.needs(Workaround::NoUnsizedSrgb);
    let depth = |renderbuffer, layout, number| match depth_textures {
        true => plain(layout, number),
        false => Storage { internal: renderbuffer, sample: false, ..plain(layout, number) },
    };
    match format.kind() {
        FormatKind::Unorm => Some(color(gl::UNSIGNED_BYTE)),
        FormatKind::Srgb if srgb => Some(plain(gl::SRGB_ALPHA, gl::UNSIGNED_BYTE)),
        FormatKind::Srgb => Some(Storage { packing: Packing::RawSrgb, blend: false, ..rgba8 }),
        FormatKind::Float if format.block_bytes() == 2 * format.channels() => {
            let (filter, draw) =
                (driver.has("OES_texture_half_float_linear"), driver.has("EXT_color_buffer_half_float"));
            driver.has("OES_texture_half_float").then(|| Storage { filter, draw, blend: draw, ..color(HALF_FLOAT_OES) })
        }
        FormatKind::Float => {
            let (filter, draw) = (driver.has("OES_texture_float_linear"), driver.has("WEBGL_color_buffer_float"));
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
            let renderbuffer = if crate::WEB { gl::DEPTH_STENCIL } else { gl::DEPTH24_STENCIL8 };
            driver
                .has("OES_packed_depth_stencil")
                .then(|| depth(renderbuffer, gl::DEPTH_STENCIL, gl::UNSIGNED_INT_24_8))
        }
    }
}

fn compressed(format: Format, driver: &Driver, has: &Has) -> Option<Storage> {
    let desktop = has.kind == BackendKind::Gl3;
    let s3tc = driver.has("EXT_texture_compression_s3tc");
    let s3tc_srgb = s3tc && driver.has_any(&["EXT_texture_compression_s3tc_srgb", "EXT_texture_sRGB"]);
    let rgtc = desktop || has.v3() && driver.has("EXT_texture_compression_rgtc");
    let bptc = has.v3() && driver.has_any(&["EXT_texture_compression_bptc", "ARB_texture_compression_bptc"]);
    let etc2 = has.kind == BackendKind::Gles3 && !crate::WEB
        || driver.has_any(&["ARB_ES3_compatibility", "WEBGL_compressed_texture_etc"]);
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
        Format::Etc2Rgb8Unorm => (etc2, gl::COMPRESSED_RGB8_ETC2),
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
    available.then(|| Storage { draw: false, blend: false, ..Storage::new(format, internal, 0, 0) })
}
