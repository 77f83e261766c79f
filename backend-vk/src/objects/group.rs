//! Fills a group's descriptor set from its resources.

use super::Objects;
use super::descriptor::{VkGroup, descriptor_type};
use crate::device::Gpu;
use crate::queue::Queue;
use ash::vk;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendResult, GroupInfo, Resource};
use tercet_shader_types::BindingKind;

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
                (Resource::Sampler(sampler), _) => {
                    image_info.sampler = self.samplers.get(sampler).expect("the core passes live handles");
                }
                (_, BindingKind::Sampler { .. }) => image_info.sampler = self.samplers.placeholder(gpu)?,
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
            Resource::Sampler(sampler) => self.samplers.get(sampler).is_some(),
        }
    }
}
