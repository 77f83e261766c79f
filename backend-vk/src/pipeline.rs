//! Pipelines. `var<immediate>` is push constants; viewport, scissor, stencil reference and blend constant are dynamic.

use crate::gpu::{Gpu, Owned};
use crate::group::check_counts;
use crate::targets::PassKey;
use crate::{Vulkan, convert, spirv};
use ash::vk::{self, ShaderStageFlags as Stages};
use rustc_hash::FxHashMap;
use std::ffi::CString;
use std::sync::Arc;
use tercet_renderer_core::backend::{
    BackendError, BackendResult, ComputeInfo, PipelineInfo, PipelineLayout, StageInfo,
};
use tercet_renderer_core::{ColorTarget, Compare, DepthState, StencilFace, StencilState, Topology};
use tercet_shader_types::{BindingKind, Port};

pub const GRAPHICS_STAGES: Stages = Stages::from_raw(Stages::VERTEX.as_raw() | Stages::FRAGMENT.as_raw());

/// There are few, so they live as long as the device.
pub type PipelineLayouts = FxHashMap<(PipelineLayout, Stages), Owned<vk::PipelineLayout>>;

pub struct VkPipeline {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: vk::PipelineLayout,
    pub immediate_size: u32,
}

struct Module {
    module: Owned<vk::ShaderModule>,
    name: CString,
    stage: Stages,
}

impl Module {
    fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().module(self.module.raw).name(&self.name).stage(self.stage)
    }
}

/// All that the driver needs to compile a pipeline, on any thread. The raw handles live as long as the backend.
pub struct Recipe {
    info: PipelineInfo,
    vertex: Module,
    fragment: Option<Module>,
    layout: vk::PipelineLayout,
    render_pass: vk::RenderPass,
    cache: vk::PipelineCache,
}

impl Recipe {
    pub fn compile(&self) -> BackendResult<VkPipeline> {
        let (info, gpu) = (&self.info, self.vertex.module.gpu());
        let stages: Vec<_> = [&self.vertex].into_iter().chain(&self.fragment).map(Module::info).collect();

        let (streams, attributes) = vertex_input(info);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&streams)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(convert::topology(info.topology))
            .primitive_restart_enable(info.topology.is_strip());
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = rasterization(info);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(info.samples))
            .alpha_to_coverage_enable(info.alpha_to_coverage);
        let depth_stencil = info.depth.map(depth_stencil).unwrap_or_default();
        let blends: Vec<_> = info.targets.iter().map(blend).collect();
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
            vk::DynamicState::VIEWPORT,
            vk::DynamicState::SCISSOR,
            vk::DynamicState::STENCIL_REFERENCE,
            vk::DynamicState::BLEND_CONSTANTS,
        ]);
        let create = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blending)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(self.render_pass);
        // SAFETY: the core has matched the stages to each other, the layout and the targets, and the state to `Caps`.
        let made = unsafe { gpu.device.create_graphics_pipelines(self.cache, &[create], None) };
        VkPipeline::adopt(gpu, made.map_err(|(_, error)| error), &info.label, self.layout, info.layout.immediate_size)
    }
}

impl VkPipeline {
    fn adopt(
        gpu: &Arc<Gpu>,
        made: Result<Vec<vk::Pipeline>, vk::Result>,
        label: &str,
        layout: vk::PipelineLayout,
        immediate_size: u32,
    ) -> BackendResult<Self> {
        let pipeline = gpu.own(made.map(|pipelines| pipelines[0]))?;
        gpu.name(pipeline.raw, label);
        Ok(Self { pipeline, layout, immediate_size })
    }
}

impl Vulkan {
    pub(crate) fn recipe(&mut self, info: &PipelineInfo) -> BackendResult<Recipe> {
        self.check_locations(info)?;
        info.fragment.iter().try_for_each(|stage| self.check_fragment_outputs(stage))?;
        let fragment = info.fragment.as_ref().map(|stage| self.module(stage, Stages::FRAGMENT, &info.layout, false));
        Ok(Recipe {
            info: info.clone(),
            layout: self.pipeline_layout(info.layout, GRAPHICS_STAGES)?,
            vertex: self.module(&info.vertex, Stages::VERTEX, &info.layout, info.topology == Topology::Points)?,
            fragment: fragment.transpose()?,
            render_pass: self.targets.render_pass(&self.gpu, PassKey::compatible_with(&self.gpu, info))?,
            cache: self.cache.for_new_pipeline(),
        })
    }

