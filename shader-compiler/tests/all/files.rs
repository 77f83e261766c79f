//! Source files as people save them.

use crate::{Folder, fails_with, material, showing};
use tercet_shader_compiler::{Compiler, Input};

const MAIN: &str = "//! Größe, 色.\n//! @switch FOG Dims it.\nimport package::tone::größe;
struct P {\n    /// Höhe.\n    /// @default(0.5) @section(Größen)\n    höhe: f32,\n}
/// @material\n@group(0) @binding(0) var<uniform> p: P;
@fragment fn show() -> @location(0) vec4f {\n    @if(FOG) return vec4f();\n    @else return vec4f(p.höhe * größe);\n}\n";
const TONE: &str = "// 色\nconst größe = 2.0;\n";

#[test]
fn how_a_file_was_saved_changes_no_output() {
    let clean = material(Folder::new(&[("main.wgsl", MAIN), ("tone.wgsl", TONE)]).compile("main.wgsl"));
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::new(&[("my shaders é/main.WGSL", &saved(MAIN)), ("my shaders é/tone.Wesl", &saved(TONE))]);
    let inputs = Input::find(folder.path("my shaders é")).unwrap();
    assert_eq!(inputs.len(), 2);
    assert!(material(Compiler::new().compile(&inputs[0])) == clean);
}

#[test]
fn a_file_that_is_not_a_shader_is_named_with_the_cause() {
    let utf16: Vec<u8> = showing("1.0").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (contents, cause) in
        [(&b"// h\xf6he"[..], "not UTF-8"), (&utf16, "not UTF-8"), (b"", "is empty"), (b"\xef\xbb\xbf\r\n", "is empty")]
    {
        let folder = Folder::new(&[("main.wgsl", "import package::odd::value;")]);
        folder.write("odd.wgsl", contents);
        fails_with(&folder.compile("odd.wgsl"), &["odd.wgsl", cause]);
        fails_with(&folder.compile("main.wgsl"), &["odd.wgsl", cause]);
    }
    fails_with(&Folder::new(&[]).compile("absent.wgsl"), &["cannot read", "absent.wgsl"]);
}

#[test]
fn two_materials_with_one_stem_and_folder_are_both_refused() {
    let text = showing("1.0");
    let folder = Folder::new(&[
        ("a/Rock.wesl", &text),
        ("a/rock.wgsl", &text),
        ("c/rock.wgsl", "const A = 1;"),
        ("sand.wgsl", &text),
    ]);
    let results = Compiler::new().compile_all(&Input::find(folder.root()).unwrap());
    results[..2]
        .iter()
        .for_each(|compiled| fails_with(compiled, &["Rock.wesl` and `", "rock.wgsl` have the same stem"]));
    assert_eq!(Vec::from_iter(results.iter().map(|compiled| compiled.material.is_some())), [false, false, false, true]);
}

#[test]
fn an_entry_point_is_blamed_at_its_line_even_if_only_naga_can_read_it() {
    let text = "\n@fragment @early_depth_test(force) fn early() {}";
    fails_with(&crate::compile(text), &["EARLY_DEPTH_TEST", "test.wgsl:2"]);
}
