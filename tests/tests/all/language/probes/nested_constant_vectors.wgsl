// A constant vector that is built from a smaller one has the same components as one built from scalars.
const XY = vec2f(1.0, 2.0);
const M = mat2x3f(vec3f(XY, 3.0), vec3f(4.0, XY));
const PICKED = select(vec3f(XY, 3.0), vec3f(7.0, XY), vec3(vec2(false, true), false));

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
    let ok = all(vec3f(0.0, 0.0, 1.0) * M == vec2f(3.0, 2.0)) && all(M * XY == vec3f(9.0, 4.0, 7.0))
        && all(PICKED == vec3f(1.0, 1.0, 3.0)) && pos.x > 0.0;
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
