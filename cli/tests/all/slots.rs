use crate::folder::Folder;
use serde_json::{Value, json};

const GLOSS: &str = "//! @switch CUBEMAP
struct Gloss {
    gloss: f32,
    @if(CUBEMAP) env_lod: f32,
    @else env_gain: f32,
    glow_point: vec2f,
    tint: vec3f,
}
/// @material
@group(1) @binding(0) var<uniform> material: Gloss;
@fragment fn show() -> @location(0) vec4f {
    @if(CUBEMAP) let env = material.env_lod;
    @else let env = material.env_gain;
    return vec4f(material.tint * material.gloss, env * material.glow_point.y);
}";

#[test]
fn the_json_gives_the_offsets_and_variants_of_each_field() {
    let printed = Folder::new(&[("gloss.wgsl", GLOSS)]).run("slots gloss.wgsl --json", 0).stdout;
    let material = &serde_json::from_str::<Value>(&printed).unwrap()["materials"][0];
    let fields = material["fields"].as_array().unwrap().iter();
    let both = ["default", "CUBEMAP"];
    assert_eq!(material["name"], "gloss");
    assert_eq!(
        fields.map(|field| json!([field["name"], field["offsets"], field["variants"]])).collect::<Value>(),
        json!([
            ["gloss", [24], both],
            ["env_lod", [12], ["CUBEMAP"]],
            ["env_gain", [12], ["default"]],
            ["glow_point", [16, 20], both],
            ["tint", [0, 4, 8], both],
        ])
    );
}

#[test]
fn the_grid_shows_each_variant_and_its_use_of_the_budgets() {
    let printed = Folder::new(&[("gloss.wgsl", GLOSS)]).run("slots gloss.wgsl --profile es2-min", 0).stdout;
    let lines: Vec<_> = printed.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    for expected in [
        "`material`: group 1, binding 0, 32 bytes; in CUBEMAP",
        "0 tint.x tint.y tint.z env_lod",
        "0 tint.x tint.y tint.z env_gain",
        "1 glow_point.x glow_point.y gloss -",
        "CUBEMAP show es2-min 2 of 16 0 of 8 0 of 8 -",
    ] {
        assert!(lines.iter().any(|line| line == expected), "`{expected}` is not in:\n{printed}");
    }
}

#[test]
fn a_written_lock_holds_a_locked_run_to_it() {
    let folder = Folder::new(&[("in/gloss.wgsl", GLOSS)]);
    folder.run("slots in --locked", 1).says(&["--write-lock"]);
    folder.run("slots in --write-lock", 0);
    folder.run("slots in --locked", 0);
    let lock = folder.read("in/slots.lock");
    folder.write("in/gloss.wgsl", GLOSS.replace("glow_point: vec2f", "glow_point: vec4f"));
    folder.run("compile in --out out --locked", 1).says(&["`material.glow_point` has changed", "gloss.wgsl:6"]);
    folder.write("in/gloss.wgsl", "fn");
    folder.run("slots in --write-lock", 1);
    assert_eq!(folder.read("in/slots.lock"), lock);
}
