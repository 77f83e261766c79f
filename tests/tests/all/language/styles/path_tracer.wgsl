// A path tracer: a constant scene, a random state behind a pointer, a stack, and a Hammersley sequence.
struct Material { albedo: vec3f, glows: bool }
struct Sphere { centre: vec3f, radius: f32, material: Material }
struct Hit { t: f32, index: i32 }
const SCENE = array(
    Sphere(vec3f(0, 0, -3), 1.0, Material(vec3f(0.8, 0.3, 0.3), false)),
    Sphere(vec3f(0, -101, -3), 100.0, Material(vec3f(0.5), false)),
    Sphere(vec3f(1.5, 1, -3), 0.5, Material(vec3f(1.0, 0.9, 0.5), true)),
);
struct Params { frame: u32, bounces: i32, seed: vec2<u32> }
@group(0) @binding(0) var<uniform> params: Params;
var<private> state: vec4<u32>;

fn rotl(x: u32, k: u32) -> u32 { return (x << k) | (x >> (32u - k)); }
fn next() -> u32 {
    let result = rotl(state.y * 5u, 7u) * 9u;
    let t = state.y << 9u;
    state.z ^= state.x; state.w ^= state.y; state.y ^= state.z; state.x ^= state.w; state.z ^= t;
    state.w = rotl(state.w, 11u);
    return result;
}
fn random() -> f32 { return bitcast<f32>(0x3f800000u | (next() >> 9u)) - 1.0; }
fn pcg4d(seed: vec4u) -> vec4u {
    var v = seed * 1664525u + 1013904223u;
    v += v.yzxy * v.wxyz;
    v ^= v >> vec4(16u);
    v += v.yzxy * v.wxyz;
    return v;
}
fn hammersley(i: u32, n: u32) -> vec2f { return vec2f(f32(i) / f32(n), f32(reverseBits(i)) * 2.3283064365386963e-10); }
fn halton(index: u32, base: u32) -> f32 {
    var f = 1.0; var r = 0.0; var i = index;
    while (i > 0u) { f /= f32(base); r += f * f32(i % base); i /= base; }
    return r;
}

fn trace(origin: vec3f, ray: vec3f, hit: ptr<function, Hit>) -> bool {
    var stack: array<i32, 8>;
    var top = 0;
    for (var i = 2; i >= 0; i--) { stack[top] = i; top++; }
    *hit = Hit(1e30, -1);
    while top > 0 {
        top -= 1;
        let sphere = SCENE[stack[top]];
        let to = sphere.centre - origin;
        let b = dot(to, ray);
        let d = b * b - dot(to, to) + sphere.radius * sphere.radius;
        if d < 0.0 { continue; }
        let t = b - sqrt(d);
        if t > 0.01 && t < hit.t { *hit = Hit(t, stack[top]); }
    }
    return hit.index >= 0;
}

@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    state = pcg4d(vec4u(vec2u(position.xy) + params.seed, params.frame, 1u));
    var sum = vec3f();
    for (var s = 0u; s < 2u; s++) {
        let jitter = hammersley(s, 2u) + halton(params.frame + s, 3u);
        var ray = normalize(vec3f(((position.xy + jitter) / 64.0 - 1.0) * vec2f(1, -1), -1.5));
        var origin = vec3f(0);
        var through = vec3f(1);
        var bounce = 0;
        loop {
            var hit: Hit;
            if !trace(origin, ray, &hit) { sum += through * 0.7; break; }
            let sphere = SCENE[hit.index];
            if sphere.material.glows { sum += through * sphere.material.albedo; break; }
            origin += ray * hit.t;
            ray = normalize(normalize(origin - sphere.centre) + 0.5 * (vec3f(random(), random(), random()) - 0.5));
            through *= sphere.material.albedo;
            continuing { bounce++; break if bounce >= clamp(params.bounces, 2, 3); }
        }
    }
    return vec4f(sum / 2.0, 1.0);
}
