use crate::folder::Folder;
use serde_json::Value;
use tercet_shader_types::Material;

const PAINT: &str = "//! @switch WET
//! @switch FOG
import package::tone::TONE;
override GAIN = 1.0;
struct Light { color: vec3f }
struct Scene { lights: array<Light, 2> }
@group(0) @binding(0) var<uniform> u: Scene;
@vertex fn place() -> @builtin(position) vec4f { return vec4f(); }
@fragment fn show() -> @location(0) vec4f { return vec4f(u.lights[1].color * GAIN, TONE); }";
const RED: &str = "@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }\n";
const COMPUTE: &str = "@compute @workgroup_size(1) fn step_once() {}\n";

fn paint() -> Folder {
    Folder::new(&[("in/deep/paint.wesl", PAINT), ("in/tone.wgsl", "const TONE = 0.5;")])
}

#[test]
fn every_variant_entry_point_and_target_has_its_file_and_a_library_has_none() {
    let folder = paint();
    let outcome = folder.run("compile in --out out", 0);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("", ""));
    let names = "module.wgsl place.glsl100.vert place.glsl300.vert place.glsl330.vert place.spv \
                 show.glsl100.frag show.glsl300.frag show.glsl330.frag show.spv";
    let of = |variant| names.split(' ').map(move |name| format!("paint/{variant}/{name}"));
    let mut expected: Vec<_> = ["FOG+WET", "FOG", "WET", "default"].into_iter().flat_map(of).collect();
    expected.push("paint/reflection.json".into());
    assert_eq!(folder.list("out"), expected);
    assert!(folder.read("out/paint/FOG/show.glsl100.frag").starts_with("#version 100"));
    assert!(std::fs::read(folder.path("out/paint/FOG/show.spv")).unwrap().starts_with(&[3, 2, 0x23, 7]));
}

#[test]
fn a_function_that_ends_in_a_loop_compiles_in_silence() {
    let endless = "@fragment fn red() -> @location(0) vec4f { loop { return vec4f(1, 0, 0, 1); } }";
    assert_eq!(Folder::new(&[("red.wgsl", endless)]).run("compile red.wgsl --out out", 0).stderr, "");
}

#[test]
fn settings_and_targets_choose_what_is_written_and_nothing_stale_stays() {
    let folder = paint();
    folder.run("compile in --out out", 0);
    folder.write("out/paint/FOG/notes.txt", "mine");
    let settings = "--set WET=true --set FOG=0 --set GAIN=2.5 --set 'u.lights[1].color=1, 0, 0'";
    folder.run(&format!("compile in --out out --target wgsl --profile es2 {settings}"), 0);
    assert_eq!(folder.list("out/paint"), ["FOG/notes.txt", "WET/module.wgsl", "reflection.json"]);
    assert!(folder.read("out/paint/WET/module.wgsl").contains("const GAIN: f32 = 2.5;"));

    folder.write("in/tone.wgsl", "const TONE = ;");
    folder.run("compile in --out out", 1).says(&["tone.wgsl:1:14", "const TONE = ;"]);
    assert_eq!(folder.list("out"), ["paint/FOG/notes.txt"]);
}

#[test]
fn what_glsl_will_never_have_is_a_note_unless_the_target_was_named() {
    let folder = Folder::new(&[("both.wgsl", &format!("{RED}{COMPUTE}"))]);
    folder.run("compile both.wgsl --out all", 0).says(&["note", "both.wgsl:2", "step_once"]);
    assert_eq!(folder.list("all/both/default").iter().filter(|name| name.starts_with("step_once")).count(), 1);
    folder.run("compile both.wgsl --out counted --target spirv --profile es2", 0);
    assert_eq!(folder.list("counted/both/default"), ["red.spv", "step_once.spv"]);

    folder.run("compile both.wgsl --out named --target glsl300 --target spirv", 1).says(&["error", "target glsl300"]);
    assert_eq!(folder.list("named/both/default"), ["red.glsl300.frag", "red.spv", "step_once.spv"]);
}

#[test]
fn a_device_limit_is_an_error_only_under_a_profile() {
    let big = "@group(0) @binding(0) var<uniform> rows: array<vec4f, 20>;
        @fragment fn big(@builtin(position) at: vec4f) -> @location(0) vec4f { return rows[i32(at.x)]; }";
    let folder = Folder::new(&[("a.wgsl", &format!("{RED}{big}"))]);
    folder.run("compile a.wgsl --out out --target glsl100", 0);
    folder.run("compile a.wgsl --out out --target glsl100 --profile es2-min", 1).says(&["needs 21", "has 16"]);
    assert_eq!(folder.list("out/a/default"), ["red.glsl100.frag"]);
}

#[test]
fn each_bad_input_is_named_and_stops_no_other() {
    let folder = Folder::new(&[
        ("my files/größe.WGSL", &format!("\u{feff}{}", RED.replace('\n', "\r\n"))),
        ("my files/empty.wgsl", ""),
        ("my files/a/twin.wgsl", RED),
        ("my files/a/twin.wesl", RED),
        ("my files/ring.wgsl", "import package::rung::b;\nconst a = b;"),
        ("my files/rung.wgsl", "import package::ring::a;\nconst b = a;"),
    ]);
    folder.write("my files/latin.wgsl", b"// h\xf6he");
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", folder.path("my files/link")).unwrap();
    folder.run("compile 'my files' absent.wgsl --out out --target spirv", 1).says(&[
        "empty.wgsl: the file is empty",
        "latin.wgsl: the file is not UTF-8",
        "twin.wgsl` have the same stem",
        "import cycle",
        "cannot read `absent.wgsl`",
    ]);
    assert_eq!(folder.list("out"), ["größe/default/red.spv", "größe/reflection.json"]);
}

#[test]
fn wrong_usage_exits_2_and_a_setting_or_folder_at_fault_exits_1() {
    let folder = paint();
    for line in
        ["in", "--out out", "in --out out --target hlsl", "in --out out --profile es1", "in --out out --set FOG"]
    {
        folder.run(&format!("compile {line}"), 2);
    }
    folder.run("compile in --out out --set GIAN=1", 1).says(&["did you mean `GAIN`?"]);
    folder.run("compile in --out out --set FOG=2", 1).says(&["`FOG` is a switch"]);
    folder.run("compile in --out out --set u.lights[0].color=1,2", 1).says(&["takes 3 numbers, not 2"]);
    folder.run("compile in --out in/tone.wgsl", 1).says(&["cannot write", "reflection.json"]);
}

/// Whether `new` has all that `old` has, with the same values.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => old.iter().all(|(key, old)| extends(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn the_reflection_keeps_all_of_version_1_and_the_asset_loads() {
    let folder = paint();
    folder.run("compile in --out out --set FOG=1 --set WET=0 --target spirv --asset", 0);
    let written = folder.read("out/paint/reflection.json");
    let [new, old]: [Value; 2] =
        [&*written, include_str!("reflection-v1.json")].map(|text| serde_json::from_str(text).unwrap());
    assert!(extends(&new, &old), "{written}");
    let material = Material::from_bytes(&std::fs::read(folder.path("out/paint/material.tercet")).unwrap()).unwrap();
    assert!(material.shader("FOG").is_some());
}
