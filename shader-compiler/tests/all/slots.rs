use crate::{Folder, compile, fails_with, material, showing};
use tercet_shader_compiler::{Compiled, Compiler, Material, Profile, Severity, SlotLock};
use tercet_shader_types::{FieldError, Values};

/// Each member is on a line of its own from line 2, after a line for its annotations if it has any.
fn source(members: &[&str], annotation: &str, shown: &str) -> String {
    let lines = members.iter().map(|member| match member.split_once(" | ") {
        Some((annotations, member)) => format!("/// {annotations}\n{member},\n"),
        None => format!("{member},\n"),
    });
    let variable = format!("/// {annotation}\n@group(1) @binding(0) var<uniform> p: P;");
    format!("struct P {{\n{}}}\n{variable}\n{}", lines.collect::<String>(), showing(shown))
}

fn own_rows(members: &[&str], shown: &str) -> String {
    source(members, "@material", shown)
}

fn borrowing(members: &[&str], shown: &str) -> String {
    let block = "struct Object { kept: f32,\n/// @spare\nfirst: u32,\n/// @spare\nsecond: vec2f }";
    format!(
        "{}{block}\n@group(0) @binding(0) var<uniform> object: Object;",
        source(members, "@material(into = object)", shown)
    )
}

fn offsets(material: &Material, names: &[&str]) -> Vec<Vec<u32>> {
    names.iter().map(|name| material.field(name).unwrap().offsets.clone()).collect()
}

fn on(profile: Profile, text: &str) -> Compiled {
    Compiler::new().profile(profile).compile_str("test.wgsl", text)
}

#[test]
fn parameters_of_the_fragment_stage_come_first() {
    let vertex = "@vertex fn place() -> @builtin(position) vec4f { return p.big; }";
    let made = material(compile(&(own_rows(&["big: vec4f", "small: f32"], "p.small") + vertex)));
    assert_eq!(offsets(&made, &["small", "big"]), [vec![0], vec![16, 20, 24, 28]]);
}

#[test]
fn a_branch_at_run_time_shares_no_lane() {
    let made = material(compile(&own_rows(&["a: f32", "b: f32", "@toggle | c: u32"], "select(p.a, p.b, p.c == 1)")));
    assert_eq!(offsets(&made, &["a", "b", "c"]), [[0], [4], [8]]);
}

#[test]
fn reads_are_followed_through_copies_calls_and_pointers() {
    let functions = "fn first(all: P) -> f32 { return all.b; }
        fn both() -> f32 { let copy = p; let pointer = &p; return first(copy) + (*pointer).c + (&(p)).c; }";
    let compiled = compile(&(own_rows(&["a: f32", "b: f32", "c: f32"], "both()") + functions));
    let [warning] = &compiled.diagnostics[..] else { panic!("{:?}", compiled.diagnostics) };
    assert_eq!((warning.severity(), warning.code(), warning.line()), (Severity::Warning, "unused-parameter", Some(2)));
    assert_eq!(offsets(&material(compiled), &["a", "b", "c"]), [vec![], vec![0], vec![4]]);
}

#[test]
fn bad_pins_are_refused() {
    let overlapping = own_rows(&["@pin(0, 0) | a: vec2f", "@pin(0, 1) | b: f32"], "p.a.x + p.b");
    fails_with(&compile(&overlapping), &["in `test`, `p.b` is pinned to overlap `p.a`", "test.wgsl:5"]);
    fails_with(&compile(&own_rows(&["@pin(0, 1) | a: vec2f"], "p.a.x")), &["misaligned", "lane 0 or 2", "test.wgsl:3"]);
    fails_with(&compile(&own_rows(&["@pin(0, 4) | a: f32"], "p.a")), &["a lane from 0 to 3"]);
    fails_with(&compile(&borrowing(&["@pin(0, 0) | a: f32"], "p.a")), &["not spare"]);
}

#[test]
fn only_spare_members_that_the_shader_does_not_read_are_lent() {
    let made = material(compile(&borrowing(&["a: vec3f"], "p.a, object.kept")));
    assert_eq!(offsets(&made, &["a", "kept"]), [vec![4, 8, 12], vec![0]]);
    let too_many = compile(&borrowing(&["a: vec3f", "b: f32"], "p.a, p.b"));
    fails_with(&too_many, &["need 4 lanes, and 3 are spare", "`p.a` (3)", "test.wgsl:3"]);
    let reading_one = compile(&borrowing(&["a: vec3f"], "p.a, f32(object.first)"));
    fails_with(&reading_one, &["`object.first` is `@spare`, but it is not lent"]);
}

