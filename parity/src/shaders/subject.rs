//! A program, with what the compiler knows of it beyond its reflection.

use super::forms::{Edits, Form, Forms};
use super::job::Contents;
use super::painter::Plane;
use super::targets::DEPTH_PLANE;
use super::{Program, stand_ins};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use tercet::reflect::EntryPoint;
use tercet::{BackendKind, Field, Material};
use tercet_shader_compiler::for_parity::{Flow, Trace};
use tercet_shader_compiler::{Compiled, Diagnostic};

/// Enough for 256 elements of a large struct.
const STORAGE_WORDS: usize = 1 << 13;

pub struct Subject {
    pub program: Program,
    forms: Arc<Forms>,
    edits: Edits,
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
        Self::sharing(forms(compiled, program.shader.variant_index()), program)
    }

    /// The same for several, each made when it is asked for.
    pub(super) fn all(compiled: &Compiled, programs: Vec<Program>) -> impl Iterator<Item = Self> {
        let mut shared: Option<(u32, Arc<Forms>)> = None;
        programs.into_iter().map(move |program| {
            let variant = program.shader.variant_index();
            shared.take_if(|(earlier, _)| *earlier != variant);
            let subject =
                Self::sharing(shared.get_or_insert_with(|| (variant, forms(compiled, variant))).1.clone(), program);
            subject.with_varyings_shown()
        })
    }

    fn sharing(forms: Arc<Forms>, program: Program) -> Self {
        let mut scalars = forms.linked.storage_scalars(STORAGE_WORDS);
        let used = program.bindings().filter_map(|(_, binding)| scalars.remove_entry(&binding.name));
        Self {
            buffers: used.map(|(name, scalars)| (name, Contents::new(&scalars))).collect(),
            flow: forms.linked.flow(&program.entry_names()),
            time_limit: program.usual_time_limit(),
            is_vertex_only: program.vertex().is_some() && program.fragment().is_none(),
            program,
            forms,
            edits: Edits::default(),
        }
    }

    /// A lone vertex stage gets a fragment stage that shows its varyings, if every target can take them.
    fn with_varyings_shown(self) -> Self {
        let complete = |vertex: &EntryPoint| {
            let linked = self.forms.linked.with(&[&vertex.name], &stand_ins::fragment(&vertex.outputs)).ok()?;
            let names = [Some(vertex.name.as_str()), Some(stand_ins::FRAGMENT), None];
            Some((self.program.of(&linked.compile(None).ok()?, names), Arc::new(Forms::new(linked))))
        };
        match self.program.vertex().filter(|_| self.is_vertex_only).and_then(complete) {
            Some((program, forms)) => Self { program, forms, ..self },
            None => self,
        }
    }

    /// The names of the author's own vertex, fragment and compute entry points.
    pub(super) fn authors_names(&self) -> [Option<&str>; 3] {
        self.program.names().map(|name| name.filter(|&name| name != stand_ins::FRAGMENT))
    }

    pub(super) fn in_form(&self, form: Form) -> Result<Program, Diagnostic> {
        match form {
            Form::Compiled(_) => Ok(self.program.clone()),
            _ => Ok(self.program.of(&self.forms.get(form)?, self.program.names())),
        }
    }

    /// With its fragment stage writing the bits of one number.
    pub(super) fn encoded(&self, form: Form) -> Result<Program, Diagnostic> {
        Ok(self.program.of(&self.edits.encoded(&self.forms.linked, &self.program, form)?, self.program.names()))
    }

    pub(super) fn traced(&self, is_corrected: bool) -> Result<(Arc<Material>, Trace), Diagnostic> {
        self.edits.traced(&self.forms.linked, &self.program, is_corrected)
    }

    pub(super) fn has_loops(&self, entry: &EntryPoint) -> bool {
        self.forms.linked.flow(&[&entry.name]).has_loops
    }

    /// Compiles what it will almost surely need, which another thread can do while an earlier one is drawn.
    pub(super) fn prepare(&self, has_referee: bool, has_es2: bool) {
        if has_referee {
            let _ = (self.in_form(Form::AsWritten), self.traced(false));
        }
        if has_es2 && self.program.fragment().is_some() {
            let _ = self.encoded(Form::Compiled(BackendKind::Gles2));
        }
    }

    /// The uniform fields that an output can depend on.
    pub(super) fn used_fields(&self) -> impl Iterator<Item = &Field> {
        self.program.fields().filter(|field| self.flow.uses(&field.name))
    }

    /// The planes that say whether it drew anything. Depth alone says nothing of a fragment stage that leaves it be.
    pub(super) fn telling<'a>(&self, planes: &'a [Plane]) -> impl Iterator<Item = &'a Plane> {
        let depth_tells = self.is_vertex_only || self.program.needs_depth() || self.program.compute().is_some();
        planes.iter().filter(move |plane| depth_tells || plane.name != DEPTH_PLANE)
    }
}

fn forms(compiled: &Compiled, variant: u32) -> Arc<Forms> {
    Arc::new(Forms::new(compiled.linked(variant).expect("the compiler kept the linked source")))
}
