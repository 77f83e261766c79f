//! Checks that a stage's code agrees with its reflection.
//!
//! The core validates groups, vertex streams and targets against the reflection, and the driver reads only the code.
//! A material that was edited can make the two differ, and a driver then crashes on a descriptor that is not there.

use super::Layout;
use super::binary::is_complete;
use super::interface::{Descriptor, Interface, Ports};
use spirv::{ExecutionModel, Word};
use tercet_renderer_core::backend::StageInfo;
use tercet_shader_types::{BindingKind, Port, SampleType, Stage};

/// The error says what the code does that the reflection does not.
pub fn against_reflection(code: &[Word], stage: &StageInfo, layout: &Layout<'_>) -> Result<(), String> {
    let entry = stage.entry_point();
    let interface = Interface::read(code).filter(|_| is_complete(code)).ok_or("is damaged")?;
    let model = match entry.stage {
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Fragment => ExecutionModel::Fragment,
        _ => ExecutionModel::GLCompute,
    };
    if interface.entry_point != Some((model, entry.name.clone().into_bytes())) {
        return Err(format!("has no {model:?} entry point of that name"));
    }
    for descriptor in &interface.descriptors {
        is_bound(descriptor, stage, layout)?;
    }
    same_ports("inputs", &interface.inputs, &entry.inputs)?;
    same_ports("outputs", &interface.outputs, &entry.outputs)?;
    fits("`var<immediate>`", interface.push_constant_bytes, layout.immediate_size)?;
    fits("`var<workgroup>`", interface.workgroup_bytes, entry.workgroup_bytes)?;
    if interface.workgroup_size != entry.workgroup_size {
        return Err(format!("has a workgroup size of {:?}, not {:?}", interface.workgroup_size, entry.workgroup_size));
    }
    Ok(())
}

fn is_bound(descriptor: &Descriptor, stage: &StageInfo, layout: &Layout<'_>) -> Result<(), String> {
    let &Descriptor { group, binding, kind, sampling } = descriptor;
    let place = || format!("@group({group}) @binding({binding})");
    // A place in the layout is not enough: a group may leave out whatever the entry point does not list.
    let declared = &stage.shader.material().bindings;
    let mut listed = stage.entry_point().bindings.iter().filter_map(|&index| declared.get(index as usize));
    let is_listed = listed.any(|listed| (listed.group, listed.binding) == (group, binding));
    let Some((_, bound)) = layout.find(group, binding).filter(|_| is_listed) else {
        return Err(format!("uses {}, which the entry point does not list", place()));
    };
    if !serves(bound, kind) {
        return Err(format!("uses {} as {kind:?}, not as {bound:?}", place()));
    }
    match (bound, sampling) {
        (BindingKind::Sampler { comparison, .. }, Some(compares)) if comparison != compares => {
            let needed = if compares { "sampler_comparison" } else { "sampler" };
            Err(format!("uses {} as a `{needed}`", place()))
        }
        (BindingKind::Texture { sample_type: SampleType::UnfilteredFloat, .. }, Some(_)) => {
            Err(format!("samples {}, which is declared as only loaded from", place()))
        }
        _ => Ok(()),
    }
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

fn same_ports(what: &str, in_code: &Ports, reflected: &[Port]) -> Result<(), String> {
    let reflected: Ports = reflected.iter().map(|port| (port.location, port.scalar, port.components)).collect();
    if *in_code == reflected {
        return Ok(());
    }
    let describe = |ports: &Ports| {
        let each = ports.iter().map(|(location, scalar, count)| format!("{count} {scalar:?} at @location({location})"));
        each.collect::<Vec<_>>().join(", ")
    };
    Err(format!("has the {what} [{}], not [{}]", describe(in_code), describe(&reflected)))
}

fn fits(what: &str, used: u32, reflected: u32) -> Result<(), String> {
    if used <= reflected { Ok(()) } else { Err(format!("uses {used} bytes of {what}, not {reflected}")) }
}
