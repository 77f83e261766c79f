// Matrices, and vectors of wide integers, that trade contents in a loop end up with the right ones.
struct Pair { first: mat2x2f, second: mat2x2f }

@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let zero = i32(at.x < 0.0);
    var a = mat2x2f(1.0, 2.0, 3.0, 4.0);
    var b = mat2x2f(5.0, 6.0, 7.0, 8.0);
    var listed = array(a, b);
    var pair = Pair(a, b);
    var hashes = array(vec4u(0x10000001u), vec4u(0x20000002u));
    for (var n = 0; n < 3; n++) {
        let held = a;
        a = b;
        b = held;
        listed = array(listed[1], listed[0]);
        pair = Pair(pair.second, pair.first);
        hashes = array(hashes[1], hashes[0]);
    }
    a[zero].x += 1.0;
    b[zero].x += 1.0;
    listed[zero][zero].x += 1.0;
    pair.first[zero].x += 1.0;
    pair.second[zero].x += 1.0;
    hashes[zero][zero] ^= 1u;
    let right = a[0].x == 6.0 && b[1].y == 4.0 && listed[0][0].x == 6.0 && listed[1][1].y == 4.0
        && pair.first[0].x == 6.0 && pair.second[1].y == 4.0 && hashes[0].x == 0x20000003u && hashes[1].w == 0x10000001u;
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), right);
}
