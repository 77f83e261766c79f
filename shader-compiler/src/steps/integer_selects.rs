//! Chooses between vectors of integers one component at a time.
//!
//! NVIDIA's Vulkan driver simplifies a choice between such vectors by looking at the wrong component, as in
//! `select(v, v.yx, vec2<bool>(v)).y`. A conversion from booleans is a choice too in SPIR-V. Floats are not affected.

use super::{Input, Rewrite};
use crate::diagnostic::Result;
use naga::common::wgsl::TypeContext;
use naga::{Expression, Handle, ScalarKind, TypeInner};
use std::cell::LazyCell;

pub(super) fn split(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let valid = unit.validated()?;
    let calls = LazyCell::new(|| unit.document.contents().calls);
    for (function, info) in valid.functions() {
        let inner = |value: Handle<Expression>| info[value].ty.inner_with(&valid.module.types);
        let type_of = |value: Handle<Expression>| valid.module.to_ctx().type_resolution_to_string(&info[value].ty);
        for (result, expression) in function.expressions.iter() {
            let &TypeInner::Vector { size, scalar } = inner(result) else { continue };
            let (ScalarKind::Sint | ScalarKind::Uint) = scalar.kind else { continue };
            let Some(bytes) = function.expressions.get_span(result).to_range() else { continue };
            let body = |component: &dyn Fn(char) -> String| {
                let components: Vec<_> = "xyzw".chars().take(size as usize).map(component).collect();
                format!("-> {0} {{ return {0}({1}); }}", type_of(result), components.join(", "))
            };
            match *expression {
                Expression::Select { condition, .. }
                    if unit.document.text.as_str()[bytes.clone()].starts_with("select") =>
                {
                    let body = match inner(condition) {
                        TypeInner::Vector { .. } => body(&|at| format!("select(a.{at}, b.{at}, test.{at})")),
                        _ => body(&|at| format!("select(a.{at}, b.{at}, test)")),
                    };
                    let definition = format!("(a: {0}, b: {0}, test: {1}) {body}", type_of(result), type_of(condition));
                    let name = rewrite.declare("fn", "tercet_select", &definition);
                    rewrite.replace(bytes.start..bytes.start + "select".len(), name);
                }
                Expression::As { expr, .. } if inner(expr).scalar_kind() == Some(ScalarKind::Bool) => {
                    let Some(call) = calls.get(&bytes.start) else { continue };
                    let integer = if scalar.kind == ScalarKind::Sint { "i32" } else { "u32" };
                    let definition =
                        format!("(test: {}) {}", type_of(expr), body(&|at| format!("{integer}(test.{at})")));
                    let name = rewrite.declare("fn", "tercet_convert", &definition);
                    rewrite.enclose(call.arguments[0].span().range(), &format!("{name}("), ")");
                }
                _ => {}
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten};
    use super::split;

    #[test]
    fn selects_of_one_signature_share_a_function_even_when_nested() {
        check(
            split,
            "fn f(v: vec2u) { let a = select(v, select(vec2(1), v.yx, v > v.yx), vec2<bool>(v)); }",
            "let a = tercet_select(v, tercet_select(vec2(1), v.yx, v > v.yx), vec2<bool>(v)); }
            fn tercet_select(a: vec2<u32>, b: vec2<u32>, test: vec2<bool>) -> vec2<u32> {
                return vec2<u32>(select(a.x, b.x, test.x), select(a.y, b.y, test.y));
            }",
        );
    }

    #[test]
    fn one_condition_serves_every_component() {
        check(split, "fn f(v: vec3i) { let a = select(v, -v, v.x > 0); }", "select(a.z, b.z, test));");
    }

    #[test]
    fn booleans_are_converted_one_by_one() {
        check(
            split,
            "fn f(v: vec2i) { let a = vec2i(select(v, v.yx, v.x > 0) > v); }",
            "let a = vec2i(tercet_convert(tercet_select(v, v.yx, v.x > 0) > v)); }",
        );
    }

    #[test]
    fn floats_scalars_and_constants_are_left() {
        let source = "fn f(v: vec2f, n: i32) {
            const k = select(vec2(1), vec2(2), vec2(true, false));
            let a = select(v, v.yx, v > v.yx) + vec2f(v > v.yx);
            let b = select(n, 1, n > 2) + i32(n > 2) + k.x + vec2i(v).x;
        }";
        assert_eq!(rewritten(split, source), None);
    }
}
