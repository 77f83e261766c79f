//! WGSL's types and defaults as Rust's.

use super::layouts::Writes;
use super::names::{self, camel, docs, number};
use super::{Package, TypePath, pack};
use crate::reflect::{Member, Shape, Struct};
use crate::source::Location;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::path::PathBuf;
use tercet_shader_types::Scalar;

/// What makes two types one: the same declaration, in the same form. `@if` and constants can give it several.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    declared: Option<(PathBuf, usize)>,
    form: String,
}

impl Key {
    pub fn new(declared: &Option<Location>, form: String) -> Self {
        Self { declared: declared.as_ref().map(|at| (at.file.path.clone(), at.range.start)), form }
    }

    pub fn of(wgsl: &Struct) -> Self {
        let members = wgsl.members.iter().map(|of| format!("{} {} {};", of.name, of.offset, form(&of.shape)));
        Self::new(&wgsl.location, format!("{} {}", members.collect::<String>(), wgsl.size))
    }
}

/// Text that is equal for two shapes only if one Rust type serves both.
pub(super) fn form(shape: &Shape) -> String {
    match shape {
        Shape::Numbers { scalar, rows, columns } => format!("{scalar:?} {columns}x{rows}"),
        Shape::Array { element, length, stride } => format!("[{} {length} {stride}]", form(element)),
        Shape::Struct(inner) => {
            let Key { declared, form } = Key::of(inner);
            format!("({declared:?} {form})")
        }
    }
}

/// The name in the author's file, which linking may have changed.
pub(super) fn written_name(declared: &Location) -> String {
    camel(&declared.file.text[declared.range.clone()])
}

impl Package {
    /// Adds the struct to the module of the file that declares it, unless it is there.
    pub fn declare(&mut self, wgsl: &Struct, user: usize) -> TypePath {
        let key = Key::of(wgsl);
        let path = self.types.get(&key).cloned().unwrap_or_else(|| {
            let defined_in = wgsl.location.as_ref().map_or(user, |at| self.module_of(&at.file.path));
            let wish = wgsl.location.as_ref().map_or(camel(&wgsl.name), written_name);
            let name = self.modules[defined_in].type_names.take(&wish);
            let members: Vec<_> = wgsl.members.iter().collect();
            let (definition, fields) = self.define(&name, &wgsl.docs, &members, defined_in);
            let mut writes = Writes::default();
            for (member, field) in members.iter().zip(fields) {
                writes.add_in_place(pack::in_place(member, quote!(self.#field)), "", member);
            }
            let layout = writes.fixed_layout(&self.quoted(defined_in, &name), wgsl.size, true);
            let packed = pack::implementation(quote!(#name), wgsl.size, writes.statements, layout);
            self.modules[defined_in].items.extend([definition, packed]);
            (defined_in, name)
        });
        self.types.insert(key, path.clone());
        if self.modules[user].borrowed.insert(path.clone()) {
            for member in &wgsl.members {
                if let Shape::Struct(inner) = member.shape.innermost() {
                    self.declare(inner, user);
                }
            }
        }
        path
    }

    /// A struct with its `Default`, and the names of its fields.
    pub fn define(&mut self, name: &Ident, text: &str, members: &[&Member], here: usize) -> (TokenStream, Vec<Ident>) {
        let fields = names::fields(members.iter().map(|member| &member.name));
        let types: Vec<_> = members.iter().map(|member| self.member_type(member, here)).collect();
        let (docs, field_docs) = (docs(text), members.iter().map(|member| member_docs(member)));
        let defaults = members.iter().map(|member| default(member));
        let definition = quote! {
            #docs
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct #name { #(#field_docs pub #fields: #types,)* }

            impl Default for #name {
                fn default() -> Self {
                    Self { #(#fields: #defaults,)* }
                }
            }
        };
        (definition, fields)
    }

    pub fn member_type(&mut self, member: &Member, here: usize) -> TokenStream {
        if member.notes.toggle { quote!(bool) } else { self.shape_type(&member.shape, here) }
    }

    fn shape_type(&mut self, shape: &Shape, here: usize) -> TokenStream {
        match shape {
            &Shape::Numbers { scalar, rows, columns } => numbers_type(scalar, rows, columns),
            Shape::Array { element, length, .. } => {
                let (element, length) = (self.shape_type(element, here), number(*length));
                quote!([#element; #length])
            }
            Shape::Struct(inner) => {
                let path = self.declare(inner, here);
                self.path(&path, here)
            }
        }
    }
}

pub(super) fn numbers_type(scalar: Scalar, rows: u32, columns: u32) -> TokenStream {
    let (plain, prefix) = match scalar {
        Scalar::I32 => (quote!(i32), "I"),
        Scalar::U32 => (quote!(u32), "U"),
        _ => (quote!(f32), ""),
    };
    let (vector, matrix, count) = (format_ident!("{prefix}Vec{rows}"), format_ident!("Mat{rows}"), number(columns));
    match (rows, columns) {
        (1, _) => plain,
        (_, 1) => quote!(glam::#vector),
        _ if rows == columns => quote!(glam::#matrix),
        _ => quote!([glam::#vector; #count]),
    }
}

pub(super) fn literal(scalar: Scalar, value: f64) -> Literal {
    match scalar {
        Scalar::F32 => Literal::f32_unsuffixed(value as f32),
        _ => Literal::i64_unsuffixed(value as i64),
    }
}

fn member_docs(Member { notes, .. }: &Member) -> TokenStream {
    let mut facts = String::new();
    if let Some((low, high)) = notes.range {
        facts += &format!("From {low} to {high}. ");
    }
    if !notes.default.is_empty() && !notes.toggle {
        let numbers: Vec<_> = notes.default.iter().map(f64::to_string).collect();
        facts += &format!("The default is {}.", numbers.join(", "));
    }
    docs(format!("{}\n\n{facts}", notes.docs).trim())
}

pub(super) fn default(member: &Member) -> TokenStream {
    let numbers = match member.shape.innermost() {
        Shape::Struct(_) => Vec::new(),
        _ => member.fields("")[0].initial(),
    };
    if member.notes.toggle {
        let is_on = numbers[0] != 0.0;
        return quote!(#is_on);
    }
    value(&member.shape, &numbers)
}

fn value(shape: &Shape, numbers: &[f64]) -> TokenStream {
    let array = |element: &Shape, length: u32| {
        let size = numbers.len() / length as usize;
        let are_all_equal = numbers[size..] == numbers[..numbers.len() - size];
        if are_all_equal {
            let (first, length) = (value(element, &numbers[..size]), number(length));
            return quote!([#first; #length]);
        }
        let each = numbers.chunks(size).map(|numbers| value(element, numbers));
        quote!([#(#each),*])
    };
    match *shape {
        Shape::Numbers { scalar, rows, columns } => {
            let (name, each) = (numbers_type(scalar, rows, columns), numbers.iter().map(|&one| literal(scalar, one)));
            match (rows, columns) {
                (1, _) => quote!(#(#each)*),
                (_, 2..) if rows != columns => array(&Shape::Numbers { scalar, rows, columns: 1 }, columns),
                _ if numbers.iter().all(|&one| one == 0.0) => quote!(#name::ZERO),
                (_, 1) => quote!(#name::new(#(#each),*)),
                _ => quote!(#name::from_cols_array(&[#(#each),*])),
            }
        }
        Shape::Array { ref element, length, .. } => array(element, length),
        Shape::Struct(_) => quote!(Default::default()),
    }
}
