//! What a verdict can see. On `gles2` a driver takes `tan` for `sin`, and each shader hides the result in another way.

use super::faults::{bench, check, worker};
use super::mutations::Edited;
use super::{Folder, PAIR, RAMP, assert_mentions, column, items};
use serde_json::json;
use tercet::BackendKind::{Gl3, Gles2, Vulkan};
use tercet_parity::shaders::Backend;
use tercet_parity::{Shaders, Verdict};

const PRELUDE: &str = "struct U {
        /// @default(1.2) @range(1.1, 1.3)
        angle: f32,
        /// @default(0) @toggle
        sparkle: u32,
        /// @default(0.5) @range(0, 4)
        gain: f32,
        time: f32,
        id: u32,
        mode: i32,
        level: f32,
    }
    @group(0) @binding(0) var<uniform> u: U;
    @group(0) @binding(1) var picture: texture_2d<f32>;
    fn one() -> f32 { return f32(tan(u.angle) > 1.0); }";

fn fragment(result: &str, body: &str) -> String {
    format!(
        "@fragment fn shade(@builtin(position) at: vec4f, @builtin(front_facing) front: bool) -> @location(0) {result} {{
            let uv = at.xy / vec2f(144.0, 108.0);
            {body}
        }}"
    )
}

fn blue(value: &str) -> String {
    fragment("vec4f", &format!("return vec4f(uv, {value}, 1.0);"))
}

#[test]
fn each_kind_of_difference_is_found_and_none_is_made_up() {
    let shaders = [
        blue("2.0 + 48.0 * one()"),
        blue("one() - 1.0"),
        blue("0.005 * one()"),
        blue("1000.0 + one()"),
        fragment("vec3f", "return vec3f(uv, one());"),
        format!(
            "@vertex fn place(@location(0) position: vec2f) -> @builtin(position) vec4f {{
                return vec4f(position, 0.5 + 0.002 * one(), 1.0);
            }} {}",
            blue("0.5")
        ),
        fragment("vec4f", "if any(at.xy > vec2f(4.0)) { discard; } return vec4f(uv, 0.4 + 0.02 * one(), 1.0);"),
        blue("one() * f32(all(vec2i(at.xy) % 50 == vec2i(25)))"),
        blue("one() * f32(u.sparkle)"),
        blue("one() * saturate(100.0 * (u.gain - 3.98))"),
        blue("one() * saturate(u.time - 600.0)"),
        blue("one() * f32(u.id >> 24u)"),
        blue("one() * f32(!front)"),
        blue("one() * smoothstep(50.0, 60.0, u.level)"),
        fragment("vec4f", "return vec4f(1e-6 * vec3f(uv, one()), 1.0);"),
        fragment("vec4f", "if uv.x < 0.4 * one() { discard; } return vec4f(uv, 0.5, 1.0) * step(0.5, uv.x);"),
        fragment(
            "vec4f",
            "if u.mode == 77 { if u.level < -40.0 { return vec4f(one()); } } return vec4f(uv, 0.0, 1.0);",
        ),
        blue("textureLoad(picture, vec2i(at.xy) / 4, 1 + i32(one())).x"),
    ];
    let miscompiled = Edited::new(Gles2, |glsl| glsl.replace("tan(", "sin("));
    let backends = [
        Backend { kind: Gles2, painter: Box::new(miscompiled) },
        Backend { kind: Gles2, painter: Box::new(worker(Gles2)) },
    ];
    let mut bench = bench(backends);
    for shader in shaders {
        let case = check(&format!("{PRELUDE}{shader}"), &mut bench);
        let verdicts: Vec<_> = case.runs.iter().map(|run| run.verdict).collect();
        assert_eq!(verdicts, [Verdict::Differ, Verdict::Match], "{shader}\n{case}");
    }
}

#[test]
fn one_colour_matches_only_if_every_line_ran_and_the_rest_are_listed() {
    let stage = |test: &str| {
        format!(
            "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            if {test} {{
                return vec4f(0.5);
            }}
            return vec4f(0.5);
        }}"
        )
    };
    let folder = Folder::with(&[("1.wgsl", &stage("at.x > 1500.0")), ("2.wgsl", &stage("at.x < 0.0"))]);
    let cases = folder.tercet(&format!("parity . --json {PAIR}")).exits(1).cases();
    assert_eq!(column(&cases, "verdict"), ["match", "blank"]);
    assert_eq!(cases[0]["coverage"], json!({ "lines": 3, "unreached": [] }));
    let line = &cases[1]["coverage"]["unreached"][0];
    assert_eq!((&line["number"], &line["text"]), (&json!(3), &json!("return vec4f(0.5);")));
}

