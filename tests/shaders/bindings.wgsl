//! Writable bindings that can be given one resource, and declarations at the edge of what WebGPU promises.

@group(0) @binding(0) var<storage, read_write> left: u32;
@group(0) @binding(1) var<storage, read_write> right: u32;
@group(0) @binding(2) var fine: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(3) var coarse: texture_storage_2d<rgba8unorm, write>;
@group(1) @binding(0) var<storage, read_write> far: u32;
@group(2) @binding(0) var accumulated: texture_storage_2d<rgba8unorm, read_write>;

@group(3) @binding(0) var<storage> first: u32;
@group(3) @binding(1) var<storage> second: u32;
@group(3) @binding(2) var<storage> third: u32;
@group(3) @binding(3) var<storage> fourth: u32;
@group(3) @binding(4) var<storage> fifth: u32;
@group(3) @binding(5) var<storage> sixth: u32;

@compute @workgroup_size(1)
fn write_two() {
    left = 1;
    far = 2;
}

/// Its groups declare nine storage buffers.
@compute @workgroup_size(1)
fn add() {
    left = far + first;
}

@compute @workgroup_size(1)
fn brighten() {
    textureStore(accumulated, vec2(0), textureLoad(accumulated, vec2(0)) + 0.2);
}

@vertex
fn point() -> @builtin(position) vec4f {
    return vec4f(0.0, 0.0, 0.0, 1.0);
}

@fragment
fn count() -> @location(0) vec4f {
    left += 1;
    far += 2;
    return vec4f(1.0);
}

struct Three {
    @location(0) first: vec4f,
    @location(1) second: vec4f,
    @location(2) third: vec4f,
}

@fragment
fn three() -> Three {
    return Three();
}
