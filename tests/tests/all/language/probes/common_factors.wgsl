// A factor that two vectors share holds in each component of their sum, also when the first is not used.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let v = floor(pos.xy);
  let w = floor(pos.yx * 0.5);
  let gain = floor(pos.x * 0.25);
  let ok = (v * 3.0 + w * 3.0).y == 3.0 * (v.y + w.y) && (v * gain - w * gain).y == gain * (v.y - w.y)
    && ((v.yyx + v.yyy) - (v.yxy + v.yxy)).y == 2.0 * (v.y - v.x);
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
