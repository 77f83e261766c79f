//! Open water: waves, ripples, glitter, caustics, foam, refraction and a fade into the horizon.
//! @switch CUBEMAP Reflect a cube map instead of `env_color`.
//! @switch DEPTH Read the depth of the bed, for absorption, refraction and foam.
//! @switch REDUCED Fit a board: harder shadows, sparks from a texture, and arithmetic that holds in 16 bits.

import super::super::frame::frame::{frame, screen_uv, wind_heading};
import super::super::shading::brdf::{WATER_F0, schlick, transmittance};
import super::super::shading::ripples::{add_ripples, ripple_places, ripples_at, tiling_sampler};
import super::super::surroundings::surroundings::{color_behind, depth_behind, environment, over_scene};
@if(!REDUCED) import super::super::surroundings::surroundings::{
    eye_distance, path_behind, seen_point, shadow_point, sunlight, toward_eye,
};
@if(REDUCED) import super::super::surroundings::reduced::{
    eye_distance, path_behind, seen_point, shadow_point, sunlight, toward_eye,
};
import super::glitter::{glitter_lobe, sparkle};
import super::waves::{resolvable, wave_amplitudes, wave_angles, wave_displacement, wave_normal, wave_sway, waves_in};

/// The look of a body of water.
struct Sea {
    /// The height of the water at rest, in metres.
    /// @default(0) @section(Basic)
    level: f32,
    /// The edge of the square of water around the camera, in metres.
    /// @default(60) @range(1, 2000) @section(Basic)
    size: f32,
    /// Scales the swell.
    /// @default(1) @range(0, 3) @section(Basic)
    big_wave_height: f32,
    /// Scales the chop.
    /// @default(1) @range(0, 3) @section(Basic)
    small_wave_height: f32,
    /// Scales time for the waves, the ripples and the caustics.
    /// @default(1) @range(0, 4) @section(Basic)
    speed: f32,
    /// The brightness of the net of light on the bed.
    /// @default(0.15) @range(0, 0.5) @section(Basic)
    caustic_intensity: f32,
    /// The radiance of deep water.
    /// @default(0, 0.1, 0.3) @range(0, 16) @color @section(Basic)
    water_color: vec3f,

    /// The radiance of the fog.
    /// @default(0.5, 0.6, 0.7) @range(0, 16) @color @section(Colour and fog) @bake
    fog_color: vec3f,
    /// The fog's extinction per metre.
    /// @default(0.012) @range(0, 0.1) @section(Colour and fog)
    fog_density: f32,
    /// How far the water and the fog take on the sky's colour.
    /// @default(0) @range(0, 1) @section(Colour and fog)
    sky_blend: f32,
    /// How fully the far water fades into the sky.
    /// @default(1) @range(0, 1) @section(Colour and fog)
    horizon_fade: f32,
    /// Where that fade starts, as a part of half of `size`.
    /// @default(0.7) @range(0, 0.98) @section(Colour and fog) @bake
    horizon_start: f32,
    /// Where it ends. The range keeps it inside the mesh.
    /// @default(0.95) @range(0.01, 0.98) @section(Colour and fog) @bake
    horizon_end: f32,
    /// The water's alpha when there is no depth to read.
    /// @default(0.8) @range(0, 1) @section(Colour and fog)
    @if(!DEPTH) opacity: f32,

    /// The radiance of foam.
    /// @default(1, 1, 1) @range(0, 16) @color @section(Foam) @bake
    @if(DEPTH) foam_color: vec3f,
    /// The depth of water, in metres along the view, at which foam ends.
    /// @default(0.3) @range(0, 2) @section(Foam)
    @if(DEPTH) foam_distance: f32,
    /// How far foam is torn into lace.
    /// @default(0) @range(0, 1) @section(Foam) @bake
    @if(DEPTH) foam_breakup: f32,

