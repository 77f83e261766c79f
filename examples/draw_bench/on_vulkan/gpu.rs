//! The device, memory and transfers. None of this is timed but `submit` and `Mapped::write`.

use anyhow::{Context, Result};
use ash::vk::{self, ImageLayout as Layout, MemoryPropertyFlags as Memory};

pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;
const ONE_LEVEL: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub struct Gpu {
    pub name: String,
    pub device: ash::Device,
    queue: vk::Queue,
    family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
}

pub struct Mapped {
    pub raw: vk::Buffer,
    start: *mut u8,
    length: usize,
}

impl Mapped {
    pub fn write(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.length);
        // SAFETY: the mapping is this long, and the GPU is idle.
        unsafe { self.start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
}

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: the library stays loaded, and every handle comes from the call before.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load()?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let rank =
                |&physical: &vk::PhysicalDevice| match instance.get_physical_device_properties(physical).device_type {
                    vk::PhysicalDeviceType::DISCRETE_GPU => 0,
                    vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
                    _ => 2,
                };
            let physical = instance.enumerate_physical_devices()?.into_iter().min_by_key(rank).context("no GPU")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let draws = |family: &vk::QueueFamilyProperties| family.queue_flags.contains(vk::QueueFlags::GRAPHICS);
            let family = families.iter().position(draws).context("no graphics queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let device =
                instance.create_device(physical, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None)?;
            Ok(Self {
                name: instance
                    .get_physical_device_properties(physical)
                    .device_name_as_c_str()?
                    .to_string_lossy()
                    .into(),
                queue: device.get_device_queue(family, 0),
                memory: instance.get_physical_device_memory_properties(physical),
                family,
                device,
            })
        }
    }

    fn allocate(&self, needs: vk::MemoryRequirements, flags: Memory) -> Result<vk::DeviceMemory> {
        let mut kinds = self.memory.memory_types_as_slice().iter().zip(0..);
        let found =
            kinds.find(|(kind, at)| needs.memory_type_bits >> at & 1 == 1 && kind.property_flags.contains(flags));
        let info = vk::MemoryAllocateInfo::default().memory_type_index(found.context("no such memory")?.1);
        // SAFETY: the type is one of the device's.
        Ok(unsafe { self.device.allocate_memory(&info.allocation_size(needs.size), None)? })
    }

    fn buffer(&self, length: usize, flags: Memory) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        use vk::BufferUsageFlags as For;
        let usage =
            For::VERTEX_BUFFER | For::INDEX_BUFFER | For::UNIFORM_BUFFER | For::TRANSFER_SRC | For::TRANSFER_DST;
        // SAFETY: the memory meets the buffer's requirements.
        unsafe {
            let buffer =
                self.device.create_buffer(&vk::BufferCreateInfo::default().size(length as u64).usage(usage), None)?;
            let memory = self.allocate(self.device.get_buffer_memory_requirements(buffer), flags)?;
            self.device.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, memory))
        }
    }

    pub fn mapped(&self, bytes: &[u8]) -> Result<Mapped> {
        let (raw, memory) = self.buffer(bytes.len(), Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
        // SAFETY: the memory is visible, and not yet mapped.
        let start = unsafe { self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())? };
        let mapped = Mapped { raw, start: start.cast(), length: bytes.len() };
        mapped.write(bytes);
        Ok(mapped)
    }

    /// A buffer in the GPU's memory.
    pub fn resident(&self, bytes: &[u8]) -> Result<vk::Buffer> {
        let (buffer, _) = self.buffer(bytes.len(), Memory::DEVICE_LOCAL)?;
        // SAFETY: every caller's bytes are a few whole words.
        self.transfer(|commands| unsafe { self.device.cmd_update_buffer(commands, buffer, 0, bytes) })?;
        Ok(buffer)
    }

    pub fn image(&self, edge: u32, usage: vk::ImageUsageFlags) -> Result<(vk::Image, vk::ImageView)> {
        let info = vk::ImageCreateInfo {
            image_type: vk::ImageType::TYPE_2D,
            format: FORMAT,
            extent: vk::Extent3D { width: edge, height: edge, depth: 1 },
            mip_levels: 1,
            array_layers: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            usage,
            ..Default::default()
        };
        let view = vk::ImageViewCreateInfo::default().view_type(vk::ImageViewType::TYPE_2D).format(FORMAT);
        // SAFETY: the memory meets the image's requirements.
        unsafe {
            let image = self.device.create_image(&info, None)?;
            let memory = self.allocate(self.device.get_image_memory_requirements(image), Memory::DEVICE_LOCAL)?;
            self.device.bind_image_memory(image, memory, 0)?;
            Ok((image, self.device.create_image_view(&view.image(image).subresource_range(ONE_LEVEL), None)?))
        }
    }

    pub fn texture(&self, edge: u32, texels: &[u8]) -> Result<vk::ImageView> {
        let (image, view) = self.image(edge, vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST)?;
        let staging = self.mapped(texels)?.raw;
        self.transfer(|commands| {
            self.change_layout(commands, image, Layout::UNDEFINED, Layout::TRANSFER_DST_OPTIMAL);
            // SAFETY: the buffer holds the whole image.
            unsafe {
                self.device.cmd_copy_buffer_to_image(
                    commands,
                    staging,
                    image,
                    Layout::TRANSFER_DST_OPTIMAL,
                    &whole(edge),
                )
            };
            self.change_layout(commands, image, Layout::TRANSFER_DST_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL);
        })?;
        Ok(view)
    }

    pub fn read(&self, target: vk::Image, edge: u32) -> Result<Vec<u8>> {
        let copy = self.mapped(&vec![0; (4 * edge * edge) as usize])?;
        self.transfer(|commands| {
            self.change_layout(commands, target, Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::TRANSFER_SRC_OPTIMAL);
            // SAFETY: the buffer holds the whole image.
            unsafe {
                self.device.cmd_copy_image_to_buffer(
                    commands,
                    target,
                    Layout::TRANSFER_SRC_OPTIMAL,
                    copy.raw,
                    &whole(edge),
                )
            };
        })?;
        // SAFETY: the mapping is this long, and the copy has ended.
        Ok(unsafe { std::slice::from_raw_parts(copy.start, copy.length) }.to_vec())
    }

    fn change_layout(&self, commands: vk::CommandBuffer, image: vk::Image, from: Layout, to: Layout) {
        let (all, access) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let barrier =
            vk::ImageMemoryBarrier::default().image(image).subresource_range(ONE_LEVEL).old_layout(from).new_layout(to);
        let barriers = [barrier.src_access_mask(access).dst_access_mask(access)];
        // SAFETY: callers name the layout that the image is in.
        unsafe { self.device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &barriers) };
    }

    pub fn commands(&self) -> Result<(vk::CommandPool, vk::CommandBuffer)> {
        let info = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::TRANSIENT);
        // SAFETY: the family is the device's.
        unsafe {
            let pool = self.device.create_command_pool(&info.queue_family_index(self.family), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            Ok((pool, self.device.allocate_command_buffers(&info)?[0]))
        }
    }

    pub fn submit(
        &self,
        (pool, commands): (vk::CommandPool, vk::CommandBuffer),
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<()> {
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the pool's last submission has been waited for.
        unsafe {
            self.device.reset_command_pool(pool, Default::default())?;
            self.device.begin_command_buffer(commands, &once)?;
            record(commands);
            self.device.end_command_buffer(commands)?;
            Ok(self.device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?)
        }
    }

    fn transfer(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let (pool, commands) = self.commands()?;
        self.submit((pool, commands), record)?;
        self.wait()?;
        // SAFETY: its work has ended.
        unsafe { self.device.destroy_command_pool(pool, None) };
        Ok(())
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: only this thread uses the queue.
        unsafe { self.device.queue_wait_idle(self.queue) }.map_err(Into::into)
    }
}

fn whole(edge: u32) -> [vk::BufferImageCopy; 1] {
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(COLOR).layer_count(1);
    [vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D {
        width: edge,
        height: edge,
        depth: 1,
    })]
}
