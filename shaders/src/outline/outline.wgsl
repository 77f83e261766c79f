//! Draws lines where the geometry has an edge. It never looks at colours, so textures and dither make none.

import super::super::frame::frame::frame;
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

struct Tap {
    /// The normal as it is stored, and the depth.
    value: vec4f,
    id: f32,
}

/// The sampler clamps, so the border of the screen is no edge.
fn tap(centre: vec2f, column: f32, row: f32) -> Tap {
    let uv = centre + vec2f(column, row) * (f32(lines.width) * frame.inv_resolution);
    let texel = textureSampleLevel(normals, nearest_sampler, uv, 0.0);
    return Tap(vec4f(texel.rgb, depth_behind(uv)), texel.a);
}

@fragment
fn fs_main(pixel: Fullscreen) -> @location(0) vec4f {
    let centre = pixel.uv;
    let id = textureSampleLevel(normals, nearest_sampler, centre, 0.0).a;
    // A line on the background too would double every silhouette.
    if id == 0.0 {
        discard;
    }

    // Sobel's gradients of the normal and the depth together. The two share their diagonals.
    let left = tap(centre, -1.0, 0.0);
    let right = tap(centre, 1.0, 0.0);
    let above = tap(centre, 0.0, -1.0);
    let below = tap(centre, 0.0, 1.0);
    let falling = tap(centre, 1.0, 1.0).value - tap(centre, -1.0, -1.0).value;
    let rising = tap(centre, 1.0, -1.0).value - tap(centre, -1.0, 1.0).value;
    let across = falling + rising + 2.0 * (right.value - left.value);
    let down = falling - rising + 2.0 * (below.value - above.value);
    let squares = across * across + down * down;

    // The kernel's weights sum to 4, and a stored normal is half the real one.
    let least_step = lines.depth_threshold * depth_behind(centre);
    let limits = f32(lines.width) * vec2f(2.0 * lines.normal_threshold, 4.0 * least_step);
    let is_crease = squares.x + squares.y + squares.z >= limits.x * limits.x;
    let is_step = squares.w >= limits.y * limits.y;
    let id_change = dot(abs(vec4f(left.id, right.id, above.id, below.id) - id), vec4f(1.0));
    let is_border = lines.use_id != 0u && id_change > 0.5 / 255.0;
    if !(is_crease || is_step || is_border) {
        discard;
    }
    return over_scene(pixel.position, vec4f(lines.line_color, 1.0) * lines.strength);
}
