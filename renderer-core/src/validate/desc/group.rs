//! Matches what a group is given with what the shader declares.

use super::{buffer, layout};
use crate::backend::{GroupInfo, LayoutEntry, Resource};
use crate::desc::BindingResource;
use crate::error::{Checked, owned};
use crate::resources::{GroupRecord, Resources};
use crate::validate::{Checker, aligned, usable, within};
use crate::{BufferRange, Caps, ErrorKind, Feature, Format, GroupDesc, TextureDesc, View};
use tercet_shader_types::{Binding, BindingKind, Dimension, SampleType, Scalar};

/// The group's layout, and a resource for each of its entries.
pub(crate) fn validate(
    desc: &GroupDesc,
    resources: &Resources,
    caps: &Caps,
) -> Checked<(Vec<LayoutEntry>, Vec<Resource>)> {
    let (material, variant) = (desc.shader.material(), desc.shader.variant());
    let mut preferred = Vec::new();
    for name in &desc.entry_points {
        let entry = variant.entry_points.iter().find(|entry| entry.name == *name);
        let missing = || ErrorKind::invalid(&desc.label, format!("`{}` has no entry point `{name}`", material.name));
        preferred.extend(&entry.ok_or_else(missing)?.bindings);
    }
    if preferred.is_empty() {
        preferred.extend(variant.entry_points.iter().flat_map(|entry| &entry.bindings));
    }
    let declared = layout::declared(material, desc.index, &preferred)?;
    let undeclared = |what: String| ErrorKind::invalid(&desc.label, format!("`{}` declares no {what}", material.name));
    if declared.is_empty() {
        return Err(undeclared(format!("group {}", desc.index)));
    }
    if let Some((number, _)) = desc.given.iter().find(|(number, _)| declared.iter().all(|b| b.binding != *number)) {
        return Err(undeclared(format!("binding {number} in group {}", desc.index)));
    }
    let bound = declared.iter().map(|binding| {
        let checker = BindingChecker { check: Checker::new(&desc.label, caps), binding, resources };
        match desc.given.iter().find(|(number, _)| *number == binding.binding) {
            Some((_, given)) => checker.resource(*given),
            None => Ok(left_out(binding.kind)),
        }
    });
    Ok((layout::entries(&declared), bound.collect::<Checked<_>>()?))
}

/// What stands for a binding that was given nothing.
pub(crate) fn left_out(kind: BindingKind) -> Resource {
    if matches!(kind, BindingKind::Uniform { .. }) { Resource::Recorded } else { Resource::Absent }
}

pub(crate) fn record(info: GroupInfo) -> GroupRecord {
    let (mut present, mut recorded) = (0, Vec::new());
    for (entry, &resource) in info.resources.iter().enumerate() {
        present |= u64::from(resource != Resource::Absent) << entry;
        if resource == Resource::Recorded {
            recorded.push(entry);
        }
    }
    GroupRecord { info, present, recorded }
}

