//! A uniform's type with WGSL's offsets and our annotations: the one source of reflection, slots and generated Rust.

use crate::annotations::Notes;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits::{IMMEDIATE_BYTES, UNIFORM_BYTES};
use crate::source::Location;
use crate::syntax::{Document, Item};
use crate::variant::VariantModule;
use naga::common::wgsl::TypeContext;
use naga::{AddressSpace, ArraySize, Handle, TypeInner};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use tercet_shader_types::{Field, Scalar};

/// A `var<uniform>` or `var<immediate>`.
#[derive(Clone, Debug)]
pub(crate) struct Uniform {
    /// Its group and binding; none for an immediate.
    pub place: Option<(u32, u32)>,
    pub variable: Member,
}

/// A variable, or a member of a struct.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    pub offset: u32,
    pub size: u32,
    pub shape: Shape,
    /// Its type, as WGSL.
    pub wgsl: String,
    pub notes: Notes,
    pub location: Option<Location>,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// A scalar, vector or matrix.
    Numbers {
        scalar: Scalar,
        rows: u32,
        columns: u32,
    },
    Array {
        element: Box<Shape>,
        length: u32,
        stride: u32,
    },
    Struct(Arc<Struct>),
}

#[derive(Debug)]
pub(crate) struct Struct {
    pub name: String,
    pub docs: String,
    pub size: u32,
    pub members: Vec<Member>,
    pub location: Option<Location>,
}

pub(crate) fn scalar(scalar: naga::Scalar) -> Scalar {
    match scalar.kind {
        naga::ScalarKind::Sint => Scalar::I32,
        naga::ScalarKind::Uint => Scalar::U32,
        _ => Scalar::F32,
    }
}

impl Shape {
    /// An array's innermost element; otherwise itself.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.innermost(),
            other => other,
        }
    }

    /// A struct's members; otherwise nothing.
    pub fn members(&self) -> &[Member] {
        match self {
            Self::Struct(inner) => &inner.members,
            _ => &[],
        }
    }

    /// Where each number lies from the start of the value: by member, element, column, then row.
    pub fn offsets(&self) -> Vec<u32> {
        let moved = |offsets: Vec<u32>, by: u32| offsets.into_iter().map(move |offset| offset + by);
        match self {
            &Self::Numbers { rows, columns, .. } => (0..columns)
                .flat_map(|column| (0..rows).map(move |row| (column * rows.next_power_of_two() + row) * 4))
                .collect(),
            Self::Array { element, length, stride } => {
                let one = element.offsets();
                (0..*length).flat_map(|index| moved(one.clone(), index * stride)).collect()
            }
            Self::Struct(inner) => {
                inner.members.iter().flat_map(|member| moved(member.shape.offsets(), member.offset)).collect()
            }
        }
    }
}

impl Member {
    /// Its fields, named from `path`, with offsets from its own start.
    pub fn fields(&self, path: &str) -> Vec<Field> {
        let mut fields = Vec::new();
        flatten(&self.shape, &self.notes, path, 0, &mut fields);
        fields
    }

    pub fn error(&self, code: &'static str, message: String) -> Diagnostic {
        Diagnostic::error(code, message).at(self.location.clone(), "")
    }

    fn check_notes(&self) -> Result<()> {
        let (name, notes) = (&self.name, &self.notes);
        let fail = |message| Err(self.error("annotation", message));
        let &Shape::Numbers { scalar, rows, columns } = self.shape.innermost() else {
            if !notes.default.is_empty() || notes.range.is_some() || notes.color || notes.toggle {
                return fail(format!("`{name}` holds a struct; annotate the struct's members instead"));
            }
            return Ok(());
        };
        if notes.toggle && (self.wgsl != "u32" || notes.range.is_some()) {
            return fail(format!("`{name}` is a `@toggle`, so it must be a `u32` without a `@range`"));
        }
        if notes.color && (scalar != Scalar::F32 || rows < 3 || columns > 1) {
            return fail(format!("`{name}` is a `@color`, so it must be a `vec3f` or `vec4f`"));
        }
        let field = &self.fields(name)[0];
        if !notes.default.is_empty() && field.default.len() != field.count() {
            let (given, needed) = (notes.default.len(), field.count());
            return fail(format!("the default of `{name}` has {given} numbers, but its type has {needed}"));
        }
        let mut unlimited = field.clone();
        unlimited.range = None;
        let mut ends = notes.range.iter().flat_map(|&(low, high)| [low, high]);
        if let Some(error) = ends.find_map(|end| unlimited.check(end).err()) {
            return fail(format!("the range does not suit the type: {error}"));
        }
        match field.default.iter().find_map(|&value| field.check(value).err()) {
            Some(error) => fail(format!("the default is out of range: {error}")),
            None => Ok(()),
        }
    }
}

