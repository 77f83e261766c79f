//! The statements that copy a Rust value to where a shader reads it.

use super::names::{self, number};
use crate::reflect::{Member, Shape};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

const AXES: [&str; 4] = ["x", "y", "z", "w"];

/// `layout` is the method that says what `writes` write, or nothing.
pub(super) fn implementation(name: TokenStream, size: u32, writes: TokenStream, layout: TokenStream) -> TokenStream {
    let size = number(size);
    quote! {
        impl tercet::Packed for #name {
            const SIZE: usize = #size;
            #[inline]
            fn pack(&self, bytes: &mut [u8]) { #writes }
            #layout
        }
    }
}

pub(super) fn in_place(member: &Member, value: TokenStream) -> TokenStream {
    moved(member, value, &|offset| member.offset + offset)
}

/// `place` gives the offset in `bytes` for an offset within the member. It may part only columns and components.
pub(super) fn moved(member: &Member, value: TokenStream, place: &dyn Fn(u32) -> u32) -> TokenStream {
    write(&member.shape, if member.notes.toggle { quote!(u32::from(#value)) } else { value }, place)
}

/// The size of a shape whose Rust type packs without gaps to just what WGSL has.
fn dense_size(shape: &Shape) -> Option<u32> {
    match shape {
        Shape::Numbers { rows: 3, columns: 2.., .. } => None,
        Shape::Numbers { rows, columns, .. } => Some(rows * columns * 4),
        Shape::Array { element, length, stride } => (dense_size(element)? == *stride).then_some(length * stride),
        Shape::Struct(inner) => Some(inner.size),
    }
}

fn write(shape: &Shape, value: TokenStream, place: &dyn Fn(u32) -> u32) -> TokenStream {
    let start = place(0);
    let is_parted = matches!(shape, Shape::Numbers { .. }) && shape.offsets().iter().any(|&at| place(at) != start + at);
    if let Some(size) = dense_size(shape).filter(|_| !is_parted) {
        let (start, end) = (number(start), number(start + size));
        return quote!(put::<#start, #end, _>(bytes, &#value););
    }
    match *shape {
        Shape::Numbers { scalar, rows, columns } => {
            let (count, part_rows) = if columns > 1 { (columns, rows) } else { (rows, 1) };
            let part = |index: u32| {
                let (axis, position) = (AXES[index as usize], number(index));
                let (component, column) = (format_ident!("{axis}"), format_ident!("{axis}_axis"));
                let value = match columns {
                    1 => quote!(#value.#component),
                    _ if rows == columns => quote!(#value.#column),
                    _ => quote!(#value[#position]),
                };
                let shape = Shape::Numbers { scalar, rows: part_rows, columns: 1 };
                write(&shape, value, &|offset| place(index * part_rows.next_power_of_two() * 4 + offset))
            };
            (0..count).map(part).collect()
        }
        Shape::Array { ref element, length, stride } => {
            let each = write(element, quote!(element), &|offset| offset);
            let (start, end, stride) = (number(start), number(start + length * stride), number(stride));
            quote!(for (&element, bytes) in #value.iter().zip(bytes[#start..#end].chunks_exact_mut(#stride)) { #each })
        }
        Shape::Struct(_) => unreachable!("a struct packs itself"),
    }
}

/// Statements that pass each number of `value` to `visit`, in the order of its reflected fields.
pub(super) fn visit(shape: &Shape, value: TokenStream) -> TokenStream {
    match (shape, shape.innermost()) {
        (Shape::Struct(inner), _) => {
            let fields = names::fields(inner.members.iter().map(|member| &member.name));
            let members = inner.members.iter().zip(fields);
            members.map(|(member, field)| visit(&member.shape, quote!(#value.#field))).collect()
        }
        (Shape::Array { element, .. }, Shape::Struct(_)) => {
            let each = visit(element, quote!(element));
            quote!(for element in #value.iter_mut() { #each })
        }
        _ => quote!(#value.each(visit);),
    }
}
