// Each component of a choice between integer vectors follows its own condition, also when the others are not used.
fn swapped(v: vec2u) -> u32 { return select(v, v.yx, vec2<bool>(v)).y; }
fn divided(v: vec2u) -> i32 { return (vec4(1) / select(vec4(1), vec4(3, 0, 3, 2), vec4<bool>(v.xxyy))).x; }
fn divided_by_one_choice(v: vec2u) -> u32 { return (v.yxy / select(vec3(0u), vec3(0u, 2u, 1u), bool(v.x))).y; }
fn converted(v: vec2u) -> i32 {
  var zero = 0;
  return ((vec3(zero) / vec3(-4)) | vec3i(vec3f(v.xyx) != vec3(1.0))).z;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let v = vec2u(pos.xy);
  let ok = swapped(v) == select(0u, v.x, pos.y > 1.0) && divided(v) == i32(pos.x < 1.0)
    && divided_by_one_choice(v) == u32(pos.x * 0.5) && converted(v) == i32(v.x != 1u);
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
