use super::{BACKENDS, Folder, LIT, PAIR, RAMP, assert_mentions, column, items};
use serde_json::json;

#[test]
fn every_variant_and_pair_is_drawn_on_every_backend_with_every_output() {
    let source = "//! @switch WARM Redder.
        import package::shared::ramp::ramp;
        struct Both { @location(0) color: vec4f, @location(1) id: vec4f, @builtin(frag_depth) depth: f32 }
        @vertex fn near(@location(0) position: vec2f) -> @builtin(position) vec4f { return vec4f(position, 0.1, 1.0); }
        @vertex fn far(@location(0) position: vec2f) -> @builtin(position) vec4f { return vec4f(position, 0.9, 1.2); }
        @fragment fn shade(@builtin(position) at: vec4f) -> Both {
            var color = ramp(at.xy);
            @if(WARM) { color.r += 0.2; }
            return Both(color, color.bgra, color.g);
        }";
    let library = "fn ramp(at: vec2f) -> vec4f { return vec4f(at / 160.0, 0.3, 1.0); }";
    let folder = Folder::with(&[("art/two.wgsl", source), ("art/shared/ramp.wgsl", library)]);
    let cases = folder.tercet("parity art --json --validation").exits(0).cases();
    assert_eq!(column(&cases, "variant"), ["default", "default", "WARM", "WARM"]);
    assert_eq!(column(&cases, "vertex"), ["near", "far", "near", "far"]);
    assert_eq!(column(&cases, "verdict"), ["match"; 4]);
    for case in &cases {
        assert_eq!(column(items(&case["runs"]), "backend"), BACKENDS);
        assert_eq!(column(items(&case["runs"][0]["outputs"]), "name"), ["@location(0)", "@location(1)", "depth"]);
        assert_eq!(case["notes"], json!([]));
    }

    let command = cases[3]["command"].as_str().unwrap().strip_prefix("tercet ").unwrap();
    assert_eq!(folder.tercet(&format!("{command} --json")).exits(0).cases(), cases[3..]);
}

#[test]
fn textures_of_every_kind_are_invented() {
    let kinds = [
        ("texture_1d<f32>", "textureLoad(t, i32(uv.x * 15.0), 0)"),
        ("texture_2d_array<f32>", "textureSample(t, s, uv, 2)"),
        ("texture_3d<f32>", "textureSample(t, s, vec3f(uv, 0.4))"),
        ("texture_cube<f32>", "textureSampleLevel(t, s, vec3f(uv - 0.5, 0.6), 0.0)"),
        ("texture_cube_array<f32>", "textureSampleLevel(t, s, vec3f(uv - 0.5, 0.6), 1, 0.0)"),
        ("texture_2d<u32>", "vec4f(textureLoad(t, vec2i(at.xy), 0)) / 255.0"),
        ("texture_depth_2d", "vec4f(textureLoad(t, vec2i(at.xy), 0))"),
        ("texture_multisampled_2d<f32>", "textureLoad(t, vec2i(at.xy), 1)"),
    ];
    let folder = Folder::with(&[]);
    for (at, (kind, read)) in kinds.iter().enumerate() {
        let source = format!(
            "@group(0) @binding(0) var t: {kind}; @group(0) @binding(1) var s: sampler;
             @fragment fn shade(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {{
                 return {read};
             }}"
        );
        folder.write(&format!("{at}.wgsl"), &source);
    }
    let cases = folder.tercet("parity . --json --backend vulkan --validation").exits(0).cases();
    assert_eq!(column(&cases, "verdict"), vec!["match"; kinds.len()]);
    assert!(cases.iter().all(|case| case["notes"] == json!([])), "a picture is flat");
}

#[test]
fn other_inputs_are_tried_until_something_is_drawn() {
    let source = "@group(0) @binding(0) var<uniform> level: f32;
        @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
            if level < 1.2 { discard; }
            return vec4f(uv, 0.5, 1.0);
        }";
    let cases = Folder::with(&[("a.wgsl", source)]).tercet(&format!("parity a.wgsl --json {PAIR}")).exits(0).cases();
    assert!(cases[0]["inputs"]["level"].as_str().unwrap().parse::<f32>().unwrap() >= 1.2);
}

#[test]
fn each_file_that_cannot_match_gets_its_verdict_and_reason() {
    let stage = |body: &str| format!("@fragment fn shade() -> @location(0) vec4f {{ {body} }}");
    let stored = format!("@group(0) @binding(0) var<storage> c: array<vec4f>;\n{}", stage("return c[0];"));
    let folder = Folder::with(&[
        ("1.wgsl", &stage("return vec4f(0.0);")),
        ("2.wgsl", &stage("return vec4f(0.0, 0.0, 0.0, 1.0);")),
        ("3.wgsl", &stored),
        ("4.wgsl", &stage("\nreturn colour;")),
        ("5.wgsl", &stage("return vec4f(0.0, 1.0, 0.0, 1.0);")),
    ]);
    let cases = folder.tercet(&format!("parity . --json {PAIR}")).exits(1).cases();
    assert_eq!(column(&cases, "verdict"), ["blank", "blank", "refused", "refused", "match"]);
    assert_mentions(&cases[2]["reason"], "storage");
    assert_mentions(&cases[3]["reason"], "4.wgsl:2");
    assert_mentions(&cases[4]["notes"], "one colour");
}

