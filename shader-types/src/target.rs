//! The languages that the compiler writes, and the device classes that a build can be held to.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! targets {
    ($($(#[$docs:meta])* $target:ident: $name:literal, $language:expr, base: $base:expr;)*) => {
        /// A language that the compiler writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Target {
            $($(#[$docs])* #[serde(rename = $name)] $target,)*
        }

        impl Target {
            /// Every target.
            pub const ALL: &[Self] = &[$(Self::$target,)*];

            /// The name used on the command line and in file names.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$target => $name,)*
                }
            }

            #[doc(hidden)]
            pub const fn language(self) -> Language {
                match self {
                    $(Self::$target => $language,)*
                }
            }

            /// An earlier dialect whose text is often the same, and is then stored only there.
            #[doc(hidden)]
            pub const fn base(self) -> Option<Self> {
                match self {
                    $(Self::$target => $base,)*
                }
            }
        }
    };
}

targets! {
    /// GLSL ES 1.00, within WebGL 1's rules.
    Glsl100: "glsl100", Language::Glsl { version: "#version 100" }, base: None;
    /// GLSL ES 3.00.
    Glsl300: "glsl300", Language::Glsl { version: "#version 300 es" }, base: None;
    /// Desktop GLSL 3.30.
    Glsl330: "glsl330", Language::Glsl { version: "#version 330 core" }, base: Some(Self::Glsl300);
    /// SPIR-V for Vulkan 1.1.
    Spirv: "spirv", Language::Spirv, base: None;
    /// WGSL, with imports and switches resolved.
    Wgsl: "wgsl", Language::Wgsl, base: None;
}

/// What targets can be dialects of. It decides which writer makes their code, and the form in which that is kept.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Glsl {
        /// The first line of every stage.
        version: &'static str,
    },
    Spirv,
    Wgsl,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A class of devices whose limits a build or a device can be held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Profile {
    /// What OpenGL ES 2.0 guarantees.
    Es2Min,
    /// What nearly all ES 2 devices have.
    Es2,
    /// What OpenGL ES 3.0 guarantees.
    Es3,
    /// Broadcom's VideoCore IV under Mesa: the Raspberry Pi 0 to 3.
    #[serde(rename = "videocore4")]
    VideoCore4,
    /// Vivante's GC2000 under Mesa, as in the i.MX6.
    Gc2000,
    /// Arm's Mali-400 and Mali-450 under Mesa, whose fragment stage has 16-bit floats.
    Mali400,
}

/// How much one shader may use. A row is one `vec4`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// Uniform rows of the fragment stage.
    pub fragment_rows: u32,
    /// Uniform rows of the vertex stage.
    pub vertex_rows: u32,
    /// Rows passed between the stages.
    pub varying_rows: u32,
    /// Texture and sampler pairs of the fragment stage.
    pub fragment_units: u32,
    /// Texture and sampler pairs of the vertex stage.
    pub vertex_units: u32,
    /// Vertex attributes.
    pub attributes: u32,
}

impl Profile {
    /// Every profile: the API's classes, smallest first, and then the boards.
    pub const ALL: &[Self] = &[Self::Es2Min, Self::Es2, Self::Es3, Self::VideoCore4, Self::Gc2000, Self::Mali400];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Es2Min => "es2-min",
            Self::Es2 => "es2",
            Self::Es3 => "es3",
            Self::VideoCore4 => "videocore4",
            Self::Gc2000 => "gc2000",
            Self::Mali400 => "mali400",
        }
    }

    /// The language that devices of this class run.
    pub fn target(self) -> Target {
        match self {
            Self::Es2Min | Self::Es2 | Self::VideoCore4 | Self::Gc2000 | Self::Mali400 => Target::Glsl100,
            Self::Es3 => Target::Glsl300,
        }
    }

    /// Whether it is one GPU, whose compiler is estimated, rather than a class of the API.
    pub fn is_board(self) -> bool {
        matches!(self, Self::VideoCore4 | Self::Gc2000 | Self::Mali400)
    }

    #[doc(hidden)]
    pub fn color_targets(self) -> u32 {
        if matches!(self, Self::Es3 | Self::Gc2000) { 4 } else { 1 }
    }

    /// The limits of this class.
    pub fn budget(self) -> Budget {
        let (fragment_rows, vertex_rows, varying_rows, fragment_units, vertex_units, attributes) = match self {
            Self::Es2Min => (16, 128, 8, 8, 0, 8),
            Self::Es2 => (64, 128, 8, 8, 0, 8),
            Self::Es3 => (224, 256, 15, 16, 16, 16),
            Self::VideoCore4 => (4095, 4088, 8, 16, 16, 8),
            Self::Gc2000 => (64, 168, 11, 8, 4, 16),
            Self::Mali400 => (2048, 296, 8, 16, 0, 16),
        };
        Budget { fragment_rows, vertex_rows, varying_rows, fragment_units, vertex_units, attributes }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
