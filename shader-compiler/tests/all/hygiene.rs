//! What a shader calls its own things changes nothing but those names.
//!
//! One material needs every step of the compiler. Each of its names in turn becomes each name that a step writes or
//! makes up. SPIR-V holds no names, so it must stay the same to the byte; and the WGSL is what it was made from.

use crate::{Folder, fails_with, material, showing};
use rayon::prelude::*;
use std::sync::Arc;
use tercet_shader_compiler::{Compiler, Material, Target};

/// It uses none of the names in `HOSTILE`, so that any of its own can take one.
const MAIN: &str = "
import package::part::fetch;
alias Tint = vec4f;
struct Inner { v: vec4f }
struct Object { kept: vec2f,\n/// @spare\nfirst: vec2f, other: vec2f,\n/// @spare\nsecond: vec2f }
@group(0) @binding(0) var<uniform> object: Object;
struct Paint {\n/// @default(1)\nspread: vec4f, idle: Inner }
/// @material(into = object)
@group(1) @binding(0) var<uniform> paint: Paint;
@group(2) @binding(1) var stored: texture_storage_2d<r32float, read>;
override gain = 2.0;
const ZERO = vec2f();
var<private> state: Inner;
fn bump(pointer: ptr<private, vec4f>) -> Tint { loop { return *pointer; } }
@fragment fn show(@location(0) @interpolate(flat, first) given: vec2u) -> @location(0) vec4f {
    let value = given;
    let none = 0u;
    let all_of_it = &paint;
    let texel = fetch(value << value) + textureLoad(stored, value / none);
    return texel * gain + paint.spread + (*all_of_it).spread + bump(&state.v) + Tint(ZERO, object.kept);
}";
const PART: &str = "@group(2) @binding(0) var picture: texture_depth_2d_array;
fn fetch(where_at: vec2u) -> vec4f { return helper(where_at); }
fn helper(corner: vec2u) -> vec4f { return vec4f(textureLoad(picture, corner, 1, 0)); }";

const OWN: [&str; 12] =
    ["Tint", "Inner", "object", "paint", "gain", "state", "bump", "given", "value", "picture", "helper", "corner"];
const HOSTILE: [&str; 16] = [
    "max",
    "clamp",
    "f32",
    "i32",
    "vec2",
    "vec4",
    "textureDimensions",
    "textureNumLayers",
    "tercet_load",
    "bump_on_part",
    "ObjectSlots",
    "whole_paint",
    "copy",
    "result",
    "held",
    "t",
];

fn renamed(text: &str, old: &str, new: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let rename = |piece: &str| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_in_word(c)).len());
        [if word == old { new } else { word }, rest].concat()
    };
    text.split_inclusive(|c| !is_in_word(c)).map(rename).collect()
}

fn with_name(old: &str, new: &str) -> Arc<Material> {
    let folder = Folder::new(&[("main.wgsl", &renamed(MAIN, old, new)), ("part.wgsl", &renamed(PART, old, new))]);
    let compiled = folder.compile_with(&Compiler::new().targets([Target::Spirv]), "main.wgsl");
    compiled.into_result().unwrap_or_else(|error| panic!("`{old}` as `{new}`: {error}"))
}

fn spirv(material: &Arc<Material>) -> Vec<u8> {
    let shader = material.shader("default").unwrap();
    shader.code(&shader.variant().entry_points[0], Target::Spirv).unwrap().to_vec()
}

fn reflected_names(material: &Material) -> String {
    let bindings = material.bindings.iter().map(|binding| &binding.name);
    let inputs = material.variants[0].entry_points[0].inputs.iter().map(|input| &input.name);
    bindings.chain(inputs).chain(&material.overrides).map(|name| format!("{name} ")).collect()
}

#[test]
fn any_declaration_may_have_any_name() {
    let usual = with_name("show", "show");
    OWN.into_par_iter().for_each(|old| {
        for new in HOSTILE {
            let made = with_name(old, new);
            assert!(spirv(&made) == spirv(&usual), "`{old}` as `{new}` changes the code");
            assert_eq!(reflected_names(&made), renamed(&reflected_names(&usual), old, new));
        }
    });
}

#[test]
fn glsl_and_settings_know_a_renamed_global_by_its_authors_name() {
    let text = format!(
        "override max = 1.0; struct vec3 {{ mat2x2: f32 }}\n/// @material\n@group(0) @binding(0) var<uniform> array: vec3;{}",
        showing("array.mat2x2 * max")
    );
    let made = material(Compiler::new().set("max", 0.25).compile_str("test.wgsl", &text));
    assert_eq!(made.field("array.mat2x2").unwrap().offsets, [0]);
    let shader = made.shader("default").unwrap();
    let (glsl, _) = shader.glsl(&shader.variant().entry_points[0], Target::Glsl100).unwrap();
    assert!(glsl.contains("0.25") && !glsl.contains("array_2"), "{glsl}");
}

#[test]
fn an_entry_point_that_hides_what_a_clamp_needs_is_refused() {
    let text = "@group(0) @binding(0) var t: texture_2d<f32>;
        @fragment fn textureDimensions() -> @location(0) vec4f { return textureLoad(t, vec2(9), 0); }";
    fails_with(&crate::compile(text), &["hides WGSL's own `textureDimensions`", "test.wgsl:2", "rename it"]);
}
