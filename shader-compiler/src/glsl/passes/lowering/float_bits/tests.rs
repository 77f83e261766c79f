//! What the pass writes, and what it costs. `tests/tests/all/language/float_bits.rs` draws each kind of chain.

use super::run;
use crate::glsl::print;
use crate::glsl::testing::{check, lowered, written};
use tercet_shader_types::Target;
use tercet_shader_types::glsl::RowComponent::{Float, HighHalf, LowHalf, Unused};

const UNIFORM: &str = "@group(0) @binding(0) var<uniform> u: vec4f;";

#[test]
fn a_cast_reads_the_twin_of_a_copy() {
    let source = format!("{UNIFORM} fn f(x: f32) -> f32 {{ var v = u.w; v = x * v; return f32(bitcast<u32>(v)); }}");
    check(run, &source, "v = t; v_bits = t_2; return float(v_bits);");
}

#[test]
fn only_the_words_that_are_cast_are_uploaded_as_halves() {
    let source = format!(
        "{UNIFORM} struct S {{ a: vec4f, b: vec4f }} fn g(s: S) -> f32 {{ return s.a.x + f32(bitcast<u32>(s.b.z)); }}
         fn f(x: f32) -> f32 {{ return g(S(u, u.wzyx)); }}"
    );
    let rows = written(Target::Glsl100, &source).unwrap().interface.rows.unwrap().rows;
    let components = rows.iter().flat_map(|row| row.components);
    let halves: Vec<_> = components.filter(|component| !matches!(component, Float(_) | Unused)).collect();
    assert_eq!(halves, [LowHalf(4), HighHalf(4)]);
}

#[test]
fn a_cast_of_what_is_computed_or_read_directly_stays_as_it_is() {
    let source = format!(
        "{UNIFORM} fn g(v: vec2f) -> u32 {{ return bitcast<u32>(v.y); }}
         fn f(x: f32) -> f32 {{ return f32(g(vec2(u.x, u.y * x)) + bitcast<u32>(u.z)); }}"
    );
    assert_eq!(
        print::run(&lowered(Target::Glsl100, &[run], &source)),
        print::run(&lowered(Target::Glsl100, &[], &source))
    );
}

#[test]
fn nested_casts_grow_the_code_in_proportion() {
    let size = |depth| {
        let nested = (0..depth).fold("u".to_owned(), |inner, _| {
            format!("bitcast<vec4f>(bitcast<vec4u>(select(u, {inner}, x > 0.0).yzwx) + 1u)")
        });
        let source = format!("{UNIFORM} fn f(x: f32) -> f32 {{ return {nested}.x; }}");
        written(Target::Glsl100, &source).unwrap().source.len()
    };
    assert!(size(12) < 3 * size(6));
}
