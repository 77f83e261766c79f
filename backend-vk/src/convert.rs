//! The core's names as Vulkan's, and Vulkan's errors as the core's.

use ash::vk;
use gpu_allocator::AllocationError;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{
    BlendFactor, BlendOp, Color, Compare, Cull, Filter, Format, IndexFormat, Rect, StencilOp, Topology, VertexFormat,
    Viewport, Winding, Wrap,
};
use tercet_shader_types::{Dimension, Scalar, Stage};

pub fn error(error: vk::Result) -> BackendError {
    match error {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => BackendError::OutOfMemory,
        vk::Result::ERROR_DEVICE_LOST => BackendError::DeviceLost,
        vk::Result::ERROR_SURFACE_LOST_KHR => BackendError::SurfaceLost,
        other => BackendError::Driver(format!("{other} ({other:?})")),
    }
}

pub trait OrBackend<T> {
    fn or_backend(self) -> BackendResult<T>;
}

impl<T> OrBackend<T> for Result<T, vk::Result> {
    fn or_backend(self) -> BackendResult<T> {
        self.map_err(error)
    }
}

impl<T> OrBackend<T> for Result<T, AllocationError> {
    fn or_backend(self) -> BackendResult<T> {
        self.map_err(|error| match error {
            AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => BackendError::OutOfMemory,
            other => BackendError::Driver(other.to_string()),
        })
    }
}

/// A function from one of the core's enums to one of Vulkan's. `else` is for those that may grow.
macro_rules! table {
    ($name:ident($from:ident) -> $to:ident { $($ours:ident $theirs:ident,)* } $(else $otherwise:ident)?) => {
        #[inline]
        pub fn $name(value: $from) -> vk::$to {
            match value {
                $($from::$ours => vk::$to::$theirs,)*
                $(_ => vk::$to::$otherwise,)?
            }
        }
    };
}

table! { format(Format) -> Format {
    R8Unorm R8_UNORM, Rg8Unorm R8G8_UNORM, Rgba8Unorm R8G8B8A8_UNORM, Rgba8Srgb R8G8B8A8_SRGB,
    R16Float R16_SFLOAT, Rg16Float R16G16_SFLOAT, Rgba16Float R16G16B16A16_SFLOAT,
    R32Float R32_SFLOAT, Rg32Float R32G32_SFLOAT, Rgba32Float R32G32B32A32_SFLOAT,
    R8Uint R8_UINT, Rgba8Uint R8G8B8A8_UINT, Rgba8Sint R8G8B8A8_SINT,
    R16Uint R16_UINT, Rgba16Uint R16G16B16A16_UINT,
    R32Uint R32_UINT, R32Sint R32_SINT, Rg32Uint R32G32_UINT,
    Rgba32Uint R32G32B32A32_UINT, Rgba32Sint R32G32B32A32_SINT,
    Depth16 D16_UNORM, Depth24 X8_D24_UNORM_PACK32, Depth32Float D32_SFLOAT, Depth24Stencil8 D24_UNORM_S8_UINT,
    Bc1Unorm BC1_RGBA_UNORM_BLOCK, Bc1Srgb BC1_RGBA_SRGB_BLOCK, Bc3Unorm BC3_UNORM_BLOCK, Bc3Srgb BC3_SRGB_BLOCK,
    Bc4Unorm BC4_UNORM_BLOCK, Bc5Unorm BC5_UNORM_BLOCK, Bc7Unorm BC7_UNORM_BLOCK, Bc7Srgb BC7_SRGB_BLOCK,
    Etc2Rgb8Unorm ETC2_R8G8B8_UNORM_BLOCK, Etc2Rgb8Srgb ETC2_R8G8B8_SRGB_BLOCK,
    Etc2Rgba8Unorm ETC2_R8G8B8A8_UNORM_BLOCK, Etc2Rgba8Srgb ETC2_R8G8B8A8_SRGB_BLOCK,
    Astc4x4Unorm ASTC_4X4_UNORM_BLOCK, Astc4x4Srgb ASTC_4X4_SRGB_BLOCK,
    Astc6x6Unorm ASTC_6X6_UNORM_BLOCK, Astc6x6Srgb ASTC_6X6_SRGB_BLOCK,
    Astc8x8Unorm ASTC_8X8_UNORM_BLOCK, Astc8x8Srgb ASTC_8X8_SRGB_BLOCK,
    Etc1Rgb8Unorm ETC2_R8G8B8_UNORM_BLOCK, Rgb565Unorm R5G6B5_UNORM_PACK16, Rgba4444Unorm R4G4B4A4_UNORM_PACK16,
} else UNDEFINED }

