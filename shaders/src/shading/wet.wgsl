//! What rain does to the ground.

import super::super::frame::frame::frame;
import super::brdf::grazing;

/// How wet the weather leaves a surface. Water runs off what does not face up.
fn weather_wetness(normal: vec3f) -> f32 {
    return frame.weather.x * saturate(normal.y);
}

/// What the albedo is multiplied by.
fn wet_shade(wet: f32, darkening: f32, porosity: f32) -> f32 {
    return mix(1.0, darkening, wet * porosity);
}

/// Schlick's reflectance for a whole environment. Rough ground hides its own grazing sheen, until water polishes it.
fn rough_fresnel(straight_on: vec3f, roughness: f32, cosine: f32) -> vec3f {
    let gloss = 1.0 - roughness;
    return mix(straight_on, max(vec3f(gloss * gloss), straight_on), grazing(cosine));
}
