//! Draws clusters and shades every fragment.
//! @switch REDUCED Fit a board: no place in the world reaches the fragment stage, whose floats may have 16 bits.
//! @exclude(REDUCED && COLLAPSE)

import super::super::culling::cluster::{ClusterInstance, ClusterVertex};
import super::super::culling::collapse::unless_rejected;
import super::super::culling::scenery::{
    CUTOFF, Placing, Surface, albedo, albedo_sampler, shade, shade_placed, shadow_place, surface_of
};
import super::super::frame::frame::frame;
import super::super::shading::half::direction_and_length;

fn cut_out(uv: vec2f) -> vec3f {
    let texel = textureSample(albedo, albedo_sampler, uv);
    if texel.a < CUTOFF {
        discard;
    }
    return texel.rgb;
}

@if(!REDUCED)
@vertex
fn vs_main(vertex: ClusterVertex, instance: ClusterInstance) -> Surface {
    var surface = surface_of(vertex, instance);
    surface.clip = unless_rejected(surface.clip, instance);
    return surface;
}

@if(!REDUCED)
@fragment
fn fs_main(surface: Surface) -> @location(0) vec4f {
    return shade(surface, cut_out(surface.uv));
}

@if(REDUCED)
struct Seen {
    @builtin(position) clip: vec4f,
    /// The way from the eye, and the height.
    @location(0) sight: vec4f,
    @location(1) normal: vec4f,
    @location(2) color: vec3f,
    @location(3) uv: vec2f,
    @location(4) shadow: vec3f,
}

@if(REDUCED)
@vertex
fn vs_main(vertex: ClusterVertex, instance: ClusterInstance) -> Seen {
    let surface = surface_of(vertex, instance);
    let sight = vec4f(surface.position - frame.eye, surface.position.y);
    let shadow = shadow_place(surface.position, surface.normal.xyz);
    return Seen(surface.clip, sight, surface.normal, surface.color, surface.uv, shadow);
}

@if(REDUCED)
@fragment
fn fs_main(seen: Seen) -> @location(0) vec4f {
    let placing = Placing(direction_and_length(seen.sight.xyz), seen.sight.w, seen.shadow);
    return shade_placed(placing, normalize(seen.normal.xyz), seen.normal.w, seen.color * cut_out(seen.uv));
}
