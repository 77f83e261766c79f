//! Marches rays through a level slab of cloud, after Schneider's Nubis. Lengths are in metres.

import super::super::atmosphere::air::air;
import super::super::clouds::lighting::{CLEAR, Gathered, OPAQUE, cloud_texel, diffusion_loss, direct_share};
import super::super::clouds::slab::{
    LAST_MARK, TILE_EDGE, base, ceiling, clear_pace, density, detail_noise, doublings_per_mark, eye_place, head_start,
    local_threshold, place_per_metre, shape_noise, slab, taper
};
import super::super::shading::fullscreen::vs_fullscreen;
import super::super::sky::sky::{observer, table_sampler, transmittance, view_ray};

@group(1) @binding(6) var tiles: texture_2d<f32>;

const MOST_VIEW_STEPS = 128;
/// A ray keeps up to four hits, and stops to light them once it has no room for two more.
const MOST_HITS = 4;
const MOST_STOPS = MOST_VIEW_STEPS / (MOST_HITS - 1) + 1;
/// With less than this left of a ray, a hit takes the light of the one before.
const FAINT = 0.15;
/// Step `k` to the sun runs from `k` cubed to `k + 1` cubed, since the nearest cloud matters most.
const NEAR_MIDDLES = vec4f(0.5, 4.5, 17.5, 45.5);
const FAR_MIDDLES = vec4f(94.5, 170.5, 279.5, 427.5);
const NEAR_LENGTHS = vec4f(1.0, 7.0, 19.0, 37.0);
const FAR_LENGTHS = vec4f(61.0, 91.0, 127.0, 169.0);

fn noise_pair(start: vec4f, way: vec4f, shares: vec2f) -> vec2f {
    return vec2f(shape_noise(start.xyz + way.xyz * shares.x), shape_noise(start.xyz + way.xyz * shares.y));
}

fn density_pair(inside: vec2f, y: vec2f, billows: vec2f) -> vec2f {
    return vec2f(
        density(inside.x - taper(y.x) - base(y.x), billows.x),
        density(inside.y - taper(y.y) - base(y.y), billows.y),
    );
}

/// All samples are asked for before any is used, so that the GPU waits for them once.
fn optical_depth_to_sun(place: vec4f, point: vec3f, threshold: f32) -> f32 {
    let climb = select(place.w, 1.0 - place.w, observer.sun.y > 0.0) / max(abs(observer.sun.y), 1e-4);
    let steps = slab.light_steps;
    let metres = slab.thickness / (steps * steps * steps) * min(climb, 1.5);
    let near_lengths = NEAR_LENGTHS * step(vec4f(0.5, 1.5, 2.5, 3.5), vec4f(steps));
    let far_lengths = FAR_LENGTHS * step(vec4f(4.5, 5.5, 6.5, 7.5), vec4f(steps));
    let way = place_per_metre(observer.sun) * metres;
    // Only the first steps are short enough to resolve the detail.
    let detail_way = observer.sun * (slab.detail_per_metre * metres);
    let billows = vec2f(
        detail_noise(point + detail_way * NEAR_MIDDLES.x),
        detail_noise(point + detail_way * NEAR_MIDDLES.y),
    );
    let near = vec4f(noise_pair(place, way, NEAR_MIDDLES.xy), noise_pair(place, way, NEAR_MIDDLES.zw));
    var far = vec2f();
    if steps > 4.0 {
        far = noise_pair(place, way, FAR_MIDDLES.xy);
    }
    let near_y = place.w + way.w * NEAR_MIDDLES;
    let far_y = place.w + way.w * FAR_MIDDLES;
    var sum = dot(density_pair(near.xy - threshold, near_y.xy, billows), near_lengths.xy)
        + dot(density_pair(near.zw - threshold, near_y.zw, vec2f(0.5)), near_lengths.zw)
        + dot(density_pair(far - threshold, far_y.xy, vec2f(0.5)), far_lengths.xy);
    if steps > 6.0 {
        let last = noise_pair(place, way, FAR_MIDDLES.zw);
        sum += dot(density_pair(last - threshold, far_y.zw, vec2f(0.5)), far_lengths.zw);
    }
    return sum * metres * slab.extinction;
}

