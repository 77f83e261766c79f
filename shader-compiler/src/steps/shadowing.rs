//! Renames each global that has the name of a predeclared type, function or address space which a later step may write.
//!
//! WGSL allows `fn max` or `const vec2 = ...`, and has no way to name the predeclared one after that. Only the WGSL
//! output shows the new name: [`Unit::with_authors_names`](crate::variant::Unit::with_authors_names) undoes it.

use super::{Input, Rewrite};
use crate::diagnostic::Result;
use crate::syntax::ItemKind;
use naga::keywords::wgsl::BUILTIN_IDENTIFIERS;

/// How the predeclared names start that a step may write. A step that writes another must add it here.
const WRITTEN: [&str; 22] = [
    "abs", "array", "atomic", "bitcast", "bool", "ceil", "clamp", "f32", "floor", "function", "i32", "mat", "max",
    "min", "private", "ptr", "round", "sampler", "select", "texture", "u32", "vec",
];

pub(super) fn rename(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let document = &unit.document;
    // An entry point keeps its name, by which a pipeline asks for it.
    for item in document.items().iter().filter(|item| item.kind != ItemKind::EntryPoint) {
        let name = document.name_of(item);
        if let Some(declaration) = item.name
            && WRITTEN.iter().any(|start| name.starts_with(start))
            && BUILTIN_IDENTIFIERS.contains(&name)
        {
            rewrite.rename(declaration);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten};
    use super::rename;

    #[test]
    fn a_global_is_renamed_with_its_uses_and_nothing_else() {
        check(
            rename,
            "struct vec2 { max: f32 } const max_2 = 1.0; fn max(v: vec2) -> f32 { let max = v.max; return max; }
            fn f() -> f32 { return max(vec2(max_2)); }",
            "struct vec2_2 { max: f32 } const max_2 = 1.0; fn max_3(v: vec2_2) -> f32 { let max = v.max; return max; }
            fn f() -> f32 { return max_3(vec2_2(max_2)); }",
        );
    }

    #[test]
    fn an_address_space_is_a_name_too() {
        check(
            rename,
            "const private = 1; const function = private;",
            "const private_2 = 1; const function_2 = private_2;",
        );
    }

    #[test]
    fn entry_points_and_harmless_names_are_left() {
        assert_eq!(rewritten(rename, "fn step() {} const maximum = 1; @fragment fn max() { let clamp = 1; }"), None);
    }
}
