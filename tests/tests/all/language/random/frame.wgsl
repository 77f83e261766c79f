
@group(0) @binding(0) var<uniform> v0: S0;
@group(0) @binding(1) var<uniform> seeds: vec4u;
var<private> v1: vec2u;
var<private> checksum: u32;

fn observe(value: u32) { checksum = checksum * 33u + value; }

fn run(pixel: vec2u) -> u32 {
    v1 = pixel;
    observe(MAIN());
    return checksum;
}

struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(flat) sum: u32 }

// One small triangle over the centre of each of 4 by 4 pixels.
@vertex fn place(@builtin(vertex_index) index: u32) -> Corner {
    let pixel = vec2u(index / 3u % 4u, index / 12u);
    let at = vec2f(pixel) + select(vec2f(0.25), vec2f(1.25), vec2u(index % 3u) == vec2u(1, 2));
    return Corner(vec4f(at.x * 0.5 - 1.0, 1.0 - at.y * 0.5, 0.0, 1.0), IN_VERTEX);
}

@fragment fn show(@builtin(position) at: vec4f, @location(0) @interpolate(flat) sum: u32) -> @location(0) vec4f {
    return unpack4x8unorm(IN_FRAGMENT);
}
