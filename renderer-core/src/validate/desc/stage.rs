//! Finds a pipeline's entry points, and checks what they need against the device.

use super::alike::{self, Cause, Difference};
use super::{layout, limits};
use crate::backend::{LayoutEntry, StageInfo};
use crate::error::{Checked, owned};
use crate::resources::{BlockReaders, Declaration, PipelineRequirements, SmallInteger};
use crate::validate::Checker;
use crate::{BackendKind, Caps, ErrorKind, Feature, MAX_GROUPS, MAX_IMMEDIATE_SIZE, Place};
use std::collections::BTreeSet;
use tercet_shader_types::code::Unavailable;
use tercet_shader_types::requirements::{Requirements, UniformSource};
use tercet_shader_types::{Binding, BindingKind, EntryPoint, Field, Port, Profile, Resource, Shader, Stage, Target};

/// Locations below this work on every backend, since GL binds by name.
const PORTABLE_LOCATIONS: u32 = 16;

pub(crate) fn mismatch(label: &str, problem: String) -> ErrorKind {
    ErrorKind::ShaderMismatch { pipeline: owned(label), problem }
}

pub(crate) fn find(shader: &Shader, stage: Stage, name: Option<&str>, check: Checker<'_>) -> Checked<StageInfo> {
    let entries = &shader.variant().entry_points;
    let of_stage = || entries.iter().enumerate().filter(|(_, entry)| entry.stage == stage);
    let mut found = of_stage().filter(|(_, entry)| name.is_none_or(|name| entry.name == name));
    if let (Some((entry, _)), None) = (found.next(), found.next()) {
        return Ok(StageInfo { shader: shader.clone(), entry, target: check.caps.backend().target() });
    }
    let names = of_stage().map(|(_, entry)| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
    let (material, kind) = (&shader.material().name, format!("{stage:?}").to_ascii_lowercase());
    let way_out = match stage {
        Stage::Vertex => "; call `vertex_shader`",
        Stage::Fragment => "; call `without_fragment`",
        _ => "",
    };
    let problem = match name {
        _ if names.is_empty() => format!("`{material}` has no {kind} entry point{way_out}"),
        Some(name) => format!("`{material}` has no {kind} entry point `{name}`, only {names}"),
        None => format!("`{material}` has several {kind} entry points; name one of {names}"),
    };
    Err(mismatch(check.label, problem))
}

/// Gives `stages` the first of the device's targets that they all have code for. With none, [`requirements`] says why.
pub(crate) fn choose_target(stages: Vec<&mut StageInfo>, caps: &Caps) {
    let has_code = |stage: &StageInfo, target| stage.shader.check_code(stage.entry_point(), target).is_ok();
    if let Some(&target) = caps.targets.iter().find(|&&target| stages.iter().all(|stage| has_code(stage, target))) {
        for stage in stages {
            stage.target = target;
        }
    }
}

/// What drawing with `stages` takes. The device fills in the layouts' handles, which it finds by the declarations.
pub(crate) fn requirements(stages: &[&StageInfo], check: Checker<'_>) -> Checked<PipelineRequirements> {
    let used: Vec<&Binding> = stages.iter().flat_map(|stage| used_by(stage)).collect();
    let groups: BTreeSet<u32> = used.iter().map(|binding| binding.group).collect();
    check.limit("groups", groups.last().map_or(0, |&group| u64::from(group) + 1), MAX_GROUPS as u64)?;
    let mut required = PipelineRequirements { label: owned(check.label), ..PipelineRequirements::default() };
    for stage in stages {
        add_stage(&mut required, stage, check)?;
    }
    required.layout.immediate_size = required.immediate_size.next_multiple_of(16);

    let mut entries = Vec::new();
    for index in groups {
        let declared = shared_declarations(stages, &used, index, check.label)?;
        let group = &mut required.groups[index as usize];
        for (at, (binding, entry)) in declared.into_iter().enumerate() {
            let is_used = used.iter().any(|used| (used.group, used.binding) == (index, binding.binding));
            group.used |= u64::from(is_used) << at;
            let size = if let BindingKind::Uniform { size } = binding.kind { size } else { 0 };
            let readers = readers_of(binding, stages);
            group.declared.push(Declaration { name: binding.name.clone(), entry, size, readers });
            entries.push(entry);
            if layout::is_writable(binding.kind) {
                required.writable.push((index as usize, at));
            }
        }
        required.group_mask |= 1 << index;
    }
    limits::bindings(&entries, check)?;
    Ok(required)
}

/// The stages that use a uniform at the place of `declared`.
fn readers_of(declared: &Binding, stages: &[&StageInfo]) -> BlockReaders {
    let mut readers = BlockReaders::default();
    for stage in stages {
        for (used, &at) in used_by(stage).zip(&stage.entry_point().bindings) {
            if (used.group, used.binding) == (declared.group, declared.binding) && !used.fields.is_empty() {
                readers.add(stage, Some(at));
            }
        }
    }
    readers
}

/// Checks one stage against the device, and adds its immediates and small integers to `required`.
fn add_stage(required: &mut PipelineRequirements, stage: &StageInfo, check: Checker<'_>) -> Checked {
    fits_device(stage, check)?;
    let entry = stage.entry_point();
    // A device that is held to a profile refuses what the profile's own target would.
    let profile_target = check.caps.profile.map(Profile::target).filter(|&target| target != stage.target);
    let mut of_code = Vec::new();
    for target in std::iter::once(stage.target).chain(profile_target) {
        of_code.extend(entry.requirements(target).map_err(|reason| unavailable(entry, target, reason, check))?);
    }
    for requirements in &of_code {
        meets_requirements(requirements, entry.stage, check)?;
        note_small_integers(stage, requirements, &mut required.small_integers);
    }
    spares_driver(stage, check)?;
    if let Some(at) = entry.immediates {
        let block = &stage.shader.material().immediates[at as usize];
        check.feature(Feature::Immediates)?;
        check.limit("`var<immediate>` bytes", block.size, MAX_IMMEDIATE_SIZE as u32)?;
        required.immediate_size = required.immediate_size.max(block.size);
        required.immediates_name.clone_from(&block.name);
        required.immediate_readers.add(stage, None);
    }
    Ok(())
}

/// What only a profile counts: the rows that a driver adds, and a board's instructions and registers.
pub(crate) fn fits_profile(stage: &StageInfo, check: Checker<'_>) -> Checked {
    let Some(profile) = check.caps.profile.filter(|profile| profile.target() == Target::Glsl100) else { return Ok(()) };
    let entry = stage.entry_point();
    let refuse = |problem: &str| {
        let reason = format!(
            "`{}` does not fit {profile}: {problem}. `tercet compile --profile {profile}` shows where",
            entry.name
        );
        Err(ErrorKind::Unsupported { label: owned(check.label), backend: check.caps.backend(), reason })
    };
    if let Some(lack) = entry.lacks(profile) {
        return refuse(lack);
    }
    for usage in entry.usage(profile) {
        if matches!(usage.resource, Resource::Instructions | Resource::Registers) && usage.used > usage.available {
            return refuse(&format!("it needs about {} {}, of {}", usage.used, usage.resource, usage.available));
        }
        check.limit(usage.resource.name(), usage.used, usage.available)?;
    }
    Ok(())
}

/// Refuses what would crash the driver's compiler. Whatever else a driver cannot compile, it can be asked.
fn spares_driver(stage: &StageInfo, check: Checker<'_>) -> Checked {
    // A browser's compiler runs in a process of its own.
    if cfg!(target_family = "wasm") {
        return Ok(());
    }
    let entry = stage.entry_point();
    let estimate = entry.glsl(stage.target).ok().and_then(|glsl| glsl.preferred().estimate.as_ref());
    let Some(why) = estimate.and_then(|of| of.crash(&check.caps.adapter.name, entry.stage == Stage::Vertex)) else {
        return Ok(());
    };
    let reason = format!("`{}` would crash the driver: {why}", entry.name);
    Err(ErrorKind::Unsupported { label: owned(check.label), backend: check.caps.backend(), reason })
}

impl Caps {
    /// Whether the device has the features and the room for every entry point of `shader`, so that a program can
    /// choose between variants.
    ///
    /// On a [board](Self::board) it goes by that profile's estimate, which leaves a margin: the real GPU takes a few
    /// shaders for which this says no. Textures that ES 2 must emulate can still make a shader too large.
    pub fn fits(&self, shader: &Shader) -> bool {
        let mut held = self.clone();
        held.profile = self.profile.or(self.board());
        (0..shader.variant().entry_points.len()).all(|entry| {
            let mut stage = StageInfo { shader: shader.clone(), entry, target: self.backend().target() };
            choose_target(vec![&mut stage], self);
            let check = Checker::new("", &held);
            requirements(&[&stage], check).and_then(|_| fits_profile(&stage, check)).is_ok()
        })
    }
}

fn used_by(stage: &StageInfo) -> impl Iterator<Item = &Binding> {
    stage.entry_point().bindings.iter().map(|&at| &stage.shader.material().bindings[at as usize])
}

/// The declarations of group `index` that serve every stage: the last stage's if they do. Each comes with the entry that
/// allows all their uses.
fn shared_declarations<'a>(
    stages: &[&'a StageInfo],
    used: &[&Binding],
    index: u32,
    label: &str,
) -> Checked<Vec<(&'a Binding, LayoutEntry)>> {
    let mut problem = String::new();
    for stage in stages.iter().rev().filter(|stage| used_by(stage).any(|binding| binding.group == index)) {
        let material = stage.shader.material();
        let same_material = stages.iter().filter(|other| std::sync::Arc::ptr_eq(other.shader.material(), material));
        let preferred: Vec<u32> = same_material.flat_map(|other| other.entry_point().bindings.clone()).collect();
        let declared = layout::declared(material, index, &preferred)?;
        let mut entries = layout::entries(&declared);
        match used.iter().filter(|binding| binding.group == index).try_for_each(|binding| allow(&mut entries, binding))
        {
            Ok(()) => return Ok(declared.into_iter().zip(entries).collect()),
            Err(difference) => problem = difference.to_string(),
        }
    }
    let problem = format!("its stages declare group {index} differently: {problem}; give one of them another group");
    Err(mismatch(label, problem))
}

/// Makes `entries` serve a binding that some stage uses.
fn allow<'a>(entries: &mut [LayoutEntry], used: &'a Binding) -> Result<(), Difference<'a>> {
    let LayoutEntry { binding, kind } = layout::entry(used);
    let entry = entries.iter_mut().find(|entry| entry.binding == binding);
    let there = entry.as_ref().map(|entry| entry.kind);
    let Some((entry, joined)) = entry.zip(there.and_then(|there| alike::join(there, kind))) else {
        let cause = Cause::Declared { sides: ["one", "the other"], here: Some(kind), there };
        return Err(Difference { binding, name: Some(&used.name), cause });
    };
    entry.kind = joined;
    Ok(())
}

