//! A slot lock keeps each parameter's place, or the command fails.

use crate::folder::Folder;
use serde_json::Value;
use std::fs;

const PAINT: &str = "struct Paint { gloss: f32, tint: vec3f }
/// @material
@group(0) @binding(0) var<uniform> p: Paint;
@fragment fn show() -> @location(0) vec4f { return vec4f(p.tint, p.gloss); }";

/// Without it, `gloss` would be at 12 and `tint` at 0.
const LOCK: &str = r#"version = 1

[materials."paint"]
"p.gloss" = { block = "p", type = "f32", offsets = [4] }
"p.tint" = { block = "p", type = "vec3<f32>", offsets = [16] }
"#;
const KEPT: [u64; 2] = [4, 16];

/// The first offset of each field, of one material after another.
#[track_caller]
fn places(folder: &Folder, arguments: &str) -> Vec<u64> {
    let printed: Value = serde_json::from_str(&folder.run(&format!("slots {arguments} --json"), 0).stdout).unwrap();
    let fields = printed["materials"].as_array().unwrap().iter().flat_map(|of| of["fields"].as_array().unwrap());
    fields.map(|field| field["offsets"][0].as_u64().unwrap()).collect()
}

fn paint(source: &str, lock: &str) -> Folder {
    Folder::new(&[("in/paint.wgsl", source), ("in/slots.lock", lock)])
}

#[test]
fn a_lock_covers_its_folder_however_a_file_is_named() {
    for lock in ["slots.lock", "in/slots.lock", "in/deep/slots.lock"] {
        let folder = Folder::new(&[("in/deep/paint.wgsl", PAINT), (lock, LOCK)]);
        for input in [".", "in", "in/deep", "in/deep/paint.wgsl", "in/../in/deep/paint.wgsl", "in/deep --package in"] {
            assert_eq!(places(&folder, &format!("{input} --locked")), KEPT, "{lock} {input}");
        }
        places(&folder, "in/deep/paint.wgsl --write-lock");
        assert_eq!((folder.list(".").len(), &*folder.read(lock)), (2, LOCK));
    }
}

#[test]
fn a_new_material_is_recorded_in_the_named_folder_and_a_lone_file_in_the_nearest_lock() {
    for (input, lock) in [("in/deep", "in/deep/slots.lock"), ("in/deep/base.wgsl", "in/slots.lock")] {
        let folder = paint(PAINT, LOCK);
        folder.write("in/deep/base.wgsl", PAINT);
        folder.run(&format!("slots {input} --write-lock"), 0);
        assert!(folder.read(lock).contains("\"base\""));
        assert_eq!(places(&folder, "in --locked"), [12, 0, 4, 16]);
    }
}

#[test]
fn two_locks_must_agree_and_none_is_read_above_the_repository() {
    let folder = paint(PAINT, LOCK);
    folder.write("slots.lock", LOCK.replace("[4]", "[8]"));
    folder.run("slots in", 1).says(&["give `paint` different places"]);
    folder.write("in/.git", "");
    assert_eq!(places(&folder, "in"), KEPT);
}

#[test]
fn a_lock_that_cannot_be_kept_is_an_error_and_is_not_written_over() {
    for (right, wrong, said) in [
        ("[materials.", "[material.", "unknown field `material`"),
        ("\"paint\"", "\"piant\"", "no shader for the table `piant`"),
        ("\"paint\"", "\"paint.wgsl\"", "rename the table to `paint`"),
        ("\"p.gloss\"", "\"gloss\"", "`variable.member`"),
        ("[4]", "[20]", "would overlap `p.tint`"),
        ("[4]", "[6]", "not a multiple of 4"),
        ("[4]", "[]", "has no offset"),
        ("[4]", "[-4]", "not a slot lock"),
        ("[4]", "[4, 8]", "no place for a `f32`"),
        ("[4]", "[65536]", "no place for a `f32`"),
        ("[4]", "[4000000000]", "within a uniform"),
        ("[16]", "[20]", "no place for a `vec3<f32>`"),
        ("[16]", "[16, 24, 20]", "no place for a `vec3<f32>`"),
    ] {
        let lock = LOCK.replace(right, wrong);
        let folder = paint(PAINT, &lock);
        folder.run("compile in --out out", 1).says(&[said, "slots.lock"]);
        folder.run("slots in --write-lock", 1);
        assert_eq!(folder.read("in/slots.lock"), lock);
    }
}

