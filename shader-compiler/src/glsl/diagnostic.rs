//! What the writer tells the author. The caller turns each span into a file and a line.

/// Something to tell the author about a place in the source.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GlslDiagnostic {
    pub code: &'static str,
    pub message: String,
    pub span: naga::Span,
    pub label: String,
    pub help: Option<String>,
    /// Whether it only says where the code will be refused. Any other that is no [`Refusal`] is a warning.
    pub is_note: bool,
}

impl GlslDiagnostic {
    pub(super) fn new(code: &'static str, span: naga::Span, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span, label: String::new(), help: None, is_note: false }
    }

    pub(super) fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// Why an entry point cannot be written.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub diagnostic: GlslDiagnostic,
    /// It needs what GLSL targets will never have: compute, storage, multisampled textures or cube arrays.
    pub out_of_scope: bool,
}
