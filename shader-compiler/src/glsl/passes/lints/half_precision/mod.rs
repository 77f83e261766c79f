//! Judges a GLSL 100 fragment stage for a GPU that computes it with 16-bit floats, such as the Mali-400.
//!
//! Floats may be approximate there, since the program has asked for that. What is refused is what would be wrong
//! outright. The verdict is stored with the code, and counts only on such a GPU or under its profile.
//!
//! | Part | Looks at |
//! |---|---|
//! | [`operations`] | what needs 32 bits whatever the values |
//! | [`constants`] | constants that 16 bits do not hold |
//! | [`integers`] | integers and loop counters, which are such floats too |
//! | [`coordinates`] | texture coordinates, which keep their bits only outside fragment arithmetic |

mod constants;
mod coordinates;
mod integers;
mod operations;
#[cfg(test)]
mod tests;

use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::dialect::Dialect;
use crate::glsl::tree::{Program, Span};
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::HalfPrecision;

const CODE: &str = "half-precision";

#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    /// Complete but for `refusal`, since only the caller knows files and lines.
    pub stored: HalfPrecision,
    pub refusal: Option<GlslDiagnostic>,
    pub warnings: Vec<GlslDiagnostic>,
    /// The samplings of 2D textures.
    samplings: Vec<Span>,
}

impl Verdict {
    /// What holds for every form of a program that is not yet lowered. None where floats always have 32 bits.
    pub(in crate::glsl) fn of(prepared: &Program, dialect: &'static Dialect) -> Option<Self> {
        if prepared.stage != Stage::Fragment || dialect.abilities.unsigned_integers {
            return None;
        }
        let mut verdict = Self::default();
        let checked = operations::check(prepared, &mut verdict)
            .and_then(|()| constants::check(prepared))
            .and_then(|()| integers::check(prepared, dialect, &mut verdict.stored));
        verdict.refusal = checked.err();
        Some(verdict)
    }

    /// The verdict on one form, whose text is `source`.
    pub(in crate::glsl) fn on_form(&self, lowered: &Program, source: &str) -> Self {
        let mut verdict = self.clone();
        if let Some(refusal) = verdict.refusal.take().or_else(|| integers::check_helpers(lowered).err()) {
            return Self { refusal: Some(refusal), ..Self::default() };
        }
        coordinates::find(lowered, source, &mut verdict);
        verdict
    }
}

/// `what` completes "a fragment stage with 16-bit floats cannot ...".
fn refusal(span: Span, what: &str, way_out: &str) -> GlslDiagnostic {
    let message = format!("a fragment stage with 16-bit floats cannot {what}");
    GlslDiagnostic::new(CODE, span, message).label("needs more than 16 bits").help(way_out)
}
