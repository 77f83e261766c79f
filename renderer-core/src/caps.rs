//! What a device can do: natively, by emulation, or not at all.

use crate::workarounds::Workarounds;
use crate::{Adapter, BackendKind, Format, MAX_COLOR_TARGETS, Workaround};
use std::fmt;
use tercet_shader_types::{Budget, Profile, Target};

/// How a device provides something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Support {
    /// The API has it.
    Native,
    /// Tercet gives the same result another way. The text says how, and names any limit.
    Emulated(&'static str),
    /// Asking for it is an error.
    #[default]
    Absent,
}

impl Support {
    /// Whether it can be used.
    pub fn is_available(self) -> bool {
        self != Self::Absent
    }

    #[doc(hidden)]
    pub fn native_if(condition: bool) -> Self {
        if condition { Self::Native } else { Self::Absent }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Native => "native",
            Self::Emulated(_) => "emulated",
            Self::Absent => "absent",
        })
    }
}

/// How exactly a device's fragment stages compute with `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// In 32 bits, as WGSL defines.
    #[default]
    Full,
    /// In 16 bits: 11 significant ones, and values up to 65,504. Only after `DeviceDesc::half_precision`.
    Approximate,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Full => "full",
            Self::Approximate => "approximate",
        })
    }
}

macro_rules! features {
    ($($name:ident $what:literal $way_out:literal,)*) => {
        /// Something that not every device has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = $what] $name,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// What it is, in a few words.
            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$name => $what,)*
                }
            }

            /// What to do on a device without it.
            pub fn way_out(self) -> &'static str {
                match self {
                    $(Self::$name => $way_out,)*
                }
            }
        }
    };
}

features! {
    Instancing "instanced draws" "draw each instance by itself",
    VertexIndex "`vertex_index` and `instance_index`" "pass the index as an attribute",
    BaseVertex "a base vertex or first instance" "bind the stream at an offset",
    Index32 "32-bit indices" "split the mesh and use 16-bit indices",
    PrimitiveRestart "primitive restart in strips" "draw each strip by itself",
    IntegerAttributes "integer attributes" "use float attributes",
    FlatVaryings "flat varyings from the first vertex" "give all vertices of a triangle the same value",
    Immediates "`var<immediate>`" "use a uniform",
    Derivatives "`dpdx`, `dpdy` and `fwidth`" "work the slope out analytically",
    FragDepth "`frag_depth`" "set the depth in the vertex stage",
    ExplicitLevel "sampling at an explicit level" "bind the level as a texture of its own",
    VertexTextures "textures in the vertex stage" "pass the values as attributes",
    ArrayTextures "array textures" "use one texture per layer",
    VolumeTextures "3D textures" "use an atlas of slices",
    CubeArrays "cube array textures" "use one cube per layer",
    ComparisonSamplers "comparison samplers" "load the depth and compare it in the shader",
    Anisotropy "anisotropic filtering" "leave `anisotropy` at 1",
    NpotRepeat "repeat on sizes that are not powers of two" "clamp, or resize the texture",
    NpotMipmaps "mip levels on sizes that are not powers of two" "resize the texture, or use one level",
    LevelRanges "binding some of a texture's levels" "bind the whole texture",
    DrawToLevel "drawing to a level other than 0" "draw to a smaller texture",
    DrawToLayer "drawing to a layer of an array or 3D texture" "draw to a 2D texture",
    DepthCopies "copying depth textures" "draw the depth into a colour texture",
    MultipleTargets "several colour targets" "draw one pass per target",
    IndependentBlend "blending or write masks that differ between targets" "give all targets the same",
    MinMaxBlend "min and max blending" "blend in the shader, from a copy",
    DepthBiasClamp "a clamp on depth bias" "leave the clamp at 0",
    ReversedFloatDepth "a reversed depth test on `Depth32Float`" "use `Depth24`",
    ReversedFloatDepthSamplesAndBias "multisampling or a constant bias with reversed `Depth32Float`"
        "use `Depth24`, or one sample and only `slope_bias`",
    Multisampling "multisampling" "use one sample, or draw larger and scale down",
    ResolveToSlice "resolving to a level or layer other than 0" "resolve to a 2D texture, then copy",
    MultisampledTextures "loading from multisampled textures" "resolve the texture first",
    Compute "compute shaders" "do the work in a fragment pass",
    Storage "storage buffers and textures" "use uniforms or textures",
    Indirect "indirect draws and dispatches" "give the counts on the CPU",
    Timers "GPU timers" "time whole frames on the CPU",
    DebugLabels "labels and debug groups in tools" "they are ignored",
    MaskedTargets "an empty write mask on some of several targets" "draw the others in a pass of their own",
}

