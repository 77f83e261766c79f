//! The backends, and the GPUs that they find.

use std::fmt;
use tercet_shader_types::{Profile, Target};

/// A graphics API that Tercet can draw with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// OpenGL ES 2.0, or WebGL 1.
    Gles2,
    /// OpenGL ES 3.0, or WebGL 2.
    Gles3,
    /// Desktop OpenGL 3.3 core.
    Gl3,
    /// Whatever wgpu picks: Vulkan, Metal, Direct3D 12 or WebGPU.
    Wgpu,
    /// Vulkan 1.1 or later.
    Vulkan,
    /// No driver, for testing a program's own logic. It is in every build, and opens only when
    /// `DeviceDesc::backend` names it.
    ///
    /// Calls are validated and counted as on any backend, and then dropped: nothing is stored, drawn, shown or timed,
    /// and reading back is refused. It has every [`Feature`](crate::Feature) and WebGPU's default limits, unless a
    /// profile lowers them.
    Null,
}

/// A name that is no backend's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no backend `{0}`; the backends are gles2, gles3, gl3, wgpu and vulkan")]
pub struct UnknownBackend(String);

impl BackendKind {
    /// Every backend that draws, oldest API first, whether or not this program was built with it.
    pub const ALL: &[Self] = &[Self::Gles2, Self::Gles3, Self::Gl3, Self::Wgpu, Self::Vulkan];

    /// Its name. For those of [`ALL`](Self::ALL), the command line, `TERCET_BACKEND` and cargo features use it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gles2 => "gles2",
            Self::Gles3 => "gles3",
            Self::Gl3 => "gl3",
            Self::Wgpu => "wgpu",
            Self::Vulkan => "vulkan",
            Self::Null => "null",
        }
    }

    /// The language that all its devices take shaders in. [`Caps::targets`](crate::Caps::targets) has one device's.
    pub fn target(self) -> Target {
        self.targets()[self.targets().len() - 1]
    }

    /// Every target that some device of it takes, ending with the one that all do.
    #[doc(hidden)]
    pub const fn targets(self) -> &'static [Target] {
        match self {
            Self::Gles2 => &[Target::Glsl100],
            Self::Gles3 => &[Target::Glsl300],
            Self::Gl3 => &[Target::Glsl330],
            // The null backend runs no code. WGSL's asks nothing of a program beyond WebGPU's own rules.
            Self::Wgpu | Self::Null => &[Target::Wgsl],
            Self::Vulkan => &[Target::Spirv],
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl std::str::FromStr for BackendKind {
    type Err = UnknownBackend;
    fn from_str(name: &str) -> Result<Self, UnknownBackend> {
        let found = Self::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim()));
        found.copied().ok_or_else(|| UnknownBackend(name.to_owned()))
    }
}

/// A GPU, or a software renderer, as one backend sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// The backend that found it.
    pub backend: BackendKind,
    /// The driver's name for it.
    pub name: String,
    /// The API and driver versions.
    pub driver: String,
    /// What sort of device it is.
    pub kind: AdapterKind,
}

impl Adapter {
    #[doc(hidden)]
    pub fn new(backend: BackendKind, name: String, driver: String, kind: AdapterKind) -> Self {
        Self { backend, name, driver, kind }
    }

    /// The profile of the board whose GPU this is, by the driver's name for it.
    #[doc(hidden)]
    pub fn board(&self) -> Option<Profile> {
        const BOARDS: [(&str, Profile); 4] = [
            ("VC4 V3D", Profile::VideoCore4),
            ("Vivante GC2000", Profile::Gc2000),
            ("Mali400", Profile::Mali400),
            ("Mali450", Profile::Mali400),
        ];
        BOARDS.into_iter().find_map(|(name, profile)| self.name.contains(name).then_some(profile))
    }
}

/// What sort of device an adapter is, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// The driver does not say.
    Unknown,
    /// The CPU.
    Software,
}
