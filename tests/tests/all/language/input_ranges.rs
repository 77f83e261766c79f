//! Integers and loops are right for inputs of every size. On ES 2 those cross from the fast form to the exact one.

use super::probes::WHOLE_TARGET;
use super::{Built, Way};
use crate::harness::on_every_backend;
use anyhow::Result;
use fastrand::Rng;
use tercet::*;
use tercet_shader_compiler::Compiler;

/// One pixel, as a word with red in its low byte. Each is a submission of its own, which chooses a form afresh.
fn pixel(device: &mut Device, pipeline: Pipeline, record: impl FnOnce(&mut Pass)) -> Result<u32, Error> {
    let target = device.create_texture(TextureDesc::new("pixel", Format::Rgba8Unorm, 1, 1).target())?;
    let mut pass = device.pass(PassDesc::new("ranges").color(target))?;
    pass.set_pipeline(pipeline);
    record(&mut pass);
    let bytes = device.submit([pass]).and_then(|_| device.read_texture(target));
    device.destroy(target)?;
    Ok(bytemuck::pod_read_unaligned(&bytes?))
}

fn set_words(pass: &mut Pass, words: &[u32]) {
    pass.set_uniform_bytes(Place::Binding { group: 0, binding: 0 }, bytemuck::cast_slice(words));
}

/// Two `u32`s, two `i32`s and an `f32`.
type Words = [u32; 5];

/// WGSL of type `u32` or `i32`, and the bits that it gives.
struct Term {
    wgsl: String,
    value: Box<dyn Fn(Words) -> u32 + Sync>,
}

fn term(wgsl: String, value: impl Fn(Words) -> u32 + Sync + 'static) -> Term {
    Term { wgsl, value: Box::new(value) }
}

fn number(bits: u32, signed: bool) -> i64 {
    if signed { bits.cast_signed().into() } else { bits.into() }
}

fn input(rng: &mut Rng, signed: bool) -> Term {
    if rng.u8(..4) > 0 {
        let word = 2 * usize::from(signed) + rng.usize(..2);
        return term(format!("u.{}", ["a", "b", "i", "j"][word]), move |words| words[word]);
    }
    // A power of two, so that the product is not rounded. WGSL's conversion stops at the last float in range.
    let scale = [1.0, 0.25, 1024.0][rng.usize(..3)];
    term(format!("{}(u.x * {scale:?})", if signed { "i32" } else { "u32" }), move |words| {
        let x = f32::from_bits(words[4]) * scale;
        if signed { (x.min(2147483520.0) as i32).cast_unsigned() } else { x.min(4294967040.0) as u32 }
    })
}

fn expression(rng: &mut Rng, signed: bool, depth: u32) -> Term {
    if depth == 0 {
        return input(rng, signed);
    }
    let Term { wgsl: a, value: left } = expression(rng, signed, depth - 1);
    let constant = [1, 2, 3, 8, 10, 255, 1000, 1973, 4096, 65536][rng.usize(..10)];
    let lower = rng.u32(..depth);
    let Term { wgsl: b, value: right } =
        if rng.bool() { term(constant.to_string(), move |_| constant) } else { expression(rng, signed, lower) };
    let (wgsl, operation): (_, fn(i64, i64) -> i64) = match rng.u8(..12) {
        0 | 1 => (format!("({a} + {b})"), |a, b| a + b),
        2 => (format!("({a} - {b})"), |a, b| a - b),
        3 | 4 => (format!("({a} * {b})"), i64::wrapping_mul),
        5 => (format!("({a} / {b})"), |a, b| a.checked_div(b).unwrap_or(a)),
        6 => (format!("({a} % {b})"), |a, b| a.checked_rem(b).unwrap_or(0)),
        7 => (format!("min({a}, {b})"), i64::min),
        8 => (format!("max({a}, {b})"), i64::max),
        9 => (format!("({a} & {b})"), |a, b| a & b),
        10 => (format!("choose_{}({a}, {b})", u8::from(signed)), |a, b| if a > 9 { a } else { b }),
        _ => {
            let Term { wgsl, value } = expression(rng, !signed, depth - 1);
            return term(format!("{}({wgsl})", if signed { "i32" } else { "u32" }), value);
        }
    };
    term(wgsl, move |words| operation(number(left(words), signed), number(right(words), signed)) as u32)
}

