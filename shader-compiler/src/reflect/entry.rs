//! What an entry point takes, gives and uses.

use super::binding_index;
use super::uniform::scalar;
use crate::ir::Validated;
use naga::common::wgsl::{ToWgsl, TryToWgsl};
use naga::{
    AddressSpace, Binding, Handle, Interpolation, Module, Sampling, ShaderStage, StructMember, Type, TypeInner,
};
use tercet_shader_types::{EntryPoint, MaterialData, Port, Stage};

/// Its bindings are all that its text mentions, in dead code too, since that is what WebGPU demands to be bound.
pub(crate) fn entry_point(valid: &Validated, index: usize, material: &MaterialData) -> EntryPoint {
    let module = &valid.module;
    let source = &module.entry_points[index];
    let mut entry = EntryPoint::default();
    entry.name = source.name.clone();
    entry.workgroup_size = source.workgroup_size;
    // The validator has refused the stages of mesh shading and ray tracing.
    entry.stage = match source.stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Fragment => Stage::Fragment,
        _ => Stage::Compute,
    };
    let naga::Function { arguments, result, .. } = &source.function;
    let inputs = arguments.iter().flat_map(|argument| flatten(module, &argument.name, argument.ty, &argument.binding));
    let outputs = result.iter().flat_map(|result| flatten(module, &None, result.ty, &result.binding));
    entry.builtins = inputs.clone().chain(outputs.clone()).filter_map(builtin).collect();
    entry.writes_sample_mask = outputs.clone().filter_map(builtin).any(|name| name == "sample_mask");
    entry.inputs = inputs.filter_map(|value| port(module, value, entry.stage == Stage::Fragment)).collect();
    entry.outputs = outputs.filter_map(|value| port(module, value, entry.stage == Stage::Vertex)).collect();
    entry.inputs.sort_by_key(|port| port.location);
    entry.outputs.sort_by_key(|port| port.location);

    let uses = valid.info.get_entry_point(index);
    for (_, global) in module.global_variables.iter().filter(|&(handle, _)| !uses[handle].is_empty()) {
        match global.space {
            AddressSpace::Immediate => {
                let block = material.immediates.iter().position(|block| Some(&block.name) == global.name.as_ref());
                entry.immediates = block.map(|block| block as u32);
            }
            AddressSpace::WorkGroup => {
                let size = module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16);
                entry.workgroup_bytes = entry.workgroup_bytes.saturating_add(size);
            }
            _ => entry.bindings.extend(binding_index(&material.bindings, module, global).map(|at| at as u32)),
        }
    }
    entry.bindings.sort_unstable();
    entry
}

/// The members of an argument or a result; or else itself, as the only one.
fn flatten(module: &Module, name: &Option<String>, ty: Handle<Type>, binding: &Option<Binding>) -> Vec<StructMember> {
    match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => members.clone(),
        _ => vec![StructMember { name: name.clone(), ty, binding: binding.clone(), offset: 0 }],
    }
}

fn builtin(value: StructMember) -> Option<String> {
    Some(value.binding?.to_built_in()?.try_to_wgsl()?.to_owned())
}

fn port(module: &Module, value: StructMember, is_varying: bool) -> Option<Port> {
    let Binding::Location { location, interpolation, sampling, .. } = value.binding? else { return None };
    let (inner, mut port) = (&module.types[value.ty].inner, Port::default());
    port.name = value.name.unwrap_or_default();
    port.location = location;
    port.scalar = inner.scalar().map(scalar).unwrap_or_default();
    port.components = if let TypeInner::Vector { size, .. } = *inner { size.into() } else { 1 };
    if is_varying {
        let kind = interpolation.unwrap_or(Interpolation::Perspective);
        let usual = if kind == Interpolation::Flat { Sampling::First } else { Sampling::Center };
        port.interpolation = format!("{}, {}", kind.to_wgsl(), sampling.unwrap_or(usual).to_wgsl());
    }
    Some(port)
}
