//! Bind groups and their layouts.
//!
//! On a device without immediates no group is spare for them, so they become one more uniform at the end of the last
//! group. That group then has a second layout and a second bind group, for pipelines with immediates.

use super::page::Page;
use super::texture::Texture;
use super::{Objects, buffer};
use crate::convert;
use crate::device::Gpu;
use std::cell::{OnceCell, Ref, RefCell};
use std::rc::Rc;
use tercet_renderer_core::backend::{self, BackendError, BackendResult, GroupInfo, LayoutEntry, Resource};
use tercet_renderer_core::{Caps, Format, Label, MAX_IMMEDIATE_SIZE, TextureDesc};
use tercet_shader_types::wgsl::IMMEDIATES_BINDING;
use tercet_shader_types::{BindingKind, Dimension, SampleType, StorageAccess};
use wgpu::{BindingType, ShaderStages, TextureSampleType};

#[derive(Default)]
pub(crate) struct Layout {
    entries: Vec<wgpu::BindGroupLayoutEntry>,
    pub kinds: Vec<BindingKind>,
    /// Without and with the binding for emulated immediates.
    raw: [OnceCell<wgpu::BindGroupLayout>; 2],
}

impl Layout {
    pub fn new(gpu: &Gpu, entries: &[LayoutEntry]) -> BackendResult<Self> {
        let end = if gpu.has_immediates() { gpu.limits.max_bindings_per_bind_group } else { IMMEDIATES_BINDING };
        if let Some(LayoutEntry { binding, .. }) = entries.iter().find(|entry| entry.binding >= end) {
            let why = format!("`@binding({binding})` is too large; number it below {end}");
            return Err(BackendError::Unsupported(why));
        }
        let layout = Self {
            entries: entries.iter().map(|entry| layout_entry(gpu, entry)).collect::<BackendResult<_>>()?,
            kinds: entries.iter().map(|entry| entry.kind).collect(),
            raw: Default::default(),
        };
        // Made at once, so that an error belongs to this call.
        layout.raw(gpu, false);
        Ok(layout)
    }

    pub fn raw(&self, gpu: &Gpu, with_immediates: bool) -> &wgpu::BindGroupLayout {
        self.raw[usize::from(with_immediates)].get_or_init(|| {
            let mut entries = self.entries.clone();
            entries.extend(with_immediates.then(|| wgpu::BindGroupLayoutEntry {
                binding: IMMEDIATES_BINDING,
                visibility: stages(gpu),
                ty: uniform(MAX_IMMEDIATE_SIZE as u32),
                count: None,
            }));
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        })
    }
}

fn stages(gpu: &Gpu) -> ShaderStages {
    let mut stages = ShaderStages::VERTEX_FRAGMENT;
    stages.set(ShaderStages::COMPUTE, gpu.downlevel.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS));
    stages
}

fn uniform(size: u32) -> BindingType {
    let min_binding_size = wgpu::BufferSize::new(size.into());
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size }
}

fn layout_entry(gpu: &Gpu, entry: &LayoutEntry) -> BackendResult<wgpu::BindGroupLayoutEntry> {
    let unknown = || BackendError::Unsupported(format!("it cannot bind a {:?}", entry.kind));
    let vertex_storage = gpu.downlevel.contains(wgpu::DownlevelFlags::VERTEX_STORAGE);
    let mut visibility = stages(gpu);
    let ty = match entry.kind {
        BindingKind::Uniform { size } => uniform(size),
        BindingKind::Storage { size, writable } => {
            let is_allowed = gpu.limits.max_storage_buffers_in_vertex_stage > 0;
            visibility.set(ShaderStages::VERTEX, vertex_storage && is_allowed && !writable);
            BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: !writable },
                has_dynamic_offset: false,
                min_binding_size: wgpu::BufferSize::new(size.into()),
            }
        }
        BindingKind::Texture { dimension, sample_type, multisampled } => BindingType::Texture {
            sample_type: match sample_type {
                SampleType::Float => TextureSampleType::Float { filterable: !multisampled },
                SampleType::UnfilteredFloat => TextureSampleType::Float { filterable: false },
                SampleType::Depth => TextureSampleType::Depth,
                SampleType::Sint => TextureSampleType::Sint,
                SampleType::Uint => TextureSampleType::Uint,
            },
            view_dimension: convert::view_dimension(dimension),
            multisampled,
        },
        BindingKind::StorageTexture { dimension, access, format } => {
            let is_allowed = gpu.limits.max_storage_textures_in_vertex_stage > 0;
            visibility.set(ShaderStages::VERTEX, vertex_storage && is_allowed && access == StorageAccess::Read);
            BindingType::StorageTexture {
                access: match access {
                    StorageAccess::Read => wgpu::StorageTextureAccess::ReadOnly,
                    StorageAccess::Write => wgpu::StorageTextureAccess::WriteOnly,
                    StorageAccess::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
                },
                format: convert::format(Format::of_texel(format).ok_or_else(unknown)?),
                view_dimension: convert::view_dimension(dimension),
            }
        }
        BindingKind::Sampler { comparison: true, .. } => BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        BindingKind::Sampler { filtering: true, .. } => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        BindingKind::Sampler { .. } => BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
        _ => return Err(unknown()),
    };
    Ok(wgpu::BindGroupLayoutEntry { binding: entry.binding, visibility, ty, count: None })
}

