//! Takes the count of a shift modulo 32, as WGSL says.
//!
//! The fault: naga's SPIR-V writer passes the count on, and SPIR-V leaves a shift by 32 or more undefined.

use crate::diagnostic::Result;
use crate::ir::{any_component, expressions};
use crate::steps::{Input, Rewrite};
use crate::syntax::Operands;
use naga::BinaryOperator::{ShiftLeft, ShiftRight};
use naga::Expression;
use std::cell::LazyCell;

pub(in crate::steps) fn wrap(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let module = unit.module()?;
    let operands = LazyCell::new(|| Operands::new(&unit.document));
    for (arena, expression, span) in expressions(module) {
        if let &Expression::Binary { op: ShiftLeft | ShiftRight, right, .. } = expression
            && any_component(module, arena, right, |count| !matches!(count, Some(0..32)))
            && let Some(count) = operands.last(expression, span)
        {
            // Unlike `&`, `%` suits a scalar and a vector alike.
            rewrite.enclose(count, "((", ") % 32u)");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::wrap;
    use crate::steps::testing::{naga_spirv, rewritten};
    use spirv::Op;

    fn wrapped(statement: &str) -> Option<String> {
        let head = "fn f(n: u32, v: vec2u) { var a = 1u; var w = v; let p = &a; ";
        let text = rewritten(wrap, &format!("{head}{statement}}}"))?;
        Some(text[head.len()..text.len() - 1].to_owned())
    }

    #[test]
    fn naga_still_passes_the_count_on() {
        let code =
            naga_spirv("fn f(a: u32, n: u32) -> u32 { return a << n; } @fragment fn g() { _ = f(1, 2); }").unwrap();
        let (_, shift) = code.iter().find(|(op, _)| *op == Op::ShiftLeftLogical).unwrap();
        assert!(code.iter().any(|(op, operands)| *op == Op::FunctionParameter && operands[1] == shift[3]));
    }

    #[test]
    fn counts_are_wrapped_in_every_spelling() {
        for (before, after) in [
            ("a = a << n;", "a = a << ((n) % 32u);"),
            ("a = ((a) >> (n + 1)) + 2;", "a = ((a) >> (((n + 1)) % 32u)) + 2;"),
            ("a = a / 2 << n % 33u;", "a = a / 2 << ((n % 33u) % 32u);"),
            ("a = a >> n / 64u;", "a = a >> ((n / 64u) % 32u);"),
            ("a = a << n << 1 + n;", "a = a << ((n) % 32u) << ((1 + n) % 32u);"),
            ("if a>>~v[n] < 3 {}", "if a>>((~v[n]) % 32u) < 3 {}"),
            ("a <<= n + 1 % 32u;", "a <<= ((n + 1 % 32u) % 32u);"),
            ("(*p) >>= a << n;", "(*p) >>= ((a << ((n) % 32u)) % 32u);"),
            ("for (; a > 0; w[a >> 1] >>= n) {}", "for (; a > 0; w[a >> 1] >>= ((n) % 32u)) {}"),
            ("a = 1u << (n >> a);", "a = 1u << (((n >> ((a) % 32u))) % 32u);"),
            ("w = bitcast<vec2<u32>>(v) >> vec2(1, n);", "w = bitcast<vec2<u32>>(v) >> ((vec2(1, n)) % 32u);"),
            ("a = array<u32, 1 << 1>()[n] << a;", "a = array<u32, 1 << 1>()[n] << ((a) % 32u);"),
            (
                "let z = vec2(33u); _ = vec3(n) << vec3(z, 1u);",
                "let z = vec2(33u); _ = vec3(n) << ((vec3(z, 1u)) % 32u);",
            ),
        ] {
            assert_eq!(wrapped(before).as_deref(), Some(after));
        }
    }

    #[test]
    fn constant_counts_are_left() {
        assert_eq!(wrapped("a = n << 3; w >>= vec2u(1, 2); w = v << vec2(4u); a = u32((1 << 40) >> 38);"), None);
    }
}
