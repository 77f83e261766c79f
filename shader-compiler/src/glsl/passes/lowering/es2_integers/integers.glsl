// Two to the power of 0 to 16. Rounding makes it exact, which exp2 need not be.
genType tc_power(genType n) {
    return floor(exp2(n) + 0.5);
}

genType tc_inverse_power(genType n) {
    return tc_power(16.0 - n) / 65536.0;
}

// Dividing by zero gives the dividend, and a remainder of zero.
genType tc_nonzero(genType divisor) {
    return divisor + (1.0 - abs(sign(divisor)));
}

genType tc_short_quotient(genType a, genType b) {
    return floor((a + 0.5) / b);
}

// Each estimate errs on the low side, so that every product stays exact.
genType tc_quotient(genType a, genType b) {
    genType scale = 0.999999 / b;
    genType quotient = floor(a * scale);
    quotient += floor((a - quotient * b) * scale);
    return quotient + step(b, a - quotient * b);
}

genType tc_signed_quotient(genType a, genType b) {
    return sign(a * b) * tc_quotient(abs(a), abs(b));
}

// A 32-bit integer is a vec2 of its low and its high 16 bits. This brings both back into range after a sum.
vec2 tc_carry(vec2 v) {
    return fract(vec2(v.x, v.y + floor(v.x / 65536.0)) / 65536.0) * 65536.0;
}

vec2 tc_widen(float whole) {
    return tc_carry(vec2(whole, 0.0));
}

float tc_unsigned(vec2 v) {
    return v.y * 65536.0 + v.x;
}

vec2 tc_extend_sign(vec2 v) {
    return vec2(v.x, v.y < 32768.0 ? v.y : v.y - 65536.0);
}

// Both terms have one sign, so nothing is lost if a driver regroups them with the sum around them.
float tc_signed(vec2 v) {
    return tc_unsigned(v.y < 32768.0 ? v : v - vec2(65536.0, 65535.0));
}

float tc_sign(vec2 v) {
    return sign(tc_signed(v));
}

vec2 tc_magnitude(vec2 v) {
    return v.y < 32768.0 ? v : tc_carry(-v);
}

// Has the sign of a - b.
float tc_compare(vec2 a, vec2 b) {
    return a.y == b.y ? a.x - b.x : a.y - b.y;
}

float tc_signed_compare(vec2 a, vec2 b) {
    return tc_compare(tc_extend_sign(a), tc_extend_sign(b));
}

vec2 tc_least(vec2 a, vec2 b) {
    return tc_compare(a, b) < 0.0 ? a : b;
}

vec2 tc_greatest(vec2 a, vec2 b) {
    return tc_compare(a, b) < 0.0 ? b : a;
}

vec2 tc_signed_least(vec2 a, vec2 b) {
    return tc_signed_compare(a, b) < 0.0 ? a : b;
}

vec2 tc_signed_greatest(vec2 a, vec2 b) {
    return tc_signed_compare(a, b) < 0.0 ? b : a;
}

// Halves times bytes, so that no product has more than the 24 bits that a float holds.
vec2 tc_multiply(vec2 a, vec2 b) {
    vec3 bytes = b.xyx / 256.0;
    vec3 upper = a.xxy * floor(bytes) / 256.0;
    vec3 sums = a.xxy * (fract(bytes) * 256.0) + fract(upper) * 65536.0;
    vec2 crossed = fract(sums.yz / 65536.0) * 65536.0;
    return tc_carry(vec2(sums.x, floor(upper.x) + crossed.x + crossed.y));
}

// The quotient, then the remainder. Two low estimates leave the quotient at most one short.
vec4 tc_long_division(vec2 a, vec2 b) {
    b.x += b == vec2(0.0) ? 1.0 : 0.0;
    float scale = 0.999999 / tc_unsigned(b);
    vec2 quotient = tc_widen(floor(tc_unsigned(a) * scale));
    vec2 rest = tc_carry(a - tc_multiply(quotient, b));
    float more = floor(tc_unsigned(rest) * scale);
    rest = tc_carry(rest - tc_multiply(vec2(more, 0.0), b));
    float last = step(0.0, tc_compare(rest, b));
    return vec4(tc_carry(quotient + vec2(more + last, 0.0)), tc_carry(rest - last * b));
}

vec4 tc_signed_long_division(vec2 a, vec2 b) {
    vec4 both = tc_long_division(tc_magnitude(a), tc_magnitude(b));
    vec2 signs = 1.0 - 2.0 * step(32768.0, vec2(a.y, b.y));
    return vec4(tc_carry(both.xy * (signs.x * signs.y)), tc_carry(both.zw * signs.x));
}

// The quotient and the remainder, for a power of two up to 65,536.
vec4 tc_power_division(vec2 a, float power) {
    vec2 scaled = a / power;
    return vec4(floor(scaled) + vec2(fract(scaled.y) * 65536.0, 0.0), fract(scaled.x) * power, 0.0);
}

vec4 tc_signed_power_division(vec2 a, float power) {
    vec4 both = tc_power_division(tc_magnitude(a), power);
    return a.y < 32768.0 ? both : vec4(tc_carry(-both.xy), tc_carry(-both.zw));
}

