//! Finds a pipeline's entry points, and checks what they need against the device.

use super::{Subject, layout};
use crate::backend::{LayoutEntry, StageInfo};
use crate::error::{Checked, owned};
use crate::resources::{Needs, SmallInteger};
use crate::{Caps, ErrorKind, Feature, MAX_GROUPS, MAX_IMMEDIATE_SIZE, Place};
use tercet_shader_types::code::Unavailable;
use tercet_shader_types::requirements::{Requirements, UniformSource};
use tercet_shader_types::{Binding, BindingKind, EntryPoint, Field, Shader, Stage, StorageAccess, Target};

/// Locations below this work on every backend, since GL binds by name.
const PORTABLE_LOCATIONS: u32 = 16;

pub(crate) type GroupShapes = [Option<Vec<LayoutEntry>>; MAX_GROUPS];

pub(crate) fn mismatch(label: &str, problem: String) -> ErrorKind {
    ErrorKind::ShaderMismatch { pipeline: owned(label), problem }
}

pub(crate) fn find(shader: &Shader, stage: Stage, name: Option<&str>, subject: Subject<'_>) -> Checked<StageInfo> {
    let entries = &shader.variant().entry_points;
    let of_stage = || entries.iter().enumerate().filter(|(_, entry)| entry.stage == stage);
    let mut found = of_stage().filter(|(_, entry)| name.is_none_or(|name| entry.name == name));
    if let (Some((entry, _)), None) = (found.next(), found.next()) {
        return Ok(StageInfo { shader: shader.clone(), entry, target: subject.caps.backend().target() });
    }
    let names = of_stage().map(|(_, entry)| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
    let (material, kind) = (&shader.material().name, format!("{stage:?}").to_ascii_lowercase());
    let problem = match (name, stage) {
        (_, Stage::Vertex) if names.is_empty() => {
            format!("`{material}` has no vertex entry point; call `vertex_shader`")
        }
        (_, Stage::Fragment) if names.is_empty() => {
            format!("`{material}` has no fragment entry point; call `without_fragment`")
        }
        _ if names.is_empty() => format!("`{material}` has no {kind} entry point"),
        (Some(name), _) => format!("`{material}` has no {kind} entry point `{name}`, only {names}"),
        (None, _) => format!("`{material}` has several {kind} entry points; name one of {names}"),
    };
    Err(mismatch(subject.label, problem))
}

/// Gives `stages` the first of the device's targets that they all have code for. With none, [`needs`] says why.
pub(crate) fn choose_target(stages: &mut [&mut StageInfo], caps: &Caps) {
    let has_code = |stage: &StageInfo, target| stage.shader.check_code(stage.entry_point(), target).is_ok();
    if let Some(&target) = caps.targets.iter().find(|&&target| stages.iter().all(|stage| has_code(stage, target))) {
        for stage in stages {
            stage.target = target;
        }
    }
}

/// What drawing with `stages` takes, but for the handles of its layouts.
pub(crate) fn needs(stages: &[&StageInfo], subject: Subject<'_>) -> Checked<(Needs, GroupShapes)> {
    let highest = stages.iter().flat_map(|stage| used_by(stage)).map(|binding| u64::from(binding.group)).max();
    subject.limit("groups", highest.map_or(0, |group| group + 1), MAX_GROUPS as u64)?;
    let mut needs = Needs { label: owned(subject.label), ..Needs::default() };
    for stage in stages {
        fits_device(stage, subject)?;
        // A device that is held to a profile refuses what the profile's own target would.
        let held_to = subject.caps.profile.map(|profile| profile.target()).filter(|&target| target != stage.target);
        let entry = stage.entry_point();
        let of = |target| entry.requirements(target).map_err(|reason| unavailable(entry, target, reason, subject));
        for requirements in [of(stage.target)?, held_to.map(of).transpose()?.flatten()].iter().flatten() {
            meets_requirements(requirements, entry.stage, subject)?;
            note_small_integers(stage, requirements, &mut needs.small_integers);
        }
        if let Some(block) = stage.entry_point().immediates.map(|at| &stage.shader.material().immediates[at as usize]) {
            subject.feature_if(true, Feature::Immediates)?;
            subject.limit("`var<immediate>` bytes", block.size, MAX_IMMEDIATE_SIZE as u32)?;
            needs.immediate_size = needs.immediate_size.max(block.size);
            needs.immediates_name.clone_from(&block.name);
        }
    }
    needs.layout.immediate_size = needs.immediate_size.next_multiple_of(16);

    let mut shapes = GroupShapes::default();
    let mut uniform_blocks = 0u32;
    let used: Vec<&Binding> = stages.iter().flat_map(|stage| used_by(stage)).collect();
    let group_from = |first: u32| used.iter().map(|binding| binding.group).filter(|&group| group >= first).min();
    for index in std::iter::successors(group_from(0), |index| group_from(index.checked_add(1)?)) {
        let declared = shared_declarations(stages, &used, index, subject.label)?;
        let group = &mut needs.groups[index as usize];
        for (at, binding) in declared.iter().enumerate() {
            let is_used = used.iter().any(|used| (used.group, used.binding) == (index, binding.binding));
            group.used |= u64::from(is_used) << at;
            let size = if let BindingKind::Uniform { size } = binding.kind { size } else { 0 };
            subject.limit("a uniform block's bytes", size, subject.caps.limits.uniform_size)?;
            uniform_blocks += u32::from(size > 0);
            group.declared.push((binding.name.clone(), size));
        }
        needs.group_mask |= 1 << index;
        shapes[index as usize] = Some(layout::entries(&declared));
    }
    subject.limit("uniform blocks", uniform_blocks, subject.caps.limits.uniform_blocks)?;
    Ok((needs, shapes))
}

fn used_by(stage: &StageInfo) -> impl Iterator<Item = &Binding> {
    stage.entry_point().bindings.iter().map(|&at| &stage.shader.material().bindings[at as usize])
}

/// The declarations of group `index` that serve every stage: the last stage's if they do.
fn shared_declarations<'a>(
    stages: &[&'a StageInfo],
    used: &[&Binding],
    index: u32,
    label: &str,
) -> Checked<Vec<&'a Binding>> {
    for stage in stages.iter().rev().filter(|stage| used_by(stage).any(|binding| binding.group == index)) {
        let material = stage.shader.material();
        let same_material = stages.iter().filter(|other| std::sync::Arc::ptr_eq(other.shader.material(), material));
        let preferred: Vec<u32> = same_material.flat_map(|other| other.entry_point().bindings.clone()).collect();
        let declared = layout::declared(material, index, &preferred)?;
        let entries = layout::entries(&declared);
        if used.iter().filter(|binding| binding.group == index).all(|binding| entries.contains(&layout::entry(binding)))
        {
            return Ok(declared);
        }
    }
    Err(mismatch(label, format!("its stages declare group {index} differently; give one of them another group")))
}

