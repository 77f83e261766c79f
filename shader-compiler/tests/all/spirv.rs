//! Shaders for which naga alone writes invalid SPIR-V. `spirv-val` judges them, and only a current one knows every rule.

use crate::{material, wgsl};
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::process::Command;
use std::sync::Arc;
use tercet_shader_compiler::{Compiler, Material, Target};

#[track_caller]
fn judge(module: &[u8], source: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let judged = Command::new("spirv-val").args(["--target-env", "vulkan1.1"]).arg(file.path()).output();
    let judged = judged.expect("`spirv-val` is on the path; scripts/test installs it");
    assert!(judged.status.success(), "{}\n{source}", String::from_utf8_lossy(&judged.stderr));
}

/// Our SPIR-V of each entry point is valid.
#[track_caller]
fn is_valid(source: &str) -> Arc<Material> {
    let material = material(Compiler::new().targets([Target::Spirv, Target::Wgsl]).compile_str("test.wgsl", source));
    let shader = material.shader("default").unwrap();
    for entry in &shader.variant().entry_points {
        judge(&shader.code(entry, Target::Spirv).unwrap(), source);
    }
    material
}

/// So is what naga makes of our WGSL with no repair, as inside wgpu.
#[track_caller]
fn is_valid_in_wgpu_too(source: &str) {
    let text = wgsl(&is_valid(source), "default");
    let module = naga::front::wgsl::parse_str(&text).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let bounds_check_policies = BoundsCheckPolicies { image_load: BoundsCheckPolicy::Restrict, ..Default::default() };
    let options = spv::Options { lang_version: (1, 3), bounds_check_policies, ..Default::default() };
    let words = spv::write_vec(&module, &info, &options, None).unwrap();
    judge(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(), &text);
}

/// A fragment stage in which `i` and `u` are integers that vary.
fn fragment(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
        @fragment fn show(@builtin(position) p: vec4f) -> @location(0) vec4f {{
            let i = i32(p.x); let u = u32(p.y); {body}
        }}"
    )
}

#[test]
fn a_constant_vector_may_hold_a_zero_value_or_a_constant() {
    let declarations = "alias Pair = vec2<f32>; struct S { v: vec2f, b: vec3<bool> }
        const ZERO = vec3f(); const PART = S().v; const K = vec2f(1, 2); override ONE = 1.0;
        var<private> start = vec4f(S().v, K);";
    for body in [
        "return vec4f(vec3f(), 1);",
        "return vec4f(f32(), vec2f(f32()), 1);",
        "return vec4(vec3<f32>(), ONE);",
        "return vec4f(vec3f(vec2f(), 1), 1);",
        "return vec4(vec2(), Pair());",
        "return vec4f(vec4f().xyz, 1);",
        "return vec4f(ZERO, 1) + start;",
        "return vec4f(PART, S().v);",
        "return vec4f(S().v, ONE, 1);",
        "return vec4f((S()).v.yx, mat2x2f()[1]);",
        "return vec4f(array<vec2f, 2>()[1], 1, 2);",
        "return array(vec4f(), vec4f(vec2f(), vec2f()))[i];",
        "return select(p, p * 2, vec4(S().b, true));",
        "return p * vec4f(vec4u(u) + vec4(vec3u(), 1));",
        "let z = S(); let y = ZERO; let x = S().v; return vec4f(z.v, x) + vec4f(y, 1);",
        "let z = vec3f(); return vec4f(z, 1);",
        "let k = K; let y = vec3f(k, 1); return vec4f(y, 1);",
    ] {
        is_valid_in_wgpu_too(&fragment(declarations, body));
    }
}

const ZEROS: &str = "alias Pair = vec2f; alias F = f32; alias Four = vec4<F>; alias float4 = Four; alias Same = S;
    struct S { v: vec2f, select: u32, m: mat2x2f, b: vec2<bool> } struct T { s: S, k: f32 } alias List = array<S, 2>;
    const LATER = NOTHING; const NOTHING: S = S(); const BOTH = array(vec2f(), vec2f(1)); override WHICH = 1;";

