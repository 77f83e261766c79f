//! Tercet's plain values as wgpu's.

use tercet_renderer_core::{
    Blend, BlendEquation, BlendFactor, BlendOp, Color, ColorTarget, Compare, Cull, DepthState, Filter, Format,
    IndexFormat, Load, StencilFace, StencilOp, Topology, VertexFormat, Winding, Wrap,
};
use tercet_shader_types::Dimension;

/// Matches the variants that have one name in both enums, then those that wgpu names otherwise, then any other arms.
macro_rules! map {
    ($value:expr, $from:ident => $to:ident: $($same:ident)* $(, $ours:ident = $theirs:ident)* $(; $($rest:tt)*)?) => {
        match $value {
            $($from::$same => wgpu::$to::$same,)*
            $($from::$ours => wgpu::$to::$theirs,)*
            $($($rest)*)?
        }
    };
}

pub(crate) fn format(format: Format) -> wgpu::TextureFormat {
    use wgpu::AstcBlock::{B4x4, B6x6, B8x8};
    use wgpu::AstcChannel::{Unorm, UnormSrgb};
    use wgpu::TextureFormat as Raw;
    map!(format, Format => TextureFormat:
        R8Unorm Rg8Unorm Rgba8Unorm R16Float Rg16Float Rgba16Float R32Float Rg32Float Rgba32Float
        R8Uint Rgba8Uint Rgba8Sint R16Uint Rgba16Uint R32Uint R32Sint Rg32Uint Rgba32Uint Rgba32Sint
        Depth32Float Etc2Rgb8Unorm Etc2Rgba8Unorm,
        Rgba8Srgb = Rgba8UnormSrgb,
        Depth16 = Depth16Unorm, Depth24 = Depth24Plus, Depth24Stencil8 = Depth24PlusStencil8,
        Bc1Unorm = Bc1RgbaUnorm, Bc1Srgb = Bc1RgbaUnormSrgb, Bc3Unorm = Bc3RgbaUnorm, Bc3Srgb = Bc3RgbaUnormSrgb,
        Bc4Unorm = Bc4RUnorm, Bc5Unorm = Bc5RgUnorm, Bc7Unorm = Bc7RgbaUnorm, Bc7Srgb = Bc7RgbaUnormSrgb,
        Etc2Rgb8Srgb = Etc2Rgb8UnormSrgb, Etc2Rgba8Srgb = Etc2Rgba8UnormSrgb, Etc1Rgb8Unorm = Etc2Rgb8Unorm;
        // WebGPU lacks them, and this is what the core gives it in their place.
        Format::Rgb565Unorm | Format::Rgba4444Unorm => Raw::Rgba8Unorm,
        Format::Astc4x4Unorm => Raw::Astc { block: B4x4, channel: Unorm },
        Format::Astc4x4Srgb => Raw::Astc { block: B4x4, channel: UnormSrgb },
        Format::Astc6x6Unorm => Raw::Astc { block: B6x6, channel: Unorm },
        Format::Astc6x6Srgb => Raw::Astc { block: B6x6, channel: UnormSrgb },
        Format::Astc8x8Unorm => Raw::Astc { block: B8x8, channel: Unorm },
        Format::Astc8x8Srgb => Raw::Astc { block: B8x8, channel: UnormSrgb },
        other => unreachable!("{other:?} is newer than this backend"),
    )
}

pub(crate) fn vertex_format(format: VertexFormat) -> wgpu::VertexFormat {
    map!(format, VertexFormat => VertexFormat:
        Uint8x2 Uint8x4 Sint8x2 Sint8x4 Unorm8x2 Unorm8x4 Snorm8x2 Snorm8x4
        Uint16x2 Uint16x4 Sint16x2 Sint16x4 Unorm16x2 Unorm16x4 Snorm16x2 Snorm16x4 Float16x2 Float16x4
        Float32 Float32x2 Float32x3 Float32x4 Uint32 Uint32x2 Uint32x3 Uint32x4 Sint32 Sint32x2 Sint32x3 Sint32x4;
        other => unreachable!("{other:?} is newer than this backend"),
    )
}

pub(crate) fn index_format(format: IndexFormat) -> wgpu::IndexFormat {
    match format {
        IndexFormat::U16 => wgpu::IndexFormat::Uint16,
        IndexFormat::U32 => wgpu::IndexFormat::Uint32,
    }
}

pub(crate) fn view_dimension(dimension: Dimension) -> wgpu::TextureViewDimension {
    map!(dimension, Dimension => TextureViewDimension: D1 D2 D2Array D3 Cube CubeArray)
}

pub(crate) fn extent([width, height, depth_or_array_layers]: [u32; 3]) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

pub(crate) fn filter(filter: Filter) -> wgpu::FilterMode {
    map!(filter, Filter => FilterMode: Nearest Linear)
}

pub(crate) fn mip_filter(filter: Filter) -> wgpu::MipmapFilterMode {
    map!(filter, Filter => MipmapFilterMode: Nearest Linear)
}

pub(crate) fn wrap(wrap: Wrap) -> wgpu::AddressMode {
    map!(wrap, Wrap => AddressMode: Repeat, Clamp = ClampToEdge, Mirror = MirrorRepeat;
        _ => unreachable!("the core has this crate's version")
    )
}

