//! A driver that hangs or crashes fails one case.

use super::{Folder, PAIR, RAMP, column};
use std::time::{Duration, Instant};

/// Mesa ends endless loops, so this is a long one on many pixels. A real GPU would be hung, and reset.
#[test]
fn a_draw_that_does_not_end_times_out_and_the_run_goes_on() {
    let slow = "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
        var v = at;
        for (var i = 0; i < 60000; i++) { v = sin(v * 1.7) + cos(v.yzwx); }
        return v;
    }";
    let files = [("1.wgsl", slow), ("1.parity.toml", "timeout = 0.25\nsize = [2048, 2048]"), ("2.wgsl", RAMP)];
    let started = Instant::now();
    let outcome = Folder::with(&files).tercet(&format!("parity . --json --adapter llvmpipe {PAIR}")).exits(1);
    assert_eq!(column(&outcome.cases(), "verdict"), ["timeout", "match"]);
    assert!(started.elapsed() < Duration::from_secs(300), "the draw was waited for");
}

#[test]
#[cfg(unix)]
fn a_process_that_dies_while_drawing_crashes_one_case_and_is_replaced() {
    use super::faults::{bench, check, worker};
    use tercet::BackendKind::{Gl3, Vulkan};
    use tercet_parity::Verdict;
    use tercet_parity::shaders::{Backend, Worker};

    // The first time, this opens, takes a request, and dies as a driver would. After that it is the real worker.
    let script = r#"[ -e crashed ] && exec "$0" worker gl3
        touch crashed; echo 'noise from a driver'; printf 'tercet-reply\n\241\146Opened\147fragile'
        head -c 1 >/dev/null; ulimit -c 0; kill -SEGV $$"#;
    let folder = Folder::with(&[]);
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, super::TERCET]).current_dir(&folder.0);
    let mut backends = bench([
        Backend { kind: Gl3, painter: Box::new(Worker::new(command)) },
        Backend { kind: Vulkan, painter: Box::new(worker(Vulkan)) },
    ]);
    let case = check(RAMP, &mut backends);
    assert!(case.verdict == Verdict::Crashed && case.to_string().contains("SIGSEGV"), "{case}");
    check(RAMP, &mut backends).assert_match();
}
