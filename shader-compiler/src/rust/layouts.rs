//! The `block_layout` method of a generated type, which tells `submit` what its `pack` has written.

use super::names::number;
use super::variants::{Guard, Switches};
use crate::reflect::Member;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use tercet_shader_types::Field;

/// The statements of a `pack`, and the fields that they write.
#[derive(Default)]
pub(super) struct Writes {
    pub statements: TokenStream,
    /// The fingerprints of those that every variant gets.
    always: BTreeSet<u64>,
    /// The others, in the order of their statements.
    guarded: Vec<GuardedField>,
}

struct GuardedField {
    fingerprint: u64,
    offsets: Vec<u32>,
    variants: BTreeSet<u32>,
}

/// The fields of `member`, named from `path`. `place` gives the offset in the block for one within the member.
pub(super) fn fields(member: &Member, path: &str, place: &dyn Fn(u32) -> u32) -> Vec<Field> {
    let mut fields = member.fields(path);
    for offset in fields.iter_mut().flat_map(|field| &mut field.offsets) {
        *offset = place(*offset);
    }
    fields
}

impl Writes {
    /// Adds `statements`, which write these fields of the block `variable`.
    pub fn add(&mut self, statements: TokenStream, variable: &str, fields: Vec<Field>, guard: Option<Guard>) {
        let fingerprint = |field: &Field| field.fingerprint(field.name_within(variable), 0);
        let Some(Guard { condition, variants }) = guard else {
            self.statements.extend(statements);
            self.always.extend(fields.iter().map(fingerprint));
            return;
        };
        self.statements.extend(quote!(if #condition { #statements }));
        self.guarded.extend(fields.into_iter().map(|field| GuardedField {
            fingerprint: fingerprint(&field),
            offsets: field.offsets,
            variants: variants.clone(),
        }));
    }

    /// Adds the statements that write `member` of the block `variable` where WGSL has it.
    pub fn add_in_place(&mut self, statements: TokenStream, variable: &str, member: &Member) {
        let path = format!("{variable}.{}", member.name);
        self.add(statements, variable, fields(member, &path, &|offset| member.offset + offset), None);
    }

    /// The fingerprints of what the bytes hold in the end, for a variant.
    fn held(&self, variant: u32) -> BTreeSet<u64> {
        let (mut held, mut overwritten) = (self.always.clone(), FxHashSet::default());
        for field in self.guarded.iter().rev().filter(|field| field.variants.contains(&variant)) {
            if !field.offsets.iter().any(|offset| overwritten.contains(offset)) {
                held.insert(field.fingerprint);
            }
            overwritten.extend(field.offsets.iter().copied());
        }
        held
    }

    /// The method of a type that writes the same fields whatever it holds. Errors call it `name`.
    pub fn fixed_layout(&self, name: &str, size: u32, is_struct: bool) -> TokenStream {
        let layout = layout(name, size, is_struct, list(&self.always));
        method(quote! {
            static LAYOUT: tercet::generated::BlockLayout = #layout;
            Some(&LAYOUT)
        })
    }

    /// The method of a type that has a `variant` if any write is guarded.
    pub fn layout_by_variant(&self, name: &str, size: u32, switches: &Switches) -> TokenStream {
        if self.guarded.is_empty() {
            return self.fixed_layout(name, size, false);
        }
        let (mut lists, mut layouts, mut arms) = (Vec::new(), Vec::new(), Vec::new());
        for (variant_name, variant) in switches.variant_names().iter().zip(0..) {
            let held = self.held(variant);
            let shared = lists.iter().position(|known| *known == held).unwrap_or(lists.len());
            if shared == lists.len() {
                lists.push(held);
            }
            let fields = format_ident!("FIELDS_{shared}");
            layouts.push(layout(&format!("{name}, for variant `{variant_name}`"), size, false, quote!(#fields)));
            let (bits, index) = (number(switches.bits(variant)), number(variant));
            arms.push(quote!(#bits => #index));
        }
        let unbuilt = number(layouts.len() as u32);
        layouts.push(layout(&format!("{name}, for a variant that was not built"), size, false, list(&self.always)));
        let count = number(layouts.len() as u32);
        let list_names = (0..lists.len()).map(|index| format_ident!("FIELDS_{index}"));
        let lists = lists.iter().map(list);
        method(quote! {
            #(static #list_names: &[u64] = #lists;)*
            static LAYOUTS: [tercet::generated::BlockLayout; #count] = [#(#layouts),*];
            let index: usize = match self.variant.bits() { #(#arms,)* _ => #unbuilt };
            Some(&LAYOUTS[index])
        })
    }
}

fn list(fingerprints: &BTreeSet<u64>) -> TokenStream {
    let fingerprints = fingerprints.iter().copied().map(Literal::u64_unsuffixed);
    quote!(&[#(#fingerprints),*])
}

fn layout(name: &str, size: u32, is_struct: bool, fields: TokenStream) -> TokenStream {
    let size = number(size);
    quote!(tercet::generated::block_layout(#name, #size, #is_struct, #fields))
}

fn method(body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        fn block_layout(&self) -> Option<&'static tercet::generated::BlockLayout> { #body }
    }
}
