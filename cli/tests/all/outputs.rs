//! What the commands may replace or remove, and what they must leave.

use crate::folder::Folder;
use serde_json::Value;
use std::fs;

const RED: &str = "@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }\n";
const BLUE: &str = "@fragment fn blue() -> @location(0) vec4f { return vec4f(0, 0, 1, 1); }\n";
const LIBRARY: &str = "const ONE = 1.0;\n";
const FOREIGN: &str = r#"{ "version": 1, "name": "red", "variants": [] }"#;

#[test]
fn files_that_we_did_not_write_stay() {
    let folder = Folder::new(&[("in/red.wgsl", RED), ("in/tone.wgsl", LIBRARY)]);
    folder.run("compile in --out out --asset", 0);
    let mine = ["red/default/mine.glsl100.frag", "red/default/red.spv", "red/lib/mine.spv", "red/lib/module.wgsl"];
    mine.iter().for_each(|name| folder.write(&format!("out/{name}"), "mine"));
    folder.write("out/tone/reflection.json", FOREIGN);
    folder.run("compile in --out out --target glsl300", 0);
    folder.write("out/red/material.tercet", "mine");
    folder.write("in/red.wgsl", "fn");
    folder.run("compile in --out out", 1);
    assert_eq!(folder.list("out"), [&mine[..], &["red/material.tercet", "tone/reflection.json"]].concat());
}

#[test]
fn another_file_where_an_output_belongs_is_an_error() {
    for name in ["out/red/reflection.json", "out/red/default/module.wgsl"] {
        let folder = Folder::new(&[("red.wgsl", RED), (name, FOREIGN)]);
        folder.run("compile red.wgsl --out out", 1).says(&["is not a file that Tercet wrote", "--out"]);
        assert_eq!((folder.list("out").len(), &*folder.read(name)), (1, FOREIGN));
    }
}

#[test]
fn a_reflection_without_a_list_of_files_still_tells_which_are_stale() {
    let folder = Folder::new(&[("paint.wgsl", RED), ("out/paint/reflection.json", include_str!("reflection-v1.json"))]);
    // It was built for `spirv` alone.
    for name in ["place.spv", "show.spv", "mine.spv", "module.wgsl", "show.glsl100.frag"] {
        folder.write(&format!("out/paint/FOG/{name}"), "old");
    }
    folder.run("compile paint.wgsl --out other --asset", 0);
    fs::copy(folder.path("other/paint/material.tercet"), folder.path("out/paint/material.tercet")).unwrap();
    folder.run("compile paint.wgsl --out out --target spirv", 0);
    let left = ["FOG/mine.spv", "FOG/module.wgsl", "FOG/show.glsl100.frag", "default/red.spv", "reflection.json"];
    assert_eq!(folder.list("out/paint"), left);
}

