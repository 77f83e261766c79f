//! What generated Rust needs to know of a material, beyond its reflection.

use crate::diagnostic::Result;
use crate::reflect::{Member, Reader, Shape, Struct, Uniform};
use crate::slots::Table;
use crate::source::Location;
use crate::variant::VariantModule;
use naga::{AddressSpace, Expression, Handle, Literal, ShaderStage, TypeInner};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A larger struct in a storage buffer is not something to build on the stack, so only its parts get types.
const LARGEST_STORED_STRUCT: u32 = 64 << 10;

#[derive(Debug, Default)]
pub(crate) struct Interface {
    /// A list for each variant.
    pub(super) uniforms: Vec<Vec<Uniform>>,
    pub(super) table: Table,
    pub(super) streams: Vec<Stream>,
    /// The structs in storage buffers.
    pub(super) stored: Vec<Arc<Struct>>,
    /// Scalar constants and overrides, with their docs. The value is absent if it depends on the variant.
    pub(super) constants: BTreeMap<String, (Option<Literal>, String)>,
}

/// The attributes of one struct argument of a vertex entry point, or of all its other arguments.
#[derive(Debug)]
pub(super) struct Stream {
    /// Where the struct is declared.
    pub declared: Option<Location>,
    pub docs: String,
    /// The first entry point and variant that take it.
    pub entry: String,
    pub variant: String,
    /// By rising `@location`.
    pub attributes: Vec<(u32, Member)>,
}

impl Stream {
    pub fn signature(&self) -> Vec<(u32, &str, &str)> {
        self.attributes.iter().map(|(location, member)| (*location, &*member.name, &*member.wgsl)).collect()
    }
}

impl Interface {
    pub fn new(variants: &[VariantModule], uniforms: Vec<Vec<Uniform>>, table: Table) -> Result<Self> {
        let mut interface = Self { uniforms, table, ..Self::default() };
        for variant in variants {
            let (module, mut reader) = (&variant.declared.module, Reader::new(variant));
            for entry in module.entry_points.iter().filter(|entry| entry.stage == ShaderStage::Vertex) {
                interface.add_streams(variant, entry, &mut reader)?;
            }
            for (_, global) in module.global_variables.iter() {
                if matches!(global.space, AddressSpace::Storage { .. }) {
                    interface.add_stored(module, global.ty, &mut reader)?;
                }
            }
            for (_, constant) in module.constants.iter() {
                let Some(name) = &constant.name else { continue };
                let Expression::Literal(value) = module.global_expressions[constant.init] else { continue };
                let (known, _) =
                    interface.constants.entry(name.clone()).or_insert_with(|| (Some(value), reader.docs(name)));
                known.take_if(|known| *known != value);
            }
        }
        Ok(interface)
    }

    fn add_streams(&mut self, variant: &VariantModule, entry: &naga::EntryPoint, reader: &mut Reader) -> Result<()> {
        let location = |binding: &Option<naga::Binding>| match binding {
            &Some(naga::Binding::Location { location, .. }) => Some(location),
            _ => None,
        };
        let (mut streams, mut loose) = (Vec::new(), Vec::new());
        for argument in &entry.function.arguments {
            if let TypeInner::Struct { members, .. } = &variant.declared.module.types[argument.ty].inner
                && let Shape::Struct(read) = reader.shape(argument.ty)?
            {
                let pairs = members.iter().zip(&read.members);
                let attributes = pairs.filter_map(|(of, member)| Some((location(&of.binding)?, member.clone())));
                streams.push((read.location.clone(), read.docs.clone(), attributes.collect()));
            } else if let Some(location) = location(&argument.binding) {
                let name = argument.name.as_deref().unwrap_or_default();
                loose.push((location, reader.member(name, argument.ty, 0, None)?));
            }
        }
        streams.push((None, format!("The attributes of `{}`.", entry.name), loose));
        for (declared, docs, mut attributes) in streams.into_iter().filter(|(.., attributes)| !attributes.is_empty()) {
            attributes.sort_by_key(|&(location, _)| location);
            let variant = variant.name.clone().unwrap_or_default();
            let new = Stream { declared, docs, entry: entry.name.clone(), variant, attributes };
            if !self.streams.iter().any(|old| old.declared == new.declared && old.signature() == new.signature()) {
                self.streams.push(new);
            }
        }
        Ok(())
    }

    fn add_stored(&mut self, module: &naga::Module, ty: Handle<naga::Type>, reader: &mut Reader) -> Result<()> {
        match &module.types[ty].inner {
            &TypeInner::Array { base, .. } => self.add_stored(module, base, reader)?,
            whole @ TypeInner::Struct { members, span } => {
                if whole.is_dynamically_sized(&module.types) || *span > LARGEST_STORED_STRUCT {
                    members.iter().try_for_each(|member| self.add_stored(module, member.ty, reader))?;
                } else if let Shape::Struct(read) = reader.shape(ty)? {
                    self.stored.push(read);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
