//! What the window calls a backend. In a browser a visitor knows WebGL and WebGPU, and not Tercet's names for them.

use anyhow::Error;
use tercet::{BACKENDS, BackendKind, OpenError};

/// Its name on a button or in a message.
pub fn api_name(backend: BackendKind) -> &'static str {
    match backend {
        _ if !cfg!(target_family = "wasm") => backend.name(),
        BackendKind::Gles2 => "WebGL 1",
        BackendKind::Gles3 => "WebGL 2",
        BackendKind::Wgpu => "WebGPU",
        _ => backend.name(),
    }
}

/// The error with all its causes, in those names.
pub fn explain(error: &Error) -> String {
    if let Some(OpenError::NoneWorks(tried)) = error.downcast_ref() {
        let lines = tried.iter().map(|(backend, why)| format!("{} is not available: {why}", api_name(*backend)));
        return lines.collect::<Vec<_>>().join("\n");
    }
    let text = format!("{error:#}");
    // Any other error may quote the user.
    if !error.is::<tercet::Error>() {
        return text;
    }
    BACKENDS.iter().fold(text, |text, &backend| text.replace(backend.name(), api_name(backend)))
}
