//! A program, with what the compiler knows of it beyond its reflection.

use super::job::Contents;
use super::painter::Plane;
use super::targets::DEPTH_PLANE;
use super::{Program, stand_ins};
use std::collections::BTreeMap;
use std::time::Duration;
use tercet::Field;
use tercet_shader_compiler::Compiled;
use tercet_shader_compiler::for_parity::{Flow, Linked};

/// Enough for 256 elements of a large struct.
const STORAGE_WORDS: usize = 1 << 13;

#[derive(Clone)]
pub struct Subject {
    pub program: Program,
    pub(super) linked: Linked,
    pub(super) flow: Flow,
    /// The storage buffers that it uses.
    pub(super) buffers: BTreeMap<String, Contents>,
    pub(super) time_limit: Duration,
    /// Whether the author's part is a vertex stage alone.
    pub(super) is_vertex_only: bool,
}

impl Subject {
    /// `program` is one of the material of `compiled`, which has kept its linked source.
    pub fn new(compiled: &Compiled, program: Program) -> Self {
        let linked = compiled.linked(program.shader.variant_index()).expect("the compiler kept the linked source");
        let mut scalars = linked.storage_scalars(STORAGE_WORDS);
        let used = program.bindings().filter_map(|(_, binding)| scalars.remove_entry(&binding.name));
        Self {
            buffers: used.map(|(name, scalars)| (name, Contents::new(&scalars))).collect(),
            flow: linked.flow(&entry_names(&program)),
            time_limit: program.usual_time_limit(),
            is_vertex_only: program.vertex().is_some() && program.fragment().is_none(),
            program,
            linked,
        }
    }

    /// A lone vertex stage gets a fragment stage that shows its varyings, if every target can take them.
    pub(super) fn with_varyings_shown(&self) -> Option<Self> {
        let vertex = self.program.vertex().filter(|_| self.is_vertex_only)?;
        let linked = self.linked.with(&[&vertex.name], &stand_ins::fragment(&vertex.outputs)).ok()?;
        let program =
            self.program.of(&linked.compile(None).ok()?, [Some(&vertex.name), Some(stand_ins::FRAGMENT), None]);
        Some(Self { program, linked, ..self.clone() })
    }

    /// The uniform fields that an output can depend on.
    pub(super) fn used_fields(&self) -> impl Iterator<Item = &Field> {
        self.program.fields().filter(|field| self.flow.uses(&field.name))
    }

    /// The planes that say whether it drew anything. Depth alone says nothing of a fragment stage that leaves it be.
    pub(super) fn telling<'a>(&self, planes: &'a [Plane]) -> impl Iterator<Item = &'a Plane> + Clone {
        let depth_tells = self.is_vertex_only || self.program.needs_depth() || self.program.compute().is_some();
        planes.iter().filter(move |plane| depth_tells || plane.name != DEPTH_PLANE)
    }
}

pub(super) fn entry_names(program: &Program) -> Vec<&str> {
    program.names().into_iter().flatten().collect()
}
