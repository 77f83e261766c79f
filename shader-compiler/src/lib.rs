//! Compiles WGSL to GLSL ES 100, ES 300, 330, SPIR-V and typed Rust.