fn fits_device(stage: &StageInfo, check: Checker<'_>) -> Checked {
    let (entry, limits) = (stage.entry_point(), &check.caps.limits);
    check.feature_if(entry.stage == Stage::Compute, Feature::Compute)?;
    let mut textures = 0u32;
    for binding in used_by(stage) {
        let is_storage = matches!(binding.kind, BindingKind::Storage { .. } | BindingKind::StorageTexture { .. });
        // The compiler refuses this, but a stored material may be older than that rule.
        if entry.stage == Stage::Vertex && layout::is_writable(binding.kind) {
            let problem = format!("the vertex stage uses `{}`, which is writable; declare it `read`", binding.name);
            return Err(mismatch(check.label, problem));
        }
        check.feature_if(is_storage, Feature::Storage)?;
        if let BindingKind::Texture { multisampled, .. } = binding.kind {
            check.feature_if(multisampled, Feature::MultisampledTextures)?;
            check.feature_if(entry.stage == Stage::Vertex, Feature::VertexTextures)?;
            textures += 1;
        }
    }
    let locations = |ports: &[Port]| ports.last().map_or(0, |port| u64::from(port.location) + 1);
    match entry.stage {
        Stage::Vertex => {
            let budget = limits.shader;
            check.limit("vertex attributes", entry.inputs.len() as u64, budget.attributes)?;
            check.limit("attribute locations", locations(&entry.inputs), budget.attributes.max(PORTABLE_LOCATIONS))?;
            check.limit("varying locations", locations(&entry.outputs), budget.varying_rows.max(PORTABLE_LOCATIONS))?;
            check.limit("vertex textures", textures, budget.vertex_units)?;
        }
        Stage::Fragment => check.limit("fragment textures", textures, limits.shader.fragment_units)?,
        _ => {
            for (size, limit) in entry.workgroup_size.into_iter().zip(limits.workgroup_size) {
                check.limit("a workgroup's edge", size, limit)?;
            }
            let invocations = entry.workgroup_size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            check.limit("invocations in a workgroup", invocations, limits.workgroup_invocations)?;
            check.limit("`var<workgroup>` bytes", entry.workgroup_bytes, limits.workgroup_bytes)?;
        }
    }
    // A build embeds code only for the backends that draw, and may have none of those.
    if check.caps.backend() == BackendKind::Null {
        return Ok(());
    }
    stage.shader.check_code(entry, stage.target).map_err(|reason| unavailable(entry, stage.target, reason, check))
}

