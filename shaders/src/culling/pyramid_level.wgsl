//! Fills a level of the depth pyramid with the farthest of each 2 x 2 texels in the level below.

import super::super::shading::fullscreen::vs_fullscreen;

@group(1) @binding(0) var below: texture_2d<u32>;

fn farthest(at: vec2i) -> u32 {
    let corners = vec4i(2 * at, min(2 * at + 1, vec2i(textureDimensions(below)) - 1));
    return max(
        max(textureLoad(below, corners.xy, 0).r, textureLoad(below, corners.zy, 0).r),
        max(textureLoad(below, corners.xw, 0).r, textureLoad(below, corners.zw, 0).r),
    );
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) u32 {
    return farthest(vec2i(pixel.xy));
}

@group(2) @binding(0) var output: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(8, 8)
fn cs_main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(output)) {
        textureStore(output, id.xy, vec4u(farthest(vec2i(id.xy))));
    }
}
