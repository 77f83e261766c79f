// Samples and loads from an atlas. Each paragraph is one helper, and `library.rs` fills in the codes.
// `mode` is the unit's sampler and `form` its layout. Both are constants, so a driver drops every test of them.

bool tc_has(float bits, float bit) {
    return mod(floor(bits / bit), 2.0) > 0.5;
}

// The size of one level.
vec3 tc_texel_count(vec4 size, vec4 form, float level) {
    return ${HAS_LEVELS} ? tc_level_size(size, level) : size.xyz;
}

// The top left texel of one level of one layer.
vec2 tc_corner(vec4 size, vec4 atlas, vec4 form, float level, float layer) {
    vec2 cell = size.xy + 2.0 * ${BORDER};
    vec2 inside = vec2(${BORDER});
    if (${HAS_LEVELS}) {
        float gap = 1.0 + 2.0 * ${BORDER};
        vec2 beside = vec2(cell.x, size.y - floor((size.y + 0.5) * exp2(1.0 - level)) + (level - 1.0) * gap);
        inside += level > 0.0 ? beside : vec2(0.0);
        cell = vec2(cell.x + max(floor(size.x * 0.5), 1.0) + 2.0 * ${BORDER}, size.y + size.w * gap);
    }
    float row = ${HAS_COLUMNS} ? floor((layer + 0.5) / atlas.z) : layer;
    return vec2(${HAS_COLUMNS} ? layer - row * atlas.z : 0.0, row) * cell + inside;
}

// A comparison that passes for a greater reference is the opposite of one that does not.
float tc_passes(float reference, float depth, float outcomes) {
    bool opposite = tc_has(outcomes, ${GREATER});
    bool less = tc_has(outcomes, ${LESS}) != opposite;
    bool same = tc_has(outcomes, ${EQUAL}) != opposite;
    bool passes = less ? (same ? reference <= depth : reference < depth) : same && reference == depth;
    return passes != opposite ? 1.0 : 0.0;
}

// The texel whose centre is `at`: compared with a reference from 0 to 1, decoded from sRGB, or as it is.
vec4 tc_texel(highp sampler2D unit, vec4 atlas, vec4 form, vec2 at, float reference) {
    vec4 texel = texture2D(unit, at * atlas.xy);
    if (${CODE} > ${COMPARE_THRESHOLD}) {
        texel = vec4(tc_passes(reference, texel.r, ${CODE} - ${COMPARE}));
    } else if (${CODE} > ${SRGB_THRESHOLD}) {
        vec3 curve = pow(texel.rgb * (1.0 / 1.055) + 0.055 / 1.055, vec3(2.4));
        vec3 line = texel.rgb * (1.0 / 12.92);
        texel.rgb = vec3(texel.r < 0.04045 ? line.r : curve.r, texel.g < 0.04045 ? line.g : curve.g,
            texel.b < 0.04045 ? line.b : curve.b);
    }
    return texel;
}

// Brings two texels into their picture. A negative mode leaves them to the hardware's clamp, or to a border.
vec2 tc_wrap(vec2 at, float count, float mode) {
    if (mode < ${REPEAT_THRESHOLD}) {
        return mode < 0.0 ? at : clamp(at, 0.0, count - 1.0);
    }
    vec2 tiled = at - count * mode * floor((at + 0.5) / (count * mode));
    return clamp(mode < ${MIRROR_THRESHOLD} ? tiled : min(tiled, 2.0 * count - 1.0 - tiled), 0.0, count - 1.0);
}

// The same for a coordinate that the hardware filters around, in texels. To repeat, the picture has a border.
float tc_fold(float at, float count, float mode) {
    if (mode > ${MIRROR_THRESHOLD}) {
        at = 1.0 - abs(2.0 * fract(0.5 * at) - 1.0);
    } else if (mode > ${REPEAT_THRESHOLD}) {
        return fract(at) * count;
    }
    return mode < 0.0 ? at * count : clamp(at * count, 0.5, count - 0.5);
}