table! { vertex_format(VertexFormat) -> Format {
    Uint8x2 R8G8_UINT, Uint8x4 R8G8B8A8_UINT, Sint8x2 R8G8_SINT, Sint8x4 R8G8B8A8_SINT,
    Unorm8x2 R8G8_UNORM, Unorm8x4 R8G8B8A8_UNORM, Snorm8x2 R8G8_SNORM, Snorm8x4 R8G8B8A8_SNORM,
    Uint16x2 R16G16_UINT, Uint16x4 R16G16B16A16_UINT, Sint16x2 R16G16_SINT, Sint16x4 R16G16B16A16_SINT,
    Unorm16x2 R16G16_UNORM, Unorm16x4 R16G16B16A16_UNORM, Snorm16x2 R16G16_SNORM, Snorm16x4 R16G16B16A16_SNORM,
    Float16x2 R16G16_SFLOAT, Float16x4 R16G16B16A16_SFLOAT,
    Float32 R32_SFLOAT, Float32x2 R32G32_SFLOAT, Float32x3 R32G32B32_SFLOAT, Float32x4 R32G32B32A32_SFLOAT,
    Uint32 R32_UINT, Uint32x2 R32G32_UINT, Uint32x3 R32G32B32_UINT, Uint32x4 R32G32B32A32_UINT,
    Sint32 R32_SINT, Sint32x2 R32G32_SINT, Sint32x3 R32G32B32_SINT, Sint32x4 R32G32B32A32_SINT,
} else UNDEFINED }

table! { image_type(Dimension) -> ImageType {
    D1 TYPE_1D, D2 TYPE_2D, D2Array TYPE_2D, D3 TYPE_3D, Cube TYPE_2D, CubeArray TYPE_2D,
} }

table! { view_type(Dimension) -> ImageViewType {
    D1 TYPE_1D, D2 TYPE_2D, D2Array TYPE_2D_ARRAY, D3 TYPE_3D, Cube CUBE, CubeArray CUBE_ARRAY,
} }

table! { compare(Compare) -> CompareOp {
    Never NEVER, Less LESS, Equal EQUAL, LessEqual LESS_OR_EQUAL,
    Greater GREATER, NotEqual NOT_EQUAL, GreaterEqual GREATER_OR_EQUAL, Always ALWAYS,
} }

table! { stencil_op(StencilOp) -> StencilOp {
    Keep KEEP, Zero ZERO, Replace REPLACE, Invert INVERT,
    IncrementClamp INCREMENT_AND_CLAMP, DecrementClamp DECREMENT_AND_CLAMP,
    IncrementWrap INCREMENT_AND_WRAP, DecrementWrap DECREMENT_AND_WRAP,
} }

table! { blend_factor(BlendFactor) -> BlendFactor {
    Zero ZERO, One ONE, SrcAlphaSaturated SRC_ALPHA_SATURATE,
    Src SRC_COLOR, OneMinusSrc ONE_MINUS_SRC_COLOR, SrcAlpha SRC_ALPHA, OneMinusSrcAlpha ONE_MINUS_SRC_ALPHA,
    Dst DST_COLOR, OneMinusDst ONE_MINUS_DST_COLOR, DstAlpha DST_ALPHA, OneMinusDstAlpha ONE_MINUS_DST_ALPHA,
    Constant CONSTANT_COLOR, OneMinusConstant ONE_MINUS_CONSTANT_COLOR,
} else ZERO }

table! { blend_op(BlendOp) -> BlendOp {
    Add ADD, Subtract SUBTRACT, ReverseSubtract REVERSE_SUBTRACT, Min MIN, Max MAX,
} }

