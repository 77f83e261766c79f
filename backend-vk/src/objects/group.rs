//! Bind groups and their layouts. A group is one descriptor set.
//!
//! A set's bindings are numbered from 0 whatever the shader calls them, because drivers allocate by the largest number.

use super::Objects;
use crate::caps;
use crate::convert::OrBackend;
use crate::device::{Gpu, Owned};
use crate::queue::Queue;
use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, GroupInfo, LayoutEntry, Resource};
use tercet_renderer_core::{Filter, SamplerDesc};
use tercet_shader_types::{BindingKind, StorageAccess};

type Pool = Arc<Owned<vk::DescriptorPool>>;

pub struct VkLayout {
    pub raw: Owned<vk::DescriptorSetLayout>,
    pub entries: Vec<LayoutEntry>,
    /// Each is twice the size of the one before. Sets of one layout cannot fragment a pool.
    pools: Vec<Pool>,
}

pub struct VkGroup {
    pub set: vk::DescriptorSet,
    /// How many uniforms it has, each of which takes a dynamic offset.
    pub uniforms: u8,
    /// One bit for each uniform: whether its bytes are recorded.
    pub recorded: u16,
    /// Kept if the set points into the ring, to make it again when the ring grows.
    info: Option<Box<GroupInfo>>,
    pool: Pool,
}

impl Drop for VkGroup {
    fn drop(&mut self) {
        // SAFETY: the set came from this pool, no work uses it, and only the backend's thread touches pools.
        let _ = unsafe { self.pool.gpu().device.free_descriptor_sets(self.pool.raw, &[self.set]) };
    }
}

fn descriptor_type(kind: BindingKind) -> Type {
    match kind {
        BindingKind::Uniform { .. } => Type::UNIFORM_BUFFER_DYNAMIC,
        BindingKind::Storage { .. } => Type::STORAGE_BUFFER,
        BindingKind::StorageTexture { .. } => Type::STORAGE_IMAGE,
        BindingKind::Sampler { .. } => Type::SAMPLER,
        _ => Type::SAMPLED_IMAGE,
    }
}

fn stages(kind: BindingKind) -> Stages {
    match kind {
        BindingKind::Storage { writable: true, .. }
        | BindingKind::StorageTexture { access: StorageAccess::Write | StorageAccess::ReadWrite, .. } => {
            Stages::FRAGMENT | Stages::COMPUTE
        }
        _ => Stages::VERTEX | Stages::FRAGMENT | Stages::COMPUTE,
    }
}

/// Refuses more descriptors than the fragment stage, which sees all, may have. The core has counted each kind.
pub fn check_counts<'a>(gpu: &Gpu, entries: impl Iterator<Item = &'a LayoutEntry>) -> BackendResult {
    let declared = entries.filter(|entry| descriptor_type(entry.kind) != Type::SAMPLER).count();
    let max = caps::stage_resources(gpu.limits());
    if declared <= max as usize {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "the shader declares {declared} resources and the device takes {max}; merge some, or split the shader"
    )))
}

impl VkLayout {
    pub fn new(gpu: &Arc<Gpu>, entries: &[LayoutEntry]) -> BackendResult<Self> {
        check_counts(gpu, entries.iter())?;
        let binding = |(entry, index): (&LayoutEntry, u32)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(descriptor_type(entry.kind))
                .descriptor_count(1)
                .stage_flags(stages(entry.kind))
        };
        let bindings: Vec<_> = entries.iter().zip(0..).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the bindings differ, and their numbers are within the device's limits.
        let raw = gpu.own(unsafe { gpu.device.create_descriptor_set_layout(&info, None) })?;
        Ok(Self { raw, entries: entries.to_vec(), pools: Vec::new() })
    }

    /// A set with nothing written to it yet.
    pub fn new_group(&mut self) -> BackendResult<VkGroup> {
        let gpu = self.raw.gpu();
        let layouts = [self.raw.raw];
        let allocate_from = |pool: &Pool| {
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&layouts);
            // SAFETY: in Vulkan 1.1 a full pool is an error code.
            let sets = unsafe { gpu.device.allocate_descriptor_sets(&info) };
            sets.map(|sets| VkGroup { set: sets[0], uniforms: 0, recorded: 0, info: None, pool: pool.clone() })
        };
        if let Some(found) = self.pools.iter().rev().find_map(|pool| allocate_from(pool).ok()) {
            return Ok(found);
        }
        let sets = 8 << self.pools.len().min(10);
        // A pool must have room for something, even if its sets are empty.
        let types = self.entries.iter().map(|entry| descriptor_type(entry.kind)).chain([Type::SAMPLER]);
        let sizes: Vec<_> = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: sets }).collect();
        let flags = vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET;
        let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(sets).pool_sizes(&sizes);
        // SAFETY: no count is zero.
        let pool = Arc::new(gpu.own(unsafe { gpu.device.create_descriptor_pool(&info, None) })?);
        let allocated = allocate_from(&pool).or_backend()?;
        self.pools.push(pool);
        Ok(allocated)
    }
}

