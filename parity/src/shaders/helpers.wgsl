// Depth and multisampled textures can only be filled by drawing, and depth can only be read by a shader.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn corner(@location(0) position: vec3f) -> Corner {
    return Corner(vec4f(position, 1.0), vec4f(0.5 + 0.15 * position.xy, position.z, 1.0));
}

@fragment
fn fill(in: Corner) -> @location(0) vec4f {
    return in.color;
}

@group(0) @binding(0) var depths: texture_depth_2d;

// Three digits in base 255, the highest first.
@fragment
fn pack_depth(in: Corner) -> @location(0) vec4f {
    let high = 255.0 * textureLoad(depths, vec2i(in.position.xy), 0);
    let middle = 255.0 * fract(high);
    return vec4f(floor(high), floor(middle), 255.0 * fract(middle), 255.0) / 255.0;
}
