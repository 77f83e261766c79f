//! For each uniform, a type that `set_uniforms` takes.
//!
//! Most are simply the author's struct. Where the bytes depend on the variant, or come from a shared block and a
//! material together, only a small struct that borrows all of those can be set, so none can be forgotten.

use super::layouts::{self, Writes};
use super::names::{self, Names, camel, docs, number, shouted, snake};
use super::types::{self, Key, form, literal, numbers_type, written_name};
use super::variants::Switches;
use super::{Package, Source, pack};
use crate::reflect::{Member, Shape, Uniform};
use crate::slots::{Block, Parameter};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// A group and binding; none for an immediate.
type Place = Option<(u32, u32)>;

/// For each offset that a member has, the variants in which it lies there.
type Placements = BTreeMap<u32, BTreeSet<u32>>;

/// One uniform, as each variant that has it declares it.
struct Variable<'a> {
    place: Place,
    declarations: Vec<(u32, &'a Member)>,
}

impl<'a> Variable<'a> {
    fn all(source: &Source<'a>) -> Vec<Self> {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (uniforms, variant) in source.interface.uniforms.iter().zip(0..) {
            for Uniform { place, variable } in uniforms.iter().filter(|uniform| uniform.variable.notes.into.is_none()) {
                found.entry((*place, &variable.name)).or_default().push((variant, variable));
            }
        }
        found.into_iter().map(|((place, _), declarations)| Self { place, declarations }).collect()
    }

    fn first(&self) -> &'a Member {
        self.declarations[0].1
    }

    fn has_one_form(&self) -> bool {
        let first = form(&self.first().shape);
        self.declarations[1..].iter().all(|(_, other)| form(&other.shape) == first)
    }

    fn block(&self, source: &Source<'a>) -> Option<&'a Block> {
        source.interface.table.blocks.iter().find(|block| block.variable.name == self.first().name)
    }
}

/// How all the materials use each struct, which decides whether it can stand for a uniform by itself.
#[derive(Default)]
pub(super) struct Uses {
    places: FxHashMap<Key, BTreeSet<Place>>,
    lent: FxHashSet<Key>,
    implemented: FxHashSet<Key>,
}

impl Uses {
    pub fn new(sources: &[Source]) -> Self {
        let mut uses = Self::default();
        for source in sources {
            for variable in Variable::all(source).into_iter().filter(Variable::has_one_form) {
                let Shape::Struct(wgsl) = &variable.first().shape else { continue };
                match variable.block(source) {
                    None => _ = uses.places.entry(Key::of(wgsl)).or_default().insert(variable.place),
                    Some(block) if block.is_shared => _ = uses.lent.insert(Key::of(wgsl)),
                    Some(_) => {}
                }
            }
        }
        uses
    }
}

/// Adds to one material's module.
struct Writer<'a> {
    package: &'a mut Package,
    here: usize,
    switches: Switches,
}

