// A zero vector inside a larger constant vector fills as many components as it has.
struct Pair { v: vec2f, select: u32 }
alias float4 = vec4f;
const NOTHING = Pair();
const K = vec4f(vec2f(), 5.0, 7.0);
const FROM_STRUCT = vec4f(Pair().v, 5.0, 7.0);
const HALF = vec2f(2.0, 3.0);

fn yes() -> bool { return true; }

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  if pos.x < 0.0 { return vec4f(vec3f(), 1.0); }
  let half = HALF;
  var whole = vec4f(half, mat2x2f()[1]);
  let component = i32(pos.x) % 4;
  let one = 1;
  let zero = vec2f();
  let pair = Pair();
  let folded = float4(NOTHING.v, 5, 7).y + vec4f(array(Pair(), Pair())[1].v, 5, 7).y + vec4(NOTHING.v, 5, 7).y;
  let unfolded = vec4(array<Pair, 2>()[one].v, 5, 7).y + vec4(zero, 5, 7).y + vec4(pair.v, 5, 7).y
    + vec4(array<Pair, 2>()[i32(false && yes())].v, 5, 7).y;
  let ok = folded == 0.0 && unfolded == 0.0
    && K.y == 0.0 && K[2] == 5.0 && K.w == 7.0 && FROM_STRUCT.y == 0.0 && vec4(vec2(), 5, 7).y == 0
    && vec4(Pair().v, 5, 7).z == 5 && vec3u(vec2u(), 9).z == 9 && K[component] == FROM_STRUCT[component] && whole[component] == vec4f(2.0, 3.0, 0.0, 0.0)[component];
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
