// An alias is the same type as what it names.
alias Row = array<f32, 3>;
struct Holder { row: array<f32, 3> }

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  var holder: Holder;
  holder.row = Row(pos.x, 2.0, 3.0);
  let ok = holder.row[0] == pos.x && holder.row[2] == 3.0;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
