// An exit that tests a count, after its step, for the value that it started with is never taken.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  var sums = vec2f(floor(pos.x));
  var up = 0;
  while (up < i32(pos.x) % 4) { up++; if (up == 0) { break; } sums.x += 1.0; }
  var down = 3u;
  while (down > 0u) { down--; if (down > 2u) { break; } sums.y += 1.0; }
  let ok = all(sums - floor(pos.x) == vec2f(f32(i32(pos.x) % 4), 3.0));
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
