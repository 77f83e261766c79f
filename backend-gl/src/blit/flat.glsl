uniform highp sampler2D first;
vec4 read() {
    return texture2D(first, uv, options.x);
}
