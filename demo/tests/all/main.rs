//! The demo, as its users run it.

mod command;
mod scenes;
#[cfg(target_os = "linux")]
mod window;

use std::process::{Command, Output};
use tercet_parity::Picture;

/// `tercet-demo` with these arguments, and no display.
fn demo(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tercet-demo"));
    command.args(arguments.split_whitespace());
    for variable in ["DISPLAY", "WAYLAND_DISPLAY", "TERCET_BACKEND"] {
        command.env_remove(variable);
    }
    command
}

/// What it printed. It must have succeeded.
#[track_caller]
fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stdout = String::from_utf8(stdout).unwrap();
    assert!(status.success(), "{command:?}: {status}\n{stdout}{}", String::from_utf8_lossy(&stderr));
    stdout
}

/// The picture that `--out` writes.
#[track_caller]
fn drawn(arguments: &str) -> Picture {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new folder/picture.png");
    printed(demo(arguments).arg("--out").arg(&file));
    Picture::load(file).unwrap()
}
