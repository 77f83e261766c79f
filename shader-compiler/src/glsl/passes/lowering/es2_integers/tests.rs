//! Which form each value gets, and what that costs. That the results are right is checked by drawing, in `tests/`.

use crate::glsl::passes;
use crate::glsl::testing::written;
use crate::glsl::{Written, print, testing};
use tercet_shader_types::Target;
use tercet_shader_types::glsl::{AttributeSource, RowComponent};

fn es2(source: &str) -> Written {
    written(Target::Glsl100, source).unwrap()
}

/// The code of a function with this body, beside uniforms `n`, `m` and `time`.
fn with_uniforms(body: &str) -> Written {
    es2(&format!(
        "struct U {{ n: u32, m: i32, time: f32, table: array<vec4f, 8> }} @group(0) @binding(0) var<uniform> u: U;
         fn f(x: f32) -> f32 {{ let n = u.n; let m = u.m; let time = u.time; {body} }}"
    ))
}

fn is_wide(stage: &Written) -> bool {
    stage.source.contains("65536.0") || stage.source.contains("_low")
}

/// How `n` is uploaded for the exact form of a function that returns `value`.
fn upload(value: &str) -> Vec<RowComponent> {
    let source = format!("@group(0) @binding(0) var<uniform> n: u32; fn f(x: f32) -> f32 {{ return f32({value}); }}");
    let rows = es2(&source).interface.rows.unwrap().rows;
    rows.iter().flat_map(|row| row.components).filter(|&component| component != RowComponent::Unused).collect()
}

#[test]
fn a_loop_counter_and_a_tally_cost_nothing() {
    let source = es2("fn f(x: f32) -> f32 {
        var hits = 0u;
        for (var i = 0u; i < 100u; i++) { if x > f32(i * 3u) { hits += i; } }
        return f32(hits);
    }");
    let code = source.source;
    assert!(
        !code.contains("tc_") && code.contains("for (int i = 0; i < 100; i++)") && code.contains("hits += i;"),
        "{code}"
    );
}

#[test]
fn what_is_bounded_or_only_compared_has_one_cheap_form() {
    for body in [
        "return f32(u32(saturate(x) * 255.0) / 3u);",
        "var k = 0; while x > f32(k) { k++; } return f32(k);",
        "var k = 0; for (var i = 0; i < 900; i++) { k = (k + 1) % 10; } return f32(k);",
        "if n == 2u || m < 0 { return f32(n); } return f32(min(m, 8));",
        "return u.table[n].x + u.table[i32(x)].y;",
    ] {
        let stage = with_uniforms(body);
        assert!(!is_wide(&stage) && stage.fast.is_none(), "{body}");
    }
}

#[test]
fn the_fast_form_is_small_within_the_limits_that_it_states() {
    let largest = 16_777_215.0;
    for (value, ranges) in [
        ("n % 10u", &[(-largest, largest)][..]),
        ("n * 1973u % 256u", &[(-8192.0, 8192.0)]),
        ("u32(time * 1000.0) % 1000u", &[(-16384.0, 16384.0)]),
        ("i32(n) * m + 0", &[(-4096.0, 4096.0); 2]),
        ("i32(sin(time) * 9.0) + m / 2", &[(-largest, largest)]),
        ("i32(1000.0 / time) % 2", &[(1.0 / 2048.0, 8_388_608.0)]),
    ] {
        let exact = with_uniforms(&format!("return f32({value});"));
        let fast = exact.fast.as_ref().expect(value);
        assert!(is_wide(&exact) && exact.interface.limits.is_empty() && !is_wide(fast), "{value}");
        let found: Vec<_> = fast.interface.limits.iter().map(|limit| (limit.low, limit.high)).collect();
        assert_eq!(found, ranges, "{value}");
    }
}

#[test]
fn what_typical_inputs_do_not_keep_small_has_only_the_wide_form() {
    for body in [
        "return f32(n * 1664525u);",
        "return f32(u32(x) % 7u);",
        "return f32(m * m * m);",
        "return f32(n & 4u);",
        "var h = 7u; for (var i = 0u; i < 9u; i++) { h = h * 31u + i; } return f32(h);",
        "var a = 1; var b = 1; for (var i = 0; i < 60; i++) { let c = a + b; a = b; b = c; } return f32(a);",
        "var sum = 0; for (var i = 0; i < 20000; i++) { sum += 1001; } return f32(sum);",
        // In another order these terms would pass 2^24.
        "let k = clamp(m, 0, 99); return f32(k + 16000000 - 15000000 + 15000000);",
    ] {
        let stage = with_uniforms(body);
        assert!(is_wide(&stage) && stage.fast.is_none(), "{body}");
    }
}

#[test]
fn a_uniform_is_uploaded_as_halves_only_if_rounding_would_spoil_it() {
    assert_eq!(upload("max(n, 3u)"), [RowComponent::Uint(0)]);
    for value in ["n + 1u", "n >> 3u", "n == 16777216u", "n == 0xffffffffu", "unpack4x8unorm(n).x"] {
        assert_eq!(upload(value), [RowComponent::LowHalf(0), RowComponent::HighHalf(0)], "{value}");
    }
    assert_eq!(upload("n & 4u"), [RowComponent::LowHalf(0)]);
}