/// The fragment stage returns the constant `expected`, also by the WGSL that wgpu gets.
#[track_caller]
fn folds_to(declarations: &str, body: &str, expected: f32) {
    let source = format!("{declarations} @fragment fn show() -> @location(0) f32 {{ {body} }}");
    let text = wgsl(&is_valid(&source), "default");
    let module = naga::front::wgsl::parse_str(&text).unwrap();
    let function = &module.entry_points[0].function;
    let Some(naga::Statement::Return { value: Some(value) }) = function.body.last() else { panic!("{text}") };
    assert_eq!(function.expressions[*value], naga::Expression::Literal(naga::Literal::F32(expected)), "{text}");
}

#[test]
fn a_component_after_a_zero_value_is_the_right_one() {
    for zero in [
        "vec2f()",
        "vec2()",
        "vec2<F,>()",
        "Pair()",
        "vec2(vec2f())",
        "(vec4f().zw).yx",
        "mat2x2f()[1]",
        "mat2x2(S().m)[0]",
        "mat2x2f(S().v, vec2f(1))[0]",
        "Same().v",
        "T(S(), 1).s.v",
        "array(S(), S())[max(0, 1)].v",
        "List()[WHICH].v",
        "array<vec2<f32>, max(1, 2)>()[1]",
        "array<array<S, 1 << 1>, 2>()[1][1].m[1]",
        "array<vec2f, 30000>()[29999]",
        "array(vec3f(), vec3(S().v, 1))[1].xy",
        "array(vec3f(), vec3(vec2f(0), 1))[1].xy",
        "vec2f(S().b)",
        "vec2f(f32())",
        "vec2(F())",
        "vec2f(T().k)",
        "vec2f(vec2(bool()))",
        "vec2(f32(S().b.x), array<f32, 2>()[1])",
        "BOTH[0]",
        "LATER.v",
        "own.v",
    ] {
        let sums = ["vec4", "vec4f", "vec4<F>", "float4"].map(|ty| {
            format!("{ty}({zero}, 5, 7).y + {ty}(3, {zero}, 7)[2] + {ty}({zero}, 5, 7,).wzyx.y + {ty}({zero}, 5, 7).w")
        });
        let body = format!("const own = LATER; return {};", sums.join(" + "));
        folds_to(ZEROS, &body, 48.0);
    }
    for ty in ["vec4", "vec4<bool>", "Truths"] {
        let body = format!("const c = {ty}(S().b, true, false); return f32(c.y) + 2 * f32(c.z);");
        folds_to(&format!("{ZEROS} alias B = bool; alias Truths = vec4<B>;"), &body, 2.0);
    }
}

#[test]
fn a_component_after_a_zero_value_is_right_whatever_the_shader_names_its_own_things() {
    for (global, local) in [
        ("fn select() {}", ""),
        ("@group(0) @binding(0) var<uniform> select: f32;", ""),
        ("", "let select = 1;"),
        ("", "{ const LATER = true; const BOTH = S().b; const_assert !vec4(LATER, BOTH, LATER).z; }"),
        ("struct Other { v: vec2<bool> }", "const_assert !vec3(Other().v, true).y;"),
        ("fn other(LATER: f32, S: f32, max: f32) { let v = 1; let array = 1 < 2; }", ""),
        ("alias vec3 = vec4f; fn vec2i() {}", "const_assert vec3(LATER.v, 5, 7).y == 0;"),
    ] {
        let body = format!("{local} return vec4(array(S(), LATER)[max(0, 1)].v, 5, 7).z;");
        folds_to(&format!("{ZEROS} {global}"), &body, 5.0);
    }
}

#[test]
fn a_call_beside_a_zero_value_is_made_once() {
    let declarations = format!("{ZEROS} var<private> n = 0; fn next() -> i32 {{ n++; return n; }}");
    let material = is_valid(&fragment(&declarations, "return vec4(List()[next()].v, 5, 7);"));
    assert_eq!(wgsl(&material, "default").matches("u32(next())").count(), 1);
}