enum Bound {
    /// This many bytes of the page.
    Page(u64),
    Buffer {
        buffer: wgpu::Buffer,
        offset: u64,
        size: u64,
    },
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Bound {
    fn resource<'a>(&'a self, page: &'a Page) -> wgpu::BindingResource<'a> {
        let range = |buffer, offset, size| {
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) })
        };
        match self {
            Self::Page(size) => range(&page.buffer, 0, *size),
            Self::Buffer { buffer, offset, size } => range(buffer, *offset, *size),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

#[derive(Default)]
pub(crate) struct Group {
    label: Label,
    pub layout: Rc<Layout>,
    /// None for the empty group.
    pub layout_handle: Option<backend::Layout>,
    resources: Vec<Bound>,
    /// A bit for each entry whose texture cannot be filtered, or whose sampler filters.
    restricted: u64,
    /// For each uniform, whether its offset comes from the pass. The others' is 0.
    pub recorded: Vec<bool>,
    /// Without and with emulated immediates. Made when first bound after the page has moved.
    raw: [OnceCell<wgpu::BindGroup>; 2],
    /// Its bind groups for pipelines of other layouts, by the layout and whether with emulated immediates.
    for_others: RefCell<Vec<((backend::Layout, bool), wgpu::BindGroup)>>,
}

impl Group {
    #[inline]
    pub fn raw(&self, gpu: &Gpu, page: &Page, with_immediates: bool) -> &wgpu::BindGroup {
        self.raw[usize::from(with_immediates)].get_or_init(|| self.create(gpu, page, &self.layout, with_immediates))
    }

    /// For a layout that is declared alike. WebGPU binds a group only under the very layout that it was made with.
    #[cold]
    pub fn raw_for(
        &self,
        gpu: &Gpu,
        objects: &Objects,
        layout: backend::Layout,
        with_immediates: bool,
    ) -> Ref<'_, wgpu::BindGroup> {
        let key = (layout, with_immediates);
        let known = self.for_others.borrow().iter().position(|(known, _)| *known == key);
        let index = known.unwrap_or_else(|| {
            let mut all = self.for_others.borrow_mut();
            all.push((key, self.create(gpu, &objects.page, &objects.layouts[layout], with_immediates)));
            all.len() - 1
        });
        Ref::map(self.for_others.borrow(), |all| &all[index].1)
    }

    fn create(&self, gpu: &Gpu, page: &Page, layout: &Layout, with_immediates: bool) -> wgpu::BindGroup {
        // The core lets through what does not suit the layout only for pipelines that do not use it.
        let stand_in = |(at, &kind): (usize, &BindingKind)| {
            let is_unfit = self.restricted & (1 << at) != 0 && kind != self.layout.kinds[at] && is_demanding(kind);
            is_unfit.then(|| placeholder(gpu, kind))
        };
        let stand_ins: Vec<_> = layout.kinds.iter().enumerate().map(stand_in).collect();
        let resources = self.resources.iter().zip(&stand_ins).map(|(own, stand_in)| stand_in.as_ref().unwrap_or(own));
        let immediates = Bound::Page(MAX_IMMEDIATE_SIZE as u64);
        let numbered = layout.entries.iter().map(|entry| entry.binding).zip(resources);
        let entries: Vec<_> = numbered
            .chain(with_immediates.then_some((IMMEDIATES_BINDING, &immediates)))
            .map(|(binding, bound)| wgpu::BindGroupEntry { binding, resource: bound.resource(page) })
            .collect();
        let layout = layout.raw(gpu, with_immediates);
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(&self.label), layout, entries: &entries })
    }

    pub fn forget_page(&mut self) {
        let [plain, with_immediates] = &mut self.raw;
        with_immediates.take();
        if self.resources.iter().any(|bound| matches!(bound, Bound::Page(_))) {
            plain.take();
        }
        self.for_others.get_mut().clear();
    }
}

