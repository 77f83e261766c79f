//! Drops each `@diagnostic` on a statement. It changes no result.
//!
//! The fault: naga's parser reports `DiagnosticAttributeNotYetImplementedAtParseSite` for them.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};

/// Works on tokens, so that a text with a syntax error further on is refused for that one.
pub(in crate::steps) fn remove(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let tokens = unit.document.tokens();
    let without_attributes = tokens.top_level().map(|item| tokens.skip_attributes(item.start)..item.end);
    let functions = without_attributes.filter(|item| tokens.text(item.start) == "fn");
    for attribute in functions.flat_map(|function| tokens.attributes_named("diagnostic", function)) {
        rewrite.replace(tokens.bytes(attribute), "");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::remove;
    use crate::steps::testing::{naga_error, rewritten};

    const OFF: &str = "@diagnostic(off, derivative_uniformity)";

    #[test]
    fn naga_still_refuses_a_diagnostic_on_a_statement() {
        assert!(naga_error(&format!("fn f() {{ {OFF} {{}} }}")).contains("not yet implemented"));
    }

    #[test]
    fn a_statement_may_have_a_diagnostic_and_a_function_keeps_its_own() {
        let body = format!("{OFF} if x > 0.0 {{ return dpdx(x); }} return x;");
        let source = format!("{OFF} @fragment fn f(@location(0) x: f32) -> @location(0) f32 {{ {body} }}");
        let text = rewritten(remove, &source).unwrap();
        assert!(text.contains("{  if x > 0.0") && text.starts_with(OFF), "{text}");
    }
}
