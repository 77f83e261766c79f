use super::Verdict;
use crate::glsl::testing::written;
use tercet_shader_types::Target;

const HEAD: &str = "
struct U { scale: vec2f, offset: vec2f, count: i32, flags: u32, colors: array<vec4f, 4> }
@group(0) @binding(0) var<uniform> u: U;
@group(0) @binding(1) var t: texture_2d<f32>;
@group(0) @binding(2) var s: sampler;
@group(0) @binding(3) var ids: texture_2d<u32>;
struct In { @builtin(position) p: vec4f, @location(0) uv: vec2f, @location(1) more: vec4f }
const SMALL: f32 = 1e-8;
fn tap(at: vec2f) -> f32 { return textureSample(t, s, at).x; }
@fragment fn f(in: In) -> @location(0) f32 { let x = in.uv.x; ";

/// The WGSL, and the GLSL and verdict of the preferred form.
fn judged(body: &str) -> (String, String, Verdict) {
    let source = format!("{HEAD}{body} }}");
    let mut written = written(Target::Glsl100, &source).unwrap();
    let preferred = written.fast.take().map_or(written, |fast| *fast);
    (source, preferred.source, preferred.half_precision.unwrap())
}

#[track_caller]
fn accepted(body: &str) -> Verdict {
    let (.., verdict) = judged(body);
    assert_eq!(verdict.refusal, None, "{body}");
    verdict
}

#[test]
fn bit_operators_work_on_small_integers() {
    for value in ["(a ^ b) & 1u", "a | b", "a & b", "a & 5u"] {
        accepted(&format!(
            "let a = u32(clamp(x, 0.0, 60.0)); let b = u32(clamp(in.uv.y, 0.0, 60.0)); return f32({value});"
        ));
    }
}

#[test]
fn what_cannot_work_is_refused_where_it_is_written() {
    for (body, cause, place) in [
        ("return x * 70000.0;", "hold 70000.0", "70000.0"),
        ("return max(x, 70000.0);", "hold 70000.0", "max"),
        ("return 1.0 / (x + 1e-6);", "hold 1e-6", "1e-6"),
        ("var y = 1e5; y -= x; return y;", "hold 100000.0", ""),
        ("return x * SMALL;", "hold 1e-8", "SMALL"),
        ("return f32(bitcast<u32>(x) >> 31u);", "a float's bits", "bitcast"),
        ("return ldexp(x, u.count);", "`ldexp`", "ldexp"),
        ("return f32(textureLoad(ids, vec2u(), 0).x);", "integer texture", "textureLoad"),
        ("return f32(i32(x) + 1);", "may pass 2048", "+ 1"),
        ("return f32(u32(in.p.x) * 1664525u);", "may pass 2048", "1664525u"),
        ("return f32(i32(clamp(x, 0.0, 600.0)) % 3);", "may pass 511", "% 3"),
        ("return f32(pack4x8unorm(in.more));", "all 32 bits", "pack4x8unorm"),
        ("return f32(1u << u32(clamp(x, 0.0, 4.0)));", "all 32 bits", ""),
        ("var y = x; for (var i = 0; i < 3000; i++) { y = sin(y); } return y;", "loop past 2048", "i"),
    ] {
        let (source, _, verdict) = judged(body);
        let refusal = verdict.refusal.unwrap_or_else(|| panic!("accepted: {body}"));
        assert!(refusal.message.contains(cause) && refusal.help.is_some(), "{body}: {refusal:?}");
        let range = refusal.span.to_range().unwrap_or_else(|| panic!("no place: {body}"));
        assert!(range.start >= HEAD.len() && source[range].contains(place), "{body}: {refusal:?}");
    }
}

#[test]
fn a_flat_varying_is_refused_by_name() {
    let source = "@fragment fn f(@location(0) @interpolate(flat) id: u32) -> @location(0) f32 { return f32(id); }";
    let refusal = written(Target::Glsl100, source).unwrap().half_precision.unwrap().refusal.unwrap();
    assert!(refusal.message.contains("flat varying `id`"), "{refusal:?}");
}

#[test]
fn what_is_only_approximate_needs_no_check() {
    for body in [
        "return 1.0 / max(x, 1e-6) + min(x, 1e30) + clamp(x, SMALL, 1e5) + f32(x < SMALL);",
        "var best = 1e6; for (var i = 0; i < 4; i++) { best = min(best, u.colors[i].x); } return best;",
        "return u.colors[i32(x)].x + f32(u.count == 2) + f32(u.flags);",
        "return f32(i32(clamp(x, 0.0, 500.0)) % 3 * 100);",
        "var y = x; while y < 10.0 { y *= 2.0; } return y;",
        "return length(in.p.xy / vec2f(textureDimensions(t)));",
    ] {
        assert_eq!(accepted(body).stored, Default::default(), "{body}");
    }
}

#[test]
fn what_depends_on_values_and_sizes_is_left_to_the_draw() {
    let limit = |body| {
        let limits = accepted(body).stored.limits;
        assert_eq!(limits.len(), 1, "{body}");
        limits[0].high
    };
    assert_eq!(limit("var y = x; for (var i = 0; i < u.count; i++) { y += f32(i); } return y;"), 2048.0);
    assert_eq!(
        limit("var y = x; for (var i = 0; i < u.count; i++) { y += f32(i); if y > u.scale.x { break; } } return y;"),
        2048.0
    );
    assert_eq!(limit("return f32(u.count * 8);"), 255.0);
    assert_eq!(limit("return f32((u.flags & 4u) != 0u);"), 2048.0);
    assert!(accepted("return fract(in.p.x / 4.0);").stored.counts_pixels);
    assert!(accepted("return f32((u32(in.p.x) + u32(in.p.y)) % 2u);").stored.counts_pixels);
    assert!(accepted("return f32(textureDimensions(t).x - 1u);").stored.counts_texels);
}

#[test]
fn a_varying_that_is_only_passed_on_is_left_alone() {
    let verdict = accepted("let uv = in.uv; return tap(uv) + tap(in.more.zw) + textureSample(t, s, in.more.xy).y;");
    assert_eq!((verdict.stored.coordinates, verdict.warnings), (vec![], vec![]));
}

#[test]
fn an_affine_coordinate_is_written_down_for_the_vertex_stage() {
    let (_, glsl, verdict) = judged("return tap(in.uv * u.scale + u.offset) + tap(in.more.yz);");
    let found = verdict.stored.coordinates.iter().map(|it| (&glsl[it.start as usize..it.end as usize], &*it.values[0]));
    let (texts, values): (Vec<_>, Vec<_>) = found.unzip();
    assert_eq!(values, ["(v_location0 * fs_rows[0].xy + fs_rows[0].zw)", "v_location1.yz"]);
    assert!(texts[0].ends_with("uv * u_scale + u_offset") && texts[1].ends_with("more.yz"), "{texts:?}");
    assert_eq!((verdict.stored.uniforms, verdict.warnings), (vec!["vec4 fs_rows[1]".to_owned()], vec![]));
}

#[test]
fn a_loop_has_a_value_for_each_tap() {
    let verdict = accepted("var y = 0.0; for (var i = -1; i <= 1; i++) { y += tap(in.uv + f32(i)); } return y;");
    let [taps] = &verdict.stored.coordinates[..] else { panic!("{verdict:?}") };
    assert_eq!(taps.values, ["-1", "0", "1"].map(|i| format!("(v_location0 + float({i}))")));
    assert_eq!(taps.conditions, ["i == (-1)", "i == 0"]);
}

#[test]
fn any_other_coordinate_is_named_in_a_warning() {
    for body in [
        "return tap(in.uv * x);",
        "return tap(u.scale / in.uv);",
        "return tap(fract(in.uv));",
        "return tap(in.p.xy * u.scale + in.uv);",
        "return tap(select(in.uv, u.offset, x > 0.5));",
        "var at = in.uv; if x > 0.5 { at.x += 0.5; } return tap(at);",
        "var y = 0.0; for (var i = 0; i < 20; i++) { y += tap(in.uv + f32(i)); } return y;",
    ] {
        let verdict = accepted(body);
        assert_eq!((verdict.stored.coordinates.len(), verdict.warnings.len()), (0, 1), "{body}");
    }
}
