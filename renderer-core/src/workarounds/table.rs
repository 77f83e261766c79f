//! Every driver workaround that is decided when a device opens.
//!
//! "Chromium 214" is that entry of Chromium's `gpu/config/gpu_driver_bug_list.json`. ANGLE's names are those of its
//! GL features, in `src/libANGLE/renderer/gl/renderergl_utils.cpp`.

use super::Row;
use crate::BackendKind::{self, Gl3, Gles2, Gles3, Vulkan, Wgpu};

const GL: &[BackendKind] = &[Gles2, Gles3, Gl3];
const GL_3: &[BackendKind] = &[Gles3, Gl3];
const ON_VULKAN: &[BackendKind] = &[Wgpu, Vulkan];

macro_rules! workarounds {
    ($($variant:ident $row:tt)*) => {
        /// Something that Tercet does differently because of a driver's fault. See [`Caps::workarounds`].
        ///
        /// [`Caps::workarounds`]: crate::Caps::workarounds
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Workaround {
            $(#[doc(hidden)] $variant,)*
        }

        impl Workaround {
            /// Every workaround.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(super) fn row(self) -> Row {
                match self {
                    $(Self::$variant => Row $row,)*
                }
            }
        }
    };
}

workarounds! {
    ResetScissorForWindow {
        name: "reset_scissor_for_window",
        backends: GL,
        drivers: "Adreno 3xx forgets the scissor when the window's framebuffer is bound",
        change: "the scissor is set again whenever it is bound",
        source: "Chromium 214",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 3"]),
    }
    NoMultisampling {
        name: "no_multisampling",
        backends: GL_3,
        drivers: "Adreno 3xx draws wrongly to multisampled targets",
        change: "`Feature::Multisampling` is absent",
        source: "Chromium 214",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 3"]),
    }
    UnbindBeforeSwitching {
        name: "unbind_before_switching",
        backends: GL,
        drivers: "PowerVR, Vivante and NVIDIA on Windows go wrong when a context is switched with a framebuffer bound",
        change: "none is left bound between calls, or before a present",
        source: "Chromium 21 and 22; ANGLE `unbindFBOBeforeSwitchingContext`",
        applies: |driver| {
            driver.is_proprietary(&["PowerVR", "Vivante"])
                || driver.os == "windows" && driver.is_proprietary(&["NVIDIA", "GeForce", "Quadro"])
        },
    }
    NoProgramCache {
        name: "no_program_cache",
        backends: GL,
        drivers: "Adreno 3xx to 5xx and Vivante crash or draw wrongly with program binaries",
        change: "`DeviceDesc::cache` keeps no programs",
        source: "Chromium 126, 218 and 251",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 3", "Adreno (TM) 4", "Adreno (TM) 5", "Vivante"]),
    }
    NoDepthTextures {
        name: "no_depth_textures",
        backends: &[Gles2],
        drivers: "Adreno 2xx has faulty depth textures",
        change: "depth is drawn to renderbuffers, and cannot be sampled",
        source: "Chromium 19",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 2", "Adreno 2"]),
    }
    NoDerivatives {
        name: "no_derivatives",
        backends: &[Gles2],
        drivers: "Vivante on Android has faulty derivatives",
        change: "`Feature::Derivatives` is absent, and emulated filtering finds its level without them",
        source: "Chromium 71",
        applies: |driver| driver.os == "android" && driver.is_proprietary(&["Vivante"]),
    }
    ClearByDrawing {
        name: "clear_by_drawing",
        backends: GL,
        drivers: "on Android, `glClear` fails on PowerVR SGX, and hangs or crashes on Mali-T7xx",
        change: "a draw takes its place",
        source: "Chromium 95, 182 and 271",
        applies: |driver| driver.os == "android" && driver.is_proprietary(&["PowerVR SGX", "Mali-T7"]),
    }
    NoInvalidation {
        name: "no_invalidation",
        backends: &[Gles3],
        drivers: "Adreno 4xx drops draws after a framebuffer is invalidated",
        change: "discarded targets are stored",
        source: "Chromium 103",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 4"]),
    }
    UnbindBeforeDeleting {
        name: "unbind_before_deleting",
        backends: GL,
        drivers: "Adreno 4xx loses the attachments' contents when a bound framebuffer is deleted",
        change: "it is unbound first",
        source: "Chromium 102",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 4"]),
    }
    NoUnsizedSrgb {
        name: "no_unsized_srgb",
        backends: &[Gles2],
        drivers: "Adreno reads `EXT_sRGB` textures back wrongly",
        change: "shaders decode and encode sRGB",
        source: "Chromium 140; ANGLE `unsizedSRGBReadPixelsDoesntTransform`",
        applies: |driver| driver.is_proprietary(&["Adreno"]),
    }
    NoTimers {
        name: "no_timers",
        backends: GL,
        drivers: "timer queries fail, block or crash on Adreno 3xx to 5xx, NVIDIA on Android, and VMware",
        change: "`Feature::Timers` is absent",
        source: "Chromium 112, 113, 115, 240 and 265",
        applies: |driver| {
            driver.is_proprietary(&["Adreno (TM) 3", "Adreno (TM) 4", "Adreno (TM) 5"])
                || driver.os == "android" && driver.is_proprietary(&["NVIDIA"])
                || driver.name_contains("SVGA3D")
        },
    }
    AlwaysWriteColor {
        name: "always_write_color",
        backends: GL,
        drivers: "Adreno 3xx and 42x lose the context when a fragment shader writes no colour",
        change: "a pipeline that writes no colour writes black, which no target takes",
        source: "ANGLE `initFragmentOutputVariables`",
        applies: |driver| driver.is_proprietary(&["Adreno (TM) 3", "Adreno (TM) 42"]),
    }
    NoTextureStorage {
        name: "no_texture_storage",
        backends: GL_3,
        drivers: "PowerVR reads out of bounds when an immutable texture's base level rises",
        change: "textures are mutable",
        source: "ANGLE `recreateImmutableTextureOnBaseLevelIncrease`",
        applies: |driver| driver.is_proprietary(&["PowerVR"]),
    }
    NoBaseVertex {
        name: "no_base_vertex",
        backends: GL_3,
        drivers: "AMD on macOS leaves the base vertex out of `gl_VertexID`",
        change: "attribute pointers are moved instead",
        source: "ANGLE `vertexIDDoesNotIncludeBaseVertex`",
        applies: |driver| driver.os == "macos" && driver.is_proprietary(&["AMD", "ATI "]),
    }
    FlushOnFramebufferChange {
        name: "flush_on_framebuffer_change",
        backends: GL,
        drivers: "Intel on macOS crashes when the framebuffer changes without a flush",
        change: "each change flushes",
        source: "Chromium 245",
        applies: |driver| driver.os == "macos" && driver.is_proprietary(&["Intel"]),
    }
    UploadInChunks {
        name: "upload_in_chunks",
        backends: GL,
        drivers: "macOS hangs or crashes on large uploads of texels",
        change: "each upload is under 120 KiB, or one row",
        source: "ANGLE `uploadTextureDataInChunks`",
        applies: |driver| driver.os == "macos",
    }
    NoFastMath {
        name: "no_fast_math",
        backends: GL,
        drivers: "NVIDIA 580 loses `k` from `a * k + b * k` on vectors, if the first component of the sum is not used",
        change: "each stage starts with `#pragma optionNV(fastmath off)`",
        source: "the probe `common_factors`",
        applies: |driver| driver.is_proprietary(&["NVIDIA", "GeForce", "Quadro"]),
    }
    ProvePrograms {
        name: "prove_programs",
        backends: &[Gles2],
        drivers: "Mesa's vc4, etnaviv and lima link a program that is too large, and skip its draws with no error",
        change: "each new program draws one pixel, and is refused if that does not arrive",
        source: "Mesa, `vc4_draw_vbo`, `etna_draw_vbo` and `lima_draw_vbo`",
        applies: |driver| driver.is_mesa(&["VC4 V3D", "Vivante", "Mali400", "Mali450"]),
    }
    NoGpu {
        name: "no_gpu",
        backends: &[Gles2],
        drivers: "Mesa's vc4, etnaviv, lima and Adreno 2xx, if found to draw nothing at all, as under drm-shim",
        change: "the probes count as passed, and nothing is awaited from the GPU",
        source: "Mesa, `src/drm-shim`",
        applies: |driver| driver.is_mesa(&["VC4 V3D", "Vivante", "Mali400", "Mali450", "FD2"]),
    }
    No32BitIndices {
        name: "no_32_bit_indices",
        backends: &[Gles2],
        drivers: "Mesa's vc4 lists `OES_element_index_uint`, and cuts each index to 16 bits",
        change: "32-bit indices are emulated",
        source: "Mesa, `vc4_get_shadow_index_buffer`",
        applies: |driver| driver.is_mesa(&["VC4 V3D"]),
    }
    NoFragDepth {
        name: "no_frag_depth",
        backends: &[Gles2],
        drivers: "Mesa on Adreno 2xx lists `EXT_frag_depth`, and cannot compile a shader that writes the depth",
        change: "`Feature::FragDepth` is absent",
        source: "Mesa, `ir2_optimize_nir`",
        applies: |driver| driver.is_mesa(&["FD2"]),
    }
    NoNpot {
        name: "no_npot",
        backends: &[Gles2],
        drivers: "Mesa on Vivante GC400 lists `OES_texture_npot`, and clamps such textures whatever the sampler says",
        change: "shaders repeat them, and choose their levels",
        source: "Mesa, `etnaviv_texture_state.c`",
        applies: |driver| driver.is_mesa(&["Vivante GC400 "]),
    }
    DrawSrgbBlits {
        name: "draw_srgb_blits",
        backends: &[Gl3],
        drivers: "any driver whose blits are found not to decode sRGB, which before OpenGL 4.4 they need not",
        change: "sRGB mip levels and resolves are drawn, and copies convert nothing",
        source: "Chromium 192 and 193; OpenGL 4.4, section 18.3.1",
        applies: |_| false,
    }
    ColorWithDepth {
        name: "color_with_depth",
        backends: GL,
        drivers: "any driver that is found to refuse a framebuffer with depth alone",
        change: "an unused colour target is added",
        source: "OpenGL ES 2.0, section 4.4.5, `FRAMEBUFFER_UNSUPPORTED`",
        applies: |_| false,
    }
    PositionInVarying {
        name: "position_in_varying",
        backends: &[Gles2],
        drivers: "any driver whose `gl_FragCoord` is found to be no better than `mediump`",
        change: "a varying carries `@builtin(position)`",
        source: "OpenGL ES Shading Language 1.00, section 7.2",
        applies: |_| false,
    }
    No16BitWindows {
        name: "no_16_bit_windows",
        backends: &[Vulkan],
        drivers: "lavapipe shows nothing in an X11 window of 16 bits, and reports success",
        change: "such a window is refused",
        source: "Mesa, `x11_present_to_x11_sw`",
        applies: |driver| driver.name_contains("llvmpipe"),
    }
    NoDeepWindows {
        name: "no_deep_windows",
        backends: ON_VULKAN,
        drivers: "lavapipe before Mesa 24.1 shows nothing in an X11 window of 30 or 32 bits, and reports success",
        change: "such a window is refused",
        source: "Mesa, `x11_present_to_x11_sw`",
        applies: |driver| driver.name_contains("llvmpipe") && driver.is_mesa_before(24, 1),
    }
    OpaqueUniformOffsets {
        name: "opaque_uniform_offsets",
        backends: ON_VULKAN,
        drivers: "lavapipe before Mesa 23.1 crashes on a branch that depends on the fourth uniform block or a later one",
        change: "a pipeline with four or more reads them at offsets that are known only at run time",
        source: "Mesa, `lvp_inline_uniforms.c`",
        applies: |driver| driver.name_contains("llvmpipe") && driver.is_mesa_before(23, 1),
    }
    NoResolveToSlice {
        name: "no_resolve_to_slice",
        backends: ON_VULKAN,
        drivers: "lavapipe resolves to the first level and layer, whichever is asked for",
        change: "`Feature::ResolveToSlice` is absent",
        source: "Mesa, `lvp_execute.c`",
        applies: |driver| driver.name_contains("llvmpipe"),
    }
}
