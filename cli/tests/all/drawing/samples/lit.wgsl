// A textured, lit mesh in front of a picture of the scene.

struct Frame {
    view_proj: mat4x4f,
    light_direction: vec3f,
    resolution: vec2f,
    ambient: f32,
    diffuse: f32,
}

struct Look {
    /// @default(0.9, 0.7, 0.5) @color
    tint: vec3f,
    /// @default(0.25) @range(0, 1)
    clarity: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var scene: texture_2d<f32>;
@group(1) @binding(0) var<uniform> look: Look;
@group(1) @binding(1) var albedo: texture_2d<f32>;
@group(1) @binding(2) var smooth_sampler: sampler;

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) uv: vec2f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f) -> Surface {
    let clip = frame.view_proj * vec4f(position, 1.0);
    return Surface(clip, normal, uv);
}

fn to_srgb(linear: vec3f) -> vec3f {
    return pow(linear, vec3f(1.0 / 2.2));
}

@fragment
fn shade(in: Surface) -> @location(0) vec4f {
    let screen_uv = in.position.xy / frame.resolution;
    let light = frame.ambient + frame.diffuse * max(dot(normalize(in.normal), frame.light_direction), 0.0);
    let own = textureSample(albedo, smooth_sampler, in.uv).rgb * look.tint * light;
    let color = mix(own, textureSample(scene, smooth_sampler, screen_uv).rgb, look.clarity);
    return vec4f(to_srgb(color), 1.0);
}
