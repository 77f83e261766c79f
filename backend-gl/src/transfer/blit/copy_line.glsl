uniform highp sampler2D first;
void main() {
    COLOR = texture2D(first, mix(options.xy, options.zw, uv.x + uv.y));
}
