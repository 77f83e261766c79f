//! Where a level slab holds cloud, for the passes that look for it. Lengths are in metres.
//! @switch ATLAS Read the noise from 2D atlases, and not from 3D textures.

import super::super::clouds::atlas::sample_atlas;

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
    /// The size of a texel of the tiles' texture.
    tile_size: vec2f,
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
/// How much less cloud there is at the slab's top than at its bottom.
const TAPER: f32 = 0.75;
/// The shape noise hardly ever changes by more than this in the length of a tile.
const STEEPEST = 8.0;
/// The rays along an edge of a tile.
const TILE_EDGE: f32 = 8.0;
const LAST_MARK = 255.0;
/// Density per unit of noise above the threshold.
const SHARPNESS = 7.0;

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

/// The phases of the weather's two waves, at the x and z of a place.
fn weather_angles(ground: vec2f) -> vec2f {
    let turn = 6.28318531 / WEATHER_TILES;
    return ground.x * turn * vec2f(3.0, -1.0) + ground.y * turn * vec2f(1.0, 2.0) + vec2f(1.0, 2.0);
}

fn weather_threshold(angles: vec2f) -> f32 {
    let waves = sin(angles);
    return slab.threshold + WEATHER_SWING * waves.x * waves.y;
}

/// The noise at which cloud begins. It swells and sinks across several tiles, which hides that they repeat.
fn local_threshold(place: vec4f) -> f32 {
    return weather_threshold(weather_angles(place.xz));
}

fn density(inside: f32, billow: f32) -> f32 {
    return clamp((inside - slab.erosion * (1.0 - billow)) * SHARPNESS, slab.veil, 1.0);
}

/// What an altitude adds to the threshold, in two parts: clouds narrow towards the top, and have flat bases.
fn taper(y: f32) -> f32 {
    return TAPER * y * y;
}

fn base(y: f32) -> f32 {
    return saturate(0.28 - 4.0 * y);
}

/// The camera's place.
fn eye_place() -> vec4f {
    return vec4f(slab.shape_origin, (slab.eye_height - slab.bottom) / slab.thickness);
}

/// The height above which no noise makes a cloud.
fn ceiling() -> f32 {
    let highest = sqrt(max(1.0 + WEATHER_SWING - slab.threshold, 0.0) / TAPER);
    return slab.bottom + slab.thickness * select(min(highest, 1.0), 1.0, slab.veil > 0.0);
}

/// The metres along `heading` that are clear for each unit by which the noise falls short of a cloud.
fn clear_pace(heading: vec4f) -> f32 {
    let steepest = STEEPEST * slab.shape_per_metre + 2.0 * TAPER * max(-heading.w, 0.0);
    return select(1.0 / steepest, 0.0, slab.veil > 0.0);
}

/// Steps grow with distance, as pixels do. The head start keeps them from vanishing when the camera is in the slab.
fn head_start() -> f32 {
    return 0.2 * slab.thickness;
}

/// A tile gives distances as marks, which fit a byte. With the head start, they double this often from one to the next.
fn doublings_per_mark() -> f32 {
    return log2(1.0 + slab.max_distance / head_start()) / LAST_MARK;
}