/// Shows a value in a way that needs all of it, or only its order among small numbers.
fn shown(rng: &mut Rng) -> Term {
    let (signed, depth) = (rng.bool(), rng.u32(..4));
    let Term { wgsl, value } = expression(rng, signed, depth);
    let (color, show): (_, fn(i64) -> [i64; 3]) = match rng.u8(..3) {
        0 => ("f32(min(max(n, 0), 255)), f32(n > 1000), f32(n == 7)", |n| {
            [n.clamp(0, 255), (n > 1000).into(), (n == 7).into()]
        }),
        _ => ("abs(f32(n % 251)), abs(f32(n / 251 % 251)), f32(n < 0)", |n| {
            [(n % 251).abs(), (n / 251 % 251).abs(), (n < 0).into()]
        }),
    };
    let wgsl = format!(
        "{WHOLE_TARGET}
        struct U {{ a: u32, b: u32, i: i32, j: i32, x: f32 }}
        @group(0) @binding(0) var<uniform> u: U;
        fn choose_0(a: u32, b: u32) -> u32 {{ if a > 9 {{ return a; }} return b; }}
        fn choose_1(a: i32, b: i32) -> i32 {{ return select(b, a, a > 9); }}
        @fragment fn show() -> @location(0) vec4f {{ let n = {wgsl}; return vec4f({color}, 0.0) / 255.0; }}"
    );
    term(wgsl, move |words| show(number(value(words), signed)).iter().rfold(0, |word, &byte| word << 8 | byte as u32))
}

/// Sets of inputs around each power of two at which a limit can lie.
fn inputs(rng: &mut Rng) -> Vec<Words> {
    let around = |bits: u32| {
        let mut size = |signed: bool| {
            let top = if rng.bool() { 1 << bits } else { rng.u64(..=1 << bits) };
            let size = (top + rng.u64(..3)).saturating_sub(1) as i64;
            if signed && rng.bool() { -size } else { size }
        };
        let [a, b, i, j] = [false, false, true, true].map(|signed| size(signed) as u32);
        [a, b, i, j, (size(true) as f32 + 0.5).to_bits()]
    };
    [0, 3, 8, 11, 12, 12, 13, 14, 16, 20, 22, 23, 24, 24, 25, 31, 32, 3].map(around).to_vec()
}

#[test]
fn random_arithmetic_is_exact_for_small_and_large_inputs() {
    let count = std::env::var("TERCET_RANGE_CASES").map_or(32, |count| count.parse().unwrap());
    let case = |seed| {
        let mut rng = Rng::with_seed(seed);
        let shown = shown(&mut rng);
        (Built::new("ranges.wgsl", &shown.wgsl).unwrap(), shown, inputs(&mut rng))
    };
    let cases: Vec<_> = (0..count).map(case).collect();
    let has_two_forms =
        |shader: &Shader| shader.variant().entry_points[1].glsl(reflect::Target::Glsl100).unwrap().fast.is_some();
    assert!(cases.iter().filter(|(built, ..)| has_two_forms(&built.usual)).count() >= cases.len() / 8);
    Way::check_all(|way, device| {
        let mut faults = Vec::new();
        for (built, shown, inputs) in &cases {
            let pipeline = device.create_pipeline(built.pipeline(way).target(Format::Rgba8Unorm))?;
            for &words in inputs {
                let found = pixel(device, pipeline, |pass| {
                    set_words(pass, &words);
                    pass.draw(0..3);
                })?;
                let expected = (shown.value)(words);
                if found != expected {
                    faults.push(format!("{found:#x}, not {expected:#x}, for {words:?} in {}", shown.wgsl));
                    break;
                }
            }
            device.destroy(pipeline)?;
        }
        Ok(faults)
    });
}

/// A shader whose red is what `code` leaves in `red`, a `u32`. It runs in the vertex stage.
fn in_vertex_stage(code: &str) -> String {
    format!(
        "@group(0) @binding(0) var<uniform> count: u32;
        @group(0) @binding(1) var<uniform> steps: array<vec4u, 4>;
        struct Corner {{ @builtin(position) at: vec4f, @location(0) red: f32 }}
        @vertex fn point(@location(0) id: u32, @builtin(instance_index) instance: u32) -> Corner {{
            var red = 0u;
            {code}
            return Corner(vec4f(0.0, 0.0, 0.0, 1.0), f32(red));
        }}
        @fragment fn show(corner: Corner) -> @location(0) vec4f {{ return vec4f(corner.red / 255.0, 0.0, 0.0, 0.0); }}"
    )
}

