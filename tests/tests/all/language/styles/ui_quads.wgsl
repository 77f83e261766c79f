// Instanced rounded rectangles, with gradients packed into half floats and a packed colour taken apart by division.
struct Instance {
    @location(0) rect: vec4f,
    @location(1) colors: vec4<u32>,
    @location(2) packed: u32,
    @location(3) kind: vec2<i32>,
}
struct Out {
    @builtin(position) position: vec4f,
    @location(0) local: vec2f,
    @location(1) @interpolate(flat, either) colors: vec4u,
    @location(2) @interpolate(flat) border: vec4f,
}
@vertex
fn vs_main(@builtin(vertex_index) index: u32, instance: Instance) -> Out {
    var corners = array<vec2f, 6>(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1), vec2f(-1, 1), vec2f(1, -1), vec2f(1, 1));
    var out: Out;
    out.local = corners[index % 6u];
    out.position = vec4f(out.local * 0.9 + 0.01 * sin(instance.rect.xy + vec2f(instance.kind) + f32(instance.colors.y % 3u)), 0, 1);
    out.colors = vec4u(pack2x16float(vec2f(0.25, 0.7)), pack2x16unorm(vec2f(0.1, 0.9)), 0x7f4c2681u, 0xff3366ccu);
    out.border = vec4f(0.2, 0.4, 0.6, 1.0);
    return out;
}
fn rounded_box(p: vec2f, half: vec2f, radii: vec4f) -> f32 {
    let r = radii[u32(p.x > 0.0) + 2u * u32(p.y > 0.0)];
    let q = abs(p) - half + r;
    return min(max(q.x, q.y), 0.0) + length(max(q, vec2f())) - r;
}
@fragment
fn fs_main(in: Out) -> @location(0) vec4f {
    let d = rounded_box(in.local, vec2f(0.9, 0.7), vec4f(0.1, 0.2, 0.3, 0.4));
    let alpha = 1.0 - smoothstep(-fwidth(d), fwidth(d), d);
    let a = vec4f(unpack2x16float(in.colors.x), unpack2x16unorm(in.colors.y));
    let c = in.colors.w;
    let b = vec4f(vec4u(c / 16777216u, c / 65536u % 256u, c / 256u % 256u, c % 256u)) / 255.0;
    return mix(mix(a, b, in.local.x * 0.5 + 0.5), in.border * unpack4x8snorm(in.colors.z), f32(d > -0.1)) * alpha;
}
