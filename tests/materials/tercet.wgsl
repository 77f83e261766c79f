//! Has the name of the crate that generated code calls.

@fragment
fn show() -> @location(0) vec4f {
    return vec4f(1.0);
}
