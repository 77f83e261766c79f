// A mask of a sum, a product or a shift has the bits that it has when that value is named first.
fn agree(n: u32, small: i32, x: f32) -> bool {
  let sum = n + 4000000000u;
  let difference = 5u - n;
  let product = n * n * 747796405u + 12345u;
  let large = small * 250001 * 3;
  let left = n << 9u;
  let far = u32(small) << n;
  let right = n >> 5u;
  let made = i32(x);
  let pair = vec2u(n << 1u, n + 7u);
  return ((n + 4000000000u) & 0xfff0u) == (sum & 0xffffu) - (sum & 15u) && (5u - n) % 8u == (difference & 7u)
    && ((n * n * 747796405u + 12345u) & 4095u) == (product & 4095u) && (24 & (small * 250001 * 3)) == (large & 31) - (large & 7)
    && ((n << 9u) & 0xff00u) == (left & 0xff00u) && ((n << 9u) & 255u) == 0u
    && ((u32(small) << n) & 0xffffu) == (far & 0xffffu) && ((n >> 5u) & 0x7feu) == (right & 0x7feu)
    && ((i32(x) + 1) & 3) == ((made + 1) & 3) && (i32(x) & 2) == (made & 3) - (made & 1)
    && all((vec2u(n << 1u, n + 7u) & vec2u(6u)) == (pair & vec2u(6u)));
}

// Bit operators on few bits, against the same on words.
fn agree_on_few_bits(a: u32, b: u32, word: u32, small: i32) -> bool {
  let high = word << 16u;
  let wide = a + high;
  let pattern = 0xb32cu + (high >> 31u >> 1u << 20u);
  return (a ^ b) == (wide ^ b) - high && (a | b) == (wide | b) - high && (a & b) + high == (wide & (b + high))
    && ((a & 1u) ^ (b & 1u)) == (a + b) % 2u && ((a & 1u) | (b & 1u)) == max(a % 2u, b % 2u)
    && (word & 37u) == (word & 32u) + (word & 4u) + (word & 1u) && (small & 5) == (small & 4) + (small & 1)
    && ((a << 6u) | (b & 63u)) == a * 64u + b % 64u && ((a << 5u) | (b & 63u)) == ((wide << 5u) | (b & 63u)) - (high << 5u)
    && (small & ~3) == small - (small & 3) && (small & 0x7ffff0) == (small + 0x800000) % 0x800000 / 16 * 16
    && (0xb32cu >> b) == pattern / (1u << (b % 32u)) && (small >> (b | 16u)) == select(0, -1, small < 0);
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
  let at = vec2u(pos.xy) % 64u;
  let word = (at.x + at.y * 64u) * 2654435769u;
  let small = i32(at.x) - 32;
  let ok = agree(word, small, (pos.x - 32.0) * exp2(f32(at.y / 2u)))
    && agree_on_few_bits(at.x * 37u + at.y, at.y * 5u + at.x, word, small);
  return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
