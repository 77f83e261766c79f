//! A temporary folder in which to run `tercet`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files at any depth in a folder, sorted, with `/` between the parts of their paths.
    pub fn list(&self, name: &str) -> Vec<String> {
        let mut found = Vec::new();
        for entry in fs::read_dir(self.path(name)).into_iter().flatten().map(Result::unwrap) {
            let own = entry.file_name().into_string().unwrap();
            match entry.path().is_dir() {
                true => found.extend(self.list(&format!("{name}/{own}")).iter().map(|inner| format!("{own}/{inner}"))),
                false => found.push(own),
            }
        }
        found.sort();
        found
    }

    /// `tercet` with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tercet"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs `tercet` with the words of `line`, and checks its exit status.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let outcome = Outcome { status: output.status.code(), stdout, stderr };
        assert_eq!(outcome.status, Some(status), "{line}\n{}", outcome.stderr);
        outcome
    }
}

impl Outcome {
    /// Checks that the diagnostics have each of `parts`.
    #[track_caller]
    pub fn says(&self, parts: &[&str]) {
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "`{part}` is not in:\n{}", self.stderr));
    }
}
