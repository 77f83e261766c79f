//! Each way to read a texture, at the coordinate that `sweep` gives. The last number is a level or a reference.

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(0) var unfiltered: texture_2d<f32>;
@group(1) @binding(0) var unsigned_texels: texture_2d<u32>;
@group(1) @binding(0) var signed_texels: texture_2d<i32>;
@group(1) @binding(0) var row: texture_1d<f32>;
@group(1) @binding(0) var layers: texture_2d_array<f32>;
@group(1) @binding(0) var volume: texture_3d<f32>;
@group(1) @binding(0) var cube: texture_cube<f32>;
@group(1) @binding(0) var cubes: texture_cube_array<f32>;
@group(1) @binding(0) var samples: texture_multisampled_2d<f32>;
@group(1) @binding(0) var depths: texture_depth_2d;
@group(1) @binding(0) var depth_layers: texture_depth_2d_array;

@group(1) @binding(1) var first: sampler;
@group(1) @binding(1) var comparison: sampler_comparison;
@group(1) @binding(2) var second: sampler;

@fragment
fn sample_2d(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSample(picture, first, at.xy);
}

@fragment
fn sample_level(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(picture, first, at.xy, at.w);
}

@fragment
fn sample_bias(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSampleBias(picture, first, at.xy, at.w);
}

@fragment
fn sample_twice(@location(0) at: vec4f) -> @location(0) vec4f {
    return vec4f(textureSample(picture, first, at.xy).rg, textureSample(picture, second, at.xy).ba);
}

@fragment
fn sample_row(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSample(row, first, at.x);
}

@fragment
fn sample_layer(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSample(layers, first, at.xy, i32(at.z));
}

@fragment
fn sample_volume(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSample(volume, first, at.xyz);
}

@fragment
fn sample_cube(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSample(cube, first, at.xyz);
}

@fragment
fn sample_cube_level(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(cube, first, at.xyz, at.w);
}

@fragment
fn sample_cubes(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureSample(cubes, first, at.xyz, i32(at.w));
}

@fragment
fn measure() -> @location(0) vec4f {
    return vec4f(vec4u(textureDimensions(picture), textureDimensions(picture, 1).x, textureNumLevels(picture))) / 255.0;
}

/// Scales by the third number and adds the fourth, to bring floats into view.
@fragment
fn load_float(@location(0) at: vec4f) -> @location(0) vec4f {
    return textureLoad(unfiltered, vec2i(at.xy), 0) * at.z + at.w;
}

/// Two texels up and to the left. Red and green come by signed numbers, and the rest by unsigned ones that wrap.
@fragment
fn load_beside(@location(0) at: vec4f) -> @location(0) vec4f {
    let wrapped = textureLoad(unfiltered, vec2u(at.xy) - 2u, u32(at.w) - 1u);
    return vec4f(textureLoad(unfiltered, vec2i(at.xy) - 2, 0).rg, wrapped.ba);
}

fn byte_of(words: vec4u, index: f32) -> vec4f {
    return vec4f((words >> vec4u(8u * u32(index))) & vec4u(255u)) / 255.0;
}

@fragment
fn load_uint(@location(0) at: vec4f) -> @location(0) vec4f {
    return byte_of(textureLoad(unsigned_texels, vec2i(at.xy), 0), at.z);
}

@fragment
fn load_sint(@location(0) at: vec4f) -> @location(0) vec4f {
    return byte_of(bitcast<vec4u>(textureLoad(signed_texels, vec2i(at.xy), 0)), at.z);
}

@fragment
fn load_samples(@location(0) at: vec4f) -> @location(0) vec4f {
    var reds: vec4f;
    for (var index = 0; index < 4; index++) {
        reds[index] = textureLoad(samples, vec2i(at.xy), index).r;
    }
    return reds;
}

@fragment
fn load_depth(@location(0) at: vec4f) -> @location(0) vec4f {
    return vec4f(textureLoad(depths, vec2i(at.xy), 0));
}

@fragment
fn compare(@location(0) at: vec4f) -> @location(0) vec4f {
    return vec4f(textureSampleCompare(depths, comparison, at.xy, at.w));
}

@fragment
fn compare_layer(@location(0) at: vec4f) -> @location(0) vec4f {
    return vec4f(textureSampleCompareLevel(depth_layers, comparison, at.xy, i32(at.z), at.w));
}