#[test]
fn another_spelling_or_name_keeps_the_places() {
    for (right, other) in [
        ("vec3<f32>", "vec3f"),
        ("vec3<f32>", "float3"),
        ("block = \"p\"", "block = \"q\""),
        ("[16]", "[16, 20, 24]"),
        ("p.gloss", "p.shine"),
        ("\"p", "\"old_p"),
    ] {
        let lock = LOCK.replace(right, other).replace("old_paint", "paint");
        assert_eq!(places(&paint(PAINT, &lock), "in"), KEPT, "{other}");
    }
    assert_eq!(places(&paint(PAINT, &LOCK.replace("vec3<f32>", "vec3f")), "in --locked"), KEPT);
}

#[test]
fn a_change_to_the_shader_cannot_push_a_parameter_out() {
    let pinned = PAINT.replace("{ gloss", "{\n/// @pin(0, 1)\nlate: f32, gloss").replace("p.gloss", "p.gloss + p.late");
    paint(&pinned, LOCK).run("slots in", 1).says(&["`p.gloss` cannot stay", "would overlap `p.late`"]);
    let own_pin = PAINT.replace("{ gloss", "{\n/// @pin(0, 2)\ngloss");
    assert_eq!(places(&paint(&own_pin, LOCK), "in"), [8, 16]);

    let block = "struct Object { own: vec4f,\n/// @spare\nfree: vec4f }\n@group(1) @binding(0) var<uniform> o: Object;";
    let borrowing = PAINT.replace("@material", "@material(into = o)") + block;
    paint(&borrowing, LOCK).run("slots in", 1).says(&["`o` has no spare place for a `f32` there"]);
}

#[test]
fn a_renamed_file_is_an_error_but_a_new_or_moved_one_is_not() {
    let folder = paint(PAINT, LOCK);
    folder.write("in/varnish.wgsl", PAINT);
    assert_eq!(places(&folder, "in/varnish.wgsl"), [12, 0]);
    fs::remove_file(folder.path("in/paint.wgsl")).unwrap();
    for line in ["slots in --write-lock", "compile in/varnish.wgsl --out out"] {
        folder.run(line, 1).says(&["table `paint`", "from bytes [4] to [12]", "rename the table to `varnish`"]);
    }
    folder.write("in/slots.lock", format!("{LOCK}[materials.\"varnish\"]"));
    assert_eq!(places(&folder, "in --write-lock"), [12, 0]);
    folder.write("in/moved/paint.wgsl", PAINT);
    assert_eq!(places(&folder, "in/moved/paint.wgsl"), KEPT);
}

