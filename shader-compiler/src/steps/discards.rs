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

/// The most iterations that a helper runs of loops that do not count. The `discard` may be all that would end one.
const HELPER_ITERATIONS: u32 = 16_384;

/// How the names start of the functions that tell a helper to leave a loop.
const LOOP_GUARD: &str = "tercet_helper_leaves";

/// Whether it is one of those. They make no branch of the author's less uniform.
pub(crate) fn is_discard_guard(function: &naga::Function) -> bool {
    function.name.as_ref().is_some_and(|name| name.starts_with(LOOP_GUARD))
}

pub(super) fn demote(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (document, tokens, valid) = (&*unit.document, unit.document.tokens(), unit.validated()?);
    let derives = || expressions(&valid.module).any(|(_, expression, _)| takes_derivatives(expression));
    if !tokens.texts().any(|text| text == "discard") || !derives() {
        return Ok(());
    }
    let live = valid.without_dead_code(document)?;
    let demotions = Demotions::of(&live.module);
    if demotions.discards.is_empty() {
        return Ok(());
    }
    let flag = rewrite.declare("var<private>", "tercet_discarded", ": bool;");
    for &discard in &demotions.discards {
        rewrite.replace(tokens.span(tokens.index_at(discard)), format!("{flag} = true"));
    }
    for (&start, &is_endless) in &demotions.loops {
        let guard = loop_guard(rewrite, &flag, is_endless);
        let body = tokens.find(tokens.index_at(start), &["{"]);
        rewrite.replace(tokens.span(body), format!("{{ if {guard}() {{ break; }}"));
    }
    for item in document.items().iter().filter(|item| demotions.functions.contains(document.name_of(item))) {
        end_function(document, item, &flag, rewrite);
    }
    writes::guard(unit, rewrite, Guard::Unless { flag: &flag, statements: &demotions.writes })
}

/// The name of the function that says, once for each iteration, whether to leave.
fn loop_guard(rewrite: &mut Rewrite, flag: &str, is_endless: bool) -> String {
    if is_endless {
        return rewrite.declare("fn", LOOP_GUARD, &format!("() -> bool {{\n    return {flag};\n}}"));
    }
    // A float, so that ES 2 needs no proof that it stays small.
    let count = rewrite.declare("var<private>", "tercet_helper_iterations", ": f32;");
    let body = format!("    {count} += f32({flag});\n    return {count} > {HELPER_ITERATIONS};");
    rewrite.declare("fn", LOOP_GUARD, &format!("() -> bool {{\n{body}\n}}"))
}

/// Makes each way out of an entry point discard for good. Gives a last `return` to any function without one, since
/// naga lets a `discard` stand in for it.
fn end_function(document: &Document, item: &Item, flag: &str, rewrite: &mut Rewrite) {
    let Some(GlobalDeclaration::Function(function)) = document.node(item) else { return };
    let tokens = document.tokens();
    let closing_brace = tokens.span(item.tokens.end - 1);
    let returns_last = function.body.statements.last().is_some_and(|last| matches!(last.node(), Statement::Return(_)));
    let result = item.ty.clone().map(|ty| tokens.slice(ty));
    let mut last_statement = result.map(|ty| format!("return {ty}();"));

    if item.kind == ItemKind::EntryPoint {
        let discard = format!("    if {flag} {{ discard; }}");
        let definition = match result {
            Some(ty) => {
                let output = rewrite.fresh("output");
                format!("({output}: {ty}) -> {ty} {{\n{discard}\n    return {output};\n}}")
            }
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
    fn a_helper_leaves_only_loops_that_do_not_count() {
        check(
            demote,
            &shader(
                "var d = x; for (var i = 0; i < 3; i++) { d += dpdx(x); clip(d); } while d < 9 { d *= 2; } return d;",
            ),
            "i++) { d += dpdx(x); clip(d); } while d < 9 { if tercet_helper_leaves() { break; } d *= 2; }",
        );
    }

    #[test]
    fn a_function_that_ends_in_a_discard_gains_a_return() {
        let source = "fn g(x: f32) -> f32 { if x > 0 { return x; } else { discard; } }
            @fragment fn f(@location(0) x: f32) { if dpdx(g(x)) > 0 { return; } }";
        check(demote, source, "else { tercet_discarded = true; } return f32(); }");
        check(demote, source, "{ tercet_finish(); return; } tercet_finish(); }");
    }
}
