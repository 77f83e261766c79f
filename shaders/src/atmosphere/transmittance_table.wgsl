//! Builds the transmittance table. It holds square roots, which keep a low sun's colour even in 8 bits.

import super::super::atmosphere::air::{
    TRANSMITTANCE_SIZE, coefficients, distance_to_space, growing_step, height_along, transmittance_ray
};
import super::super::shading::fullscreen::vs_fullscreen;

const STEPS = 40;

fn texel(at: vec2f) -> vec4f {
    let ray = transmittance_ray(at / (TRANSMITTANCE_SIZE - 1.0));
    let way = distance_to_space(ray.x, ray.y);
    var depth = vec3f();
    for (var i = 0; i < STEPS; i++) {
        let span = growing_step(f32(i), f32(STEPS), way);
        depth += coefficients(height_along(ray.x, ray.y, span.x)).extinction * span.y;
    }
    return vec4f(exp(-0.5 * depth), 1.0);
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return texel(floor(pixel.xy));
}

@group(2) @binding(0) var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn cs_main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(output)) {
        textureStore(output, id.xy, texel(vec2f(id.xy)));
    }
}