fn unavailable(entry: &EntryPoint, target: Target, reason: Unavailable<'_>, check: Checker<'_>) -> ErrorKind {
    let reason = format!("`{}` has no {target} code: {reason}", entry.name);
    ErrorKind::Unsupported { label: owned(check.label), backend: check.caps.backend(), reason }
}

fn meets_requirements(requirements: &Requirements, stage: Stage, check: Checker<'_>) -> Checked {
    check.feature_if(requirements.derivatives, Feature::Derivatives)?;
    check.feature_if(requirements.frag_depth, Feature::FragDepth)?;
    check.feature_if(requirements.multiple_targets, Feature::MultipleTargets)?;
    let budget = check.caps.limits.shader;
    if stage == Stage::Vertex {
        check.limit("vertex uniform rows", requirements.uniform_rows, budget.vertex_rows)?;
        check.limit("vertex texture units", requirements.texture_units, budget.vertex_units)?;
    } else {
        check.limit("fragment uniform rows", requirements.uniform_rows, budget.fragment_rows)?;
        check.limit("fragment texture units", requirements.texture_units, budget.fragment_units)?;
    }
    check.limit("varying rows", requirements.varying_rows, budget.varying_rows)?;
    check.limit("vertex attributes", requirements.attributes, budget.attributes)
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
        found.push(SmallInteger {
            name,
            place,
            offset: integer.offset,
            signed: integer.signed,
            range: integer.range.clone(),
        });
    }
}
