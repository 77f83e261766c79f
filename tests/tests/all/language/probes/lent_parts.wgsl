// A pointer to a part of a variable stays on that part, whatever the call does to its index.
var<private> turn: i32;
fn bump(value: ptr<function, u32>) { turn += 1; *value += 5u; }
fn reverse(row: ptr<function, array<i32, 3>>) { *row = array((*row)[2], (*row)[1], (*row)[0]); }
fn ramp(first: i32) -> array<i32, 3> { return array(first, first + 1, first + 2); }

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let k = i32(pos.x);
  turn = k;
  var pair = array(1u, 20u);
  bump(&pair[turn & 1]);
  var rows: array<array<i32, 3>, 2>;
  rows[1] = ramp(k);
  reverse(&rows[1]);
  let ok = pair[0] == select(1u, 6u, k % 2 == 0) && pair[0] + pair[1] == 26u
    && rows[1][0] == k + 2 && rows[1][2] == k && rows[0][0] == 0;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
