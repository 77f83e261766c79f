//! A pipeline's fixed-function state, as Vulkan's structures.

use crate::convert;
use ash::vk;
use tercet_renderer_core::backend::PipelineInfo;
use tercet_renderer_core::{ColorTarget, Compare, DepthState, StencilFace, StencilState};

pub fn vertex_input(
    info: &PipelineInfo,
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    let (mut streams, mut attributes) = (Vec::new(), Vec::new());
    for (stream, binding) in info.streams.iter().zip(0..).filter(|(stream, _)| !stream.attributes.is_empty()) {
        let input_rate = if stream.per_instance { vk::VertexInputRate::INSTANCE } else { vk::VertexInputRate::VERTEX };
        streams.push(vk::VertexInputBindingDescription { binding, stride: stream.stride, input_rate });
        attributes.extend(stream.attributes.iter().map(|attribute| vk::VertexInputAttributeDescription {
            location: attribute.location,
            binding,
            format: convert::vertex_format(attribute.format),
            offset: attribute.offset,
        }));
    }
    (streams, attributes)
}

pub fn rasterization(info: &PipelineInfo) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let state = vk::PipelineRasterizationStateCreateInfo::default()
        .cull_mode(convert::cull(info.cull))
        .front_face(convert::winding(info.front_face))
        .line_width(1.0);
    match info.depth {
        Some(depth) if depth.bias != 0 || depth.slope_bias != 0.0 => state
            .depth_bias_enable(true)
            .depth_bias_constant_factor(depth.bias as f32)
            .depth_bias_slope_factor(depth.slope_bias)
            .depth_bias_clamp(depth.bias_clamp),
        _ => state,
    }
}

pub fn depth_stencil(depth: DepthState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let state = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(depth.write || depth.compare != Compare::Always)
        .depth_write_enable(depth.write)
        .depth_compare_op(convert::compare(depth.compare));
    let Some(StencilState { front, back, read_mask, write_mask, .. }) = depth.stencil else { return state };
    let face = |face: StencilFace| vk::StencilOpState {
        fail_op: convert::stencil_op(face.fail),
        pass_op: convert::stencil_op(face.pass),
        depth_fail_op: convert::stencil_op(face.depth_fail),
        compare_op: convert::compare(face.compare),
        compare_mask: read_mask.into(),
        write_mask: write_mask.into(),
        reference: 0,
    };
    state.stencil_test_enable(true).front(face(front)).back(face(back))
}

pub fn blend(target: &ColorTarget) -> vk::PipelineColorBlendAttachmentState {
    use vk::ColorComponentFlags as Channel;
    let written = target.write_mask.into_iter().zip([Channel::R, Channel::G, Channel::B, Channel::A]);
    let state =
        vk::PipelineColorBlendAttachmentState::default().color_write_mask(convert::flags(Channel::empty(), written));
    let Some(blend) = target.blend else { return state };
    state
        .blend_enable(true)
        .src_color_blend_factor(convert::blend_factor(blend.color.src))
        .dst_color_blend_factor(convert::blend_factor(blend.color.dst))
        .color_blend_op(convert::blend_op(blend.color.op))
        .src_alpha_blend_factor(convert::blend_factor(blend.alpha.src))
        .dst_alpha_blend_factor(convert::blend_factor(blend.alpha.dst))
        .alpha_blend_op(convert::blend_op(blend.alpha.op))
}
