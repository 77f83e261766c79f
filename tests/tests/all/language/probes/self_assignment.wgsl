// Assigning a variable to itself changes nothing, not even for a later store at a run-time index.
fn lower(v: ptr<function, vec3i>) -> i32 {
  *v -= 1;
  return (*v).z;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let y = u32(pos.y);
  var rows = array<vec3i, 2>();
  rows = rows;
  rows[clamp(i32(y), 0, 1)][y % 3u] = 1;
  let ok = u32(lower(&rows[1])) * 33u + 1u == select(0xffffffe0u, 1u, y % 3u == 2u);
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