    /// What it reflects when there is no environment map.
    /// @default(0.5, 0.6, 0.7) @range(0, 16) @color @section(Reflection)
    @if(!CUBEMAP) env_color: vec3f,
    /// How much the environment map is blurred.
    /// @default(0) @range(0, 1) @section(Reflection) @bake
    @if(CUBEMAP) roughness: f32,
    /// How tightly the glitter gathers around the sun's reflection.
    /// @default(96) @range(32, 256) @section(Reflection) @bake
    glint_power: f32,
    /// Sparks per metre.
    /// @default(80) @range(20, 200) @section(Reflection) @bake
    glint_scale: f32,
    /// How fast the sparks change.
    /// @default(2) @range(0.5, 5) @section(Reflection) @bake
    glint_speed: f32,

    /// The water's extinction per metre.
    /// @default(0.3, 0.06, 0.02) @range(0, 10) @section(Underwater)
    @if(DEPTH) absorption: vec3f,
    /// How far waves shift the bed, as a part of the screen.
    /// @default(0.03) @range(0, 0.1) @section(Underwater) @bake
    @if(DEPTH) refraction: f32,

    /// How far ripples tilt the normal.
    /// @default(0.3) @range(0, 1.5) @section(Advanced)
    normal_strength: f32,
    /// The brightness of the sun's glitter.
    /// @default(0) @range(0, 2) @section(Advanced)
    glint_strength: f32,
    /// Scales all four waves.
    /// @default(1) @range(0, 2) @section(Advanced)
    wave_height: f32,
    /// How sharp the crests are.
    /// @default(0.8) @range(0, 1) @section(Advanced)
    steepness: f32,
    /// Repeats per metre of the two layers of ripples.
    /// @default(0.5, 1.5) @range(0.01, 4) @section(Advanced) @bake
    ripple_tiling: vec2f,
    /// How fast each layer moves in a wind of 5 m/s, in repeats per second.
    /// @default(0.05, -0.08) @range(-1, 1) @section(Advanced) @bake
    ripple_speed: vec2f,
}

/// What the CPU works out for each frame.
struct Moment {
    /// Each wave's phase. A float could not hold it for long, so the CPU wraps it.
    /// @default(2.4, 3.3, 4.8, 0)
    phases: vec4f,
    /// The radiance of the sky at the horizon.
    /// @default(0.6, 0.7, 0.9)
    sky: vec3f,
}

/// Where each wave and pattern stands below the eye. The CPU wraps them, so 16 bits hold them at any place and time.
@if(REDUCED)
struct Origins {
    phases: vec4f,
    /// Texture coordinates. The first two are of two layers each.
    ripples: vec4f,
    nets: vec4f,
    lace: vec2f,
    sparks: vec2f,
    /// `wind_heading`, for which Mali-400's vertex stage has no room.
    /// @default(0.96, 0.28)
    heading: vec2f,
}

/// @material
@group(1) @binding(0) var<uniform> sea: Sea;
@group(1) @binding(3) var caustic_pattern: texture_2d<f32>;
@group(3) @binding(0) var<uniform> moment: Moment;
@if(REDUCED) @group(3) @binding(1) var<uniform> origins: Origins;

/// Cells along the mesh's edge.
const CELLS: u32 = 128u;
/// Up to this size the cells are equal. Larger water keeps such cells near the camera and stretches the outer ones.
const EVEN_SIZE = 60.0;
/// The part of the way out at which stretching starts.
const EVEN_PART = 0.4;
/// Repeats per metre, and per second, of the two nets of caustics and of the foam's lace. The fine net slides backwards.
const BROAD_NET_TILING: f32 = 0.25;
const FINE_NET_TILING: f32 = 0.33;
const LACE_TILING: f32 = 0.6;
const BROAD_NET_SPEED: f32 = 0.10;
const FINE_NET_SPEED: f32 = 0.15;
const LACE_SPEED: f32 = 0.02;
const NET_SPEEDS = vec2f(BROAD_NET_SPEED, FINE_NET_SPEED);
/// Texels along the edge of `caustic_pattern`, each of which holds a spark.
const PATTERN_SIZE: u32 = 256u;

