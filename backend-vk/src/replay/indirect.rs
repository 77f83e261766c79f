//! Checks the numbers of indirect work on the GPU, and drops what is out of range, as WebGPU does.
//!
//! No feature makes too many workgroups safe, so every dispatch is checked. Draws are checked on devices without
//! `robustBufferAccess2`, where nothing else covers their indices. The records are copied to a buffer of ours, where a
//! compute shader empties the bad ones: before a render pass for all its draws, and before each dispatch.

use crate::builtin;
use crate::device::{AllocatedBuffer, Gpu, Owned};
use crate::objects::{Objects, VkGroup, VkLayout};
use crate::queue::{Encoder, Queue, Scope};
use ash::vk::{self, BufferUsageFlags as Usage, ShaderStageFlags as Stages};
use gpu_allocator::MemoryLocation;
use std::sync::Arc;
use tercet_renderer_core::Buffer;
use tercet_renderer_core::backend::{BackendError, BackendResult, ColdCommand, MAX_WORKGROUPS};
use tercet_shader_types::BindingKind;

const WORKGROUP_SIZE: u32 = 64;
const DISPATCH_BYTES: u32 = size_of::<vk::DispatchIndirectCommand>() as u32;
/// What one dispatch of the check covers. Every device can bind this much storage.
const MAX_BYTES: u64 = (MAX_WORKGROUPS * WORKGROUP_SIZE * draw_stride(false)) as u64;

pub const fn draw_stride(indexed: bool) -> u32 {
    (if indexed { size_of::<vk::DrawIndexedIndirectCommand>() } else { size_of::<vk::DrawIndirectCommand>() }) as u32
}

/// The records of one indirect command.
struct Records {
    buffer: Buffer,
    offset: u64,
    count: u32,
    stride: u32,
    bounds: [u32; 2],
}

impl Records {
    fn of(command: &ColdCommand) -> Option<Self> {
        match *command {
            ColdCommand::DrawIndirect { buffer, offset, count, indexed, bounds, .. } => {
                Some(Self { buffer, offset, count, stride: draw_stride(indexed), bounds })
            }
            ColdCommand::DispatchIndirect { buffer, offset, .. } => {
                Some(Self { buffer, offset, count: 1, stride: DISPATCH_BYTES, bounds: [MAX_WORKGROUPS, 0] })
            }
            _ => None,
        }
    }

    fn size(&self) -> u64 {
        u64::from(self.count) * u64::from(self.stride)
    }
}

/// The room that checking a pass's commands takes; 0 if they need no check.
pub fn bytes_to_validate(gpu: &Gpu, commands: &[ColdCommand]) -> u64 {
    if commands.iter().any(|command| matches!(command, ColdCommand::DispatchIndirect { .. })) {
        DISPATCH_BYTES.into()
    } else if gpu.physical.has_robust_access_2 {
        0
    } else {
        commands.iter().filter_map(Records::of).map(|records| records.size()).sum()
    }
}

pub struct IndirectValidator {
    /// One buffer serves every pass, since each check waits for all earlier work.
    arguments: Option<(VkGroup, AllocatedBuffer)>,
    pipeline: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    group_layout: VkLayout,
}

/// The validator, as a recording thread uses it.
#[derive(Clone, Copy)]
pub struct ValidatedArguments {
    /// Holds the checked records, packed in the order of their commands.
    pub buffer: vk::Buffer,
    set: vk::DescriptorSet,
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
}

/// `Records` in the shader.
type Immediates = [u32; 5];

