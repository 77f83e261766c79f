//! Triangles with a colour at each corner.

struct Draw {
    /// Radians, anticlockwise.
    angle: f32,
}

var<immediate> draw: Draw;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn turn(@location(0) position: vec2f, @location(1) color: vec3f) -> Corner {
    let rotation = mat2x2f(cos(draw.angle), sin(draw.angle), -sin(draw.angle), cos(draw.angle));
    return Corner(vec4f(rotation * position, 0.0, 1.0), color);
}

@fragment
fn fill(corner: Corner) -> @location(0) vec4f {
    return vec4f(corner.color, 1.0);
}
