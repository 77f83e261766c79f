//! Four points in a row, each coloured by another of four attributes.

struct Point {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

fn point(index: u32, colors: mat4x4f) -> Point {
    let chosen = vec4f(vec4u(index) == vec4u(0, 1, 2, 3));
    return Point(vec4f(f32(index) * 0.5 - 0.75, 0.0, 0.0, 1.0), colors * chosen);
}

fn of_float(value: vec4f) -> vec4f {
    return value * 0.4 + 0.5;
}

fn of_uint(value: vec4u) -> vec4f {
    return vec4f(value % 61) / 64.0;
}

fn of_sint(value: vec4i) -> vec4f {
    return vec4f(value % 31 + 32) / 64.0;
}

@vertex
fn floats(
    @builtin(vertex_index) index: u32,
    @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec4f, @location(3) d: vec4f,
) -> Point {
    return point(index, mat4x4(of_float(a), of_float(b), of_float(c), of_float(d)));
}

@vertex
fn uints(
    @builtin(vertex_index) index: u32,
    @location(0) a: vec4u, @location(1) b: vec4u, @location(2) c: vec4u, @location(3) d: vec4u,
) -> Point {
    return point(index, mat4x4(of_uint(a), of_uint(b), of_uint(c), of_uint(d)));
}

@vertex
fn sints(
    @builtin(vertex_index) index: u32,
    @location(0) a: vec4i, @location(1) b: vec4i, @location(2) c: vec4i, @location(3) d: vec4i,
) -> Point {
    return point(index, mat4x4(of_sint(a), of_sint(b), of_sint(c), of_sint(d)));
}

@fragment
fn shade(in: Point) -> @location(0) vec4f {
    return in.color;
}
