//! Sources past each stated limit. Without the limit, each overflows a stack or takes minutes or gigabytes.

use crate::{compile, fails_with, material, showing};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[track_caller]
fn is_refused(text: &str, part: &str) {
    fails_with(&compile(text), &["error[limit]", "test.wgsl", part]);
}

#[test]
fn size() {
    is_refused(&"// padding\n".repeat(100_000), "larger than the limit");
    is_refused(&format!("fn f() {{ var a = 0; {} }}", "a += 1;".repeat(20_000)), "more tokens");
    let members = lines(2000, |n| format!("p{n}: f32,"));
    let variable = "/// @material\n@group(0) @binding(0) var<uniform> p: P;";
    is_refused(&format!("struct P {{ {members} }}\n{variable}\n{}", showing("1.0")), "more parameters");
}

#[test]
fn nesting() {
    is_refused(&showing(&format!("{}1.0{}", "(".repeat(50_000), ")".repeat(50_000))), "brackets nest deeper");
    is_refused(&showing(&"1.0 + ".repeat(20_000)), "more operators");
    is_refused(&showing(&"-".repeat(20_000)), "more operators");
    is_refused(&showing(&"a == ".repeat(20_000)), "more operators");
    is_refused(&showing(&"array<f32, 1>() + ".repeat(20_000)), "more operators");
    let templates = format!("alias T = {}f32{};", "array<".repeat(50_000), ", 1>".repeat(50_000));
    fails_with(&compile(&templates), &["brackets nest deeper", "test.wgsl:1"]);
    is_refused(&format!("fn f(a: bool) {{ if a {{}} {} }}", "else if a {}".repeat(7000)), "more branches");
    is_refused(
        &format!("import a::b;\nalias T = {}f32{};", "array<".repeat(40), ", 1>".repeat(40)),
        "more `<` are open",
    );
    is_refused(&format!("//! @switch A\n//! @exclude({}A)\n{}", "!".repeat(500_000), showing("1.0")), "more operators");
}

#[test]
fn chains_of_declarations() {
    let calls = lines(20_000, |n| format!("fn f{}() {{ f{n}(); }}", n + 1));
    is_refused(&format!("fn f0() {{}}\n{calls}"), "declarations");
    let structs = lines(200, |n| format!("struct S{} {{ a: S{n} }}", n + 1));
    is_refused(&format!("struct S0 {{ a: vec4f }}\n{structs}"), "types nest deeper");
    let aliases = |depth| {
        let inner = lines(depth, |n| format!("alias A{} = array<A{n}, 1>;", n + 1));
        format!("alias A0 = vec2<f32>;\n{inner}var<private> a: A{depth};\n{}", showing("1.0"))
    };
    material(compile(&aliases(64)));
    for depth in [65, 400, 5000] {
        is_refused(&aliases(depth), "types nest deeper");
    }
}

#[test]
fn expansion() {
    let doubling = lines(30, |n| format!("const c{} = array(c{n}, c{n});", n + 1));
    is_refused(&format!("const c0 = array(1.0, 2.0);\n{doubling}"), "the constants hold more values");
    let by_parts = lines(30, |n| format!("const w{n} = array(c{n}); const c{} = array(w{n}[0], w{n}[0]);", n + 1));
    is_refused(&format!("const c0 = array(1.0, 2.0);\n{by_parts}"), "the constants hold more values");
    let shadowing = "{ const c = array(c, c);".repeat(30) + &"}".repeat(30);
    is_refused(&format!("fn f() {{ const c = array(1.0, 2.0); {shadowing} }}"), "the constants hold more values");
    let structs = lines(24, |n| format!("struct S{} {{ a: S{n}, b: S{n} }}", n + 1));
    is_refused(&format!("struct S0 {{ a: vec4f }}\n{structs}var<private> s: S24;"), "takes more bytes");
    is_refused("fn f() { var big: array<f32, 200000000>; }", "takes more bytes");
    is_refused("@group(0) @binding(0) var<uniform> u: array<vec4f, 1000000>;", "the limit is 1048576");
}

#[test]
fn variants() {
    let switches = |count| lines(count, |n| format!("//! @switch S{n}")) + &showing("1.0");
    is_refused(&switches(11), "11 switches give 2048 variants, and the limit is 1024");
    is_refused(&switches(200), "2^200 variants");
    is_refused(&format!("//! @exclude(S0 && S1)\n{}", switches(11)), "1536 variants");
    is_refused(&("//! @exclude(S0 && S1)\n".repeat(2000) + &switches(20)), "name more switches");
    let hidden_in_the_first = lines(3000, |n| format!("@if(S0) const c{n} = 1;"));
    is_refused(&(switches(10) + &hidden_in_the_first), "the 1024 variants have more tokens");
}

#[test]
fn deep_sources_within_the_limits_compile() {
    let branches = "else if at.x < 1.0 { sum += 1.0; }".repeat(100);
    let body = format!("var sum = {}at.y; if at.y < 1.0 {{}} {branches} return vec4f(sum);", "at.x + ".repeat(300));
    material(compile(&format!("@fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {{ {body} }}")));
}

#[test]
fn numbers_that_no_device_has() {
    let varying = |number| format!("struct V {{ a: f32,\n@location({number}) b: f32 }}");
    material(compile(&(varying("1023") + &showing("1.0"))));
    for text in [
        varying("1024"),
        format!("const N = 2000000000; {}", varying("2 * N")),
        "@fragment fn f(\n@location(4294967295) a: f32) {}".into(),
        "@fragment fn f() ->\n@location(4000000000) vec4f { return vec4f(); }".into(),
        "\n@group(4000000000) @binding(0) var<uniform> u: f32;".into(),
    ] {
        fails_with(&compile(&text), &["error[limit]", "test.wgsl:2", "higher than the limit of 1023"]);
    }
    let copy = "@compute @workgroup_size(1) fn f() { let copy = a; a[0] = copy[1]; }";
    is_refused(&format!("var<workgroup> a: array<u32, 250000000>; {copy}"), "takes more bytes");
}
