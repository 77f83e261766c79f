//! Pipelines. `var<immediate>` is push constants; viewport, scissor, stencil reference and blend constant are dynamic.

mod cache;
mod depth_ranges;
mod state;

use crate::device::{Gpu, Owned};
use crate::objects::{
    GRAPHICS_STAGES, Narrowed, Objects, RenderPassCache, RenderPassKey, ShaderStage, VkLayout, VkPipeline, check_counts,
};
use crate::{convert, spirv};
use ash::vk::{self, ShaderStageFlags as Stages};
use cache::PipelineCache;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;
use tercet_renderer_core::backend::{
    BackendError, BackendResult, ComputeInfo, DepthRange, FULL_DEPTH_RANGE, PipelineInfo, PipelineLayout, StageInfo,
};
use tercet_renderer_core::{Limits, Topology};
use tercet_shader_types::{BindingKind, Port};

/// All that the driver needs to compile a pipeline, on any thread. The raw handles live as long as the backend.
pub struct PipelineBuilder {
    info: PipelineInfo,
    vertex: ShaderStage,
    fragment: Option<ShaderStage>,
    layout: vk::PipelineLayout,
    render_pass: vk::RenderPass,
    cache: vk::PipelineCache,
}

impl PipelineBuilder {
    pub fn build(&self) -> BackendResult<VkPipeline> {
        let info = &self.info;
        let gpu = self.vertex.module.gpu();
        let stages: Vec<_> = [&self.vertex].into_iter().chain(&self.fragment).map(ShaderStage::info).collect();

        let (streams, attributes) = state::vertex_input(info);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&streams)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(convert::topology(info.topology))
            .primitive_restart_enable(info.topology.is_strip());
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let mut rasterization = state::rasterization(info);
        let mut clip = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(true);
        let clamps_depth = info.writes_frag_depth() && gpu.physical.clamps_and_clips_depth;
        if clamps_depth {
            // The clamp alone would turn clipping off.
            rasterization = rasterization.depth_clamp_enable(true).push_next(&mut clip);
        }
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(info.samples))
            .alpha_to_coverage_enable(info.alpha_to_coverage);
        let depth_stencil = info.depth.map(state::depth_stencil).unwrap_or_default();
        let blends: Vec<_> = info.targets.iter().map(state::blend).collect();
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
        // SAFETY: the core has matched the stages' reflection to each other, the layout and the targets, and the state
        // to `Caps`. `spirv::prepare` has matched the code to the reflection.
        let pipeline =
            gpu.own_pipeline(unsafe { gpu.device.create_graphics_pipelines(self.cache, &[create], None) })?;
        gpu.name(pipeline.raw, &info.label);
        let needs_copies = info.writes_frag_depth() && !clamps_depth;
        let narrowed = needs_copies.then(|| Box::new(Narrowed { info: info.clone(), copies: Default::default() }));
        let (immediate_size, has_vertex_textures) = (info.layout.immediate_size, reads_textures(&info.vertex));
        Ok(VkPipeline { pipeline, layout: self.layout, immediate_size, has_vertex_textures, narrowed })
    }
}

fn reads_textures(stage: &StageInfo) -> bool {
    let bindings = &stage.shader.material().bindings;
    let is_texture = |kind| matches!(kind, BindingKind::Texture { .. } | BindingKind::StorageTexture { .. });
    stage.entry_point().bindings.iter().any(|&index| is_texture(bindings[index as usize].kind))
}

/// Checks pipelines against the device, and holds what they share.
pub struct PipelineFactory {
    gpu: Arc<Gpu>,
    limits: Limits,
    /// There are few, so they live as long as the device.
    layouts: FxHashMap<(PipelineLayout, Stages), Owned<vk::PipelineLayout>>,
    /// Stands for the groups that a pipeline skips.
    empty_layout: VkLayout,
    pub cache: PipelineCache,
    /// Whether any pipeline has read a texture in its vertex stage.
    pub has_vertex_textures: bool,
}

