//! `STEM.parity.toml`.

use super::{Folder, PAIR, RAMP, column};
use serde_json::json;
use tercet_parity::Picture;

const VERSION_1: &str = include_str!("samples/settings-v1.parity.toml");

/// Draws only where every input is as the sample sets it.
const PICKY: &str = "//! @switch BRIGHT Brighter.
struct Look {
    /// @color
    tint: vec3f,
    /// @range(0, 1)
    spare: f32,
}
override gain = 1.0;
@group(0) @binding(0) var<uniform> look: Look;
@group(0) @binding(1) var albedo: texture_2d<f32>;
struct Corner { @builtin(position) at: vec4f, @location(0) given: vec2f }
@vertex fn place(@location(0) position: vec2f) -> Corner { return Corner(vec4f(position, 0.0, 1.0), position); }
@fragment fn shade(in: Corner) -> @location(0) vec4f {
    let in_corner = distance(in.given, vec2f(-1.0, 1.0)) < 0.5 && in.at.x < 1.0;
    if gain != 2.0 || any(textureLoad(albedo, vec2i(2, 1), 0) != vec4f(1.0, 0.0, 1.0, 1.0)) { discard; }
    if in.at.y >= 30.0 || !in_corner && in.at.x < 39.0 { discard; }
    return vec4f(look.tint, 1.0);
}";

fn folder(settings: &str) -> Folder {
    let folder = Folder::with(&[("art/picky.wgsl", PICKY), ("art/picky.parity.toml", settings)]);
    let albedo = Picture::from_fn(3, 2, |x, y| if (x, y) == (2, 1) { [255, 0, 255, 255] } else { [9; 4] });
    albedo.save(folder.path("art/albedo.png")).unwrap();
    folder
}

#[test]
fn the_sample_of_version_1_is_obeyed_as_windows_saves_it_too() {
    let cases =
        |settings: &str| folder(settings).tercet(&format!("parity art --json --deny-dead {PAIR}")).exits(0).cases();
    let plain = cases(VERSION_1);
    assert_eq!((column(&plain, "variant"), column(&plain, "verdict")), (vec!["BRIGHT"], vec!["match"]));
    assert_eq!(plain[0]["inputs"]["look.tint"], "0.5,0.25,0.125");
    assert_eq!(
        plain[0]["runs"][0]["tolerance"],
        json!({ "mean": 1.5, "outliers": 2.0, "reason": "coarser filtering" })
    );
    assert_eq!(plain[0]["runs"][1]["tolerance"], json!({ "mean": 0.5, "outliers": 0.5, "reason": null }));
    assert_eq!(cases(&format!("\u{FEFF}{}", VERSION_1.replace('\n', "\r\n"))), plain);
}

#[test]
fn the_command_line_wins_over_the_file() {
    let line = format!("parity art --json --set BRIGHT=false --set tint=1,0,1 --sweep none {PAIR}");
    let cases = folder(VERSION_1).tercet(&line).exits(0).cases();
    assert_eq!((column(&cases, "variant"), &cases[0]["inputs"]["look.tint"]), (vec!["default"], &json!("1,0,1")));
}

#[test]
fn a_mistake_names_its_line() {
    for (right, wrong, cause) in [
        ("version = 1", "version = 2\nnovelty = 1", "version 1"),
        ("size = [40, 30]", "size = [40, 0]", "from 1 to 4096"),
        ("seed = 7", "sead = 7", "unknown field `sead`"),
        ("vertices = 3", "vertices = ", "string"),
        ("timeout = 120", "timeout = -1", "seconds"),
        ("BRIGHT = true", "BRIGHT = 3", "BRIGHT"),
        ("gain = 2", "gain = [1, 2]", "gain"),
        ("gain = 2", "gian = 2", "`gain`"),
        ("gain = 2", "look.spare = 7", "look.spare"),
        ("look.tint = [0.5, 0.25, 0.125]", "look.tint = [0.5, 0.25]", "look.tint"),
        ("look.tint = [0.5, 0.25, 0.125]", "look.tint = 'red'", "`red`"),
        ("position = [[-1, 1],", "position = [[-1, 1, 0],", "2 numbers"),
        ("position = [", "positon = [", "did you mean `position`"),
        ("albedo = \"albedo.png\"", "albedo = \"absent.png\"", "absent.png"),
        ("albedo = \"albedo.png\"", "albedo = \"picky.wgsl\"", "cannot read"),
        ("albedo = \"", "look = \"", "no 2D colour texture"),
        ("backends = [\"gles2\"]", "backends = [\"metal\"]", "metal"),
        ("entry = \"shade\"", "entry = \"main\"", "no entry point"),
        ("outliers = 2", "outliers = 200", "from 0 to 100"),
        ("reason = \"coarser filtering\"", "reason = \" \"", "reason"),
        ("verdict = \"missing\"", "verdict = \"match\"", "needs no excuse"),
        ("verdict = \"missing\"", "verdict = \"absent\"", "unknown variant"),
        ("parameter = \"spare\"", "parameter = \"spar\"", "spare"),
    ] {
        let line = VERSION_1[..VERSION_1.find(right).unwrap()].matches('\n').count() + 1;
        let outcome = folder(&VERSION_1.replacen(right, wrong, 1)).tercet("parity art --json").exits(1);
        let cases = outcome.warns(&format!("picky.parity.toml:{line}: ")).warns(cause).cases();
        assert_eq!(column(&cases, "verdict"), ["refused"]);
    }
}

#[test]
fn the_file_may_speak_of_a_variant_that_is_left_out() {
    let source = format!("//! @switch EXTRA More.\n{RAMP}\n@if(EXTRA) {}", RAMP.replace("shade", "extra"));
    let settings = "[[limits]]\nentry = 'extra'\nmean = 1\nreason = 'coarse'";
    let folder = Folder::with(&[("a.wgsl", &source), ("a.parity.toml", settings)]);
    assert_eq!(folder.tercet(&format!("parity a.wgsl --json --set EXTRA=0 {PAIR}")).exits(0).cases().len(), 1);
}
