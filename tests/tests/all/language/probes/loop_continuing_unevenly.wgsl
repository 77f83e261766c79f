// What `continuing` computes stays as it was for a pixel that has left, while its neighbours go on.
var<private> checksum: u32;

fn observe(value: u32) { checksum = checksum * 33u + value; }

fn repeat(iterations: u32) -> u32 {
  checksum = 0u;
  var left = iterations;
  loop {
    observe(1u);
    continuing {
      observe(0u);
      left -= 1u;
      break if !(left > 0u);
    }
  }
  observe(1u);
  return checksum;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let iterations = clamp(u32(pos.x), 1u, 4u);
  if (repeat(iterations) == array(1090u, 1187011u, 1292654980u, 3246967429u)[iterations - 1u]) { return vec4f(0.0, 1.0, 0.0, 1.0); }
  return vec4f(1.0, 0.0, 0.0, 1.0);
}
