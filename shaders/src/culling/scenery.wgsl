//! The material of `Scenery`: a cut-out texture, a shadowed sun, light through leaves, and haze.

import super::super::culling::cluster::{ClusterInstance, ClusterVertex, tinted_color, world_normal, world_position};
import super::super::frame::frame::{frame, to_target};
import super::super::shading::depth::unpack_depth;
import super::super::shading::wet::{weather_wetness, wet_shade};

struct Outdoors {
    /// From the world to the shadow map's texels, and to its depth.
    shadow_x: vec4f,
    shadow_y: vec4f,
    shadow_depth: vec4f,
    haze_color: vec3f,
    haze_density: f32,
    haze_sun_color: vec3f,
    /// One over the height in which the haze thins by a factor of e.
    haze_falloff: f32,
    translucency: f32,
    /// Texels along the shadow map's edge.
    shadow_size: f32,
    /// Metres across one of them.
    shadow_texel: f32,
    /// Metres from depth 0 to depth 1.
    shadow_range: f32,
}

@group(1) @binding(0) var<uniform> outdoors: Outdoors;
@group(1) @binding(1) var albedo: texture_2d<f32>;
@group(1) @binding(2) var albedo_sampler: sampler;
@group(1) @binding(3) var shadow_map: texture_2d<f32>;

/// Texels with less alpha than this are cut out.
const CUTOFF = 0.5;

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    /// In `w`, 1 for foliage.
    @location(1) normal: vec4f,
    @location(2) color: vec3f,
    @location(3) uv: vec2f,
}

fn surface_of(vertex: ClusterVertex, instance: ClusterInstance) -> Surface {
    let position = world_position(vertex, instance);
    let normal = vec4f(world_normal(vertex, instance), vertex.normal.w);
    return Surface(frame.view_projection * vec4f(position, 1.0), position, normal, tinted_color(vertex, instance), vertex.uv);
}

fn shadow_caster(texel: vec2f) -> f32 {
    return unpack_depth(textureLoad(shadow_map, vec2i(texel), 0));
}

/// Where a surface lies among the centres of the shadow map's texels, and its depth there.
fn shadow_place(position: vec3f, normal: vec3f) -> vec3f {
    let lifted = vec4f(position + normal * (1.5 * outdoors.shadow_texel), 1.0);
    let at = vec2f(dot(outdoors.shadow_x, lifted), dot(outdoors.shadow_y, lifted)) - 0.5;
    return vec3f(at, dot(outdoors.shadow_depth, lifted));
}

/// Light fades over some way behind a caster, which reads as sun in the depth of a crown and needs little bias.
fn sunlit(place: vec3f, foliage: f32) -> f32 {
    let at = place.xy;
    let corner = floor(at);
    if min(corner.x, corner.y) < 0.0 || max(corner.x, corner.y) > outdoors.shadow_size - 2.0 {
        return 1.0;
    }
    let casters = vec4f(
        shadow_caster(corner),
        shadow_caster(corner + vec2f(1.0, 0.0)),
        shadow_caster(corner + vec2f(0.0, 1.0)),
        shadow_caster(corner + 1.0),
    );
    let behind = (min(place.z, 1.0) - casters) * outdoors.shadow_range;
    let lit = saturate(1.0 - behind / (outdoors.shadow_texel * (3.0 + 6.0 * foliage)));
    let rows = mix(lit.xz, lit.yw, at.x - corner.x);
    // Shadows fade out before the map ends.
    let from_middle = abs(2.0 * at / outdoors.shadow_size - 1.0);
    return mix(mix(rows.x, rows.y, at.y - corner.y), 1.0, smoothstep(0.85, 1.0, max(from_middle.x, from_middle.y)));
}

/// What shading needs of a surface's position.
struct Placing {
    /// The unit vector from the eye, and the distance.
    sight: vec4f,
    height: f32,
    shadow: vec3f,
}

fn through_haze(radiance: vec3f, placing: Placing, sunward: f32) -> vec3f {
    let heights = max(vec2f(frame.eye.y, placing.height), vec2f()) * outdoors.haze_falloff;
    // Simpson's rule along the ray.
    let thinning = dot(exp(-vec3f(heights, 0.5 * (heights.x + heights.y))), vec3f(1.0, 1.0, 4.0) / 6.0);
    let depth = outdoors.haze_density * thinning * placing.sight.w;
    let haze = mix(outdoors.haze_color, outdoors.haze_sun_color, sunward);
    return mix(haze, radiance, exp(-depth * vec3f(0.75, 1.0, 1.35)));
}

fn shade(surface: Surface, texel: vec3f) -> vec4f {
    let normal = normalize(surface.normal.xyz);
    let sight = vec4f(normalize(surface.position - frame.eye), distance(surface.position, frame.eye));
    let placing = Placing(sight, surface.position.y, shadow_place(surface.position, normal));
    return shade_placed(placing, normal, surface.normal.w, surface.color * texel);
}

fn shade_placed(placing: Placing, normal: vec3f, foliage: f32, color: vec3f) -> vec4f {
    let toward_sun = 0.5 + 0.5 * dot(placing.sight.xyz, frame.sun_direction);
    let squared = toward_sun * toward_sun;
    let sunward = squared * squared * squared;
    // Leaves face every way, so light wraps around a crown, and they glow when seen against the sun.
    let wrap = 0.5 * foliage;
    let facing = saturate((dot(normal, frame.sun_direction) + wrap) / (1.0 + wrap));
    let glow = foliage * outdoors.translucency * (0.25 + sunward);
    let sun = frame.sun_color * ((facing + glow) * sunlit(placing.shadow, foliage) / 3.14159265);
    let albedo = color * wet_shade(weather_wetness(normal), 0.5, 1.0);
    let radiance = albedo * (sun + frame.ambient * (0.7 + 0.3 * normal.y));
    return vec4f(to_target(through_haze(radiance, placing, sunward)), 1.0);
}
