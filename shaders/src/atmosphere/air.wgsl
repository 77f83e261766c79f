//! A planet's air, after Hillaire (2020). Lengths are in kilometres, and `mu` is a cosine from the zenith.
//!
//! Positions are heights and never radii, because 32 bits resolve a radius to half a metre only.

struct Medium {
    rayleigh_scattering: vec3f,
    rayleigh_height: f32,
    ozone_absorption: vec3f,
    mie_height: f32,
    ground_albedo: vec3f,
    mie_anisotropy: f32,
    ground_radius: f32,
    thickness: f32,
    mie_scattering: f32,
    mie_extinction: f32,
    multiple_scattering: f32,
}

@group(3) @binding(1) var<uniform> air: Medium;

const PI = 3.14159265;
const TRANSMITTANCE_SIZE = vec2f(256.0, 64.0);

/// The air at one height, per kilometre.
struct Coefficients {
    rayleigh: vec3f,
    mie: f32,
    extinction: vec3f,
}

fn coefficients(height: f32) -> Coefficients {
    let rayleigh = air.rayleigh_scattering * exp(-height / air.rayleigh_height);
    let haze = exp(-height / air.mie_height);
    let ozone = air.ozone_absorption * max(1.0 - abs(height - 25.0) / 15.0, 0.0);
    return Coefficients(rayleigh, air.mie_scattering * haze, rayleigh + air.mie_extinction * haze + ozone);
}

fn horizon_distance_squared(height: f32) -> f32 {
    return height * (2.0 * air.ground_radius + height);
}

fn horizon_mu(height: f32) -> f32 {
    return -sqrt(horizon_distance_squared(height)) / (air.ground_radius + height);
}

fn distance_to_space(height: f32, mu: f32) -> f32 {
    let along = (air.ground_radius + height) * mu;
    let room = horizon_distance_squared(air.thickness) - horizon_distance_squared(height);
    return sqrt(max(along * along + room, 0.0)) - along;
}

fn distance_to_ground(height: f32, mu: f32) -> f32 {
    let along = (air.ground_radius + height) * mu;
    let horizon = horizon_distance_squared(height);
    return horizon / max(sqrt(max(along * along - horizon, 0.0)) - along, 1e-6);
}

fn height_at_horizon_distance(squared: f32) -> f32 {
    return squared / (sqrt(squared + air.ground_radius * air.ground_radius) + air.ground_radius);
}

fn height_along(height: f32, mu: f32, travelled: f32) -> f32 {
    let gained = travelled * (travelled + 2.0 * (air.ground_radius + height) * mu);
    return height_at_horizon_distance(max(horizon_distance_squared(height) + gained, 0.0));
}

/// The middle and the length of one of `count` steps that grow away from the start of a ray.
fn growing_step(index: f32, count: f32, ray_length: f32) -> vec2f {
    return vec2f(index * (index + 1.0) + 0.5, 2.0 * index + 1.0) * (ray_length / (count * count));
}

/// The texture coordinate of a table whose first and last texel centres stand for 0 and 1.
fn table_uv(place: vec2f, size: vec2f) -> vec2f {
    return (place * (size - 1.0) + 0.5) / size;
}

/// Where a height and a `mu` above the horizon lie in the transmittance table, from 0 to 1.
fn transmittance_place(height: f32, mu: f32) -> vec2f {
    let top = sqrt(horizon_distance_squared(air.thickness));
    let horizon = sqrt(horizon_distance_squared(height));
    let shortest = air.thickness - height;
    return vec2f((distance_to_space(height, mu) - shortest) / (horizon + top - shortest), horizon / top);
}

/// The inverse of `transmittance_place`: a height and a `mu`.
fn transmittance_ray(place: vec2f) -> vec2f {
    let top = sqrt(horizon_distance_squared(air.thickness));
    let horizon = place.y * top;
    let height = height_at_horizon_distance(horizon * horizon);
    let way = max(mix(air.thickness - height, horizon + top, place.x), 1e-4);
    let mu = ((top - horizon) * (top + horizon) - way * way) / (2.0 * (air.ground_radius + height) * way);
    return vec2f(height, select(clamp(mu, -1.0, 1.0), 1.0, place.x == 0.0));
}

/// `cosine` is 1 when looking at the light, in all three phase functions.
fn rayleigh_phase(cosine: f32) -> f32 {
    return 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
}

fn henyey_greenstein(cosine: f32, g: f32) -> f32 {
    let spread = 1.0 + g * g - 2.0 * g * cosine;
    return (1.0 - g * g) / (4.0 * PI * spread * sqrt(spread));
}

fn cornette_shanks(cosine: f32, g: f32) -> f32 {
    return henyey_greenstein(cosine, g) * 1.5 * (1.0 + cosine * cosine) / (2.0 + g * g);
}
