//! A float that is only copied keeps its bits, even those that no arithmetic would.

use super::probes::WHOLE_TARGET;
use super::{Built, Way, draw, draw_with};
use tercet::Place;

/// Denormals, minus zero, infinities, quiet NaNs and ordinary numbers.
const WORDS: [u32; 16] = [
    5,
    0x8000_0000,
    0x7f80_0000,
    0x7fc1_2345,
    0x007f_ffff,
    0xff80_0000,
    0xffff_ffff,
    0x8000_0001,
    0x3fc0_0001,
    0x0001_0000,
    0xffc0_0000,
    0x0012_3456,
    0x7fff_0001,
    0x8070_0f0f,
    1,
    0xc2f6_e979,
];

/// Statements that leave a float in `x`, and its bits for a pixel's column `i`, from 0 to 3.
type Chain = (&'static str, fn(usize) -> u32);

const DECLARATIONS: &str = "
    struct Light { color: vec3f, kind: f32 }
    struct Scene { lights: array<Light, 2>, turn: mat4x2f }
    struct Holder { count: i32, scene: Scene, gain: f32 }
    @group(0) @binding(0) var<uniform> rows: array<vec4f, 4>;
    @group(0) @binding(1) var<uniform> scene: Scene;
    @group(0) @binding(2) var<uniform> words: array<vec4u, 4>;
    var<private> kept: vec2f;
    var<private> calls: u32;
    const TINY = 7e-45f;
    fn same(x: f32) -> f32 { return x; }
    fn pick(v: vec4f, i: u32) -> f32 { if i == 3u { return 2.0; } return same(v[i]); }
    fn counted(v: vec4f) -> vec2f { calls++; return v.wy; }
    fn pair(a: f32, b: f32) -> array<f32, 2> { return array(b, a); }
    fn keep(v: vec4f) { kept = v.zx; }
    fn swap(a: ptr<function, vec4f>, b: ptr<function, vec4f>) { let t = *a; *a = *b; *b = t; }
    fn turn(v: ptr<function, vec2f>) { *v = (*v).yx; }
    fn kind(light: Light) -> f32 { return light.kind; }
    fn light(i: u32) -> Light { return scene.lights[i]; }
    fn mark(light: ptr<function, Light>, kind: f32) { (*light).kind = kind; }";

/// Each chain is a row of the picture.
#[track_caller]
fn check(chains: &[Chain]) {
    let case = |(row, (wgsl, _)): (usize, &Chain)| format!("case {row} {{ {wgsl} bits = bitcast<u32>(x); }}\n");
    let cases: String = chains.iter().enumerate().map(case).collect();
    let wgsl = format!(
        "{WHOLE_TARGET} {DECLARATIONS}
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            let i = u32(at.x) % 4u;
            // Every binding is used, whatever the chains read.
            var bits = words[0].x + u32(rows[2].x + scene.turn[0].x);
            switch u32(at.y) {{ {cases} default {{}} }}
            return unpack4x8unorm(bits);
        }}"
    );
    let built = Built::new("chains.wgsl", &wgsl).unwrap();
    Way::check_all(|way, device| {
        let pixels = draw(device, built.pipeline(way), 16, 3, &[WORDS; 3].map(Vec::from))?;
        let fault = |(row, (wgsl, bits)): (usize, &Chain)| {
            let (found, expected) = (&pixels[16 * row..][..4], [0, 1, 2, 3].map(bits));
            (found != expected).then(|| format!("`{wgsl}` gives {found:x?}, not {expected:x?}"))
        };
        Ok(chains.iter().enumerate().filter_map(fault).collect())
    });
}

#[test]
fn bits_pass_through_variables_and_vectors() {
    check(&[
        ("let v = rows[0]; let x = v.x;", |_| WORDS[0]),
        ("let v = rows[i].wzyx; let x = v.y;", |i| WORDS[4 * i + 2]),
        ("let x = rows[1][i];", |i| WORDS[4 + i]),
        ("var v = rows[0]; v = v.yzwx; let x = v[i];", |i| WORDS[(i + 1) % 4]),
        ("var v = vec4(1.0); v[i] = rows[1].w; let x = v.z;", |i| if i == 2 { WORDS[7] } else { 1f32.to_bits() }),
        ("let x = vec4(rows[0].yx, f32(i) * 0.5, rows[3].z)[i];", |i| [WORDS[1], WORDS[0], 0x3f80_0000, WORDS[14]][i]),
        ("let x = select(rows[0], rows[1], vec4(i) > vec4(0u, 1u, 2u, 3u)).y;", |i| WORDS[if i > 1 { 5 } else { 1 }]),
        ("var x = rows[2].x; if i == 1u { x = -x; }", |i| WORDS[8] ^ u32::from(i == 1) << 31),
        ("var x = 0.0; for (var k = 0u; k < i; k++) { x = rows[k].y; }", |i| [0, WORDS[1], WORDS[5], WORDS[9]][i]),
        ("let x = bitcast<f32>(words[i].w);", |i| WORDS[4 * i + 3]),
        ("let v = bitcast<vec2f>(vec2i(i32(i), -1)); let x = v[i % 2u];", |i| [0, u32::MAX, 2, u32::MAX][i]),
        ("let x = select(TINY, rows[3].x, i == 0u);", |i| if i == 0 { WORDS[12] } else { 5 }),
        ("var v = vec2(bitcast<f32>(i % 2u), 0.0); v[bitcast<u32>(v.x)] = rows[3].z; let x = v.y;", |i| i as u32 % 2),
    ]);
}