struct Varyings {
    @builtin(position) position: vec4f,
    /// The `seen_point`, and its depth along the camera's axis.
    @location(0) seen: vec4f,
    /// Linear in the position at rest, so each pixel gets the waves' true normal however coarse the mesh.
    @location(1) angles: vec4f,
    @location(2) amplitudes: vec4f,
    @location(3) shadow: vec4f,
    @location(4) sway: f32,
}

@if(!REDUCED)
fn water_time() -> f32 {
    return frame.time * sea.speed;
}

/// The texture coordinates of two nets of light that slide over each other. `bed` is of a `seen_point`.
fn net_places(bed: vec2f) -> vec4f {
    let tiling = vec2f(BROAD_NET_TILING, FINE_NET_TILING).xxyy;
    @if(!REDUCED) return tiling * bed.xyxy + vec4f(1.0, 1.0, -1.0, -1.0) * fract(NET_SPEEDS * water_time()).xxyy;
    @if(REDUCED) return origins.nets - tiling * bed.xyxy;
}

fn heading() -> vec2f {
    @if(!REDUCED) return wind_heading();
    @if(REDUCED) return origins.heading;
}

/// How far the water at `ground` has faded into the sky.
fn horizon(ground: vec2f) -> f32 {
    return faded_at(distance(ground, frame.eye.xz) / (0.5 * sea.size));
}

/// `reach` is a part of half of `size`.
fn faded_at(reach: f32) -> f32 {
    let start = min(sea.horizon_start, sea.horizon_end - 1e-3);
    return smoothstep(start, sea.horizon_end, reach) * sea.horizon_fade;
}

/// `grid` runs from -1 to 1.
@vertex
fn vs_main(@location(0) grid: vec2f) -> Varyings {
    let even = 0.5 * min(sea.size, EVEN_SIZE);
    let extra = 0.5 * sea.size - even;
    let outer = max(abs(grid) - EVEN_PART, vec2f(0.0)) / (1.0 - EVEN_PART);
    let step_size = 2.0 / f32(CELLS);
    let cell = even * step_size;
    // Following the camera in whole cells keeps vertices from sliding over the waves.
    let rest = floor(frame.eye.xz / cell + 0.5) * cell + grid * even + sign(grid) * outer * outer * outer * extra;
    let furthest = max(outer.x, outer.y);
    let spacing = cell + 3.0 * furthest * furthest * extra * step_size / (1.0 - EVEN_PART);

    let amplitudes = wave_amplitudes(sea.wave_height, sea.big_wave_height, sea.small_wave_height);
    let sway = wave_sway(amplitudes, sea.steepness);
    // Waves die with the fade, so that none carries the mesh's border inside it.
    let waves = waves_in(heading(), amplitudes * resolvable(spacing) * (1.0 - horizon(rest)), sway);
    @if(!REDUCED) let angles = wave_angles(waves, rest, moment.phases);
    @if(REDUCED) let angles = wave_angles(waves, rest - frame.eye.xz, origins.phases);
    let world = vec3f(rest.x, sea.level, rest.y) + wave_displacement(waves, angles);
    let clip = frame.view_projection * vec4f(world, 1.0);
    let seen = vec4f(seen_point(world), clip.w);
    let shadow = shadow_point(world, vec3f(0.0, 1.0, 0.0));
    return Varyings(clip, seen, angles, amplitudes, shadow, sway);
}

fn surface_normal(in: Varyings) -> vec3f {
    let height = max(abs(frame.eye.y - sea.level), 0.5);
    @if(!REDUCED) let to_eye = frame.eye - in.seen.xyz;
    @if(REDUCED) let reach = eye_distance(in.seen.xyz);
    // About how much water one pixel covers along the view.
    @if(!REDUCED) let footprint = dot(to_eye, to_eye) / height * frame.inv_resolution.y;
    @if(REDUCED) let footprint = reach * frame.inv_resolution.y * (reach / height);
    let waves = waves_in(heading(), in.amplitudes * resolvable(0.5 * footprint), in.sway);
    @if(!REDUCED) let ripples = ripple_places(in.seen.xz, sea.ripple_tiling, sea.ripple_speed, water_time());
    @if(REDUCED) let ripples = origins.ripples - sea.ripple_tiling.xxyy * in.seen.xzxz;
    return add_ripples(wave_normal(waves, in.angles), ripples_at(ripples), sea.normal_strength);
}

