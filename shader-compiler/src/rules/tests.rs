//! Each verdict is that of the WGSL specification.

use crate::{Compiler, Diagnostic, Target};

const DECLARATIONS: &str = "
@group(0) @binding(0) var<uniform> count: u32;
@group(0) @binding(1) var<storage> read_only: array<u32>;
@group(0) @binding(2) var<storage, read_write> writable: array<u32>;
@group(0) @binding(3) var image: texture_storage_2d<r32uint, read_write>;
var<workgroup> tile: array<u32, 4>;
var<workgroup> counter: atomic<u32>;
var<private> own: u32;
fn wait() { workgroupBarrier(); }
fn wait_if(it: bool) { if it { storageBarrier(); } }
fn wait_if_set(it: ptr<function, u32>) { if *it > 0 { wait(); } }
fn waited() -> bool { wait(); return true; }
fn second(a: u32, b: u32) -> u32 { return b; }
fn is_odd(n: u32) -> bool { if n % 2 == 1 { return true; } return false; }
fn assign(to: ptr<function, u32>, value: u32) { *to = value; }";

fn first_error(source: &str) -> Option<Diagnostic> {
    Compiler::new().targets([Target::Wgsl]).compile_str("test.wgsl", source).into_result().err()
}

/// `body` is on line 2, and has `id`, which differs between invocations, and `group`, which does not.
fn error_in(body: &str) -> Option<Diagnostic> {
    let inputs = "@builtin(local_invocation_index) id: u32, @builtin(workgroup_id) group: vec3u";
    first_error(&format!("@compute @workgroup_size(4) fn main({inputs}) {{\n{body}\n}}{DECLARATIONS}"))
}

#[test]
fn a_barrier_that_all_invocations_reach_is_accepted() {
    for body in [
        "if id == 0 { tile[0] = 1; } wait();",
        "if group.x > count + read_only[count] + arrayLength(&writable) { wait(); }",
        "if count > 0 { return; } wait();",
        "for (var i = count; i > 0; i /= 2) { if id < i { tile[id] += 1; } wait(); }",
        "for (var i = id; i < 9; i++) { if i == 5 { break; } } wait();",
        "loop { wait(); if id > 0 { break; } break; }",
        "switch id { case 0, 1: { break; } default: {} } wait();",
        "var n = id; n = count; wait_if(n > 0);",
        "var n = count; if id > 0 && count > 0 { tile[0] = n; } wait_if_set(&n); n = id;",
        "var n = id; assign(&n, count); wait_if_set(&n);",
        "var n = count; if count > 0 { n = id; return; } wait_if_set(&n);",
        "loop { var n: u32; wait_if(n > 0); n = id; if count > 0 { break; } }",
        "wait_if(second(id, count) > 0);",
        "if count > 0 && waited() {}",
        "if workgroupUniformLoad(&tile[count]) > 0 { wait(); }",
        "return; if id > 0 { wait(); }",
    ] {
        assert_eq!(error_in(body), None, "{body}");
    }
}

#[test]
fn a_barrier_that_some_might_miss_is_refused() {
    for body in [
        "if id == 0 { workgroupBarrier(); }",
        "if id == 0 {} else { textureBarrier(); }",
        "if id > count { return; } wait();",
        "for (var i = id; i < 9; i++) { wait(); }",
        "loop { wait(); if id > 0 { break; } }",
        "loop { wait(); continuing { break if id > 0; } }",
        "for (var i = 0; i < 2; i++) { if id > 0 { continue; } wait(); }",
        "loop { if id > 0 { return; } break; } wait();",
        "switch id { case 0, 1: { wait(); } default: {} }",
        "switch count { case 0: { if id > 0 { break; } wait(); } default: {} }",
        "var n = 0u; if id > 0 { n = 1; } wait_if_set(&n);",
        "var n = 0u; for (var i = 0; i < 2; i++) { wait_if(n > 0); n = id; }",
        "var n = 0u; loop { if count > 0 { n = id; break; } n = 0; } wait_if(n > 0);",
        "var v = vec2(id); v.x = 0; wait_if(v.x > 0);",
        "var a = array(0, 0); a[id % 2] = 1; wait_if(a[0] > 0);",
        "var n = 0u; assign(&n, id); wait_if(n > 0);",
        "var n = 0u; if id > 0 { assign(&n, 1); } wait_if(n > 0);",
        "wait_if(is_odd(id));",
        "wait_if(second(count, id) > 0);",
        "if id > 0 || waited() {}",
        "wait_if(read_only[id] > 0);",
        "wait_if(writable[0] > 0);",
        "wait_if(tile[0] > 0);",
        "wait_if(own > 0);",
        "wait_if(atomicAdd(&counter, 1) > 0);",
        "wait_if(textureLoad(image, vec2(0)).x > 0);",
        "_ = workgroupUniformLoad(&tile[id]);",
        "if id > 0 { _ = workgroupUniformLoad(&tile); }",
    ] {
        assert_eq!(error_in(body).as_ref().map(Diagnostic::code), Some("uniformity"), "{body}");
    }
}

