//! Makes a fragment stage write the 32 bits of one of its numbers to an 8-bit target, for where no target holds them.

use super::wrapper::{Edited, free_places, parameter_name};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::Document;
use naga::{Binding, BuiltIn, Handle, Module, ScalarKind, Type, TypeInner};

/// Chooses the number, by counting through the components of each `@location` in order. After them comes 1 minus
/// the interpolated depth.
pub const CHANNEL_UNIFORM: &str = "tercet_channel";

/// What is not within this of zero is written as NaN, since GLSL ES 100 can find the bits only of a number.
const LARGEST: &str = "3.4028234e38";

/// `document`, with `fragment` writing the number's bytes, the lowest first. `module` is what it compiled to.
pub(crate) fn encode(document: &Document, module: &Module, vertex: Option<&str>, fragment: &str) -> Result<Document> {
    let mut edited = Edited::keeping(document, &[vertex.unwrap_or(fragment), fragment]);
    let callee = edited.demote(fragment)?;
    let entry = module.entry_points.iter().find(|entry| entry.name == fragment);
    let function = &entry.ok_or_else(|| Diagnostic::error("internal", "no such entry point"))?.function;
    let arguments = function.arguments.iter().enumerate();
    let inputs: Vec<_> = arguments
        .flat_map(|(at, argument)| ports(module, parameter_name(at), argument.ty, &argument.binding))
        .collect();
    let result = function.result.iter();
    let mut outputs: Vec<_> =
        result.flat_map(|result| ports(module, "tercet_result".into(), result.ty, &result.binding)).collect();
    outputs.sort_by_key(|port| port.location());

    let mut numbers = Vec::new();
    for Port { path, ty, .. } in outputs.iter().filter(|port| port.location().is_some()) {
        let is_float = ty.scalar_kind() == Some(ScalarKind::Float);
        match **ty {
            TypeInner::Vector { size, .. } => {
                numbers.extend("xyzw".chars().take(size as usize).map(|name| (format!("{path}.{name}"), is_float)));
            }
            _ => numbers.push((path.clone(), is_float)),
        }
    }
    let position = find(&inputs, |built_in| matches!(built_in, BuiltIn::Position { .. }));
    let added = if position.is_none() { "@builtin(position) tercet_position: vec4f" } else { "" };
    // So that what is not drawn, which reads as 0, is as far as a cleared depth target.
    numbers.push((format!("1.0 - {}.z", position.unwrap_or("tercet_position")), true));

    let mut body = format!("{}{};\n", if outputs.is_empty() { "" } else { "let tercet_result = " }, callee.call);
    if let Some(mask) = find(&outputs, |built_in| built_in == BuiltIn::SampleMask) {
        body += &format!("if ({mask} & 1u) == 0u {{ discard; }}\n");
    }
    // A float's bits are costly in GLSL ES 100, so they are taken once, after the choice.
    body += "var tercet_float = 0.0;\nvar tercet_bits = 0u;\n";
    for (channel, (number, is_float)) in numbers.iter().enumerate() {
        let store = if *is_float {
            format!("tercet_float = {number}")
        } else {
            format!("tercet_bits = bitcast<u32>({number})")
        };
        body += &format!("if {CHANNEL_UNIFORM} == {channel}.0 {{ {store}; }}\n");
    }
    // No built-in function is called, since the author may have one of the same name.
    let place = free_places(module).next().unwrap_or_default();
    edited.append(&format!(
        "{place} var<uniform> {CHANNEL_UNIFORM}: f32;\n\
         @fragment fn {fragment}({}{added}) -> @location(0) vec4f {{\n\
         {body}tercet_bits |= bitcast<u32>(tercet_float);\n\
         var tercet_word = vec4u(0x7FC00000u);\n\
         if tercet_float >= -{LARGEST} && tercet_float <= {LARGEST} {{ tercet_word = vec4u(tercet_bits); }}\n\
         return vec4f((tercet_word >> vec4u(0, 8, 16, 24)) & vec4u(255)) / 255.0;\n}}\n",
        callee.parameters
    ));
    Ok(edited.finish())
}

/// One input or output of an entry point.
struct Port<'a> {
    /// The expression that reads it.
    path: String,
    ty: &'a TypeInner,
    binding: &'a Option<Binding>,
}

impl Port<'_> {
    fn location(&self) -> Option<u32> {
        if let Some(Binding::Location { location, .. }) = *self.binding { Some(location) } else { None }
    }
}

fn ports<'a>(module: &'a Module, name: String, ty: Handle<Type>, binding: &'a Option<Binding>) -> Vec<Port<'a>> {
    let TypeInner::Struct { members, .. } = &module.types[ty].inner else {
        return vec![Port { path: name, ty: &module.types[ty].inner, binding }];
    };
    let port = |member: &'a naga::StructMember| Port {
        path: format!("{name}.{}", member.name.as_deref().unwrap_or_default()),
        ty: &module.types[member.ty].inner,
        binding: &member.binding,
    };
    members.iter().map(port).collect()
}

fn find<'a>(ports: &'a [Port], is_wanted: impl Fn(BuiltIn) -> bool) -> Option<&'a str> {
    let is_it = |port: &&Port| matches!(*port.binding, Some(Binding::BuiltIn(built_in)) if is_wanted(built_in));
    ports.iter().find(is_it).map(|port| port.path.as_str())
}
