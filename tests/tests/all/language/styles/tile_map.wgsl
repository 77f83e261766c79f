// A tile map in an integer texture, with a palette, a bit font and ordered dither.
@group(0) @binding(0) var tiles: texture_2d<u32>;
@group(0) @binding(1) var heights: texture_2d<i32>;
@group(0) @binding(2) var ramp: texture_1d<f32>;
struct Palette { colors: array<vec4<u32>, 4>, scroll: vec2<i32>, number: u32 }
@group(0) @binding(3) var<uniform> palette: Palette;

const DIGITS = array(0x7b6fu, 0x2492u, 0x73e7u, 0x79e7u, 0x49edu, 0x79cfu, 0x7bcfu, 0x4927u, 0x7befu, 0x79efu);
const BAYER = mat4x4f(0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

fn wrap(a: vec2i, n: vec2i) -> vec2i { return ((a % n) + n) % n; }
fn digit_of(value: u32, place: u32) -> u32 {
    var rest = value;
    for (var i = 0u; i < place; i++) { rest /= 10u; }
    return rest % 10u;
}
fn median(values: array<f32, 5>) -> f32 {
    var sorted = values;
    for (var i = 1; i < 5; i++) {
        let key = sorted[i];
        var j = i - 1;
        while j >= 0 && sorted[j] > key { sorted[j + 1] = sorted[j]; j--; }
        sorted[j + 1] = key;
    }
    return sorted[2];
}

@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(position.xy) - 70 + palette.scroll;
    let cell = wrap(pixel >> vec2u(3), vec2i(textureDimensions(tiles)));
    let tile = textureLoad(tiles, cell, 0);
    let index = (tile.r + tile.g) & 15u;
    var color = unpack4x8unorm(palette.colors[index >> 2u][index & 3u] * 0x01234567u).rgb;
    var around: array<f32, 5>;
    let steps = array(vec2(0, 0), vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1));
    for (var i = 0; i < 5; i++) {
        around[i] = f32(textureLoad(heights, wrap(cell + steps[i], vec2i(textureDimensions(heights, 0))), 0).x % 7);
    }
    color.g = textureLoad(ramp, u32(median(around) + 7.0) % textureDimensions(ramp), 0).g;
    let inside = vec2u(pixel & vec2(7));
    if all(inside < vec2u(3, 5)) {
        let glyph = DIGITS[digit_of(palette.number + 90210u, u32(cell.x) % 5u)];
        color.r = f32(bool(glyph >> (inside.y * 3u + inside.x) & 1u));
    }
    color.b = step((BAYER[inside.x % 4u][inside.y % 4u] + 0.5) / 16.0, color.b);
    return vec4f(color, 1.0);
}
