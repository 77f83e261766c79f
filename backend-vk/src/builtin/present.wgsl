// Stretches a picture over a window, turns it as the display is turned, and makes it opaque.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var linear_sampler: sampler;

// Undoes the decoding of an sRGB picture.
const ENCODE = 1;
// Cancels the encoding of an sRGB surface.
const DECODE = -1;

struct Settings {
    conversion: i32,
}

var<immediate> settings: Settings;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

// The bits of a transform, which is applied in this order. Turns are clockwise.
const MIRROR = 4u;
const HALF_TURN = 2u;
const QUARTER_TURN = 1u;

// In Vulkan's own clip space, where y runs down.
@vertex
fn cover(@builtin(vertex_index) corner: u32, @builtin(instance_index) transform: u32) -> Varyings {
    let uv = 2.0 * vec2f(f32(corner >> 1u), f32(corner & 1u));
    var position = 2.0 * uv - 1.0;
    if (transform & MIRROR) != 0u {
        position.x = -position.x;
    }
    if (transform & HALF_TURN) != 0u {
        position = -position;
    }
    if (transform & QUARTER_TURN) != 0u {
        position = vec2f(-position.y, position.x);
    }
    return Varyings(vec4f(position, 0.0, 1.0), uv);
}

@fragment
fn show(in: Varyings) -> @location(0) vec4f {
    var c = textureSampleLevel(picture, linear_sampler, in.uv, 0.0).rgb;
    if settings.conversion == ENCODE {
        c = select(1.055 * pow(c, vec3f(1.0 / 2.4)) - 0.055, 12.92 * c, c <= vec3f(0.0031308));
    } else if settings.conversion == DECODE {
        c = select(pow((c + 0.055) / 1.055, vec3f(2.4)), c / 12.92, c <= vec3f(0.04045));
    }
    return vec4f(c, 1.0);
}
