//! Gathers what all variants declare into one list, so that a bind group outlives a change of variant.

use super::Uniform;
use crate::diagnostic::{Diagnostic, Result};
use crate::variant::VariantModule;
use naga::common::wgsl::ToWgsl;
use naga::{AddressSpace, GlobalVariable, ImageClass, ImageDimension, ScalarKind, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use tercet_shader_types::{Binding, BindingKind, Block, Dimension, Field, SampleType, StorageAccess, TexelFormat};

/// `uniforms` has a list for each variant.
pub(crate) fn bindings(variants: &[VariantModule], uniforms: &[Vec<Uniform>]) -> Result<Vec<Binding>> {
    let mut all: Vec<Binding> = Vec::new();
    let mut used = FxHashSet::default();
    for (variant_index, variant) in variants.iter().enumerate() {
        let module = &variant.declared.module;
        let entry_points = || (0..module.entry_points.len()).map(|entry| variant.declared.info.get_entry_point(entry));
        let pairs: Vec<_> = entry_points().flat_map(|entry| &entry.sampling_set).collect();
        for (handle, global) in module.global_variables.iter() {
            let Some(place) = global.binding else { continue };
            let name = global.name.clone().unwrap_or_default();
            let Some(kind) = declared_kind(module, global) else {
                let location = variant.text().locate_span(module.global_variables.get_span(handle));
                let message = format!("Tercet cannot bind the type of `{name}`");
                return Err(Diagnostic::error("binding", message).at(location, ""));
            };
            let index = binding_index(&all, module, global).unwrap_or_else(|| {
                let mut binding = Binding::default();
                binding.name = name.clone();
                binding.group = place.group;
                binding.binding = place.binding;
                binding.kind = kind;
                all.push(binding);
                all.len() - 1
            });
            if entry_points().any(|entry| !entry[handle].is_empty()) {
                used.insert(index);
            }
            let binding = &mut all[index];
            match (&mut binding.kind, kind) {
                (BindingKind::Uniform { size }, BindingKind::Uniform { size: here })
                | (BindingKind::Storage { size, .. }, BindingKind::Storage { size: here, .. }) => {
                    *size = here.max(*size)
                }
                (BindingKind::Texture { sample_type: sample_type @ SampleType::UnfilteredFloat, .. }, _)
                    if pairs.iter().any(|pair| pair.image == handle) =>
                {
                    *sample_type = SampleType::Float;
                }
                (BindingKind::Sampler { comparison: false, filtering }, _) => {
                    *filtering &= pairs.iter().filter(|pair| pair.sampler == handle).all(|pair| {
                        let texture = declared_kind(module, &module.global_variables[pair.image]);
                        matches!(texture, Some(BindingKind::Texture { sample_type: SampleType::UnfilteredFloat, .. }))
                    });
                }
                _ => {}
            }
            if let Some(uniform) = uniforms[variant_index].iter().find(|uniform| uniform.variable.name == name) {
                add_fields(&mut binding.fields, uniform, variant_index);
            }
        }
    }
    // A material that imports a shared group whole must describe its idle textures as those that sample them do.
    for (index, binding) in all.iter_mut().enumerate() {
        if let BindingKind::Texture { sample_type: idle @ SampleType::UnfilteredFloat, multisampled: false, .. } =
            &mut binding.kind
            && !used.contains(&index)
        {
            *idle = SampleType::Float;
        }
    }
    all.sort_by(|a, b| (a.group, a.binding, &a.name).cmp(&(b.group, b.binding, &b.name)));
    Ok(all)
}

pub(crate) fn immediates(uniforms: &[Vec<Uniform>]) -> Vec<Block> {
    let mut all: Vec<Block> = Vec::new();
    for (variant, uniforms) in uniforms.iter().enumerate() {
        for uniform in uniforms.iter().filter(|uniform| uniform.place.is_none()) {
            let index = all.iter().position(|block| block.name == uniform.variable.name).unwrap_or(all.len());
            all.resize_with(all.len().max(index + 1), Block::default);
            let block = &mut all[index];
            block.name = uniform.variable.name.clone();
            block.size = block.size.max(uniform.variable.size);
            add_fields(&mut block.fields, uniform, variant);
        }
    }
    all
}

/// A field that `@if` moves is listed once for each place.
fn add_fields(all: &mut Vec<Field>, uniform: &Uniform, variant: usize) {
    let key = |field: &Field| (field.name.clone(), field.scalar, field.offsets.clone());
    let known: FxHashMap<_, _> = all.iter().map(key).zip(0..).collect();
    for field in uniform.variable.fields(&uniform.variable.name) {
        let index = known.get(&key(&field)).copied().unwrap_or(all.len());
        if index == all.len() {
            all.push(field);
        }
        all[index].variants.push(variant as u32);
    }
}

/// The place in `bindings` of a variable of one variant.
pub(crate) fn binding_index(bindings: &[Binding], module: &naga::Module, global: &GlobalVariable) -> Option<usize> {
    let (place, kind) = (global.binding?, without_details(declared_kind(module, global)?));
    bindings.iter().position(|binding| {
        (binding.group, binding.binding, Some(&binding.name)) == (place.group, place.binding, global.name.as_ref())
            && without_details(binding.kind) == kind
    })
}

/// The kind without what may differ between variants of one binding.
fn without_details(mut kind: BindingKind) -> BindingKind {
    match &mut kind {
        BindingKind::Uniform { size } | BindingKind::Storage { size, .. } => *size = 0,
        BindingKind::Texture { sample_type: sample_type @ SampleType::Float, .. } => {
            *sample_type = SampleType::UnfilteredFloat
        }
        BindingKind::Sampler { filtering, .. } => *filtering = true,
        _ => {}
    }
    kind
}

/// The kind that asks least of what is bound, before its uses are known.
fn declared_kind(module: &naga::Module, global: &GlobalVariable) -> Option<BindingKind> {
    let inner = &module.types[global.ty].inner;
    Some(match (global.space, inner) {
        (AddressSpace::Uniform, _) => BindingKind::Uniform { size: inner.size(module.to_ctx()) },
        (AddressSpace::Storage { access }, _) => BindingKind::Storage {
            size: inner.size(module.to_ctx()),
            writable: access.contains(naga::StorageAccess::STORE),
        },
        (_, &TypeInner::Sampler { comparison }) => BindingKind::Sampler { comparison, filtering: true },
        (_, &TypeInner::Image { dim, arrayed, class }) => {
            let dimension = match (dim, arrayed) {
                (ImageDimension::D1, _) => Dimension::D1,
                (ImageDimension::D2, false) => Dimension::D2,
                (ImageDimension::D2, true) => Dimension::D2Array,
                (ImageDimension::D3, _) => Dimension::D3,
                (ImageDimension::Cube, false) => Dimension::Cube,
                (ImageDimension::Cube, true) => Dimension::CubeArray,
            };
            let texture = |sample_type, multisampled| BindingKind::Texture { dimension, sample_type, multisampled };
            match class {
                ImageClass::Sampled { kind: ScalarKind::Sint, multi } => texture(SampleType::Sint, multi),
                ImageClass::Sampled { kind: ScalarKind::Uint, multi } => texture(SampleType::Uint, multi),
                ImageClass::Sampled { multi, .. } => texture(SampleType::UnfilteredFloat, multi),
                ImageClass::Depth { multi } => texture(SampleType::Depth, multi),
                ImageClass::Storage { format, access } => {
                    let access = match access {
                        naga::StorageAccess::LOAD => StorageAccess::Read,
                        naga::StorageAccess::STORE => StorageAccess::Write,
                        _ => StorageAccess::ReadWrite,
                    };
                    // A material stores each format under its WGSL name.
                    let format = serde_json::from_value(format.to_wgsl().into()).unwrap_or(TexelFormat::Other);
                    BindingKind::StorageTexture { dimension, access, format }
                }
                ImageClass::External => return None,
            }
        }
        _ => return None,
    })
}
