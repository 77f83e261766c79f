//! The backends that a system need not have. One of these that does not open is skipped, and any other fails.

use tercet::BackendKind::{self, Gl3, Gles2, Gles3, Vulkan};

/// The note for a backend that did not open, if this system is not expected to have it.
pub(crate) fn skipped(backend: BackendKind) -> Option<String> {
    Some(format!("{backend} is skipped: {}", why_absent(backend, std::env::consts::OS)?))
}

fn why_absent(backend: BackendKind, system: &str) -> Option<&'static str> {
    match (system, backend) {
        ("macos", Gles2 | Gles3) => Some("macOS has no OpenGL ES"),
        ("macos" | "ios", Vulkan) => Some("Apple's systems have no Vulkan of their own"),
        ("windows", Gles2 | Gles3 | Gl3) => {
            Some("Windows has OpenGL only with a GPU's driver and a desktop, or with ANGLE")
        }
        ("android" | "ios", Gl3) => Some("phones have no desktop OpenGL"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_system_cannot_have_is_skipped() {
        let skipped = |system| BackendKind::ALL.iter().filter(move |&&backend| why_absent(backend, system).is_some());
        let names = |system| skipped(system).map(|backend| backend.name()).collect::<Vec<_>>().join(" ");
        assert_eq!(["linux", "macos", "windows"].map(names), ["", "gles2 gles3 vulkan", "gles2 gles3 gl3"]);
    }
}
