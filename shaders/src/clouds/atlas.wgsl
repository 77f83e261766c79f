//! A tileable volume in a 2D texture, for devices without 3D textures.
//!
//! Each slice is a tile with a wrapped border of one texel. Green holds the next slice, so one fetch is enough.

/// The voxel that a texel holds, which in a border lies one outside the volume.
fn atlas_voxel(texel: vec2f, size: f32, columns: f32) -> vec3f {
    let tile = floor((texel + 0.5) / (size + 2.0));
    return vec3f(texel - tile * (size + 2.0) - 1.0, tile.y * columns + tile.x);
}

/// Samples as a repeating, linear 3D sampler does. `shape` is the volume's edge, the tiles in a row, and one over the
/// atlas's width and height.
fn sample_atlas(atlas: texture_2d<f32>, linear: sampler, shape: vec4f, point: vec3f) -> f32 {
    let at = fract(point - vec3f(0.0, 0.0, 0.5 / shape.x));
    // Each is scaled a little short, since a fraction can round up to 1 and there is no tile there.
    let rows = at.z * ((shape.x - 0.001) / shape.y);
    let row = floor(rows);
    let columns = (rows - row) * (shape.y - 0.001);
    let column = floor(columns);
    // Grouped so that what depends only on `shape` is worked out once, outside a march.
    let corner = vec2f(column, row) * ((shape.x + 2.0) * shape.zw) + shape.zw;
    let pair = textureSampleLevel(atlas, linear, at.xy * (shape.x * shape.zw) + corner, 0.0);
    return mix(pair.r, pair.g, columns - column);
}
