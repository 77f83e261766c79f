//! Warns that a loop stops at the cap. It is no pass: only `lowering::loops` knows which loops have no bound.

use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{Program, Span};

pub(crate) fn warn(program: &mut Program, test: Span) {
    let cap = program.loop_cap;
    let message = format!("GLSL ES 100 needs a constant limit, so this loop stops after {cap} iterations there");
    let help =
        "give it a limit that is known at build time, as in `i < min(count, 8)`, which old drivers can also unroll";
    program.warn(GlslDiagnostic::new("loop-bound", test, message).label("known only at run time").help(help));
}
