//! What the context can do, by name.
//!
//! All here follows from the driver's answers and makes no GL call, so it is tested with other devices' figures.

use super::context::Driver;
use super::version::{ES2, WEB, is_desktop, is_es3, is_v3};
use tercet_renderer_core::backend::{BackendError, BackendResult, Workarounds};
use tercet_renderer_core::{BackendKind, Workaround};

/// The driver's answer to `glGetIntegerv`, which is never negative.
pub(crate) type Answers<'a> = &'a dyn Fn(u32) -> u32;

// The most that the backend uses, whatever the driver has.
pub(crate) const MAX_UNITS: usize = 32;
pub(crate) const MAX_BLOCKS: usize = 24;
pub(crate) const MAX_ATTRIBUTES: usize = 16;
/// The size of the largest GL buffer, the backend's own included, so that any offset into one fits an `i32`.
pub(crate) const MAX_BUFFER_SIZE: usize = 1 << 30;
/// The core takes no larger texture, and with this one the sums of an atlas's layout cannot overflow.
const MAX_TEXTURE_SIZE: u32 = 1 << 15;

#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub(super) kind: BackendKind,
    detected: Detected,
    pub workarounds: Workarounds,
    pub coarse: Coarse,
    pub uniform_alignment: u32,
    pub anisotropy: u32,
    pub texture_size: u32,
    pub cube_size: u32,
    /// The edge of a 3D texture of GL's own. It is 0 where there are none.
    pub volume_size: u32,
    /// Texture units, in both stages together.
    pub units: u32,
    pub varying_rows: u32,
    pub attributes: u32,
}

/// What the probes have found to be less exact than WGSL needs. Unlike a workaround, this holds in a browser too.
#[derive(Clone, Copy, Default)]
pub(crate) struct Coarse {
    pub frag_coord: bool,
    pub exp2: bool,
    pub log2: bool,
    pub division: bool,
}