fn is_writable(kind: BindingKind) -> bool {
    match kind {
        BindingKind::Storage { writable, .. } => writable,
        BindingKind::StorageTexture { access, .. } => access != StorageAccess::Read,
        _ => false,
    }
}

fn fits_device(stage: &StageInfo, subject: Subject<'_>) -> Checked {
    let (entry, limits) = (stage.entry_point(), &subject.caps.limits);
    subject.feature_if(entry.stage == Stage::Compute, Feature::Compute)?;
    let mut textures = 0u32;
    for binding in used_by(stage) {
        let is_storage = matches!(binding.kind, BindingKind::Storage { .. } | BindingKind::StorageTexture { .. });
        if entry.stage == Stage::Vertex && is_writable(binding.kind) {
            let problem = format!("the vertex stage uses `{}`, which is writable; declare it `read`", binding.name);
            return Err(mismatch(subject.label, problem));
        }
        subject.feature_if(is_storage, Feature::Storage)?;
        if let BindingKind::Texture { multisampled, .. } = binding.kind {
            subject.feature_if(multisampled, Feature::MultisampledTextures)?;
            subject.feature_if(entry.stage == Stage::Vertex, Feature::VertexTextures)?;
            textures += 1;
        }
    }
    let locations = |ports: &[tercet_shader_types::Port]| ports.last().map_or(0, |port| u64::from(port.location) + 1);
    match entry.stage {
        Stage::Vertex => {
            let budget = limits.shader;
            subject.limit("vertex attributes", entry.inputs.len() as u64, budget.attributes)?;
            subject.limit(
                "attribute locations",
                locations(&entry.inputs),
                budget.attributes.max(PORTABLE_LOCATIONS),
            )?;
            subject.limit(
                "varying locations",
                locations(&entry.outputs),
                budget.varying_rows.max(PORTABLE_LOCATIONS),
            )?;
            subject.limit("vertex textures", textures, budget.vertex_units)?;
        }
        Stage::Fragment => subject.limit("fragment textures", textures, limits.shader.fragment_units)?,
        _ => {
            for (size, limit) in entry.workgroup_size.into_iter().zip(limits.workgroup_size) {
                subject.limit("a workgroup's edge", size, limit)?;
            }
            let invocations = entry.workgroup_size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            subject.limit("invocations in a workgroup", invocations, limits.workgroup_invocations)?;
            subject.limit("`var<workgroup>` bytes", entry.workgroup_bytes, limits.workgroup_bytes)?;
        }
    }
    stage.shader.check_code(entry, stage.target).map_err(|reason| unavailable(entry, stage.target, reason, subject))
}

