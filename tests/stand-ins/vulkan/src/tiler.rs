//! Notes which stages are made to wait, which decides whether a tiling GPU can overlap one pass with the next.

use crate::controls::CONTROLS;
use crate::devices::Opaque;
use ash::vk;
use std::sync::atomic::Ordering::SeqCst;

fn note(waiting: vk::PipelineStageFlags) {
    CONTROLS.waiting_stages.fetch_or(waiting.as_raw(), SeqCst);
}

intercept! {
    fn vkCreateRenderPass(
        device: vk::Device,
        info: &vk::RenderPassCreateInfo<'_>,
        allocator: Opaque,
        out: Opaque
    ) -> vk::Result = |real| {
        for index in 0..info.dependency_count as usize {
            note((*info.p_dependencies.add(index)).dst_stage_mask);
        }
        real(device, info, allocator, out)
    };

    fn vkCmdPipelineBarrier(
        commands: vk::CommandBuffer,
        from: vk::PipelineStageFlags,
        to: vk::PipelineStageFlags,
        flags: vk::DependencyFlags,
        memory_count: u32,
        memory: Opaque,
        buffer_count: u32,
        buffers: Opaque,
        image_count: u32,
        images: Opaque
    ) = |real| {
        note(to);
        real(commands, from, to, flags, memory_count, memory, buffer_count, buffers, image_count, images)
    };
}
