use crate::{compile, fails_with, material, showing, wgsl};
use tercet_shader_compiler::{Compiler, Material, Target};

const TWO_SWITCHES: &str = "
//! @switch RAIN Wets it.
//! @switch FOG Dims it.
@vertex fn place() -> @builtin(position) vec4f { return vec4f(); }
@fragment fn show() -> @location(0) vec4f {
    @if(FOG && RAIN) let level = 0.125;
    @elif(FOG) let level = 0.25;
    @else let level = 0.5;
    return vec4f(level);
}";

fn names(material: &Material) -> Vec<&str> {
    material.variants.iter().map(|variant| variant.name.as_str()).collect()
}

#[test]
fn every_combination_is_built_and_equal_outputs_are_stored_once() {
    let made = material(compile(TWO_SWITCHES));
    assert_eq!(names(&made), ["default", "FOG", "RAIN", "FOG+RAIN"]);
    for (variant, level) in [("default", "0.5"), ("FOG", "0.25"), ("RAIN", "0.5"), ("FOG+RAIN", "0.125")] {
        let text = wgsl(&made, variant);
        assert!(text.contains(level) && text.matches("let level").count() == 1, "{text}");
    }
    let stored = [Target::Wgsl, Target::Glsl100, Target::Glsl300, Target::Spirv].map(|of| made.code.sources(of).len());
    assert_eq!(stored, [3, 4, 4, 4]);
}

#[test]
fn exclusions_and_settings_leave_variants_out() {
    let excluding = format!("//! @exclude(RAIN && !FOG){TWO_SWITCHES}");
    assert_eq!(names(&material(compile(&excluding))), ["default", "FOG", "FOG+RAIN"]);
    let raining = Compiler::new().set("RAIN", true);
    assert_eq!(names(&material(raining.compile_str("a.wgsl", &excluding))), ["FOG+RAIN"]);
    fails_with(&raining.set("FOG", false).compile_str("a.wgsl", &excluding), &["excluded"]);
}

#[test]
fn exclusions_can_thin_many_switches_down_to_few_variants() {
    let switches: Vec<_> = ('A'..='N').map(String::from).collect();
    let exclusive = |at: usize| {
        format!(
            "//! @switch {0}\n//! @exclude({0} && (false{1}))\n",
            switches[at],
            switches[..at].iter().map(|earlier| format!(" || {earlier}")).collect::<String>()
        )
    };
    let text = (0..switches.len()).map(exclusive).collect::<String>() + &showing("1.0");
    assert_eq!(names(&material(compile(&text)))[1..], switches);
    assert_eq!(names(&material(Compiler::new().set("H", true).compile_str("a.wgsl", &text))), ["H"]);
}

#[test]
fn a_misspelt_switch_is_an_error_even_where_no_variant_goes() {
    let text = format!("//! @switch FOG\n@if(false) fn idle() {{\n@if(FGO) return;\n}}\n{}", showing("1.0"));
    fails_with(&compile(&text), &["test.wgsl:3", "`FGO` is not declared"]);
}

#[test]
fn a_branch_that_an_override_turns_off_costs_nothing() {
    let text = "
        override DETAIL: bool = true;
        @group(0) @binding(0) var detail: texture_2d<f32>;
        @group(0) @binding(1) var linear: sampler;
        @fragment fn show() -> @location(0) vec4f {
            if DETAIL { return textureSample(detail, linear, vec2f()); }
            return vec4f();
        }";
    let units = |compiler: Compiler| {
        let made = material(compiler.compile_str("a.wgsl", text));
        made.variants[0].entry_points[0].glsl(Target::Glsl300).unwrap().units.len()
    };
    assert_eq!([units(Compiler::new()), units(Compiler::new().set("DETAIL", false))], [1, 0]);
    fails_with(&Compiler::new().set("DETAIL", 2).compile_str("a.wgsl", text), &["a.wgsl:2", "cannot be set to 2"]);
}

#[test]
fn mistakes_in_annotations_are_named_with_their_line() {
    for (annotation, part) in [
        ("@defualt(1)", "did you mean `default`?"),
        ("@default(one)", "cannot be read"),
        ("@default(1, 2)", "has 2 numbers"),
        ("@default(2) @range(0, 1)", "out of range"),
        ("@range(1, 0)", "cannot be read"),
        ("@toggle", "must be a `u32`"),
        ("@color", "must be a `vec3f`"),
        ("@material", "belongs in a `///` comment on a `var<uniform>`"),
        ("@bake @bake", "given twice"),
    ] {
        let text = format!(
            "struct P {{\n/// {annotation}\nx: f32 }}\n/// @material\n@group(0) @binding(0) var<uniform> p: P;\n{}",
            showing("p.x")
        );
        let compiled = compile(&text);
        fails_with(&compiled, &[part]);
        assert!(matches!(compiled.diagnostics[0].line(), Some(2 | 3)), "{annotation}");
    }
}

#[test]
fn tags_of_other_tools_pass_in_a_file_without_ours() {
    let tagged = format!("/// @param none\n/// @returns white\n{}", showing("1.0"));
    material(compile(&tagged));
    material(compile(&format!("@if(true) const A = 1;\n{tagged}")));
    let slip = "/// @materail\n@if(true) @group(0) @binding(0) var<uniform> a: f32;";
    fails_with(&compile(&format!("{slip}\n{}", showing("a"))), &["did you mean `material`?"]);
}

#[test]
fn a_condition_takes_away_just_what_it_stands_on() {
    let text = "//! @switch A
        @if(A) diagnostic(off, derivative_uniformity);
        @fragment fn show(@if(A) @location(0) a: vec2<f32>, @location(1) b: f32) {
            for (@if(A) var i = 0; b > 0;) { break; }
            switch 1 { @if(A) case 1, 2: { _ = a; } default {} }
            loop { if b > 0 { break; } continuing { @if(A) break if a.x > 0; } }
            loop { break; @if(A) continuing { _ = a; } }
            @if(A) if a.x > 0 {} else if a.y > 0 {} else {} @else { _ = b; }
        }";
    let made = material(compile(text));
    let words = wgsl(&made, "default").split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = "//! @switch A @fragment fn show(@location(1) b: f32) { for (; b > 0;) { break; } \
        switch 1 { default {} } loop { if b > 0 { break; } continuing { } } loop { break; } { _ = b; } }";
    assert_eq!(words, expected);
}

#[test]
fn a_condition_holds_nothing_but_switches_and_logic() {
    for condition in ["A(A)", "A()", "(A)(A)", "&&A", "A && && A", "A == A", "A.x", "1", "_", ""] {
        let text = format!("//! @switch A\n//! @exclude({condition})\n{}", showing("1.0"));
        fails_with(&compile(&text), &["a condition may hold only switches", "test.wgsl:2"]);
    }
}
