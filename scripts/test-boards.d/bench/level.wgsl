@group(0) @binding(0) var sky: texture_cube<f32>;
@group(0) @binding(1) var filtering: sampler;
@fragment fn fs(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(sky, filtering, at.xyz, at.w);
}
