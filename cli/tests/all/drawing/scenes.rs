//! The library, as a project's own tests use it.

use super::{Folder, Outcome};
use std::panic::catch_unwind;
use std::process::Command;
use tercet::BackendKind::{Gl3, Gles2, Gles3, Vulkan, Wgpu};
use tercet::{Device, Format, PassDesc, PipelineDesc, Place, TextureDesc, Values};
use tercet_parity::{Case, Drawn, Finding, Picture, Scene, Tolerance, Verdict, on_every_backend};
use tercet_shader_compiler::Compiler;

const REFERENCE_1: &[u8] = include_bytes!("samples/reference-v1.png");

const BANDS: &str = "struct Look {
    /// @default(0.5) @range(0, 1)
    blue: f32,
    /// @default(0.5) @range(0, 1)
    unused: f32,
}
@group(0) @binding(0) var<uniform> look: Look;
@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u), 0.0, 1.0);
}
@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(floor(at.xy) * vec2f(8.0, 12.0) / 255.0, look.blue * 200.0 / 255.0, 1.0);
}";

fn values() -> Values {
    Values::new(&Compiler::new().compile_str("bands.wgsl", BANDS).into_result().unwrap())
}

fn bands(device: &mut Device, values: &Values) -> Drawn {
    let target = device.create_texture(TextureDesc::new("bands", Format::Rgba8Unorm, 29, 19).target())?;
    let pipeline = PipelineDesc::new(values.material().shaders().next().unwrap()).target(Format::Rgba8Unorm);
    let mut pass = device.pass(PassDesc::new("bands").color(target))?;
    pass.set_pipeline(device.create_pipeline(pipeline)?);
    pass.set_uniform_bytes(Place::Binding { group: 0, binding: 0 }, &values.binding_bytes(0, 0));
    pass.draw(0..3);
    device.submit([pass])?;
    Ok(Picture::read(device, target)?)
}

/// What [`bands`] draws, moved left by `shift`.
pub fn expected(shift: u32) -> Picture {
    Picture::from_fn(29, 19, |x, y| [8 * (x + shift) as u8, 12 * y as u8, 100, 255])
}

/// A scene whose picture is shifted on `gles2` alone.
pub fn shifted(scene: Scene) -> Case {
    scene.backends([Gles2, Gl3]).draw(|device| Ok(expected((device.caps().backend() == Gles2).into())))
}

fn verdicts(case: &Case) -> Vec<Verdict> {
    case.runs.iter().map(|run| run.verdict).collect()
}

#[test]
fn one_closure_matches_the_reference_of_version_1_on_every_backend() {
    let (folder, values) = (Folder::with(&[]), values());
    std::fs::write(folder.path("bands.png"), REFERENCE_1).unwrap();
    let case = Scene::new("bands").reference(folder.path("bands.png")).draw(|device| bands(device, &values));
    assert_eq!((verdicts(&case), case.baseline.as_deref()), (vec![Verdict::Match; 6], Some("reference")));
    assert_eq!(folder.picture("bands.png"), expected(0));
}

#[test]
fn a_difference_panics_with_the_backend_unless_its_own_limits_allow_it() {
    let case = shifted(Scene::new("shifted"));
    let message = catch_unwind(|| case.assert_match()).unwrap_err().downcast::<String>().unwrap();
    assert!(message.contains("gles2: differ") && message.contains("100.00% of pixels"), "{message}");
    let wide = Tolerance::new(2.0, 100.0, "it is shifted");
    shifted(Scene::new("allowed").tolerance_on(Gles2, wide.clone())).assert_match();
    assert!(!shifted(Scene::new("not allowed").tolerance_on(Gl3, wide).excuse(Gles2, "only if absent")).passed());
}

#[test]
fn one_colour_or_one_backend_proves_nothing() {
    let grey = |_: &mut Device| Ok(Picture::from_fn(4, 4, |_, _| [99; 4]));
    let pair = Scene::new("grey").backends([Gles3, Gl3]);
    assert_eq!(pair.draw(grey).verdict, Verdict::Blank);
    pair.flat().draw(grey).assert_match();
    assert_eq!(Scene::new("alone").backends([Gl3]).draw(|_| Ok(expected(0))).verdict, Verdict::Blank);
    assert!(!Scene::new("none").backends([]).draw(grey).passed());
}