/// Gives [`Abilities`] a method for each row. Those of the first two groups fold to constants where the build allows.
macro_rules! abilities {
    (
        |$kind:ident, $driver:ident, $get:ident, $needs:ident|
        by_version { $($(#[$version_docs:meta])* $by_version:ident = $version_test:expr;)* }
        in_v3_or_by_extension { $($(#[$extension_docs:meta])* $by_extension:ident = $extension_test:expr;)* }
        by_driver { $($(#[$driver_docs:meta])* $by_driver:ident = $driver_test:expr;)* }
    ) => {
        #[derive(Clone, Copy)]
        struct Detected {
            $($by_extension: bool,)*
            $($by_driver: bool,)*
        }

        fn detect($kind: BackendKind, $driver: &Driver, $get: Answers, workarounds: Workarounds) -> Detected {
            let $needs = |workaround| workarounds.has(workaround);
            Detected { $($by_extension: is_v3($kind) || $extension_test,)* $($by_driver: $driver_test,)* }
        }

        impl Abilities {
            $($(#[$version_docs])* #[inline(always)] pub fn $by_version(&self) -> bool {
                let $kind = self.kind;
                $version_test
            })*
            $($(#[$extension_docs])* #[inline(always)] pub fn $by_extension(&self) -> bool {
                !ES2 || self.detected.$by_extension
            })*
            $($(#[$driver_docs])* #[inline(always)] pub fn $by_driver(&self) -> bool {
                self.detected.$by_driver
            })*
        }
    };
}

abilities! {
    |kind, driver, get, needs|

    by_version {
        uniform_buffers = is_v3(kind);
        sampler_objects = is_v3(kind);
        fences = is_v3(kind);
        pixel_buffers = is_v3(kind);
        /// Internal formats that name their bits, and have them.
        sized_formats = is_v3(kind);
        /// GL reads every vertex format as WebGPU does, and integers as integers.
        all_vertex_formats = is_v3(kind);
        /// `gl_VertexID` and `gl_InstanceID`.
        vertex_id = is_v3(kind);
        /// Instanced draws that read no array per vertex, which ES 2's extensions forbid.
        instancing_without_vertex_arrays = is_v3(kind);
        primitive_restart = is_v3(kind);
        flat_varyings = is_v3(kind);
        /// A fragment shader declares its outputs, instead of writing `gl_FragColor`.
        declared_outputs = is_v3(kind);
        /// `highp` is a 32-bit float in every stage, input and output, and integers are not made of floats.
        exact_arithmetic = is_v3(kind);
        /// Shaders sample, compare and load from textures of every shape and format by themselves.
        all_texture_lookups = is_v3(kind);
        /// `GL_TEXTURE_BASE_LEVEL`.
        level_ranges = is_v3(kind);
        /// A framebuffer can hold any level or layer, not only level 0 of a 2D texture or a face.
        attach_any_level = is_v3(kind);
        blit_framebuffer = is_v3(kind);
        /// `glClearBuffer`, which clears one attachment of several.
        clear_buffer = is_v3(kind);
        /// `glReadBuffer`. It and the draw buffer must be `GL_NONE` in a framebuffer without colour.
        read_buffer = is_v3(kind);
        depth_stencil_attachment = is_v3(kind) || WEB;
        program_binary_hint = is_v3(kind);
        invalidate_framebuffer = is_es3(kind);
        /// `GL_DEPTH_BITS`. The core profile has none, and its formats have the sizes that they name.
        depth_bits_query = !is_desktop(kind);
        /// `GL_GPU_DISJOINT`, which tells of spoilt timers.
        disjoint_query = !is_desktop(kind);
        /// Drawing needs no vertex array object.
        default_vertex_array = !is_desktop(kind);
        /// The context compiles GLSL ES 100, in which the backend's own shaders are written.
        glsl_100 = !is_desktop(kind);
        /// `GL_FRAMEBUFFER_SRGB`, which turns the encoding of sRGB targets on and off.
        srgb_write_control = is_desktop(kind);
        /// `glPrimitiveRestartIndex`, without a call to which no strip restarts.
        restart_index_control = is_desktop(kind);
        /// A window's back buffer is called `GL_BACK_LEFT`.
        stereo_buffers = is_desktop(kind);
    }

    in_v3_or_by_extension {
        vertex_arrays = driver.has("OES_vertex_array_object");
        instancing = driver.has_any(&["ANGLE_instanced_arrays", "EXT_instanced_arrays"])
            || driver.has("NV_draw_instanced") && driver.has("NV_instanced_arrays");
        u32_indices = driver.has("OES_element_index_uint");
        /// Levels and repeating on sizes that are not powers of two.
        npot = driver.has("OES_texture_npot");
        max_level = driver.has("APPLE_texture_max_level");
        /// ES 3 filters across a cube's edges, whichever version was asked for.
        seamless_cubes = !driver.extensions.is_empty() && driver.version.starts_with("OpenGL ES 3");
        /// A fragment stage can name a level.
        texture_lod = driver.has("EXT_shader_texture_lod");
        derivatives = driver.has("OES_standard_derivatives") && !needs(Workaround::NoDerivatives);
        frag_depth = driver.has("EXT_frag_depth");
        draw_buffers = driver.has("EXT_draw_buffers");
        min_max_blend = driver.has("EXT_blend_minmax");
    }

    by_driver {
        /// Under ES 2 these extensions have no instanced draw.
        base_vertex = !needs(Workaround::NoBaseVertex)
            && (is_desktop(kind)
                || is_v3(kind) && driver.has_any(&["OES_draw_elements_base_vertex", "EXT_draw_elements_base_vertex"]));
        /// A flat varying can come from a primitive's first vertex.
        first_provoking_vertex = is_desktop(kind) || is_v3(kind) && driver.has("ANGLE_provoking_vertex");
        texture_storage = !needs(Workaround::NoTextureStorage)
            && (is_es3(kind) || is_desktop(kind) && driver.has("ARB_texture_storage"));
        independent_blend = is_v3(kind)
            && driver.has_any(&["ARB_draw_buffers_blend", "OES_draw_buffers_indexed", "EXT_draw_buffers_indexed"]);
        /// Clip z can run from 0 to w, and then does.
        clip_control = driver.has(if is_desktop(kind) { "ARB_clip_control" } else { "EXT_clip_control" });
        depth_bias_clamp = driver.has("EXT_polygon_offset_clamp");
        timers = !needs(Workaround::NoTimers) && (is_desktop(kind) || driver.has("EXT_disjoint_timer_query"));
        debug = driver.has("KHR_debug");
        parallel_link = driver.has_any(&["KHR_parallel_shader_compile", "ARB_parallel_shader_compile"]);
        program_binaries = !WEB
            && !needs(Workaround::NoProgramCache)
            && (is_es3(kind) || driver.has_any(&["OES_get_program_binary", "ARB_get_program_binary"]))
            && get(glow::NUM_PROGRAM_BINARY_FORMATS) > 0;
    }
}

impl Abilities {
    pub fn new(kind: BackendKind, driver: &Driver, get: Answers, workarounds: Workarounds) -> BackendResult<Self> {
        let alignment = if is_v3(kind) { get(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(1) } else { 1 };
        if 256 % alignment != 0 {
            let why = format!("the driver aligns uniforms to {alignment} bytes, which is no divisor of 256");
            return Err(BackendError::Unsupported(why));
        }
        let anisotropic = driver.has_any(&["EXT_texture_filter_anisotropic", "ARB_texture_filter_anisotropic"]);
        Ok(Self {
            kind,
            detected: detect(kind, driver, get, workarounds),
            workarounds,
            coarse: Coarse::default(),
            uniform_alignment: alignment.max(16),
            anisotropy: if anisotropic { get(glow::MAX_TEXTURE_MAX_ANISOTROPY_EXT) } else { 1 },
            texture_size: get(glow::MAX_TEXTURE_SIZE).min(MAX_TEXTURE_SIZE),
            cube_size: get(glow::MAX_CUBE_MAP_TEXTURE_SIZE),
            volume_size: if is_v3(kind) || driver.has("OES_texture_3D") { get(glow::MAX_3D_TEXTURE_SIZE) } else { 0 },
            units: get(glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS).min(MAX_UNITS as u32),
            varying_rows: varying_rows(kind, get),
            attributes: get(glow::MAX_VERTEX_ATTRIBS).min(MAX_ATTRIBUTES as u32),
        })
    }

    #[inline(always)]
    pub fn needs(&self, workaround: Workaround) -> bool {
        self.workarounds.has(workaround)
    }
}

fn varying_rows(kind: BackendKind, get: Answers) -> u32 {
    if !is_desktop(kind) {
        return get(glow::MAX_VARYING_VECTORS);
    }
    let components = get(glow::MAX_VERTEX_OUTPUT_COMPONENTS).min(get(glow::MAX_FRAGMENT_INPUT_COMPONENTS));
    // The position takes one row.
    (components / 4).saturating_sub(1)
}
