struct A { v: array<vec4f, 2> } struct B { a: array<A, 2> } struct C { b: array<B, 2>, t: f32 } struct D { c: array<C, 2> } 
@group(0) @binding(0) var<uniform> d: D;
@group(0) @binding(1) var<uniform> bones: array<mat4x4f, 3>;
@group(0) @binding(2) var<uniform> scalar: i32;
@group(3) @binding(9) var<uniform> m22: mat2x2f;
struct Poly { n: i32, p: array<vec2f, 5> }
const TRI = Poly(3, array(vec2f(0.1, 0.1), vec2f(0.9, 0.2), vec2f(0.4, 0.9), vec2f(), vec2f()));
var<private> polys: array<Poly, 2> = array(TRI, Poly());
var<private> flags: array<bool, 3>;
fn bump(v: ptr<function, vec3f>, i: i32) { (*v)[i] += 0.25; }
fn swap(a: ptr<function, f32>, b: ptr<function, f32>) { let t = *a; *a = *b; *b = t; }
fn grow(p: ptr<private, Poly>, at: vec2f) { (*p).p[(*p).n] = at; (*p).n++; }
fn inside(poly: Poly, at: vec2f) -> bool {
    var odd = false;
    var j = poly.n - 1;
    for (var i = 0; i < poly.n; i++) {
        let a = poly.p[i]; let b = poly.p[j];
        if ((a.y > at.y) != (b.y > at.y)) && at.x < (b.x - a.x) * (at.y - a.y) / (b.y - a.y) + a.x { odd = !odd; }
        j = i;
    }
    return odd;
}
fn pick(first: bool) -> Poly { if first { return polys[0]; } else { return TRI; } }
fn nothing() {}
fn sum(c: C, i: u32) -> vec4f { return c.b[i & 1u].a[(i >> 1u) & 1u].v[(i >> 2u) & 1u] + c.t; }
@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let uv = position.xy / 128.0; let i = u32(position.x) / 8u;
    nothing();
    grow(&polys[0], vec2f(0.05, 0.6));
    flags[i % 3u] = inside(pick(i % 2u == 0u), uv);
    var v = array(vec3f(), vec3f(0.1));
    bump(&v[i & 1u], i32(i % 3u));
    var a = uv.x; var b = uv.y; if flags[1] { swap(&a, &b); }
    let copy = d; var local = copy.c[i % 2u];
    local.b[1].a[i % 2u].v[0].y = a;
    let all = bones;
    let p = &v; let q = &(*p)[1]; (*q).z = m22[i % 2u].y;
    let t = sum(local, i) + sum(d.c[1], i + 1u) + all[i % 3u][i % 4u] + f32(scalar);
    var k = 0; for (var n = 0; n < 0; n++) { k = 5; } loop { k++; switch k { case 1: { continue; } case 2, default: { if k > 3 { break; } } } if k > 4 { break; } }
    return vec4f(0.5 + 0.2 * sin(t.xyz) + v[0] * v[1] + f32(flags[0] || flags[2]) * 0.2, a * f32(k) / 5.0);
}
