uniform sampler2DMS first;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    COLOR = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        COLOR += texelFetch(first, at, i) / 4.0;
    }
}
