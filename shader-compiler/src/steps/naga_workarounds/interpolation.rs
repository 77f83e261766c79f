//! Gives each interpolation one spelling: the one that naga takes a missing attribute to be.
//!
//! The fault: naga's front end does not fill in the default sampling of a written `@interpolate`, and wgpu compares
//! what it gets. So it refuses to link a stage that has `flat` with one that has `flat, first`.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};

pub(in crate::steps) fn normalize(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let tokens = unit.document.tokens();
    for attribute in tokens.attributes_named("interpolate", 0..tokens.len()) {
        let arguments = attribute.start + 3..attribute.end - 1;
        let words: Vec<_> = arguments.clone().map(|index| tokens.text(index)).filter(|&word| word != ",").collect();
        let usual = match words[..] {
            ["flat", "first"] => "flat",
            ["linear", "center"] => "linear",
            ["perspective"] => "perspective, center",
            _ => continue,
        };
        rewrite.replace(tokens.bytes(arguments), usual);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::normalize;
    use crate::steps::testing::{rewritten, unit};

    fn source(how: &str) -> String {
        format!("@fragment fn f(@location(0) @interpolate({how}) x: f32) {{}}")
    }

    #[test]
    fn naga_still_tells_two_spellings_apart() {
        let binding = |how| unit(&source(how)).module().unwrap().entry_points[0].function.arguments[0].binding.clone();
        assert_ne!(binding("flat"), binding("flat, first"));
    }

    #[test]
    fn an_interpolation_has_one_spelling() {
        let with = |how| rewritten(normalize, &source(how)).unwrap_or(source(how));
        for (one, other) in
            [("flat", "flat, first"), ("linear", "linear, center,"), ("perspective", "perspective, center")]
        {
            assert_eq!(with(one), with(other));
        }
        assert_ne!(with("flat"), with("flat, either"));
    }
}
