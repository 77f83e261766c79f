//! What a surface sees of the scene around it: the sun's shadows, the environment, and what lies behind it.

import super::super::frame::frame::{frame, decode_hdr, from_target, screen_uv, to_target};
import super::super::mesh::vertex::unit;
import super::super::shading::depth::unpack_depth;

struct ShadowView {
    /// From the world to the shadow map's uv and depth.
    to_map: mat4x4f,
    /// Texels along the map's edge, or 0 if there is no map.
    /// @default(0)
    map_size: f32,
    /// The width of a texel in metres.
    /// @default(0)
    texel_width: f32,
}

@group(2) @binding(0) var<uniform> shadow_view: ShadowView;
@group(2) @binding(1) var nearest_sampler: sampler;
@group(2) @binding(2) var smooth_sampler: sampler;
@group(2) @binding(3) var shadow_map: texture_2d<f32>;
@group(2) @binding(4) var environment_map: texture_cube<f32>;
@group(2) @binding(5) var opaque_color: texture_2d<f32>;
@group(2) @binding(6) var opaque_depth: texture_2d<f32>;

/// The environment's level for a roughness of 1.
const ROUGHEST_LEVEL: f32 = 6.0;

/// What `toward_eye`, `eye_distance` and `path_behind` take. Work it out in the vertex stage.
fn seen_point(position: vec3f) -> vec3f {
    return position;
}

/// The unit vector from a `seen_point` to the eye.
fn toward_eye(point: vec3f) -> vec3f {
    return unit(frame.eye - point);
}

fn eye_distance(point: vec3f) -> f32 {
    return distance(frame.eye, point);
}

/// What `sunlight` takes. Work it out in the vertex stage, which has uniform rows to spare.
fn shadow_point(position: vec3f, normal: vec3f) -> vec4f {
    // Lifted clear of the surface by the filter's reach, so that it does not shadow itself.
    let lifted = position + (1.8 * normal + frame.sun_direction) * shadow_view.texel_width;
    return vec4f((shadow_view.to_map * vec4f(lifted, 1.0)).xyz, shadow_view.map_size);
}

fn lit_texel(uv: vec2f, depth: f32) -> f32 {
    return step(depth, unpack_depth(textureSampleLevel(shadow_map, nearest_sampler, uv, 0.0)));
}

fn lit_row(uv: vec2f, texel: f32, depth: f32) -> vec3f {
    let across = vec2f(texel, 0.0);
    return vec3f(lit_texel(uv - across, depth), lit_texel(uv, depth), lit_texel(uv + across, depth));
}

fn spline_weights(offset: f32) -> vec3f {
    return vec3f(0.5 * (0.5 - offset) * (0.5 - offset), 0.75 - offset * offset, 0.5 * (0.5 + offset) * (0.5 + offset));
}

/// The sun's illuminance at a `shadow_point`.
fn sunlight(point: vec4f) -> vec3f {
    if point.w < 1.0 || any(abs(point.xy - 0.5) > vec2f(0.5)) {
        return frame.sun_color;
    }
    let texel = 1.0 / point.w;
    let depth = min(point.z, 0.9999);
    let centre = (floor(point.xy * point.w) + 0.5) * texel;
    let offset = (point.xy - centre) * point.w;
    let across = spline_weights(offset.x);
    let rows = vec3f(
        dot(across, lit_row(centre - vec2f(0.0, texel), texel, depth)),
        dot(across, lit_row(centre, texel, depth)),
        dot(across, lit_row(centre + vec2f(0.0, texel), texel, depth)),
    );
    return frame.sun_color * dot(rows, spline_weights(offset.y));
}

/// Diffuse light from the sky, and less of it from the ground.
fn ambient_light(normal: vec3f) -> vec3f {
    return frame.ambient * (0.7 + 0.3 * normal.y);
}

/// The radiance from `direction`, blurred as a surface of this roughness blurs it.
fn environment(direction: vec3f, roughness: f32) -> vec3f {
    return decode_hdr(textureSampleLevel(environment_map, smooth_sampler, direction, roughness * ROUGHEST_LEVEL).rgb);
}

/// The scene's linear colour and coverage before this effect drew.
fn color_behind(uv: vec2f) -> vec4f {
    let texel = textureSampleLevel(opaque_color, nearest_sampler, uv, 0.0);
    return vec4f(from_target(texel.rgb), texel.a);
}

/// Metres along the camera's axis to the opaque scene.
fn depth_behind(uv: vec2f) -> f32 {
    return unpack_depth(textureSampleLevel(opaque_depth, nearest_sampler, uv, 0.0)) * frame.far;
}

/// Metres along the view ray from a surface to what lies `behind` it. `world.w` is the surface's own depth.
fn path_behind(world: vec4f, behind: f32) -> f32 {
    return max(behind - world.w, 0.0) * distance(world.xyz, frame.eye) / world.w;
}

/// What to write to lay a premultiplied colour over the scene.
///
/// The hardware blends into a float target. It cannot blend encoded colours, so there the shader does it from a copy.
fn over_scene(position: vec4f, color: vec4f) -> vec4f {
    var result = color;
    if frame.encoded != 0u {
        result += color_behind(screen_uv(position)) * (1.0 - color.a);
    }
    return vec4f(to_target(result.rgb), result.a);
}
