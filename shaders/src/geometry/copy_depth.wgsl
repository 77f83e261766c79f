//! Turns the depth buffer into packed linear depth.

import super::super::frame::frame::{frame, linear_depth};
import super::super::shading::depth::pack_depth;
import super::super::shading::fullscreen::{Fullscreen, vs_fullscreen};

@group(1) @binding(0) var depth_buffer: texture_depth_2d;

@fragment
fn fs_main(pixel: Fullscreen) -> @location(0) vec4f {
    return pack_depth(linear_depth(textureLoad(depth_buffer, vec2i(pixel.position.xy), 0)) / frame.far);
}
