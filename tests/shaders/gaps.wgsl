//! Fragment stages that leave out some locations, and write grey to the others.

const GREY = vec4f(0.5);

@fragment
fn second() -> @location(1) vec4f {
    return GREY;
}

@fragment
fn third() -> @location(2) vec4f {
    return GREY;
}

struct Ends {
    @location(0) first: vec4f,
    @location(2) third: vec4f,
}

@fragment
fn first_and_third() -> Ends {
    return Ends(GREY, GREY);
}
