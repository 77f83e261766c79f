//! How vertex attributes and indices are stored.

use tercet_shader_types::Scalar;

/// How one number of an attribute is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Component {
    Uint8,
    Sint8,
    Unorm8,
    Snorm8,
    Uint16,
    Sint16,
    Unorm16,
    Snorm16,
    Float16,
    Float32,
    Uint32,
    Sint32,
}

impl Component {
    /// Its size in bytes.
    pub const fn size(self) -> u32 {
        match self {
            Self::Uint8 | Self::Sint8 | Self::Unorm8 | Self::Snorm8 => 1,
            Self::Uint16 | Self::Sint16 | Self::Unorm16 | Self::Snorm16 | Self::Float16 => 2,
            Self::Float32 | Self::Uint32 | Self::Sint32 => 4,
        }
    }

    /// The type that a shader reads it as.
    pub const fn scalar(self) -> Scalar {
        match self {
            Self::Uint8 | Self::Uint16 | Self::Uint32 => Scalar::U32,
            Self::Sint8 | Self::Sint16 | Self::Sint32 => Scalar::I32,
            _ => Scalar::F32,
        }
    }
}

macro_rules! vertex_formats {
    ($($name:ident: $component:ident $count:literal,)*) => {
        /// The format of a vertex attribute, named as in WebGPU.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum VertexFormat {
            $($name,)*
        }

        impl VertexFormat {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// How each number is stored, and how many there are.
            pub const fn components(self) -> (Component, u32) {
                match self {
                    $(Self::$name => (Component::$component, $count),)*
                }
            }
        }
    };
}

vertex_formats! {
    Uint8x2: Uint8 2, Uint8x4: Uint8 4,
    Sint8x2: Sint8 2, Sint8x4: Sint8 4,
    Unorm8x2: Unorm8 2, Unorm8x4: Unorm8 4,
    Snorm8x2: Snorm8 2, Snorm8x4: Snorm8 4,
    Uint16x2: Uint16 2, Uint16x4: Uint16 4,
    Sint16x2: Sint16 2, Sint16x4: Sint16 4,
    Unorm16x2: Unorm16 2, Unorm16x4: Unorm16 4,
    Snorm16x2: Snorm16 2, Snorm16x4: Snorm16 4,
    Float16x2: Float16 2, Float16x4: Float16 4,
    Float32: Float32 1, Float32x2: Float32 2, Float32x3: Float32 3, Float32x4: Float32 4,
    Uint32: Uint32 1, Uint32x2: Uint32 2, Uint32x3: Uint32 3, Uint32x4: Uint32 4,
    Sint32: Sint32 1, Sint32x2: Sint32 2, Sint32x3: Sint32 3, Sint32x4: Sint32 4,
}

impl VertexFormat {
    /// Its size in bytes.
    pub const fn size(self) -> u32 {
        self.components().0.size() * self.components().1
    }

    /// The format that holds a shader's scalar or vector unchanged.
    pub fn of(scalar: Scalar, count: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| {
            let (component, components) = format.components();
            component.size() == 4 && component.scalar() == scalar && components == count
        })
    }
}

/// Where one `@location` lies in a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexAttribute {
    /// The shader's `@location`.
    pub location: u32,
    /// How it is stored.
    pub format: VertexFormat,
    /// Bytes from the start of the vertex.
    pub offset: u32,
}

impl VertexAttribute {
    /// An attribute `offset` bytes into its vertex.
    pub const fn new(location: u32, format: VertexFormat, offset: u32) -> Self {
        Self { location, format, offset }
    }
}

/// The width of an index. In a strip the largest value restarts the strip; in a list it is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexFormat {
    /// 16 bits.
    U16,
    /// 32 bits.
    U32,
}

impl IndexFormat {
    /// Its size in bytes.
    pub const fn size(self) -> u32 {
        match self {
            Self::U16 => 2,
            Self::U32 => 4,
        }
    }
}