/// What a device can do with one texture format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormatCaps {
    /// Binding it to a shader.
    pub sample: Support,
    /// Linear filtering.
    pub filter: Support,
    /// Drawing to it.
    pub target: Support,
    /// Blending into it.
    pub blend: Support,
    /// Drawing to it with four samples per pixel, and resolving those if it is a float colour format.
    pub multisample: Support,
    /// Binding it as a storage texture.
    pub storage: Support,
    /// Binding it as a `read_write` storage texture.
    pub read_write_storage: Support,
    /// Copying it to another texture, and reading it back.
    pub copy: Support,
}

/// The largest things that a device takes. A limit that its API does not have is `u32::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The edge of a 2D texture.
    pub texture_size: u32,
    /// The edge of a cube.
    pub cube_size: u32,
    /// The edge of a 3D texture.
    pub volume_size: u32,
    /// Layers of an array texture.
    pub texture_layers: u32,
    /// Colour targets of a pass.
    pub color_targets: u32,
    /// Bytes of one sample of all the colour targets of a pass. As in WebGPU, `Rgba8Unorm` and `Rgba8Srgb` count as 8.
    pub color_bytes_per_sample: u32,
    /// A fragment stage's outputs have locations below this, those without a target included.
    pub color_locations: u32,
    /// Bytes of a buffer.
    pub buffer_size: u64,
    /// Bytes of one uniform block.
    pub uniform_size: u32,
    /// Uniform blocks in a pipeline's groups.
    pub uniform_blocks: u32,
    /// Bytes of one storage binding.
    pub storage_size: u32,
    /// Storage buffers that a pipeline's groups declare, whether or not it reads them.
    pub storage_buffers: u32,
    /// Storage textures, counted likewise.
    pub storage_textures: u32,
    /// Other textures, counted likewise.
    pub textures: u32,
    /// Samplers, counted likewise.
    pub samplers: u32,
    /// Read-only storage buffers that a render pipeline's groups declare. With 0, only its vertex stage may use none.
    pub vertex_storage_buffers: u32,
    /// The same for read-only storage textures.
    pub vertex_storage_textures: u32,
    /// Uniform blocks, storage buffers and vertex streams together, in one stage.
    pub stage_buffers: u32,
    /// Bytes from one vertex to the next.
    pub vertex_stride: u32,
    /// The value of an index, apart from the one that restarts a strip.
    pub index_value: u32,
    /// Numbers that leave a vertex stage or enter a fragment stage: four for each location, and the built-in values.
    pub varying_components: u32,
    /// Varyings of any size. A point's size counts as one, and so does each built-in input but the position.
    pub varyings: u32,
    /// A workgroup's size along each axis.
    pub workgroup_size: [u32; 3],
    /// Invocations in a workgroup.
    pub workgroup_invocations: u32,
    /// Bytes of `var<workgroup>`.
    pub workgroup_bytes: u32,
    /// What one shader may use. Uniform rows count on GLSL ES 100 only.
    pub shader: Budget,
}

