//! Lets an invocation go on as a helper after a `discard` that a derivative can follow, as WGSL says.
//!
//! GLSL's `discard` and SPIR-V's `OpKill` may end the invocation, and leave its neighbours' derivatives undefined. So
//! such a `discard` sets a flag, which turns off writes to storage, and the real one comes as the entry point returns.

use super::writes::{self, Guard};
use super::{Input, Rewrite};
use crate::diagnostic::Result;
use crate::ir::{Demotions, expressions, takes_derivatives};
use crate::syntax::{Document, Item, ItemKind};
use wgsl_parse::syntax::{GlobalDeclaration, Statement};

/// After this many iterations a helper is discarded for good, since the `discard` may be all that would end its loop.
const HELPER_ITERATIONS: u32 = 16_000_000;

pub(super) fn demote(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (document, tokens, valid) = (&*unit.document, unit.document.tokens(), unit.validated()?);
    let derives = || expressions(&valid.module).any(|(_, expression, _)| takes_derivatives(expression));
    if !tokens.texts().any(|text| text == "discard") || !derives() {
        return Ok(());
    }
    let live = valid.without_dead_code(document)?;
    let demotions = Demotions::of(&live.module, &valid.module);
    if demotions.discards.is_empty() {
        return Ok(());
    }
    let flag = rewrite.declare("var<private>", "tercet_discarded", ": bool;");
    for &discard in &demotions.discards {
        rewrite.replace(tokens.span(tokens.index_at(discard)), format!("{flag} = true"));
    }
    for &start in &demotions.loops {
        let guard = loop_guard(rewrite, &flag);
        let body = tokens.find(tokens.index_at(start), &["{"]);
        rewrite.replace(tokens.span(body), format!("{{ {guard}();"));
    }
    // One name for all, so that entry points with the same result share a function.
    let output = rewrite.fresh("output");
    for item in document.items().iter().filter(|item| demotions.functions.contains(document.name_of(item))) {
        end_function(document, item, &flag, &output, rewrite);
    }
    writes::guard(unit, rewrite, Guard::Unless { flag: &flag, statements: &demotions.writes })
}

/// The name of the function that counts a helper's iterations. A `break` in place of its `discard` would make the loop
/// non-uniform, and a browser might refuse the module for that.
fn loop_guard(rewrite: &mut Rewrite, flag: &str) -> String {
    // A float, so that ES 2 needs no proof that it stays small.
    let count = rewrite.declare("var<private>", "tercet_helper_iterations", ": f32;");
    let body = format!("    {count} += f32({flag});\n    if {count} > {HELPER_ITERATIONS} {{ discard; }}");
    rewrite.declare("fn", "tercet_count_iteration", &format!("() {{\n{body}\n}}"))
}

