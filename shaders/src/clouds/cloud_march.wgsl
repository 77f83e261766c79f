//! Marches rays through a level slab of cloud, after Schneider's Nubis. Lengths are in metres.
//! @switch ATLAS Read the noise from 2D atlases, and not from 3D textures.

import super::super::atmosphere::air::{air, henyey_greenstein};
import super::super::clouds::atlas::sample_atlas;
import super::super::shading::fullscreen::vs_fullscreen;
import super::super::sky::sky::{clear_sky, observer, sky_view_at, store_radiance, transmittance, view_ray};

/// `Clouds` in the form that the march wants. Origins are where the camera is in each noise, in tiles.
///
/// With the sky's uniforms it fills the 16 rows that ES 2 guarantees.
struct Slab {
    shape_origin: vec3f,
    shape_per_metre: f32,
    detail_origin: vec3f,
    detail_per_metre: f32,
    /// Extinction by the air in front of a cloud.
    haze: vec3f,
    ambient: f32,
    ground_glow: vec3f,
    diffusion: f32,
    eye_height: f32,
    bottom: f32,
    thickness: f32,
    max_distance: f32,
    threshold: f32,
    erosion: f32,
    extinction: f32,
    veil: f32,
    g_forward: f32,
    g_back: f32,
    lobe_mix: f32,
    powder_strength: f32,
    texel_size: vec2f,
    jitter: f32,
    view_steps: f32,
    shape_atlas: vec4f,
    light_steps: f32,
}

@group(1) @binding(0) var<uniform> slab: Slab;
@group(1) @binding(1) var noise_sampler: sampler;
@if(!ATLAS) @group(1) @binding(2) var shape_volume: texture_3d<f32>;
@if(!ATLAS) @group(1) @binding(3) var detail_volume: texture_3d<f32>;
@if(ATLAS) @group(1) @binding(4) var shape_atlas: texture_2d<f32>;
@if(ATLAS) @group(1) @binding(5) var detail_atlas: texture_2d<f32>;

/// How far the weather moves the threshold either way.
const WEATHER_SWING: f32 = 0.15;
/// The tiles of shape after which the weather repeats.
const WEATHER_TILES: f32 = 5.0;
/// The detail always has 32 voxels along an edge.
const DETAIL_ATLAS = vec4f(32.0, 6.0, vec2f(1.0 / 204.0));
const MOST_VIEW_STEPS = 128;
/// Step `k` to the sun runs from `k` cubed to `k + 1` cubed, since the nearest cloud matters most.
const NEAR_MIDDLES = vec4f(0.5, 4.5, 17.5, 45.5);
const FAR_MIDDLES = vec4f(94.5, 170.5, 279.5, 427.5);
const NEAR_LENGTHS = vec4f(1.0, 7.0, 19.0, 37.0);
const FAR_LENGTHS = vec4f(61.0, 91.0, 127.0, 169.0);
/// How much less cloud there is at the slab's top than at its bottom.
const TAPER = 0.75;
/// The shape noise hardly ever changes by more than this in the length of a tile.
const STEEPEST = 8.0;
/// Density per unit of noise above the threshold.
const SHARPNESS = 7.0;
const OPAQUE = 0.01;

@if(!ATLAS)
fn shape_noise(point: vec3f) -> f32 {
    return textureSampleLevel(shape_volume, noise_sampler, point, 0.0).r;
}

@if(!ATLAS)
fn detail_noise(point: vec3f) -> f32 {
    return textureSampleLevel(detail_volume, noise_sampler, point, 0.0).r;
}

@if(ATLAS)
fn shape_noise(point: vec3f) -> f32 {
    return sample_atlas(shape_atlas, noise_sampler, slab.shape_atlas, point);
}

@if(ATLAS)
fn detail_noise(point: vec3f) -> f32 {
    return sample_atlas(detail_atlas, noise_sampler, DETAIL_ATLAS, point);
}

/// A place is a point of the shape noise, and an altitude from 0 at the slab's bottom to 1 at its top.
fn place_per_metre(direction: vec3f) -> vec4f {
    return vec4f(direction * slab.shape_per_metre, direction.y / slab.thickness);
}

