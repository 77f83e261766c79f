//! The last pass of a frame: the scene over the sky, exposure, the tone map and the sRGB curve.
//! @switch SKY Show the sky behind the scene, and not black.

import super::super::frame::frame::decode_hdr;
import super::super::shading::fullscreen::{Fullscreen, vs_fullscreen};
import super::super::sky::sky::sky_at;

struct Display {
    exposure: f32,
    /// @toggle
    encoded: u32,
    /// @toggle
    aces: u32,
    /// Off when the target applies the curve itself.
    /// @toggle
    srgb: u32,
}

@group(1) @binding(0) var<uniform> display: Display;
@group(1) @binding(1) var scene: texture_2d<f32>;
@group(1) @binding(2) var nearest_sampler: sampler;

/// The curve gives white well below this, and its square fits a 16-bit float.
const BRIGHTEST = 100.0;

/// Narkowicz's fit of the ACES curve.
fn aces(x: vec3f) -> vec3f {
    return x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14);
}

fn srgb(x: vec3f) -> vec3f {
    return select(1.055 * pow(x, vec3f(1.0 / 2.4)) - 0.055, 12.92 * x, x <= vec3f(0.0031308));
}

@fragment
fn fs_main(in: Fullscreen) -> @location(0) vec4f {
    // A 16-bit GPU cannot count the pixels of a large picture, but it reads at a varying exactly.
    let texel = textureSampleLevel(scene, nearest_sampler, in.uv, 0.0);
    var color = texel.rgb * display.exposure;
    if display.encoded != 0 {
        color = decode_hdr(texel.rgb);
    }
    @if(SKY)
    if texel.a < 1.0 {
        color += sky_at(in.uv) * display.exposure * (1.0 - texel.a);
    }
    color = max(color, vec3f());
    color = saturate(select(color, aces(min(color, vec3f(BRIGHTEST))), display.aces != 0));
    return vec4f(select(color, srgb(color), display.srgb != 0), 1.0);
}
