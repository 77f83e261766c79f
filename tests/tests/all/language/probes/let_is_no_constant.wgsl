// A `let`, or a vector with one varying component, is a run-time value: it may be a zero divisor, a long shift or an index out of range.
const FAR = vec2u(33u, 34u);

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let x = u32(pos.x) + 1u;
  let zero = 0u;
  let signed_zero = 0;
  let count = 33u;
  let counts = FAR;
  let beyond = 7;
  let before = -1;
  var ok = x / zero == x && x % zero == 0u && -i32(x) / signed_zero == -i32(x) && count / zero == 33u;
  ok = ok && all(vec2u(x) / vec2u(0u, x) == vec2u(x, 1u)) && all(vec2u(x) % vec2u(0u, x + 1u) == vec2u(0u, x));
  ok = ok && (x << count) == x * 2u && (count >> count) == 16u;
  ok = ok && all((vec2u(x) << vec2u(34u, x % 2u)) == vec2u(x * 4u, x * (x % 2u + 1u)));
  ok = ok && all((vec2u(x) << counts) == vec2u(x * 2u, x * 4u));
  var list = array(x, x, x);
  var components = vec2u(x);
  if (pos.x < 0.0) { list[beyond] = components[before]; components[beyond] = list[before]; }
  ok = ok && list[2] == x && components.y == x;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