impl Package {
    pub fn add_uniforms(&mut self, here: usize, source: &Source, uses: &mut Uses) {
        let mut writer = Writer { package: self, here, switches: Switches::new(source.material) };
        for variable in Variable::all(source) {
            match (variable.block(source), &variable.first().shape) {
                (Some(block), _) if !block.is_shared => writer.own_rows(block, variable.place),
                (Some(block), _) => writer.shared(variable.first(), Some(block), variable.place),
                (None, _) if !variable.has_one_form() => writer.varying(&variable),
                (None, Shape::Struct(wgsl)) if uses.lent.contains(&Key::of(wgsl)) => {
                    writer.shared(variable.first(), None, variable.place);
                }
                (None, Shape::Struct(wgsl)) if uses.places[&Key::of(wgsl)].len() == 1 => {
                    let (defined_in, name) = writer.package.declare(wgsl, here);
                    if uses.implemented.insert(Key::of(wgsl)) {
                        writer.package.modules[defined_in].items.push(placed(quote!(#name), variable.place));
                    }
                }
                (None, _) => writer.wrapper(variable.first(), variable.place),
            }
        }
    }
}

impl Writer<'_> {
    fn add(&mut self, item: TokenStream) {
        self.package.modules[self.here].items.push(item);
    }

    fn type_name<const N: usize>(&mut self, wishes: [String; N]) -> Ident {
        self.package.modules[self.here].type_names.take_first(wishes)
    }

    /// Lets `set_uniforms` take the type `packed`. An error calls it by `name`, the item that the program wrote.
    fn implement(&mut self, packed: TokenStream, name: &Ident, size: u32, place: Place, writes: Writes) {
        let layout = writes.layout_by_variant(&self.package.quoted(self.here, name), size, &self.switches);
        self.add(pack::implementation(packed.clone(), size, writes.statements, layout));
        self.add(placed(packed, place));
    }

    /// The name and docs of a type that stands for `variable` in this material alone.
    fn own_type(&mut self, variable: &Member) -> (Ident, String) {
        let (written, text) = match &variable.shape {
            Shape::Struct(wgsl) => (wgsl.location.as_ref().map(written_name), wgsl.docs.clone()),
            _ => (None, variable.notes.docs.clone()),
        };
        (self.type_name([written.unwrap_or_else(|| camel(&variable.name)), camel(&variable.name)]), text)
    }

    fn wrapper(&mut self, variable: &Member, place: Place) {
        let inner = self.package.member_type(variable, self.here);
        let plain = camel(&variable.name);
        let is_its_struct = matches!(&variable.shape, Shape::Struct(wgsl) if camel(&wgsl.name) == plain);
        let qualified = format!("{plain}Uniform");
        let name = self.type_name([if is_its_struct { qualified.clone() } else { plain }, qualified]);
        let docs = docs(format!("The uniform `{}`.\n\n{}", variable.name, variable.notes.docs).trim());
        let default = types::default(variable);
        self.add(quote! {
            #docs
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct #name(pub #inner);

            impl Default for #name {
                fn default() -> Self { Self(#default) }
            }
        });
        let mut writes = Writes::default();
        writes.add(pack::in_place(variable, quote!(self.0)), &variable.name, variable.fields(&variable.name), None);
        let is_struct = matches!(variable.shape, Shape::Struct(_));
        let layout = writes.fixed_layout(&self.package.quoted(self.here, &name), variable.size, is_struct);
        self.add(pack::implementation(quote!(#name), variable.size, writes.statements, layout));
        self.add(placed(quote!(#name), place));
    }

    fn own_rows(&mut self, block: &Block, place: Place) {
        let mut writes = Writes::default();
        if self.switches.is_empty() {
            let name = self.parameters(block, &block.variable, quote!(self), &mut writes);
            self.implement(quote!(#name), &name, block.size(), place, writes);
        } else {
            let name = self.parameters(block, &block.variable, quote!(self.value), &mut writes);
            self.for_variant(&name, block.size(), place, writes);
        }
    }

    /// A uniform whose layout `@if` changes. Its type has the members of all variants.
    fn varying(&mut self, variable: &Variable) {
        let holder = &variable.first().name;
        // Each with its path.
        let mut members: Vec<(&Member, String, Placements)> = Vec::new();
        let mut indices = FxHashMap::default();
        for &(variant, declared) in &variable.declarations {
            let is_struct = matches!(declared.shape, Shape::Struct(_));
            for member in if is_struct { declared.shape.members() } else { std::slice::from_ref(declared) } {
                let index = *indices.entry((&member.name, form(&member.shape))).or_insert_with(|| {
                    let path = if is_struct { format!("{holder}.{}", member.name) } else { holder.clone() };
                    members.push((member, path, BTreeMap::new()));
                    members.len() - 1
                });
                members[index].2.entry(member.offset).or_default().insert(variant);
            }
        }
        let (name, text) = self.own_type(variable.first());
        let listed: Vec<_> = members.iter().map(|&(member, ..)| member).collect();
        let (definition, fields) = self.package.define(&name, &text, &listed, self.here);
        self.add(definition);
        let all: BTreeSet<_> = variable.declarations.iter().map(|&(variant, _)| variant).collect();
        let mut writes = Writes::default();
        for ((member, path, placements), field) in members.iter().zip(fields) {
            for (start, variants) in placements {
                let place = |offset| start + offset;
                let write = pack::moved(member, quote!(self.value.#field), &place);
                let guard = self.switches.guard(variants, &(&all - variants));
                writes.add(write, holder, layouts::fields(member, path, &place), guard);
            }
        }
        let size = variable.declarations.iter().map(|(_, declared)| declared.size).max().unwrap_or(0);
        self.for_variant(&name, size, variable.place, writes);
    }

    fn for_variant(&mut self, name: &Ident, size: u32, place: Place, writes: Writes) {
        let block = self.type_name([format!("{name}Block")]);
        let docs = format!(" [`{name}`] as one variant reads it.");
        self.add(quote! {
            impl #name {
                /// What to give to `set_uniforms`, or write to a buffer, for pipelines of this variant.
                pub fn for_variant(&self, variant: Variant) -> #block<'_> {
                    #block { value: self, variant }
                }
            }

            #[doc = #docs]
            #[derive(Clone, Copy, Debug)]
            pub struct #block<'a> { value: &'a #name, variant: Variant }
        });
        self.implement(quote!(#block<'_>), name, size, place, writes);
    }

    /// A block with `@spare` members, which this material borrows if `block` is given, and some other does if not.
    fn shared(&mut self, holder: &Member, block: Option<&Block>, place: Place) {
        let mut taken = Names::default();
        taken.try_take("variant");
        let name = taken.take(&snake(&holder.name));
        let members = holder.shape.members();
        let own = members.iter().zip(names::fields(members.iter().map(|member| &member.name)));
        let kept = own.filter(|(member, _)| block.is_none_or(|block| !block.has_lent(member)));
        let mut writes = Writes::default();
        for (member, field) in kept {
            writes.add_in_place(pack::in_place(member, quote!(self.#name.#field)), &holder.name, member);
        }
        // The values that the block is packed from.
        let (mut names, mut kinds) = (vec![name], vec![self.package.member_type(holder, self.here)]);
        for (block, owner) in block.iter().flat_map(|block| block.owners.iter().map(move |owner| (block, owner))) {
            let name = taken.take(&snake(&owner.name));
            let kind = self.parameters(block, owner, quote!(self.#name), &mut writes);
            names.push(name);
            kinds.push(quote!(#kind));
        }
        // A list of one or none, so that `quote!` can leave the field out.
        let variant = Vec::from_iter((block.is_some() && !self.switches.is_empty()).then(|| quote!(variant)));
        let function = Names::default().take(&format!("pack_{}", snake(&holder.name)));
        let packed = self.type_name([format!("{}Block", camel(&holder.name))]);
        let docs = format!(" The shared block `{}`, with any parameters that borrow its spare members.", holder.name);
        self.add(quote! {
            /// What to give to `set_uniforms`, or write to a buffer. Members that are lent are not read.
            pub fn #function<'a>(#(#names: &'a #kinds,)* #(#variant: Variant)*) -> #packed<'a> {
                #packed { #(#names,)* #(#variant)* }
            }

            #[doc = #docs]
            #[derive(Clone, Copy, Debug)]
            pub struct #packed<'a> { #(#names: &'a #kinds,)* #(#variant: Variant)* }
        });
        self.implement(quote!(#packed<'_>), &function, holder.size, place, writes);
    }

    /// Defines the struct of the `@material` variable `owner`, and gives its name. Adds what packs `value` to `writes`.
    fn parameters(&mut self, block: &Block, owner: &Member, value: TokenStream, writes: &mut Writes) -> Ident {
        // A baked parameter has no field, so setting it does not compile.
        let parameters: Vec<_> = block.parameters.iter().filter(|of| of.owner == owner.name && !of.baked).collect();
        let members: Vec<_> = parameters.iter().map(|parameter| &parameter.member).collect();
        let (name, text) = self.own_type(owner);
        let (definition, fields) = self.package.define(&name, &text, &members, self.here);
        let placed = parameters.iter().zip(&fields).filter(|(parameter, _)| !parameter.components.is_empty());
        for (parameter, field) in placed {
            let place = |offset| parameter.offset(offset).unwrap_or(0);
            let write = pack::moved(&parameter.member, quote!(#value.#field), &place);
            let guard = self.switches.guard(&parameter.variants, &block.variants_of_overlapping(parameter));
            writes.add(write, &block.variable.name, layouts::fields(&parameter.member, &parameter.path, &place), guard);
        }
        let visits = members.iter().zip(&fields).map(|(member, field)| pack::visit(&member.shape, quote!(self.#field)));
        let (variable, constants) = (&owner.name, constants(&parameters));
        self.add(quote! {
            #definition

            impl #name { #constants }

            impl tercet::generated::Reflected for #name {
                const VARIABLE: &'static str = #variable;
                fn material() -> &'static tercet::Material { material() }
                fn each(&mut self, visit: &mut dyn FnMut(&mut f64)) { #(#visits)* }
            }
        });
        name
    }
}

fn constants(parameters: &[&Parameter]) -> TokenStream {
    let mut taken = Names::default();
    let range = |member: &Member| {
        let (&Shape::Numbers { scalar, .. }, (low, high)) = (member.shape.innermost(), member.notes.range?) else {
            return None;
        };
        let (name, kind) = (taken.take(&format!("{}_RANGE", shouted(&member.name))), numbers_type(scalar, 1, 1));
        let (low, high) = (literal(scalar, low), literal(scalar, high));
        let docs = format!(" The `@range` of `{}`.", member.name);
        Some(quote!(#[doc = #docs] pub const #name: std::ops::RangeInclusive<#kind> = #low..=#high;))
    };
    let ranges: TokenStream = parameters.iter().map(|parameter| &parameter.member).filter_map(range).collect();
    let slots = parameters.iter().map(|parameter| {
        let offsets = parameter.member.shape.offsets().into_iter().filter_map(|offset| parameter.offset(offset));
        let (name, offsets) = (&parameter.member.name, offsets.map(number));
        quote!((#name, &[#(#offsets),*]))
    });
    quote! {
        #ranges
        /// The slot table: each parameter, with the byte offset of each of its numbers in the block that holds it.
        pub const SLOTS: &'static [(&'static str, &'static [u32])] = &[#(#slots),*];
    }
}

fn placed(name: TokenStream, place: Place) -> TokenStream {
    let place = match place.map(|(group, binding)| (number(group), number(binding))) {
        Some((group, binding)) => quote!(Binding { group: #group, binding: #binding }),
        None => quote!(Immediates),
    };
    quote!(impl tercet::Uniforms for #name { const PLACE: tercet::Place = tercet::Place::#place; })
}
