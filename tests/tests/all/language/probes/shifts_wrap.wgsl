// A count of 32 or more is taken modulo 32, also when a driver can work it out in advance.
var<private> zero: u32;

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let n = u32(pos.x);
  var pair = vec2i(-64, 64);
  pair >>= vec2u(zero + 34u, 64u * n + 1u);
  let ok = (1u << (zero + 65281u)) == 2u && (3u << (32u * n + 2u)) == 12u && all(pair == vec2i(-16, 32));
  if (ok) { return vec4f(0.0, 1.0, 0.0, 1.0); }
  return vec4f(1.0, 0.0, 0.0, 1.0);
}
