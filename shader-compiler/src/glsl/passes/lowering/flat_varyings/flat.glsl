// Two to a whole power of -126 to 128, exactly.
genType tc_flat_power(genType n) {
    genType sixteenth = floor(n / 16.0);
    genType root = tc_power(sixteenth + 8.0) / 256.0;
    root *= root;
    root *= root;
    root *= root;
    return root * tc_power(n - 16.0 * sixteenth) * root;
}

// The exponent of a float or one less, however coarse log2 is.
genType tc_flat_exponent(genType x) {
    return clamp(floor(log2(max(abs(x), 2e-38)) - 0.25), -126.0, 126.0);
}

// From 1 to 4, to go with that exponent. A denormal counts as zero.
genType tc_flat_significand(genType x) {
    genType scaled = min(abs(x) * tc_flat_power(-tc_flat_exponent(x)), 4.0);
    return scaled * step(1.0, scaled);
}

// The low 16 bits of a float.
genType tc_flat_low(genType significand) {
    return fract(significand * (128.0 - 64.0 * step(2.0, significand))) * 65536.0;
}

// The high 16 bits of a float.
genType tc_flat_high(genType significand, genType x) {
    genType carry = step(2.0, significand);
    genType top = floor(significand * (128.0 - 64.0 * carry));
    return (tc_flat_exponent(x) + carry + 382.0 - 256.0 * step(0.0, x)) * 128.0 + top;
}

genType tc_flat_float(genType low, genType high) {
    genType upper = fract(high / 32768.0) * 256.0;
    genType significand = (1.0 + fract(upper) + low / 8388608.0) * step(1.0, upper);
    return (1.0 - 2.0 * step(32768.0, high)) * significand * tc_flat_power(max(floor(upper), 1.0) - 127.0);
}

// 16 bits as a sign, an exponent of 7 bits and a fraction of 8. A byte has no fraction.
genType tc_flat_encode(genType bits) {
    genType size = fract(bits / 32768.0) * 128.0;
    genType power = (1.0 - 2.0 * step(32768.0, bits)) * exp2(floor(size) - 64.0);
#ifdef TC_FLAT_BYTES
    return power;
#else
    return power * (1.0 + fract(size));
#endif
}

genType tc_flat_encode_low_byte(genType bits) {
    return tc_flat_encode(fract(bits / 256.0) * 65536.0);
}

genType tc_flat_decode(genType piece, genType low_byte) {
    genType top_bit = 32768.0 * step(0.0, -piece);
#ifdef TC_FLAT_BYTES
    genType low = floor(log2(abs(low_byte)) + 64.5) + 128.0 * step(0.0, -low_byte);
    return top_bit + floor(log2(abs(piece)) + 64.5) * 256.0 + low;
#else
    // An exponent that is one out, next to a power of two, gives the same sum.
    genType exponent = floor(log2(abs(piece)));
    return top_bit + floor((exponent + abs(piece) * exp2(-exponent)) * 256.0 + 16128.5);
#endif
}
