//! One backend is given a shader with a fault in it. The inputs that the tool invents must bring that to light.

use super::{Folder, LIT, TERCET};
use std::process::Command;
use tercet::BackendKind;
use tercet_parity::shaders::{Backend, Bench, File, Job, Painted, Painter, Pairing, Program, Reading, Swept, Worker};
use tercet_parity::{Case, Finding, Verdict};
use tercet_shader_compiler::{Compiler, Input};

pub fn worker(kind: BackendKind) -> Worker {
    let mut command = Command::new(TERCET);
    command.args(["worker", kind.name()]);
    Worker::new(command)
}

pub fn bench(backends: impl IntoIterator<Item = Backend>) -> Bench {
    Bench {
        backends: backends.into_iter().collect(),
        is_named: true,
        referee: Some(Box::new(worker(BackendKind::Wgpu))),
    }
}

pub fn check(source: &str, bench: &mut Bench) -> Case {
    let folder = Folder::with(&[("lit.wgsl", source)]);
    let file = File::compile(Input::new(folder.path("lit.wgsl")), &Compiler::new(), &[]);
    file.check(bench, &Pairing::default(), Swept::Parameters, |_| ()).remove(0)
}

/// Draws its own program, whatever it is asked for.
struct Faulty(Worker, Program);

impl Painter for Faulty {
    fn paint(&mut self, _: &Program, job: &Job, reading: Reading) -> Painted {
        self.0.paint(&self.1, job, reading)
    }

    fn adapter(&self) -> String {
        self.0.adapter()
    }
}

/// The last program of `source`, on a backend that has float targets.
fn faulty(kind: BackendKind, source: &str) -> Backend {
    let material = Compiler::new().compile_str("lit.wgsl", source).into_result().unwrap();
    Backend {
        kind,
        painter: Box::new(Faulty(worker(kind), Pairing::default().programs(&material).unwrap().pop().unwrap())),
    }
}

fn honest(kind: BackendKind) -> Backend {
    Backend { kind, painter: Box::new(worker(kind)) }
}

fn planted_in(source: &str, right: &str, wrong: &str) -> Case {
    assert!(source.contains(right));
    check(source, &mut bench([faulty(BackendKind::Gles3, &source.replace(right, wrong)), honest(BackendKind::Vulkan)]))
}

fn planted(right: &str, wrong: &str) -> Case {
    planted_in(LIT, right, wrong)
}

#[track_caller]
fn assert_caught(case: &Case) {
    let verdicts: Vec<_> = case.runs.iter().map(|run| run.verdict).collect();
    assert_eq!(verdicts, [Verdict::Differ, Verdict::Match], "{case}");
    assert!(case.verdict == Verdict::Differ && !case.passed());
}

#[test]
fn a_change_that_is_no_fault_matches() {
    planted("* look.tint * light", "* (light * look.tint)").assert_match();
}

#[test]
fn a_flipped_picture() {
    let case = planted("Surface(clip,", "Surface(clip * vec4f(1.0, -1.0, 1.0, 1.0),");
    assert_caught(&case);
    assert!(case.runs[0].outputs[0].flip > 0.05, "{case}");
}

#[test]
fn a_flipped_texture() {
    assert_caught(&planted("sampler, in.uv)", "sampler, vec2f(in.uv.x, 1.0 - in.uv.y))"));
}

#[test]
fn a_shift_of_one_pixel() {
    assert_caught(&planted("Surface(clip,", "Surface(clip + vec4f(2.0 * clip.w / frame.resolution.x, 0.0, 0.0, 0.0),"));
}

#[test]
fn srgb_applied_twice() {
    assert_caught(&planted("to_srgb(color)", "to_srgb(to_srgb(color))"));
}

#[test]
fn one_shifted_uniform() {
    assert_caught(&planted("frame.ambient +", "frame.diffuse +"));
}

#[test]
fn a_mesh_uv_used_as_the_screen_uv() {
    assert_caught(&planted("in.position.xy / frame.resolution", "in.uv"));
}

#[test]
fn a_value_hard_coded_on_one_backend_though_the_pictures_match() {
    let case = planted("look.clarity", "0.25");
    assert_caught(&case);
    assert!(case.runs[0].outputs[0].difference.is_match());
    let findings: Vec<_> = case.parameters.iter().map(|sweep| (&*sweep.name, sweep.finding)).collect();
    assert_eq!(findings, [("look.tint", Finding::Acts), ("look.clarity", Finding::Partial)]);
    assert_eq!(case.parameters[1].idle_on().collect::<Vec<_>>(), ["gles3"]);
}

#[test]
fn a_fault_that_every_backend_gets_from_the_compiler_shows_against_the_source() {
    let wrong = LIT.replace("frame.ambient +", "frame.diffuse +");
    let case = check(LIT, &mut bench([BackendKind::Gles3, BackendKind::Vulkan].map(|kind| faulty(kind, &wrong))));
    assert!(case.runs.iter().all(|run| run.verdict == Verdict::Differ), "{case}");
    assert!(
        case.baseline.as_deref() == Some("source") && case.notes[0].starts_with("the source stands alone"),
        "{case}"
    );
}

#[test]
fn a_driver_that_stands_alone_gets_the_blame() {
    let wrong = LIT.replace("frame.ambient +", "frame.diffuse +");
    let mut bench = bench([honest(BackendKind::Gles2), honest(BackendKind::Gl3), faulty(BackendKind::Vulkan, &wrong)]);
    bench.referee = Some(faulty(BackendKind::Wgpu, &wrong).painter);
    let case = check(LIT, &mut bench);
    let verdicts: Vec<_> = case.runs.iter().map(|run| run.verdict).collect();
    assert_eq!(verdicts, [Verdict::Match, Verdict::Match, Verdict::Differ], "{case}");
    assert!(case.to_string().contains("the driver of source and vulkan stands alone"), "{case}");
}

#[test]
fn a_compute_stage_is_compared_by_what_it_writes() {
    let source = "struct Particle { place: vec3f, age: u32 }
        @group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
        @group(0) @binding(1) var picture: texture_storage_2d<rgba16float, write>;
        @compute @workgroup_size(64) fn step(@builtin(global_invocation_id) id: vec3u) {
            particles[id.x].place.y -= 0.25;
            particles[id.x].age += 1u;
            textureStore(picture, vec2u(id.x % 64u, id.x / 64u), vec4f(3.0));
        }";
    let faults = [
        ("-= 0.25", "-= select(0.25, 0.26, id.x == 200u)", "particles (f32)"),
        ("+= 1u", "+= u32(id.x != 77u)", "particles (u32)"),
        ("vec4f(3.0)", "vec4f(2.0)", "picture"),
    ];
    for (right, wrong, output) in faults {
        let backends = [faulty(BackendKind::Vulkan, &source.replace(right, wrong)), honest(BackendKind::Wgpu)];
        let case = check(source, &mut bench(backends));
        assert_caught(&case);
        assert!(case.runs[0].reason.as_ref().unwrap().starts_with(&format!("{output} differs")), "{case}");
    }
}
