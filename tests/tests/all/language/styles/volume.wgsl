// A march through a 3D texture and a voxel grid, with cube maps at explicit levels, several outputs and a depth.
@group(0) @binding(0) var density: texture_3d<f32>;
@group(0) @binding(1) var sky: texture_cube<f32>;
@group(0) @binding(2) var smooth_sampler: sampler;
@group(0) @binding(3) var point_shadow: texture_depth_cube;
@group(0) @binding(4) var compare: sampler_comparison;
struct March { steps: u32, roughness: f32 }
@group(0) @binding(5) var<uniform> march: March;
struct Targets { @location(0) color: vec4f, @location(1) normal: vec2f, @builtin(frag_depth) depth: f32 }

fn cells_crossed(start: vec3f, ray: vec3f) -> i32 {
    var cell = vec3i(floor(start));
    let stride = vec3i(sign(ray));
    let delta = abs(1.0 / ray);
    var side = (sign(ray) * (vec3f(cell) - start + 0.5) + 0.5) * delta;
    for (var i = 0; i < 24; i++) {
        if any(abs(cell) > vec3(3)) || ((cell.x ^ cell.y ^ cell.z) & 7) == 5 { return i; }
        let mask = side.xyz <= min(side.yzx, side.zxy);
        side += vec3f(mask) * delta;
        cell += vec3i(mask) * stride;
    }
    return -1;
}

@fragment
fn fs_main(@builtin(position) position: vec4f) -> Targets {
    let ray = normalize(vec3f(position.xy / 64.0 - 1.003, 0.83));
    var sum = vec4f(0);
    let stride = 1.0 / f32(clamp(march.steps, 4u, 8u));
    for (var t = 0.01; t < 1.0 && sum.a < 0.99; t += stride) {
        let texel = textureSampleLevel(density, smooth_sampler, ray * t * 0.5 + 0.5, 0.0);
        sum += (1.0 - sum.a) * vec4f(texel.rgb, 1.0) * 0.2;
    }
    let level = saturate(march.roughness) * f32(textureNumLevels(sky) - 1u);
    let behind = textureSampleLevel(sky, smooth_sampler, refract(ray, vec3f(0, 0, -1), 0.9), level);
    let lit = textureSampleCompare(point_shadow, compare, ray, 0.5);
    let color = sum.rgb + (1.0 - sum.a) * behind.rgb * (0.5 + 0.5 * lit);
    return Targets(vec4f(color, f32(cells_crossed(vec3f(0.3, 0.2, 0.1), ray) + 8) / 32.0), ray.xy * 0.5 + 0.5, ray.z);
}
