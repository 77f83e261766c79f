@group(0) @binding(0) var linear_sampler: sampler;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var volume: texture_3d<f32>;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat, either) slice: u32,
}

// The first instance names the slice of a volume.
@vertex
fn cover(@builtin(vertex_index) corner: u32, @builtin(instance_index) slice: u32) -> Varyings {
    let uv = 2.0 * vec2f(f32(corner / 2u), f32(corner % 2u));
    return Varyings(vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv, slice);
}

@fragment
fn shrink(in: Varyings) -> @location(0) vec4f {
    return textureSampleLevel(picture, linear_sampler, in.uv, 0.0);
}

@fragment
fn shrink_volume(in: Varyings) -> @location(0) vec4f {
    let slices = max(textureDimensions(volume).z / 2u, 1u);
    return textureSampleLevel(volume, linear_sampler, vec3f(in.uv, (f32(in.slice) + 0.5) / f32(slices)), 0.0);
}

fn color_at(uv: vec2f) -> vec3f {
    return textureSampleLevel(picture, linear_sampler, uv, 0.0).rgb;
}

@fragment
fn show(in: Varyings) -> @location(0) vec4f {
    return vec4f(color_at(in.uv), 1.0);
}

// Undoes the decoding of an sRGB texture.
@fragment
fn show_encoded(in: Varyings) -> @location(0) vec4f {
    let c = color_at(in.uv);
    return vec4f(select(1.055 * pow(c, vec3f(1.0 / 2.4)) - 0.055, 12.92 * c, c <= vec3f(0.0031308)), 1.0);
}

// Cancels the encoding of an sRGB surface.
@fragment
fn show_decoded(in: Varyings) -> @location(0) vec4f {
    let c = color_at(in.uv);
    return vec4f(select(pow((c + 0.055) / 1.055, vec3f(2.4)), c / 12.92, c <= vec3f(0.04045)), 1.0);
}
