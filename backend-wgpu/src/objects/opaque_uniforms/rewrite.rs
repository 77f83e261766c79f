//! The change to the text. It needs naga, which wgpu has everywhere but in a browser.

use std::collections::BTreeMap;
use wgpu::naga::common::wgsl::TypeContext;
use wgpu::naga::{AddressSpace, Expression, Handle, Module, ResourceBinding, Type, TypeInner};

/// Each block gets a second variable on its binding, which takes over every use.
pub(super) fn edited(wgsl: &str, module: &Module) -> String {
    let mut prefixes = (0..).map(|number| format!("opaque{number}_"));
    let prefix = prefixes.find(|prefix| !wgsl.contains(prefix)).expect("the text is finite");

    let functions = module.functions.iter().map(|(_, function)| function);
    let mut uses = BTreeMap::new();
    for function in functions.chain(module.entry_points.iter().map(|entry| &entry.function)) {
        for (handle, expression) in function.expressions.iter() {
            if let &Expression::GlobalVariable(global) = expression
                && module.global_variables[global].space == AddressSpace::Uniform
                && let Some(bytes) = function.expressions.get_span(handle).to_range()
            {
                uses.insert(bytes.start, (bytes.end, global.index()));
            }
        }
    }
    let (mut text, mut copied) = (String::new(), 0);
    for (start, (end, index)) in uses {
        text += &wgsl[copied..start];
        text += &format!("{prefix}{index}[{prefix}{index}_zero()].value");
        copied = end;
    }
    text += &wgsl[copied..];

    for (handle, global) in module.global_variables.iter() {
        let (AddressSpace::Uniform, Some(ResourceBinding { group, binding })) = (global.space, global.binding) else {
            continue;
        };
        let name = format!("{prefix}{}", handle.index());
        let ty = module.to_ctx().type_to_string(global.ty);
        let scalar = path_to_scalar(module, global.ty);
        text += &format!(
            "\nstruct {name}_element {{ @align(16) value: {ty} }}\
             \n@group({group}) @binding({binding}) var<uniform> {name}: array<{name}_element, 1>;\
             \nfn {name}_zero() -> u32 {{ let word = u32({name}[0].value{scalar}); return (word * word) & 2u; }}\n"
        );
    }
    text
}

/// What follows a value of this type to name its first scalar.
fn path_to_scalar(module: &Module, mut ty: Handle<Type>) -> String {
    let mut path = String::new();
    loop {
        match &module.types[ty].inner {
            TypeInner::Struct { members, .. } => {
                path += ".";
                path += members[0].name.as_deref().unwrap_or_default();
                ty = members[0].ty;
            }
            TypeInner::Array { base, .. } => {
                path += "[0]";
                ty = *base;
            }
            TypeInner::Matrix { .. } => return path + "[0].x",
            TypeInner::Vector { .. } => return path + ".x",
            _ => return path,
        }
    }
}
