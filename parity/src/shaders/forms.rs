//! The materials that parity makes from a program's linked source. Each is compiled once, by whoever needs it first.

use super::Program;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use tercet::{BackendKind, Material};
use tercet_shader_compiler::Diagnostic;
use tercet_shader_compiler::for_parity::{Linked, Trace};

type Made<T = Arc<Material>> = Result<T, Diagnostic>;
type Traced = (Arc<Material>, Trace);

/// Which WGSL a device runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// What the compiler makes for this backend.
    Compiled(BackendKind),
    /// The author's.
    AsWritten,
    /// The author's, with the compiler's cures for naga's faults and its choices where WGSL leaves a result open.
    Corrected,
}

/// A linked source in each [`Form`]. All the programs of a variant share one.
pub(super) struct Forms {
    pub linked: Linked,
    compiled: BTreeMap<BackendKind, OnceLock<Made>>,
    as_written: OnceLock<Made>,
    corrected: OnceLock<Made>,
}

impl Forms {
    pub fn new(linked: Linked) -> Self {
        let compiled = BackendKind::ALL.iter().map(|&backend| (backend, OnceLock::new())).collect();
        Self { linked, compiled, as_written: OnceLock::new(), corrected: OnceLock::new() }
    }

    pub fn get(&self, form: Form) -> Made {
        let made = match form {
            Form::Compiled(backend) => {
                self.compiled[&backend].get_or_init(|| self.linked.compile(Some(backend.targets())))
            }
            Form::AsWritten => self.as_written.get_or_init(|| self.linked.as_written()),
            Form::Corrected => self.corrected.get_or_init(|| self.linked.corrected()),
        };
        made.clone()
    }
}

/// The edits of one program.
#[derive(Default)]
pub(super) struct Edits {
    encoded: OnceLock<Made<Forms>>,
    /// As it is, and corrected.
    traced: [OnceLock<Made<Traced>>; 2],
}

impl Edits {
    /// `program` has a fragment stage.
    pub fn encoded(&self, linked: &Linked, program: &Program, form: Form) -> Made {
        let [vertex, fragment, _] = program.names();
        let forms = self.encoded.get_or_init(|| linked.encoded(vertex, fragment.unwrap_or_default()).map(Forms::new));
        forms.as_ref().map_err(Clone::clone)?.get(form)
    }

    pub fn traced(&self, linked: &Linked, program: &Program, is_corrected: bool) -> Made<Traced> {
        self.traced[usize::from(is_corrected)]
            .get_or_init(|| linked.traced(&program.entry_names(), is_corrected))
            .clone()
    }
}