/// Makes each way out of an entry point discard for good. Gives a last `return` to any function without one, since
/// naga lets a `discard` stand in for it.
fn end_function(document: &Document, item: &Item, flag: &str, output: &str, rewrite: &mut Rewrite) {
    let Some(GlobalDeclaration::Function(function)) = document.node(item) else { return };
    let tokens = document.tokens();
    let closing_brace = tokens.span(item.tokens.end - 1);
    let returns_last = function.body.statements.last().is_some_and(|last| matches!(last.node(), Statement::Return(_)));
    let result = item.ty.clone().map(|ty| tokens.slice(ty));
    let mut last_statement = result.map(|ty| format!("return {ty}();"));

    if item.kind == ItemKind::EntryPoint {
        let discard = format!("    if {flag} {{ discard; }}");
        let definition = match result {
            Some(ty) => format!("({output}: {ty}) -> {ty} {{\n{discard}\n    return {output};\n}}"),
            None => format!("() {{\n{discard}\n}}"),
        };
        let finish = rewrite.declare("fn", "tercet_finish", &definition);
        for keyword in item.tokens.clone().filter(|&token| tokens.text(token) == "return") {
            if result.is_some() {
                rewrite.replace(tokens.span(keyword), format!("return {finish}("));
                rewrite.replace(tokens.span(tokens.find(keyword, &[";"])), ");");
            } else {
                rewrite.replace(tokens.span(keyword), format!("{finish}(); return"));
            }
        }
        last_statement = Some(result.map_or(format!("{finish}();"), |ty| format!("return {finish}({ty}());")));
    }
    if let Some(statement) = last_statement.filter(|_| !returns_last) {
        rewrite.replace(closing_brace, format!("{statement} }}"));
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten};
    use super::demote;

    fn shader(body: &str) -> String {
        format!(
            "const OFF = false; fn clip(x: f32) {{ if x < 0 {{ discard; }} }}
            @fragment fn f(@location(0) x: f32) -> @location(0) f32 {{ {body} }}"
        )
    }

    #[test]
    fn a_discard_that_no_derivative_follows_stays() {
        for body in [
            "clip(x); return x;",
            "let d = dpdx(x); clip(x); return d;",
            "clip(x); if OFF { return dpdx(x); } return x;",
            "if x > 1 { clip(x); return x; } return dpdx(x);",
            "var d = 0.0; loop { d += dpdx(x); if d > 1 { clip(d); break; } } return d;",
            "if x > 1 { while true { clip(x); } } return dpdx(x);",
        ] {
            assert_eq!(rewritten(demote, &shader(body)), None, "{body}");
        }
    }

    #[test]
    fn only_the_discard_before_the_derivative_waits_for_the_end() {
        check(
            demote,
            &shader("clip(x); let d = dpdx(x); if d > 1 { discard; } return d;"),
            "{ tercet_discarded = true; } } @fragment fn f(@location(0) x: f32) -> @location(0) f32 {
                clip(x); let d = dpdx(x); if d > 1 { discard; } return tercet_finish( d); }",
        );
    }

    #[test]
    fn iterations_are_counted_unless_every_invocation_has_the_same_bound() {
        for (head, is_counted) in [
            ("for (var i = 0; i < 3; i++)", false),
            ("for (var i = 0; i < i32(bounds.y); i++)", false),
            ("for (var i = 0.0; i < x; i += 1)", true),
            ("while d < 9", true),
        ] {
            let source = shader(&format!("var d = x; clip(d); {head} {{ d *= 2; }} return dpdx(d);"));
            let text = rewritten(demote, &(source + "@group(0) @binding(0) var<uniform> bounds: vec2f;")).unwrap();
            assert_eq!(text.contains("{ tercet_count_iteration(); d *= 2; }"), is_counted, "{text}");
            assert!(!text.contains("break"), "{text}");
        }
    }

    #[test]
    fn a_function_that_another_stage_calls_is_left() {
        let shared = "fn halve(x: f32) -> f32 { var y = x; while y > 1 { y /= 2; } return y; }
            fn outer() { _ = halve(9); } @compute @workgroup_size(1) fn c() { if OFF { outer(); } }";
        check(demote, &(shader("clip(x); return dpdx(halve(x));") + shared), "while y > 1 { y /= 2; }");
    }

    #[test]
    fn entry_points_with_one_result_type_share_their_ending() {
        let other = "@fragment fn g(@location(0) x: f32) -> @location(0) f32 { clip(x); return dpdy(x); }";
        let text = rewritten(demote, &(shader("clip(x); return dpdx(x);") + other)).unwrap();
        assert_eq!(text.matches("fn tercet_finish").count(), 1, "{text}");
    }

    #[test]
    fn a_function_that_ends_in_a_discard_gains_a_return() {
        let source = "fn g(x: f32) -> f32 { if x > 0 { return x; } else { discard; } }
            @fragment fn f(@location(0) x: f32) { if dpdx(g(x)) > 0 { return; } }";
        check(demote, source, "else { tercet_discarded = true; } return f32(); }");
        check(demote, source, "{ tercet_finish(); return; } tercet_finish(); }");
    }
}
