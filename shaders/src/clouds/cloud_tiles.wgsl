//! Finds where the rays of each tile of the clouds' picture can meet cloud, so that the march passes over the rest.
//!
//! One cone holds all of a tile's rays. A stretch of it is clear if the noise on its axis falls too far short of a
//! cloud to make that up within it.

import super::super::clouds::slab::{
    LAST_MARK, STEEPEST, TILE_EDGE, base, ceiling, clear_pace, doublings_per_mark, eye_place, head_start,
    local_threshold, place_per_metre, shape_noise, slab, taper
};
import super::super::shading::fullscreen::vs_fullscreen;
import super::super::sky::sky::{observer, view_ray};

/// The distances at which something that climbs by `rise` in a metre has climbed at least `height`.
fn span_above(height: f32, rise: f32) -> vec2f {
    let crossing = height / select(rise, 1e-6, abs(rise) < 1e-6);
    return select(vec2f(0.0, crossing), vec2f(crossing, slab.max_distance), rise > -1e-6);
}

/// The marks between which any part of the cone is at a height that has clouds.
fn marks_in_slab(rise: f32, spread: f32) -> vec2f {
    let above = span_above(slab.bottom - slab.eye_height, rise + spread);
    let below = span_above(slab.eye_height - ceiling(), spread - rise);
    let span = clamp(vec2f(max(above.x, below.x), min(above.y, below.y)), vec2f(), vec2f(slab.max_distance));
    return log2(1.0 + span / head_start()) / doublings_per_mark();
}

/// The marks at which cloud may begin, pause, resume and end. The pause is the longest one. All are 0 if it is clear.
fn texel(tile: vec2f) -> vec4f {
    let axis = view_ray((tile + 0.5) * TILE_EDGE * slab.texel_size);
    let spread = (TILE_EDGE - 1.0) * length(vec2f(length(observer.right), length(observer.up)) * slab.texel_size);
    let span = marks_in_slab(axis.y, spread);
    if span.y <= span.x {
        return vec4f();
    }
    let heading = place_per_metre(axis);
    let pace = clear_pace(heading);
    let doublings = doublings_per_mark();
    let growth = exp2(doublings) - 1.0;
    let end = min(span.y, LAST_MARK);

    var found = vec4f();
    var mark = floor(span.x);
    for (var i = 0; i < i32(LAST_MARK); i++) {
        if mark >= end {
            break;
        }
        let start = head_start() * exp2(mark * doublings);
        let half_length = 0.5 * growth * start;
        let middle = start + half_length - head_start();
        let radius = spread * (middle + half_length);
        let place = eye_place() + heading * middle;
        let sway = (radius + half_length * abs(axis.y)) / slab.thickness;
        let shortfall = local_threshold(place) + taper(max(place.w - sway, 0.0)) - shape_noise(place.xyz);
        let slack = STEEPEST * slab.shape_per_metre * length(vec2f(radius, half_length));
        if shortfall + base(place.w + sway) < slack || slab.veil > 0.0 {
            if found.w == 0.0 {
                found.x = mark;
            } else if mark - found.w > found.z - found.y {
                found = vec4f(found.x, found.w, mark, 0.0);
            }
            found.w = mark + 1.0;
        }
        // A ball of this radius is clear. The cone leaves it a little sooner than its axis does.
        let reach = max(shortfall, 0.0) * pace;
        let widest = radius + spread * reach;
        let clear = sqrt(max(reach * reach - widest * widest, 0.0)) + half_length;
        mark += max(floor(log2(1.0 + clear / start) / doublings), 1.0);
    }
    return found / LAST_MARK;
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return texel(floor(pixel.xy));
}

@group(2) @binding(0) var output: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn cs_main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(output)) {
        textureStore(output, id.xy, texel(vec2f(id.xy)));
    }
}
