//! Migrates a file of version 1, and holds all that only such files need.
//!
//! It works on the file's CBOR, so this crate's types can change without it. The exception is [`Wgsl`], which finds the
//! edits.

use super::cbor::{each_entry_point, member};
use crate::wgsl::Wgsl;
use ciborium::Value;
use std::ops::Range;

/// Turns the body of a version 1 file into that of version 2. `None` if it does not have version 1's shape.
pub(super) fn migrate(material: &mut Value) -> Option<()> {
    for (target, sources) in member(material, "code")?.as_map_mut()? {
        for source in sources.as_array_mut()? {
            *source = match target.as_text()? {
                "wgsl" => tagged("wgsl", with_edits(source.as_text()?)?),
                "spirv" => tagged("spirv", std::mem::replace(source, Value::Null)),
                "glsl100" => tagged("glsl", with_shared_names(source.as_text()?).into()),
                _ => tagged("glsl", source.as_text()?.into()),
            };
        }
    }
    each_entry_point(material, |entry| {
        for (target, output) in member(entry, "code")?.as_map_mut()? {
            // Version 1 tags every output `built`, and leaves its kind to the target.
            if let Some(built) = member(output, "built") {
                let kind = if target.as_text()? == "spirv" { "spirv" } else { "glsl" };
                *output = tagged(kind, std::mem::replace(built, Value::Null));
            }
        }
        Some(())
    })
}

fn tagged(tag: &str, value: Value) -> Value {
    Value::Map(vec![(tag.into(), value)])
}

/// Gives the atlas macro and the level probe the names that the GL backend looks for.
///
/// An author's name never starts with `TC_`, but can be either name of the probe. So those two trade places, which
/// keeps different things apart.
fn with_shared_names(glsl: &str) -> String {
    let mut renamed = String::with_capacity(glsl.len());
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    for piece in glsl.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        renamed += match word {
            "TC_SHEETS" => "TC_ATLASES",
            "fs_ruler" => "fs_level_probe",
            "fs_level_probe" => "fs_ruler",
            other => other,
        };
        renamed += &piece[word.len()..];
    }
    renamed
}

/// Version 1 has the text alone.
fn with_edits(text: &str) -> Option<Value> {
    Value::serialized(&Wgsl::new(text.to_owned(), &tokens(text))).ok()
}

/// The words and single symbols outside comments. A program that loads materials need not link a WGSL parser.
fn tokens(wgsl: &str) -> Vec<Range<usize>> {
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}');
    let is_in_word = |c: char| c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c));
    let is_line_break = |c: char| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut tokens = Vec::new();
    let (mut at, mut comment_depth) = (0, 0);
    while let Some(next) = wgsl[at..].chars().next() {
        let rest = &wgsl[at..];
        at += if rest.starts_with("/*") {
            comment_depth += 1;
            2
        } else if comment_depth > 0 && rest.starts_with("*/") {
            comment_depth -= 1;
            2
        } else if comment_depth > 0 || is_blank(next) {
            next.len_utf8()
        } else if rest.starts_with("//") {
            rest.find(is_line_break).unwrap_or(rest.len())
        } else {
            let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()).max(next.len_utf8());
            tokens.push(at..at + length);
            length
        };
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wgsl::Condition::{self, Browser, NoImmediates};

    fn edited(wgsl: &str, condition: Condition) -> String {
        Wgsl::new(wgsl.to_owned(), &tokens(wgsl)).edited(|when| when == condition)
    }

    #[test]
    fn shared_names_are_replaced_as_whole_words_and_never_meet_the_authors() {
        assert_eq!(
            with_shared_names(
                "#ifdef TC_SHEETS\nf(fs_ruler, fs_level_probe, fs_ruler_2, x_TC_SHEETS, TC_SHEET0) é fs_ruler"
            ),
            "#ifdef TC_ATLASES\nf(fs_level_probe, fs_ruler, fs_ruler_2, x_TC_SHEETS, TC_SHEET0) é fs_level_probe"
        );
    }

    #[test]
    fn each_immediate_becomes_a_uniform() {
        assert_eq!(
            edited("var<immediate> a: A;\nvar /* /* é */ */ < // why\n immediate > b: B;", NoImmediates),
            "@group(3) @binding(999) var<uniform> a: A;\n@group(3) @binding(999) var<uniform > b: B;"
        );
    }

    #[test]
    fn comments_and_look_alikes_are_left_alone() {
        let wgsl = "// requires var<immediate>\nfn f() { let b = évar < immediate; var immediate_2 = 1; }";
        assert_eq!(edited(wgsl, NoImmediates), wgsl);
    }

    #[test]
    fn the_directive_for_immediates_goes() {
        assert_eq!(edited("requires immediate_address_space;\nconst a = 1;", NoImmediates), "\nconst a = 1;");
    }

    #[test]
    fn only_the_authors_own_directive_keeps_the_rule_on_derivatives() {
        let own = "diagnostic(warning, derivative_uniformity);\nfn f() {}";
        assert_eq!(edited(own, Browser), own);
        for other in
            ["@diagnostic(error, derivative_uniformity) fn f() {}", "// diagnostic(off, derivative_uniformity);"]
        {
            assert_eq!(edited(other, Browser), format!("diagnostic(off, derivative_uniformity); {other}"));
        }
    }
}
