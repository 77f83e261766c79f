// The oil pool's default variant, with what the two reflectances have in common worked out once.
VARYING vec4 v_world, v_shadow;
VARYING vec3 v_normal, v_outward;
VARYING vec2 v_uv;

vec3 unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-18));
}

#ifdef VERTEX
ATTRIBUTE vec3 position, normal;
ATTRIBUTE vec2 uv;
ATTRIBUTE vec4 tangent;
struct Placement { mat4 model; };
struct ShadowView { mat4 to_map; float map_size, texel_width; };
uniform Placement placement;
uniform ShadowView shadow_view;

void main() {
    mat3 axes = mat3(placement.model[0].xyz, placement.model[1].xyz, placement.model[2].xyz);
    vec3 world = axes * position + placement.model[3].xyz;
    vec4 clip = frame.view_projection * vec4(world, 1.0);
    v_normal = unit(mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1])) * normal);
    v_outward = unit(axes * tangent.xyz) * (uv.x - 0.5) + unit(axes * cross(normal, tangent.xyz) * tangent.w) * (uv.y - 0.5);
    vec3 lifted = world + (1.8 * v_normal + frame.sun_direction) * shadow_view.texel_width;
    v_shadow = vec4((shadow_view.to_map * vec4(lifted, 1.0)).xyz, shadow_view.map_size);
    v_world = vec4(world, clip.w);
    v_uv = uv;
    gl_Position = vec4(clip.x, -clip.y, 2.0 * clip.z - clip.w, clip.w);
}
#else
struct Oil {
    vec4 color;
    vec3 edge_color, env_color, highlight_color;
    vec2 drift_a, drift_b, glow_point;
    float floor_visibility, iridescence_strength, env_reflectivity, roughness, radius, edge_noise, edge_width, meniscus;
    float ripple_strength, iridescence_ior, thickness_min, thickness_max, ior, metallic, ground_roughness;
    float glow_radius, glow_intensity, transmission, thickness;
};
struct Absorption { vec3 extinction; };
uniform Oil oil;
uniform Absorption absorption;
uniform highp sampler2D ripple_normals, shadow_map;

const float PI = 3.14159265;

vec4 wrap(vec4 x) {
    return x - floor((x + 0.5) / 289.0) * 289.0;
}

vec4 permute(vec4 x) {
    return wrap((34.0 * x + 10.0) * x);
}

float noise(vec2 p) {
    vec2 cell = floor(p), f = p - cell;
    vec4 corners = wrap(cell.xyxy + vec4(0.0, 0.0, 1.0, 1.0));
    vec4 values = permute(permute(corners.xzxz) + corners.yyww);
    f *= f * (3.0 - 2.0 * f);
    vec2 rows = mix(values.xz, values.yw, f.x);
    return mix(rows.x, rows.y, f.y) / 288.0;
}

vec2 fifth_power(vec2 x) {
    vec2 squared = x * x;
    return squared * squared * x;
}

float lit(vec2 at, float depth) {
    return step(depth, unpack_depth(SAMPLE_BASE(shadow_map, at)));
}

vec3 lit_row(vec2 at, float texel, float depth) {
    return vec3(lit(at - vec2(texel, 0.0), depth), lit(at, depth), lit(at + vec2(texel, 0.0), depth));
}

float unshadowed() {
    if (v_shadow.w < 1.0 || max(abs(v_shadow.x - 0.5), abs(v_shadow.y - 0.5)) > 0.5) return 1.0;
    float texel = 1.0 / v_shadow.w, depth = min(v_shadow.z, 0.9999);
    vec2 point = v_shadow.xy * v_shadow.w, f = fract(point);
    vec2 at = (point - f + 0.5) * texel;
    vec2 before = 0.5 * (1.0 - f) * (1.0 - f), after = 0.5 * f * f, middle = 1.0 - before - after;
    vec3 columns = before.y * lit_row(at - vec2(0.0, texel), texel, depth) + middle.y * lit_row(at, texel, depth)
        + after.y * lit_row(at + vec2(0.0, texel), texel, depth);
    return dot(columns, vec3(before.x, middle.x, after.x));
}

