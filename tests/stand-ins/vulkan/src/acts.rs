//! The ways in which the stand-in can differ from the real driver.

use std::sync::LazyLock;

/// The variable that names the acts, as in `Android,NoTransfer`.
pub const ACTS: &str = "TERCET_VULKAN_ACTS";

/// A way to differ from the real driver.
#[derive(Clone, Copy, Debug)]
pub enum Act {
    /// An attribute's offset, and a stage's resources, may be 2^32 - 1.
    Amd,
    /// The varying, uniform and storage limits of Android's 2022 baseline.
    Android,
    /// A fragment stage has four outputs and storage bindings in all, which is the least allowed.
    FewOutputs,
    /// Indices have 24 bits, as on the Raspberry Pi 4.
    SmallIndices,
    /// `VK_EXT_robustness2` comes without `robustBufferAccess2`, as on MoltenVK. Plain robust access then rounds each
    /// vertex stream down to whole strides.
    PlainRobustness,
    /// A surface's images can only be colour attachments.
    NoTransfer,
    /// A surface has only sRGB formats.
    SrgbOnly,
    /// A swapchain of the wrong size is never called suboptimal.
    NeverSuboptimal,
    /// A surface offers no format.
    NoFormats,
    /// A surface takes only pictures with the transform in `Controls`. The real window is the display, and as on Android
    /// the surface reports its size as the user sees it.
    Rotated,
    /// Transient images can have lazily allocated memory, as on a tiling GPU.
    LazyMemory,
}

impl Act {
    pub(crate) fn is_on(self) -> bool {
        static NAMES: LazyLock<String> = LazyLock::new(|| std::env::var(ACTS).unwrap_or_default());
        NAMES.split(',').any(|name| name == format!("{self:?}"))
    }
}
