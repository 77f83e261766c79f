//! Render and compute pipelines.

use super::Objects;
use crate::convert;
use crate::device::Gpu;
use std::cell::OnceCell;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use tercet_renderer_core::IndexFormat;
use tercet_renderer_core::backend::{
    BackendError, BackendResult, ComputeInfo, DepthRange, FULL_DEPTH_RANGE, PerDepthRange, PipelineInfo,
    PipelineLayout, StageInfo, Step, narrowed_draws,
};
use tercet_shader_types::wgsl::{Condition, IMMEDIATES_GROUP};
use wgpu::VertexStepMode;

pub(crate) struct Pipeline {
    /// A strip's is for 16-bit indices or none.
    pub raw: wgpu::RenderPipeline,
    pub layout: PipelineLayout,
    strip: Option<Box<Uint32Strip>>,
    narrowed: Option<Box<Narrowed>>,
}

/// A pipeline's copies that clamp `frag_depth` to a narrower range than 0 to 1, and what more are made from.
struct Narrowed {
    info: PipelineInfo,
    copies: PerDepthRange<Pipeline>,
}

/// A strip's pipeline for 32-bit indices, made when it is first needed.
struct Uint32Strip {
    builder: PipelineBuilder,
    raw: OnceCell<wgpu::RenderPipeline>,
}

/// All that wgpu needs to compile a pipeline, on any thread.
pub(crate) struct PipelineBuilder {
    info: PipelineInfo,
    layout: wgpu::PipelineLayout,
    vertex: wgpu::ShaderModule,
    fragment: Option<wgpu::ShaderModule>,
}

pub(crate) struct ComputePipeline {
    pub raw: wgpu::ComputePipeline,
    pub layout: PipelineLayout,
}

impl Pipeline {
    /// What to draw with under a viewport with this range.
    #[inline]
    pub fn for_range(&self, range: DepthRange) -> &Self {
        self.narrowed.as_ref().and_then(|narrowed| narrowed.copies.get(range)).unwrap_or(self)
    }

    #[inline]
    pub fn for_indices(&self, gpu: &Gpu, format: IndexFormat) -> &wgpu::RenderPipeline {
        match (&self.strip, format) {
            (Some(strip), IndexFormat::U32) => strip.raw.get_or_init(|| strip.builder.create(&gpu.device, format)),
            _ => &self.raw,
        }
    }
}

impl PipelineBuilder {
    pub fn build(self, device: &wgpu::Device) -> Pipeline {
        let raw = self.create(device, IndexFormat::U16);
        let layout = self.info.layout;
        let narrowed = needs_depth_clamp(&self.info)
            .then(|| Box::new(Narrowed { info: self.info.clone(), copies: PerDepthRange::default() }));
        let strip =
            self.info.topology.is_strip().then(|| Box::new(Uint32Strip { builder: self, raw: OnceCell::new() }));
        Pipeline { raw, layout, strip, narrowed }
    }

    /// Error scopes belong to their thread, which keeps a failure here from being blamed on the device's own calls.
    #[cfg(not(target_family = "wasm"))]
    pub fn build_on_any_thread(self, device: &wgpu::Device) -> BackendResult<Pipeline> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, OutOfMemory, Validation].map(|filter| device.push_error_scope(filter));
        let pipeline = self.build(device);
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.first().map_or(Ok(pipeline), |error| Err(crate::device::errors::backend_error(error)))
    }

    fn create(&self, device: &wgpu::Device, indices: IndexFormat) -> wgpu::RenderPipeline {
        let info = &self.info;
        let attribute = |attribute: &tercet_renderer_core::VertexAttribute| wgpu::VertexAttribute {
            format: convert::vertex_format(attribute.format),
            offset: attribute.offset.into(),
            shader_location: attribute.location,
        };
        let attributes: Vec<Vec<_>> =
            info.streams.iter().map(|stream| stream.attributes.iter().map(attribute).collect()).collect();
        let streams = info.streams.iter().zip(&attributes).map(|(stream, attributes)| {
            let step_mode = if stream.per_instance { VertexStepMode::Instance } else { VertexStepMode::Vertex };
            let layout = wgpu::VertexBufferLayout { array_stride: stream.stride.into(), step_mode, attributes };
            (!attributes.is_empty()).then_some(layout)
        });
        let targets: Vec<_> = info.targets.iter().map(|target| Some(convert::color_target(target))).collect();
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&info.label),
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module: &self.vertex,
                entry_point: Some(&info.vertex.entry_point().name),
                compilation_options: Default::default(),
                buffers: &streams.collect::<Vec<_>>(),
            },
            fragment: info.fragment.as_ref().zip(self.fragment.as_ref()).map(|(stage, module)| wgpu::FragmentState {
                module,
                entry_point: Some(&stage.entry_point().name),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            primitive: convert::primitive(info.topology, info.cull, info.front_face, indices),
            depth_stencil: info.depth.as_ref().map(|depth| convert::depth_stencil(depth, info.topology)),
            multisample: wgpu::MultisampleState {
                count: info.samples,
                mask: !0,
                alpha_to_coverage_enabled: info.alpha_to_coverage,
            },
            multiview_mask: None,
            cache: None,
        })
    }
}

impl Objects {
    pub fn pipeline_builder(&self, gpu: &Gpu, info: &PipelineInfo) -> BackendResult<PipelineBuilder> {
        self.builder_for_range(gpu, info, FULL_DEPTH_RANGE)
    }

