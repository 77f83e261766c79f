genType tc_trunc(genType x) {
    return sign(x) * floor(abs(x));
}

// Halves go to the even neighbour.
genType tc_round(genType x) {
    genType below = floor(x);
    genType rest = x - below;
    return below + step(0.5, rest) * max(sign(rest - 0.5), mod(below, 2.0));
}

// Takes the sign of `a`, where `mod` takes that of `b`.
genType tc_remainder(genType a, genType b) {
    return a - b * tc_trunc(a / b);
}

// GLSL leaves falling edges undefined.
genType tc_smoothstep(genType from, genType to, genType x) {
    genType t = clamp((x - from) / (to - from), 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}

genType tc_sinh(genType x) {
    return 0.5 * (exp(x) - exp(-x));
}

genType tc_cosh(genType x) {
    return 0.5 * (exp(x) + exp(-x));
}

genType tc_tanh(genType x) {
    genType e = exp(2.0 * clamp(x, -15.0, 15.0));
    return (e - 1.0) / (e + 1.0);
}

// Scaled so that the square cannot overflow.
genType tc_asinh(genType x) {
    genType scale = max(abs(x), 1.0);
    genType a = abs(x) / scale;
    return sign(x) * (log(scale) + log(a + sqrt(a * a + 1.0 / scale / scale)));
}

genType tc_acosh(genType x) {
    return log(x + sqrt(x - 1.0) * sqrt(x + 1.0));
}

genType tc_atanh(genType x) {
    return 0.5 * log((1.0 + x) / (1.0 - x));
}

// In two steps, because the power alone may be out of range.
genType tc_ldexp(genType x, genType exponent) {
    genType first = floor(exponent * 0.5);
    return x * exp2(first) * exp2(exponent - first);
}

// The exponent that `frexp` gives. The logarithm may be one off next to a power of two.
genType tc_exponent(genType x) {
    genType nonzero = abs(sign(x));
    genType size = abs(x) + (1.0 - nonzero);
    genType guess = floor(log2(size)) + 1.0;
    genType fraction = tc_ldexp(size, -guess);
    return nonzero * (guess + step(1.0, fraction) + step(0.5, fraction) - 1.0);
}

genType tc_quantize_to_f16(genType x) {
    genType exponent = max(tc_exponent(x), -13.0) - 11.0;
    return tc_round(x * exp2(-exponent)) * exp2(exponent);
}

float tc_determinant2(mat2 m) {
    return m[0].x * m[1].y - m[1].x * m[0].y;
}

float tc_determinant3(mat3 m) {
    return dot(m[0], cross(m[1], m[2]));
}

float tc_determinant4(mat4 m) {
    return dot(cross(m[0].xyz, m[1].xyz), m[3].w * m[2].xyz - m[2].w * m[3].xyz)
        + dot(cross(m[2].xyz, m[3].xyz), m[1].w * m[0].xyz - m[0].w * m[1].xyz);
}