void main() {
    vec3 tilt = vec3(0.0);
    float rain = oil.ripple_strength * frame.weather.y;
    if (rain > 0.0) {
        vec2 blown = vec2(cos(frame.wind_direction), sin(frame.wind_direction)) * (frame.time * frame.weather.w * 0.2);
        vec3 layers = SAMPLE(ripple_normals, v_world.xz * 0.5 + fract(blown * 0.05)).xyz
            + 0.5 * SAMPLE(ripple_normals, v_world.xz * 1.5 + fract(blown * -0.08)).xyz;
        tilt.xz = normalize(layers - 1.5 * 128.0 / 255.0).xy * rain;
    }
    vec2 offset = v_uv - 0.5;
    float reach = length(offset);
    float shore = (oil.radius + oil.edge_noise * noise(3.0 * offset / max(reach, 1e-6))) * frame.weather.z;
    if (reach >= shore) discard;
    float r = reach / shore, rim = smoothstep(0.1, 0.95, r);
    float edge = smoothstep(0.0, 1.0, (r - 1.0 + oil.edge_width) / max(oil.edge_width, 1e-6));

    tilt += unit(v_outward) * (oil.meniscus * smoothstep(2.0 / 3.0, 1.0, r));
    vec3 n = unit(unit(v_normal) + tilt * (1.0 - edge));
    vec3 to_eye = frame.eye - v_world.xyz;
    float away = length(to_eye);
    vec3 v = to_eye / away, h = unit(v + frame.sun_direction);
    vec4 cosines = clamp(vec4(dot(v, h), dot(n, v), dot(n, frame.sun_direction), dot(n, h)), 0.0, 1.0);
    vec3 base = mix(oil.color.rgb, oil.edge_color, rim);

    // The film at the half vector in x, and at the normal in y.
    float film = noise(4.0 * v_world.xz + frame.time * oil.drift_a) + noise(5.5 * v_world.xz - frame.time * oil.drift_b);
    film = mix(oil.thickness_min, oil.thickness_max, 0.5 * film);
    vec2 iors = vec2(oil.ior, oil.iridescence_ior), f0 = (iors - 1.0) / (iors + 1.0);
    f0 *= f0;
    vec2 grazing = fifth_power(1.0 - cosines.xy);
    vec2 inner = sqrt(clamp(1.0 - (1.0 - cosines.xy * cosines.xy) / (iors.y * iors.y), 0.0, 1.0));
    vec2 plain = mix(f0.xx, vec2(1.0), grazing), upper = mix(f0.yy, vec2(1.0), grazing);
    vec2 lower = mix(vec2(0.0204), vec2(1.0), fifth_power(1.0 - inner));
    vec2 mean = upper + lower, swing = 2.0 * sqrt(upper * lower), path = iors.y * film * inner;
    const vec3 WAVES = 4.0 * PI / vec3(650.0, 550.0, 450.0);
    vec3 at_half = mix(plain.xxx, clamp(mean.x + swing.x * cos(path.x * WAVES), 0.0, 1.0), oil.iridescence_strength);
    vec3 at_normal = mix(plain.yyy, clamp(mean.y + swing.y * cos(path.y * WAVES), 0.0, 1.0), oil.iridescence_strength);

    float a2 = max(mix(oil.roughness, oil.ground_roughness, edge), 0.045);
    a2 *= a2;
    a2 *= a2;
    float spread = 1.0 + cosines.w * cosines.w * (a2 - 1.0);
    float masking = dot(cosines.zy, sqrt(mix(cosines.yz * cosines.yz, vec2(1.0), a2)));
    float lobe = a2 / (2.0 * PI * spread * spread * max(masking, 1e-6));

    vec3 sun = frame.sun_color * (unshadowed() * cosines.z);
    float entering = 1.0 - max(at_half.r, max(at_half.g, at_half.b));
    vec3 diffuse = base * (1.0 - oil.metallic) * (entering / PI * sun + frame.ambient * (0.7 + 0.3 * n.y));
    vec3 shine = mix(at_half, mix(base, vec3(1.0), grazing.x), oil.metallic) * lobe * sun
        + mix(at_normal, mix(base, vec3(1.0), grazing.y), oil.metallic) * oil.env_color * oil.env_reflectivity;
    vec2 from_glow = (v_uv - oil.glow_point) / oil.glow_radius;
    shine += oil.highlight_color * (oil.glow_intensity * exp(-dot(from_glow, from_glow)));

    vec2 at = gl_FragCoord.xy * frame.inv_resolution;
    float brightest = max(oil.edge_color.r, max(oil.edge_color.g, oil.edge_color.b));
    vec3 hue = brightest > 0.0 ? oil.edge_color / brightest : vec3(1.0);
    float behind = unpack_depth(SAMPLE_BASE(opaque_depth, at)) * frame.far;
    float depth = oil.thickness * (1.0 - r * r) + max(behind - v_world.w, 0.0) * away / v_world.w;
    vec3 ground = color_behind(at).rgb * hue * exp(-absorption.extinction * depth);

    vec3 color = mix(diffuse, ground, max(rim * oil.floor_visibility, oil.transmission)) + shine;
    result = over_scene(at, vec4(color, 1.0) * (oil.color.a * (1.0 - edge)));
}
#endif