fn points(device: &mut Device, shader: &Shader) -> Result<Pipeline, Error> {
    device.create_pipeline(PipelineDesc::new(shader.clone()).topology(Topology::Points).target(Format::Rgba8Unorm))
}

/// The red of the point at `vertex`.
fn red(device: &mut Device, pipeline: Pipeline, count: u32, ids: Buffer, vertex: u32) -> Result<u32, Error> {
    pixel(device, pipeline, |pass| {
        set_words(pass, &[count]);
        let steps = [1u32, 2, 4, 8].map(|step| [step; 4]);
        pass.set_uniform_bytes(Place::Binding { group: 0, binding: 1 }, bytemuck::cast_slice(&steps));
        pass.set_vertices(0, ids);
        pass.draw(vertex..vertex + 1);
    })
}

#[test]
fn an_attribute_is_exact_before_and_after_a_write_makes_it_large() {
    let shader = Built::new("ids.wgsl", &in_vertex_stage("red = id * 3u % 251u;")).unwrap().usual;
    on_every_backend(|device| {
        let (pipeline, ids) = (points(device, &shader)?, device.create_vertices("ids", &[5u32, 9])?);
        for id in [9, (1 << 24) + 1, 1000, 5_592_407, u32::MAX - 4] {
            device.write(ids, &[5, id])?;
            assert_eq!(red(device, pipeline, 0, ids, 1)?, id.wrapping_mul(3) % 251, "{id}");
        }
        Ok(())
    });
}

#[test]
fn one_large_draw_among_small_ones_is_exact() {
    let shader = Built::new("instances.wgsl", &in_vertex_stage("red = (instance * 1973u + count) % 251u;")).unwrap();
    on_every_backend(|device| {
        let (pipeline, ids) = (points(device, &shader.usual)?, device.create_vertices("ids", &[0u32])?);
        let draws = [(3, 1), (100_001, 1), (4, 2), (5, 0xfff0_0001), (6, 3)];
        for last in 0..draws.len() {
            let found = pixel(device, pipeline, |pass| {
                pass.set_vertices(0, ids);
                for (instance, count) in [draws[0], draws[last]] {
                    set_words(pass, &[count]);
                    pass.draw_instanced(0..1, instance..instance + 1);
                }
            })?;
            assert_eq!(found, (draws[last].0 * 1973).wrapping_add(draws[last].1) % 251);
        }
        Ok(())
    });
}

#[test]
fn a_loop_over_an_array_runs_past_its_end_as_written() {
    let code = "for (var i = 0u; i < count; i++) { red += min(steps[i].x, 8u); }";
    let shader = Built::new("steps.wgsl", &in_vertex_stage(code)).unwrap().usual;
    on_every_backend(|device| {
        let (pipeline, ids) = (points(device, &shader)?, device.create_vertices("ids", &[0u32])?);
        for (count, sum) in [(0, 0), (3, 7), (4, 15), (5, 23), (20, 143), (2, 3)] {
            assert_eq!(red(device, pipeline, count, ids, 0)?, sum, "{count}");
        }
        Ok(())
    });
}

#[test]
fn a_low_cap_never_cuts_a_loop_short() {
    // Each runs 8 times for vertex 0 and a count of 8, and 9 times for vertex 1 and a count of 9.
    let loops = [
        ("for (var i = 0u; i < count; i++)", Some("count")),
        ("for (var i = id; i > 0u; i--)", Some("id")),
        ("for (var i = 0u; i < (id + count) / 2u; i++)", None),
        ("for (var t = 0.0; t < 0.97; t += 1.0 / f32(count))", None),
    ];
    for (head, refused) in loops {
        let wgsl = in_vertex_stage(&format!("{head} {{ red++; }}"));
        let material = Compiler::new().loop_cap(8).compile_str("capped.wgsl", &wgsl).into_result().unwrap();
        on_every_backend(|device| {
            let pipeline = points(device, &material.shader("default").unwrap())?;
            let ids = device.create_vertices("ids", &[8u32, 9])?;
            assert_eq!(red(device, pipeline, 8, ids, 0)?, 8, "{head}");
            let refused = refused.filter(|_| device.caps().backend() == BackendKind::Gles2);
            match (red(device, pipeline, 9, ids, 1), refused) {
                (Err(error), Some(name)) => assert!(error.to_string().contains(&format!("`{name}`")), "{error}"),
                (found, _) => assert_eq!((found?, refused), (9, None), "{head}"),
            }
            Ok(())
        });
    }
}
