// Loops that are too long to unroll on a small GPU make just the iterations that were written.
fn turn(v: vec4f) -> vec4f {
  let a = max(v.yzwx, v - 9.0) + min(v.zwxy, vec4f());
  let b = max(a.yzwx, a - 9.0) + min(a.zwxy, vec4f());
  let c = max(b.yzwx, b - 9.0) + min(b.zwxy, vec4f());
  let d = max(c.yzwx, c - 9.0) + min(c.zwxy, vec4f());
  return max(d.yzwx, d - 9.0) + min(d.zwxy, vec4f()) + 1.0;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let x = floor(pos.x);
  let last = floor(pos.y);
  let start = vec4f(x, x + 1.0, x + 2.0, x + 3.0);
  var up = start;
  for (var i = 0; i < 28; i++) {
    if f32(i) >= last { break; }
    if i < 2 { continue; }
    up = turn(up);
  }
  var down = start;
  for (var i = 50; i >= 1; i -= 2) { down = turn(down); }
  var stepped = start;
  for (var t = 0.0; t <= 6.0; t += 0.25) { stepped = turn(stepped); }
  let turns = clamp(last - 2.0, 0.0, 26.0);
  let ok = up.x == x + turns + turns % 4.0 && all(down == start.yzwx + 25.0) && all(stepped == down);
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
