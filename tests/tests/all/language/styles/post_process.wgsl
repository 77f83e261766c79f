// A chain of post effects: kernels in tables, gathers, offsets, gradients, and textures passed to functions.
diagnostic(off, derivative_uniformity);
alias Rgb = vec3<f32>;
@group(0) @binding(0) var scene: texture_2d<f32>;
@group(0) @binding(1) var history: texture_2d<f32>;
@group(0) @binding(2) var depth: texture_depth_2d;
@group(0) @binding(3) var linear_sampler: sampler;
@group(0) @binding(4) var point_sampler: sampler;
struct Settings { radius: i32, sigma: f32, mode: u32, grade: mat3x3f, shear: mat2x2f }
@group(0) @binding(5) var<uniform> settings: Settings;
const_assert 2 + 2 == 4;
const ACES = mat3x3(vec3(0.59719, 0.076, 0.0284), vec3(0.35458, 0.90834, 0.13383), vec3(0.04823, 0.01566, 0.83777));

struct Fullscreen { @builtin(position) position: vec4f, @location(0) @interpolate(perspective, centroid) uv: vec2f }

@vertex
fn vs_main(@builtin(vertex_index) index: u32) -> Fullscreen {
    let uv = vec2f(f32((index << 1u) & 2u), f32(index & 2u));
    let nudge = textureSampleLevel(history, linear_sampler, uv * 0.3, 0.0).xy + textureLoad(scene, vec2u(index), 0).xy;
    return Fullscreen(vec4f(uv * vec2f(2, -2) + vec2f(-1, 1), 0, 1), uv + 0.01 * nudge);
}

fn blur(image: texture_2d<f32>, how: sampler, uv: vec2f) -> Rgb {
    var weights = array<f32, 3>(0.375, 0.25, 0.0625);
    let radius = clamp(settings.radius, 1, 2);
    var sum = Rgb();
    for (var i: i32 = -radius; i <= radius; i = i + 1) {
        sum += weights[abs(i)] * textureSample(image, how, uv + vec2f(f32(i), 0) / vec2f(textureDimensions(image))).rgb;
    }
    return sum;
}

fn to_srgb(c: Rgb) -> Rgb { return select(1.055 * pow(abs(c), Rgb(1.0 / 2.4)) - 0.055, c * 12.92, c <= Rgb(0.0031308)); }

@fragment
fn fs_main(in: Fullscreen) -> @location(0) vec4f {
    let uv = in.uv;
    var results: array<Rgb, 8>;
    results[0] = blur(scene, linear_sampler, uv);
    results[1] = blur(history, linear_sampler, uv);
    results[2] = textureGather(1, scene, linear_sampler, uv, vec2(1, -2)).xyw;
    results[3] = textureGather(depth, point_sampler, uv).zyx * textureLoad(depth, vec2i(in.position.xy) / 16, 0);
    results[4] = textureSampleGrad(scene, linear_sampler, uv, dpdxFine(uv), dpdyCoarse(uv), vec2(3, 1)).rgb;
    results[5] = textureSampleBias(history, linear_sampler, uv, -0.5).rgb + fwidth(uv.x);
    results[6] = textureSampleBaseClampToEdge(scene, linear_sampler, uv * 1.5 - 0.25).rgb;
    results[7] = 0.5 + 0.5 * sin(transpose(settings.grade) * Rgb(settings.shear * uv, determinant(settings.shear)));
    let band = (u32(in.position.y) / 12u + settings.mode) % 8u;
    return vec4f(to_srgb(ACES * results[band]), 1);
}
