// 1 in each channel whose test passes: a sum of 24 bits, exp2, log2 and division. All come from uniforms, so that the
// GPU works them out and not its compiler.
uniform vec4 INPUTS[2];

vec4 measure() {
    float large = INPUTS[0].x;
    float one = INPUTS[0].y;
    float exponent = INPUTS[0].z;
    float power = INPUTS[0].w;
    float divisor = INPUTS[1].x;
    float reciprocal = INPUTS[1].y;
    return vec4(
        float(fract((large + one) * 0.5) == 0.5),
        float(floor(exp2(exponent) + 0.5) == power),
        float(floor(log2(power - 0.5)) == exponent - 1.0 && floor(log2(power * 0.5 + 0.5)) == exponent - 1.0),
        float(abs(one / divisor - reciprocal) <= reciprocal * 3.5e-7));
}
