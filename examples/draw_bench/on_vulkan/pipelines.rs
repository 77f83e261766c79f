//! The pipelines and descriptor sets, from the same SPIR-V as Tercet's.

use super::gpu::{FORMAT, Gpu};
use crate::work;
use anyhow::{Context, Result, anyhow};
use ash::vk::{self, DescriptorType as Kind, ShaderStageFlags as Stages};
use std::ffi::CString;
use tercet_examples::wgsl::bench;

const BINDINGS: [Kind; 3] = [Kind::UNIFORM_BUFFER, Kind::SAMPLED_IMAGE, Kind::SAMPLER];

pub struct Pipelines {
    pub raw: Vec<vk::Pipeline>,
    pub layout: vk::PipelineLayout,
    pub render_pass: vk::RenderPass,
    material_layout: vk::DescriptorSetLayout,
}

impl Pipelines {
    pub fn new(device: &ash::Device) -> Result<Self> {
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(Stages::FRAGMENT);
        let bindings = [0, 1, 2].map(|at| binding.binding(at).descriptor_type(BINDINGS[at as usize]));
        let pushed = [vk::PushConstantRange::default().stage_flags(Stages::VERTEX).size(32)];
        let drawn = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let target = vk::AttachmentDescription::default().format(FORMAT).samples(vk::SampleCountFlags::TYPE_1);
        let targets = [target.load_op(vk::AttachmentLoadOp::CLEAR).final_layout(drawn)];
        let colors = [vk::AttachmentReference::default().layout(drawn)];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        // SAFETY: the layout is what `bench.wgsl` declares.
        let mut made = unsafe {
            let sets = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&pushed);
            let pass = vk::RenderPassCreateInfo::default().attachments(&targets).subpasses(&subpasses);
            Self {
                raw: Vec::new(),
                layout: device.create_pipeline_layout(&layout, None)?,
                render_pass: device.create_render_pass(&pass, None)?,
                material_layout: sets[0],
            }
        };
        made.raw = work::PIPELINES
            .iter()
            .map(|&(entry, blends)| made.pipeline(device, entry, blends))
            .collect::<Result<_>>()?;
        Ok(made)
    }

    fn pipeline(&self, device: &ash::Device, fragment: &str, blends: bool) -> Result<vk::Pipeline> {
        let names = [CString::new("place")?, CString::new(fragment)?];
        let stage = vk::PipelineShaderStageCreateInfo::default();
        let stages = [
            stage.stage(Stages::VERTEX).module(module(device, "place")?).name(&names[0]),
            stage.stage(Stages::FRAGMENT).module(module(device, fragment)?).name(&names[1]),
        ];
        let streams = [vk::VertexInputBindingDescription::default().stride(work::STRIDE)];
        let attributes =
            [(0, vk::Format::R32G32_SFLOAT), (1, vk::Format::R32G32_SFLOAT), (2, vk::Format::R8G8B8A8_UNORM)].map(
                |(location, format)| vk::VertexInputAttributeDescription {
                    location,
                    binding: 0,
                    format,
                    offset: 8 * location,
                },
            );
        let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&streams);
        let input = input.vertex_attribute_descriptions(&attributes);
        let triangles =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let edge = work::SIZE as f32;
        let flipped = [vk::Viewport::default().y(edge).width(edge).height(-edge).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&flipped).scissor_count(1);
        let filled = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let one_sample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let over = [vk::PipelineColorBlendAttachmentState {
            blend_enable: blends.into(),
            src_color_blend_factor: vk::BlendFactor::ONE,
            src_alpha_blend_factor: vk::BlendFactor::ONE,
            dst_color_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            dst_alpha_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            color_write_mask: vk::ColorComponentFlags::RGBA,
            ..Default::default()
        }];
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&over);
        let scissor = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[vk::DynamicState::SCISSOR]);
        let info =
            vk::GraphicsPipelineCreateInfo { layout: self.layout, render_pass: self.render_pass, ..Default::default() };
        let info =
            info.stages(&stages).vertex_input_state(&input).input_assembly_state(&triangles).viewport_state(&viewport);
        let info = info.rasterization_state(&filled).multisample_state(&one_sample).color_blend_state(&blending);
        // SAFETY: the stages match the layout, the stream and the target.
        let made = unsafe {
            device.create_graphics_pipelines(vk::PipelineCache::null(), &[info.dynamic_state(&scissor)], None)
        };
        Ok(made.map_err(|(_, error)| error)?[0])
    }

    pub fn materials(&self, gpu: &Gpu) -> Result<Vec<vk::DescriptorSet>> {
        let (device, count) = (&gpu.device, work::MATERIALS as u32);
        let sizes = BINDINGS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: count });
        let layouts = [self.material_layout; work::MATERIALS];
        // SAFETY: the pool has room for every set, and each write has its binding's type.
        unsafe {
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes),
                None,
            )?;
            let sets = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?;
            let sampler = device.create_sampler(&Default::default(), None)?;
            for (index, &set) in sets.iter().enumerate() {
                let tint = [vk::DescriptorBufferInfo::default()
                    .buffer(gpu.resident(bytemuck::cast_slice(&work::tint(index)))?)
                    .range(16)];
                let image_view = gpu.texture(2, &work::pattern(index))?;
                let image = [vk::DescriptorImageInfo {
                    sampler,
                    image_view,
                    image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
                }];
                let write = |at: u32| {
                    vk::WriteDescriptorSet::default()
                        .dst_set(set)
                        .dst_binding(at)
                        .descriptor_type(BINDINGS[at as usize])
                };
                device.update_descriptor_sets(
                    &[write(0).buffer_info(&tint), write(1).image_info(&image), write(2).image_info(&image)],
                    &[],
                );
            }
            Ok(sets)
        }
    }
}

fn module(device: &ash::Device, name: &str) -> Result<vk::ShaderModule> {
    let shader = bench::shader();
    let entry = shader.variant().entry_points.iter().find(|entry| entry.name == name).context("no such entry point")?;
    let code = shader.spirv(entry).map_err(|why| anyhow!("{why}"))?;
    // SAFETY: the compiler's SPIR-V is valid.
    Ok(unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)? })
}
