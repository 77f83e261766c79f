//! What every material knows about the frame. The defaults are for tools that draw a material by itself.

struct Frame {
    view_projection: mat4x4f,
    inverse_view_projection: mat4x4f,
    /// @default(0.4, 1.5, 3)
    eye: vec3f,
    /// Seconds.
    /// @default(1.5)
    time: f32,
    /// The unit vector towards the sun.
    /// @default(-0.36, 0.8, 0.48)
    sun_direction: vec3f,
    /// @default(0.1)
    near: f32,
    /// Illuminance on a surface that faces the sun.
    /// @default(3, 2.8, 2.5)
    sun_color: vec3f,
    /// @default(4)
    far: f32,
    /// Radiance from the sky.
    /// @default(0.2, 0.25, 0.3)
    ambient: vec3f,
    /// @default(1)
    exposure: f32,
    inv_resolution: vec2f,
    /// Radians from +X towards +Z.
    /// @default(0.3)
    wind_direction: f32,
    /// Whether the scene's target has 8 bits a channel, and so holds `encode_hdr` of the exposed colour.
    /// @toggle @default(0)
    encoded: u32,
    /// Wetness, rain, puddle growth and wind speed.
    /// @default(0.5, 0.5, 1, 5)
    weather: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

/// Squeezes any brightness into 0 to 1, with steps of about equal visibility.
fn encode_hdr(color: vec3f) -> vec3f {
    let positive = max(color, vec3f(0.0));
    return sqrt(positive / (1.0 + positive));
}

fn decode_hdr(code: vec3f) -> vec3f {
    let capped = min(code, vec3f(254.0 / 255.0));
    let squared = capped * capped;
    return squared / (1.0 - squared);
}

/// What to write to the scene's target for a linear colour.
fn to_target(color: vec3f) -> vec3f {
    if frame.encoded != 0u {
        return encode_hdr(color * frame.exposure);
    }
    return min(color, vec3f(60000.0));
}

/// The linear colour, before exposure, that a texel of the scene's target stands for.
fn from_target(texel: vec3f) -> vec3f {
    if frame.encoded != 0u {
        return decode_hdr(texel) / frame.exposure;
    }
    return texel;
}

/// Where a fragment lies in a texture of the target's size.
fn screen_uv(position: vec4f) -> vec2f {
    return position.xy * frame.inv_resolution;
}

/// Metres along the camera's axis, for a value of the depth buffer.
fn linear_depth(stored: f32) -> f32 {
    // Written around 1 - stored, which is exact where the usual far - stored * (far - near) cancels.
    return frame.near * frame.far / (frame.near + (1.0 - stored) * (frame.far - frame.near));
}

/// The unit vector on the ground along which the wind blows.
fn wind_heading() -> vec2f {
    return vec2f(cos(frame.wind_direction), sin(frame.wind_direction));
}
