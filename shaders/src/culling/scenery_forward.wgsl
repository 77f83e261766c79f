//! Draws clusters and shades every fragment.

import super::super::culling::cluster::{ClusterInstance, ClusterVertex};
import super::super::culling::collapse::unless_rejected;
import super::super::culling::scenery::{CUTOFF, Surface, albedo, albedo_sampler, shade, surface_of};

@vertex
fn vs_main(vertex: ClusterVertex, instance: ClusterInstance) -> Surface {
    var surface = surface_of(vertex, instance);
    surface.clip = unless_rejected(surface.clip, instance);
    return surface;
}

@fragment
fn fs_main(surface: Surface) -> @location(0) vec4f {
    let texel = textureSample(albedo, albedo_sampler, surface.uv);
    if texel.a < CUTOFF {
        discard;
    }
    return shade(surface, texel.rgb);
}
