//! What `draw_bench` draws with. It does little, so that the CPU is what gets measured.

struct Draw {
    /// The offset in clip space, then the scale.
    place: vec4f,
    color: vec4f,
}

var<immediate> draw: Draw;

@group(0) @binding(0) var<uniform> tint: vec4f;
@group(0) @binding(1) var pattern: texture_2d<f32>;
@group(0) @binding(2) var nearest: sampler;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn place(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Varyings {
    return Varyings(vec4f(position * draw.place.zw + draw.place.xy, 0.5, 1.0), uv, color * draw.color);
}

fn textured(in: Varyings) -> vec4f {
    return in.color * tint * textureSample(pattern, nearest, in.uv);
}

@fragment fn plain(in: Varyings) -> @location(0) vec4f { return in.color; }
@fragment fn rgba(in: Varyings) -> @location(0) vec4f { return textured(in); }
@fragment fn gbra(in: Varyings) -> @location(0) vec4f { return textured(in).gbra; }
@fragment fn brga(in: Varyings) -> @location(0) vec4f { return textured(in).brga; }
@fragment fn bgra(in: Varyings) -> @location(0) vec4f { return textured(in).bgra; }
