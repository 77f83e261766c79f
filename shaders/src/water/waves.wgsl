//! Four Gerstner waves on deep water, one in each component. The first two are the swell, the others the chop.

import super::super::shading::brdf::PI;

const LONGEST_SWELL: f32 = 24.0;
const SHORTEST_SWELL: f32 = 13.0;
const LONGEST_CHOP: f32 = 6.0;
const SHORTEST_CHOP: f32 = 3.5;
const WAVELENGTHS = vec4f(LONGEST_SWELL, SHORTEST_SWELL, LONGEST_CHOP, SHORTEST_CHOP);
const WAVENUMBERS = 2.0 * PI / WAVELENGTHS;
/// The cosines and sines of 0, 25, -40 and 65 degrees from the wind.
const ALONG_WIND = vec4f(1.0, 0.9063078, 0.7660444, 0.4226183);
const ACROSS_WIND = vec4f(0.0, 0.4226183, -0.6427876, 0.9063078);

struct Waves {
    /// The x and z of each layer's unit heading.
    x: vec4f,
    z: vec4f,
    amplitudes: vec4f,
    /// How far water moves sideways, for each metre that it rises.
    sway: f32,
}

fn wave_amplitudes(height: f32, swell: f32, chop: f32) -> vec4f {
    return vec4f(0.30, 0.18, 0.06, 0.03) * height * vec4f(swell, swell, chop, chop);
}

/// `steepness`, held below what would make crests loop over.
fn wave_sway(amplitudes: vec4f, steepness: f32) -> f32 {
    return min(steepness, 0.95 / max(dot(WAVENUMBERS, amplitudes), 1e-6));
}

fn waves_in(wind: vec2f, amplitudes: vec4f, sway: f32) -> Waves {
    let x = wind.x * ALONG_WIND - wind.y * ACROSS_WIND;
    let z = wind.y * ALONG_WIND + wind.x * ACROSS_WIND;
    return Waves(x, z, amplitudes, sway);
}

/// Each layer's angle for the water whose place at rest is `rest`.
fn wave_angles(waves: Waves, rest: vec2f, phases: vec4f) -> vec4f {
    return WAVENUMBERS * (waves.x * rest.x + waves.z * rest.y) - phases;
}

fn wave_displacement(waves: Waves, angles: vec4f) -> vec3f {
    let sideways = waves.sway * waves.amplitudes * cos(angles);
    return vec3f(dot(sideways, waves.x), dot(waves.amplitudes, sin(angles)), dot(sideways, waves.z));
}

fn wave_normal(waves: Waves, angles: vec4f) -> vec3f {
    let slopes = WAVENUMBERS * waves.amplitudes;
    let rise = slopes * cos(angles);
    let squeeze = waves.sway * slopes * sin(angles);
    let shear = -dot(squeeze, waves.x * waves.z);
    let along_x = vec3f(1.0 - dot(squeeze, waves.x * waves.x), dot(rise, waves.x), shear);
    let along_z = vec3f(shear, dot(rise, waves.z), 1.0 - dot(squeeze, waves.z * waves.z));
    return normalize(cross(along_z, along_x));
}

/// 1 for each layer that samples `spacing` metres apart can show, falling to 0 for those that would alias.
fn resolvable(spacing: f32) -> vec4f {
    return 1.0 - smoothstep(vec4f(0.25), vec4f(0.5), spacing / WAVELENGTHS);
}
