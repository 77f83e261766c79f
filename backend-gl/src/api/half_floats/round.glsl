// The nearest 16-bit float, ties to even. What is below the smallest normal one is flushed to zero.
highp TYPE tc_half(highp TYPE x) {
    highp TYPE size = min(abs(x), 65536.0);
    highp TYPE unit = exp2(floor(log2(max(size, 6.1035156e-5))) - 10.0);
    highp TYPE steps = size / unit;
    highp TYPE nearest = floor(steps + 0.5);
    nearest -= step(0.5, nearest - steps) * mod(nearest, 2.0);
    size = nearest * unit * step(6.1035156e-5, size);
    return sign(x) * size * (1.0 + step(65520.0, size) * 3e38);
}
