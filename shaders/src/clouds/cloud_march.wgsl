//! Marches rays through a level slab of cloud, after Schneider's Nubis. Lengths are in metres.
//! @switch ATLAS Read the noise from 2D atlases, and not from 3D textures.

import super::super::atmosphere::air::{air, henyey_greenstein};
import super::super::clouds::atlas::sample_atlas;
import super::super::shading::fullscreen::vs_fullscreen;
import super::super::sky::sky::{clear_sky, observer, sky_view_at, store_radiance, transmittance, view_ray};

/// `Clouds` in the form that the march wants. Origins are where the camera is in each noise, in tiles.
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
const MOST_LIGHT_STEPS = 8;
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

/// From 0 at the slab's bottom to 1 at its top. `offset` is from the camera, here and below.
fn altitude(offset: vec3f) -> f32 {
    return (offset.y + (slab.eye_height - slab.bottom)) / slab.thickness;
}

/// The noise at which cloud begins. It swells and sinks across several tiles, which hides that they repeat.
fn local_threshold(offset: vec3f) -> f32 {
    let at = (slab.shape_origin.xz + offset.xz * slab.shape_per_metre) * (6.28318531 / WEATHER_TILES);
    return slab.threshold + WEATHER_SWING * sin(3.0 * at.x + at.y + 1.0) * sin(2.0 * at.y - at.x + 2.0);
}

/// How far inside an uneroded cloud a point is. Clouds have flat bases and narrow towards the top.
fn depth_in_shape(offset: vec3f, threshold: f32) -> f32 {
    let y = altitude(offset);
    let profile = 0.75 * y * y + 4.0 * max(0.07 - y, 0.0);
    return shape_noise(slab.shape_origin + offset * slab.shape_per_metre) - threshold - profile;
}

fn density(inside: f32, billow: f32) -> f32 {
    return clamp((inside - slab.erosion * (1.0 - billow)) * SHARPNESS, slab.veil, 1.0);
}

fn optical_depth_to_sun(offset: vec3f, threshold: f32) -> f32 {
    let y = altitude(offset);
    let climb = select(y, 1.0 - y, observer.sun.y > 0.0) / max(abs(observer.sun.y), 1e-4);
    let way = slab.thickness * min(climb, 1.5);
    var sum = 0.0;
    var start = 0.0;
    for (var i = 0; i < MOST_LIGHT_STEPS; i++) {
        if f32(i) >= slab.light_steps {
            break;
        }
        let share = f32(i + 1) / slab.light_steps;
        let end = way * share * share * share;
        let at = offset + observer.sun * (0.5 * (start + end));
        // Only the first steps are short enough to resolve the detail.
        var billow = 0.5;
        if i < 2 {
            billow = detail_noise(slab.detail_origin + at * slab.detail_per_metre);
        }
        sum += density(depth_in_shape(at, threshold), billow) * (end - start);
        start = end;
    }
    return sum * slab.extinction;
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

/// The clouds' light, and in `a` their transmittance.
fn texel(pixel: vec2f) -> vec4f {
    let ray = view_ray((pixel + 0.5) * slab.texel_size);
    let span = slab_span(ray.y);
    if span.y <= span.x {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    let cosine = dot(ray, observer.sun);
    let phases = vec2f(two_lobes(cosine, 1.0), 2.0 * slab.diffusion * two_lobes(cosine, 0.5));
    // The zenith, and the sky 14 degrees up at a right angle to the sun.
    let skylight = 0.5 * slab.ambient * (sky_view_at(vec2f()) + sky_view_at(vec2f(0.707, 0.3)));
    // The planet's curve raises the sun for clouds that lie towards it.
    let sun_rise = dot(ray.xz, observer.sun.xz) / (1000.0 * air.ground_radius);
    let phase = step_phase(pixel);

    // Steps grow with distance, as pixels do. The head start keeps them from vanishing when the camera is in the slab.
    let head_start = 0.2 * slab.thickness;
    let growth = pow((span.y + head_start) / (span.x + head_start), 1.0 / slab.view_steps) - 1.0;
    var start = span.x;
    var light = vec3f();
    var through = 1.0;
    var weighted_distance = 0.0;
    for (var i = 0; i < MOST_VIEW_STEPS; i++) {
        if f32(i) >= slab.view_steps || through < OPAQUE {
            break;
        }
        let stride = (start + head_start) * growth;
        let travelled = start + stride * phase;
        start += stride;
        let offset = ray * travelled;
        let threshold = local_threshold(offset);
        let inside = depth_in_shape(offset, threshold);
        if inside > 0.0 || slab.veil > 0.0 {
            let detail_point = slab.detail_origin + offset * slab.detail_per_metre;
            let billow = detail_noise(detail_point) + 0.35 * (detail_noise(4.0 * detail_point.zxy) - 0.5);
            let here = density(inside, min(billow, 1.0));
            if here > 0.0 {
                let depth = optical_depth_to_sun(offset, threshold);
                let beer = exp(-depth);
                let powder = 1.0 - slab.powder_strength * beer * beer;
                // Light that has bounced many times falls off as in diffusion, far more slowly than by Beer's law.
                let scattered = phases.x * beer * powder + phases.y / (1.0 + 0.4 * depth);
                let height = 0.001 * (slab.eye_height + offset.y);
                let sun = observer.illuminance * transmittance(height, observer.sun.y + sun_rise * travelled);
                let y = altitude(offset);
                let source = sun * scattered + skylight * (0.6 + 0.6 * y) + slab.ground_glow * (1.0 - y);
                let stopped = through * (1.0 - exp(-here * slab.extinction * stride));
                light += source * stopped;
                weighted_distance += travelled * stopped;
                through -= stopped;
            }
        }
    }
    if through >= 1.0 {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }

    // A ray that stopped early counts as opaque, or else the sun's disc would shine through any cloud.
    let opacity = select(1.0 - through, 1.0, through < OPAQUE);
    let mean_distance = weighted_distance / (1.0 - through);
    let color = mix(clear_sky(ray), light / (1.0 - through), exp(-slab.haze * mean_distance));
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
        textureStore(output, id.xy, texel(vec2f(id.xy)));
    }
}
