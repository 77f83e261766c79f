// The shader's own names, global and local, are those that the compiler writes around shifts, aliases and pointers.
alias Pair = vec2<u32>;
struct array { max: u32, part: u32 }
const i32 = 7u;

fn clamp(p: ptr<function, u32>) -> u32 {
  *p += 1u;
  return *p;
}

fn doubled(u32: u32) -> u32 {
  loop { return u32 * 2u; }
}

@fragment
fn main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let vec2 = u32(pos.x);
  let pair = Pair(vec2, i32);
  var result = array(pair.x, 0u);
  let clamp_on_part = &result.max;
  var ok = pair.y == 7u && doubled(vec2) == vec2 + vec2;
  {
    var result = array(0u, 40u);
    ok = ok && clamp(clamp_on_part) == vec2 + 1u && result.max == 0u;
    ok = ok && (1u << (clamp(&result.part) + (vec2 >> (vec2 / 64u + 38u)))) == 512u;
  }
  ok = ok && result.max == vec2 + 1u;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