/// The distances at which a ray enters and leaves the slab. It misses if the second is not the greater.
fn slab_span(rise: f32) -> vec2f {
    let slope = select(rise, 1e-6, abs(rise) < 1e-6);
    let planes = (vec2f(slab.bottom, slab.bottom + slab.thickness) - slab.eye_height) / slope;
    // Cut at `max_distance` itself, a ray to the horizon would crowd all its steps into clouds that are fading out.
    return vec2f(max(min(planes.x, planes.y), 0.0), min(max(planes.x, planes.y), 2.0 * slab.max_distance));
}

/// Where in its steps a pixel samples. The four places alternate in blocks of 2 x 2, which upsampling averages.
fn step_phase(pixel: vec2f) -> f32 {
    let odd = 2.0 * fract(0.5 * pixel);
    return 0.5 + slab.jitter * (fract(0.5 * odd.x + 0.75 * odd.y) - 0.375);
}

/// Adds the light of a step that stops the share `stopped` of its ray.
fn gather(sum: ptr<function, Gathered>, ray: vec3f, travelled: f32, stopped: f32) {
    let place = eye_place() + place_per_metre(ray) * travelled;
    let height = 0.001 * (slab.eye_height + ray.y * travelled);
    // The planet's curve raises the sun for clouds that lie towards it.
    let sun_rise = dot(ray.xz, observer.sun.xz) / (1000.0 * air.ground_radius);
    let sun = stopped * transmittance(height, observer.sun.y + sun_rise * travelled);
    let depth = optical_depth_to_sun(place, detail_point(ray, travelled), local_threshold(place));
    sum.direct += sun * direct_share(depth);
    sum.diffused += sun / diffusion_loss(depth);
    sum.altitude += place.w * stopped;
    sum.distance += travelled * stopped;
}

fn detail_point(ray: vec3f, travelled: f32) -> vec3f {
    return slab.detail_origin + ray * (travelled * slab.detail_per_metre);
}

/// Steps in cloud that are not lit yet, latest first.
struct Hits {
    distances: vec4f,
    /// The share of the ray that stops at each.
    shares: vec4f,
}

fn hit(hits: ptr<function, Hits>, through: ptr<function, f32>, travelled: f32, opacity: f32) {
    let share = *through * opacity;
    if *through < FAINT && hits.shares.x > 0.0 {
        hits.shares.x += share;
    } else if share > 0.0 {
        *hits = Hits(vec4f(travelled, hits.distances.xyz), vec4f(share, hits.shares.xyz));
    }
    *through -= share;
}

/// By how much the noise falls short of a cloud, bases aside.
fn shortfall(place: vec4f) -> f32 {
    return local_threshold(place) + taper(place.w) - shape_noise(place.xyz);
}

@if(!ATLAS)
fn clear_steps(metres: f32, stride: f32) -> f32 {
    return floor(max(metres, 0.0) / stride);
}

/// The tiles leave little to skip, and beside the atlases' arithmetic it costs more than it saves.
@if(ATLAS)
fn clear_steps(metres: f32, stride: f32) -> f32 {
    return 0.0;
}

fn billow(point: vec3f) -> f32 {
    return min(detail_noise(point) + 0.35 * (detail_noise(4.0 * point.zxy) - 0.5), 1.0);
}

