//! Render-pass objects and framebuffers, made when a pass first needs them.
//!
//! A render pass takes its attachments from rest and leaves them ready for later fragment work, with no barrier around it.

use super::texture::VkTexture;
use crate::convert;
use crate::device::{Gpu, Owned};
use crate::queue::Scope;
use ash::vk::{self, AttachmentLoadOp as LoadOp, AttachmentStoreOp as StoreOp, ImageLayout};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendResult, PipelineInfo, Table, Targets};
use tercet_renderer_core::{Format, Load, MAX_COLOR_TARGETS, Slice, Texture};

pub const MAX_ATTACHMENTS: usize = 2 * MAX_COLOR_TARGETS + 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Attachment {
    format: vk::Format,
    load: LoadOp,
    load_stencil: LoadOp,
    store: StoreOp,
    initial_layout: ImageLayout,
    final_layout: ImageLayout,
}

impl Attachment {
    fn new(texture: &VkTexture, load: LoadOp, load_stencil: LoadOp, discard: bool) -> Self {
        // A change of layout covers every slice of a volume, and the others must survive.
        let is_kept = load == LoadOp::LOAD || load_stencil == LoadOp::LOAD || texture.is_volume();
        let initial_layout = if is_kept { texture.resting_layout } else { ImageLayout::UNDEFINED };
        let store = if discard { StoreOp::DONT_CARE } else { StoreOp::STORE };
        Self { format: texture.format, load, load_stencil, store, initial_layout, final_layout: texture.resting_layout }
    }
}

/// Attachments are numbered in the order of these fields.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RenderPassKey {
    colors: [Option<Attachment>; MAX_COLOR_TARGETS],
    depth: Option<Attachment>,
    resolves: [Option<Attachment>; MAX_COLOR_TARGETS],
    samples: u32,
}

impl RenderPassKey {
    /// Loads, stores, layouts and, with one subpass, resolves do not count for compatibility.
    pub fn compatible_with(gpu: &Gpu, info: &PipelineInfo) -> Self {
        let attachment = |format: Format| Attachment {
            format: gpu.native_format(format),
            load: LoadOp::CLEAR,
            load_stencil: LoadOp::CLEAR,
            store: StoreOp::STORE,
            initial_layout: ImageLayout::UNDEFINED,
            final_layout: convert::target_layout(format),
        };
        Self {
            colors: std::array::from_fn(|index| info.targets.get(index).map(|target| attachment(target.format))),
            depth: info.depth.map(|depth| attachment(depth.format)),
            samples: info.samples,
            ..Self::default()
        }
    }

    /// For a draw that covers a swapchain's image, and leaves it ready to present.
    pub fn presenting(format: vk::Format) -> Self {
        let mut key = Self { samples: 1, ..Self::default() };
        key.colors[0] = Some(Attachment {
            format,
            load: LoadOp::DONT_CARE,
            load_stencil: LoadOp::DONT_CARE,
            store: StoreOp::STORE,
            initial_layout: ImageLayout::UNDEFINED,
            final_layout: ImageLayout::PRESENT_SRC_KHR,
        });
        key
    }

    fn of(targets: &Targets, textures: &Table<Texture, VkTexture>) -> Self {
        fn load_op<T>(load: Load<T>) -> LoadOp {
            if let Load::Keep = load { LoadOp::LOAD } else { LoadOp::CLEAR }
        }
        let color =
            |slice: Slice, load, discard| Attachment::new(&textures[slice.texture], load, LoadOp::DONT_CARE, discard);
        Self {
            colors: targets.colors.map(|target| target.map(|it| color(it.slice, load_op(it.load), it.discard))),
            depth: targets.depth.map(|depth| {
                let texture = &textures[depth.slice.texture];
                let has_stencil = texture.desc.format.has_stencil();
                let stencil = if has_stencil { load_op(depth.load_stencil) } else { LoadOp::DONT_CARE };
                Attachment::new(texture, load_op(depth.load), stencil, depth.discard)
            }),
            resolves: targets.colors.map(|target| Some(color(target?.resolve?, LoadOp::DONT_CARE, false))),
            samples: targets.samples,
        }
    }