/// The noise at which cloud begins. It swells and sinks across several tiles, which hides that they repeat.
fn local_threshold(place: vec4f) -> f32 {
    let turn = 6.28318531 / WEATHER_TILES;
    let waves = sin(place.x * turn * vec2f(3.0, -1.0) + place.z * turn * vec2f(1.0, 2.0) + vec2f(1.0, 2.0));
    return slab.threshold + WEATHER_SWING * waves.x * waves.y;
}

/// What an altitude adds to the threshold, in two parts: clouds narrow towards the top, and have flat bases.
fn taper(y: f32) -> f32 {
    return TAPER * y * y;
}

fn base(y: f32) -> f32 {
    return saturate(0.28 - 4.0 * y);
}

fn density(inside: f32, billow: f32) -> f32 {
    return clamp((inside - slab.erosion * (1.0 - billow)) * SHARPNESS, slab.veil, 1.0);
}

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
fn optical_depth_to_sun(place: vec4f, detail_point: vec3f, threshold: f32) -> f32 {
    let climb = select(place.w, 1.0 - place.w, observer.sun.y > 0.0) / max(abs(observer.sun.y), 1e-4);
    let steps = slab.light_steps;
    let metres = slab.thickness / (steps * steps * steps) * min(climb, 1.5);
    let near_lengths = NEAR_LENGTHS * step(vec4f(0.5, 1.5, 2.5, 3.5), vec4f(steps));
    let far_lengths = FAR_LENGTHS * step(vec4f(4.5, 5.5, 6.5, 7.5), vec4f(steps));
    let way = place_per_metre(observer.sun) * metres;
    // Only the first steps are short enough to resolve the detail.
    let detail_way = observer.sun * (slab.detail_per_metre * metres);
    let billows = vec2f(
        detail_noise(detail_point + detail_way * NEAR_MIDDLES.x),
        detail_noise(detail_point + detail_way * NEAR_MIDDLES.y),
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

fn two_lobes(cosine: f32, focus: f32) -> f32 {
    let forward = henyey_greenstein(cosine, slab.g_forward * focus);
    return mix(forward, henyey_greenstein(cosine, slab.g_back * focus), slab.lobe_mix);
}

/// The distances at which a ray enters and leaves the slab. It misses if the second is not the greater.
fn slab_span(rise: f32) -> vec2f {
    let slope = select(rise, 1e-6, abs(rise) < 1e-6);
    let planes = (vec2f(slab.bottom, slab.bottom + slab.thickness) - slab.eye_height) / slope;
    return vec2f(max(min(planes.x, planes.y), 0.0), min(max(planes.x, planes.y), slab.max_distance));
}

/// Where in its steps a pixel samples. The four places alternate in blocks of 2 x 2, which upsampling averages.
fn step_phase(pixel: vec2f) -> f32 {
    let odd = 2.0 * fract(0.5 * pixel);
    return 0.5 + slab.jitter * (fract(0.5 * odd.x + 0.75 * odd.y) - 0.375);
}

/// Sums over a ray's steps, each weighted by the share of the ray that stops there.
struct Gathered {
    /// Sunlight that has come straight, and that has bounced many times.
    direct: vec3f,
    diffused: vec3f,
    altitude: f32,
    distance: f32,
    /// What is left of the ray.
    through: f32,
}

fn march(ray: vec3f, span: vec2f, phase: f32) -> Gathered {
    // Steps grow with distance, as pixels do. The head start keeps them from vanishing when the camera is in the slab.
    let head_start = 0.2 * slab.thickness;
    let doublings = log2((span.y + head_start) / (span.x + head_start)) / slab.view_steps;
    let growth = max(exp2(doublings) - 1.0, 1e-6);
    let first_stride = (span.x + head_start) * growth;
    let strides_ahead = 1.0 / growth + phase;
    // Above this altitude no noise makes a cloud.
    let highest = select(sqrt(max(1.0 + WEATHER_SWING - slab.threshold, 0.0) / TAPER), 1.0, slab.veil > 0.0);
    let headroom = slab.bottom + highest * slab.thickness - slab.eye_height;
    let end = select(span.y, min(span.y, headroom / ray.y), ray.y > 0.0);

    let eye = vec4f(slab.shape_origin, (slab.eye_height - slab.bottom) / slab.thickness);
    let heading = place_per_metre(ray);
    // Where the noise falls short of a cloud, it needs some way to make that up.
    let steepest = STEEPEST * slab.shape_per_metre + 2.0 * TAPER * max(-heading.w, 0.0);
    let pace = select(1.0 / steepest, 0.0, slab.veil > 0.0);
    // The planet's curve raises the sun for clouds that lie towards it.
    let sun_rise = dot(ray.xz, observer.sun.xz) / (1000.0 * air.ground_radius);

    var sum = Gathered(vec3f(), vec3f(), 0.0, 0.0, 1.0);
    var taken = 0.0;
    for (var i = 0; i < MOST_VIEW_STEPS; i++) {
        let stride = first_stride * exp2(taken * doublings);
        let travelled = stride * strides_ahead - head_start;
        if taken >= slab.view_steps || travelled > end {
            break;
        }
        let place = eye + heading * travelled;
        let threshold = local_threshold(place);
        let shortfall = threshold + taper(place.w) - shape_noise(place.xyz);
        // Only whole steps are skipped, which keeps the phase.
        taken += 1.0 + floor(max(shortfall, 0.0) * pace / stride);
        let inside = -shortfall - base(place.w);
        if inside > 0.0 || slab.veil > 0.0 {
            let detail_point = slab.detail_origin + ray * (travelled * slab.detail_per_metre);
            let billow = detail_noise(detail_point) + 0.35 * (detail_noise(4.0 * detail_point.zxy) - 0.5);
            let here = density(inside, min(billow, 1.0));
            if here > 0.0 {
                let stopped = sum.through * (1.0 - exp(-here * slab.extinction * stride));
                let height = 0.001 * (slab.eye_height + ray.y * travelled);
                let sun = stopped * transmittance(height, observer.sun.y + sun_rise * travelled);
                let depth = optical_depth_to_sun(place, detail_point, threshold);
                let beer = exp(-depth);
                sum.direct += sun * (beer * (1.0 - slab.powder_strength * beer * beer));
                // Light that has bounced many times falls off as in diffusion, far more slowly than by Beer's law.
                sum.diffused += sun / (1.0 + 0.4 * depth);
                sum.altitude += place.w * stopped;
                sum.distance += travelled * stopped;
                sum.through -= stopped;
                if sum.through < OPAQUE {
                    break;
                }
            }
        }
    }
    return sum;
}

/// The clouds' light, and in `a` their transmittance.
fn texel(pixel: vec2f) -> vec4f {
    let ray = view_ray((pixel + 0.5) * slab.texel_size);
    let span = slab_span(ray.y);
    if span.y <= span.x {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    let sum = march(ray, span, step_phase(pixel));
    if sum.through >= 1.0 {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    let stopped = 1.0 - sum.through;
    let cosine = dot(ray, observer.sun);
    let sunlight = sum.direct * two_lobes(cosine, 1.0) + sum.diffused * (2.0 * slab.diffusion * two_lobes(cosine, 0.5));
    // The zenith, and the sky 14 degrees up at a right angle to the sun.
    let skylight = 0.5 * slab.ambient * (sky_view_at(vec2f()) + sky_view_at(vec2f(0.707, 0.3)));
    let y = sum.altitude / stopped;
    let light = sunlight * (observer.illuminance / stopped) + skylight * (0.6 + 0.6 * y) + slab.ground_glow * (1.0 - y);

    // A ray that stopped early counts as opaque, or else the sun's disc would shine through any cloud.
    let opacity = select(stopped, 1.0, sum.through < OPAQUE);
    let mean_distance = sum.distance / stopped;
    let color = mix(clear_sky(ray), light, exp(-slab.haze * mean_distance));
    let cover = opacity * (1.0 - smoothstep(0.6, 1.0, mean_distance / slab.max_distance));
    return vec4f(store_radiance(color * cover), 1.0 - cover);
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
