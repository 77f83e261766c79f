// An alias is the type that it names behind a pointer and as an element too.
const N = 3;
alias Row = array<f32, N>;
alias Color = vec3f;

fn mark(row: ptr<function, array<f32, 3>>, value: f32) { (*row)[2] = value; }

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let N = 5.0;
  var row: Row;
  mark(&row, pos.x + N);
  var colors: array<vec3f, 2>;
  colors = array<Color, 2>(Color(1.0), Color(pos.x));
  let ok = row[0] == 0.0 && row[2] == pos.x + 5.0 && colors[1].y == pos.x;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
