uniform highp samplerCube first;
vec4 read() {
    vec2 p = uv * 2.0 - 1.0;
    float face = options.w;
    return textureCube(first, face < 0.5 ? vec3(1.0, -p.yx) : face < 1.5 ? vec3(-1.0, -p.y, p.x)
        : face < 2.5 ? vec3(p.x, 1.0, p.y) : face < 3.5 ? vec3(p.x, -1.0, -p.y)
        : face < 4.5 ? vec3(p.x, -p.y, 1.0) : vec3(-p, -1.0), options.x);
}
