// With its bounds the wrong way round, `clamp` gives the upper one, and `smoothstep` falls.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
    let one = sign(pos.x);
    var ok = all(clamp(vec3f(0.0, 2.0, 4.0), vec3f(3.0 * one), vec3f(one)) == vec3f(1.0));
    ok &= clamp(2, 3 * i32(one), 1) == 1;
    ok &= distance(smoothstep(vec3f(4.0 * one), vec3f(), vec3f(-1.0, 1.0, 5.0)), vec3f(1.0, 0.84375, 0.0)) < 0.001;
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
