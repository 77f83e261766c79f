@group(0) @binding(0) var<storage, read_write> place: vec4f;

@vertex fn corner() -> @builtin(position) vec4f { return place; }
