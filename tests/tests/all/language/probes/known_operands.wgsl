// Operands of which a driver knows enough to take a short cut: a zero under its own test, and a converted bool.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let at = vec2u(pos.xy);
  var zeros = vec2u(32u);
  if (at.y == 0u) { zeros = countTrailingZeros(at); }
  let least = clamp(min(u32(bool(at.y)), at.x), 0u, at.y);
  let ok = zeros.y == 32u && f32(least) == step(1.0, min(pos.x, pos.y));
  if (ok) { return vec4f(0.0, 1.0, 0.0, 1.0); }
  return vec4f(1.0, 0.0, 0.0, 1.0);
}
