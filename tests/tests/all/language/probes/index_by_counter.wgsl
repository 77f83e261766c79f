// An index that follows from a loop's counter selects the last element where it is out of range, on either side.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let x = floor(pos.x);
  var a = array(x, x + 1.0, x + 2.0, x + 3.0, x + 4.0, x + 5.0);
  var ok = true;
  for (var i = -20; i < 20; i++) {
    ok &= a[i] == x + f32(select(i, 5, i < 0 || i > 5)) && a[abs(i)] == x + f32(min(abs(i), 5));
    ok &= vec2f(x, -1.0)[i] == select(-1.0, x, i == 0);
  }
  for (var i = 0u; i < 40u; i++) {
    ok &= a[i / 4u] == x + f32(min(i / 4u, 5u)) && a[i & 6u] == x + f32(min(i & 6u, 5u));
  }
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
