//! A tag that is meant as an annotation takes effect or is refused. Other tags, and prose, pass.

use crate::{Folder, compile, fails_with, material, showing};

/// A shader with these comments on the file, a member, a uniform and a function. They start on lines 1, 3, 5 and 7.
fn source([on_file, on_member, on_uniform, on_function]: [&str; 4]) -> String {
    let (variable, function) = ("@group(0) @binding(0) var<uniform> p: P;", showing("p.tint"));
    format!("{on_file}\nstruct P {{\n{on_member}\ntint: vec4f }}\n{on_uniform}\n{variable}\n{on_function}\n{function}")
}

#[track_caller]
fn is_refused(text: &str, line: u32, way_out: &str) {
    let compiled = compile(text);
    assert!(compiled.material.is_none(), "this compiled:\n{text}");
    fails_with(&compiled, &["error[annotation]", &format!("test.wgsl:{line}:"), way_out]);
}

#[test]
fn a_slip_in_the_only_material_is_refused() {
    for slip in
        ["/// @materal", "/// @Material", "/// @materails The look.", "/** @materal */", "/// Its look. @materal"]
    {
        is_refused(&source(["", "", slip, ""]), 5, "did you mean `material`?");
    }
    for slip in [
        "/** @material */",
        "/**@material*/",
        "/*! @material */",
        "/* @material */",
        "// @material",
        "//// @material",
        "/// @ material",
        "/// The look. @material",
        "/// The look @material",
        "/// - @material",
        "/// @group(0) @material",
        "/// Borrowed. @material(into = object)",
    ] {
        is_refused(&source(["", "", slip, ""]), 5, "at the start of a line of a `///` comment on a `var<uniform>`");
    }
    for slip in ["/// @material (into = object)", "/// @material into = object"] {
        is_refused(&source(["", "", slip, ""]), 5, "@material(into = name)");
    }
    is_refused(&source(["", "", "/**\n * The look.\n * @material\n */", ""]), 7, "this kind of comment");
    is_refused(&source(["/// @materal", "", "", ""]), 1, "did you mean `material`?");
}

#[test]
fn a_slip_on_a_member_or_the_file_is_refused_with_or_without_other_annotations() {
    for on_uniform in ["", "/// @material"] {
        for (slip, way_out) in [
            ("/// The gain. @default(0.5)", "has no effect after other text"),
            ("/// The gain @range(0, 1) in decibels", "write `@range(low, high)` at the start"),
            ("/// The tint. @color", "between backticks"),
            ("/// @default(1), @range(0, 1)", "after other text"),
            ("/// @default (0.5)", "@default(number, ...)"),
            ("/// @defualt(0.5)", "did you mean `default`?"),
            ("/// The gain. @rnage(0, 1)", "did you mean `range`?"),
            ("/// @colour", "did you mean `color`?"),
            ("/** @default(0.5) */", "this kind of comment"),
            ("/** @color The tint. */", "this kind of comment"),
            ("/// ```a``` @section(Look)", "after other text"),
        ] {
            is_refused(&source(["", slip, on_uniform, ""]), 3, way_out);
        }
        for slip in ["//! Rings. @switch FOG Adds fog.", "/*! @switch FOG */", "//! @switch A Fog. @exclude(A)"] {
            is_refused(&source([slip, "", on_uniform, ""]), 1, "a `//!` comment");
        }
        is_refused(&source(["//! @swtich FOG", "", on_uniform, ""]), 1, "did you mean `switch`?");
        let beside = source(["", "", on_uniform, ""]).replace("vec4f }", "vec4f, /// The tint. @default(1)\n}");
        is_refused(&beside, 4, "after other text");
    }
}

#[test]
fn a_file_with_annotations_or_an_imported_one_is_held_to_more() {
    for slip in ["// @default(0.5)", "/* @color */", "// The gain. @range(0, 1)", "/// The gain. @default 0.5"] {
        material(compile(&source(["", slip, "", ""])));
        is_refused(&source(["", slip, "/// @material", ""]), 3, "at the start of a line");
    }
    let main = format!("import package::part::p;\n{}", showing("p.a"));
    let part = "struct P {\n// @default(1)\na: f32 }\n@group(0) @binding(0) var<uniform> p: P;";
    fails_with(&Folder::new(&[("main.wgsl", &main), ("part.wgsl", part)]).compile("main.wgsl"), &["part.wgsl:2"]);
}

#[test]
fn a_code_block_hides_annotations_only_if_it_is_closed() {
    let default = |on_member| material(compile(&source(["", on_member, "", ""]))).bindings[0].fields[0].default.clone();
    assert_eq!(default("/// ```\n/// @default(2)\n/// ```"), [0.0; 0]);
    assert_eq!(default("/// ```\n/// @default(2)"), [2.0; 4]);
    is_refused(&source(["", "/// ```", "/// @materal", ""]), 5, "did you mean `material`?");
}

#[test]
fn tags_of_other_projects_pass_anywhere() {
    for text in [
        "@param color The colour.",
        "@brief Scales @color by the light",
        "@returns the @material's tint, or nothing",
        "@author someone@color.org, other@material.example",
        "@default 0.5",
        "@section intro Introduction",
        "@min(0) @max(1)",
        "@include(common)",
        "@space world",
        "@base",
        "@see @material/web",
        "@location(0) is the colour, and @builtin(position) the pixel",
        "Write `@material` or `@default(1)` to use it elsewhere.",
        "größe @größe @",
    ] {
        for comment in ["/// #", "//! #", "// #", "/* # */", "/** # */", "/**\n * #\n */"] {
            let text = source([&comment.replace('#', text); 4].map(String::as_str));
            let compiled = compile(&text);
            assert!(compiled.material.is_some(), "{text}\n{:?}", compiled.diagnostics);
        }
    }
}

#[test]
fn prose_and_code_that_is_commented_out_pass_beside_annotations() {
    for on_member in [
        "/// Unlike a @color it may be negative.",
        "/// Stays within its @range",
        "/// Has no `@default(1)`.",
        "// /// @default(1)\n// gain: f32,",
        "/*\n/// @default(1)\ngain: f32,\n*/",
        "// @material blocks are packed.",
        "/** @param none */",
    ] {
        material(compile(&source(["//! It has no @switch", on_member, "/// @material", ""])));
    }
}
