//! What a `REDUCED` variant imports in place of the same names from `surroundings.wgsl`.

import super::super::frame::frame::frame;
import super::super::shading::half::direction_and_length;
import super::surroundings::{nearest_sampler, shadow_map, shadow_point as point_from_corner};

/// The way to the eye. A 16-bit float has too few digits for a place in the world.
fn seen_point(position: vec3f) -> vec3f {
    return frame.eye - position;
}

fn toward_eye(point: vec3f) -> vec3f {
    return direction_and_length(point).xyz;
}

fn eye_distance(point: vec3f) -> f32 {
    return direction_and_length(point).w;
}

fn path_behind(point: vec4f, behind: f32) -> f32 {
    return max(behind - point.w, 0.0) * (eye_distance(point.xyz) / point.w);
}

/// It counts from the middle of the map, where floats are finest.
fn shadow_point(position: vec3f, normal: vec3f) -> vec4f {
    return point_from_corner(position, normal) - vec4f(0.5, 0.5, 0.0, 0.0);
}

/// The two high bytes of a packed depth.
fn caster(uv: vec2f) -> f32 {
    return dot(textureSampleLevel(shadow_map, nearest_sampler, uv, 0.0).rg, vec2f(255.0 / 256.0, 255.0 / 65536.0));
}

/// It blends four texels.
fn sunlight(point: vec4f) -> vec3f {
    let size = max(point.w, 1.0);
    let at = point.xy * size - 0.5;
    let corner = floor(at);
    let uvs = (corner.xyxy + vec4f(0.5, 0.5, 1.5, 1.5)) / size + 0.5;
    let lit = step(vec4f(min(point.z, 0.999)), vec4f(caster(uvs.xy), caster(uvs.zy), caster(uvs.xw), caster(uvs.zw)));
    let rows = mix(lit.xz, lit.yw, at.x - corner.x);
    let is_outside = point.w < 1.0 || max(abs(point.x), abs(point.y)) > 0.5;
    return frame.sun_color * select(mix(rows.x, rows.y, at.y - corner.y), 1.0, is_outside);
}