// Takes the clamp off each axis along which the picture fills the atlas.
vec4 tc_modes(vec4 mode, vec4 form, bool layered) {
    bool fills = !(${HAS_LEVELS} || ${HAS_COLUMNS} || ${BORDER} > 0.5);
    float u = fills && mode.x < ${REPEAT_THRESHOLD} ? -1.0 : mode.x;
    float v = fills && !layered && mode.y < ${REPEAT_THRESHOLD} ? -1.0 : mode.y;
    return vec4(u, v, mode.zw);
}

// The centre of the texel where a load lands, held inside the texture.
vec2 tc_locate(vec4 size, vec4 atlas, vec4 form, vec3 at, float level, bool volume) {
    level = clamp(level, 0.0, size.w - 1.0);
    vec3 count = tc_texel_count(size, form, level);
    at = max(min(at, vec3(count.xy, volume ? count.z : size.z) - 1.0), 0.0);
    return tc_corner(size, atlas, form, level, at.z) + at.xy + 0.5;
}

// Some drivers get a matrix that is built from vectors wrong.
mat4 tc_columns(vec4 a, vec4 b, vec4 c, vec4 d) {
    return mat4(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w);
}

// The low or high 16 bits of the integer channel whose centre is `at`.
float tc_channel_half(highp sampler2D unit, vec4 atlas, vec2 at, bool high) {
    vec4 bytes = texture2D(unit, at * atlas.xy);
    return dot(floor((high ? bytes.ba : bytes.rg) * 255.0 + 0.5), vec2(1.0, 256.0));
}

// The same for each channel of the texel whose centre is `at`.
vec4 tc_halves(highp sampler2D unit, vec4 atlas, vec4 form, vec2 at, bool high) {
    vec4 x = (at.x - 0.5) * ${CODE} + vec4(0.5, 1.5, 2.5, 3.5);
    return vec4(tc_channel_half(unit, atlas, vec2(x.x, at.y), high),
        ${CODE} > 1.5 ? tc_channel_half(unit, atlas, vec2(x.y, at.y), high) : 0.0,
        ${CODE} > 2.5 ? tc_channel_half(unit, atlas, vec2(x.z, at.y), high) : 0.0,
        ${CODE} > 3.5 ? tc_channel_half(unit, atlas, vec2(x.w, at.y), high) : high ? 0.0 : 1.0);
}

// The centres of the four texels around a point: two along x, then two along y. `at` ends with the layer.
vec4 tc_around(vec4 size, vec4 atlas, vec4 form, vec4 mode, vec3 at, vec3 offset, float level, out vec2 part) {
    vec2 count = tc_texel_count(size, form, level).xy;
    vec2 point = at.xy * count + (offset.xy - 0.5);
    vec2 first = floor(point);
    part = point - first;
    vec2 x = tc_wrap(first.x + vec2(0.0, 1.0), count.x, mode.x);
    vec2 y = tc_wrap(first.y + vec2(0.0, 1.0), count.y, mode.y);
    return vec4(x, y) + (tc_corner(size, atlas, form, level, at.z) + 0.5).xxyy;
}

// Those texels, in the order of a gather. `at` holds the coordinate, the layer and the reference.
mat4 tc_quad_slice(${UNIT}, vec4 at, vec3 offset, float level, out vec2 part) {
    vec4 around = tc_around(size, atlas, form, mode, at.xyz, offset, level, part);
    return tc_columns(tc_texel(unit, atlas, form, around.xw, at.w), tc_texel(unit, atlas, form, around.yw, at.w),
        tc_texel(unit, atlas, form, around.yz, at.w), tc_texel(unit, atlas, form, around.xz, at.w));
}

