//! The functions that give a material's shaders, its `Variant` type and its constants.

use super::Source;
use super::names::{self, Names, docs, number, shouted};
use super::types::literal;
use naga::Literal;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeSet;
use tercet_shader_types::{Material, Scalar, Target};

/// A material's switches as fields of `Variant`.
pub(super) struct Switches {
    fields: Vec<Ident>,
    /// For each variant, the value of each switch.
    values: Vec<Vec<bool>>,
    /// The switches that differ between variants, which are few enough to be the bits of a number.
    varying: Vec<usize>,
    variant_names: Vec<String>,
}

impl Switches {
    pub fn new(material: &Material) -> Self {
        let values_in =
            |name: &str| material.switches.iter().map(|of| name.split('+').any(|on| on == of.name)).collect();
        let values: Vec<Vec<_>> = material.variants.iter().map(|variant| values_in(&variant.name)).collect();
        let varies = |&switch: &usize| values.iter().any(|variant| variant[switch] != values[0][switch]);
        let varying = (0..material.switches.len()).filter(varies).collect();
        let fields = names::fields(material.switches.iter().map(|switch| &switch.name));
        let variant_names = material.variants.iter().map(|variant| variant.name.clone()).collect();
        Self { fields, values, varying, variant_names }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn variant_names(&self) -> &[String] {
        &self.variant_names
    }

    /// What the generated `Variant::bits` gives for a variant.
    pub fn bits(&self, variant: u32) -> u32 {
        let values = &self.values[variant as usize];
        self.varying.iter().zip(0..).map(|(&switch, bit)| u32::from(values[switch]) << bit).sum()
    }

    /// A test that `self.variant` passes if it is one of `wanted`, and fails if it is one of `unwanted`, if there are any.
    pub fn guard(&self, wanted: &BTreeSet<u32>, unwanted: &BTreeSet<u32>) -> Option<Guard> {
        if unwanted.is_empty() {
            return None;
        }
        let value = |variant: &u32, switch: usize| self.values[*variant as usize][switch];
        let all_have =
            |variants: &BTreeSet<u32>, switch, on| variants.iter().all(|variant| value(variant, switch) == on);
        for (switch, field) in self.fields.iter().enumerate() {
            for (on, not) in [(true, quote!()), (false, quote!(!))] {
                if all_have(wanted, switch, on) && all_have(unwanted, switch, !on) {
                    let variants = (0..self.values.len() as u32).filter(|of| value(of, switch) == on).collect();
                    return Some(Guard { condition: quote!(#not self.variant.#field), variants });
                }
            }
        }
        let patterns = wanted.iter().map(|&variant| number(self.bits(variant)));
        Some(Guard { condition: quote!(let #(#patterns)|* = self.variant.bits()), variants: wanted.clone() })
    }
}

/// The condition of an `if`, and the variants for which it holds.
pub(super) struct Guard {
    pub condition: TokenStream,
    pub variants: BTreeSet<u32>,
}

pub(super) fn items(Source { material, embedded, .. }: &Source) -> TokenStream {
    let targets = Target::ALL.iter().map(|target| target.name());
    let switches = Switches::new(material);
    let shader = if switches.is_empty() {
        quote! {
            /// What pipelines are made from.
            pub fn shader() -> tercet::Shader {
                material().shader("default").expect("the only variant is always built")
            }
        }
    } else {
        with_switches(material, &switches)
    };
    let entry_points: BTreeSet<_> =
        material.variants.iter().flat_map(|of| &of.entry_points).map(|of| &of.name).collect();
    let mut taken = Names::default();
    let constants: Vec<_> = entry_points.iter().map(|name| taken.take(&shouted(name))).collect();
    let entry_points = entry_points.iter();
    quote! {
        /// The compiled material, with the code that this program's backends need.
        pub fn material() -> &'static std::sync::Arc<tercet::Material> {
            static MATERIAL: tercet::generated::Embedded = tercet::embed_material!(#embedded: #(#targets)*);
            MATERIAL.get()
        }

        #shader

        /// The names of its entry points.
        pub mod entry { #(pub const #constants: &str = #entry_points;)* }
    }
}

fn with_switches(material: &Material, Switches { fields, values, varying, .. }: &Switches) -> TokenStream {
    let is_complete = 1usize.checked_shl(fields.len() as u32) == Some(values.len());
    let shader = if is_complete {
        quote! {
            /// What pipelines are made from.
            pub fn shader(variant: Variant) -> tercet::Shader {
                material().shader(&variant.name()).expect("every variant was built")
            }
        }
    } else {
        quote! {
            /// What pipelines are made from; `None` if the variant is not one of [`Variant::ALL`].
            pub fn shader(variant: Variant) -> Option<tercet::Shader> {
                material().shader(&variant.name())
            }
        }
    };
    let field_docs = material.switches.iter().map(|switch| docs(&switch.docs));
    let written = material.switches.iter().map(|switch| &switch.name);
    let all = values.iter().map(|values| quote!(Self { #(#fields: #values),* }));
    let bits = varying.iter().zip(0..).map(|(&switch, bit)| {
        let (field, bit) = (&fields[switch], number(bit));
        quote!(| u32::from(self.#field) << #bit)
    });
    quote! {
        #shader

        /// A value for each of the material's switches.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct Variant { #(#field_docs pub #fields: bool,)* }

        impl Variant {
            /// The variants that were built, in the order of the material's own list.
            pub const ALL: &'static [Self] = &[#(#all),*];

            /// The switches that are on, joined with `+`, or `default`.
            pub fn name(self) -> String {
                tercet::generated::variant_name(&[#((#written, self.#fields)),*])
            }

            fn bits(self) -> u32 { 0 #(#bits)* }
        }
    }
}

/// They take their names from among the types, because a tuple struct is also a value.
pub(super) fn constants(source: &Source, taken: &mut Names) -> TokenStream {
    let constant = |(name, (value, text)): (&String, &(Option<Literal>, String))| {
        let number = |scalar, value| {
            let value = literal(scalar, value);
            (super::types::numbers_type(scalar, 1, 1), quote!(#value))
        };
        let (kind, value) = match (*value)? {
            Literal::Bool(value) => (quote!(bool), quote!(#value)),
            Literal::F32(value) if value.is_finite() => number(Scalar::F32, value.into()),
            Literal::I32(value) => number(Scalar::I32, value.into()),
            Literal::U32(value) => number(Scalar::U32, value.into()),
            _ => return None,
        };
        let (name, docs) = (taken.take(&shouted(name)), docs(text));
        Some(quote!(#docs pub const #name: #kind = #value;))
    };
    source.interface.constants.iter().filter_map(constant).collect()
}
