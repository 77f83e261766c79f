//! `Build` as Cargo runs it: in a process of its own, judged by its output and exit status.

use crate::{Folder, showing};
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use tercet_shader_compiler::Build;

const IS_SCRIPT: &str = "TERCET_TEST_AS_BUILD_SCRIPT";

#[test]
#[ignore = "the other tests run this as their build script"]
fn script() {
    if std::env::var_os(IS_SCRIPT).is_some() {
        Build::new("shaders").run();
    }
}

/// Whether it succeeded, and all that it printed.
pub fn run_script(folder: &Folder, variables: &[(&str, &std::path::Path)]) -> (bool, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["build::script", "--exact", "--ignored", "--nocapture"]).current_dir(folder.root());
    command.env(IS_SCRIPT, "1").env("OUT_DIR", folder.path("out")).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn outputs(folder: &Folder) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(folder.path("out/shaders")).unwrap().map(|entry| entry.unwrap().path());
    files
        .chain([folder.path("out/shaders.rs")])
        .map(|path| (path.display().to_string(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn a_mistake_fails_the_build_with_file_line_and_excerpt() {
    let folder = Folder::new(&[
        ("shaders/lit.wgsl", &format!("import package::light::sun;\n{}", showing("sun()"))),
        ("shaders/light.wgsl", "fn sun() -> f32 {\n    return brightnes * 2.0;\n}"),
    ]);
    let (succeeded, printed) = run_script(&folder, &[]);
    assert!(!succeeded && !folder.path("out/shaders.rs").exists());
    assert_eq!(printed.matches("light.wgsl:2:12").count(), 1, "{printed}");
    assert!(printed.contains("2 |     return brightnes * 2.0;\n  |            ^^^^^^^^^"), "{printed}");
}

#[test]
fn cargo_hears_of_sources_warnings_and_exports_and_output_follows_only_the_shaders() {
    let uniform = "struct P { idle: f32, b: f32 }\n/// @material\n@group(0) @binding(0) var<uniform> p: P;";
    let folder = Folder::new(&[
        ("shaders/lit.wgsl", &format!("import paint::tone::TONE;\n{uniform}\n{}", showing("TONE * p.b"))),
        ("other/tone.wgsl", "const TONE = 0.5;"),
    ]);
    let other = folder.path("other");
    let variables = [("DEP_PAINT_TERCET_WGSL", &*other), ("CARGO_MANIFEST_LINKS", "mine".as_ref())];
    let run = || {
        let (succeeded, printed) = run_script(&folder, &variables);
        assert!(succeeded, "{printed}");
        let import = format!("cargo::rerun-if-changed={}\n", other.join("tone.wgsl").display());
        for part in [
            "cargo::rerun-if-changed=shaders\n",
            &import,
            "cargo::warning=[unused-parameter]",
            "cargo::metadata=TERCET_WGSL=",
        ] {
            assert!(printed.contains(part), "`{part}` is missing from:\n{printed}");
        }
        outputs(&folder)
    };
    let first = run();
    fs::remove_dir_all(folder.path("out")).unwrap();
    assert!(run() == first, "two builds of one source differ");

    folder.write("shaders/mod.rs", "");
    folder.write("out/shaders.rs", "untouched");
    run();
    assert_eq!(fs::read(folder.path("out/shaders.rs")).unwrap(), b"untouched");

    folder.write("other/tone.wgsl", "const TONE = 0.25;");
    let changed = run();
    assert!(changed != first && changed.values().all(|bytes| bytes != b"untouched"));
}

#[test]
fn a_setting_that_nothing_has_and_a_folder_that_cannot_be_written_are_errors() {
    let folder =
        Folder::new(&[("shaders/a.wgsl", &format!("override STEPS = 1.0;\n{}", showing("STEPS"))), ("file", "")]);
    let build = Build::new(folder.path("shaders"));
    let said = build.clone().set("STEP", 2).write_to(folder.path("out")).diagnostics[0].to_string();
    assert!(said.contains("did you mean `STEPS`?"), "{said}");
    let said = build.write_to(folder.path("file")).diagnostics[0].to_string();
    assert!(said.contains("cannot write") && said.contains("a.reflection"), "{said}");
}
