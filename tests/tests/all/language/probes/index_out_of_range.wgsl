// An index out of range selects the last element of a value or of an invocation's own variable.
const TABLE = array(1.0, 2.0, 3.0);
var<private> kept: array<vec2f, 2>;

fn set_to_nine(place: ptr<function, f32>) {
    *place = 9.0;
}

@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
    let far = select(-1 - i32(pos.x), 4 + i32(pos.x), pos.y > 32.0);
    var own = TABLE;
    let m = mat2x2f(1.0, 2.0, 3.0, pos.x);
    var ok = TABLE[far] == 3.0 && own[far] == 3.0 && m[far][far] == pos.x && pos[far] == pos.w;
    set_to_nine(&own[far]);
    kept[far][far] = 5.0;
    ok &= own[0] == 1.0 && own[2] == 9.0 && kept[1].y == 5.0 && kept[0].x == 0.0;
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
