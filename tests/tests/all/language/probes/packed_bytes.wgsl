// Four bytes in a word: packing, unpacking and dot products, for which Vulkan 1.1 has no instructions.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let small = vec4i(i32(pos.x), -i32(pos.y), 100, -7);
  let large = vec4u(u32(pos.x) * 4u, u32(pos.y), 255u, 3u);
  let ok = all(unpack4xI8(pack4xI8(small)) == small) && all(unpack4xU8(pack4xU8Clamp(large * 2u)) == min(large * 2u, vec4(255u)))
    && dot4I8Packed(pack4xI8(small), pack4xI8(small.wzyx)) == dot(small, small.wzyx)
    && dot4U8Packed(pack4xU8(large), pack4xU8(large.wzyx)) == dot(large, large.wzyx);
  return vec4f(f32(!ok), f32(ok), 0.0, 1.0);
}
