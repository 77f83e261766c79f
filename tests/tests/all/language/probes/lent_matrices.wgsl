// What a loop stores into a column of a matrix behind a pointer is there after the call.
struct Frame { turn: mat3x3f, count: f32 }
fn fill(m: ptr<function, mat2x2f>, x: f32) { for (var i = 0; i < 2; i++) { (*m)[1] = vec2(x, 7.0); } }
fn fill_frame(frame: ptr<function, Frame>, x: f32) { for (var i = 0; i < 2; i++) { (*frame).turn[2] = vec3(x); } }
fn fill_list(list: ptr<function, array<mat2x2f, 2>>, x: f32) {
  for (var i = 0; i < 2; i++) { (*list)[1][1] = vec2(x); }
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let x = floor(pos.x);
  var m = mat2x2f(1.0, 0.0, 1.0, 0.0);
  var frame = Frame(mat3x3f(), 3.0);
  var list = array(m, m);
  if pos.y > 2.0 { fill(&m, x); }
  if pos.y > 4.0 { fill_frame(&frame, x); }
  if pos.y > 6.0 { fill_list(&list, x); }
  let ok = m[1].x == select(1.0, x, pos.y > 2.0) && frame.turn[2].y == select(0.0, x, pos.y > 4.0)
    && list[1][1].y == select(0.0, x, pos.y > 6.0) && frame.count == 3.0;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
