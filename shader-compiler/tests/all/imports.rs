use crate::{Folder, fails_with, material, showing, wgsl};
use tercet_shader_compiler::Compiler;

#[test]
fn only_what_is_needed_is_linked_and_as_it_was_written() {
    let folder = Folder::new(&[
        ("main.wgsl", &format!("import package::light::{{sun::shade, sky}};\n{}", showing("shade(1.0) + sky::BLUE"))),
        (
            "light/sun.wesl",
            "import super::sky::BLUE;\nfn shade(a: f32) -> f32 { return 0x1.8p1 - -a + BLUE; }\nfn idle() {}",
        ),
        ("light/sky.wgsl", "const BLUE = 0.5;"),
    ]);
    let compiled = folder.compile("main.wgsl");
    assert_eq!(compiled.files, ["main.wgsl", "light/sun.wesl", "light/sky.wgsl"].map(|name| folder.path(name)));
    let text = wgsl(&material(compiled), "default");
    assert!(text.contains("0x1.8p1 - -a + BLUE") && !text.contains("idle"), "{text}");
}

#[test]
fn namesakes_in_different_files_stay_apart() {
    let show =
        "@fragment fn show() -> @location(0) vec4f { let gain = 4.0; return vec4f(value(), theirs(), a::gain, gain); }";
    let folder = Folder::new(&[
        (
            "main.wgsl",
            &format!(
                "import package::a;\nimport package::b::value as theirs;\nfn value() -> f32 {{ return 1.0; }}\n{show}"
            ),
        ),
        ("a.wgsl", "const gain = 3.0;"),
        ("b.wgsl", "fn sin(x: f32) -> f32 { return x; }\nfn value() -> f32 { return sin(2.0); }"),
    ]);
    let text = wgsl(&material(folder.compile("main.wgsl")), "default");
    assert!(text.contains("let gain_2 = 4.0; return vec4f(value(), theirs(), gain, gain_2)"), "{text}");
}

#[test]
fn imported_entry_points_and_overrides_keep_their_names() {
    let library = format!("override LEVEL: f32 = 1.0;\n{}", showing("LEVEL"));
    let folder = Folder::new(&[("main.wgsl", "import package::common::show;"), ("common.wgsl", &library)]);
    let made = material(folder.compile_with(&Compiler::new().set("LEVEL", 0.25), "main.wgsl"));
    assert_eq!((&*made.variants[0].entry_points[0].name, &made.overrides[..]), ("show", &["LEVEL".to_owned()][..]));
    assert!(wgsl(&made, "default").contains("const LEVEL: f32 = 0.25;"));
}

#[test]
fn another_package_resolves_its_own_imports_in_itself() {
    let other =
        Folder::new(&[("tone.wgsl", "import package::base::K;\nconst TONE = K;"), ("base.wgsl", "const K = 0.75;")]);
    let folder = Folder::new(&[
        ("main.wgsl", &format!("import paint::tone::TONE;\n{}", showing("TONE"))),
        ("base.wgsl", "const K = 0.5;"),
    ]);
    let made = material(folder.compile_with(&Compiler::new().dependency("paint", other.root()), "main.wgsl"));
    assert!(wgsl(&made, "default").contains("K = 0.75"));
    fails_with(&folder.compile("main.wgsl"), &["there is no package named `paint`", "main.wgsl:1"]);
}

#[test]
fn every_stage_blames_the_imported_file_and_line() {
    let main = format!("//! @switch FOG\nimport package::part::value;\n{}", showing("value()"));
    for (body, parts) in [
        ("return 1.0 +;", &["part.wgsl:4", "return 1.0 +;"][..]),
        ("@if(FOG) let a = missing; return 1.0;", &["part.wgsl:4:22", "`missing`", "variant FOG"]),
        ("let a = 1u; return a;", &["part.wgsl:4", "return a;"]),
        ("return f32(arrayLength(&data));", &["part.wgsl:", "storage", "target glsl100"]),
    ] {
        let part = format!(
            "// größe\n@group(0) @binding(0) var<storage> data: array<f32>;\nfn value() -> f32 {{\n    {body}\n}}"
        );
        let folder = Folder::new(&[("main.wgsl", &main), ("part.wgsl", &part)]);
        let compiler = Compiler::new().targets([tercet_shader_compiler::Target::Glsl100]);
        fails_with(&folder.compile_with(&compiler, "main.wgsl"), parts);
    }
}

#[test]
fn imports_that_lead_nowhere_say_why() {
    for (import, parts) in [
        ("package::nosie::fbm", &["cannot find `package::nosie`", "did you mean `noise`?"][..]),
        ("package::noise::fmb", &["declares no `fmb`", "main.wgsl:1"]),
        ("super::super::noise::fbm", &["leaves the package"]),
        ("package::egg::egg", &["import cycle", "egg.wgsl` imports `", "hen.wgsl` imports `"]),
    ] {
        let folder = Folder::new(&[
            ("main.wgsl", &format!("import {import};\n{}", showing("1.0"))),
            ("noise.wgsl", "fn fbm() {}"),
            ("egg.wgsl", "import package::hen::hen;\nfn egg() { hen(); }"),
            ("hen.wgsl", "import package::egg::egg;\nfn hen() { egg(); }"),
        ]);
        fails_with(&folder.compile("main.wgsl"), parts);
    }
}

#[test]
fn switches_decide_what_a_name_means_and_may_empty_what_is_not_needed() {
    let library = "struct Extra { @if(FOG) depth: f32 }\nconst level = 0x1p-3f;
        fn value() -> f32 { @if(FOG) let level = Extra().depth; return level; }";
    let main = format!("//! @switch FOG\nimport package::part::value;\n{}", showing("value()"));
    let made = material(Folder::new(&[("main.wgsl", &main), ("part.wgsl", library)]).compile("main.wgsl"));
    let (clear, foggy) = (wgsl(&made, "default"), wgsl(&made, "FOG"));
    assert!(clear.contains("const level = 0x1p-3f;") && !clear.contains("Extra"), "{clear}");
    assert!(foggy.contains("struct Extra { depth: f32 }") && !foggy.contains("const level"), "{foggy}");
}
