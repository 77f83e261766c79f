//! Draws lines where the geometry has an edge. It never looks at colours, so textures and dither make none.

import super::super::frame::frame::{frame, screen_uv};
import super::super::shading::fullscreen::{Fullscreen, vs_fullscreen};
import super::super::surroundings::surroundings::{depth_behind, nearest_sampler, over_scene};

/// Which edges get a line, and how it looks.
struct Lines {
    /// The distance between taps in pixels. A silhouette is this thick, a crease twice as thick.
    /// @default(2) @range(1, 3) @section(Basic)
    width: i32,
    /// The colour of the lines.
    /// @default(0, 0, 0) @range(0, 16) @color @section(Basic)
    line_color: vec3f,
    /// The opacity of the lines.
    /// @default(1) @range(0, 1) @section(Basic)
    strength: f32,
    /// The least step in depth that is drawn, as a part of the distance. Too low, and floors get stripes.
    /// @default(0.1) @range(0.001, 10) @section(Edges)
    depth_threshold: f32,
    /// The least change of normal that is drawn. Too low, and curves are hatched.
    /// @default(0.4) @range(0.001, 4) @section(Edges)
    normal_threshold: f32,
    /// Whether objects that meet in one plane are told apart.
    /// @default(1) @toggle @section(Edges)
    use_id: u32,
}

/// @material
@group(1) @binding(0) var<uniform> lines: Lines;
/// Half the normal plus a half, and the object's id over 255.
@group(1) @binding(1) var normals: texture_2d<f32>;

/// The sampler clamps, so the border of the screen is no edge.
fn normal_texel(uv: vec2f) -> vec4f {
    return textureSampleLevel(normals, nearest_sampler, uv, 0.0);
}

@fragment
fn fs_main(pixel: Fullscreen) -> @location(0) vec4f {
    let centre = screen_uv(pixel.position);
    let id = normal_texel(centre).a;
    // A line on the background too would double every silhouette.
    if id == 0.0 {
        discard;
    }

    // Sobel's gradients of the normal and the depth together.
    let width = f32(lines.width);
    var across = vec4f(0.0);
    var down = vec4f(0.0);
    var id_change = 0.0;
    for (var row = -1; row <= 1; row++) {
        for (var column = -1; column <= 1; column++) {
            let tap = vec2f(f32(column), f32(row));
            let uv = centre + tap * width * frame.inv_resolution;
            let texel = normal_texel(uv);
            let value = vec4f(2.0 * texel.rgb - 1.0, depth_behind(uv));
            let weight = tap * (2.0 - abs(tap.yx));
            across += weight.x * value;
            down += weight.y * value;
            id_change += select(0.0, abs(texel.a - id), tap.x * tap.y == 0.0);
        }
    }
    let squares = across * across + down * down;
    let slopes = sqrt(vec2f(squares.x + squares.y + squares.z, squares.w)) / (4.0 * width);

    let is_crease = slopes.x >= lines.normal_threshold;
    let is_step = slopes.y >= lines.depth_threshold * depth_behind(centre);
    let is_border = lines.use_id != 0u && id_change > 0.5 / 255.0;
    if !(is_crease || is_step || is_border) {
        discard;
    }
    return over_scene(pixel.position, vec4f(lines.line_color, 1.0) * lines.strength);
}