#[test]
fn a_byte_of_a_hash_is_small_again() {
    let source =
        "fn f(x: f32) -> f32 { let hash = u32(x) * 2654435769u; let byte = hash & 255u; return f32(byte * 3u); }";
    testing::check(super::run, source, "int byte = int(abs(mod(hash.x, 256.0))); return float(byte * 3);");
}

#[test]
fn an_attribute_arrives_as_halves_only_if_it_needs_them() {
    let stage = es2("@vertex fn v(@location(0) layer: i32, @location(1) color: u32) -> @builtin(position) vec4f {
        return unpack4x8unorm(color) * f32(layer);
    }");
    let sources: Vec<_> = stage.interface.attributes.iter().map(|attribute| attribute.source).collect();
    assert_eq!(sources, [AttributeSource::Location(0), AttributeSource::LowHalves(1), AttributeSource::HighHalves(1)]);
}

/// The exact form of a vertex stage that works out `value` from the index of its vertex, `i`.
fn from_vertex_index(value: &str) -> Written {
    es2(&format!(
        "@vertex fn v(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{ return vec4f(f32({value})); }}"
    ))
}

#[test]
fn a_mask_needs_only_the_low_bits_of_its_operand() {
    for (value, expected) in [
        ("(i << 1u) & 2u", "step(0.5, fract(float(i) * 2.0 / 4.0)) * 2.0"),
        ("(i * 3u + 1u) % 4u", "abs(mod(abs(mod(float(i), 4.0)) * 3.0 + 1.0, 4.0))"),
        ("1u & (i + 2u)", "abs(mod(abs(mod(float(i), 2.0)) + 2.0, 2.0))"),
        ("(vec2u(i << 1u, i) & vec2u(1u)).x", "abs(mod(vec2(float(i) * 2.0, float(i)), 2.0))"),
        ("(0x2cu >> i) & 1u", "floor(44.0 * tc_inverse_power(min(abs(mod(float(i), 32.0)), 16.0)))"),
        ("(1u << i) & 12u", "tc_power(min(abs(mod(float(i), 32.0)), 4.0))"),
        ("i & ~1u", "floor(float(i) / 2.0) * 2.0"),
    ] {
        let stage = from_vertex_index(value);
        assert!(stage.source.contains(expected) && !stage.source.contains("tc_carry"), "{}", stage.source);
        assert!(stage.fast.is_none(), "{value}");
    }
}

#[test]
fn a_bit_operator_works_on_only_as_many_bits_as_its_result_has() {
    for (value, expected) in [
        ("(i & 1u) | u32(i > 4u)", "max(abs(mod(float(i), 2.0)), "),
        ("i & 5u", "dot(tc_nibble(float(i), 1.0) * tc_nibble(5.0, 1.0), vec4(1.0, 2.0, 4.0, 0.0))"),
        ("(min(i, 999u) << 8u) | 9u", " + abs(9.0)"),
    ] {
        let code = from_vertex_index(value).source;
        assert!(code.contains(expected) && !code.contains("4096.0"), "{code}");
    }
}

#[test]
fn a_wide_value_is_compared_with_a_small_one_as_its_nearest_float() {
    for (value, expected) in [
        ("n * 1664525u == 2u", "tc_unsigned(tc_multiply(n, vec2(26125.0, 25.0))) == 2.0"),
        ("clamp(i32(x) + 1, 0, 9)", "min(max(tc_signed(tc_carry("),
    ] {
        let code = with_uniforms(&format!("return f32({value});")).source;
        assert!(code.contains(expected) && !code.contains("tc_compare"), "{code}");
    }
}

#[test]
fn floats_that_become_wide_are_rounded_together() {
    let code = with_uniforms("let at = vec2i(floor(vec2(x, time))) + 1; return f32(at.x * at.y);").source;
    assert!(code.contains("clamp(floor(vec2(x, time)), ") && !code.contains("sign("), "{code}");
}

#[test]
fn a_long_chain_of_calls_comes_to_rest() {
    let functions: String = (0..150).map(|n| format!("fn g{n}(a: i32) -> i32 {{ return a + 1; }}\n")).collect();
    let calls: String = (0..150).map(|n| format!("n = g{n}(n);\n")).collect();
    assert!(
        es2(&format!("{functions} fn f(x: f32) -> f32 {{ var n = i32(x); {calls} return f32(n); }}"))
            .source
            .contains("g149")
    );
}

#[test]
fn as_floats_leaves_an_int_only_to_drop_a_fraction() {
    let source = "fn f(x: f32) -> f32 { var v = vec2i(i32(fract(x) * 9.0), 2); v = select(v, v * 3, v > vec2i(4)); return f32(v.x + v.y); }";
    let mut program = testing::lowered(Target::Glsl100, &[], source);
    passes::run(passes::LOWER, &mut program);
    super::as_floats(&mut program);
    let code = print::run(&program).replace("float(int(", "").replace("tc_select_ivec2", "").replace("p int;", "");
    assert!(!code.contains("int ") && !code.contains("int(") && !code.contains("ivec"), "{code}");
}