impl IndirectValidator {
    /// The one in `slot`, which is filled if it is empty.
    pub fn get_or_create<'a>(slot: &'a mut Option<Self>, gpu: &Arc<Gpu>) -> BackendResult<&'a mut Self> {
        if let Some(validator) = slot {
            return Ok(validator);
        }
        let bindings = [BindingKind::Storage { size: 4, writable: true }];
        let (group_layout, layout) = builtin::layouts(gpu, &bindings, Stages::COMPUTE, size_of::<Immediates>())?;
        let stage = builtin::stage(gpu, builtin::CHECK)?;
        let create = vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(layout.raw);
        // SAFETY: the stage fits the layout.
        let made = unsafe { gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[create], None) };
        let pipeline = gpu.own_pipeline(made)?;
        Ok(slot.insert(Self { arguments: None, pipeline, layout, group_layout }))
    }

    /// Makes room for `bytes` of records.
    pub fn reserve(&mut self, queue: &mut Queue, bytes: u64) -> BackendResult<ValidatedArguments> {
        if bytes > MAX_BYTES {
            let why = format!("a pass's indirect draws take {bytes} bytes, and at most {MAX_BYTES} can be checked");
            return Err(BackendError::Unsupported(why + "; split the pass"));
        }
        let too_small = self.arguments.take_if(|(_, buffer)| buffer.size < bytes);
        queue.retire(too_small);
        let (group, buffer) = match &mut self.arguments {
            Some(arguments) => arguments,
            none => none.insert(create_arguments(&mut self.group_layout, bytes.next_power_of_two().max(1 << 12))?),
        };
        let (pipeline, layout) = (self.pipeline.raw, self.layout.raw);
        Ok(ValidatedArguments { buffer: buffer.raw(), set: group.set, pipeline, layout })
    }
}

fn create_arguments(layout: &mut VkLayout, size: u64) -> BackendResult<(VkGroup, AllocatedBuffer)> {
    let group = layout.new_group()?;
    let gpu = layout.raw.gpu();
    let usage = Usage::TRANSFER_DST | Usage::STORAGE_BUFFER | Usage::INDIRECT_BUFFER;
    let buffer = AllocatedBuffer::new(gpu, size, usage, MemoryLocation::GpuOnly)?;
    gpu.name(buffer.raw(), "checked indirect arguments");
    let whole = [vk::DescriptorBufferInfo { buffer: buffer.raw(), offset: 0, range: size }];
    let write =
        vk::WriteDescriptorSet::default().dst_set(group.set).descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
    // SAFETY: the set is new, and its one binding is a storage buffer.
    unsafe { gpu.device.update_descriptor_sets(&[write.buffer_info(&whole)], &[]) };
    Ok((group, buffer))
}

impl ValidatedArguments {
    /// Fills `buffer` from `commands`, outside a render pass. This replaces the compute pipeline, sets and immediates.
    pub fn validate(self, encoder: Encoder<'_>, objects: &Objects, commands: &[ColdCommand]) {
        let with_offsets = || {
            commands.iter().filter_map(Records::of).scan(0, |end, records| {
                let start = *end;
                *end += records.size();
                Some((start, records))
            })
        };
        encoder.barrier(Scope::REST, Scope::TRANSFER);
        for (start, records) in with_offsets() {
            let source = objects.buffers[records.buffer].memory.raw();
            encoder.copy_buffer(source, records.offset, self.buffer, start, records.size());
        }
        let device = &encoder.gpu.device;
        let raw = encoder.raw;
        let compute = vk::PipelineBindPoint::COMPUTE;
        encoder.barrier(Scope::TRANSFER, Scope::COMPUTE);
        // SAFETY: the set and the immediates fit the pipeline, and `reserve` has bounded the records.
        unsafe {
            device.cmd_bind_pipeline(raw, compute, self.pipeline);
            device.cmd_bind_descriptor_sets(raw, compute, self.layout, 0, &[self.set], &[]);
            for (start, Records { count, stride, bounds: [elements, instances], .. }) in with_offsets() {
                // Each writes its own records, but the validation layer sees one buffer and would report a hazard.
                if start > 0 && encoder.gpu.instance.is_validated() {
                    encoder.barrier(Scope::COMPUTE, Scope::COMPUTE);
                }
                let immediates: Immediates = [start as u32 / 4, count, stride / 4, elements, instances];
                device.cmd_push_constants(raw, self.layout, Stages::COMPUTE, 0, bytemuck::bytes_of(&immediates));
                device.cmd_dispatch(raw, count.div_ceil(WORKGROUP_SIZE), 1, 1);
            }
        }
        // From all stages, so that what follows also waits for the dispatches before the check.
        encoder.barrier(Scope::REST, Scope::REST);
    }
}