    /// Makes the copies of pipelines that these steps draw with.
    pub fn prepare_depth_ranges(&mut self, gpu: &Gpu, steps: &[Step]) -> BackendResult {
        for (handle, range) in narrowed_draws(steps) {
            if let Some(narrowed) = &mut self.pipelines[handle].narrowed {
                drop(narrowed.copies.make_room(range));
            }
        }
        for (handle, range) in narrowed_draws(steps) {
            let narrowed = self.pipelines[handle].narrowed.as_ref();
            let Some(narrowed) = narrowed.filter(|narrowed| narrowed.copies.get(range).is_none()) else { continue };
            let made = gpu.checked(self.builder_for_range(gpu, &narrowed.info, range)?.build(&gpu.device))?;
            if let Some(narrowed) = &mut self.pipelines[handle].narrowed {
                narrowed.copies.insert(range, made);
            }
        }
        Ok(())
    }

    fn builder_for_range(&self, gpu: &Gpu, info: &PipelineInfo, range: DepthRange) -> BackendResult<PipelineBuilder> {
        let blocks = self.uniform_blocks(gpu, &info.layout);
        let vertex = shader_module(gpu, &info.vertex, blocks, None)?;
        let fragment = match &info.fragment {
            Some(stage) if needs_depth_clamp(info) => Some(shader_module(gpu, stage, blocks, Some(range))?),
            Some(stage) if stage.shader.wgsl() == info.vertex.shader.wgsl() => Some(vertex.clone()),
            Some(stage) => Some(shader_module(gpu, stage, blocks, None)?),
            None => None,
        };
        let layout = self.pipeline_layout(gpu, &info.layout);
        gpu.checked(PipelineBuilder { info: info.clone(), layout, vertex, fragment })
    }

    pub fn build_compute_pipeline(&self, gpu: &Gpu, info: &ComputeInfo) -> BackendResult<ComputePipeline> {
        let module = shader_module(gpu, &info.stage, self.uniform_blocks(gpu, &info.layout), None)?;
        let raw = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&info.label),
            layout: Some(&self.pipeline_layout(gpu, &info.layout)),
            module: &module,
            entry_point: Some(&info.stage.entry_point().name),
            compilation_options: Default::default(),
            cache: None,
        });
        Ok(ComputePipeline { raw, layout: info.layout })
    }

    fn pipeline_layout(&self, gpu: &Gpu, layout: &PipelineLayout) -> wgpu::PipelineLayout {
        let mut groups = layout.groups.map(|group| Some(self.layouts[group?].raw(gpu, false)));
        let mut immediate_size = layout.immediate_size;
        if immediate_size > 0 && !gpu.has_immediates() {
            let host = layout.groups[IMMEDIATES_GROUP].map_or(&self.empty_group.layout, |group| &self.layouts[group]);
            groups[IMMEDIATES_GROUP] = Some(host.raw(gpu, true));
            immediate_size = 0;
        }
        let used = groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let desc = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups[..used], immediate_size };
        gpu.device.create_pipeline_layout(&desc)
    }
}

/// A browser clamps `frag_depth` to the viewport's range by itself.
fn needs_depth_clamp(info: &PipelineInfo) -> bool {
    !cfg!(target_family = "wasm") && info.writes_frag_depth()
}

/// With a `depth_range`, the stage's `frag_depth` is clamped to it.
fn shader_module(
    gpu: &Gpu,
    stage: &StageInfo,
    uniform_blocks: usize,
    depth_range: Option<DepthRange>,
) -> BackendResult<wgpu::ShaderModule> {
    let material = stage.shader.material();
    let wgsl = stage.shader.wgsl_with_edits().map_err(|why| BackendError::Unsupported(why.to_string()))?;
    let wgsl = wgsl.edited(|condition| match condition {
        Condition::NoImmediates => !gpu.has_immediates() && !material.immediates.is_empty(),
        Condition::Browser => cfg!(target_family = "wasm"),
    });
    let wgsl = super::opaque_uniforms::apply(wgsl, uniform_blocks, gpu.workarounds);
    let clamped = depth_range.and_then(|range| clamped_module(gpu, stage, &wgsl, range));
    let module = clamped.unwrap_or_else(|| gpu.shader_module(&material.name, wgsl.into()));
    gpu.check().map_err(|error| with_compiler_messages(error, &module))?;
    Ok(module)
}

/// `None` for text that does not parse, which wgpu is left to explain.
#[cfg(not(target_family = "wasm"))]
fn clamped_module(gpu: &Gpu, stage: &StageInfo, wgsl: &str, range: DepthRange) -> Option<wgpu::ShaderModule> {
    let module = super::frag_depth::clamped(wgsl, &stage.entry_point().name, range)?;
    let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
    let label = Some(stage.shader.material().name.as_str());
    Some(gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }))
}

#[cfg(target_family = "wasm")]
fn clamped_module(_: &Gpu, _: &StageInfo, _: &str, _: DepthRange) -> Option<wgpu::ShaderModule> {
    None
}

/// wgpu's error only says that the shader is invalid. Outside a browser the reasons are ready at once.
fn with_compiler_messages(error: BackendError, module: &wgpu::ShaderModule) -> BackendError {
    match (error, pin!(module.get_compilation_info()).poll(&mut Context::from_waker(Waker::noop()))) {
        (BackendError::Driver(text), Poll::Ready(info)) => {
            BackendError::Driver(info.messages.iter().fold(text, |text, reason| text + "\n" + &reason.message))
        }
        (error, _) => error,
    }
}
