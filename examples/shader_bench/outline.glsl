// The outline, with its taps written out and the centre read once.
#ifdef VERTEX
ATTRIBUTE vec3 position;

void main() {
    gl_Position = vec4(position.xz, 0.0, 1.0);
}
#else
struct Lines {
    float width, strength, depth_threshold, normal_threshold;
    vec3 line_color;
    bool use_id;
};
uniform Lines lines;
uniform highp sampler2D normals;

// Half the normal, and the depth over `far`.
vec4 tap(vec2 at, out float id) {
    vec4 texel = SAMPLE_BASE(normals, at);
    id = texel.a;
    return vec4(texel.rgb, unpack_depth(SAMPLE_BASE(opaque_depth, at)));
}

void main() {
    vec2 at = gl_FragCoord.xy * frame.inv_resolution;
    float id;
    float depth = tap(at, id).w;
    if (id == 0.0) discard;

    vec4 reach = vec4(lines.width * frame.inv_resolution, 0.0, -lines.width * frame.inv_resolution.y);
    vec4 ids;
    vec4 falling = tap(at + reach.xy, ids.x) - tap(at - reach.xy, ids.x);
    vec4 rising = tap(at + reach.xw, ids.x) - tap(at - reach.xw, ids.x);
    vec4 across = falling + rising + 2.0 * (tap(at + reach.xz, ids.x) - tap(at - reach.xz, ids.y));
    vec4 down = falling - rising + 2.0 * (tap(at + reach.zy, ids.z) - tap(at - reach.zy, ids.w));
    vec4 squares = across * across + down * down;
    vec2 limits = lines.width * vec2(2.0 * lines.normal_threshold, 4.0 * lines.depth_threshold * depth);

    bool is_edge = any(greaterThanEqual(vec2(squares.x + squares.y + squares.z, squares.w), limits * limits));
    if (!is_edge && !(lines.use_id && dot(abs(ids - id), vec4(1.0)) > 0.5 / 255.0)) discard;
    result = over_scene(at, vec4(lines.line_color, 1.0) * lines.strength);
}
#endif
