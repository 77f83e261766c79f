// Arrays that trade contents in a loop end up with the right ones, and a copy keeps the indices that it began with.
alias Row = array<i32, 4>;

@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let zero = i32(at.x < 0.0);
    var a = Row(1, 2, 3, 4);
    var b = Row(5, 6, 7, 8);
    var c = Row(9, 10, 11, 12);
    var rows = array(Row(), Row(), Row(), Row(1, 1, 1, 3), Row(), Row());
    for (var n = 0; n < 4; n++) {
        let first = a;
        a = b;
        b = c;
        c = first;
        rows = array(Row(), rows[3], rows[1], rows[4], rows[1], rows[1]);
    }
    a[zero] += zero;
    b[zero] += zero;
    c[zero] += zero;
    rows[clamp(rows[4][0], 0, 5)][1] = 1;
    let exchanged = a[0] == 5 && b[3] == 12 && c[1] == 2 && rows[5][0] == 0 && rows[1][3] == 3;

    var grid = array(Row(7, 7, 7, 1 + zero), Row(2, 3, 4, 0), Row(5, 5, 5, 5));
    grid[0] = grid[grid[0][3]];
    grid[grid[0][3]] = Row(grid[2][0], 6, 6, 2);
    var long = array(array<i32, 40>(), array<i32, 40>());
    long[1][0] = 1 + zero;
    long[1][39] = 9;
    long[long[1][0]] = array<i32, 40>();
    let settled = grid[0][0] == 5 && grid[0][3] == 2 && grid[2][1] == 5 && long[1][39] == 0;
    var copy = array(Row(7, 7, 7, 1 + zero), Row(2, 3, 4, 0));
    copy[0] = copy[copy[0][3]];
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), exchanged && settled && copy[0][0] == 2);
}
