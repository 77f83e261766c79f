//! A command buffer that is being recorded, and the barriers that take resources from rest and back.
//!
//! At rest, every write to a resource is visible to every stage. So a reader needs no barrier, and a writer needs one
//! before it, to wait for earlier readers, and one after it.
//!
//! The exception lets a tiling GPU shade one pass's vertices during the fragments of the pass before: what a render pass
//! has drawn is visible only to fragment work. A vertex or compute stage that reads textures waits for it first.

use crate::device::{Gpu, with_c_label};
use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stages};

/// One side of a barrier.
#[derive(Clone, Copy)]
pub struct Scope {
    // Lists, because ash's `|` is not `const`.
    stages: &'static [Stages],
    accesses: &'static [Access],
}

const fn scope(stages: &'static [Stages], accesses: &'static [Access]) -> Scope {
    Scope { stages, accesses }
}

impl Scope {
    pub const REST: Self = scope(&[Stages::ALL_COMMANDS], &[Access::MEMORY_READ, Access::MEMORY_WRITE]);
    pub const TRANSFER: Self = scope(&[Stages::TRANSFER], &[Access::TRANSFER_READ, Access::TRANSFER_WRITE]);
    pub const HOST: Self = scope(&[Stages::HOST], &[Access::HOST_READ]);
    /// Where storage is written.
    pub const STORAGE: Self =
        scope(&[Stages::FRAGMENT_SHADER, Stages::COMPUTE_SHADER], &[Access::SHADER_READ, Access::SHADER_WRITE]);
    pub const DISPATCH: Self = scope(&[Stages::DRAW_INDIRECT, Stages::COMPUTE_SHADER], &[Access::SHADER_WRITE]);
    pub const COMPUTE: Self = scope(&[Stages::COMPUTE_SHADER], &[Access::SHADER_READ, Access::SHADER_WRITE]);
    pub const ATTACHMENTS: Self = scope(
        &[Stages::EARLY_FRAGMENT_TESTS, Stages::LATE_FRAGMENT_TESTS, Stages::COLOR_ATTACHMENT_OUTPUT],
        &[
            Access::COLOR_ATTACHMENT_READ,
            Access::COLOR_ATTACHMENT_WRITE,
            Access::DEPTH_STENCIL_ATTACHMENT_READ,
            Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
        ],
    );

    /// All that may have used an attachment before its pass. Other writers have made their writes available.
    pub const BEFORE_ATTACHMENTS: Self = scope(
        &[
            Stages::VERTEX_SHADER,
            Stages::EARLY_FRAGMENT_TESTS,
            Stages::FRAGMENT_SHADER,
            Stages::LATE_FRAGMENT_TESTS,
            Stages::COLOR_ATTACHMENT_OUTPUT,
            Stages::COMPUTE_SHADER,
            Stages::TRANSFER,
        ],
        &[Access::COLOR_ATTACHMENT_WRITE, Access::DEPTH_STENCIL_ATTACHMENT_WRITE],
    );
    /// What a later render pass's fragments may do with an attachment.
    pub const FRAGMENTS: Self = scope(
        &[
            Stages::EARLY_FRAGMENT_TESTS,
            Stages::FRAGMENT_SHADER,
            Stages::LATE_FRAGMENT_TESTS,
            Stages::COLOR_ATTACHMENT_OUTPUT,
        ],
        &[
            Access::SHADER_READ,
            Access::COLOR_ATTACHMENT_READ,
            Access::COLOR_ATTACHMENT_WRITE,
            Access::DEPTH_STENCIL_ATTACHMENT_READ,
            Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
        ],
    );
    pub const VERTEX_READS: Self = scope(&[Stages::VERTEX_SHADER], &[Access::SHADER_READ]);

    pub fn stages(self) -> Stages {
        self.stages.iter().fold(Stages::empty(), |all, &stage| all | stage)
    }

    pub fn access(self) -> Access {
        self.accesses.iter().fold(Access::empty(), |all, &access| all | access)
    }
}

/// Some levels of an image, with all their layers or a run of them.
#[derive(Clone, Copy)]
pub struct Subresources {
    pub image: vk::Image,
    pub range: vk::ImageSubresourceRange,
    /// Their layout at rest.
    pub resting_layout: ImageLayout,
    pub is_volume: bool,
}

