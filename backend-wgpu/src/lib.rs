//! Tercet's wgpu backend.
