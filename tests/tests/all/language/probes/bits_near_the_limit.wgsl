// Bit operators stay exact beside a constant that fills a float's 24 bits.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let k = u32(pos.x) % 64u;
  let ok = (k ^ 16777215u) == 16777215u - k && (k | 16777152u) == 16777152u + k
    && i32(k | k) - 16777216 == i32(k) - 16777216;
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
