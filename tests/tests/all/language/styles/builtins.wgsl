// Every numeric built-in on scalars and vectors, one band of rows for each.
struct U { k: f32, n: i32, m: u32 }
@group(0) @binding(0) var<uniform> u: U;
@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let x = position.x / 36.0 - 2.003;
    let v = vec3f(x, 0.3 - x * 0.7, x * x * 0.25 + 0.1);
    let i = vec3i(v * 100.0) + u.n;
    let w = vec3u(i) * 2654435761u + u.m;
    var r: vec3f;
    switch i32(position.y) / 3 {
        case 0: { r = modf(v).fract + modf(x).whole * 0.1; }
        case 1: { let f = frexp(v); r = f.fract + vec3f(f.exp) * 0.05; }
        case 2: { r = ldexp(v, i % 3) * 0.2 + ldexp(x, -2); }
        case 3: { r = quantizeToF16(v * 1000.0) % 1.5; }
        case 4: { r = fma(v, v.yzx, v.zxy) + degrees(v) * 0.001 + radians(v); }
        case 5: { r = faceForward(v, v.yzx, v.zxy) + reflect(v, vec3f(0, 1, 0)) * 0.1; }
        case 6: { r = vec3f(length(x), distance(x, 1.0), distance(v, v.zxy)) * 0.3; }
        case 7: { r = sinh(v) * 0.1 + cosh(v) * 0.1 + tanh(v * 50.0) * 0.3; }
        case 8: { r = asinh(v) * 0.3 + acosh(abs(v) + 1.0) * 0.2 + atanh(v * 0.4) * 0.2; }
        case 9: { r = asin(v * 0.4) + acos(v * 0.4) * 0.1 + atan(v) * 0.1 + atan2(v, v.yzx) * 0.1 + tan(v * 0.3) * 0.1; }
        case 10: { r = round(v * 2.0) * 0.1 + trunc(v) * 0.1 + ceil(v) * 0.1 + sign(v) * 0.1; }
        case 11: { r = exp2(v) * 0.1 + log2(abs(v)) * 0.1 + inverseSqrt(abs(v) + 1.0) * 0.1 + log(abs(v)) * 0.1; }
        case 12: { r = vec3f(countOneBits(w) + countLeadingZeros(w) + countTrailingZeros(w)) / 40.0; }
        case 13: { r = vec3f(firstLeadingBit(i) + firstTrailingBit(i) + countOneBits(i)) / 50.0; }
        case 14: { r = vec3f(insertBits(w, w.yzx, 20u, u32(position.x) / 9u) >> vec3(24u)) / 255.0; }
        case 15: { r = vec3f(extractBits(i, 2u, 5u) + sign(i) + clamp(i, vec3(-3), vec3(9))) / 32.0; }
        case 16: { r = vec3f(f32(dot(i, i.yzx) % 100), f32(dot(w, w.zxy) >> 25u), f32(dot4U8Packed(w.x, w.y) % 100u)) / 128.0; }
        case 17: { r = vec3f(unpack4xI8(pack4xI8Clamp(vec4i(i, 1))).xyz) / 128.0; }
        case 18: { r = vec3f(unpack4xU8(pack4xU8(vec4u(w, 1u))).xyz) / 255.0 + f32(dot4I8Packed(w.x, w.z) % 3) * 0.1; }
        case 19: { r = vec3f(unpack2x16snorm(pack2x16snorm(v.xy)), unpack2x16float(pack2x16float(v.zx)).x); }
        case 20: { r = mix(v, v.yzx, 0.3) + step(v, v.zxy) * 0.1 + smoothstep(v, v + 1.0, vec3f(0.5)) * 0.1; }
        case 21: { r = (mat2x3f(v, v.yzx) * mat3x2f(v.xy, v.yz, v.zx) * v) * 0.05; }
        case 22: { r = (transpose(mat4x2f(v.xy, v.yz, v.zx, v.xx)) * v.xy).xyw * 0.2; }
        case 23: { r = vec3f(determinant(mat4x4f(v.xyzx, v.zzxy, v.yxxz, vec4f(1, 2, 3, 4))) * 0.1); }
        case 24: { var m = mat3x4f(v.xyzx, v.zzxy, v.yxxz); m[abs(i.x) % 3][abs(i.y) % 4] = 1.0; m *= 0.5; r = (m - mat3x4f())[abs(i.z) % 3].yzw; }
        case 25: { r = vec3f(select(vec3(true), v > v.yzx, (i < i.zxy) | !(w > w.yzx)) != vec3<bool>(i % 2)); }
        case 26: { r = vec3f(bitcast<vec3u>(floor(v * 64.0) + 0.5) >> vec3(16u) & vec3(255u)) / 255.0; }
        case 27: { r = vec3f(100 / (i % 5) + 7 % i + i / -3) / 150.0; }
        case 28: { r = vec3f(min(w, w.yzx) / max(w.zxy >> vec3(6u), vec3(1u)) % 256u) / 255.0; }
        case 29: { r = vec3f(~i << vec3u(abs(i.yzx)) >> vec3(25u)) / 64.0; }
        case 30: { r = 2.0 % v + v % 0.7 - 1.0 / (abs(v) + 2.0); }
        case 31: { r = cross(v, normalize(v.yzx)) * 0.3 + clamp(v, v.yzx - 4.0, v.yzx + 0.5) * 0.1; }
        default: { r = vec3f(vec3u(v * 3.0)) * 0.1 + f32(all(x > 0.0)) * 0.1 + u.k * 0.1; }
    }
    return vec4f(0.5 + 0.45 * r, 1.0);
}
