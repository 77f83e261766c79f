//! Tests each cluster's box against the frustum and the depth pyramid.

import super::super::culling::records::{DRAWN, OCCLUDED, OUTSIDE_FRUSTUM, RECORD_ROW, record_texel};
import super::super::shading::fullscreen::vs_fullscreen;

struct Viewpoint {
    view_projection: mat4x4f,
    /// Their normals point inwards.
    planes: array<vec4f, 6>,
    /// In pixels.
    size: vec2f,
    depth_bias: f32,
    /// Whether to test against the pyramid.
    /// @toggle
    occlusion: u32,
    clusters: i32,
    /// Of the pyramid.
    /// @range(1, 16)
    levels: i32,
}

@group(1) @binding(0) var<uniform> viewpoint: Viewpoint;
/// The centre and the half size of each cluster's box.
@group(1) @binding(1) var boxes: texture_2d<f32>;
/// The bits of the farthest depth in each texel's footprint.
@group(1) @binding(2) var pyramid: texture_2d<u32>;

fn is_outside_frustum(center: vec3f, reach: vec3f) -> bool {
    var least = 0.0;
    for (var i = 0; i < 6; i++) {
        let plane = viewpoint.planes[i];
        least = min(least, dot(plane.xyz, center) + plane.w + dot(abs(plane.xyz), reach));
    }
    return least < 0.0;
}

fn is_occluded(center: vec3f, reach: vec3f) -> bool {
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var i = 0; i < 8; i++) {
        let side = select(vec3f(-1.0), vec3f(1.0), (vec3i(i) & vec3i(1, 2, 4)) != vec3i());
        let clip = viewpoint.view_projection * vec4f(center + side * reach, 1.0);
        // A box that crosses the near plane gets a depth that nothing hides.
        let point = select(clip.xyz / clip.w, vec3f(0.0, 0.0, -1.0), clip.z <= 0.0);
        low = min(low, point);
        high = max(high, point);
    }
    let size = viewpoint.size;
    let first = vec2i(clamp((0.5 + 0.5 * vec2f(low.x, -high.y)) * size, vec2f(), size - 1.0));
    let last = vec2i(clamp((0.5 + 0.5 * vec2f(high.x, -low.y)) * size, vec2f(), size - 1.0));
    // The lowest level on which the rectangle cannot touch more than 2 x 2 texels.
    let level = firstLeadingBit(max(max(last.x - first.x, last.y - first.y), 1) - 1) + 1;
    // Mesa's software drivers take one level for neighbouring threads, so all of them visit each level together.
    var farthest = 0u;
    for (var each = 0; each < min(viewpoint.levels, 32); each++) {
        let corners = vec4i(first, last) >> vec4u(u32(each));
        let here = max(
            max(textureLoad(pyramid, corners.xy, each).r, textureLoad(pyramid, corners.zy, each).r),
            max(textureLoad(pyramid, corners.xw, each).r, textureLoad(pyramid, corners.zw, each).r),
        );
        farthest = select(farthest, here, each <= level);
    }
    return low.z > bitcast<f32>(farthest) + viewpoint.depth_bias;
}

fn judge(cluster: i32) -> f32 {
    let center = textureLoad(boxes, record_texel(2 * cluster), 0).xyz;
    let reach = textureLoad(boxes, record_texel(2 * cluster + 1), 0).xyz;
    var verdict = DRAWN;
    if viewpoint.occlusion != 0 && is_occluded(center, reach) {
        verdict = OCCLUDED;
    }
    return select(verdict, OUTSIDE_FRUSTUM, is_outside_frustum(center, reach));
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(judge(min(i32(pixel.y) * RECORD_ROW + i32(pixel.x), viewpoint.clusters - 1)));
}

@group(2) @binding(0) var output: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn cs_main(@builtin(global_invocation_id) id: vec3u) {
    let cluster = i32(id.y) * RECORD_ROW + i32(id.x);
    if cluster < viewpoint.clusters {
        textureStore(output, id.xy, vec4f(judge(cluster)));
    }
}