impl PipelineFactory {
    pub fn new(gpu: &Arc<Gpu>, limits: Limits, cache_folder: Option<&Path>) -> BackendResult<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            limits,
            layouts: FxHashMap::default(),
            empty_layout: VkLayout::new(gpu, &[])?,
            cache: PipelineCache::open(gpu, cache_folder)?,
            has_vertex_textures: false,
        })
    }

    /// Does all but the slow part, which is left to the builder.
    pub fn graphics(
        &mut self,
        info: &PipelineInfo,
        objects: &Objects,
        render_passes: &mut RenderPassCache,
    ) -> BackendResult<PipelineBuilder> {
        self.graphics_for_range(info, FULL_DEPTH_RANGE, objects, render_passes)
    }

    /// For one whose code clamps `frag_depth` to `range`. The compiler's does so to the full one.
    fn graphics_for_range(
        &mut self,
        info: &PipelineInfo,
        range: DepthRange,
        objects: &Objects,
        render_passes: &mut RenderPassCache,
    ) -> BackendResult<PipelineBuilder> {
        self.check_locations(info)?;
        if let Some(fragment) = &info.fragment {
            self.check_fragment_outputs(fragment)?;
        }
        let layout = self.pipeline_layout(info.layout, GRAPHICS_STAGES, objects)?;
        let bound = bound_by(&info.layout, objects);
        let vertex = self.stage(&info.vertex, &bound, info.topology == Topology::Points, FULL_DEPTH_RANGE)?;
        let fragment = info.fragment.as_ref().map(|stage| self.stage(stage, &bound, false, range));
        self.cache.mark_unsaved();
        self.has_vertex_textures |= reads_textures(&info.vertex);
        Ok(PipelineBuilder {
            info: info.clone(),
            layout,
            vertex,
            fragment: fragment.transpose()?,
            render_pass: render_passes.render_pass(&self.gpu, RenderPassKey::compatible_with(&self.gpu, info))?,
            cache: self.cache.raw(),
        })
    }

    pub fn compute(&mut self, info: &ComputeInfo, objects: &Objects) -> BackendResult<VkPipeline> {
        let layout = self.pipeline_layout(info.layout, Stages::COMPUTE, objects)?;
        let stage = self.stage(&info.stage, &bound_by(&info.layout, objects), false, FULL_DEPTH_RANGE)?;
        self.cache.mark_unsaved();
        let create = vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(layout);
        // SAFETY: the core has matched the stage's reflection to the layout, and its workgroup to `Caps`.
        // `spirv::prepare` has matched the code to the reflection.
        let made = unsafe { self.gpu.device.create_compute_pipelines(self.cache.raw(), &[create], None) };
        let pipeline = self.gpu.own_pipeline(made)?;
        self.gpu.name(pipeline.raw, &info.label);
        Ok(VkPipeline {
            pipeline,
            layout,
            immediate_size: info.layout.immediate_size,
            has_vertex_textures: false,
            narrowed: None,
        })
    }

    /// Vulkan limits the numbers of locations, and not only how many are used.
    fn check_locations(&self, info: &PipelineInfo) -> BackendResult {
        let vertex = info.vertex.entry_point();
        let budget = self.limits.shader;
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
        let max = self.gpu.limits().max_fragment_combined_output_resources;
        if used <= max as usize {
            return Ok(());
        }
        Err(BackendError::Unsupported(format!(
            "`{}` uses {used} colour outputs, storage buffers and storage textures, and the device takes {max} in \
             all; merge some, or split the pass",
            entry.name
        )))
    }

    fn stage(
        &self,
        info: &StageInfo,
        layout: &spirv::Layout<'_>,
        draws_points: bool,
        range: DepthRange,
    ) -> BackendResult<ShaderStage> {
        let code = spirv::prepare(info, layout, &self.gpu.physical.features, draws_points)?;
        let mut code = spirv::opaque_uniforms::apply(code, layout, self.gpu.physical.workarounds);
        let entry = info.entry_point();
        if range != FULL_DEPTH_RANGE {
            code = spirv::with_clamped_depth(&code, range).ok_or_else(|| {
                let why = format!("the SPIR-V of `{}` writes no depth; compile the material again", entry.name);
                BackendError::Unsupported(why)
            })?;
        }
        // SAFETY: compiled shaders are trusted like the program's own code, and `prepare` has checked the rest.
        unsafe { ShaderStage::new(&self.gpu, &code, &entry.name, convert::stage(entry.stage)) }
    }

    fn pipeline_layout(
        &mut self,
        layout: PipelineLayout,
        stages: Stages,
        objects: &Objects,
    ) -> BackendResult<vk::PipelineLayout> {
        if let Some(known) = self.layouts.get(&(layout, stages)) {
            return Ok(known.raw);
        }
        let (gpu, layouts) = (&self.gpu, &objects.layouts);
        check_counts(gpu, layout.groups.iter().flatten().flat_map(|&group| &layouts[group].entries))?;
        let sets = layout.groups.map(|group| group.map_or(&self.empty_layout, |group| &layouts[group]).raw.raw);
        let used = layout.groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let immediates = [vk::PushConstantRange { stage_flags: stages, offset: 0, size: layout.immediate_size }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets[..used])
            .push_constant_ranges(&immediates[..usize::from(layout.immediate_size > 0)]);
        // SAFETY: the counts were checked, and every device takes four sets and 128 bytes of push constants.
        let made = gpu.own(unsafe { gpu.device.create_pipeline_layout(&info, None) })?;
        Ok(self.layouts.entry((layout, stages)).or_insert(made).raw)
    }
}

fn bound_by<'a>(layout: &PipelineLayout, objects: &'a Objects) -> spirv::Layout<'a> {
    let groups = layout.groups.map(|group| group.map_or(&[][..], |group| &objects.layouts[group].entries));
    spirv::Layout { groups, immediate_size: layout.immediate_size }
}
