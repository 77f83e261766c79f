use super::{Folder, Outcome, PAIR, RAMP, column, items};

/// A ripple that is small beside the number that it rides on.
const LOSSY: &str = "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(vec3f(fract(1024.0 + sin(at.x / 160.0))), 1.0);
}";

#[test]
fn parity_tells_a_shader_that_survives_16_bits_from_one_that_does_not() {
    let folder = Folder::with(&[("ramp.wgsl", RAMP), ("lossy.wgsl", LOSSY)]);
    folder.tercet(&format!("parity lossy.wgsl {PAIR}")).exits(0);
    let cases = folder.tercet(&format!("parity lossy.wgsl ramp.wgsl {PAIR} --half-precision --json")).exits(1).cases();
    assert_eq!(column(&cases, "verdict"), ["differ", "match"]);
    assert!(column(&cases, "command")[0].ends_with("--half-precision"));
}

#[test]
fn render_shows_the_loss() {
    let folder = Folder::with(&[("lossy.wgsl", LOSSY)]);
    let red = |flags: &str| {
        folder.tercet(&format!("render lossy.wgsl --backend gles2 --size 100x1 --out a.png {flags}")).exits(0);
        folder.picture("a.png").pixel(83, 0)[0]
    };
    assert_eq!([red(""), red("--half-precision")], [127, 0]);
    folder.tercet("render lossy.wgsl --backend gles3 --out a.png --half-precision").exits(0).warns("only gles2");
}

#[test]
fn info_says_approximate_only_of_a_gpu_with_16_bits_that_is_accepted() {
    let folder = Folder::with(&[]);
    let gles2 = |line, driver| {
        let info = Outcome::of(folder.command(line).env("TERCET_DRIVER", driver)).exits(0).json();
        items(&info["backends"])[0].clone()
    };
    assert_eq!(gles2("info --json --half-precision", "")["precision"], "full");
    assert_eq!(gles2("info --json --half-precision", "highp_bits=10")["precision"], "approximate");
    super::assert_mentions(&gles2("info --json", "highp_bits=10")["reason"], "--half-precision");
}
