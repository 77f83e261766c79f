// A variable is copied while it is small, and later takes a value that is only compared.
@fragment
fn fs_main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var x = u32(at.x) % 2u - 2u;
    var list = array(1u, 2u);
    list[0] = x;
    let kept = x;
    x = u32(exp2(at.y + 20.0));
    var large = array(u32(exp2(at.x)), 3u);
    if x > 1u {
        large = list;
    }
    let ok = large[0] + 2u == u32(at.x) % 2u && kept + 2u == u32(at.x) % 2u;
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
