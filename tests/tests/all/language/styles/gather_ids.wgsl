// Outlines objects by gathering their numbers from an integer texture.
@group(0) @binding(0) var ids: texture_2d<u32>;
@group(0) @binding(1) var layers: texture_2d_array<i32>;
@group(0) @binding(2) var nearest: sampler;
@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let uv = position.xy / 101.3 - 0.1;
    let around = textureGather(0, ids, nearest, uv) % 7u;
    let others = textureGather(1, layers, nearest, uv, 1, vec2(1, -2)) % 5;
    return vec4f(around) / 12.0 + vec4f(others + 4) / 20.0;
}
