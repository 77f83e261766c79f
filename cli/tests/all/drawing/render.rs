use super::{BACKENDS, Folder, LIT, RAMP};
use tercet_parity::{Difference, Picture};

const WEDGE: &str = "//! @switch SWAP Exchange red and blue.
struct Light { color: vec3f, power: f32 }
struct Uniforms {
    turn: mat2x2f,
    lights: array<Light, 2>,
    /// @default(0.6)
    alpha: f32,
}
override gain = 1.0;
@group(0) @binding(0) var<uniform> u: Uniforms;

@vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    // The first two triangles wind in opposite ways, and make the top right quarter.
    var corners = array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1), vec2f(1, 1), vec2f(1, 0), vec2f(0, 1));
    return vec4f(u.turn * corners[index], 0.5, 1.0);
}
@fragment fn white() -> @location(0) vec4f { return vec4f(1.0); }
@fragment fn lit() -> @location(0) vec4f {
    var color = u.lights[1].color * gain;
    @if(SWAP) { color = color.bgr; }
    return vec4f(color, u.alpha);
}";

#[test]
fn every_backend_draws_what_was_set_over_transparent_black() {
    let folder = Folder::with(&[("wedge.wgsl", WEDGE)]);
    let set = "--set u.turn=0,1,-1,0 --set u.lights[1].color=0.1,0.2,0.4 --set gain=2 --set SWAP=true";
    // A quarter turn, given by column, moves the square to the top left.
    let expected = Picture::from_fn(22, 14, |x, y| if x < 11 && y < 7 { [204, 102, 51, 153] } else { [0; 4] });
    for backend in BACKENDS {
        let choice = "--size 22x14 --vertices 6 --vertex place --fragment lit";
        folder.tercet(&format!("render wedge.wgsl --backend {backend} --out new/a.png {choice} {set}")).exits(0);
        assert_eq!(Difference::between(&folder.picture("new/a.png"), &expected).max, 0, "{backend}");
    }
}

#[test]
fn a_file_with_no_vertex_stage_covers_512_by_512() {
    let folder = Folder::with(&[("ramp.wgsl", RAMP)]);
    assert_eq!(folder.tercet("render ramp.wgsl --backend gles2 --out a.png").exits(0).stdout, "");
    let level = |at: u32| ((at as f32 + 0.5) / 160.0 * 255.0).round() as u8;
    let expected = Picture::from_fn(512, 512, |x, y| [level(x), level(y), 77, 255]);
    assert!(Difference::between(&folder.picture("a.png"), &expected).max <= 1);
}

#[test]
fn inputs_that_are_not_set_are_those_that_parity_invents() {
    let folder = Folder::with(&[("lit.wgsl", LIT)]);
    let case =
        folder.tercet(&format!("parity lit.wgsl --json --sweep none {}", super::PAIR)).exits(0).cases().remove(0);
    let inputs = case["inputs"].as_object().unwrap().iter();
    let set: String = inputs.map(|(name, value)| format!(" --set {name}={}", value.as_str().unwrap())).collect();
    folder.tercet("render lit.wgsl --backend gl3 --size 144x108 --out invented.png").exits(0);
    folder.tercet(&format!("render lit.wgsl --backend gl3 --size 144x108 --out set.png{set}")).exits(0);
    assert!(!folder.picture("set.png").is_flat());
    assert_eq!(folder.picture("invented.png"), folder.picture("set.png"));
}

#[test]
fn the_compilers_warnings_are_printed() {
    let source = "@group(0) @binding(0) var<uniform> count: i32;
        @fragment fn shade() -> @location(0) vec4f {
            var sum = 0.0;
            for (var i = 0; i < count; i++) { sum += 0.2; }
            return vec4f(sum);
        }";
    let folder = Folder::with(&[("sum.wgsl", source)]);
    folder.tercet("render sum.wgsl --backend gles2 --out a.png --size 2x2 --set count=3").exits(0).warns("sum.wgsl:4");
    assert_eq!(folder.picture("a.png").pixel(1, 1), [153; 4]);
}

#[test]
fn a_vec3_keeps_its_third_channel() {
    let source = "@fragment fn shade() -> @location(0) vec3f { return vec3f(0.2, 0.4, 0.6); }";
    let folder = Folder::with(&[("rgb.wgsl", source)]);
    folder.tercet("render rgb.wgsl --backend gl3 --out a.png --size 2x2").exits(0);
    assert_eq!(folder.picture("a.png").pixel(1, 1), [51, 102, 153, 255]);
}

#[test]
fn a_fault_in_the_input_is_named_and_leaves_the_earlier_picture() {
    let stored = "@group(0) @binding(0) var<storage> colors: array<vec4f>;
        @fragment fn shade() -> @location(0) vec4f { return colors[0]; }";
    let files =
        [("lit.wgsl", LIT), ("broken.wgsl", "\nfn ("), ("library.wgsl", "const A = 1;"), ("stored.wgsl", stored)];
    let folder = Folder::with(&files);
    folder.write("a.png", "earlier");
    for (arguments, cause) in [
        ("absent.wgsl", "absent.wgsl"),
        ("broken.wgsl", "broken.wgsl:2"),
        ("library.wgsl", "no entry point"),
        (".", "is a folder"),
        ("stored.wgsl", "storage"),
        ("lit.wgsl --fragment shad", "did you mean `shade`"),
        ("lit.wgsl --set look.tnt=1,1,1", "look.tint"),
        ("lit.wgsl --set look.tint=1,1", "3"),
        ("lit.wgsl --set look.clarity=2", "look.clarity"),
        ("lit.wgsl --size 1000000x1000000", "1000000"),
    ] {
        folder.tercet(&format!("render {arguments} --backend gles2 --out a.png")).exits(1).warns(cause);
        assert_eq!(folder.read("a.png"), "earlier");
    }
}