fn flatten(shape: &Shape, notes: &Notes, path: &str, offset: u32, fields: &mut Vec<Field>) {
    match (shape, shape.innermost()) {
        (_, &Shape::Numbers { scalar, rows, columns }) => {
            let mut field = Field::default();
            field.offsets = shape.offsets().into_iter().map(|inner| offset + inner).collect();
            let count = field.offsets.len();
            field.name = path.to_owned();
            field.docs = notes.docs.clone();
            field.scalar = scalar;
            field.rows = rows;
            field.columns = columns;
            field.elements = count as u32 / (rows * columns);
            // One number stands for all, and one element for a whole array.
            let repeats = notes.default.len() == 1 || notes.default.len() as u32 == rows * columns;
            let length = if repeats { count } else { notes.default.len() };
            field.default = notes.default.iter().copied().cycle().take(length).collect();
            field.range = notes.range;
            field.section = notes.section.clone();
            field.color = notes.color;
            field.toggle = notes.toggle;
            fields.push(field);
        }
        (Shape::Array { element, length, stride }, _) => {
            for index in 0..*length {
                flatten(element, notes, &format!("{path}[{index}]"), offset + index * stride, fields);
            }
        }
        (Shape::Struct(inner), _) => {
            let first = fields.len();
            for member in &inner.members {
                let path = format!("{path}.{}", member.name);
                flatten(&member.shape, &member.notes, &path, offset + member.offset, fields);
            }
            for field in fields[first..].iter_mut().filter(|field| field.section.is_none()) {
                field.section.clone_from(&notes.section);
            }
        }
        (Shape::Numbers { .. }, _) => unreachable!("numbers are their own innermost shape"),
    }
}

/// Reads types from one variant's module and comments from its text.
pub(crate) struct Reader<'a> {
    module: &'a naga::Module,
    document: &'a Document,
    items: FxHashMap<&'a str, &'a Item>,
    structs: FxHashMap<Handle<naga::Type>, Arc<Struct>>,
}

impl<'a> Reader<'a> {
    pub fn new(variant: &'a VariantModule) -> Self {
        let document = &*variant.linked;
        let items = document.items().iter().map(|item| (document.name_of(item), item)).collect();
        Self { module: &variant.declared.module, document, items, structs: FxHashMap::default() }
    }

    fn describe(&self, item: Option<&Item>) -> (Notes, Option<Location>) {
        let describe = |item| (Notes::of(self.document.tokens(), item), self.document.locate_name(item));
        item.map(describe).unwrap_or_default()
    }

    /// The doc comment of a declaration.
    pub fn docs(&self, name: &str) -> String {
        self.describe(self.items.get(name).copied()).0.docs
    }

    pub fn member(&mut self, name: &str, ty: Handle<naga::Type>, offset: u32, item: Option<&Item>) -> Result<Member> {
        let (notes, location) = self.describe(item);
        let context = self.module.to_ctx();
        let (size, wgsl) = (self.module.types[ty].inner.size(context), context.type_to_string(ty));
        let member = Member { name: name.to_owned(), offset, size, shape: self.shape(ty)?, wgsl, notes, location };
        member.check_notes()?;
        Ok(member)
    }

    pub fn shape(&mut self, ty: Handle<naga::Type>) -> Result<Shape> {
        let numbers = |of, rows, columns| Shape::Numbers { scalar: scalar(of), rows, columns };
        let naga::Type { name, inner } = &self.module.types[ty];
        Ok(match *inner {
            TypeInner::Scalar(of) | TypeInner::Atomic(of) => numbers(of, 1, 1),
            TypeInner::Vector { size, scalar } => numbers(scalar, size.into(), 1),
            TypeInner::Matrix { columns, rows, scalar } => numbers(scalar, rows.into(), columns.into()),
            TypeInner::Array { base, size: ArraySize::Constant(length), stride } => {
                Shape::Array { element: Box::new(self.shape(base)?), length: length.get(), stride }
            }
            TypeInner::Struct { .. } if self.structs.contains_key(&ty) => Shape::Struct(self.structs[&ty].clone()),
            TypeInner::Struct { ref members, span } => {
                let name = name.clone().unwrap_or_default();
                let item = self.items.get(name.as_str()).copied();
                let (notes, location) = self.describe(item);
                let items = item.map_or(&[][..], |item| &item.members);
                let read = |(index, of): (usize, &naga::StructMember)| {
                    self.member(of.name.as_deref().unwrap_or_default(), of.ty, of.offset, items.get(index))
                };
                let members = members.iter().enumerate().map(read).collect::<Result<_>>()?;
                let made = Arc::new(Struct { name, docs: notes.docs, size: span, members, location });
                self.structs.insert(ty, made.clone());
                Shape::Struct(made)
            }
            _ => {
                let wgsl = self.module.to_ctx().type_to_string(ty);
                return Err(Diagnostic::error("type", format!("a program cannot fill a `{wgsl}`")));
            }
        })
    }
}

/// The uniforms and immediates that one variant declares.
pub(crate) fn uniforms(variant: &VariantModule) -> Result<Vec<Uniform>> {
    let module = &variant.declared.module;
    let mut reader = Reader::new(variant);
    let mut uniforms = Vec::new();
    for (handle, global) in module.global_variables.iter() {
        let (limit, help) = match global.space {
            AddressSpace::Uniform => (UNIFORM_BYTES, "use a texture or a storage buffer"),
            AddressSpace::Immediate => (IMMEDIATE_BYTES, "use a `var<uniform>`"),
            _ => continue,
        };
        let name = global.name.as_deref().unwrap_or_default();
        let size = module.types[global.ty].inner.size(module.to_ctx());
        if size > limit {
            let location = variant.text().locate_span(module.global_variables.get_span(handle));
            let message = format!("`{name}` takes {size} bytes, and the limit is {limit}");
            return Err(Diagnostic::error("limit", message).at(location, "").help(help));
        }
        let item = reader.items.get(name).copied();
        let variable = reader.member(name, global.ty, 0, item)?;
        uniforms.push(Uniform { place: global.binding.map(|place| (place.group, place.binding)), variable });
    }
    Ok(uniforms)
}
