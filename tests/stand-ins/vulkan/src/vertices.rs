//! Robust access that checks a vertex stream "against a range rounded down to the nearest multiple of the stride".
//!
//! A real driver would read zeros for the vertices past that range. We leave them out of a direct draw without indices.

use crate::Act;
use crate::devices::{Opaque, allocating};
use ash::vk;
use std::collections::HashMap;
use std::slice::from_raw_parts;
use std::sync::{LazyLock, Mutex, MutexGuard};

/// A handle that is used again replaces its old entry, so nothing needs removing.
#[derive(Default)]
struct Known {
    sizes: HashMap<vk::Buffer, u64>,
    streams: HashMap<vk::Pipeline, Vec<vk::VertexInputBindingDescription>>,
    pipelines: HashMap<vk::CommandBuffer, vk::Pipeline>,
    bound_bytes: HashMap<(vk::CommandBuffer, u32), u64>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap()
}

impl Known {
    fn whole_vertices(&self, commands: vk::CommandBuffer) -> Option<u64> {
        let streams = self.streams[&self.pipelines[&commands]].iter();
        let per_vertex = streams.filter(|stream| stream.input_rate == vk::VertexInputRate::VERTEX);
        per_vertex
            .filter_map(|stream| self.bound_bytes[&(commands, stream.binding)].checked_div(stream.stride.into()))
            .min()
    }
}

intercept! {
    fn vkCreateBuffer(
        device: vk::Device,
        info: &vk::BufferCreateInfo<'_>,
        allocator: Opaque,
        out: &mut vk::Buffer
    ) -> vk::Result = |real| {
        let result = allocating(|| real(device, info, allocator, out));
        known().sizes.insert(*out, info.size);
        result
    };

    fn vkCreateGraphicsPipelines(
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::GraphicsPipelineCreateInfo<'_>,
        allocator: Opaque,
        out: *mut vk::Pipeline
    ) -> vk::Result = |real| {
        let result = real(device, cache, count, infos, allocator, out);
        for (info, &pipeline) in from_raw_parts(infos, count as usize).iter().zip(from_raw_parts(out, count as usize)) {
            let input = &*info.p_vertex_input_state;
            let stream = |index| *input.p_vertex_binding_descriptions.add(index as usize);
            known().streams.insert(pipeline, (0..input.vertex_binding_description_count).map(stream).collect());
        }
        result
    };

    fn vkCmdBindPipeline(commands: vk::CommandBuffer, point: vk::PipelineBindPoint, pipeline: vk::Pipeline) = |real| {
        if point == vk::PipelineBindPoint::GRAPHICS {
            known().pipelines.insert(commands, pipeline);
        }
        real(commands, point, pipeline);
    };

    fn vkCmdBindVertexBuffers(
        commands: vk::CommandBuffer,
        first: u32,
        count: u32,
        buffers: *const vk::Buffer,
        offsets: *const u64
    ) = |real| {
        for index in 0..count {
            let bytes = known().sizes[&*buffers.add(index as usize)] - *offsets.add(index as usize);
            known().bound_bytes.insert((commands, first + index), bytes);
        }
        real(commands, first, count, buffers, offsets);
    };

    fn vkCmdDraw(commands: vk::CommandBuffer, count: u32, instances: u32, first: u32, first_instance: u32) = |real| {
        let end = known().whole_vertices(commands).filter(|_| Act::PlainRobustness.is_on()).unwrap_or(u64::MAX);
        let kept = end.saturating_sub(first.into()).min(count.into()) as u32;
        real(commands, kept, instances, first, first_instance);
    };
}