#[test]
fn the_error_shows_the_barrier_the_call_and_the_cause() {
    let error = error_in("let n = tile[0];\nif n > 0 {\nwait(); }").unwrap();
    assert_eq!(error.line(), Some(13));
    for part in ["fn wait() { workgroupBarrier(); }", "wait(); }", "through this call", "let n = tile[0];"] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn a_struct_of_inputs_is_as_uniform_as_its_least_uniform_member() {
    let with = |other| {
        first_error(&format!(
            "struct In {{ @builtin(workgroup_id) group: vec3u, @builtin({other}) other: vec3u }}
            @compute @workgroup_size(4) fn main(in: In) {{ if in.group.x > 0 {{ workgroupBarrier(); }} }}"
        ))
    };
    assert_eq!(with("num_workgroups"), None);
    assert_eq!(with("global_invocation_id").unwrap().code(), "uniformity");
}

#[test]
fn a_vertex_stage_cannot_mention_writable_storage_or_workgroup_memory() {
    let with = |value| {
        let function = format!("fn value() -> u32 {{ return {value}; }}");
        let entry = "@vertex fn place() -> @builtin(position) vec4f { return vec4f(f32(value())); }";
        first_error(&format!("{function} {entry}{DECLARATIONS}")).map(|error| (error.code().to_owned(), error.line()))
    };
    assert_eq!(with("read_only[count]"), None);
    for (value, line) in
        [("writable[0]", 4), ("arrayLength(&writable)", 4), ("textureDimensions(image).x", 5), ("tile[0]", 6)]
    {
        assert_eq!(with(value), Some(("stage".into(), Some(line))), "{value}");
    }
}

#[test]
fn a_loop_needs_a_way_out_that_it_can_reach() {
    for body in ["while true {}", "loop { return; }", "loop { continue; continuing { break if true; } }"] {
        assert_eq!(error_in(body), None, "{body}");
    }
    for body in ["loop {}", "for (;;) { { continue; } break; }", "loop { switch id { default: { break; } } }"] {
        let error = error_in(body).expect(body);
        assert_eq!((error.code(), error.line()), ("endless-loop", Some(2)), "{body}");
    }
}

#[test]
fn a_discard_is_no_way_out_of_a_loop() {
    for step in ["", "d += dpdx(d);"] {
        let body = format!("var d = x; loop {{ {step} if d > 1 {{ discard; }} }}");
        let error = first_error(&format!("@fragment fn f(@location(0) x: f32) {{ {body} }}"));
        assert_eq!(error.as_ref().map(Diagnostic::code), Some("endless-loop"), "{body}");
    }
}

#[test]
fn a_loop_stays_uniform_though_a_helper_runs_it_too() {
    let source = "fn levels(n: u32) -> u32 { var k = 0u; while (1u << k) < n { k++; } return k; }
        @compute @workgroup_size(4) fn main() { if levels(count) > 1 { wait(); } }
        @fragment fn f(@location(0) x: f32) { if x < 0 { discard; } _ = dpdx(f32(levels(u32(x)))); }";
    assert_eq!(first_error(&format!("{source}{DECLARATIONS}")), None);
}
