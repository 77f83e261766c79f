// Names that mean something in GLSL or in Tercet's own output.
struct main { input: f32, output: vec2f, gl_Position: f32, length: f32, x: f32, u_u_x: f32 }
struct float { int: i32, vec2: f32, xy: f32 }
struct U { x: f32, a_b: f32, a: float }
@group(0) @binding(0) var<uniform> u: main;
@group(0) @binding(1) var texture: texture_2d<f32>;
@group(0) @binding(2) var sampler2D: sampler;
@group(0) @binding(3) var<uniform> u_u: vec4f;
var<private> fs_rows: f32 = 0.25;
var<private> v_location0 = 0.125;
const GL_ES = 0.1f;
const TC_ATLASES = 0.05f;
const fs_level_probe = 0.01f;
const FRAGMENT_SHADER = 0.02f;
fn mix(a: f32, b: f32) -> f32 { return a * 0.5 + b * 0.25; }
fn mod289(x: f32) -> f32 { return x; }
fn tc_round(x: f32) -> f32 { return round(x * 4.0) / 4.0; }
fn texture2D(uv: vec2f) -> vec4f { return textureSample(texture, sampler2D, uv); }
fn fs_block0(low: f32, inout: ptr<function, float>) { inout.vec2 = low; }
fn dFdx(main_1: main) -> f32 { let main = main_1.length; return main + main_1.u_u_x; }
@fragment
fn void(@builtin(position) gl_FragCoord: vec4f, @location(0) o_location0: vec2f) -> @location(0) vec4f {
    let u_x = gl_FragCoord.x / 256.0;
    var out = float(1, 0.0, u_x);
    fs_block0(u.x, &out);
    let float = out.vec2 + out.xy + u_u.x;
    let sin = cos(float);
    let fs_unit0_texture = texture2D(o_location0);
    let _1 = u.gl_Position + dFdx(u);
    return vec4f(mix(sin, u.input) + fs_rows * v_location0, tc_round(u_x) + GL_ES + TC_ATLASES + fs_level_probe + FRAGMENT_SHADER, fs_unit0_texture.b * cos(_1), 1.0);
}