#[test]
fn materials_with_one_stem_get_a_table_each() {
    let other = PAINT.replace("gloss", "bump").replace("p.", "q.").replace(" p:", " q:").replace("tint", "hue");
    let folder = Folder::new(&[("in/old/paint.wgsl", PAINT), ("in/slots.lock", LOCK), ("in/paint.wgsl", &other)]);
    // Writing the lock for the newcomer alone must not take the table from the other.
    assert_eq!(places(&folder, "in/paint.wgsl --write-lock"), [12, 0]);
    assert_eq!(places(&folder, "in --write-lock"), [4, 16, 12, 0]);
    let lock = folder.read("in/slots.lock");
    let tables = Vec::from_iter(lock.lines().filter(|line| line.starts_with('[')));
    assert_eq!(tables, [r#"[materials."./paint"]"#, r#"[materials."old/paint"]"#]);
    assert_eq!(places(&folder, "in/old/paint.wgsl --locked"), KEPT);
    assert!(folder.run("slots in --locked", 0).stdout.starts_with("old/paint\n"));
}

#[test]
fn writing_keeps_comments_and_line_ends() {
    let lock = r#"# Saved games hold these bytes.
version = 1 # one

# Since the first release.
[materials.paint] # shiny
# Read by the editor.
"p.gloss" = { block = "p", type = "u32", offsets = [ 0x4 ] } # keep
# Went with the old look.
"p.old" = { block = "p", type = "f32", offsets = [8] }
# The end.
"#;
    let expected = r#"# Saved games hold these bytes.
version = 1 # one

[materials."base"]
"p.gloss" = { block = "p", type = "f32", offsets = [12] }
"p.tint" = { block = "p", type = "vec3<f32>", offsets = [0] }

# Since the first release.
[materials.paint] # shiny
# Read by the editor.
"p.gloss" = { block = "p", type = "f32", offsets = [ 0x4 ] } # keep
"p.tint" = { block = "p", type = "vec3<f32>", offsets = [16] }
# Went with the old look.
# The end.
"#;
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for saved in [str::to_owned, on_windows] {
        let folder = paint(PAINT, &saved(lock));
        folder.write("in/base.wgsl", PAINT);
        folder.run("slots in --write-lock", 0);
        assert_eq!(folder.read("in/slots.lock"), saved(expected));
    }
}

#[test]
fn a_lock_in_any_form_of_toml_can_be_added_to() {
    let gloss = r#"{ block = "p", type = "f32", offsets = [4] }"#;
    for body in [
        format!("materials = {{ paint = {{ \"p.gloss\" = {gloss} }} }}"),
        format!("materials.paint.\"p.gloss\" = {gloss}"),
        format!("[materials]\npaint = {{ \"p.gloss\" = {gloss} }}"),
        "[materials.paint.\"p.gloss\"]\nblock = \"p\"\ntype = \"f32\"\noffsets = [4]".into(),
    ] {
        let folder = paint(PAINT, &format!("version = 1\n{body}"));
        folder.write("in/base.wgsl", PAINT);
        folder.run("slots in --write-lock", 0);
        assert_eq!(places(&folder, "in --locked"), [12, 0, 4, 16], "{body}");
    }
}

#[test]
fn writers_at_one_time_lose_nothing() {
    // A long lock keeps each writer between its reading and its writing for longer.
    let table =
        |index| format!("[materials.z{index:03}]\n\"q.a\" = {{ block = \"q\", type = \"f32\", offsets = [0] }}\n");
    let before = format!("version = 1\n{}", String::from_iter((0..300).map(table)));
    let folder = Folder::new(&[("in/slots.lock", &before)]);
    let names = Vec::from_iter((0..12).map(|index| format!("in/m{index}.wgsl")));
    names.iter().for_each(|name| folder.write(name, PAINT));
    std::thread::scope(|scope| {
        for name in &names {
            let folder = &folder;
            scope.spawn(move || folder.run(&format!("slots {name} --write-lock"), 0));
        }
    });
    let together = folder.read("in/slots.lock");
    folder.write("in/slots.lock", before);
    folder.run("slots in --write-lock", 0);
    assert_eq!(together, folder.read("in/slots.lock"));
    assert_eq!(folder.list("in").len(), names.len() + 1);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_one_to_nowhere_is_an_error() {
    let folder = Folder::new(&[("in/paint.wgsl", PAINT), ("in/base.wgsl", PAINT)]);
    std::os::unix::fs::symlink("../kept/places.toml", folder.path("in/slots.lock")).unwrap();
    folder.run("compile in --out out", 1).says(&["a link to `../kept/places.toml`, where there is no file"]);
    folder.write("kept/places.toml", LOCK);
    assert_eq!(places(&folder, "in --write-lock"), [12, 0, 4, 16]);
    assert!(folder.path("in/slots.lock").is_symlink() && folder.read("kept/places.toml").contains("\"base\""));

    std::os::unix::fs::symlink("in/paint.wgsl", folder.path("paint.wgsl")).unwrap();
    assert_eq!(places(&folder, "paint.wgsl"), KEPT);
}
