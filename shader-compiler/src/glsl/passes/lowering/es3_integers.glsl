// Dividing by one gives WGSL's answers for zero and for overflow.
genIType tc_divisor(genIType a, genIType b) {
    genIType overflow = (a ^ (-2147483647 - 1)) | ~b;
    return b + (1 - genIType(genBType(b))) + 2 * (1 - genIType(genBType(overflow)));
}

genIType tc_divide(genIType a, genIType b) {
    return a / tc_divisor(a, b);
}

// GLSL leaves `%` undefined for negative operands.
genIType tc_modulo(genIType a, genIType b) {
    genIType divisor = tc_divisor(a, b);
    return a - a / divisor * divisor;
}

genUType tc_count_ones(genUType x) {
    x -= (x >> 1) & 0x55555555u;
    x = (x & 0x33333333u) + ((x >> 2) & 0x33333333u);
    return (((x + (x >> 4)) & 0x0f0f0f0fu) * 0x01010101u) >> 24;
}

genUType tc_leading_zeros(genUType x) {
    x |= x >> 1;
    x |= x >> 2;
    x |= x >> 4;
    x |= x >> 8;
    return tc_count_ones(~(x | (x >> 16)));
}

// NVIDIA's driver knows the usual ~x & (x - 1u), and makes 0 of it for 0.
genUType tc_trailing_zeros(genUType x) {
    return tc_count_ones(~(x | (0u - x)));
}

genUType tc_first_leading_bit(genUType x) {
    return 31u - tc_leading_zeros(x);
}

genUType tc_first_trailing_bit(genUType x) {
    return tc_first_leading_bit(x & (0u - x));
}

genUType tc_reverse_bits(genUType x) {
    x = ((x >> 1) & 0x55555555u) | ((x & 0x55555555u) << 1);
    x = ((x >> 2) & 0x33333333u) | ((x & 0x33333333u) << 2);
    x = ((x >> 4) & 0x0f0f0f0fu) | ((x & 0x0f0f0f0fu) << 4);
    x = ((x >> 8) & 0x00ff00ffu) | ((x & 0x00ff00ffu) << 8);
    return (x >> 16) | (x << 16);
}

genUType tc_extract_bits(genUType x, uint offset, uint count) {
    count = min(count, 32u - min(offset, 32u));
    return count == 0u ? genUType(0) : (x << (32u - offset - count)) >> (32u - count);
}

genIType tc_extract_signed_bits(genIType x, uint offset, uint count) {
    count = min(count, 32u - min(offset, 32u));
    return count == 0u ? genIType(0) : (x << (32u - offset - count)) >> (32u - count);
}

genUType tc_insert_bits(genUType x, genUType bits, uint offset, uint count) {
    count = min(count, 32u - min(offset, 32u));
    if (count == 0u) {
        return x;
    }
    uint mask = (~0u >> (32u - count)) << offset;
    return (x & ~mask) | ((bits << offset) & mask);
}

uint tc_pack_bytes(uvec4 v) {
    v = (v & 255u) << uvec4(0, 8, 16, 24);
    return v.x | v.y | v.z | v.w;
}

uint tc_pack_shorts(uvec2 v) {
    return (v.x & 65535u) | (v.y << 16);
}

uint tc_pack4xu8_clamp(uvec4 v) {
    return tc_pack_bytes(min(v, 255u));
}

uint tc_pack4xi8_clamp(ivec4 v) {
    return tc_pack_bytes(uvec4(clamp(v, -128, 127)));
}

uint tc_pack4x8unorm(vec4 v) {
    return tc_pack_bytes(uvec4(floor(0.5 + 255.0 * clamp(v, 0.0, 1.0))));
}

uint tc_pack4x8snorm(vec4 v) {
    return tc_pack_bytes(uvec4(ivec4(floor(0.5 + 127.0 * clamp(v, -1.0, 1.0)))));
}

uint tc_pack2x16unorm(vec2 v) {
    return tc_pack_shorts(uvec2(floor(0.5 + 65535.0 * clamp(v, 0.0, 1.0))));
}

uint tc_pack2x16snorm(vec2 v) {
    return tc_pack_shorts(uvec2(ivec2(floor(0.5 + 32767.0 * clamp(v, -1.0, 1.0)))));
}

// Counts in units of the half's last place; a mantissa that rounds up carries into the exponent.
uint tc_pack2x16float(vec2 v) {
    uvec2 bits = floatBitsToUint(v);
    uvec2 exponent = max((bits >> 23) & 255u, 113u);
    uvec2 units = uvec2(roundEven(abs(v) * uintBitsToFloat((264u - exponent) << 23)));
    return tc_pack_shorts(((bits >> 16) & 0x8000u) | min(((exponent - 113u) << 10) + units, 0x7c00u));
}

uvec4 tc_unpack4xu8(uint x) {
    return (uvec4(x) >> uvec4(0, 8, 16, 24)) & 255u;
}

ivec4 tc_unpack4xi8(uint x) {
    return ivec4(uvec4(x) << uvec4(24, 16, 8, 0)) >> 24;
}

vec4 tc_unpack4x8unorm(uint x) {
    return vec4(tc_unpack4xu8(x)) / 255.0;
}

vec4 tc_unpack4x8snorm(uint x) {
    return max(vec4(tc_unpack4xi8(x)) / 127.0, -1.0);
}

vec2 tc_unpack2x16unorm(uint x) {
    return vec2(x & 65535u, x >> 16) / 65535.0;
}

vec2 tc_unpack2x16snorm(uint x) {
    return max(vec2(ivec2(x << 16, x) >> 16) / 32767.0, -1.0);
}

vec2 tc_unpack2x16float(uint x) {
    uvec2 bits = uvec2(x & 65535u, x >> 16);
    uvec2 exponent = max((bits >> 10) & 31u, 1u);
    vec2 units = vec2((bits & 0x7fffu) - ((exponent - 1u) << 10));
    return units * uintBitsToFloat(((bits & 0x8000u) << 16) | ((exponent + 102u) << 23));
}

int tc_dot4_signed(uint a, uint b) {
    ivec4 products = tc_unpack4xi8(a) * tc_unpack4xi8(b);
    return products.x + products.y + products.z + products.w;
}

uint tc_dot4_unsigned(uint a, uint b) {
    uvec4 products = tc_unpack4xu8(a) * tc_unpack4xu8(b);
    return products.x + products.y + products.z + products.w;
}
