//! Compute shaders, and storage in each stage.

@group(1) @binding(0) var<storage> source: array<u32>;
@group(1) @binding(1) var<storage, read_write> numbers: array<u32>;
@group(1) @binding(2) var<storage, read_write> count: atomic<u32>;
@group(1) @binding(3) var painted: texture_storage_2d<rgba8unorm, write>;
@group(1) @binding(4) var larger: texture_2d<f32>;
@group(0) @binding(0) var<uniform> factor: u32;

var<immediate> addend: u32;
var<workgroup> staged: array<u32, 8>;

@compute @workgroup_size(4)
fn multiply_add(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&numbers) {
        numbers[id.x] = numbers[id.x] * factor + addend;
    }
}

/// Adds what workgroup memory held at the start, which must be zeros.
@compute @workgroup_size(8)
fn reverse_eights(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    staged[index] += source[id.x];
    workgroupBarrier();
    numbers[id.x] = staged[7 - index];
}

@compute @workgroup_size(1)
fn write_far() {
    numbers[factor] = numbers[factor] + 1;
}

@compute @workgroup_size(1)
fn paint(@builtin(global_invocation_id) id: vec3u) {
    textureStore(painted, id.xy, vec4f(vec2f(id.xy) / 10.0, 0.4, 0.6));
}

@compute @workgroup_size(1)
fn halve(@builtin(global_invocation_id) id: vec3u) {
    textureStore(painted, id.xy, textureLoad(larger, id.xy * 2 + 1, 0));
}

struct Point {
    @builtin(position) position: vec4f,
    @location(0) shade: f32,
}

/// Eight points in a row.
@vertex
fn pull(@builtin(vertex_index) index: u32) -> Point {
    return Point(vec4f((f32(index) + 0.5) / 4.0 - 1.0, 0.0, 0.0, 1.0), f32(source[index]) / 255.0);
}

@fragment
fn tally(in: Point) -> @location(0) vec4f {
    atomicAdd(&count, 1u);
    return vec4f(in.shade);
}
