//! Files that are saved while the compiler runs, or between its runs in one process.

use crate::{Folder, fails_with, material, showing};
use std::fs;
use tercet_shader_compiler::{LockUpdate, SlotLock};

const UNIFORM: &str = "struct P { a: f32 }\n/// @material\n@group(0) @binding(0) var<uniform> p: P;\n";

fn lock(offset: u32) -> String {
    format!("version = 1\n[materials.main]\n\"p.a\" = {{ block = \"p\", type = \"f32\", offsets = [{offset}] }}")
}

/// The script waits at a FIFO among its outputs, which it reaches once all is compiled.
#[cfg(unix)]
#[test]
fn what_is_saved_during_a_build_is_compiled_by_the_next() {
    use crate::build::run_script;
    let main =
        |value: &str| format!("import paint::tone::TONE;\n{UNIFORM}{}", showing(&format!("p.a, TONE, {value}, 1")));
    let saves = [
        ("shaders/main.wgsl", main("0.25")),
        ("other/tone.wgsl", "const TONE = 0.75;".into()),
        ("shaders/slots.lock", lock(8)),
        ("shaders/new.wgsl", showing("1.0")),
    ];
    for (name, text) in saves {
        let folder = Folder::new(&[("shaders/main.wgsl", &main("0.5")), ("other/tone.wgsl", "const TONE = 0.5;")]);
        // Whether Cargo would run it again whatever the files' times are.
        let run = || {
            let (succeeded, printed) = run_script(&folder, &[("DEP_PAINT_TERCET_WGSL", &folder.path("other"))]);
            assert!(succeeded, "{printed}");
            let mut watched = printed.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed="));
            watched.any(|path| !folder.path(path).exists())
        };
        let fifo = folder.path("out/shaders.rs");
        fs::create_dir(folder.path("out")).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let runs_again = std::thread::scope(|scope| {
            let script = scope.spawn(run);
            let waiting = fs::File::create(&fifo).unwrap();
            folder.write(name, &text);
            drop(waiting);
            script.join().unwrap()
        });
        assert!(runs_again, "{name}");
        let outputs =
            || ["out/shaders.rs", "out/shaders/main.wgsl.bin"].map(|name| fs::read(folder.path(name)).unwrap());
        let stale = outputs();
        assert!(!run() && outputs() != stale, "{name}");
    }
}

#[test]
fn each_compilation_sees_the_lock_and_the_folder_as_they_are() {
    let source = format!("{UNIFORM}{}", showing("p.a"));
    let folder = Folder::new(&[("main.wgsl", &source)]);
    for offset in [4, 8] {
        folder.write("slots.lock", lock(offset));
        assert_eq!(material(folder.compile("main.wgsl")).field("a").unwrap().offsets, [offset]);
    }
    fs::rename(folder.path("main.wgsl"), folder.path("renamed.wgsl")).unwrap();
    fails_with(&folder.compile("renamed.wgsl"), &["no shader for the table `main`"]);
    folder.write("main.wgsl", &source);
    material(folder.compile("renamed.wgsl"));
}

#[test]
fn a_table_that_another_writer_has_changed_is_not_written_over() {
    let folder = Folder::new(&[("main.wgsl", &format!("{UNIFORM}{}", showing("p.a"))), ("slots.lock", &lock(4))]);
    let compiled = folder.compile("main.wgsl");
    let update = &LockUpdate::all(&[&compiled], |_| true).unwrap()[0];
    assert_eq!(update.read_and_apply(), SlotLock::read(folder.path("slots.lock")));
    folder.write("slots.lock", lock(8));
    assert!(update.read_and_apply().unwrap_err().message().contains("was changed while"));
}