#[test]
fn vectors_of_zero_values_may_nest_and_come_by_a_long_chain() {
    let nested = (0..8).fold("vec3f()".to_owned(), |inner, _| format!("array(vec3f(), vec3({inner}.xy, 5))[1]"));
    folds_to("", &format!("return {nested}.z;"), 5.0);
    let links = (0..100).map(|n| format!("const C{n} = C{}; alias V{n} = V{};", n + 1, n + 1));
    let declarations = format!("{} const C100 = vec2f(); alias V100 = vec4f;", links.collect::<String>());
    folds_to(&declarations, "return V0(C0, 5, 7).z;", 5.0);
}

#[test]
fn an_alias_is_its_type_behind_a_pointer_and_as_an_element() {
    let declarations = "const N = 3; alias F = f32; alias Row = array<F, N>; alias P = ptr<function, Row>;
        alias V = vec4<F>; fn plain(row: ptr<function, array<f32, 3>>) {} fn named(row: P) { (*row)[0] = 1; }";
    for body in [
        "var r: Row; plain(&r); return vec4f(r[i]);",
        "var r: array<f32, 3>; named(&r); return vec4f(r[i]);",
        "var a: array<V, 2> = array<vec4f, 2>(); a = array<vec4f, 2>(V(S().v, 1, 2), p); return a[i];",
        "let N = 5; let f32 = p; var r: Row; plain(&r); { let Row = 2.0; r[0] = Row; } return f32 * r[N - i];",
    ] {
        is_valid_in_wgpu_too(&fragment(&format!("{declarations} struct S {{ v: vec2f }}"), body));
    }
    let doubling = (1..60).map(|n| format!("alias A{n} = array<i32, 1 + A{0}()[0] + A{0}()[0]>;", n - 1));
    for mistake in [
        "alias Unused = array<Missing, 2>;".to_owned(),
        "alias A = array<B, 2>; alias B = A;".to_owned(),
        "alias Row = f32;".to_owned(),
        "fn wrong() { var r: array<f32, 4>; named(&r); }".to_owned(),
        format!("alias A0 = array<i32, 1>; {} const_assert false;", doubling.collect::<String>()),
    ] {
        let source = fragment(&format!("{declarations} {mistake}"), "var r: Row; plain(&r); return p;");
        assert!(crate::compile(&source).errors().next().is_some(), "{mistake}");
    }
}

#[test]
fn an_alias_is_the_type_that_it_names() {
    let declarations = "const N = 3; alias Row = array<f32, N>; alias Same = Row; alias Grid = array<Same, 2>;
        struct Holder { row: array<f32, 3> } alias Holders = array<Holder, 1>;
        fn first(row: array<f32, 3>) -> Row { return row; }";
    for body in [
        "var h: Holder; h.row = Row(p.x, 2, 3); return vec4f(h.row[i]);",
        "var g: Grid; g[i] = array(1, 2, p.x); return vec4f(first(g[u])[i]);",
        "var r: Same= array(p.x, 1, 2); return vec4f(Holder(r).row[i]);",
        "var h = array(Holder()); h = Holders(); return vec4f(h[i].row[u]);",
        "let f32 = p.x; let array = 2.0; let N = 5; var h: Holder; h.row = Row(f32, array, 3); return vec4f(h.row[i]);",
        "var h = array(Holder()); { let Holder = 1; h = Holders(); } let Row = p; return Row * h[i].row[u];",
    ] {
        is_valid_in_wgpu_too(&fragment(declarations, body));
    }
}