/// Whether it takes only a texture that can be filtered, or only a sampler that does not filter.
fn is_demanding(kind: BindingKind) -> bool {
    matches!(
        kind,
        BindingKind::Texture { sample_type: SampleType::Float, .. } | BindingKind::Sampler { filtering: false, .. }
    )
}

impl Objects {
    pub fn build_group(&self, gpu: &Gpu, caps: &Caps, info: &GroupInfo) -> Group {
        let layout = self.layouts[info.layout].clone();
        let given = || layout.kinds.iter().zip(&info.resources);
        let resources = given().map(|(&kind, &resource)| match resource {
            Resource::Absent | Resource::Recorded => placeholder(gpu, kind),
            Resource::Buffer { buffer, offset, size } => {
                Bound::Buffer { buffer: self.buffers[buffer].clone(), offset, size }
            }
            Resource::Texture { texture, first_level, levels } => {
                Bound::Texture(self.textures[texture].view(first_level, levels))
            }
            Resource::Sampler(sampler) => Bound::Sampler(self.samplers[sampler].raw.clone()),
        });
        let is_restricted = |resource: &Resource| match *resource {
            Resource::Texture { texture, .. } => {
                let format = self.textures[texture].format;
                format.has_depth() || !caps.format(format).filter.is_available()
            }
            Resource::Sampler(sampler) => self.samplers[sampler].is_filtering,
            _ => false,
        };
        let uniforms = given().filter(|(kind, _)| matches!(kind, BindingKind::Uniform { .. }));
        let group = Group {
            label: info.label.clone(),
            layout_handle: Some(info.layout),
            resources: resources.collect(),
            restricted: info.resources.iter().rfold(0, |bits, resource| bits << 1 | u64::from(is_restricted(resource))),
            recorded: uniforms.map(|(_, resource)| *resource == Resource::Recorded).collect(),
            layout,
            ..Group::default()
        };
        group.raw(gpu, &self.page, false);
        group
    }
}

/// What fills a binding that was given nothing. None is shared, because two writable ones may not alias.
fn placeholder(gpu: &Gpu, kind: BindingKind) -> Bound {
    const LABEL: &str = "placeholder";
    let texture = |format, dimension, samples, usage| {
        let mut desc = TextureDesc::new(LABEL, format, 1, 1).samples(samples);
        desc.dimension = dimension;
        desc.size[2] = if matches!(dimension, Dimension::Cube | Dimension::CubeArray) { 6 } else { 1 };
        Bound::Texture(Texture::with_usage(gpu, &desc, usage).view(0, 1))
    };
    match kind {
        BindingKind::Uniform { size } => Bound::Page(size.into()),
        BindingKind::Storage { size, .. } => {
            let size = u64::from(size).next_multiple_of(16);
            Bound::Buffer { buffer: buffer::create_raw(gpu, LABEL, size, wgpu::BufferUsages::STORAGE), offset: 0, size }
        }
        BindingKind::Texture { dimension, sample_type, multisampled } => {
            let format = match sample_type {
                SampleType::Float | SampleType::UnfilteredFloat => Format::Rgba8Unorm,
                SampleType::Depth => Format::Depth16,
                SampleType::Sint => Format::Rgba8Sint,
                SampleType::Uint => Format::Rgba8Uint,
            };
            let mut usage = wgpu::TextureUsages::TEXTURE_BINDING;
            usage.set(wgpu::TextureUsages::RENDER_ATTACHMENT, multisampled);
            texture(format, dimension, if multisampled { 4 } else { 1 }, usage)
        }
        BindingKind::StorageTexture { dimension, format, .. } => {
            let format = Format::of_texel(format).expect("the layout was refused otherwise");
            texture(format, dimension, 1, wgpu::TextureUsages::STORAGE_BINDING)
        }
        BindingKind::Sampler { comparison, .. } => {
            let compare = comparison.then_some(wgpu::CompareFunction::Never);
            Bound::Sampler(gpu.device.create_sampler(&wgpu::SamplerDescriptor { compare, ..Default::default() }))
        }
        _ => unreachable!("the layout was refused"),
    }
}