#[test]
fn nothing_to_draw_is_no_success() {
    let folder = Folder::with(&[("library.wgsl", "fn one() -> f32 { return 1.0; }"), ("ramp.wgsl", RAMP)]);
    folder.tercet("parity library.wgsl").exits(1).warns("nothing to compare");
    folder.tercet("parity absent.wgsl").exits(1).warns("absent.wgsl");
    folder.tercet("parity ramp.wgsl --set nothing=1").exits(1).warns("nothing");
    folder.tercet("parity ramp.wgsl --scenes .").exits(1).warns("no saved case");
}

#[test]
fn nan_is_named_as_the_cause() {
    let source = "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(sqrt(-at.x));
    }";
    let outcome = Folder::with(&[("a.wgsl", source)]).tercet(&format!("parity a.wgsl --json {PAIR}"));
    assert_mentions(&outcome.cases()[0]["notes"], "NaN or infinite in 100.0% of pixels");
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_backend_fails_the_run_unless_it_is_excused() {
    let folder = Folder::with(&[("ramp.wgsl", RAMP)]);
    let run = || {
        let mut command = folder.command("parity ramp.wgsl --json --backend gles2,gl3,vulkan");
        super::Outcome::of(super::without_vulkan(&mut command))
    };
    let case = run().exits(1).cases().remove(0);
    assert_eq!(column(items(&case["runs"]), "verdict"), ["match", "match", "missing"]);
    assert_eq!(case["verdict"], "missing");

    let excuse = |backend| format!("[[excuse]]\nbackends = ['{backend}']\nverdict = 'missing'\nreason = 'no driver'");
    folder.write("ramp.parity.toml", &excuse("gl3"));
    run().exits(1);
    folder.write("ramp.parity.toml", &excuse("vulkan"));
    assert_eq!(run().exits(0).cases()[0]["verdict"], "missing");
}

#[test]
fn a_value_hard_coded_behind_a_parameter_is_reported() {
    let folder = Folder::with(&[("lit.wgsl", &LIT.replace("look.clarity", "0.25"))]);
    let outcome = folder.tercet(&format!("parity lit.wgsl --json --deny-dead {PAIR}")).exits(1);
    let case = outcome.warns("dead parameter: `look.clarity`").cases().remove(0);
    assert_eq!((&case["verdict"], &case["dead_parameters"]), (&json!("match"), &json!(["look.clarity"])));
}

#[test]
fn a_parameter_is_alive_if_it_acts_behind_a_toggle_or_in_one_variant() {
    let source = "//! @switch GLOW Adds light.
        struct Look {
            /// @toggle
            striped: u32,
            /// @default(0.3) @range(0, 1)
            stripe: f32,
            /// @default(0.2) @range(0, 1)
            glow: f32,
            /// @default(0.5)
            unread: f32,
            /// @default(0.5)
            cancelled: f32,
        }
        /// @material
        @group(1) @binding(0) var<uniform> look: Look;
        @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
            var blue = min(abs(look.cancelled), 0.0);
            if look.striped != 0u { blue += look.stripe; }
            @if(GLOW) { blue += look.glow; }
            return vec4f(uv, blue, 1.0);
        }";
    let outcome = Folder::with(&[("a.wgsl", source)]).tercet(&format!("parity a.wgsl --json {PAIR}")).exits(0);
    let cases = outcome.cases();
    let dead = cases.iter().flat_map(|case| items(&case["dead_parameters"])).map(|name| name.as_str().unwrap());
    assert_eq!(dead.collect::<std::collections::BTreeSet<_>>(), ["look.unread"].into());
    let cancelled = items(&cases[0]["parameters"]).iter().filter(|sweep| sweep["name"] == "look.cancelled");
    assert_eq!(column(cancelled, "finding"), ["not_reached"]);
}

#[test]
fn a_material_need_not_use_all_of_a_block_that_it_imports() {
    let shared = "struct Frame {
            /// @default(0.5)
            glow: f32,
            /// @default(2)
            eye: f32,
        }
        @group(0) @binding(0) var<uniform> frame: Frame;";
    let source = "import package::blocks::frame;
        // It is easy on the eye.
        @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f { return vec4f(uv, frame.glow, 1.0); }";
    let folder = Folder::with(&[("a.wgsl", source), ("blocks.wgsl", shared)]);
    let cases = folder.tercet(&format!("parity a.wgsl --json --deny-dead {PAIR}")).exits(0).cases();
    assert_eq!(column(items(&cases[0]["parameters"]), "name"), ["frame.glow"]);
}
