//! The draw that puts a picture on a swapchain's image.
//!
//! A blit would be shorter, but a surface need not allow transfers, and a blit cannot make the picture opaque.

use crate::builtin;
use crate::device::{Gpu, Owned};
use crate::objects::{RenderPassKey, VkLayout, VkTexture, create_sampler};
use crate::queue::Encoder;
use ash::vk::{self, ShaderStageFlags as Stages};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Filter, Format, SamplerDesc};
use tercet_shader_types::{BindingKind, Dimension, SampleType};

const SRGB_FORMATS: [vk::Format; 3] =
    [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB, vk::Format::A8B8G8R8_SRGB_PACK32];

pub struct Presenter {
    /// One for each surface format met so far.
    pipelines: FxHashMap<vk::Format, (Owned<vk::RenderPass>, Owned<vk::Pipeline>)>,
    layout: Owned<vk::PipelineLayout>,
    group_layout: VkLayout,
    sampler: Owned<vk::Sampler>,
}

/// A texture, as the draw reads it.
#[derive(Clone, Copy)]
pub struct Source {
    set: vk::DescriptorSet,
    is_srgb: bool,
}

/// A swapchain's image, as the draw writes it.
#[derive(Clone, Copy)]
pub struct Target {
    pub format: vk::Format,
    pub size: vk::Extent2D,
    /// How the picture is turned, so that the compositor need not.
    pub transform: vk::SurfaceTransformFlagsKHR,
    pub pass: vk::RenderPass,
    pub pipeline: vk::Pipeline,
    pub framebuffer: vk::Framebuffer,
}