#[test]
fn bits_pass_through_structs_arrays_and_matrices() {
    check(&[
        ("let lamp = scene.lights[i % 2u]; let x = lamp.kind;", |i| WORDS[i % 2 * 4 + 3]),
        (
            "var all = Holder(1, scene, 2.0); all.scene.lights[1].color.y = rows[3].y; let x = all.scene.lights[i % 2u].color.y;",
            |i| WORDS[[1, 13][i % 2]],
        ),
        ("var m = scene.turn; m[1] = rows[0].xy; let x = m[i].y;", |i| WORDS[[9, 1, 13, 15][i]]),
        ("let x = mat2x2(rows[0].xy, rows[1].zw)[i % 2u][i / 2u];", |i| WORDS[[0, 6, 1, 7][i]]),
        ("var m = mat2x2(1.0, 2.0, 3.0, 4.0) * f32(i); m[0].y = rows[0].x; let x = m[i % 2u].y;", |i| {
            [WORDS[0], (4.0 * i as f32).to_bits()][i % 2]
        }),
        ("var copy = rows; copy[i].z = rows[0].x; let x = copy[2].z;", |i| WORDS[if i == 2 { 0 } else { 10 }]),
        ("var grid: array<array<f32, 2>, 2>; grid[1][i % 2u] = rows[1].x; let x = grid[i / 2u][1];", |i| {
            if i == 3 { WORDS[4] } else { 0 }
        }),
    ]);
}

#[test]
fn bits_pass_through_functions() {
    check(&[
        ("let x = pick(rows[1], i);", |i| if i == 3 { 2f32.to_bits() } else { WORDS[4 + i] }),
        ("let v = counted(rows[i]); let x = v[calls];", |i| WORDS[4 * i + 1]),
        ("let x = pair(rows[0].x, rows[0].w)[i % 2u];", |i| WORDS[[3, 0][i % 2]]),
        ("keep(rows[i]); let x = kept.y;", |i| WORDS[4 * i]),
        ("var a = rows[0]; var b = vec4f(); swap(&a, &b); let x = b[i];", |i| WORDS[i]),
        ("var a = rows; var b = rows[3]; swap(&a[i], &b); let x = select(b.y, a[3].x, i == 3u);", |i| {
            WORDS[[1, 5, 9, 12][i]]
        }),
        ("var m = scene.turn; turn(&m[i]); let x = m[1].x;", |i| WORDS[if i == 1 { 11 } else { 10 }]),
        ("let x = kind(light(i % 2u));", |i| WORDS[i % 2 * 4 + 3]),
        ("var lamp: Light; mark(&lamp, rows[i].z); let x = lamp.kind;", |i| WORDS[4 * i + 2]),
    ]);
}

#[test]
fn an_immediate_and_an_attribute_keep_their_bits() {
    let wgsl = "var<immediate> given: vec4f;
        struct Vertex { @location(0) packed: vec4f }
        struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(flat) words: vec4u }
        @vertex fn corner(vertex: Vertex, @builtin(vertex_index) i: u32) -> Corner {
            let at = vec4f(f32(i / 2u) * 4.0 - 1.0, f32(i % 2u) * 4.0 - 1.0, 0.0, 1.0);
            return Corner(at, bitcast<vec4u>(vertex.packed));
        }
        @fragment fn show(corner: Corner) -> @location(0) vec4f {
            let copy = given;
            let i = u32(corner.at.x);
            return unpack4x8unorm(select(corner.words[i], bitcast<u32>(copy[i]), corner.at.y > 1.0));
        }";
    let built = Built::new("supplied.wgsl", wgsl).unwrap();
    let (attribute, immediate) = (&WORDS[..4], &WORDS[4..8]);
    Way::check_all(|way, device| {
        let vertices = device.create_vertices("packed", &attribute.repeat(3))?;
        let pixels = draw_with(device, built.pipeline(way), 4, |pass| {
            pass.set_vertices(0, vertices);
            pass.set_uniform_bytes(Place::Immediates, bytemuck::cast_slice(immediate));
            pass.draw(0..3);
        })?;
        Ok(Vec::from_iter((pixels[..8] != WORDS[..8]).then(|| format!("{:x?}", &pixels[..8]))))
    });
}