/// Nothing is allowed, but the limits that only some APIs have do not bind.
impl Default for Limits {
    fn default() -> Self {
        Self {
            texture_size: 0,
            cube_size: 0,
            volume_size: 0,
            texture_layers: 0,
            color_targets: 0,
            color_bytes_per_sample: u32::MAX,
            color_locations: MAX_COLOR_TARGETS as u32,
            buffer_size: 0,
            uniform_size: 0,
            uniform_blocks: 0,
            storage_size: 0,
            storage_buffers: u32::MAX,
            storage_textures: u32::MAX,
            textures: u32::MAX,
            samplers: u32::MAX,
            vertex_storage_buffers: u32::MAX,
            vertex_storage_textures: u32::MAX,
            stage_buffers: u32::MAX,
            vertex_stride: 0,
            index_value: u32::MAX,
            varying_components: u32::MAX,
            varyings: u32::MAX,
            workgroup_size: [0; 3],
            workgroup_invocations: 0,
            workgroup_bytes: 0,
            shader: Budget::default(),
        }
    }
}

/// What a device can do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Caps {
    /// The backend and the GPU.
    pub adapter: Adapter,
    /// The largest things that it takes.
    pub limits: Limits,
    /// The profile that it is held to.
    pub profile: Option<Profile>,
    /// The languages that it takes shaders in. A pipeline uses the first that all its stages have code for.
    pub targets: Vec<Target>,
    features: [Support; Feature::ALL.len()],
    formats: [FormatCaps; Format::ALL.len()],
    workarounds: Workarounds,
    precision: Precision,
}

impl Caps {
    /// Capabilities with everything absent, for a backend to fill in.
    #[doc(hidden)]
    pub fn new(adapter: Adapter, mut limits: Limits) -> Self {
        // A scissor is recorded in 16 bits, and a texture's bytes are counted in 64.
        let Limits { texture_size, cube_size, volume_size, texture_layers, .. } = &mut limits;
        for edge in [texture_size, cube_size, volume_size, texture_layers] {
            *edge = (*edge).min(1 << 15);
        }
        Self {
            targets: vec![adapter.backend.target()],
            adapter,
            limits,
            profile: None,
            features: [Support::Absent; Feature::ALL.len()],
            formats: [FormatCaps::default(); Format::ALL.len()],
            workarounds: Workarounds::default(),
            precision: Precision::Full,
        }
    }

    #[doc(hidden)]
    pub fn set_workarounds(&mut self, workarounds: Workarounds) {
        self.workarounds = workarounds;
    }

    #[doc(hidden)]
    pub fn set_precision(&mut self, precision: Precision) {
        self.precision = precision;
    }

    #[doc(hidden)]
    pub fn set_feature(&mut self, feature: Feature, support: Support) {
        self.features[feature as usize] = support;
    }

    #[doc(hidden)]
    pub fn format_mut(&mut self, format: Format) -> &mut FormatCaps {
        &mut self.formats[format as usize]
    }

    /// The backend in use.
    pub fn backend(&self) -> BackendKind {
        self.adapter.backend
    }

    /// The board that the device is held to by its [`profile`](Self::profile), or else the one that it is.
    pub fn board(&self) -> Option<Profile> {
        self.profile.filter(|profile| profile.is_board()).or_else(|| self.adapter.board())
    }

    /// Whether fragment stages compute as WGSL defines, or approximately.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// How the device provides `feature`.
    #[inline]
    pub fn feature(&self, feature: Feature) -> Support {
        self.features[feature as usize]
    }

    /// Whether `feature` can be used, natively or not.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.feature(feature).is_available()
    }

    /// What the device can do with `format`.
    pub fn format(&self, format: Format) -> FormatCaps {
        self.formats[format as usize]
    }

    /// The driver workarounds in force.
    pub fn workarounds(&self) -> impl Iterator<Item = Workaround> {
        Workaround::ALL.iter().copied().filter(|&workaround| self.workarounds.has(workaround))
    }
}
