//! Forms that still hold in 16-bit floats, whose squares overflow above 255 and vanish below 0.008.

import super::brdf::{Angles, PI};

/// Below this a highlight is narrower than 16 bits can resolve.
const LEAST_HALF_ROUGHNESS = 0.089;

/// A vector's direction, and in `w` its length.
fn direction_and_length(vector: vec3f) -> vec4f {
    let reach = abs(vector);
    let longest = max(max(reach.x, reach.y), max(reach.z, 1e-4));
    let scaled = vector / longest;
    let inverse = inverseSqrt(max(dot(scaled, scaled), 1e-4));
    return vec4f(scaled * inverse, longest / inverse);
}

/// Coordinates in tiling textures, less the whole tiles of those `at_eye`. They are then finest where they show most.
fn from_eye(places: vec4f, at_eye: vec4f) -> vec4f {
    return places - floor(at_eye + 0.5);
}

/// `ggx`, with a linear fit for its visibility. The cross product keeps the digits that `1 - n_h * n_h` loses.
fn half_ggx(angles: Angles, normal: vec3f, view: vec3f, light: vec3f, roughness: f32) -> f32 {
    let clamped = max(roughness, LEAST_HALF_ROUGHNESS);
    let a = clamped * clamped;
    let sum = view + light;
    // Four times as large, so that its square stays a normal number.
    let aside = cross(normal, sum) * (4.0 * inverseSqrt(max(dot(sum, sum), 1e-4)));
    let along = 4.0 * a * angles.n_h;
    let peak = 16.0 * a / max(dot(aside, aside) + along * along, 1e-4);
    let masking = mix(2.0 * angles.n_l * angles.n_v, angles.n_l + angles.n_v, a);
    return min(peak * peak * (0.5 / PI) / max(masking, 1e-3), 4000.0);
}