table! { topology(Topology) -> PrimitiveTopology {
    Points POINT_LIST, Lines LINE_LIST, LineStrip LINE_STRIP, Triangles TRIANGLE_LIST, TriangleStrip TRIANGLE_STRIP,
} }

table! { cull(Cull) -> CullModeFlags { None NONE, Front FRONT, Back BACK, } }
table! { stage(Stage) -> ShaderStageFlags { Vertex VERTEX, Fragment FRAGMENT, } else COMPUTE }
table! { winding(Winding) -> FrontFace { CounterClockwise COUNTER_CLOCKWISE, Clockwise CLOCKWISE, } }
table! { index_type(IndexFormat) -> IndexType { U16 UINT16, U32 UINT32, } }
table! { filter(Filter) -> Filter { Nearest NEAREST, Linear LINEAR, } }
table! { mip_filter(Filter) -> SamplerMipmapMode { Nearest NEAREST, Linear LINEAR, } }
table! { wrap(Wrap) -> SamplerAddressMode { Clamp CLAMP_TO_EDGE, Repeat REPEAT, Mirror MIRRORED_REPEAT, } else CLAMP_TO_EDGE }

/// `always`, with each of `others` whose condition holds.
pub fn flags<F: std::ops::BitOr<Output = F>>(always: F, others: impl IntoIterator<Item = (bool, F)>) -> F {
    others.into_iter().fold(always, |all, (condition, flag)| if condition { all | flag } else { all })
}

/// Whether WGSL has a storage texture of this format.
pub fn is_storage_format(format: Format) -> bool {
    let is_core_size = format.channels() == 4 && !format.is_packed() || format.block_bytes() == 4 * format.channels();
    is_core_size && !format.is_compressed() && !format.has_depth() && format != Format::Rgba8Srgb
}

pub fn aspects(format: Format) -> vk::ImageAspectFlags {
    match (format.has_depth(), format.has_stencil()) {
        (false, _) => vk::ImageAspectFlags::COLOR,
        (true, false) => vk::ImageAspectFlags::DEPTH,
        (true, true) => vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
    }
}

pub fn target_usage(format: Format) -> vk::ImageUsageFlags {
    match format.has_depth() {
        true => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
        false => vk::ImageUsageFlags::COLOR_ATTACHMENT,
    }
}

pub fn target_layout(format: Format) -> vk::ImageLayout {
    match format.has_depth() {
        true => vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        false => vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
    }
}

pub fn clear_color(color: Color, format: Format) -> vk::ClearValue {
    let numbers = color.to_array();
    let color = match format.scalar() {
        Scalar::U32 => vk::ClearColorValue { uint32: numbers.map(|number| number as u32) },
        Scalar::I32 => vk::ClearColorValue { int32: numbers.map(|number| number as i32) },
        _ => vk::ClearColorValue { float32: numbers },
    };
    vk::ClearValue { color }
}

#[inline]
pub fn rect(Rect { x, y, width, height }: Rect) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x: x as i32, y: y as i32 }, extent: vk::Extent2D { width, height } }
}

/// The negative height puts clip y = 1 at the top. This is the only flip, and it leaves the winding as it is.
#[inline]
pub fn viewport(Viewport { rect, depth: [min_depth, max_depth], .. }: Viewport) -> vk::Viewport {
    let (x, y) = (rect.x as f32, (rect.y + rect.height) as f32);
    vk::Viewport { x, y, width: rect.width as f32, height: -(rect.height as f32), min_depth, max_depth }
}

pub fn offset([x, y, z]: [u32; 3]) -> vk::Offset3D {
    vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn every_format_has_its_own_name() {
        let textures: HashSet<_> = Format::ALL.iter().map(|&ours| format(ours)).collect();
        let vertices: HashSet<_> = VertexFormat::ALL.iter().map(|&ours| vertex_format(ours)).collect();
        // ETC1 is a subset of ETC2, and takes its name.
        assert_eq!((textures.len(), vertices.len()), (Format::ALL.len() - 1, VertexFormat::ALL.len()));
        assert!(!textures.contains(&vk::Format::UNDEFINED) && !vertices.contains(&vk::Format::UNDEFINED));
    }
}
