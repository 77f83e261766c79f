//! Takes the count of a shift modulo 32, as WGSL says. naga passes it on, and SPIR-V leaves 32 or more undefined.

use crate::module::{Parsed, any_lane, functions};
use crate::text::{Spliced, Tokens};
use naga::{BinaryOperator, Expression};
use std::ops::Range;

/// Unlike `&`, this suits a scalar and a vector alike.
const WRAPPED: &str = ") % 32u)";

/// `None` if every count is a small constant, or is wrapped already.
pub(crate) fn wrap_counts(text: &Spliced, parsed: &Parsed) -> Option<Spliced> {
    let mut shifts = Vec::new();
    for function in functions(&parsed.module) {
        for (shift, expression) in function.expressions.iter() {
            if let &Expression::Binary { op: BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight, right, .. } =
                expression
                && any_lane(&parsed.module, &function.expressions, right, |count| !matches!(count, Some(0..32)))
            {
                shifts.extend(function.expressions.get_span(shift).to_range());
            }
        }
    }
    let tokens = (!shifts.is_empty()).then(|| text.tokens())?;
    let counts = shifts.into_iter().filter_map(|shift| tokens.right_operand(shift));
    text.changed(tokens.enclose(counts.filter(|count| !is_wrapped(&tokens, count)), "((", WRAPPED))
}

fn is_wrapped(tokens: &Tokens, count: &Range<usize>) -> bool {
    let inner_end = tokens.after(count.start + 1) - 1;
    tokens.after(count.start) == count.end && tokens.source()[tokens.bytes(inner_end..count.end)] == *WRAPPED
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::SourceFile;

    fn wrapped(statement: &str) -> Option<String> {
        let head = "fn f(n: u32, v: vec2u) { var a = 1u; var w = v; let p = &a; ";
        let text = Spliced::of(&SourceFile::new("a.wgsl".as_ref(), &format!("{head}{statement}}}")).unwrap());
        let once = wrap_counts(&text, &Parsed::new(&text).unwrap())?;
        assert!(wrap_counts(&once, &Parsed::new(&once).unwrap()).is_none(), "{}", once.as_str());
        Some(once.as_str()[head.len()..once.as_str().len() - 1].to_owned())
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