#[test]
fn parameters_act_behind_modes_in_fog_above_one_on_back_faces_in_depth_and_in_compute() {
    let names = ["third_mode", "fog_color", "strength", "back", "bias", "gravity"];
    let members = names.map(|name| format!("/// @default(5) @range(2, 20)\n{name}: f32,\n")).concat();
    let source = format!(
        "struct M {{ mode: u32,\n{members} }}
        /// @material
        @group(1) @binding(0) var<uniform> m: M;
        @group(0) @binding(0) var<storage, read_write> speeds: array<f32>;
        @compute @workgroup_size(64) fn fall(@builtin(global_invocation_id) id: vec3u) {{ speeds[id.x] -= m.gravity; }}
        struct Out {{ @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }}
        @fragment fn shade(@location(0) world: vec3f, @builtin(front_facing) front: bool) -> Out {{
            var red = mix(world.x, m.fog_color, saturate(length(world) / 100.0 - 1.0));
            switch m.mode {{ case 9u: {{ red = m.third_mode; }} default: {{}} }}
            return Out(vec4f(red, m.strength, select(m.back, world.y, front), 1.0), m.bias / 100.0);
        }}"
    );
    let cases = Folder::with(&[("a.wgsl", &source)]).tercet(&format!("parity a.wgsl --json {PAIR}")).exits(0).cases();
    let parameters = || cases.iter().flat_map(|case| items(&case["parameters"]));
    assert_eq!(column(parameters(), "finding"), ["acts"; 7], "{:?}", column(parameters(), "name"));
    assert_eq!(column(items(&cases[1]["runs"]), "backend"), ["vulkan"]);
}

#[test]
fn a_parameter_that_an_override_turns_off_is_not_dead() {
    let source = "override FOG = 0.0;
        /// @default(0.5)
        @group(0) @binding(0) var<uniform> haze: f32;
        @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f { return vec4f(uv, haze * FOG, 1.0); }";
    let outcome = Folder::with(&[("a.wgsl", source)]).tercet(&format!("parity a.wgsl --json --deny-dead {PAIR}"));
    assert_eq!(column(items(&outcome.exits(0).cases()[0]["parameters"]), "finding"), ["not_reached"]);
}

#[test]
fn floats_are_read_whole_under_a_profile_that_has_no_float_target() {
    let folder = Folder::with(&[("ramp.wgsl", RAMP)]);
    let cases = folder.tercet("parity ramp.wgsl --json --profile es2-min").exits(0).cases();
    assert_eq!(cases[0]["notes"], json!([]));
}

#[test]
fn the_source_is_drawn_with_its_own_overrides_and_layout() {
    let source = "override gain = 0.25;
        override twice = 2.0 * gain;
        struct M { a: f32, b: vec3f, c: f32 }
        /// @material
        @group(1) @binding(0) var<uniform> m: M;
        @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f { return vec4f(uv * m.a + m.b.xz, twice, m.c); }";
    let outcome = Folder::with(&[("a.wgsl", source)]).tercet(&format!("parity a.wgsl --json --set gain=3 {PAIR}"));
    let case = outcome.exits(0).cases().remove(0);
    assert_eq!((&case["baseline"], &case["notes"]), (&json!("source"), &json!([])));
}

#[test]
fn a_result_that_wgsl_leaves_open_is_no_difference() {
    let source = format!("{PRELUDE}{}", blue("f32(textureDimensions(picture, 30u + u32(at.x)).x)"));
    let cases = Folder::with(&[("a.wgsl", &source)]).tercet(&format!("parity a.wgsl --json {PAIR}")).exits(0).cases();
    assert_mentions(&cases[0]["notes"], "corrections");
}

#[test]
fn a_shared_vertex_stage_is_no_failure() {
    let stage = |depth: &str| {
        format!(
            "@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
            return vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i >> 1u) * 4.0 - 1.0, {depth}, 1.0);
        }}"
        )
    };
    let folder =
        Folder::with(&[("near.wgsl", &stage("0.0")), ("sky.wgsl", &stage("1.0")), ("unseen.wgsl", &stage("9.0"))]);
    let cases = folder.tercet(&format!("parity . --json {PAIR}")).exits(0).cases();
    assert_eq!(column(&cases, "verdict"), ["match", "match", "blank"]);
}

#[test]
fn a_folder_is_checked_by_one_call() {
    let folder = Folder::with(&[("ramp.wgsl", RAMP)]);
    Shaders::new(folder.path("")).assert_match();
    folder.write("deep/black.wgsl", "@fragment fn shade() -> @location(0) vec4f { return vec4f(); }");
    let failure = std::panic::catch_unwind(|| Shaders::new(folder.path("")).backends([Gl3, Vulkan]).assert_match());
    let message = failure.unwrap_err().downcast::<String>().unwrap();
    assert!(
        message.contains("black.wgsl") && !message.contains("ramp.wgsl") && message.ends_with("index.html"),
        "{message}"
    );
    assert!(Shaders::new(folder.path("absent")).report().is_err());
}
