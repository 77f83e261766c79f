//! What an entry point takes, gives and uses.

use super::binding_index;
use super::uniform::scalar;
use crate::ir::Validated;
use naga::common::wgsl::TryToWgsl;
use naga::{AddressSpace, Handle, Interpolation, Sampling, ShaderStage, TypeInner};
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
    let mut inputs =
        Ports { module, are_varyings: entry.stage == Stage::Fragment, found: Vec::new(), builtins: Vec::new() };
    for argument in &source.function.arguments {
        inputs.add(&argument.name, argument.ty, &argument.binding);
    }
    let mut outputs =
        Ports { module, are_varyings: entry.stage == Stage::Vertex, found: Vec::new(), builtins: inputs.builtins };
    if let Some(result) = &source.function.result {
        outputs.add(&None, result.ty, &result.binding);
    }
    entry.inputs = inputs.found;
    entry.outputs = outputs.found;
    entry.builtins = outputs.builtins;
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
            _ => entry.bindings.extend(binding_index(&material.bindings, module, global)),
        }
    }
    entry.bindings.sort_unstable();
    entry
}

struct Ports<'a> {
    module: &'a naga::Module,
    are_varyings: bool,
    found: Vec<Port>,
    builtins: Vec<String>,
}

impl Ports<'_> {
    fn add(&mut self, name: &Option<String>, ty: Handle<naga::Type>, binding: &Option<naga::Binding>) {
        let inner = &self.module.types[ty].inner;
        match (binding, inner) {
            (Some(naga::Binding::BuiltIn(builtin)), _) => {
                self.builtins.extend(builtin.try_to_wgsl().map(str::to_owned))
            }
            (&Some(naga::Binding::Location { location, interpolation, sampling, .. }), _) => {
                let mut port = Port::default();
                port.name = name.clone().unwrap_or_default();
                port.location = location;
                port.scalar = inner.scalar().map(scalar).unwrap_or_default();
                port.components = if let TypeInner::Vector { size, .. } = *inner { size.into() } else { 1 };
                if self.are_varyings {
                    port.interpolation = spell(interpolation, sampling);
                }
                self.found.push(port);
            }
            (None, TypeInner::Struct { members, .. }) => {
                members.iter().for_each(|member| self.add(&member.name, member.ty, &member.binding));
            }
            (None, _) => {}
        }
    }
}

fn spell(interpolation: Option<Interpolation>, sampling: Option<Sampling>) -> String {
    let (kind, usual) = match interpolation {
        None | Some(Interpolation::Perspective) => ("perspective", "center"),
        Some(Interpolation::Linear) => ("linear", "center"),
        Some(Interpolation::Flat | Interpolation::PerVertex) => ("flat", "first"),
    };
    let sampling = match sampling {
        None => usual,
        Some(Sampling::Center) => "center",
        Some(Sampling::Centroid) => "centroid",
        Some(Sampling::Sample) => "sample",
        Some(Sampling::First) => "first",
        Some(Sampling::Either) => "either",
    };
    format!("{kind}, {sampling}")
}