    pub(crate) fn make_compute_pipeline(&mut self, info: &ComputeInfo) -> BackendResult<VkPipeline> {
        let layout = self.pipeline_layout(info.layout, Stages::COMPUTE)?;
        let module = self.module(&info.stage, Stages::COMPUTE, &info.layout, false)?;
        let create = vk::ComputePipelineCreateInfo::default().stage(module.info()).layout(layout);
        // SAFETY: the core has matched the stage to the layout, and its workgroup to `Caps`.
        let made = unsafe { self.gpu.device.create_compute_pipelines(self.cache.for_new_pipeline(), &[create], None) };
        VkPipeline::adopt(&self.gpu, made.map_err(|(_, error)| error), &info.label, layout, info.layout.immediate_size)
    }

    /// Vulkan limits the numbers of locations, and not only how many are used.
    fn check_locations(&self, info: &PipelineInfo) -> BackendResult {
        let (vertex, budget) = (info.vertex.entry_point(), self.caps.limits.shader);
        let colors: &[Port] = info.fragment.as_ref().map_or(&[], |stage| &stage.entry_point().outputs);
        let limits = [
            (&vertex.inputs[..], budget.attributes),
            (&vertex.outputs[..], budget.varying_rows),
            (colors, self.gpu.limits().max_fragment_output_attachments),
        ];
        for (ports, end) in limits {
            if let Some(Port { name, location, .. }) = ports.iter().find(|port| port.location >= end) {
                let why = format!("`{name}` has @location({location}), and must have one below {end}");
                return Err(BackendError::Unsupported(why));
            }
        }
        Ok(())
    }

    fn check_fragment_outputs(&self, stage: &StageInfo) -> BackendResult {
        let (entry, bindings) = (stage.entry_point(), &stage.shader.material().bindings);
        let kinds = entry.bindings.iter().map(|&at| bindings[at as usize].kind);
        let storage =
            kinds.filter(|kind| matches!(kind, BindingKind::Storage { .. } | BindingKind::StorageTexture { .. }));
        let used = entry.outputs.len() + storage.count();
        let most = self.gpu.limits().max_fragment_combined_output_resources;
        if used <= most as usize {
            return Ok(());
        }
        Err(BackendError::Unsupported(format!(
            "`{}` uses {used} colour outputs, storage buffers and storage textures, and the device takes {most} in \
             all; merge some, or split the pass",
            entry.name
        )))
    }

    fn module(
        &self,
        info: &StageInfo,
        stage: Stages,
        layout: &PipelineLayout,
        draws_points: bool,
    ) -> BackendResult<Module> {
        let entry = info.entry_point();
        let code = info.shader.spirv(entry).map_err(|why| BackendError::Unsupported(why.to_string()))?;
        spirv::check_capabilities(code, &self.gpu.physical.features)?;
        let mut code = spirv::with_bindings(code, |group, binding| {
            let entries = &self.objects.layouts[(*layout.groups.get(group as usize)?)?].entries;
            entries.iter().position(|entry| entry.binding == binding).map(|index| index as u32)
        });
        if !draws_points {
            code = spirv::without_point_size(&code);
        }
        let name = CString::new(entry.name.as_str()).map_err(|error| BackendError::Unsupported(error.to_string()))?;
        let create = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: compiled shaders are trusted like the program's own code, and the device has what this one declares.
        let module = self.gpu.own(unsafe { self.gpu.device.create_shader_module(&create, None) })?;
        Ok(Module { module, name, stage })
    }

    fn pipeline_layout(&mut self, layout: PipelineLayout, stages: Stages) -> BackendResult<vk::PipelineLayout> {
        if let Some(known) = self.pipeline_layouts.get(&(layout, stages)) {
            return Ok(known.raw);
        }
        let (gpu, layouts) = (&self.gpu, &self.objects.layouts);
        check_counts(gpu, layout.groups.iter().flatten().flat_map(|&group| &layouts[group].entries))?;
        let sets = layout.groups.map(|group| group.map_or(&self.empty_layout, |group| &layouts[group]).raw.raw);
        let used = layout.groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let immediates = [vk::PushConstantRange { stage_flags: stages, offset: 0, size: layout.immediate_size }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets[..used])
            .push_constant_ranges(&immediates[..usize::from(layout.immediate_size > 0)]);
        // SAFETY: the counts were checked, and every device takes four sets and 128 bytes of push constants.
        let made = gpu.own(unsafe { gpu.device.create_pipeline_layout(&info, None) })?;
        Ok(self.pipeline_layouts.entry((layout, stages)).or_insert(made).raw)
    }
}

fn vertex_input(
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

fn rasterization(info: &PipelineInfo) -> vk::PipelineRasterizationStateCreateInfo<'static> {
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

fn depth_stencil(depth: DepthState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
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

fn blend(target: &ColorTarget) -> vk::PipelineColorBlendAttachmentState {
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