/// Only the queue makes one, for a command buffer that has begun and that no other thread records into.
#[derive(Clone, Copy)]
pub struct Encoder<'a> {
    pub gpu: &'a Gpu,
    pub raw: vk::CommandBuffer,
}

impl Encoder<'_> {
    /// Orders all memory use in `from` before that in `to`. Not inside a render pass.
    pub fn barrier(self, from: Scope, to: Scope) {
        let barrier = vk::MemoryBarrier::default().src_access_mask(from.access()).dst_access_mask(to.access());
        self.pipeline_barrier(from, to, &[barrier], &[]);
    }

    /// Moves `levels` from the layout `before` to `during`, runs `transfer`, and leaves them at rest.
    fn transfer(self, levels: Subresources, before: ImageLayout, during: ImageLayout, transfer: impl FnOnce()) {
        self.change_layout(levels, (Scope::REST, before), (Scope::TRANSFER, during));
        transfer();
        self.change_layout(levels, (Scope::TRANSFER, during), (Scope::REST, levels.resting_layout));
    }

    /// Runs `transfer` with `levels` in `TRANSFER_SRC_OPTIMAL`.
    pub fn reading(self, levels: Subresources, transfer: impl FnOnce()) {
        self.transfer(levels, levels.resting_layout, ImageLayout::TRANSFER_SRC_OPTIMAL, transfer);
    }

    /// Runs `transfer` with `levels` in `TRANSFER_DST_OPTIMAL`.
    pub fn writing(self, levels: Subresources, transfer: impl FnOnce()) {
        self.transfer(levels, levels.resting_layout, ImageLayout::TRANSFER_DST_OPTIMAL, transfer);
    }

    /// As `writing`, but what they held is lost.
    pub fn replacing(self, levels: Subresources, transfer: impl FnOnce()) {
        self.transfer(levels, ImageLayout::UNDEFINED, ImageLayout::TRANSFER_DST_OPTIMAL, transfer);
    }

    fn change_layout(self, levels: Subresources, (from, old): (Scope, ImageLayout), (to, new): (Scope, ImageLayout)) {
        // With `maintenance9`, one layer of a volume means one slice. This means all of them, with it or without.
        let layers = if levels.is_volume { vk::REMAINING_ARRAY_LAYERS } else { levels.range.layer_count };
        let barrier = vk::ImageMemoryBarrier::default()
            .image(levels.image)
            .subresource_range(levels.range.layer_count(layers))
            .src_access_mask(from.access())
            .dst_access_mask(to.access())
            .old_layout(old)
            .new_layout(new)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
        self.pipeline_barrier(from, to, &[], &[barrier]);
    }

    fn pipeline_barrier(self, from: Scope, to: Scope, memory: &[vk::MemoryBarrier], images: &[vk::ImageMemoryBarrier]) {
        let flags = vk::DependencyFlags::empty();
        // SAFETY: we are recording, outside a render pass, and each scope's accesses belong to its stages.
        unsafe {
            self.gpu.device.cmd_pipeline_barrier(self.raw, from.stages(), to.stages(), flags, memory, &[], images)
        };
    }

    pub fn copy_buffer(self, from: vk::Buffer, src_offset: u64, to: vk::Buffer, dst_offset: u64, size: u64) {
        let region = vk::BufferCopy { src_offset, dst_offset, size };
        // SAFETY: every buffer has both transfer uses, and the core has checked the ranges.
        unsafe { self.gpu.device.cmd_copy_buffer(self.raw, from, to, &[region]) };
    }

    pub fn push_label(self, label: &str) {
        let Some(labels) = &self.gpu.labels else { return };
        with_c_label(label, |name| {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name);
            // SAFETY: we are recording.
            unsafe { labels.cmd_begin_debug_utils_label(self.raw, &label) };
        });
    }

    pub fn pop_label(self) {
        if let Some(labels) = &self.gpu.labels {
            // SAFETY: pushes and pops are balanced within a step, and so within a command buffer.
            unsafe { labels.cmd_end_debug_utils_label(self.raw) };
        }
    }
}