// The same from level 0 of an integer texture: the low or high 16 bits of each channel.
mat4 tc_quad_halves(${UNIT}, vec4 at, vec3 offset, bool high) {
    vec2 part;
    vec4 around = tc_around(size, atlas, form, mode, at.xyz, offset, 0.0, part);
    return tc_columns(tc_halves(unit, atlas, form, around.xw, high), tc_halves(unit, atlas, form, around.yw, high),
        tc_halves(unit, atlas, form, around.yz, high), tc_halves(unit, atlas, form, around.xz, high));
}

// Weighs four texels that are in the order of a gather.
vec4 tc_blend(mat4 texels, vec2 part) {
    return texels * (vec4(1.0 - part.x, part.x, part.x, 1.0 - part.x) * vec4(part.y, part.y, 1.0 - part.y, 1.0 - part.y));
}

vec4 tc_filter_slice(${UNIT}, vec4 at, vec3 offset, float level, bool blend) {
    vec2 count = tc_texel_count(size, form, level).xy;
    vec2 corner = tc_corner(size, atlas, form, level, at.z);
    vec4 color;
    if (tc_has(mode.w, ${HARDWARE})) {
        vec2 moved = at.xy + offset.xy / count;
        vec2 point = vec2(tc_fold(moved.x, count.x, mode.x), tc_fold(moved.y, count.y, mode.y));
        point = (corner + point) * atlas.xy;
        color = texture2D(unit, vec2(mode.x < 0.0 && ${BORDER} < 0.5 ? moved.x : point.x, point.y));
    } else if (blend) {
        vec2 part;
        mat4 texels = tc_quad_slice(unit, size, atlas, form, mode, at, offset, level, part);
        color = tc_blend(texels, part);
    } else {
        vec2 point = floor(at.xy * count) + offset.xy;
        point = vec2(tc_wrap(point, count.x, mode.x).x, tc_wrap(point, count.y, mode.y).y);
        color = tc_texel(unit, atlas, form, corner + point + 0.5, at.w);
    }
    return color;
}

vec4 tc_filter_volume(${UNIT}, vec4 at, vec3 offset, float level, bool blend) {
    float count = tc_texel_count(size, form, level).z;
    float point = at.z * count + (offset.z - (blend ? 0.5 : 0.0));
    // Past the last slice the weight is 0, and what the hardware filters is never infinite.
    bool clamps_first = tc_has(mode.w, ${HARDWARE}) && mode.z < ${REPEAT_THRESHOLD};
    point = clamps_first ? clamp(point, 0.0, count - 1.0) : point;
    vec2 z = tc_wrap(floor(point) + vec2(0.0, 1.0), count, clamps_first ? -1.0 : mode.z);
    vec4 color = tc_filter_slice(unit, size, atlas, form, mode, vec4(at.xy, z.x, at.w), offset, level, blend);
    if (blend) {
        vec4 back = tc_filter_slice(unit, size, atlas, form, mode, vec4(at.xy, z.y, at.w), offset, level, true);
        color = mix(color, back, fract(point));
    }
    return color;
}

// The coordinate on the face that a direction meets, and that face.
vec3 tc_face(vec3 to) {
    vec3 reach = abs(to);
    vec3 side = vec3(to.x < 0.0 ? -1.0 : 1.0, to.y < 0.0 ? -1.0 : 1.0, to.z < 0.0 ? -1.0 : 1.0);
    vec3 face = reach.z >= max(reach.x, reach.y) ? vec3(to.x * side.z, -to.y, 4.5 - 0.5 * side.z)
        : reach.y >= reach.x ? vec3(to.x, to.z * side.y, 2.5 - 0.5 * side.y)
        : vec3(-to.z * side.x, -to.y, 0.5 - 0.5 * side.x);
    return vec3(face.xy * (0.5 / max(max(reach.x, reach.y), reach.z)) + 0.5, face.z);
}

