//! Looks up the sky from any material. `Sky::bind` supplies all of group 3.

import super::super::atmosphere::air::{PI, TRANSMITTANCE_SIZE, air, horizon_mu, table_uv, transmittance_place};
import super::super::frame::frame::{decode_hdr, encode_hdr};

/// The camera and the sun that the sky was last drawn for.
struct Observer {
    forward: vec3f,
    /// In kilometres.
    height: f32,
    /// From the middle of the picture to its right edge, at a distance of 1.
    right: vec3f,
    /// The angle by which the horizon lies below level.
    dip: f32,
    /// From the middle of the picture to its top edge, at a distance of 1.
    up: vec3f,
    /// The exposure if the tables are encoded in 8 bits, or 0 if they hold floats.
    encoding: f32,
    sun: vec3f,
    illuminance: f32,
    disc_radiance: vec3f,
    disc_radius: f32,
    /// The sun's compass direction, as x and z.
    sun_heading: vec2f,
    /// Half a texel of the clouds, or 0 if there are none.
    cloud_blur: vec2f,
    /// The angle that one pixel spans.
    pixel_angle: f32,
    /// Directions that rise less than this show the air at this rise.
    least_rise: f32,
}

@group(3) @binding(0) var<uniform> observer: Observer;
@group(3) @binding(2) var table_sampler: sampler;
@group(3) @binding(3) var transmittance_table: texture_2d<f32>;
@group(3) @binding(4) var sky_view_table: texture_2d<f32>;
@group(3) @binding(5) var cloud_picture: texture_2d<f32>;

const SKY_VIEW_SIZE = vec2f(192.0, 108.0);
const LARGEST_HALF_FLOAT = 65504.0;

fn store_radiance(radiance: vec3f) -> vec3f {
    if observer.encoding > 0.0 {
        return encode_hdr(radiance * observer.encoding);
    }
    return min(radiance, vec3f(LARGEST_HALF_FLOAT));
}

fn load_radiance(texel: vec3f) -> vec3f {
    if observer.encoding > 0.0 {
        return decode_hdr(texel) / observer.encoding;
    }
    return texel;
}

/// The share of sunlight that reaches a height in kilometres, with the sun at `mu`.
fn transmittance(height: f32, mu: f32) -> vec3f {
    let uv = table_uv(transmittance_place(height, mu), TRANSMITTANCE_SIZE);
    let root = textureSampleLevel(transmittance_table, table_sampler, uv, 0.0).rgb;
    return root * root * step(horizon_mu(height), mu);
}

/// The direction through a point of the picture, whose top left is 0, 0.
fn view_ray(uv: vec2f) -> vec3f {
    return normalize(observer.forward + observer.right * (2.0 * uv.x - 1.0) + observer.up * (1.0 - 2.0 * uv.y));
}

/// The point of the picture that shows `direction`, or the nearest to it.
fn view_uv(direction: vec3f) -> vec2f {
    let across = dot(direction, observer.right) / dot(observer.right, observer.right);
    let upward = dot(direction, observer.up) / dot(observer.up, observer.up);
    return saturate(0.5 + 0.5 * vec2f(across, -upward) / max(dot(direction, observer.forward), 1e-3));
}

/// Where a direction lies in the sky-view table, from 0 to 1. Rows crowd towards the horizon, which is at 0.5.
fn sky_view_place(direction: vec3f) -> vec2f {
    let level = max(length(direction.xz), 1e-4);
    let above = atan2(direction.y, level) + observer.dip;
    let side = sign(above);
    let v = 0.5 - 0.5 * side * sqrt(abs(above) / (0.5 * PI + side * observer.dip));
    return vec2f(0.5 * distance(direction.xz / level, observer.sun_heading), v);
}

/// The inverse of `sky_view_place`, on one side of the sun.
fn sky_view_ray(place: vec2f) -> vec3f {
    let away = 1.0 - 2.0 * place.y;
    let elevation = away * abs(away) * (0.5 * PI + sign(away) * observer.dip) - observer.dip;
    let toward = 1.0 - 2.0 * place.x * place.x;
    let aside = sqrt(max(1.0 - toward * toward, 0.0));
    let heading = observer.sun_heading * toward + vec2f(-observer.sun_heading.y, observer.sun_heading.x) * aside;
    return vec3f(heading.x * cos(elevation), sin(elevation), heading.y * cos(elevation));
}

fn sky_view_at(place: vec2f) -> vec3f {
    return load_radiance(textureSampleLevel(sky_view_table, table_sampler, table_uv(place, SKY_VIEW_SIZE), 0.0).rgb);
}

/// The radiance of the air in any direction, without clouds or the sun's disc.
fn clear_sky(direction: vec3f) -> vec3f {
    return sky_view_at(sky_view_place(direction));
}

fn sun_disc(direction: vec3f) -> vec3f {
    let inside = saturate((observer.disc_radius - distance(direction, observer.sun)) / observer.pixel_angle + 0.5);
    return observer.disc_radiance * inside * step(-observer.dip, direction.y);
}

fn cloud_tap(uv: vec2f) -> vec4f {
    let texel = textureSampleLevel(cloud_picture, table_sampler, uv, 0.0);
    return vec4f(load_radiance(texel.rgb), texel.a);
}

fn cloud_row(uv: vec2f, texel: f32, weights: vec3f) -> vec4f {
    let across = vec2f(texel, 0.0);
    return weights.x * cloud_tap(uv - across) + weights.y * cloud_tap(uv) + weights.z * cloud_tap(uv + across);
}

/// The filter of `clouds_at` from single texels. Encoded ones must be decoded before they are blended.
fn encoded_clouds_at(uv: vec2f) -> vec4f {
    let texel = 2.0 * observer.cloud_blur;
    let centre = (floor(uv / texel) + 0.5) * texel;
    let offset = 0.5 * (uv - centre) / texel;
    let across = vec3f(0.25 - offset.x, 0.5, 0.25 + offset.x);
    let down = vec2f(0.0, texel.y);
    return (0.25 - offset.y) * cloud_row(centre - down, texel.x, across) + 0.5 * cloud_row(centre, texel.x, across)
        + (0.25 + offset.y) * cloud_row(centre + down, texel.x, across);
}

/// The clouds' own light, and in `a` how much of the sky shows through them, at a point of the picture.
fn clouds_at(uv: vec2f) -> vec4f {
    let blur = observer.cloud_blur;
    if blur.x == 0.0 {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    if observer.encoding > 0.0 {
        return encoded_clouds_at(uv);
    }
    // The march is jittered in blocks of 2 x 2, and these taps weigh each of the four places equally.
    let skew = vec2f(blur.x, -blur.y);
    return 0.25 * (cloud_tap(uv - blur) + cloud_tap(uv + blur) + cloud_tap(uv - skew) + cloud_tap(uv + skew));
}

/// Air, sun and clouds at a point of the picture.
fn sky_at(uv: vec2f) -> vec3f {
    let direction = view_ray(uv);
    let clouds = clouds_at(uv);
    let air_way = vec3f(direction.x, max(direction.y, observer.least_rise), direction.z);
    return (clear_sky(air_way) + sun_disc(direction)) * clouds.a + clouds.rgb;
}