#[test]
fn an_overflow_of_a_shared_block_names_the_variants_that_have_it() {
    let members = ["a: vec3f", "@if(WET) b: f32"];
    let wetness = "fn wetness() -> f32 { @if(WET) return p.b; @else return 0.0; }";
    let text = format!("//! @switch WET\n{}\n{wetness}", borrowing(&members, "p.a, wetness()"));
    assert_eq!(compile(&text).into_result().unwrap_err().variants(), ["WET"]);
}

#[test]
fn rows_past_a_profile_are_an_error_only_under_it() {
    let text = own_rows(&["table: array<vec4f, 16>", "gain: f32"], "p.table[i32(p.gain)]");
    material(on(Profile::Es2, &text));
    let parts = [
        "`show` in `test` needs 18 uniform rows, and the profile es2-min has 16",
        "`p.table` (64)",
        "variant default",
        "test.wgsl:7",
    ];
    fails_with(&on(Profile::Es2Min, &text), &parts);
}

#[test]
fn baking_happens_only_when_the_profile_needs_it() {
    let text =
        own_rows(&["table: array<vec4f, 15>", "@bake @default(3) | gain: f32"], "p.table[i32(p.table[0].x)] * p.gain");
    assert!(!material(on(Profile::Es2, &text)).field("gain").unwrap().baked);
    let baked = material(on(Profile::Es2Min, &text));
    assert!(crate::wgsl(&baked, "default").contains("f32(3.0)"));
    assert_eq!(Values::new(&baked).set("gain", &[1.0]), Err(FieldError::Baked { name: "p.gain".into() }));
}

#[test]
fn textures_varyings_and_attributes_are_counted() {
    let nine = |make: &dyn Fn(u32) -> String, between: &str| (1..=9).map(make).collect::<Vec<_>>().join(between);
    let textures = nine(&|n| format!("@group(0) @binding({n}) var t{n}: texture_2d<f32>;"), "\n");
    let samples = nine(&|n| format!("textureSample(t{n}, s, vec2f())"), " + ");
    let text = format!("{textures}\n@group(0) @binding(0) var s: sampler;\n{}", showing(&samples));
    fails_with(&on(Profile::Es2, &text), &["needs 9 texture units, and the profile es2 has 8", "test.wgsl:11"]);
    material(on(Profile::Es3, &text));

    let (inputs, sum) = (nine(&|n| format!("@location({n}) v{n}: vec4f"), ", "), nine(&|n| format!("v{n}"), " + "));
    let fragment = format!("@fragment fn show({inputs}) -> @location(0) vec4f {{ return {sum}; }}");
    fails_with(&on(Profile::Es2, &fragment), &["needs 9 varying rows"]);
    let vertex = format!("@vertex fn place({inputs}) -> @builtin(position) vec4f {{ return {sum}; }}");
    fails_with(&on(Profile::Es2, &vertex), &["needs 9 attributes"]);
}

const LOCK_VERSION_1: &str = include_str!("slots-v1.lock");

#[test]
fn a_lock_keeps_places_and_a_locked_build_fails_on_any_change() {
    let locked = Compiler::new().locked(true);
    let folder = Folder::new(&[("paint.wgsl", &own_rows(&["gloss: f32", "uv: vec2f"], "p.uv, p.gloss, 1.0"))]);
    let mut lock = SlotLock::default();
    lock.record(&folder.compile("paint.wgsl"));
    assert!(lock.to_string().lines().eq(LOCK_VERSION_1.lines()), "{lock}");
    // As a checkout on Windows has it.
    folder.write("slots.lock", format!("\u{feff}{}", Vec::from_iter(LOCK_VERSION_1.lines()).join("\r\n")));
    material(folder.compile_with(&locked, "paint.wgsl"));

    folder.write("paint.wgsl", own_rows(&["gloss: f32", "uv: vec2f", "tint: vec3f"], "p.tint * p.gloss, p.uv.x"));
    assert_eq!(
        offsets(&material(folder.compile("paint.wgsl")), &["uv", "gloss", "tint"]),
        [vec![0, 4], vec![8], vec![16, 20, 24]]
    );
    fails_with(&folder.compile_with(&locked, "paint.wgsl"), &["`p.tint` has changed", "paint.wgsl:4", "--write-lock"]);

    folder.write("paint.wgsl", own_rows(&["gloss: f32", "uv: vec3f"], "p.uv, p.gloss"));
    assert_eq!(offsets(&material(folder.compile("paint.wgsl")), &["uv", "gloss"]), [vec![16, 20, 24], vec![8]]);

    folder.write("slots.lock", "version = 2");
    fails_with(&folder.compile("paint.wgsl"), &["slots.lock", "has version 2"]);
    folder.write("slots.lock", "<<<<<<< HEAD");
    fails_with(&folder.compile("paint.wgsl"), &["slots.lock", "not a slot lock"]);
}