impl Presenter {
    /// The one in `slot`, which is filled if it is empty.
    pub fn get_or_create<'a>(slot: &'a mut Option<Self>, gpu: &Arc<Gpu>) -> BackendResult<&'a mut Self> {
        if let Some(presenter) = slot {
            return Ok(presenter);
        }
        let bindings = [
            BindingKind::Texture { dimension: Dimension::D2, sample_type: SampleType::Float, multisampled: false },
            BindingKind::Sampler { comparison: false, filtering: true },
        ];
        let (group_layout, layout) = builtin::layouts(gpu, &bindings, Stages::FRAGMENT, size_of::<i32>())?;
        let sampler = create_sampler(gpu, &SamplerDesc::new("present", Filter::Linear))?;
        Ok(slot.insert(Self { pipelines: FxHashMap::default(), layout, group_layout, sampler }))
    }

    /// A target that still lacks its framebuffer.
    pub fn target(
        &mut self,
        format: vk::Format,
        size: vk::Extent2D,
        transform: vk::SurfaceTransformFlagsKHR,
    ) -> BackendResult<Target> {
        if !self.pipelines.contains_key(&format) {
            let pass = RenderPassKey::presenting(format).create(self.layout.gpu())?;
            let pipeline = self.pipeline(pass.raw)?;
            self.pipelines.insert(format, (pass, pipeline));
        }
        let (pass, pipeline) = &self.pipelines[&format];
        Ok(Target {
            format,
            size,
            transform,
            pass: pass.raw,
            pipeline: pipeline.raw,
            framebuffer: vk::Framebuffer::null(),
        })
    }

    fn pipeline(&self, pass: vk::RenderPass) -> BackendResult<Owned<vk::Pipeline>> {
        let gpu = self.layout.gpu();
        let cover = builtin::stage(gpu, builtin::COVER)?;
        let show = builtin::stage(gpu, builtin::SHOW)?;
        let stages = [cover.info(), show.info()];
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let blends = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let create = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blending)
            .dynamic_state(&dynamic)
            .layout(self.layout.raw)
            .render_pass(pass);
        // SAFETY: the stages fit each other, the layout, and a pass with one colour attachment.
        let made = unsafe { gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[create], None) };
        gpu.own_pipeline(made)
    }

    pub fn source(&mut self, texture: &mut VkTexture) -> BackendResult<Source> {
        let is_srgb = texture.desc.format == Format::Rgba8Srgb;
        if let Some(group) = &texture.present_set {
            return Ok(Source { set: group.set, is_srgb });
        }
        let image_view = texture.shader_view(0, 1)?;
        let group = self.group_layout.new_group()?;
        let image_layout = texture.resting_layout;
        let image_info = [vk::DescriptorImageInfo { sampler: self.sampler.raw, image_view, image_layout }];
        let write = vk::WriteDescriptorSet::default().dst_set(group.set).image_info(&image_info);
        let writes = [
            write.dst_binding(0).descriptor_type(vk::DescriptorType::SAMPLED_IMAGE),
            write.dst_binding(1).descriptor_type(vk::DescriptorType::SAMPLER),
        ];
        // SAFETY: the set is new, and has these two bindings.
        unsafe { self.layout.gpu().device.update_descriptor_sets(&writes, &[]) };
        Ok(Source { set: texture.present_set.insert(group).set, is_srgb })
    }

    /// Leaves the picture's bytes on the target, whichever of the two is sRGB.
    pub fn draw(&self, encoder: Encoder<'_>, source: Source, target: Target) {
        // 1 encodes as sRGB, and -1 decodes.
        let conversion = i32::from(source.is_srgb) - i32::from(SRGB_FORMATS.contains(&target.format));
        let area = vk::Rect2D::from(target.size);
        let vk::Extent2D { width, height } = target.size;
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(target.pass)
            .framebuffer(target.framebuffer)
            .render_area(area);
        let (device, raw, layout) = (&encoder.gpu.device, encoder.raw, self.layout.raw);
        // SAFETY: the picture is at rest, and the submission waits for the image before this command buffer.
        unsafe {
            device.cmd_begin_render_pass(raw, &begin, vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(raw, vk::PipelineBindPoint::GRAPHICS, target.pipeline);
            device.cmd_bind_descriptor_sets(raw, vk::PipelineBindPoint::GRAPHICS, layout, 0, &[source.set], &[]);
            device.cmd_push_constants(raw, layout, Stages::FRAGMENT, 0, &conversion.to_ne_bytes());
            device.cmd_set_viewport(raw, 0, &[viewport]);
            device.cmd_set_scissor(raw, 0, &[area]);
            device.cmd_draw(raw, 3, 1, 0, transform_bits(target.transform));
            device.cmd_end_render_pass(raw);
        }
    }
}

/// A transform as the shader takes it: the position of its flag. `INHERIT` has none of the shader's bits.
fn transform_bits(transform: vk::SurfaceTransformFlagsKHR) -> u32 {
    transform.as_raw().trailing_zeros()
}

/// Whether it exchanges width and height.
pub fn is_sideways(transform: vk::SurfaceTransformFlagsKHR) -> bool {
    transform_bits(transform) % 2 == 1
}

impl Target {
    /// Makes the framebuffer for one image of a swapchain with this format and size.
    pub fn create_framebuffer(
        &self,
        gpu: &Arc<Gpu>,
        image: vk::Image,
    ) -> BackendResult<(Owned<vk::ImageView>, Owned<vk::Framebuffer>)> {
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1).layer_count(1);
        let view =
            vk::ImageViewCreateInfo::default().image(image).format(self.format).view_type(vk::ImageViewType::TYPE_2D);
        // SAFETY: the image is a colour attachment of this format.
        let view = gpu.own(unsafe { gpu.device.create_image_view(&view.subresource_range(range), None) })?;
        let views = [view.raw];
        let vk::Extent2D { width, height } = self.size;
        let info = vk::FramebufferCreateInfo::default().render_pass(self.pass).width(width).height(height).layers(1);
        // SAFETY: the pass has one attachment, of the view's format, and this is the view's size.
        Ok((view, gpu.own(unsafe { gpu.device.create_framebuffer(&info.attachments(&views), None) })?))
    }
}
