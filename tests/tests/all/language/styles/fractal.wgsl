// Shadertoy habits: noise from integer hashes, float counters, loops without a known bound, and arrays as results.
struct Toy { resolution: vec2f, time: f32, iterations: u32, octaves: i32 }
@group(0) @binding(0) var<uniform> toy: Toy;
fn lattice(p: vec2i) -> f32 {
    var n = p.x + p.y * 57;
    n = (n << 13u) ^ n;
    return f32((n * (n * n * 15731 + 789221) + 1376312589) & 0x7fffffff) / 2147483648.0;
}
fn lehmer(seed: ptr<function, i32>) -> f32 {
    let k = *seed / 127773;
    *seed = 16807 * (*seed - k * 127773) - 2836 * k;
    if *seed < 0 { *seed += 2147483647; }
    return f32(*seed) / 2147483647.0;
}
fn float_hash(p: vec2f) -> f32 {
    let q = bitcast<vec2u>(p) * vec2(1597334673u, 3812015801u);
    return f32((q.x ^ q.y) * 1597334673u) * (1.0 / f32(0xffffffffu));
}
fn corners(cell: vec2i) -> array<array<f32, 2>, 2> {
    var all: array<array<f32, 2>, 2>;
    for (var i = 0u; i < 4u; i++) { all[i / 2u][i % 2u] = lattice(cell + vec2i(vec2(i & 1u, i >> 1u))); }
    return all;
}
fn noise(p: vec2f) -> f32 {
    let c = corners(vec2i(floor(p)));
    let f = smoothstep(vec2f(0), vec2f(1), fract(p));
    return mix(mix(c[0][0], c[0][1], f.x), mix(c[1][0], c[1][1], f.x), f.y);
}
fn collatz(start: u32) -> u32 {
    var n = start; var steps = 0u;
    while n != 1u { n = select(3u * n + 1u, n / 2u, n % 2u == 0u); steps++; }
    return steps;
}
fn gcd(x: i32, y: i32) -> i32 { var a = x; var b = y; loop { if b == 0 { return a; } let t = a % b; a = b; b = t; } }
@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    var p = position.xy / 32.0 - 4.0;
    var sum = 0.0;
    for (var amplitude = 0.5; amplitude > 0.1; amplitude *= 0.5) { sum += amplitude * noise(p); p *= 2.0; }
    var z = vec2f(); var i = 0u;
    let c = position.xy / 96.0 - vec2f(2, 1.3);
    for (; i < toy.iterations + 8u && dot(z, z) < 4.0; i++) { z = mat2x2f(z, vec2f(-z.y, z.x)) * z + c; }
    var seed = i32(position.x) * 31 + i32(position.y) * 4099 + 1;
    _ = lehmer(&seed);
    let speckle = 0.5 * (lehmer(&seed) + float_hash(position.xy));
    let numbers = collatz(u32(position.x) + 256u * u32(position.y) + 77000u) + u32(gcd(i32(position.x), i32(position.y)));
    return vec4f(sum, f32(i) / 16.0, speckle, f32(numbers % 256u) / 255.0);
}