vec2 tc_shift_left(vec2 v, float count) {
    v = count < 16.0 ? v : vec2(0.0, v.x);
    v *= tc_power(count < 16.0 ? count : count - 16.0) / 65536.0;
    return fract(v) * 65536.0 + vec2(0.0, floor(v.x));
}

vec2 tc_shift_right(vec2 v, float count) {
    v = count < 16.0 ? v : vec2(v.y, 0.0);
    v *= tc_inverse_power(count < 16.0 ? count : count - 16.0);
    return floor(v) + vec2(fract(v.y) * 65536.0, 0.0);
}

vec2 tc_signed_shift_right(vec2 v, float count) {
    float fill = v.y < 32768.0 ? 0.0 : 65535.0;
    return abs(fill - tc_shift_right(abs(fill - v), count));
}

// Four bits of x, from the one that is worth `unit` up.
vec4 tc_nibble(float x, float unit) {
    return step(0.5, fract(x * (vec4(0.5, 0.25, 0.125, 0.0625) / unit)));
}

float tc_and(float a, float b) {
    vec4 sums = tc_nibble(a, 1.0) * tc_nibble(b, 1.0) + 16.0 * tc_nibble(a, 16.0) * tc_nibble(b, 16.0)
        + 256.0 * tc_nibble(a, 256.0) * tc_nibble(b, 256.0) + 4096.0 * tc_nibble(a, 4096.0) * tc_nibble(b, 4096.0);
    return dot(sums, vec4(1.0, 2.0, 4.0, 8.0));
}

// These two only add. A driver may regroup a sum with those around it, where a term taken away again could pass 24 bits.
float tc_or(float a, float b) {
    vec4 sums = max(tc_nibble(a, 1.0), tc_nibble(b, 1.0)) + 16.0 * max(tc_nibble(a, 16.0), tc_nibble(b, 16.0))
        + 256.0 * max(tc_nibble(a, 256.0), tc_nibble(b, 256.0)) + 4096.0 * max(tc_nibble(a, 4096.0), tc_nibble(b, 4096.0));
    return dot(sums, vec4(1.0, 2.0, 4.0, 8.0));
}

float tc_xor(float a, float b) {
    vec4 sums = abs(tc_nibble(a, 1.0) - tc_nibble(b, 1.0)) + 16.0 * abs(tc_nibble(a, 16.0) - tc_nibble(b, 16.0))
        + 256.0 * abs(tc_nibble(a, 256.0) - tc_nibble(b, 256.0)) + 4096.0 * abs(tc_nibble(a, 4096.0) - tc_nibble(b, 4096.0));
    return dot(sums, vec4(1.0, 2.0, 4.0, 8.0));
}

// The sum of the bits of x, weighted by their place in a nibble and by that nibble's place.
float tc_weigh_bits(float x, vec4 bits, vec4 nibbles) {
    return dot(tc_nibble(x, 1.0) * nibbles.x + tc_nibble(x, 16.0) * nibbles.y
        + tc_nibble(x, 256.0) * nibbles.z + tc_nibble(x, 4096.0) * nibbles.w, bits);
}

float tc_count_ones(vec2 v) {
    return tc_weigh_bits(v.x, vec4(1.0), vec4(1.0)) + tc_weigh_bits(v.y, vec4(1.0), vec4(1.0));
}

vec2 tc_reverse_bits(vec2 v) {
    vec4 bits = vec4(8.0, 4.0, 2.0, 1.0);
    vec4 nibbles = vec4(4096.0, 256.0, 16.0, 1.0);
    return vec2(tc_weigh_bits(v.y, bits, nibbles), tc_weigh_bits(v.x, bits, nibbles));
}

float tc_first_leading_bit(vec2 v) {
    return floor(log2((v.y > 0.0 ? v.y : max(v.x, 0.25)) + 0.5)) + (v.y > 0.0 ? 16.0 : 0.0);
}

float tc_signed_first_leading_bit(vec2 v) {
    return tc_first_leading_bit(v.y < 32768.0 ? v : 65535.0 - v);
}

float tc_leading_zeros(vec2 v) {
    return 31.0 - tc_first_leading_bit(v);
}

float tc_trailing_zeros(vec2 v) {
    return tc_leading_zeros(tc_reverse_bits(v));
}

float tc_first_trailing_bit(vec2 v) {
    return v == vec2(0.0) ? -1.0 : tc_trailing_zeros(v);
}

// A count of 32, which only an empty field has, shifts everything out.
vec2 tc_extract_bits(vec2 v, float offset, float count) {
    float end = min(offset + count, 32.0);
    return tc_shift_right(tc_shift_left(v, 32.0 - end), 32.0 - end + min(offset, 32.0));
}

vec2 tc_signed_extract_bits(vec2 v, float offset, float count) {
    float end = min(offset + count, 32.0);
    return end > offset ? tc_signed_shift_right(tc_shift_left(v, 32.0 - end), 32.0 - end + offset) : vec2(0.0);
}