#[test]
fn a_refusal_can_be_excused_and_a_panic_cannot() {
    let scene = Scene::new("storage").backends([Gles2, Wgpu, Vulkan]).excuse(Gles2, "no storage");
    let case = scene.draw(|device| {
        device.create_texture(TextureDesc::new("written", Format::Rgba8Unorm, 4, 4).storage())?;
        Ok(expected(0))
    });
    assert!(case.verdict == Verdict::Refused && case.passed(), "{case}");
    let case = scene.draw(|device| if device.caps().backend() == Gles2 { panic!("oops") } else { Ok(expected(0)) });
    assert!(verdicts(&case) == [Verdict::Crashed, Verdict::Match, Verdict::Match] && !case.passed(), "{case}");
}

#[test]
fn a_sweep_finds_the_dead_parameter() {
    let case = Scene::new("bands").backends([Gles2, Gl3]).sweep(&values(), &[], bands);
    let findings: Vec<_> = case.parameters.iter().map(|sweep| (&*sweep.name, sweep.finding)).collect();
    assert_eq!(findings, [("look.blue", Finding::Acts), ("look.unused", Finding::Dead)]);
    assert!(catch_unwind(|| case.assert_match()).is_err());
}

#[test]
fn a_check_that_fails_on_one_backend_names_it() {
    let check = || on_every_backend(|device| if device.caps().backend() == Gl3 { Err("oops".into()) } else { Ok(()) });
    assert_eq!(*catch_unwind(check).unwrap_err().downcast::<String>().unwrap(), "gl3: crashed: oops");
}

#[test]
#[ignore = "`only_the_environment_updates_a_reference` runs it"]
fn a_users_test() {
    let Ok(shifts) = std::env::var("SHIFTS") else { return };
    let mut shifts = shifts.split(',').map(|shift| shift.parse().unwrap());
    let scene = Scene::new("bands").backends([Gles2, Gl3]).reference("pictures/bands.png");
    scene.draw(|_| Ok(expected(shifts.next().unwrap()))).assert_match();
}

#[test]
fn only_the_environment_updates_a_reference() {
    let folder = Folder::with(&[]);
    let test = |shifts: &str, update: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "drawing::scenes::a_users_test", "--ignored", "--nocapture"]).current_dir(&folder.0);
        Outcome::of(command.env("SHIFTS", shifts).env("TERCET_UPDATE", update).env("TERCET_SCENES", "scenes"))
    };
    test("0,0", "").exits(101).warns("TERCET_UPDATE=1 writes it");
    test("0,0", "1").exits(0);
    test("1,1", "0").exits(101).warns("differs from reference");
    test("1,2", "1").exits(101).warns("do not agree");
    assert_eq!(folder.picture("pictures/bands.png"), expected(0));
    test("1,1", "1").exits(0);
    assert_eq!(folder.picture("pictures/bands.png"), expected(1));
    assert_eq!(tercet_parity::Report::load(folder.path("scenes")).unwrap().summary(), "1 case: 1 match");
}

#[test]
fn a_saved_case_of_version_1_opens_and_a_later_one_is_refused() {
    let sample = include_str!("samples/scene-v1.case.json");
    let folder = Folder::with(&[("1.json", sample), ("2.json", &sample.replace("\"version\":1", "\"version\":2"))]);
    let case = Case::load(folder.path("1.json")).unwrap();
    assert_eq!((case.verdict, case.picture(Gles2)), (Verdict::Differ, Some(&expected(1))));
    assert!(Case::load(folder.path("2.json")).unwrap_err().to_string().contains("version 2"));
}

fn floats(device: &mut Device, red: f32) -> Drawn {
    let target = device.create_texture(TextureDesc::new("light", Format::Rgba16Float, 8, 8).target())?;
    let texel = [red, 0.5, 0.25, 1.0].map(|value| half::f16::from_f32(value).to_le_bytes());
    device.write_texture(target, &texel.as_flattened().repeat(64))?;
    Ok(Picture::read(device, target)?)
}

#[test]
fn a_float_target_is_compared_and_saved_at_full_range_and_precision() {
    let scene = Scene::new("light").backends([Gles2, Gl3]).flat();
    let draw = |right, wrong| {
        scene.draw(|device| floats(device, if device.caps().backend() == Gles2 { wrong } else { right }))
    };
    draw(50.0, 50.02).assert_match();
    for (right, wrong) in [(50.0, 2.0), (0.0, -1.0), (0.0, 0.001)] {
        assert_eq!(verdicts(&draw(right, wrong)), [Verdict::Differ, Verdict::Match], "{right} and {wrong}");
    }
    let (case, folder) = (draw(50.0, -2.0), Folder::with(&[]));
    let loaded = Case::load(case.save(folder.path("")).unwrap()).unwrap();
    assert_eq!(loaded.picture(Gles2).unwrap().texels().unwrap().at(7, 7), [-2.0, 0.5, 0.25, 1.0]);
}
