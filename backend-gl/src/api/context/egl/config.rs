//! Chooses the EGL config for a window, or for no window, and the one with depth for passes that draw straight into it.

use super::display::Display;
use super::library::attribute_list;
use super::x11::{self, Visual};
use crate::api::context::native::raw_display;
use glutin_egl_sys::egl::{self, types::EGLConfig};
use raw_window_handle::RawWindowHandle;
use tercet_renderer_core::BackendKind;
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// The plainest config that can draw `kind` to the window. It needs only colour.
pub(super) fn choose(
    display: &Display,
    kind: BackendKind,
    window: Option<RawWindowHandle>,
) -> BackendResult<EGLConfig> {
    let visual = match display.window.as_deref().zip(window) {
        Some((first_window, window)) => x11::visual(raw_display(first_window)?, window)?,
        None => None,
    };
    #[cfg(all(feature = "kms", target_os = "linux"))]
    let visual = visual.or_else(|| super::kms::visual(display.window.as_deref()?));
    let get = |config, name| attribute(display, config, name);
    let color_bits = |config| get(config, egl::RED_SIZE) + get(config, egl::GREEN_SIZE) + get(config, egl::BLUE_SIZE);
    let fits = |&config: &EGLConfig| match visual {
        Some(Visual { depth, .. }) => {
            depth == color_bits(config) || depth == color_bits(config) + get(config, egl::ALPHA_SIZE)
        }
        None => true,
    };
    // A context that shows no window may need a pbuffer to be current.
    let wants_pbuffer = window.is_none() || !display.has("EGL_KHR_surfaceless_context");
    let plainness = |&config: &EGLConfig| {
        let lacks_pbuffer = wants_pbuffer && get(config, egl::SURFACE_TYPE) & egl::PBUFFER_BIT == 0;
        let is_other_visual = visual.is_some_and(|visual| visual.id != get(config, egl::NATIVE_VISUAL_ID));
        let extras = [egl::SAMPLES, egl::ALPHA_SIZE, egl::DEPTH_SIZE].map(|name| get(config, name));
        (lacks_pbuffer, is_other_visual, color_bits(config).abs_diff(24), extras)
    };
    let api = match kind {
        BackendKind::Gl3 => egl::OPENGL_BIT,
        BackendKind::Gles3 if display.takes_context_attributes() => egl::OPENGL_ES3_BIT,
        _ => egl::OPENGL_ES2_BIT,
    };
    let best = all(display, api, window.is_some())?.into_iter().filter(fits).min_by_key(plainness);
    best.ok_or_else(|| match visual {
        Some(Visual { depth, .. }) => {
            BackendError::Unsupported(format!("the driver has no {kind} for a window of depth {depth}"))
        }
        None => BackendError::Driver(format!("the driver has no {kind}")),
    })
}

/// One for the same window as `config`, with just so many bits of depth, and stencil if it is wanted.
///
/// None unless its colour is like an opaque RGBA8 texture's: fewer bits would blend more coarsely, and alpha would show.
pub(super) fn with_depth(
    display: &Display,
    config: EGLConfig,
    depth_bits: u32,
    has_stencil: bool,
) -> BackendResult<Option<EGLConfig>> {
    let get = |config, name| attribute(display, config, name);
    // A window with alpha may be given a config of another visual, which has twins without.
    if get(config, egl::ALPHA_SIZE) != 0 {
        return Ok(None);
    }
    let wanted = [
        (egl::RED_SIZE, 8),
        (egl::GREEN_SIZE, 8),
        (egl::BLUE_SIZE, 8),
        (egl::ALPHA_SIZE, 0),
        (egl::SAMPLES, 0),
        (egl::DEPTH_SIZE, depth_bits),
        (egl::NATIVE_VISUAL_ID, get(config, egl::NATIVE_VISUAL_ID)),
    ];
    let fits = |&other: &EGLConfig| {
        let lacks_stencil = has_stencil && get(other, egl::STENCIL_SIZE) != 8;
        !lacks_stencil && wanted.iter().all(|&(name, value)| get(other, name) == value)
    };
    let mut configs = vec![config];
    // Any other context takes only its own config.
    if display.has("EGL_KHR_no_config_context") {
        configs.extend(all(display, get(config, egl::RENDERABLE_TYPE), true)?);
    }
    Ok(configs.into_iter().filter(fits).min_by_key(|&other| get(other, egl::STENCIL_SIZE)))
}

fn attribute(display: &Display, config: EGLConfig, name: u32) -> u32 {
    let mut value = 0;
    // SAFETY: the config is this display's, and one number is written.
    unsafe { display.egl.GetConfigAttrib(display.raw, config, name as i32, &mut value) };
    value as u32
}

/// `api` has a bit for each API that they must draw.
fn all(display: &Display, api: u32, for_window: bool) -> BackendResult<Vec<EGLConfig>> {
    let surfaces = if for_window { egl::WINDOW_BIT } else { 0 };
    let wanted = attribute_list(&[[egl::RENDERABLE_TYPE, api], [egl::SURFACE_TYPE, surfaces]]);
    let (egl, mut count) = (display.egl, 0);
    // SAFETY: the first call only counts, and the second writes no more than that many.
    let mut configs = unsafe {
        let counted = egl.ChooseConfig(display.raw, wanted.as_ptr(), std::ptr::null_mut(), 0, &mut count);
        egl.succeeded("eglChooseConfig", counted)?;
        let mut configs = vec![std::ptr::null(); count.max(0) as usize];
        egl.ChooseConfig(display.raw, wanted.as_ptr(), configs.as_mut_ptr(), count, &mut count);
        configs
    };
    configs.truncate(count.max(0) as usize);
    Ok(configs)
}