#[test]
fn every_load_takes_signed_and_unsigned_arguments() {
    for (texture, arguments) in [
        ("texture_1d<f32>", "A, B"),
        ("texture_2d<f32>", "vec2(A), B"),
        ("texture_2d_array<u32>", "vec2(A), B, A"),
        ("texture_3d<i32>", "vec3(A), B"),
        ("texture_depth_2d_array", "vec2(A), A, B"),
        ("texture_multisampled_2d<f32>", "vec2(A), B"),
        ("texture_depth_multisampled_2d", "vec2(A), B"),
        ("texture_storage_1d<r32float, read>", "A"),
        ("texture_storage_2d<r32float, read>", "array<vec2<u32,>, 2>()[A] + vec2(u32(B)),"),
        ("texture_storage_2d_array<r32uint, read_write>", "vec2(A), B"),
        ("texture_storage_3d<rgba8sint, read>", "vec3(A)"),
    ] {
        let load =
            |(a, b)| format!("sum += vec4f(vec4(textureLoad(t, {})));", arguments.replace('A', a).replace('B', b));
        let loads = [("i", "i"), ("i", "u"), ("u", "i"), ("u", "u")].map(load).concat();
        let declaration = format!("@group(0) @binding(0) var t: {texture};");
        is_valid_in_wgpu_too(&fragment(&declaration, &format!("var sum = p; {loads} return sum;")));
    }
}

#[test]
fn a_load_is_valid_whatever_the_shader_names_its_own_things() {
    let textures = "@group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: texture_storage_2d<r32float, read>;";
    let body = "let at = vec2u(u); let i32 = 1;
        return textureLoad(t, at, 0) + textureLoad(s, vec2u(textureLoad(s, at).xy));";
    for own in [
        "fn max(a: f32) -> f32 { return a; } fn other() -> f32 { return max(1.0); }",
        "alias vec2 = vec4f; const clamp = 2; struct textureDimensions { vec2: vec2 }",
        "@fragment fn clamp() {}",
    ] {
        is_valid_in_wgpu_too(&fragment(&format!("{own} {textures}"), body));
    }
}

#[test]
fn a_storage_texture_has_layers_and_may_have_no_spirv_format() {
    let declarations = "alias Layers = texture_storage_2d_array<r32float, read_write>;
        @group(0) @binding(0) var t: Layers;
        @group(0) @binding(1) var sampled: texture_2d_array<f32>;
        @group(0) @binding(2) var bgra: texture_storage_2d<bgra8unorm, read>;
        fn count(layers: Layers) -> u32 { return textureNumLayers(layers); }";
    let body = "return textureLoad(bgra, vec2(i)) * f32(textureNumLayers(t) + count(t) + textureNumLayers(sampled));";
    is_valid(&fragment(declarations, body));
}

#[test]
fn a_sample_mask_is_read_and_written() {
    is_valid(
        "struct Both { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn through(given: Both) -> Both { if given.mask == 1 { return Both(); } return given; }
        @fragment fn reads(@builtin(sample_mask) mask: u32) -> @location(0) u32 { return mask; }
        @fragment fn writes() -> @builtin(sample_mask) u32 { return 5; }",
    );
}

#[test]
fn workgroup_memory_may_share_its_types_with_buffers() {
    let declarations = "struct Item { list: array<vec3f, 2>, turn: mat3x2f } struct Counter { n: atomic<i32> }
        var<workgroup> items: array<Item, 3>; var<workgroup> counters: array<Counter, 2>;
        var<workgroup> turns: array<array<mat2x2f, 2>, 2>; var<private> own: Item;
        @group(0) @binding(0) var<storage, read_write> stored: array<Item, 3>;
        @group(0) @binding(1) var<uniform> given: Item;";
    for body in [
        "items[u].list[u].x = 1; stored[0].turn = items[1].turn;",
        "items = stored; workgroupBarrier(); stored = items;",
        "items[u] = given; own = workgroupUniformLoad(&items[0]); stored[u].list = items[u].list;",
        "items[u] = Item(); items[0].list = array(vec3f(1), vec3f(2)); turns[u] = turns[0];",
        "stored[0].list[0].x = f32(atomicCompareExchangeWeak(&counters[u].n, 1, 2).old_value);",
    ] {
        let head = "@compute @workgroup_size(3) fn run(@builtin(local_invocation_index) u: u32)";
        is_valid(&format!("{declarations} {head} {{ {body} }}"));
    }
}
