//! egui's triangles. Its colours and textures are premultiplied and sRGB-encoded, and it blends them as they are.

struct Screen {
    /// The target's size in egui's points.
    /// @default(2, 2)
    size: vec2f,
    /// Whether the target applies the sRGB curve itself, and so wants linear colours.
    /// @toggle
    linear: u32,
}

var<immediate> screen: Screen;
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var picture_sampler: sampler;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vs_main(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Varyings {
    let clip = (2.0 * point / screen.size - 1.0) * vec2f(1.0, -1.0);
    return Varyings(vec4f(clip, 0.0, 1.0), uv, color);
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let color = in.color * textureSample(picture, picture_sampler, in.uv);
    if screen.linear == 0u {
        return color;
    }
    let curved = pow((color.rgb + 0.055) / 1.055, vec3f(2.4));
    return vec4f(select(curved, color.rgb / 12.92, color.rgb <= vec3f(0.04045)), color.a);
}
