//! Checks that a stage's code agrees with its reflection.
//!
//! The core validates groups, vertex streams and targets against the reflection, and the driver reads only the code.
//! A material that was edited can make the two differ, and a driver then crashes on a descriptor that is not there.

use super::Layout;
use super::binary::is_complete;
use super::reflect::{Module, Variable};
use super::sampling;
use spirv::{Decoration, ExecutionModel, StorageClass, Word};
use tercet_renderer_core::backend::StageInfo;
use tercet_shader_types::{BindingKind, Port, SampleType, Scalar, Stage};

const DAMAGED: &str = "is damaged";

/// The error says what the code does that the reflection does not.
pub fn against_reflection(code: &[Word], stage: &StageInfo, layout: &Layout<'_>) -> Result<(), String> {
    let entry = stage.entry_point();
    let module = Module::read(code).filter(|_| is_complete(code)).ok_or(DAMAGED)?;
    let model = match entry.stage {
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Fragment => ExecutionModel::Fragment,
        _ => ExecutionModel::GLCompute,
    };
    if module.entry_point != Some((model, entry.name.clone().into_bytes())) {
        return Err(format!("has no {model:?} entry point of that name"));
    }
    all_bound(&module, code, stage, layout)?;
    same_ports(&module, "inputs", StorageClass::Input, &entry.inputs)?;
    same_ports(&module, "outputs", StorageClass::Output, &entry.outputs)?;
    fits(&module, "`var<immediate>`", StorageClass::PushConstant, layout.immediate_size)?;
    fits(&module, "`var<workgroup>`", StorageClass::Workgroup, entry.workgroup_bytes)?;
    if module.workgroup_size != entry.workgroup_size {
        return Err(format!("has a workgroup size of {:?}, not {:?}", module.workgroup_size, entry.workgroup_size));
    }
    Ok(())
}

fn all_bound(module: &Module, code: &[Word], stage: &StageInfo, layout: &Layout<'_>) -> Result<(), String> {
    let sampled = sampling::uses(code);
    let declared = &stage.shader.material().bindings;
    for variable in &module.variables {
        let Some(group) = module.decoration(variable.id, Decoration::DescriptorSet) else { continue };
        let binding = module.decoration(variable.id, Decoration::Binding).ok_or(DAMAGED)?;
        let used = module.binding_kind(variable).ok_or(DAMAGED)?;
        let place = format!("@group({group}) @binding({binding})");
        // A place in the layout is not enough: a group may leave out whatever the entry point does not list.
        let mut listed = stage.entry_point().bindings.iter().map(|&index| &declared[index as usize]);
        let is_listed = listed.any(|listed| (listed.group, listed.binding) == (group, binding));
        let Some((_, bound)) = layout.find(group, binding).filter(|_| is_listed) else {
            return Err(format!("uses {place}, which the entry point does not list"));
        };
        match (bound, sampled.get(&variable.id)) {
            _ if !serves(bound, used) => return Err(format!("uses {place} as {used:?}, not as {bound:?}")),
            (BindingKind::Sampler { comparison, .. }, Some(&compares)) if comparison != compares => {
                let needed = if compares { "sampler_comparison" } else { "sampler" };
                return Err(format!("uses {place} as a `{needed}`"));
            }
            (BindingKind::Texture { sample_type: SampleType::UnfilteredFloat, .. }, Some(_)) => {
                return Err(format!("samples {place}, which is declared as only loaded from"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether what is bound as `bound` can be used as `used`.
fn serves(bound: BindingKind, used: BindingKind) -> bool {
    use BindingKind::{Sampler, Storage, Texture, Uniform};
    match (bound, used) {
        (Uniform { size }, Uniform { size: needed }) => size >= needed,
        (Storage { size, writable }, Storage { size: needed, writable: writes }) => {
            size >= needed && writable == writes
        }
        (Texture { dimension, sample_type: SampleType::Float, multisampled }, _) => {
            used == Texture { dimension, sample_type: SampleType::UnfilteredFloat, multisampled }
        }
        (Sampler { .. }, Sampler { .. }) => true,
        _ => bound == used,
    }
}

fn same_ports(module: &Module, what: &str, class: StorageClass, reflected: &[Port]) -> Result<(), String> {
    let mut in_code = Vec::new();
    for &Variable { id, ty, .. } in module.variables_in(class) {
        // A built-in value has no location.
        in_code.extend(module.decoration(id, Decoration::Location).map(|at| (at, ty.scalar, ty.components)));
    }
    in_code.sort_by_key(|&(location, ..)| location);
    let reflected: Vec<_> = reflected.iter().map(|port| (port.location, port.scalar, port.components)).collect();
    if in_code == reflected {
        return Ok(());
    }
    let describe = |ports: &[(u32, Scalar, u32)]| {
        let each = ports.iter().map(|(location, scalar, count)| format!("{count} {scalar:?} at @location({location})"));
        each.collect::<Vec<_>>().join(", ")
    };
    Err(format!("has the {what} [{}], not [{}]", describe(&in_code), describe(&reflected)))
}

fn fits(module: &Module, what: &str, class: StorageClass, reflected: u32) -> Result<(), String> {
    let used: u64 = module.variables_in(class).map(|variable| u64::from(variable.ty.size)).sum();
    if used <= reflected.into() { Ok(()) } else { Err(format!("uses {used} bytes of {what}, not {reflected}")) }
}