impl Objects {
    /// `ring` is the buffer that recorded uniforms are in.
    pub fn make_group(&mut self, gpu: &Arc<Gpu>, info: &GroupInfo, ring: vk::Buffer) -> BackendResult<VkGroup> {
        let mut group = self.layouts[info.layout].new_group()?;
        let set = group.set;
        gpu.name(set, &info.label);
        for ((entry, &resource), index) in self.layouts[info.layout].entries.iter().zip(&info.resources).zip(0..) {
            let mut buffer_info = vk::DescriptorBufferInfo::default();
            let mut image_info = vk::DescriptorImageInfo::default();
            match (resource, entry.kind) {
                (Resource::Buffer { buffer, offset, size }, _) => {
                    buffer_info = buffer_info.buffer(self.buffers[buffer].memory.raw()).offset(offset).range(size);
                }
                // An absent uniform still takes a dynamic offset, which needs a buffer to be inside of.
                (_, BindingKind::Uniform { size }) => {
                    buffer_info.buffer = ring;
                    buffer_info.range = size.min(gpu.limits().max_uniform_buffer_range).into();
                    group.info.get_or_insert_with(|| Box::new(info.clone()));
                }
                (Resource::Texture { texture, first_level, levels }, _) => {
                    let texture = &mut self.textures[texture];
                    image_info.image_view = texture.shader_view(first_level, levels)?;
                    image_info.image_layout = texture.resting_layout;
                }
                (Resource::Sampler(sampler), _) => image_info.sampler = self.samplers[sampler].1,
                // Vulkan allows the binding to stay empty, but lavapipe then crashes.
                (_, BindingKind::Sampler { .. }) => {
                    image_info.sampler =
                        self.sampler_cache.get(gpu, &SamplerDesc::new("placeholder", Filter::Nearest))?;
                }
                (Resource::Absent | Resource::Recorded, _) => continue,
            }
            if let BindingKind::Uniform { .. } = entry.kind {
                group.recorded |= u16::from(resource == Resource::Recorded) << group.uniforms;
                group.uniforms += 1;
            }
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(index)
                .descriptor_type(descriptor_type(entry.kind))
                .buffer_info(std::slice::from_ref(&buffer_info))
                .image_info(std::slice::from_ref(&image_info));
            // SAFETY: the set is new, the core has matched the resource to the entry, and the type says which list is read.
            unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
        }
        Ok(group)
    }

    /// Makes new sets for the groups with recorded uniforms, which are now in `ring`. On failure the old sets stay.
    pub fn move_to_ring(&mut self, gpu: &Arc<Gpu>, queue: &mut Queue, ring: vk::Buffer) -> BackendResult {
        let infos: Vec<_> = self.groups.values_mut().map(|group| group.info.clone()).collect();
        let mut remade = Vec::new();
        for info in infos {
            // A group that names a destroyed resource is never bound again.
            let info = info.filter(|info| info.resources.iter().all(|resource| self.is_live(resource)));
            remade.push(info.map(|info| self.make_group(gpu, &info, ring)).transpose()?);
        }
        for (group, new) in self.groups.values_mut().zip(remade) {
            if let Some(new) = new {
                queue.retire([std::mem::replace(group, new)]);
            }
        }
        Ok(())
    }

    fn is_live(&self, resource: &Resource) -> bool {
        match *resource {
            Resource::Absent | Resource::Recorded => true,
            Resource::Buffer { buffer, .. } => self.buffers.get(buffer).is_some_and(|found| found.handle == buffer),
            Resource::Texture { texture, .. } => {
                self.textures.get(texture).is_some_and(|found| found.handle == texture)
            }
            Resource::Sampler(sampler) => self.samplers.get(sampler).is_some_and(|found| found.0 == sampler),
        }
    }
}
