//! A cube texture behind everything else.

struct View {
    /// Turns a point of the screen into the direction that it looks in.
    to_direction: mat3x3f,
}

var<immediate> view: View;

@group(0) @binding(0) var sky: texture_cube<f32>;
@group(0) @binding(1) var sky_sampler: sampler;

struct Ray {
    @builtin(position) position: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Ray {
    let point = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Ray(vec4f(point, 1.0, 1.0), view.to_direction * vec3f(point, -1.0));
}

@fragment
fn look(ray: Ray) -> @location(0) vec4f {
    return textureSample(sky, sky_sampler, ray.direction);
}