/// Whether this device can bind `resource`, which suits `kind`. Asked again when the backend changes.
pub(crate) fn supported(resource: Resource, kind: BindingKind, resources: &Resources, check: Checker<'_>) -> Checked {
    let limits = &check.caps.limits;
    match (resource, kind) {
        (Resource::Buffer { size, .. }, BindingKind::Storage { .. }) => {
            check.limit("a storage binding's bytes", size, limits.storage_size)
        }
        (Resource::Texture { texture, levels, .. }, BindingKind::Texture { sample_type, multisampled, .. }) => {
            let desc = &resources.textures.get(texture)?.desc;
            check.feature_if(multisampled, Feature::MultisampledTextures)?;
            check.feature_if(levels != desc.levels, Feature::LevelRanges)?;
            if sample_type == SampleType::Float && !multisampled {
                let filter = check.caps.format(desc.format).filter;
                Checker { label: &desc.label, ..check }.format(filter, desc.format, "use a sampler on")?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Checks what is given for one declared variable.
struct BindingChecker<'a> {
    check: Checker<'a>,
    binding: &'a Binding,
    resources: &'a Resources,
}

impl BindingChecker<'_> {
    fn resource(&self, given: BindingResource) -> Checked<Resource> {
        let resource = match (self.binding.kind, given) {
            (BindingKind::Uniform { size }, BindingResource::Buffer(range)) => self.buffer(range, size, false)?,
            (BindingKind::Storage { size, .. }, BindingResource::Buffer(range)) => self.buffer(range, size, true)?,
            (BindingKind::Texture { dimension, sample_type, multisampled }, BindingResource::Texture(view)) => {
                let (desc, resource) = self.view(view, dimension)?;
                usable(&desc.label, desc.sampled, "target")?;
                self.expect(multisampled == (desc.samples > 1), || {
                    format!("`{}` has {} samples", desc.label, desc.samples)
                })?;
                self.texels(desc, sample_type, multisampled)?;
                resource
            }
            (BindingKind::StorageTexture { dimension, format, .. }, BindingResource::Texture(view)) => {
                let (desc, resource) = self.view(view, dimension)?;
                usable(&desc.label, desc.storage, "storage")?;
                let same = Format::of_texel(format) == Some(desc.format);
                self.expect(same, || {
                    format!("it is declared as {format:?}, and `{}` is {:?}", desc.label, desc.format)
                })?;
                let one_level = matches!(resource, Resource::Texture { levels: 1, .. });
                self.expect(one_level, || "a storage texture is one level; use `texture.levels(n..n + 1)`".into())?;
                resource
            }
            (BindingKind::Sampler { comparison, filtering }, BindingResource::Sampler(sampler)) => {
                let desc = self.resources.samplers.get(sampler)?;
                let needs = if comparison { "with" } else { "without" };
                self.expect(comparison == desc.compare.is_some(), || format!("it needs a sampler {needs} `compare`"))?;
                let allowed = comparison || filtering || !desc.is_filtering();
                self.expect(allowed, || "it samples depth, which allows nearest filters only".into())?;
                Resource::Sampler(sampler)
            }
            (BindingKind::Uniform { .. } | BindingKind::Storage { .. }, _) => {
                return Err(self.mismatch("it needs a buffer".into()));
            }
            (BindingKind::Sampler { .. }, _) => return Err(self.mismatch("it needs a sampler".into())),
            _ => return Err(self.mismatch("it needs a texture".into())),
        };
        supported(resource, self.binding.kind, self.resources, self.check)?;
        Ok(resource)
    }

    fn buffer(&self, range: BufferRange, needed: u32, storage: bool) -> Checked<Resource> {
        let desc = &self.resources.buffers.get(range.buffer)?.desc;
        let (has_use, name) = if storage { (desc.storage, "storage") } else { (desc.uniform, "uniform") };
        usable(&desc.label, has_use, name)?;
        let size = buffer::range_size(range, desc)?;
        aligned(&desc.label, "a binding's offset", range.offset, 256u32)?;
        self.expect(size >= needed.max(4).into(), || {
            format!("it needs {needed} bytes, and `{}` gives {size}", desc.label)
        })?;
        if storage {
            aligned(&desc.label, "a storage binding's size", size, 4u32)?;
        }
        let size = if storage { size } else { needed.next_multiple_of(16).into() };
        Ok(Resource::Buffer { buffer: range.buffer, offset: range.offset, size })
    }

    fn view(&self, view: View, dimension: Dimension) -> Checked<(&TextureDesc, Resource)> {
        let desc = &self.resources.textures.get(view.texture)?.desc;
        let (label, shape) = (&desc.label, desc.dimension);
        self.expect(shape == dimension, || format!("it is declared as {dimension:?}, and `{label}` is {shape:?}"))?;
        let end = view.end_level.unwrap_or(desc.levels);
        within(label, "the levels", end, desc.levels)?;
        self.expect(view.first_level < end, || "the range of levels is empty".into())?;
        let (texture, first_level) = (view.texture, view.first_level);
        Ok((desc, Resource::Texture { texture, first_level, levels: end - first_level }))
    }

    fn texels(&self, desc: &TextureDesc, sample_type: SampleType, multisampled: bool) -> Checked {
        let (scalar, is_depth) = (desc.format.scalar(), desc.format.has_depth());
        let (fits, needs) = match sample_type {
            SampleType::Float if is_depth && !multisampled => {
                (false, "colours; declare a `texture_depth_2d` for depth")
            }
            SampleType::Float | SampleType::UnfilteredFloat => (scalar == Scalar::F32, "floats"),
            SampleType::Depth => (is_depth, "depth"),
            SampleType::Sint => (scalar == Scalar::I32, "signed integers"),
            SampleType::Uint => (scalar == Scalar::U32, "unsigned integers"),
        };
        self.expect(fits, || format!("`{}` is {:?}, and it reads {needs}", desc.label, desc.format))
    }

    fn expect(&self, holds: bool, problem: impl FnOnce() -> String) -> Checked {
        if holds { Ok(()) } else { Err(self.mismatch(problem())) }
    }

    fn mismatch(&self, problem: String) -> ErrorKind {
        let (name, binding) = (self.binding.name.clone(), self.binding.binding);
        ErrorKind::BindingMismatch { group: owned(self.check.label), name, binding, problem }
    }
}