fn unavailable(entry: &EntryPoint, target: Target, reason: Unavailable<'_>, subject: Subject<'_>) -> ErrorKind {
    let reason = format!("`{}` has no {target} code: {reason}", entry.name);
    ErrorKind::Unsupported { label: owned(subject.label), backend: subject.caps.backend(), reason }
}

fn meets_requirements(requirements: &Requirements, stage: Stage, subject: Subject<'_>) -> Checked {
    subject.feature_if(requirements.derivatives, Feature::Derivatives)?;
    subject.feature_if(requirements.frag_depth, Feature::FragDepth)?;
    subject.feature_if(requirements.multiple_targets, Feature::MultipleTargets)?;
    let budget = subject.caps.limits.shader;
    let (rows, units) = match stage {
        Stage::Vertex => (("vertex uniform rows", budget.vertex_rows), ("vertex texture units", budget.vertex_units)),
        _ => (("fragment uniform rows", budget.fragment_rows), ("fragment texture units", budget.fragment_units)),
    };
    subject.limit(rows.0, requirements.uniform_rows, rows.1)?;
    subject.limit(units.0, requirements.texture_units, units.1)?;
    subject.limit("varying rows", requirements.varying_rows, budget.varying_rows)?;
    subject.limit("vertex attributes", requirements.attributes, budget.attributes)
}

fn note_small_integers(stage: &StageInfo, requirements: &Requirements, found: &mut Vec<SmallInteger>) {
    let material = stage.shader.material();
    for integer in &requirements.small_integers {
        let (place, block, fields): (_, _, &[Field]) = match (integer.source, stage.entry_point().immediates) {
            (UniformSource::Binding(at), _) => {
                let binding = &material.bindings[at as usize];
                (Place::Binding { group: binding.group, binding: binding.binding }, &binding.name, &binding.fields)
            }
            (UniformSource::Immediates, Some(at)) => {
                let block = &material.immediates[at as usize];
                (Place::Immediates, &block.name, &block.fields)
            }
            (UniformSource::Immediates, None) => continue,
        };
        let is_read = |field: &&Field| !field.parameter || field.variants.contains(&stage.shader.variant_index());
        let field = fields.iter().filter(is_read).find(|field| field.offsets.contains(&integer.offset));
        let name = field.map_or(block, |field| &field.name).clone();
        found.push(SmallInteger { name, place, offset: integer.offset, signed: integer.signed });
    }
}
