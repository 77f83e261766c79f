uniform highp samplerCube first;
vec3 direction(float face, vec2 p) {
    if (face < 0.5) return vec3(1.0, -p.y, -p.x);
    if (face < 1.5) return vec3(-1.0, -p.y, p.x);
    if (face < 2.5) return vec3(p.x, 1.0, p.y);
    if (face < 3.5) return vec3(p.x, -1.0, -p.y);
    if (face < 4.5) return vec3(p.x, -p.y, 1.0);
    return vec3(-p.x, -p.y, -1.0);
}
vec4 read() {
    float level_bias = options.x;
    float face = options.w;
    return textureCube(first, direction(face, uv * 2.0 - 1.0), level_bias);
}