pub(crate) fn compare(compare: Compare) -> wgpu::CompareFunction {
    map!(compare, Compare => CompareFunction: Never Less Equal LessEqual Greater NotEqual GreaterEqual Always)
}

pub(crate) fn color(Color { r, g, b, a }: Color) -> wgpu::Color {
    wgpu::Color { r: r.into(), g: g.into(), b: b.into(), a: a.into() }
}

pub(crate) fn operations<T, U>(load: Load<T>, discard: bool, convert: impl Fn(T) -> U) -> wgpu::Operations<U> {
    let load = match load {
        Load::Clear(value) => wgpu::LoadOp::Clear(convert(value)),
        Load::Keep => wgpu::LoadOp::Load,
        _ => unreachable!("the core has this crate's version"),
    };
    wgpu::Operations { load, store: if discard { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store } }
}

pub(crate) fn primitive(topology: Topology, cull: Cull, front: Winding, indices: IndexFormat) -> wgpu::PrimitiveState {
    wgpu::PrimitiveState {
        topology: map!(topology, Topology => PrimitiveTopology: LineStrip TriangleStrip,
            Points = PointList, Lines = LineList, Triangles = TriangleList
        ),
        strip_index_format: topology.is_strip().then(|| index_format(indices)),
        front_face: match front {
            Winding::CounterClockwise => wgpu::FrontFace::Ccw,
            Winding::Clockwise => wgpu::FrontFace::Cw,
        },
        cull_mode: match cull {
            Cull::None => None,
            Cull::Front => Some(wgpu::Face::Front),
            Cull::Back => Some(wgpu::Face::Back),
        },
        ..Default::default()
    }
}

pub(crate) fn color_target(target: &ColorTarget) -> wgpu::ColorTargetState {
    let channels =
        [wgpu::ColorWrites::RED, wgpu::ColorWrites::GREEN, wgpu::ColorWrites::BLUE, wgpu::ColorWrites::ALPHA];
    let blend = |blend: Blend| wgpu::BlendState { color: equation(blend.color), alpha: equation(blend.alpha) };
    wgpu::ColorTargetState {
        format: format(target.format),
        blend: target.blend.map(blend),
        write_mask: channels.into_iter().zip(target.write_mask).filter_map(|(bit, on)| on.then_some(bit)).collect(),
    }
}

fn equation(equation: BlendEquation) -> wgpu::BlendComponent {
    let factor = |factor| {
        map!(factor, BlendFactor => BlendFactor:
            Zero One Src OneMinusSrc SrcAlpha OneMinusSrcAlpha Dst OneMinusDst DstAlpha OneMinusDstAlpha
            SrcAlphaSaturated Constant OneMinusConstant;
            _ => unreachable!("the core has this crate's version")
        )
    };
    wgpu::BlendComponent {
        src_factor: factor(equation.src),
        dst_factor: factor(equation.dst),
        operation: map!(equation.op, BlendOp => BlendOperation: Add Subtract ReverseSubtract Min Max),
    }
}

pub(crate) fn depth_stencil(depth: &DepthState, topology: Topology) -> wgpu::DepthStencilState {
    let stencil = depth.stencil.map(|stencil| wgpu::StencilState {
        front: stencil_face(stencil.front),
        back: stencil_face(stencil.back),
        read_mask: stencil.read_mask.into(),
        write_mask: stencil.write_mask.into(),
    });
    let bias = matches!(topology, Topology::Triangles | Topology::TriangleStrip).then_some(wgpu::DepthBiasState {
        constant: depth.bias,
        slope_scale: depth.slope_bias,
        clamp: depth.bias_clamp,
    });
    wgpu::DepthStencilState {
        format: format(depth.format),
        depth_write_enabled: Some(depth.write),
        depth_compare: Some(compare(depth.compare)),
        stencil: stencil.unwrap_or_default(),
        bias: bias.unwrap_or_default(),
    }
}

fn stencil_face(face: StencilFace) -> wgpu::StencilFaceState {
    let op = |op| {
        map!(op, StencilOp => StencilOperation:
            Keep Zero Replace Invert IncrementClamp DecrementClamp IncrementWrap DecrementWrap
        )
    };
    wgpu::StencilFaceState {
        compare: compare(face.compare),
        fail_op: op(face.fail),
        depth_fail_op: op(face.depth_fail),
        pass_op: op(face.pass),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_keeps_its_block_and_curve() {
        for &ours in Format::ALL {
            let theirs = format(ours);
            assert_eq!(theirs.block_dimensions(), (ours.block_edge(), ours.block_edge()), "{ours:?}");
            assert_eq!(theirs.has_srgb_suffix(), ours.kind() == tercet_renderer_core::FormatKind::Srgb, "{ours:?}");
            assert_eq!(theirs.has_stencil_aspect(), ours.has_stencil(), "{ours:?}");
            if !ours.has_depth() && !ours.is_packed() {
                assert_eq!(theirs.block_copy_size(None), Some(ours.block_bytes()), "{ours:?}");
            }
        }
    }

    #[test]
    fn every_vertex_format_keeps_its_size() {
        for &ours in VertexFormat::ALL {
            assert_eq!(vertex_format(ours).size(), u64::from(ours.size()), "{ours:?}");
        }
    }
}
