// Samples and loads from an atlas. Each paragraph is one helper, and `library.rs` fills in the codes.

// The top left texel of one level of one layer.
vec2 tc_corner(vec4 size, vec4 atlas, float level, float layer) {
    vec2 cell = size.xy + (size.w > 1.0 ? vec2(max(floor(size.x * 0.5), 1.0), size.w) : vec2(0.0));
    float row = floor((layer + 0.5) / atlas.z);
    vec2 inside = vec2(size.x, size.y - floor((size.y + 0.5) * exp2(1.0 - level)) + level - 1.0);
    return vec2(layer - row * atlas.z, row) * cell + (level > 0.0 ? inside : vec2(0.0));
}

// One texel: compared with a reference from 0 to 1, or else decoded if it is sRGB. A driver can tell which from the
// call, and keeps only that code.
vec4 tc_texel(highp sampler2D unit, vec4 atlas, vec2 at, float reference) {
    vec4 texel = texture2D(unit, (at + 0.5) * atlas.xy);
    if (!(reference < 0.0)) {
        float bit = reference < texel.r ? ${1/LESS} : reference > texel.r ? ${1/GREATER} : ${1/EQUAL};
        texel = vec4(mod(floor((atlas.w - ${COMPARE}) * bit), 2.0));
    } else if (atlas.w > ${SRGB_THRESHOLD}) {
        texel.rgb = mix(texel.rgb / 12.92, pow((texel.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, texel.rgb));
    }
    return texel;
}

vec2 tc_wrap(vec2 at, float count, float mode) {
    float period = count * max(mode, ${REPEAT});
    vec2 tiled = at - period * floor((at + 0.5) / period);
    return clamp(mode < ${REPEAT_THRESHOLD} ? at : min(tiled, 2.0 * count - 1.0 - tiled), 0.0, count - 1.0);
}

// Where a load lands, held inside the texture.
vec2 tc_locate(vec4 size, vec4 atlas, vec3 at, float level, bool volume) {
    level = clamp(level, 0.0, size.w - 1.0);
    vec3 count = tc_level_size(size, level);
    at = clamp(at, vec3(0.0), vec3(count.xy, volume ? count.z : size.z) - 1.0);
    return tc_corner(size, atlas, level, at.z) + at.xy;
}

// Some drivers get a matrix that is built from vectors wrong.
mat4 tc_columns(vec4 a, vec4 b, vec4 c, vec4 d) {
    return mat4(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
}

// The low or high 16 bits of each channel of an integer texel.
vec4 tc_halves(highp sampler2D unit, vec4 atlas, vec2 at, bool high) {
    vec4 x = (at.x * atlas.w + vec4(0.5, 1.5, 2.5, 3.5)) * atlas.x;
    float y = (at.y + 0.5) * atlas.y;
    vec4 weights = high ? vec4(0.0, 0.0, 1.0, 256.0) : vec4(1.0, 256.0, 0.0, 0.0);
    vec4 halves = weights * tc_columns(
        floor(texture2D(unit, vec2(x.x, y)) * 255.0 + 0.5), floor(texture2D(unit, vec2(x.y, y)) * 255.0 + 0.5),
        floor(texture2D(unit, vec2(x.z, y)) * 255.0 + 0.5), floor(texture2D(unit, vec2(x.w, y)) * 255.0 + 0.5));
    return mix(vec4(0.0, 0.0, 0.0, high ? 0.0 : 1.0), halves, step(vec4(0.5, 1.5, 2.5, 3.5), vec4(atlas.w)));
}

// The weights of four texels, in the order of a gather.
vec4 tc_weights(vec2 part) {
    return vec4(1.0 - part.x, part.x, part.x, 1.0 - part.x) * vec4(part.y, part.y, 1.0 - part.y, 1.0 - part.y);
}

// The four texels around a point. `at` holds the coordinate, the layer and the reference.
mat4 tc_quad_flat(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, float level, out vec2 part) {
    vec2 count = tc_level_size(size, level).xy;
    vec2 corner = tc_corner(size, atlas, level, clamp(at.z, 0.0, size.z - 1.0));
    vec2 point = at.xy * count + offset.xy - 0.5;
    vec2 first = floor(point);
    part = point - first;
    vec2 x = corner.x + tc_wrap(first.x + vec2(0.0, 1.0), count.x, mode.x);
    vec2 y = corner.y + tc_wrap(first.y + vec2(0.0, 1.0), count.y, mode.y);
    return tc_columns(tc_texel(unit, atlas, vec2(x.x, y.y), at.w), tc_texel(unit, atlas, vec2(x.y, y.y), at.w),
        tc_texel(unit, atlas, vec2(x.y, y.x), at.w), tc_texel(unit, atlas, vec2(x.x, y.x), at.w));
}

// The same from level 0 of an integer texture: the low or high 16 bits of each channel.
mat4 tc_quad_halves(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, bool high) {
    vec2 corner = tc_corner(size, atlas, 0.0, clamp(at.z, 0.0, size.z - 1.0));
    vec2 first = floor(at.xy * size.xy + offset.xy - 0.5);
    vec2 x = corner.x + tc_wrap(first.x + vec2(0.0, 1.0), size.x, mode.x);
    vec2 y = corner.y + tc_wrap(first.y + vec2(0.0, 1.0), size.y, mode.y);
    return tc_columns(tc_halves(unit, atlas, vec2(x.x, y.y), high), tc_halves(unit, atlas, vec2(x.y, y.y), high),
        tc_halves(unit, atlas, vec2(x.y, y.x), high), tc_halves(unit, atlas, vec2(x.x, y.x), high));
}

vec4 tc_filter_flat(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, float level, bool blend) {
    if (blend) {
        vec2 part;
        mat4 texels = tc_quad_flat(unit, size, atlas, mode, at, offset, level, part);
        return texels * tc_weights(part);
    }
    vec2 count = tc_level_size(size, level).xy;
    vec2 point = floor(at.xy * count) + offset.xy;
    point = vec2(tc_wrap(point, count.x, mode.x).x, tc_wrap(point, count.y, mode.y).y);
    return tc_texel(unit, atlas, tc_corner(size, atlas, level, clamp(at.z, 0.0, size.z - 1.0)) + point, at.w);
}

vec4 tc_filter_volume(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, float level, bool blend) {
    float count = tc_level_size(size, level).z;
    float point = at.z * count + offset.z - (blend ? 0.5 : 0.0);
    vec2 z = tc_wrap(floor(point) + vec2(0.0, 1.0), count, mode.z);
    vec4 front = tc_filter_flat(unit, size, atlas, mode, vec4(at.xy, z.x, at.w), offset, level, blend);
    if (!blend) {
        return front;
    }
    return mix(front, tc_filter_flat(unit, size, atlas, mode, vec4(at.xy, z.y, at.w), offset, level, true), fract(point));
}

// The coordinate on the face that a direction meets, and that face.
vec3 tc_face(vec3 to) {
    vec3 reach = abs(to);
    vec4 face = reach.z >= max(reach.x, reach.y) ? (to.z < 0.0 ? vec4(-to.xy, reach.z, 5.0) : vec4(to.x, -to.y, reach.z, 4.0))
        : reach.y >= reach.x ? (to.y < 0.0 ? vec4(to.x, -to.z, reach.y, 3.0) : vec4(to.xz, reach.y, 2.0))
        : to.x < 0.0 ? vec4(to.z, -to.y, reach.x, 1.0) : vec4(-to.zy, reach.x, 0.0);
    return vec3(face.xy / face.z * 0.5 + 0.5, face.w);
}

// A texel of a face, or the one on the next face if it lies over the edge.
vec4 tc_texel_cube(highp sampler2D unit, vec4 size, vec4 atlas, vec2 texel, float face, float level, float reference) {
    float count = tc_level_size(size, level).x;
    vec2 p = (texel + 0.5) / count * 2.0 - 1.0;
    vec3 at = tc_face(face < 0.5 ? vec3(1.0, -p.yx) : face < 1.5 ? vec3(-1.0, -p.y, p.x) : face < 2.5 ? vec3(p.x, 1.0, p.y)
        : face < 3.5 ? vec3(p.x, -1.0, -p.y) : face < 4.5 ? vec3(p.x, -p.y, 1.0) : vec3(-p, -1.0));
    return tc_texel(unit, atlas, tc_corner(size, atlas, level, at.z) + min(floor(at.xy * count), count - 1.0), reference);
}

// At a corner of the cube only three texels meet, and the fourth is their mean.
mat4 tc_quad_cube(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, float level, out vec2 part) {
    float count = tc_level_size(size, level).x;
    vec3 face = tc_face(at.xyz);
    vec2 first = floor(face.xy * count - 0.5);
    part = face.xy * count - 0.5 - first;
    mat4 texels = tc_columns(tc_texel_cube(unit, size, atlas, first + vec2(0.0, 1.0), face.z, level, at.w),
        tc_texel_cube(unit, size, atlas, first + 1.0, face.z, level, at.w),
        tc_texel_cube(unit, size, atlas, first + vec2(1.0, 0.0), face.z, level, at.w),
        tc_texel_cube(unit, size, atlas, first, face.z, level, at.w));
    vec4 over = vec4(step(first, vec2(-0.5)), step(count - 1.5, first));
    vec4 missing = over.xzzx * over.wwyy;
    vec4 mean = texels * (1.0 - missing) / 3.0;
    return tc_columns(mix(texels[0], mean, missing.x), mix(texels[1], mean, missing.y),
        mix(texels[2], mean, missing.z), mix(texels[3], mean, missing.w));
}

vec4 tc_filter_cube(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, float level, bool blend) {
    if (blend) {
        vec2 part;
        mat4 texels = tc_quad_cube(unit, size, atlas, mode, at, offset, level, part);
        return texels * tc_weights(part);
    }
    float count = tc_level_size(size, level).x;
    vec3 face = tc_face(at.xyz);
    return tc_texel(unit, atlas, tc_corner(size, atlas, level, face.z) + min(floor(face.xy * count), count - 1.0), at.w);
}

vec4 tc_sample_SHAPE(highp sampler2D unit, vec4 size, vec4 atlas, vec4 mode, vec4 at, vec3 offset, float lod) {
    bool blend = mod(floor(mode.w * (lod > 0.0 ? ${1/MIN} : ${1/MAG})), 2.0) > 0.5;
    lod = clamp(mode.w > ${MIP_THRESHOLD} ? lod : ceil(lod - 0.5), 0.0, size.w - 1.0);
    float level = floor(lod);
    vec4 color = tc_filter_SHAPE(unit, size, atlas, mode, at, offset, level, blend);
    if (lod > level) {
        color = mix(color, tc_filter_SHAPE(unit, size, atlas, mode, at, offset, level + 1.0, blend), lod - level);
    }
    return color;
}

// The level for these steps, in texels, to the next pixel across and down. The logarithm runs straight between powers of
// two, as a sampler's does that reads it off a float's bits. That is within 0.05 of a level of the exact one.
float tc_slope_level(vec3 across, vec3 down) {
    float square = max(max(dot(across, across), dot(down, down)), 1e-12);
    float exponent = floor(log2(square));
    return 0.5 * (exponent + square * exp2(-exponent) - 1.0);
}

// How far the point where a direction meets the cube, whose faces lie at 1, moves when the direction changes.
vec3 tc_along_cube(vec3 to, vec3 change) {
    vec3 reach = abs(to);
    vec3 axis = reach.z >= max(reach.x, reach.y) ? vec3(0.0, 0.0, 1.0) : reach.y >= reach.x ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0);
    return (change - to * dot(change, axis) / dot(to, axis)) / dot(reach, axis);
}

// The level for a point in texels. Without derivatives, the hardware is asked which levels of a level probe it picks.
float tc_level_2d(vec2 point, float bias) {
#ifdef ${DERIVATIVES}
    return tc_slope_level(vec3(dFdx(point), 0.0), vec3(dFdy(point), 0.0)) + bias;
#else
    return ${PROBE_LAST_LEVEL} * (texture2D(${PROBE}, point / ${PROBE_SIZE}, bias).r + texture2D(${PROBE}, point / ${PROBE_SIZE^2}, bias).r
        + texture2D(${PROBE}, point / ${PROBE_SIZE^3}, bias).r);
#endif
}

float tc_level_3d(vec3 point, float bias) {
#ifdef ${DERIVATIVES}
    return tc_slope_level(dFdx(point), dFdy(point)) + bias;
#else
    return max(tc_level_2d(point.xy, bias), max(tc_level_2d(point.yz, bias), tc_level_2d(point.xz, bias)));
#endif
}

// The direction's derivatives are projected onto the pixel's own face. Those of the projected point would mix faces.
float tc_level_cube(vec3 to, float edge, float bias) {
#ifdef ${DERIVATIVES}
    return tc_slope_level(tc_along_cube(to, dFdx(to)) * 0.5 * edge, tc_along_cube(to, dFdy(to)) * 0.5 * edge) + bias;
#else
    vec3 biases = bias + log2(edge) - ${PROBE_LAST_LEVEL} * vec3(1.0, 2.0, 3.0);
    return ${PROBE_LAST_LEVEL} * (textureCube(${CUBE_PROBE}, to, biases.x).r + textureCube(${CUBE_PROBE}, to, biases.y).r
        + textureCube(${CUBE_PROBE}, to, biases.z).r);
#endif
}
