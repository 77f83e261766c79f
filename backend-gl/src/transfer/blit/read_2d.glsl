uniform highp sampler2D first;
vec4 read() {
    float level_bias = options.x;
    return texture2D(first, uv, level_bias);
}