@if(!REDUCED)
fn sparks(in: Varyings) -> f32 {
    return sparkle(in.seen.xz * sea.glint_scale + frame.time * sea.glint_speed);
}

@if(REDUCED)
fn sparks(in: Varyings) -> f32 {
    let place = origins.sparks - sea.glint_scale / f32(PATTERN_SIZE) * in.seen.xz;
    return 0.6 + 0.8 * textureSample(caustic_pattern, tiling_sampler, place).b;
}

fn caustics(places: vec4f) -> f32 {
    return min(
        textureSample(caustic_pattern, tiling_sampler, places.xy).r,
        textureSample(caustic_pattern, tiling_sampler, places.zw).r,
    );
}

/// The bed, refracted, lit by caustics and absorbed into `water`.
@if(DEPTH)
fn bed_through(in: Varyings, normal: vec3f, water: vec3f, sun: vec3f) -> vec3f {
    let straight = screen_uv(in.position);
    let bent = straight + sea.refraction * normal.xz;
    // What stands in front of the water must not show in it.
    let uv = select(bent, straight, depth_behind(bent) < in.seen.w);
    let depth = depth_behind(uv);
    @if(!REDUCED) let nets = net_places((frame.eye + (in.seen.xyz - frame.eye) * depth / in.seen.w).xz);
    @if(REDUCED) let nets = net_places(in.seen.xz * (depth / in.seen.w));
    let lit = color_behind(uv).rgb + sun * caustics(nets) * sea.caustic_intensity;
    return mix(water, lit, transmittance(sea.absorption, path_behind(in.seen, depth)));
}

@if(DEPTH)
fn foam(in: Varyings) -> f32 {
    @if(!REDUCED) let place = LACE_TILING * in.seen.xz + fract(LACE_SPEED * water_time());
    @if(REDUCED) let place = origins.lace - LACE_TILING * in.seen.xz;
    let lace = textureSample(caustic_pattern, tiling_sampler, place).g;
    let reach = sea.foam_distance * (1.0 - sea.foam_breakup * (1.0 - lace));
    let path = path_behind(in.seen, depth_behind(screen_uv(in.position)));
    return select(0.0, 1.0 - smoothstep(0.0, max(reach, 1e-6), path), reach > 0.0);
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let normal = surface_normal(in);
    let view = toward_eye(in.seen.xyz);
    let sun = sunlight(in.shadow);
    let water = mix(sea.water_color, moment.sky, sea.sky_blend);

    @if(DEPTH) let below = bed_through(in, normal, water, sun);
    @else let below = water + sun * caustics(net_places(in.seen.xz)) * sea.caustic_intensity;

    // A ray that a wave sends downwards meets more water, and goes on to the sky.
    @if(CUBEMAP) let ray = reflect(-view, normal);
    @if(CUBEMAP) let mirrored = environment(vec3f(ray.x, abs(ray.y), ray.z), sea.roughness);
    @if(!CUBEMAP) let mirrored = sea.env_color;
    var color = mix(below, mirrored, schlick(WATER_F0, dot(normal, view)));

    color += sun * glitter_lobe(normal, view, frame.sun_direction, sea.glint_power) * sparks(in) * sea.glint_strength;
    @if(DEPTH) {
        color = mix(color, sea.foam_color, foam(in));
    }

    let fog = mix(sea.fog_color, 0.8 * moment.sky, sea.sky_blend);
    color = mix(fog, color, exp(-sea.fog_density * eye_distance(in.seen.xyz)));
    @if(!REDUCED) let faded = horizon(in.seen.xz);
    @if(REDUCED) let faded = faded_at(length(in.seen.xz / (0.5 * sea.size)));
    @if(DEPTH) let alpha = 1.0;
    @if(!DEPTH) let alpha = mix(sea.opacity, 1.0, faded);
    return over_scene(in.position, vec4f(mix(color, moment.sky, faded), 1.0) * alpha);
}
