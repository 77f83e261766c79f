//! A struct for each `@group`, in which every resource has its own name and type.

use super::names::{self, number};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use tercet_shader_types::{Binding, BindingKind, EntryPoint, Material};

pub(super) fn items(material: &Material) -> TokenStream {
    let numbered: Vec<_> = material.bindings.iter().zip(0..).collect();
    numbered.chunk_by(|a, b| a.0.group == b.0.group).map(|bindings| group(material, bindings)).collect()
}

/// Each binding comes with its index in the material.
fn group(material: &Material, bindings: &[(&Binding, u32)]) -> TokenStream {
    let is_optional = |&(binding, index): &(&Binding, u32)| {
        let uses = |entry: &EntryPoint| entry.bindings.contains(&index);
        let is_always_used = material.variants.iter().all(|variant| variant.entry_points.iter().any(uses));
        let shares_its_number = bindings.iter().any(|&(other, at)| at != index && other.binding == binding.binding);
        matches!(binding.kind, BindingKind::Uniform { .. }) || !is_always_used || shares_its_number
    };
    let fields = names::fields(bindings.iter().map(|(binding, _)| &binding.name));
    let (declarations, steps): (Vec<_>, Vec<_>) =
        bindings.iter().zip(&fields).map(|(pair, name)| field(pair.0, name, is_optional(pair))).unzip();
    let (name, index) = (format_ident!("Group{}", bindings[0].0.group), number(bindings[0].0.group));
    let docs = format!(" The resources of `@group({index})`.");
    // Where variants bind different things at one number, the group is for the variant that takes what it was given.
    let shares_numbers = bindings.windows(2).any(|pair| pair[0].0.binding == pair[1].0.binding);
    let (argument, shader) = match shares_numbers && !material.switches.is_empty() {
        true => (quote!(, shader: &tercet::Shader), quote!(shader)),
        false => (quote!(), quote!(&tercet::generated::first_variant(material()))),
    };
    quote! {
        #[doc = #docs]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct #name { #(#declarations,)* }

        impl #name {
            /// The number to give to `set_group`.
            pub const INDEX: u32 = #index;

            /// What to give to `create_group`.
            pub fn desc(&self #argument) -> tercet::GroupDesc {
                let mut desc = tercet::GroupDesc::new(#shader, Self::INDEX);
                #(#steps)*
                desc
            }
        }
    }
}

/// A field's declaration, and the statement that adds it to `desc`.
fn field(binding: &Binding, name: &Ident, is_optional: bool) -> (TokenStream, TokenStream) {
    let (kind, method) = match binding.kind {
        BindingKind::Uniform { .. } | BindingKind::Storage { .. } => (quote!(tercet::BufferRange), quote!(buffer)),
        BindingKind::Sampler { .. } => (quote!(tercet::Sampler), quote!(sampler)),
        _ => (quote!(tercet::View), quote!(texture)),
    };
    let number = number(binding.binding);
    let docs = match binding.kind {
        BindingKind::Uniform { .. } => format!(" Binding {number}. With `None`, its bytes come from `set_uniforms`."),
        _ if is_optional => format!(" Binding {number}, which not every pipeline needs."),
        _ => format!(" Binding {number}."),
    };
    if is_optional {
        let step = quote!(if let Some(resource) = self.#name { desc = desc.#method(#number, resource); });
        (quote!(#[doc = #docs] pub #name: Option<#kind>), step)
    } else {
        (quote!(#[doc = #docs] pub #name: #kind), quote!(desc = desc.#method(#number, self.#name);))
    }
}
