// A loop that is tested at its end, and that neighbouring pixels leave at different times.
var<private> checksum: u32;

fn observe(value: u32) { checksum = checksum * 33u + value; }

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let passes = clamp(u32(pos.x) % 5u, 1u, 4u);
  var left = passes;
  loop {
    observe(1u);
    continuing {
      observe(0u);
      left -= 1u;
      break if !(left > 0u);
    }
  }
  if (checksum == array(33u, 35970u, 39171363u, 4002908676u)[passes - 1u]) { return vec4f(0.0, 1.0, 0.0, 1.0); }
  return vec4f(1.0, 0.0, 0.0, 1.0);
}
