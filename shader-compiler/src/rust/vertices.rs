//! A type for each vertex stream. It packs as a pipeline without a layout expects: tightly, by rising location.

use super::interface::Stream;
use super::names::{camel, number};
use super::types::{Key, written_name};
use super::{Package, TypePath, pack};
use crate::reflect::Shape;
use heck::ToUpperCamelCase;
use quote::{format_ident, quote};
use tercet_shader_types::Scalar;

impl Package {
    pub fn add_vertices(&mut self, here: usize, streams: &[Stream]) {
        let paths: Vec<_> = streams.iter().map(|stream| self.stream(stream, here)).collect();
        if let [only] = &paths[..]
            && only.1 != "Vertex"
            && self.modules[here].type_names.try_take("Vertex")
        {
            let only = self.path(only, here);
            self.modules[here].items.push(quote! {
                /// The only kind of vertex that the material takes.
                pub type Vertex = #only;
            });
        }
        self.modules[here].borrowed.extend(paths);
    }

    fn stream(&mut self, stream: &Stream, here: usize) -> TypePath {
        let defined_in = stream.declared.as_ref().map_or(here, |at| self.module_of(&at.file.path));
        let key = Key::new(&stream.declared, format!("{defined_in} {:?}", stream.signature()));
        if let Some(known) = self.types.get(&key) {
            return known.clone();
        }
        let plain = stream.declared.as_ref().map_or("Vertex".into(), written_name);
        let qualified = match stream.variant.as_str() {
            "" | "default" if stream.declared.is_some() => format!("{plain}Vertex"),
            "" | "default" => format!("{}Vertex", camel(&stream.entry)),
            variant => format!("{plain}{}", variant.to_upper_camel_case()),
        };
        let name = self.modules[defined_in].type_names.take_first([plain, qualified]);
        let members: Vec<_> = stream.attributes.iter().map(|(_, member)| member).collect();
        let (definition, fields) = self.define(&name, &stream.docs, &members, defined_in);
        let (mut size, mut writes, mut attributes) = (0, quote!(), Vec::new());
        for ((location, member), field) in stream.attributes.iter().zip(fields) {
            writes.extend(pack::moved(member, quote!(self.#field), &|offset| size + offset));
            let (location, format, offset) = (number(*location), format(&member.shape), number(size));
            attributes.push(quote!(tercet::VertexAttribute::new(#location, tercet::VertexFormat::#format, #offset)));
            size += member.size;
        }
        let vertex = quote! {
            impl tercet::Vertex for #name {
                const ATTRIBUTES: &'static [tercet::VertexAttribute] = &[#(#attributes),*];
            }
        };
        self.modules[defined_in].items.extend([
            definition,
            pack::implementation(quote!(#name), size, writes, quote!()),
            vertex,
        ]);
        self.types.insert(key, (defined_in, name.clone()));
        (defined_in, name)
    }
}

fn format(shape: &Shape) -> proc_macro2::Ident {
    let &Shape::Numbers { scalar, rows, .. } = shape else { unreachable!("an attribute is a scalar or a vector") };
    let component = match scalar {
        Scalar::I32 => "Sint32",
        Scalar::U32 => "Uint32",
        _ => "Float32",
    };
    if rows == 1 { format_ident!("{component}") } else { format_ident!("{component}x{rows}") }
}
