//! The GLSL has none of the forms that some driver is known to refuse or get wrong.

use crate::{compile, material};
use tercet_shader_compiler::Target;

fn glsl(source: &str, target: Target) -> String {
    let shader = material(compile(source)).shader("default").unwrap();
    String::from_utf8(shader.code(&shader.variant().entry_points[0], target).unwrap()).unwrap()
}

fn fragment(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
        @fragment fn show(@builtin(position) p: vec4f) -> @location(0) vec4f {{ let i = i32(p.x); {body} }}"
    )
}

/// Whether a size follows a type, as in `vec4[3](...)` and `vec4[3] f()`.
fn has_array_type(glsl: &str) -> bool {
    let ends_in_type = |text: &str| {
        let word = text.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        ["float", "int", "vec4", "mat2", "Item", "Row"].contains(&word)
    };
    glsl.split('[').any(ends_in_type)
}

#[test]
fn only_desktop_glsl_has_a_size_after_a_type() {
    let declarations = "struct Item { list: array<vec4f, 2> } const TABLE = array(1, 2, 3, 5, 8, 13);
        var<private> kept = array(mat2x2f(), mat2x2f(1, 2, 3, 4));
        fn made(x: f32) -> array<f32, 2> { return array(x, 1); }
        fn first(list: array<vec4f, 2>) -> vec4f { return list[0]; }";
    for body in [
        "var zeros: array<vec4f, 3>; zeros[i] = p; return zeros[1];",
        "return p * f32(TABLE[i]);",
        "return p * kept[i][0].x;",
        "return p * made(p.y)[i];",
        "return first(array(p, p.wzyx));",
        "var items: array<Item, 2>; items[i] = Item(array(p, p)); return items[1].list[i];",
        "return p * array(array(1.0, p.x), array(p.y, 2))[i][i];",
        "var n = p; for (var a = array(0, 1); a[0] < i; a = array(a[1], a[0] + a[1])) { n *= p; } return n;",
    ] {
        let source = fragment(declarations, body);
        for target in [Target::Glsl100, Target::Glsl300] {
            let text = glsl(&source, target);
            assert!(!has_array_type(&text), "{text}");
        }
    }
    let desktop = glsl(&fragment(declarations, "return p * f32(TABLE[i]);"), Target::Glsl330);
    assert!(has_array_type(&desktop) && desktop.contains("const int table[6]"), "{desktop}");
}

/// For each matrix constructor, how many scalars it needs and how many arguments it has.
fn matrix_constructors(glsl: &str) -> Vec<(usize, usize)> {
    let calls = [("mat2(", 4), ("mat3(", 9), ("mat4(", 16), ("mat2x3(", 6)];
    let calls = calls.into_iter().flat_map(|(name, size)| glsl.split(name).skip(1).map(move |rest| (size, rest)));
    let arguments = |rest: &str| {
        let nested = rest.chars().scan(1, |depth, c| {
            *depth += i32::from(c == '(') - i32::from(c == ')');
            (*depth > 0).then_some(c == ',' && *depth == 1)
        });
        1 + nested.filter(|&separates| separates).count()
    };
    calls.map(|(size, rest)| (size, arguments(rest))).collect()
}

#[test]
fn matrices_are_built_from_scalars_in_helpers_too() {
    let declarations = "@group(0) @binding(0) var<uniform> turn: mat4x4f;
        @group(0) @binding(1) var cube: texture_cube<f32>; @group(0) @binding(2) var ids: texture_2d<u32>;
        @group(0) @binding(3) var flat: texture_2d<f32>; @group(0) @binding(4) var near: sampler;";
    let body = "let own = mat2x3f(p.xyz, sin(p.yzw)) * p.xy;
        let gathered = textureGather(0, cube, near, own) + textureGather(1, flat, near, p.xy);
        return turn * gathered * vec4f(countOneBits(textureGather(0, ids, near, p.xy)));";
    for target in [Target::Glsl100, Target::Glsl300] {
        let text = glsl(&fragment(declarations, body), target);
        let found = matrix_constructors(&text);
        assert!(found.len() >= 2 && found.iter().all(|(needed, given)| needed == given), "{found:?} in {text}");
    }
}

#[test]
fn desktop_glsl_has_no_integer_abs_and_no_bare_loop_condition() {
    let body = "var n = abs(i % 5) + abs(i);
        for (var k = 0; k < 4; k++) { n *= 3; }
        while n > 9 || n < -9 { n /= 2; }
        return p * f32(n);";
    let text = glsl(&fragment("", body), Target::Glsl330);
    let own = &text[text.find("vec4 show(").unwrap()..];
    assert!(!text.contains("abs("), "{text}");
    assert!(own.contains("k < 4 && true;") && own.contains("(n > 9 || n < -9) && true"), "{own}");
}

/// WebGL 2 refuses an output whose type is not its target's, and only the pipeline knows that type.
#[test]
fn a_fragment_stage_without_a_colour_declares_none() {
    for source in ["@fragment fn f() {}", "@fragment fn f() -> @builtin(frag_depth) f32 { return 0.5; }"] {
        assert!(!glsl(source, Target::Glsl300).contains("out "));
    }
}
