//! Flattens each constant vector that is built from a smaller one, as in `vec3(vec2(1, 2), 3)`, by a swizzle.
//!
//! The fault: naga keeps such a constant nested, and its `select` and its matrix products take each part for one
//! component. They then refuse, panic, or pair the wrong components. A swizzle is folded to a list of scalars.

use crate::diagnostic::Result;
use crate::steps::{Input, Rewrite};
use crate::syntax::{Contents, Document, ItemKind};
use rustc_hash::FxHashMap;
use wgsl_parse::syntax::DeclarationKind;

pub(in crate::steps) fn flatten(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (document, tokens, contents) = (&*unit.document, unit.document.tokens(), unit.document.contents());
    let globals: FxHashMap<_, _> = document.items().iter().map(|item| (document.name_of(item), item.kind)).collect();
    let run_time = run_time_names(document, &contents, &globals);
    for (&start, call) in &contents.calls {
        let first = tokens.index_at(start);
        let name = tokens.text(first);
        let ([b'v', b'e', b'c', size @ b'3'..=b'4'] | [b'v', b'e', b'c', size @ b'3'..=b'4', b'f' | b'i' | b'u']) =
            *name.as_bytes()
        else {
            continue;
        };
        let size = usize::from(size - b'0');
        let end = tokens.after(tokens.find(first, &["("]));
        let is_constant = run_time.get(run_time.partition_point(|&at| at < first)).is_none_or(|&at| at >= end);
        // A constructor that is a whole statement is for naga to refuse.
        let is_statement = matches!(tokens.before(first), ";" | "{" | "}");
        if (2..size).contains(&call.arguments.len()) && is_constant && !is_statement && !globals.contains_key(name) {
            rewrite.insert(tokens.span(end - 1).end, &".xyzw"[..=size]);
        }
    }
    Ok(())
}

/// The tokens, in order, that name something whose value naga does not fold. An override becomes a constant.
fn run_time_names(document: &Document, contents: &Contents, globals: &FxHashMap<&str, ItemKind>) -> Vec<usize> {
    let is_run_time =
        |&at: &usize| matches!(globals.get(document.tokens().text(at)), Some(ItemKind::Variable | ItemKind::Function));
    let mut names: Vec<_> = contents.globals.iter().map(|path| path.start).filter(is_run_time).collect();
    for local in &contents.locals {
        if local.declaration.is_none_or(|declaration| declaration.kind != DeclarationKind::Const) {
            names.extend(&local.mentions);
        }
    }
    names.sort_unstable();
    names
}

#[cfg(test)]
mod tests {
    use super::flatten;
    use crate::steps::testing::{check, naga_error, rewritten};

    #[test]
    fn naga_still_multiplies_by_the_wrong_components() {
        let source = "const M = mat2x3f(vec3f(vec2f(1, 2), 3), vec3f(4, 5, 6));
            const_assert all(M * vec2f(1, 0) == vec3f(1, 2, 3));";
        assert!(naga_error(source).contains("components"));
        check(flatten, source, "vec3f(vec2f(1, 2), 3).xyz,");
    }

    #[test]
    fn naga_still_panics_as_it_selects_from_a_nested_vector() {
        let source = "const_assert select(vec3(vec2(1, 2), 3), vec3(4), vec3(false, true, false)).z == 3;";
        assert!(std::panic::catch_unwind(|| naga::front::wgsl::parse_str(source)).is_err());
        check(flatten, source, "vec3(vec2(1, 2), 3).xyz,");
    }

    #[test]
    fn a_vector_that_is_flat_or_not_constant_is_left() {
        let source =
            "fn f(v: vec2f) { let w = vec2f(1); _ = vec4(v, 1, 2) + vec4(w, w) + vec4(1, 2, 3, 4) + vec4(1); }";
        assert_eq!(rewritten(flatten, source), None);
    }
}
