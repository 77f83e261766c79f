attribute vec2 corner;
varying vec2 uv;
uniform vec4 uv_rect;
void main() {
    uv = uv_rect.xy + corner * uv_rect.zw;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}
