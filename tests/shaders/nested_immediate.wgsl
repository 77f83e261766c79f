//! A `var<immediate>` with structs where a uniform could not have them, read in every way.

struct Level {
    value: f32,
}

struct Pair {
    first: Level,
    second: Level,
}

struct Spot {
    position: vec2f,
    turn: mat2x2f,
}

struct Mark {
    red: f32,
    pair: Pair,
    steps: i32,
    spot: Spot,
    alpha: Level,
}

var<immediate> mark: Mark;

@vertex
fn point() -> @builtin(position) vec4f {
    return vec4f(mark.spot.turn * mark.spot.position, 0.0, 1.0);
}

fn blue(whole: Mark) -> f32 {
    return whole.pair.second.value * f32(whole.steps);
}

@fragment
fn fill() -> @location(0) vec4f {
    let green: ptr<immediate, Level> = &mark.pair.first;
    return vec4f(mark.red, green.value, blue(mark), mark.alpha.value);
}
