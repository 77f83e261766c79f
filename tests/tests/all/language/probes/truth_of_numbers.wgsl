// A number is true unless it is zero, whatever made it. A square that wraps around has an absolute value too.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let y = f32(u32(pos.y));
  let large = 46341 + i32(pos.x);
  let ok = bool(floor(y)) == (y > 0.5) && bool(ceil(y)) == (y > 0.5) && !bool(saturate(-1.0 - y))
    && all(vec2<bool>(floor(vec2f(y, y + 1.0))) == vec2(y > 0.5, true))
    && abs((large ^ 0) * (large ^ 0)) > 0;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
