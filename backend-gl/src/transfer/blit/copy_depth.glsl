uniform highp sampler2D first;
void main() {
    gl_FragDepthEXT = texture2D(first, uv).r;
}
