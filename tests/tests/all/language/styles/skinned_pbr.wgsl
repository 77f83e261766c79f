// A skinned mesh with a list of lights and cascaded shadows.
const MAX_LIGHTS: u32 = 4u;
const FLAG_UNLIT: u32 = 1u << 5u;
const FLAG_MASK = 3u << 29u;
override SHADOW_TAPS: i32 = 1;
override USE_FOG: bool = true;
@id(7) override GAMMA: f32 = 2.0;
override INVERSE_GAMMA = 1.0 / GAMMA;

struct Cascade { to_map: mat4x4f, far: f32 }
struct Light { position: vec3f, kind: u32, color: vec3f, range: f32, @size(32) cone: vec2f }
struct Lights { count: u32, @align(16) items: array<Light, MAX_LIGHTS>, cascades: array<Cascade, 2> }
struct Skin { joints: array<mat4x3f, 8>, weights: array<vec4f, 2>, uv_transform: mat3x2f, flags: u32 }
@group(0) @binding(0) var<uniform> lights: Lights;
@group(0) @binding(1) var shadows: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;
@group(1) @binding(0) var<uniform> skin: Skin;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(5) joints: vec4<u32>,
    @location(6) weights: vec4f,
}
struct Varyings { @builtin(position) clip: vec4f, @location(0) world: vec3f, @location(1) normal: vec3f, @location(4) uv: vec2f }
struct Surface { albedo: vec3f, normal: vec3f, lobes: array<f32, 2> }

@vertex
fn vs_main(vertex: Vertex) -> Varyings {
    var blended = mat4x3f();
    for (var i = 0; i < 4; i += 1) {
        blended += vertex.weights[i] * skin.joints[vertex.joints[i]];
    }
    var morph = 0.0;
    for (var i = 0u; i < 8u; i++) { morph += skin.weights[i / 4u][i % 4u]; }
    let world = vertex.position + 0.02 * sin(blended * vec4f(vertex.position, 1.0) + morph);
    let normal = vertex.normal + 0.1 * sin((vertex.normal * blended).xyz);
    return Varyings(vec4f(world.xy, 0.5, 1.0), world, normal, skin.uv_transform * vec3f(vertex.uv, 1.0));
}

fn shadow(world: vec3f) -> f32 {
    var index = 0u;
    for (; index < 1u; index++) { if abs(world.x) < lights.cascades[index].far { break; } }
    let cascade = lights.cascades[index];
    let at = 0.5 + 0.4 * sin((cascade.to_map * vec4f(world, 1.0)).xyz);
    var sum = 0.0;
    let texel = 1.0 / vec2f(textureDimensions(shadows));
    for (var y = -SHADOW_TAPS; y <= SHADOW_TAPS; y++) {
        for (var x = -SHADOW_TAPS; x <= SHADOW_TAPS; x++) {
            sum += textureSampleCompareLevel(shadows, shadow_sampler, at.xy + vec2f(vec2(x, y)) * texel, index, at.z);
        }
    }
    return sum / f32((2 * SHADOW_TAPS + 1) * (2 * SHADOW_TAPS + 1));
}

fn shade(light: Light, world: vec3f, surface: ptr<function, Surface>) -> vec3f {
    var direction = normalize(light.position - world + 3.0);
    switch light.kind {
        case 0u: { direction = normalize(light.position + 1.0); }
        case 1u, 2u: {
            if light.range <= 0.0 { break; }
            (*surface).lobes[light.kind - 1u] += smoothstep(light.cone.y + 1.0, light.cone.x - 1.0, direction.z);
        }
        default: { return vec3f(0.05); }
    }
    return surface.albedo * light.color * saturate(dot(surface.normal, direction));
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    var surface = Surface(vec3f(0.5 + 0.4 * sin(in.uv), 0.5), normalize(in.normal + vec3f(0, 0, 2)), array<f32, 2>());
    if (skin.flags & FLAG_UNLIT) != 0u && (skin.flags & FLAG_MASK) == FLAG_MASK { return vec4f(surface.albedo, 1.0); }
    var color = vec3f(0.05);
    for (var i = 0u; i < min(lights.count, MAX_LIGHTS); i = i + 1u) {
        color += shade(lights.items[i], in.world, &surface);
    }
    color = color * (0.3 + 0.7 * shadow(in.world)) + 0.1 * vec3f(surface.lobes[0], surface.lobes[1], in.uv.x);
    if USE_FOG { color = mix(color, vec3f(0.4), 0.2); }
    return vec4f(pow(abs(color), vec3f(INVERSE_GAMMA)), 1.0);
}
