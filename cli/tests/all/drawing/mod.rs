//! The commands that draw, run as a user runs them, and the parity library beneath them.

mod faults;
mod half_precision;
mod info;
mod isolation;
mod mutations;
mod parity;
mod render;
mod report;
mod scenes;
mod settings;
mod verdicts;

use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;
use tercet_parity::Picture;

const TERCET: &str = env!("CARGO_BIN_EXE_tercet");
const BACKENDS: [&str; 5] = ["gles2", "gles3", "gl3", "wgpu", "vulkan"];
/// Two backends that share no code generator, for a test that needs no more.
const PAIR: &str = "--backend=gles2,vulkan";
const LIT: &str = include_str!("samples/lit.wgsl");
const RAMP: &str = "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(at.xy / 160.0, 0.3, 1.0);
}";

/// A user's folder of shaders.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn picture(&self, name: &str) -> Picture {
        Picture::load(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would split it.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(TERCET);
        command.args(shlex::split(line).unwrap()).current_dir(&self.0).env_remove("TERCET_BACKEND");
        command
    }

    fn tercet(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().expect("it was not killed"), stdout, stderr }
    }

    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    fn warns(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn cases(&self) -> Vec<Value> {
        self.json()["cases"].as_array().unwrap().clone()
    }
}

/// The text of one member of each object.
fn column<'a>(objects: impl IntoIterator<Item = &'a Value>, member: &str) -> Vec<&'a str> {
    objects.into_iter().map(|object| object[member].as_str().unwrap_or("-")).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
fn assert_mentions(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "`{text}` is not in {value}");
}

/// Leaves the Vulkan loader with no driver, as on a machine that has none.
#[cfg(target_os = "linux")]
fn without_vulkan(command: &mut Command) -> &mut Command {
    command.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json")
}