    pub fn create(&self, gpu: &Arc<Gpu>) -> BackendResult<Owned<vk::RenderPass>> {
        let mut descriptions = Vec::new();
        let mut add = |attachment: Option<Attachment>, samples, layout| {
            let Some(attachment) = attachment else {
                return vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout };
            };
            descriptions.push(vk::AttachmentDescription {
                flags: vk::AttachmentDescriptionFlags::empty(),
                format: attachment.format,
                samples: vk::SampleCountFlags::from_raw(samples),
                load_op: attachment.load,
                store_op: attachment.store,
                stencil_load_op: attachment.load_stencil,
                stencil_store_op: attachment.store,
                initial_layout: attachment.initial_layout,
                final_layout: attachment.final_layout,
            });
            vk::AttachmentReference { attachment: descriptions.len() as u32 - 1, layout }
        };
        let colors = self.colors.map(|color| add(color, self.samples, ImageLayout::COLOR_ATTACHMENT_OPTIMAL));
        let depth = add(self.depth, self.samples, ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        let resolves = self.resolves.map(|resolve| add(resolve, 1, ImageLayout::COLOR_ATTACHMENT_OPTIMAL));
        let count = self.colors.iter().flatten().count();
        let mut subpass = vk::SubpassDescription::default().color_attachments(&colors[..count]);
        if self.depth.is_some() {
            subpass = subpass.depth_stencil_attachment(&depth);
        }
        if self.resolves.iter().any(Option::is_some) {
            subpass = subpass.resolve_attachments(&resolves[..count]);
        }
        let dependency = |(src_subpass, from): (u32, Scope), (dst_subpass, to): (u32, Scope)| vk::SubpassDependency {
            src_subpass,
            dst_subpass,
            src_stage_mask: from.stages(),
            dst_stage_mask: to.stages(),
            src_access_mask: from.access(),
            dst_access_mask: to.access(),
            dependency_flags: vk::DependencyFlags::empty(),
        };
        // Compatible passes must have equal dependencies, so these cannot follow the attachments.
        let before = (vk::SUBPASS_EXTERNAL, Scope::BEFORE_ATTACHMENTS);
        let after = (vk::SUBPASS_EXTERNAL, Scope::FRAGMENTS);
        let inside = (0, Scope::ATTACHMENTS);
        let subpasses = [subpass];
        let dependencies = [dependency(before, inside), dependency(inside, after)];
        let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        // SAFETY: every reference was made with its description, and the core has checked the formats against `Caps`.
        gpu.own(unsafe { gpu.device.create_render_pass(&info.dependencies(&dependencies), None) })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Framebuffer {
    pub pass: vk::RenderPass,
    pub raw: vk::Framebuffer,
}

type FramebufferKey = (vk::RenderPass, [Option<Slice>; MAX_ATTACHMENTS]);

#[derive(Default)]
pub struct RenderPassCache {
    framebuffers: FxHashMap<FramebufferKey, Owned<vk::Framebuffer>>,
    /// The framebuffers that draw to each texture.
    users: FxHashMap<Texture, FxHashSet<FramebufferKey>>,
    passes: FxHashMap<RenderPassKey, Owned<vk::RenderPass>>,
}

impl RenderPassCache {
    pub fn render_pass(&mut self, gpu: &Arc<Gpu>, key: RenderPassKey) -> BackendResult<vk::RenderPass> {
        match self.passes.get(&key) {
            Some(known) => Ok(known.raw),
            None => Ok(self.passes.entry(key).or_insert(key.create(gpu)?).raw),
        }
    }

    pub fn framebuffer(
        &mut self,
        gpu: &Arc<Gpu>,
        targets: &Targets,
        textures: &mut Table<Texture, VkTexture>,
    ) -> BackendResult<Framebuffer> {
        let pass = self.render_pass(gpu, RenderPassKey::of(targets, textures))?;
        let colors = targets.colors.iter().flatten();
        let depth = targets.depth.map(|depth| depth.slice);
        let resolves = colors.clone().filter_map(|color| color.resolve);
        let mut slices = colors.map(|color| color.slice).chain(depth).chain(resolves);
        let key = (pass, std::array::from_fn(|_| slices.next()));
        if let Some(known) = self.framebuffers.get(&key) {
            return Ok(Framebuffer { pass, raw: known.raw });
        }
        let views = key.1.into_iter().flatten().map(|slice| textures[slice.texture].target_view(slice));
        let views = views.collect::<BackendResult<Vec<_>>>()?;
        let [width, height] = targets.size;
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).width(width).height(height).layers(1);
        // SAFETY: the views are in the render pass's order, and all of this size.
        let made = gpu.own(unsafe { gpu.device.create_framebuffer(&info.attachments(&views), None) })?;
        for slice in key.1.iter().flatten() {
            self.users.entry(slice.texture).or_default().insert(key);
        }
        Ok(Framebuffer { pass, raw: self.framebuffers.entry(key).or_insert(made).raw })
    }

    /// Takes out the framebuffers that draw to `texture`.
    pub fn forget(&mut self, texture: Texture) -> Vec<Owned<vk::Framebuffer>> {
        let mut taken = Vec::new();
        for key in self.users.remove(&texture).unwrap_or_default() {
            for slice in key.1.iter().flatten() {
                if let Some(users) = self.users.get_mut(&slice.texture) {
                    users.remove(&key);
                }
            }
            taken.extend(self.framebuffers.remove(&key));
        }
        taken
    }
}
