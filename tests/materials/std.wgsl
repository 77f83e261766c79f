//! Has the name of a crate that the code around it calls.

@fragment
fn show() -> @location(0) vec4f {
    return vec4f(1.0);
}
