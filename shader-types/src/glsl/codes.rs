//! The names and numbers that generated GLSL and the GL backend must agree on.
//!
//! Stored materials have them in their text, so a change here needs a new format version and a migration.

/// The extensions that GLSL 100 code may ask for, by their directive names.
pub mod extension {
    pub const DERIVATIVES: &str = "GL_OES_standard_derivatives";
    pub const DRAW_BUFFERS: &str = "GL_EXT_draw_buffers";
    pub const FRAG_DEPTH: &str = "GL_EXT_frag_depth";
    pub const TEXTURE_LOD: &str = "GL_EXT_shader_texture_lod";
    pub const TEXTURE_3D: &str = "GL_OES_texture_3D";
}

/// A macro that the backend defines where it has [`extension::TEXTURE_LOD`].
pub const TEXTURE_LOD: &str = "TC_TEXTURE_LOD";
/// A macro that the backend defines where it has [`extension::DERIVATIVES`]. Without it, reads of an atlas find their
/// level by [`LEVEL_PROBE`].
pub const DERIVATIVES: &str = "TC_DERIVATIVES";
/// A macro that the backend defines along with any [`Lookup::switch`](super::Lookup::switch) or native read.
pub const ATLASES: &str = "TC_ATLASES";

/// The statement by which a vertex stage's `main` goes from WebGPU's clip space to GL's.
pub const TO_GL_CLIP_SPACE: &str = "gl_Position.yz = vec2(-gl_Position.y, gl_Position.z * 2.0 - gl_Position.w);";

/// The statement that ends a vertex stage's `main`, and that only points need.
pub const POINT_SIZE: &str = "gl_PointSize = 1.0;";

/// A sampler uniform for a square trilinear texture whose levels run evenly from 0 in the first to 1 in the last.
pub const LEVEL_PROBE: &str = "fs_level_probe";
/// The same for a cube, whose faces are each like the [`LEVEL_PROBE`].
pub const CUBE_LEVEL_PROBE: &str = "fs_cube_level_probe";
/// The last level of the [`LEVEL_PROBE`], which is `1 << LEVEL_PROBE_LAST_LEVEL` texels wide.
pub const LEVEL_PROBE_LAST_LEVEL: u32 = 5;

/// The largest magnitude of an integer that GLSL 100 carries in one `int`, which may really be a 32-bit float.
pub const SMALL_INTEGER_LIMIT: u32 = 1 << 24;

/// How the texels of a float or depth atlas are read: [`Read::code`](super::Read::code).
pub mod atlas_code {
    pub const PLAIN: u8 = 0;
    pub const DECODE_SRGB: u8 = 1;
    /// Plus the bits of the outcomes that pass.
    pub const COMPARE: u8 = 2;
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
}

/// [`Read::wraps`](super::Read::wraps).
pub mod wrap_code {
    pub const CLAMP: u8 = 0;
    pub const REPEAT: u8 = 1;
    pub const MIRROR: u8 = 2;
}

/// The bits of [`Read::filters`](super::Read::filters): which filters are linear.
pub mod filter_code {
    pub const MAG: u8 = 1;
    pub const MIN: u8 = 2;
    pub const MIP: u8 = 4;
    /// The hardware filters within each picture, so the shader reads it once.
    pub const HARDWARE: u8 = 8;
}
