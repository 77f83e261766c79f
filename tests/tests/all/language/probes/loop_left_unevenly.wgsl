// A loop that is tested at its end, and that neighbouring pixels leave at different times.
var<private> checksum: u32;

fn observe(value: u32) { checksum = checksum * 33u + value; }

fn count_down(iterations: u32) -> u32 {
  checksum = 0u;
  var left = iterations;
  loop {
    observe(left);
    continuing {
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
  if (count_down(iterations) == array(34u, 2212u, 110023u, 4853707u)[iterations - 1u]) { return vec4f(0.0, 1.0, 0.0, 1.0); }
  return vec4f(1.0, 0.0, 0.0, 1.0);
}