// A texel of a face, or the one on the next face if it lies over the edge.
vec4 tc_texel_cube(highp sampler2D unit, vec4 size, vec4 atlas, vec4 form, vec2 texel, float face, float level, float reference) {
    float count = tc_texel_count(size, form, level).x;
    vec2 p = (texel + 0.5) / count * 2.0 - 1.0;
    vec3 at = tc_face(face < 0.5 ? vec3(1.0, -p.yx) : face < 1.5 ? vec3(-1.0, -p.y, p.x) : face < 2.5 ? vec3(p.x, 1.0, p.y)
        : face < 3.5 ? vec3(p.x, -1.0, -p.y) : face < 4.5 ? vec3(p.x, -p.y, 1.0) : vec3(-p, -1.0));
    vec2 point = clamp(floor(at.xy * count), 0.0, count - 1.0) + 0.5;
    return tc_texel(unit, atlas, form, tc_corner(size, atlas, form, level, at.z) + point, reference);
}

// At a corner of the cube only three texels meet, and the fourth is their mean.
mat4 tc_quad_cube(${UNIT}, vec4 at, vec3 offset, float level, out vec2 part) {
    float count = tc_texel_count(size, form, level).x;
    vec3 face = tc_face(at.xyz);
    vec2 first = floor(face.xy * count - 0.5);
    part = face.xy * count - 0.5 - first;
    mat4 texels = tc_columns(tc_texel_cube(unit, size, atlas, form, first + vec2(0.0, 1.0), face.z, level, at.w),
        tc_texel_cube(unit, size, atlas, form, first + 1.0, face.z, level, at.w),
        tc_texel_cube(unit, size, atlas, form, first + vec2(1.0, 0.0), face.z, level, at.w),
        tc_texel_cube(unit, size, atlas, form, first, face.z, level, at.w));
    vec4 over = vec4(step(first, vec2(-0.5)), step(count - 1.5, first));
    vec4 missing = over.xzzx * over.wwyy;
    vec4 mean = texels * (1.0 - missing) / 3.0;
    return tc_columns(mix(texels[0], mean, missing.x), mix(texels[1], mean, missing.y),
        mix(texels[2], mean, missing.z), mix(texels[3], mean, missing.w));
}

// A face with a border holds all that a linear filter needs of its neighbours.
vec4 tc_filter_cube(${UNIT}, vec4 at, vec3 offset, float level, bool blend) {
    vec4 color;
    if (blend && ${BORDER} < 0.5) {
        vec2 part;
        mat4 texels = tc_quad_cube(unit, size, atlas, form, mode, at, offset, level, part);
        color = tc_blend(texels, part);
    } else {
        vec4 on_face = vec4(vec2(blend ? -1.0 : ${CLAMP}), mode.zw);
        color = tc_filter_slice(unit, size, atlas, form, on_face, vec4(tc_face(at.xyz), at.w), offset, level, blend);
    }
    return color;
}

// The direction that meets the same point of a cube whose faces have borders.
vec3 tc_inside_border(vec3 to, vec4 size, vec4 atlas) {
    vec3 reach = abs(to);
    vec3 inside = to * (size.x * atlas.x);
    return reach.z >= max(reach.x, reach.y) ? vec3(inside.xy, to.z)
        : reach.y >= reach.x ? vec3(inside.x, to.y, inside.z) : vec3(to.x, inside.yz);
}

// With one level and one filter nothing reads `lod`, and a driver drops the work of finding it.
vec4 tc_sample_SHAPE(${UNIT}, vec4 at, vec3 offset, float lod) {
    bool magnified = tc_has(mode.w, ${MAG});
    bool blend = magnified != tc_has(mode.w, ${MIN}) && lod > 0.0 ? !magnified : magnified;
    bool between = tc_has(mode.w, ${MIP});
    lod = ${HAS_LEVELS} && lod > 0.0 ? min(between ? lod : ceil(lod - 0.5), size.w - 1.0) : 0.0;
    float level = between ? floor(lod) : lod;
    vec4 color = tc_filter_SHAPE(unit, size, atlas, form, mode, at, offset, level, blend);
    if (between && lod > level) {
        color = mix(color, tc_filter_SHAPE(unit, size, atlas, form, mode, at, offset, level + 1.0, blend), lod - level);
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
