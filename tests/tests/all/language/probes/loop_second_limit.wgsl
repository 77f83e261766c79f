// A counted loop that neighbouring pixels leave at different times, by a second and lower limit after its work.
fn work(sum: vec2f, limit: f32) -> vec2f {
  let mixed = (sum.yx * 3.0 + limit) / 64.0;
  return (mixed - floor(mixed)) * 64.0 + sum.x;
}

fn plainly(limit: f32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  for (var i = 0.0; i <= min(limit, 40.0); i += 1.0) { sum = work(sum, limit) % 64.0; }
  return sum;
}

fn by_floats(limit: f32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  for (var t = 0.0; t < 50.0; t += 1.0) {
    sum = work(sum, limit) % 64.0;
    if (t >= min(limit, 40.0)) { break; }
  }
  return sum;
}

fn by_integers(limit: u32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  for (var i = 0u; i < 50u; i++) {
    sum = work(sum, f32(limit)) % 64.0;
    if (i < select(limit, 40u, limit > 40u)) { continue; }
    break;
  }
  return sum;
}

fn by_another_count(limit: i32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  var i = 0;
  var seen = 0;
  while (i < 50) {
    sum = work(sum, f32(limit)) % 64.0;
    let done = seen >= min(limit, 40);
    if (done) { break; }
    seen++;
    i++;
  }
  return sum + f32(i - seen);
}

// Nothing is assigned before the exit, which hands out what the iteration has declared.
fn in_the_exit(limit: f32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  for (var i = 0; i < 50; i++) {
    let next = work(sum, limit) % 64.0;
    if (i >= min(i32(limit), 40)) { return next; }
    sum = next;
  }
  return vec2f();
}

// The second limit is the same for all, and a third exit is what parts them.
fn march(limit: f32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  var ray = vec2f();
  for (var i = 0; i < 50; i++) {
    sum = work(sum, limit) % 64.0;
    if (sum.x > 55.0) { break; }
    ray += vec2f(0.5, 1.0);
    if (ray.x > 20.0) { break; }
  }
  return sum;
}

fn march_plainly(limit: f32) -> vec2f {
  var sum = vec2f(1.0, 2.0);
  for (var i = 0; i < 41; i++) { sum = select(work(sum, limit) % 64.0, sum, sum.x > 55.0); }
  return sum;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let x = floor(pos.x);
  let right = plainly(x);
  let found = vec3(all(by_floats(x) == right), all(by_integers(u32(x)) == right), all(by_another_count(i32(x)) == right));
  if (all(found) && all(in_the_exit(x) == right) && all(march(x) == march_plainly(x))) { return vec4f(0.0, 1.0, 0.0, 1.0); }
  return vec4f(1.0, 0.0, 0.0, 1.0);
}
