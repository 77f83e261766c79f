//! Contexts and window surfaces from EGL 1.4 or later.
//!
//! glutin is not used here: it can ask neither for a robust ES context nor for the surfaceless platform.

mod config;
mod context;
mod display;
mod glx;
#[cfg(all(feature = "kms", target_os = "linux"))]
pub(super) mod kms;
mod library;
mod surface;
mod wayland;
mod x11;

pub(super) use glx::GlxGuard;

use super::native::NativeContext;
use context::Context;
use std::rc::Rc;
use tercet_renderer_core::BackendKind;
use tercet_renderer_core::backend::{BackendResult, OpenOptions};

/// A context on the window's display, or without a window on each GPU.
pub(super) fn contexts(
    kind: BackendKind,
    options: &OpenOptions,
) -> impl Iterator<Item = BackendResult<Box<dyn NativeContext>>> {
    let displays = std::iter::once_with(|| display::open_all(options)).flatten();
    displays.map(move |display| {
        let context = Context::new(kind, display?, options.validation)?;
        Ok(Box::new(Rc::new(context)) as Box<dyn NativeContext>)
    })
}
