//! Which GL this is. The answers are constants where the cargo features or the platform leave one choice, so that the
//! compiler drops the code for the others.

use tercet_renderer_core::BackendKind;

/// Whether this is WebGL, which has rules of its own.
pub(crate) const WEB: bool = cfg!(target_family = "wasm");
/// Whether the build has `gles2`.
pub(crate) const ES2: bool = cfg!(feature = "gles2");

/// ES 3.0 or GL 3.3.
#[inline(always)]
pub(super) fn is_v3(kind: BackendKind) -> bool {
    !ES2 || cfg!(feature = "v3") && kind != BackendKind::Gles2
}

#[inline(always)]
pub(super) fn is_desktop(kind: BackendKind) -> bool {
    !WEB && is_v3(kind) && kind == BackendKind::Gl3
}

#[inline(always)]
pub(super) fn is_es3(kind: BackendKind) -> bool {
    is_v3(kind) && !is_desktop(kind)
}
