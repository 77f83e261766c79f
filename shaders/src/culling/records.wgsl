//! Arrays are kept in textures, which fragment and vertex stages can read where there are no storage buffers.

const RECORD_ROW = 1024;
/// The low bits of an id in the visibility buffer, which hold a vertex of a cluster.
const VERTEX_BITS = 10u;

// Verdicts, as a channel of 8 bits holds them.
const DRAWN = 0.0;
const OUTSIDE_FRUSTUM = 1.0 / 255.0;
const OCCLUDED = 2.0 / 255.0;

fn record_texel(index: i32) -> vec2i {
    return vec2i(index & (RECORD_ROW - 1), index >> 10u);
}
