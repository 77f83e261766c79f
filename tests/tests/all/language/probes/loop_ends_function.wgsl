// A function may end in a loop that only a return leaves.
fn next_multiple(start: i32, factor: i32) -> vec2<i32> {
  var n = start;
  if (factor == 1) {
    return vec2(n, 0);
  } else {
    loop {
      if (n % factor == 0) { return vec2(n, n - start); }
      n++;
    }
  }
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let want = ceil(floor(pos.x) / 8.0) * 8.0;
  for (;;) {
    let ok = all(vec2f(next_multiple(i32(pos.x), 8)) == vec2(want, want - floor(pos.x)));
    return vec4f(f32(!ok), f32(ok), 0.0, 1.0);
  }
}