vec2 tc_insert_bits(vec2 v, vec2 bits, float offset, float count) {
    vec2 change = tc_carry(tc_extract_bits(bits, 0.0, count) - tc_extract_bits(v, offset, count));
    return tc_carry(v + tc_shift_left(change, min(offset, 32.0)));
}

// x times two to a whole power of -128 to 128, exactly.
float tc_scale(float x, float n) {
    float eighth = floor(n / 8.0);
    float root = eighth < 0.0 ? tc_inverse_power(-eighth) : tc_power(eighth);
    root *= root;
    root *= root;
    return x * root * tc_power(n - 8.0 * eighth) * root;
}

// A denormal counts as zero, and zero has no sign.
vec2 tc_float_bits(float x) {
    float size = abs(x);
    if (size < 1.1754944e-38) return vec2(0.0);
    float exponent = clamp(floor(log2(size)), -126.0, 127.0);
    float scaled = min(tc_scale(size, -exponent), 4.0);
    float error = scaled < 1.0 ? -1.0 : scaled < 2.0 ? 0.0 : 1.0;
    scaled *= scaled < 1.0 ? 256.0 : scaled < 2.0 ? 128.0 : 64.0;
    float high = min((exponent + error + 126.0) * 128.0 + floor(scaled), 32640.0);
    return vec2(fract(scaled) * 65536.0, x < 0.0 ? high + 32768.0 : high);
}

float tc_float_from_bits(vec2 v) {
    float upper = fract(v.y / 32768.0) * 256.0;
    float size = upper < 1.0 ? 0.0 : tc_scale(1.0 + fract(upper) + v.x / 8388608.0, floor(upper) - 127.0);
    return v.y < 32768.0 ? size : -size;
}

// Rounds to the nearest, and a tie to the even one. An exponent that is one out gives the same sum.
float tc_half_bits(float x) {
    float size = min(abs(x), 65536.0);
    float exponent = floor(log2(max(size, 0.00009)));
    float scaled = tc_scale(size, 10.0 - exponent);
    float rounded = fract(scaled) == 0.5 ? 2.0 * floor(scaled / 2.0 + 0.5) : floor(scaled + 0.5);
    return (exponent + 14.0) * 1024.0 + rounded + (x < 0.0 ? 32768.0 : 0.0);
}

float tc_half_from_bits(float bits) {
    float upper = fract(bits / 32768.0) * 32.0;
    float size = tc_scale(fract(upper) + step(1.0, upper), max(floor(upper), 1.0) - 15.0);
    return bits < 32768.0 ? size : -size;
}

vec2 tc_pack_bytes(vec4 v) {
    v = fract(v / 256.0);
    return v.xz * 256.0 + v.yw * 65536.0;
}

vec2 tc_pack4xu8_clamp(vec4 v) {
    return tc_pack_bytes(min(v, 255.0));
}

vec2 tc_pack4xi8_clamp(vec4 v) {
    return tc_pack_bytes(clamp(v, -128.0, 127.0));
}

vec2 tc_pack4x8unorm(vec4 v) {
    return tc_pack_bytes(floor(0.5 + 255.0 * clamp(v, 0.0, 1.0)));
}

vec2 tc_pack4x8snorm(vec4 v) {
    return tc_pack_bytes(floor(0.5 + 127.0 * clamp(v, -1.0, 1.0)));
}

vec2 tc_pack2x16unorm(vec2 v) {
    return floor(0.5 + 65535.0 * clamp(v, 0.0, 1.0));
}

vec2 tc_pack2x16snorm(vec2 v) {
    return fract(floor(0.5 + 32767.0 * clamp(v, -1.0, 1.0)) / 65536.0) * 65536.0;
}

vec2 tc_pack2x16float(vec2 v) {
    return vec2(tc_half_bits(v.x), tc_half_bits(v.y));
}

vec4 tc_bytes(vec2 v) {
    return vec4(fract(v / 256.0) * 256.0, floor(v / 256.0)).xzyw;
}

vec4 tc_signed_bytes(vec2 v) {
    vec4 bytes = tc_bytes(v);
    return bytes - 256.0 * step(128.0, bytes);
}

float tc_dot_bytes(vec2 a, vec2 b) {
    return dot(tc_bytes(a), tc_bytes(b));
}

float tc_signed_dot_bytes(vec2 a, vec2 b) {
    return dot(tc_signed_bytes(a), tc_signed_bytes(b));
}

vec4 tc_unpack4x8unorm(vec2 v) {
    return tc_bytes(v) / 255.0;
}

vec4 tc_unpack4x8snorm(vec2 v) {
    return max(tc_signed_bytes(v) / 127.0, -1.0);
}

vec2 tc_unpack2x16unorm(vec2 v) {
    return v / 65535.0;
}

vec2 tc_unpack2x16snorm(vec2 v) {
    return max((v - 65536.0 * step(32768.0, v)) / 32767.0, -1.0);
}

vec2 tc_unpack2x16float(vec2 v) {
    return vec2(tc_half_from_bits(v.x), tc_half_from_bits(v.y));
}
