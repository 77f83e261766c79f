// A loop over a uniform array up to a uniform count. An index clamp with a branch crashes lima here.
struct Lights { count: i32, lights: array<vec4f, 4> }
@group(0) @binding(0) var<uniform> u: Lights;

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  var sum = vec4f(0.0);
  for (var i = 0; i < u.count; i++) { sum += u.lights[i] * sign(pos.x); }
  return sum;
}
