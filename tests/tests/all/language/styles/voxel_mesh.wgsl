// A voxel chunk: one packed word for each vertex, tables of faces, and a texture array.
struct Chunk { view_projection: mat4x4<f32>, origin: vec3<i32>, selected: u32 }
@group(0) @binding(0) var<uniform> chunk: Chunk;
@group(1) @binding(0) var blocks: texture_2d_array<f32>;
@group(1) @binding(1) var block_sampler: sampler;

const NORMALS = array<vec3<f32>, 6>(
    vec3(1, 0, 0), vec3(-1, 0, 0), vec3(0, 1, 0), vec3(0, -1, 0), vec3(0, 0, 1), vec3(0, 0, -1));
var<private> CORNERS: array<array<vec2f, 3>, 2> = array(
    array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1)), array(vec2f(0, 1), vec2f(1, 0), vec2f(1, 1)));

struct Out {
    @builtin(position) @invariant clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) face_and_layer: vec2<u32>,
    @location(2) @interpolate(flat) offset: i32,
    @location(3) @interpolate(linear) shade: f32,
}

fn word_of(quad: u32) -> u32 { return quad * 0x9e3779b9u + 0x7f4a7c15u; }

@vertex
fn vs_main(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Out {
    let word = word_of(vertex / 6u + instance);
    let cell = vec3<u32>(word, word >> 5u, word >> 10u) & vec3(3u);
    let face = extractBits(word, 15u, 3u) % 6u;
    let corner = CORNERS[(vertex % 6u) / 3u][vertex % 3u];
    var out: Out;
    out.clip = vec4f(vec2f(cell.xy) * 0.125 - 0.875 + corner * 1.25, 0.5, 1.0);
    out.uv = corner;
    out.face_and_layer = vec2(face, word >> 30u);
    out.offset = extractBits(i32(word), 20u, 7u) - chunk.origin.y;
    out.shade = f32(3u - ((word >> (2u * (vertex & 3u))) & 3u)) / 3.0;
    return out;
}

@fragment
fn fs_main(in: Out, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let layer = in.face_and_layer.y % textureNumLayers(blocks);
    let texel = textureSample(blocks, block_sampler, in.uv, layer);
    let normal = NORMALS[in.face_and_layer.x] * select(-1.0, 1.0, front);
    let light = 0.6 + 0.4 * dot(normal, normalize(vec3f(1, 2, 3)));
    return vec4f(texel.rg * light * in.shade, f32(in.offset + 128) / 255.0, 1.0);
}
