//! One backend is given a shader with a fault in it. The inputs that the tool invents must bring that to light.

use super::{LIT, TERCET};
use std::process::Command;
use std::sync::Arc;
use tercet::{BackendKind, Material};
use tercet_parity::shaders::{self, Backend, Check, Job, Painted, Painter, Pairing, Program, Settings, Worker};
use tercet_parity::{Case, Finding, Verdict};
use tercet_shader_compiler::Compiler;

pub fn worker(kind: BackendKind) -> Worker {
    let mut command = Command::new(TERCET);
    command.args(["worker", kind.name(), "--validation"]);
    Worker::new(command)
}

pub fn program(source: &str) -> Program {
    fn compile(text: &str) -> Result<Arc<Material>, String> {
        Compiler::new().compile_str("lit.wgsl", text).into_result().map_err(|error| error.to_string())
    }
    Pairing::new(&compile, None, None).unwrap().programs(&compile(source).unwrap()).unwrap().remove(0)
}

pub fn check(source: &str, backends: &mut [Backend]) -> Case {
    let (programs, settings) = ([program(source)], Settings::default());
    let parameters = shaders::parameters(programs[0].shader.material(), source);
    let check = Check { file: "lit.wgsl", programs: &programs, settings: &settings, parameters, narrowed: false };
    check.run(backends, |_| ()).remove(0)
}

/// Draws its own program, whatever it is asked for.
struct Faulty(Worker, Program);

impl Painter for Faulty {
    fn paint(&mut self, _: &Program, job: &Job) -> Painted {
        self.0.paint(&self.1, job)
    }

    fn adapter(&self) -> String {
        self.0.adapter()
    }
}

fn planted(right: &str, wrong: &str) -> Case {
    assert!(LIT.contains(right));
    let faulty = Faulty(worker(BackendKind::Gles2), program(&LIT.replace(right, wrong)));
    let honest = Backend { kind: BackendKind::Vulkan, painter: Box::new(worker(BackendKind::Vulkan)) };
    check(LIT, &mut [Backend { kind: BackendKind::Gles2, painter: Box::new(faulty) }, honest])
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
    assert_eq!(case.parameters[1].idle_on().collect::<Vec<_>>(), ["gles2"]);
}