#[test]
fn our_own_output_is_no_source() {
    for (input, out) in [(".", "out"), (".", "."), ("red", ".")] {
        let folder = Folder::new(&[("red/red.wgsl", RED), ("red/own/module.wgsl", BLUE)]);
        folder.run(&format!("compile {input} --out {out}"), 0);
        let first = folder.list(".");
        folder.run(&format!("compile {input} --out {out}"), 0);
        assert_eq!(folder.list("."), first);
        let listed: Value = serde_json::from_str(&folder.run("slots . --json", 0).stdout).unwrap();
        assert_eq!(listed["materials"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn no_output_goes_over_a_source() {
    let main = format!("import package::tone::ONE;\n{RED}");
    let folder = Folder::new(&[("a.wgsl", &main), ("tone.wgsl", LIBRARY), ("b.wgsl", BLUE), ("sub/note", "")]);
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut outputs = vec!["a.wgsl", "./sub/../a.wgsl", "tone.wgsl", "b.wgsl"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("tone.wgsl", folder.path("soft.png")).unwrap();
        fs::hard_link(folder.path("a.wgsl"), folder.path("hard.png")).unwrap();
        outputs.extend(["soft.png", "hard.png"]);
    }
    for out in outputs {
        folder.run(&format!("render a.wgsl --backend gles2 --out {out}"), 1).says(&["would overwrite"]);
    }
    assert_eq!(["a.wgsl", "tone.wgsl", "b.wgsl"].map(|name| folder.read(name)), [&main, LIBRARY, BLUE]);

    folder.write("module/default/module.wgsl", RED);
    folder.run("compile module/default/module.wgsl --out .", 1).says(&["would overwrite the source"]);
}

#[test]
fn runs_into_one_folder_all_succeed_and_leave_the_output_of_one() {
    let folder = Folder::new(&[("red.wgsl", &format!("//! @switch A\n//! @switch B\n//! @switch C\n{RED}"))]);
    for _ in 0..4 {
        std::thread::scope(|scope| {
            for flags in ["--target spirv", "--target wgsl", "--target spirv --set A=1", "--target wgsl --set B=0"] {
                let folder = &folder;
                scope.spawn(move || folder.run(&format!("compile . --out out {flags}"), 0));
            }
        });
        let reflection: Value = serde_json::from_str(&folder.read("out/red/reflection.json")).unwrap();
        let listed = reflection["files"].as_object().unwrap().keys().map(String::as_str).chain(["reflection.json"]);
        assert_eq!(folder.list("out/red"), Vec::from_iter(listed));
    }
}

#[test]
fn a_name_that_is_too_long_for_a_file_is_shortened_and_no_other() {
    let [a, b, entry] = [("A", 255), ("B", 200), ("e", 251)].map(|(letter, length)| letter.repeat(length));
    let source = format!("//! @switch {a}\n//! @switch {b}\n//! @switch C\n{}", RED.replace("red", &entry));
    let folder = Folder::new(&[("long.wgsl", &source)]);
    folder.run("compile long.wgsl --out out", 0);
    let reflection: Value = serde_json::from_str(&folder.read("out/long/reflection.json")).unwrap();
    for variant in reflection["variants"].as_array().unwrap() {
        let [name, own] = ["name", "folder"].map(|key| variant[key].as_str().unwrap());
        assert_eq!(name == own, name.len() <= 255);
        assert!(folder.path(&format!("out/long/{own}/{entry}.spv")).exists());
    }
    assert_eq!(folder.list("out").len(), 8 * 5 + 1);
    folder.write("long.wgsl", RED);
    folder.run("compile long.wgsl --out out --target spirv", 0);
    assert_eq!(folder.list("out/long"), ["default/red.spv", "reflection.json"]);
}

#[test]
fn materials_with_one_stem_go_under_their_folders() {
    let folder = Folder::new(&[("in/cave/rock.wgsl", RED), ("in/lib/rock.wgsl", LIBRARY)]);
    let compile = |inputs: &str, status| {
        folder.run(&format!("compile {inputs} --out out --target spirv"), status);
        Vec::from_iter(folder.list("out").into_iter().filter(|name| name.ends_with(".spv")))
    };
    assert_eq!(compile("in", 0), ["rock/default/red.spv"]);
    folder.write("in/shore/rock.wgsl", BLUE);
    for inputs in ["in", "in/cave in/shore", "in/shore/rock.wgsl ./in/cave/rock.wgsl"] {
        assert_eq!(compile(inputs, 0), ["cave/rock/default/red.spv", "shore/rock/default/blue.spv"]);
    }
    folder.write("in/shore/rock.wgsl", "fn");
    assert_eq!(compile("in", 1), ["cave/rock/default/red.spv"]);
    fs::remove_file(folder.path("in/shore/rock.wgsl")).unwrap();
    assert_eq!(compile("in", 0), ["rock/default/red.spv"]);
    assert!(!folder.path("out/cave").exists());
}

#[test]
fn the_package_can_be_named_in_any_spelling() {
    let main = format!("import package::tone::ONE;\nimport super::super::tone::ONE as TOO;\n{RED}");
    let folder = Folder::new(&[("in/deep/a.wgsl", &main), ("in/tone.wgsl", LIBRARY)]);
    folder.run("slots in/deep/a.wgsl", 1);
    for package in ["in", "./in/", "in/deep/..", &shlex::try_quote(folder.path("in").to_str().unwrap()).unwrap()] {
        folder.run(&format!("slots in/deep/a.wgsl --package {package}"), 0);
        folder.run(&format!("compile in/deep --out out --package {package}"), 0);
    }
}

#[cfg(unix)]
mod special_files {
    use super::*;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::process::Command;

    #[test]
    fn links_and_modes_stay_and_get_the_new_output() {
        let folder = Folder::new(&[("red.wgsl", RED)]);
        folder.run("compile red.wgsl --out out", 0);
        let output = |name: &str| folder.path(&format!("out/red/default/{name}"));
        fs::remove_file(output("module.wgsl")).unwrap();
        symlink("../../../chain", output("module.wgsl")).unwrap();
        symlink("elsewhere/new.txt", folder.path("chain")).unwrap();
        fs::hard_link(output("red.glsl300.frag"), folder.path("hard")).unwrap();
        fs::set_permissions(output("red.spv"), fs::Permissions::from_mode(0o604)).unwrap();

        folder.write("red.wgsl", RED.replace("1, 0, 0", "0.625, 0, 0"));
        folder.run("compile red.wgsl --out out", 0);
        assert!(folder.read("elsewhere/new.txt").contains("0.625") && folder.read("hard").contains("0.625"));
        assert_eq!(output("red.spv").metadata().unwrap().permissions().mode() & 0o777, 0o604);
        folder.run("compile red.wgsl --out out --target spirv", 0);
        assert!(output("module.wgsl").is_symlink() && folder.path("chain").is_symlink());
    }

    #[test]
    fn a_fifo_is_written_to() {
        let folder = Folder::new(&[("red.wgsl", RED)]);
        folder.run("compile red.wgsl --out out", 0);
        let fifo = folder.path("out/red/reflection.json");
        fs::remove_file(&fifo).unwrap();
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let reader = std::thread::spawn(move || fs::read_to_string(fifo).unwrap());
        folder.write("red.wgsl", format!("{RED}{BLUE}"));
        folder.run("compile red.wgsl --out out", 0);
        assert!(folder.path("out/red/reflection.json").metadata().unwrap().file_type().is_fifo());
        assert!(reader.join().unwrap().contains("\"blue\""));
    }

    #[test]
    fn standard_output_is_added_to_even_if_it_is_a_file() {
        let folder = Folder::new(&[("red.wgsl", RED), ("log", "before\n")]);
        fs::create_dir_all(folder.path("out/red/default")).unwrap();
        symlink("/dev/stdout", folder.path("out/red/default/module.wgsl")).unwrap();
        assert_eq!(folder.run("compile red.wgsl --out out", 0).stdout, RED);
        let log = fs::File::options().append(true).open(folder.path("log")).unwrap();
        assert!(folder.command("compile red.wgsl --out out").stdout(log).status().unwrap().success());
        assert_eq!(folder.read("log"), format!("before\n{RED}"));
    }
}