/// `marks` are the tile's: where cloud may begin, pause, resume and end.
fn march(ray: vec3f, span: vec2f, phase: f32, marks: vec4f) -> Gathered {
    let start = span.x + head_start();
    let doublings = max(log2((span.y + head_start()) / start) / slab.view_steps, 1e-6);
    let growth = max(exp2(doublings) - 1.0, 1e-6);
    let first_strides = start * growth * vec2f(1.0, 1.0 + growth);
    let strides_ahead = 1.0 / growth + phase;
    // The first step at or past each mark. Only whole steps are ever skipped, which keeps the phase.
    let first_step = log2(first_strides.x * strides_ahead / head_start());
    let headroom = max(ceiling() - slab.eye_height, 0.0) / max(ray.y, 1e-6);
    let last = min(marks.w * doublings_per_mark(), select(128.0, log2(1.0 + headroom / head_start()), ray.y > 0.0));
    let steps = ceil((vec4f(marks.xyz * doublings_per_mark(), last) - first_step) / doublings);
    let end = min(steps.w, slab.view_steps);
    let heading = place_per_metre(ray);
    let pace = clear_pace(heading);

    var sum = Gathered(vec3f(), vec3f(), 0.0, 0.0, 1.0);
    var through = 1.0;
    var taken = max(steps.x, 0.0);
    // Neighbouring rays meet cloud at different steps. Lit on the spot, each hit would keep the others waiting.
    for (var stop = 0; stop < MOST_STOPS; stop++) {
        var hits = Hits();
        // Two steps at a time, so that the GPU waits for their samples once.
        for (var i = 0; i < MOST_VIEW_STEPS / 2; i++) {
            taken = select(taken, max(taken, steps.z), taken >= steps.y);
            if taken >= end || through < OPAQUE || hits.shares.z > 0.0 {
                break;
            }
            let strides = first_strides * exp2(taken * doublings);
            let travelled = strides * strides_ahead - head_start();
            let near = eye_place() + heading * travelled.x;
            let far = eye_place() + heading * travelled.y;
            let shortfalls = vec2f(shortfall(near), shortfall(far));
            let inside = -shortfalls - vec2f(base(near.w), base(far.w));
            if max(inside.x, inside.y) > 0.0 || slab.veil > 0.0 {
                let billows = vec2f(billow(detail_point(ray, travelled.x)), billow(detail_point(ray, travelled.y)));
                let densities = vec2f(density(inside.x, billows.x), density(inside.y, billows.y));
                let opacities = 1.0 - exp(-densities * slab.extinction * strides);
                hit(&hits, &through, travelled.x, opacities.x);
                if taken + 1.0 < end && through >= OPAQUE {
                    hit(&hits, &through, travelled.y, opacities.y);
                }
            }
            taken += 2.0 + clear_steps(shortfalls.y * pace, strides.y);
        }
        let is_last = hits.shares.z == 0.0;
        for (var i = 0; i < MOST_HITS; i++) {
            if hits.shares.x == 0.0 {
                break;
            }
            gather(&sum, ray, hits.distances.x, hits.shares.x);
            hits = Hits(vec4f(hits.distances.yzw, 0.0), vec4f(hits.shares.yzw, 0.0));
        }
        if is_last {
            break;
        }
    }
    sum.through = through;
    return sum;
}

/// The clouds' light, and in `a` their transmittance.
fn texel(pixel: vec2f) -> vec4f {
    let tile = (floor(pixel / TILE_EDGE) + 0.5) * slab.tile_size;
    let marks = LAST_MARK * textureSampleLevel(tiles, table_sampler, tile, 0.0);
    if marks.w < 0.5 {
        return CLEAR;
    }
    let ray = view_ray((pixel + 0.5) * slab.texel_size);
    let span = slab_span(ray.y);
    if min(span.y, slab.max_distance) <= span.x {
        return CLEAR;
    }
    return cloud_texel(march(ray, span, step_phase(pixel), marks), ray);
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return texel(floor(pixel.xy));
}

@group(2) @binding(0) var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn cs_main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(output)) {
        // From the bottom up: the slowest rays are near the horizon, and started last they would leave the GPU idle.
        let pixel = vec2u(id.x, textureDimensions(output).y - 1 - id.y);
        textureStore(output, pixel, texel(vec2f(pixel)));
    }
}
