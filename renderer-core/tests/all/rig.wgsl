// Entry points that each use a different part of a pass's state.

var<immediate> shift: vec4f;
var<immediate> sway: vec4f;
@group(0) @binding(0) var<uniform> camera: vec4f;
@group(0) @binding(0) var<uniform> lamp: vec4f;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;
@group(2) @binding(0) var<storage, read_write> counts: array<u32>;
@group(3) @binding(0) var<uniform> steps: i32;

@vertex
fn plain(@location(0) position: vec2f) -> @builtin(position) vec4f {
    return vec4f(position, 0.0, 1.0);
}

@vertex
fn moved(@location(0) position: vec2f) -> @builtin(position) vec4f {
    return vec4f(position, 0.0, 1.0) * camera + shift;
}

/// Has the layout of `moved`, and other fields in it.
@vertex
fn lit(@location(0) position: vec2f) -> @builtin(position) vec4f {
    return vec4f(position, 0.0, 1.0) * lamp + sway;
}

@vertex
fn instanced(@location(0) position: vec2f, @location(1) center: vec2f) -> @builtin(position) vec4f {
    return vec4f(position + center, 0.0, 1.0);
}

@fragment
fn white() -> @location(0) vec4f {
    return vec4f(1.0);
}

@fragment
fn textured() -> @location(0) vec4f {
    return textureSample(image, image_sampler, vec2f(0.5));
}

@fragment
fn stepped() -> @location(0) vec4f {
    var sum = 0.0;
    for (var i = 0; i < steps; i++) {
        sum += 0.5;
    }
    return vec4f(sum);
}

@fragment
fn counting() -> @location(0) vec4f {
    counts[0] = 1u;
    return vec4f(1.0);
}

@compute @workgroup_size(1)
fn count() {
    counts[0] += 1u;
}
