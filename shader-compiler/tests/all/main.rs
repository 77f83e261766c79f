//! The compiler through its public API. What needs a device is tested in the workspace's `tests` package.

mod annotations;
mod build;
mod drivers;
mod files;
mod fuzz;
mod hygiene;
mod imports;
mod libraries;
mod limits;
mod saving;
mod slots;
mod spirv;
mod variants;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tercet_shader_compiler::{Compiled, Compiler, Input, Material};

/// A temporary folder of shaders.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn compile(&self, name: &str) -> Compiled {
        self.compile_with(&Compiler::new(), name)
    }

    fn compile_with(&self, compiler: &Compiler, name: &str) -> Compiled {
        compiler.compile(&Input::new(self.path(name)).package(self.root()))
    }
}

fn compile(text: &str) -> Compiled {
    Compiler::new().compile_str("test.wgsl", text)
}

#[track_caller]
fn material(compiled: Compiled) -> Arc<Material> {
    compiled.into_result().unwrap()
}

/// A fragment entry point, on one line, that returns `value` as a colour.
fn showing(value: &str) -> String {
    format!("@fragment fn show() -> @location(0) vec4f {{ return vec4f({value}); }}\n")
}

/// Checks that the first error displays with each of `parts`.
#[track_caller]
fn fails_with(compiled: &Compiled, parts: &[&str]) {
    let Some(error) = compiled.errors().next() else { panic!("it compiled, and should have said {parts:?}") };
    let text = error.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is missing from:\n{text}"));
}

fn wgsl(material: &Arc<Material>, variant: &str) -> String {
    material.shader(variant).unwrap().wgsl().unwrap().to_owned()
}
