//! A settled pool of oil: near black, with a thin rim that shows the floor, and a slow shimmer of colour.
//! @switch CUBEMAP Reflect a cube map instead of `env_color`.
//! @switch SPECTRAL_FILM Use Belcour and Barla's thin film instead of two beams.
//! @switch BLINN_PHONG Use a cheaper highlight than GGX.
//! @switch REDUCED Fit a board: harder shadows, noise from a texture, and arithmetic that holds in 16 bits.
//! @exclude(REDUCED && BLINN_PHONG)

import super::super::frame::frame::{frame, screen_uv};
import super::super::mesh::vertex::{MeshInput, place, unit};
import super::super::shading::brdf::{angles_between, blinn_phong, brdf, f0, ggx, schlick, transmittance, with_metal};
import super::super::shading::film::{film_fringes, spectral_film, two_beam_film};
import super::super::shading::half::{from_eye, half_ggx};
import super::super::shading::noise::value_noise;
import super::super::shading::ripples::{ripple_places, ripples_at};
import super::super::surroundings::surroundings::{ambient_light, color_behind, depth_behind, environment, over_scene};
@if(!REDUCED) import super::super::surroundings::surroundings::{path_behind, seen_point, shadow_point, sunlight, toward_eye};
@if(REDUCED) import super::super::surroundings::reduced::{path_behind, seen_point, shadow_point, sunlight, toward_eye};
import super::puddle::soft_step;
@if(!REDUCED) import super::puddle::puddle_distance;
@if(REDUCED) import super::noise_map::{NOISE_CELLS, mapped_noise, puddle_distance};

/// The look of a pool of oil.
struct OilSlick {
    /// How much of the floor shows through the rim.
    /// @default(0.6) @range(0, 1) @section(Basic)
    floor_visibility: f32,
    /// How much the film's colours replace a plain reflection.
    /// @default(0.3) @range(0, 1) @section(Basic)
    iridescence_strength: f32,
    /// The albedo at the centre, and the whole pool's opacity.
    /// @default(0.035, 0.028, 0.022, 0.95) @range(0, 1) @color @section(Basic)
    color: vec4f,
    /// The albedo at the rim. Its hue, at full brightness, tints the floor.
    /// @default(0.012, 0.009, 0.007) @range(0, 1) @color @section(Basic)
    edge_color: vec3f,
    /// How much of the environment it reflects.
    /// @default(0.4) @range(0, 1) @section(Basic)
    env_reflectivity: f32,
    /// 0 for a mirror, 1 for chalk.
    /// @default(0.3) @range(0, 1) @section(Basic)
    roughness: f32,

    /// The least distance from the centre to the edge, in uv.
    /// @default(0.32) @range(0, 0.5) @section(Shape)
    radius: f32,
    /// How far the edge wanders beyond `radius`.
    /// @default(0.12) @range(0, 0.2) @section(Shape) @bake
    edge_noise: f32,
    /// The part of the way to the edge over which the pool fades into the floor.
    /// @default(0.04) @range(0, 0.5) @section(Shape) @bake
    edge_width: f32,
    /// The outward slope of the surface at the edge.
    /// @default(0.65) @range(0, 1) @section(Shape) @bake
    meniscus: f32,
    /// How much rain stirs the surface.
    /// @default(0) @range(0, 1) @section(Shape)
    ripple_strength: f32,

    /// The film's index of refraction.
    /// @default(1.3) @range(1, 2.5) @section(Film) @bake
    iridescence_ior: f32,
    /// The thinnest film, in nanometres.
    /// @default(100) @range(0, 1200) @section(Film) @bake
    thickness_min: f32,
    /// The thickest film, in nanometres.
    /// @default(400) @range(0, 1200) @section(Film) @bake
    thickness_max: f32,
    /// How fast the broad layer of the shimmer drifts, per second.
    /// @default(0.02, 0.015) @range(-1, 1) @section(Film) @bake
    drift_a: vec2f,
    /// How fast the fine layer drifts, the other way.
    /// @default(0.015, 0.025) @range(-1, 1) @section(Film) @bake
    drift_b: vec2f,

    /// The oil's index of refraction.
    /// @default(1.333) @range(1, 2.5) @section(Reflection) @bake
    ior: f32,
    /// 0 for a dielectric, 1 for a metal.
    /// @default(0) @range(0, 1) @section(Reflection) @bake
    metallic: f32,
    /// The floor's roughness, which the pool takes on at its edge.
    /// @default(0.8) @range(0, 1) @section(Reflection) @bake
    ground_roughness: f32,
    /// The exponent of the Blinn-Phong highlight.
    /// @default(180) @range(1, 512) @section(Reflection) @bake
    @if(BLINN_PHONG) shininess: f32,
    /// What it reflects when there is no environment map.
    /// @default(0.05, 0.06, 0.08) @range(0, 16) @color @section(Reflection)
    @if(!CUBEMAP) env_color: vec3f,

    /// The colour of the glow, which stands for a lamp's reflection and is not lit.
    /// @default(1, 0.62, 0.28) @range(0, 1) @color @section(Glow) @bake
    highlight_color: vec3f,
    /// The centre of the glow, in uv.
    /// @default(0.5, 0.22) @range(0, 1) @section(Glow) @bake
    glow_point: vec2f,
    /// The glow's radius, in uv.
    /// @default(0.22) @range(0.001, 1) @section(Glow) @bake
    glow_radius: f32,
    /// The glow's brightness.
    /// @default(0.35) @range(0, 2) @section(Glow)
    glow_intensity: f32,

    /// How much of the floor shows through the whole pool.
    /// @default(0) @range(0, 1) @section(Volume)
    transmission: f32,
    /// The depth of oil at the centre, in metres, added to any real depth below the surface.
    /// @default(0) @range(0, 10) @section(Volume)
    thickness: f32,
}

struct Absorption {
    /// Per metre.
    /// @default(0.1, 0.2, 0.4)
    extinction: vec3f,
}

/// @material
@group(1) @binding(0) var<uniform> oil: OilSlick;
@group(3) @binding(0) var<uniform> absorption: Absorption;

struct Varyings {
    @builtin(position) position: vec4f,
    /// The `seen_point`, and its depth along the camera's axis.
    @location(0) seen: vec4f,
    @location(1) normal: vec3f,
    /// Along the surface, away from the pool's centre.
    @location(2) outward: vec3f,
    @location(3) uv: vec2f,
    @location(4) shadow: vec4f,
    /// Texture coordinates, two in each.
    @if(REDUCED) @location(5) ripples: vec4f,
    @if(REDUCED) @location(6) film: vec4f,
}

/// The cells of noise in a metre, for the broad and the fine layer of the shimmer.
const FILM_CELLS = vec2f(4.0, 5.5);

fn rain_places(ground: vec2f) -> vec4f {
    return ripple_places(ground, vec2f(0.5, 1.5), vec2f(0.05, -0.08), frame.time);
}

@if(REDUCED)
fn film_places(ground: vec2f) -> vec4f {
    let drift = fract(frame.time * vec4f(oil.drift_a, -oil.drift_b) / NOISE_CELLS);
    return ground.xyxy * FILM_CELLS.xxyy / NOISE_CELLS + drift;
}

@vertex
fn vs_main(vertex: MeshInput) -> Varyings {
    let placed = place(vertex);
    let outward = placed.tangent * (vertex.uv.x - 0.5) + placed.bitangent * (vertex.uv.y - 0.5);
    let shadow = shadow_point(placed.position, placed.normal);
    let seen = vec4f(seen_point(placed.position), placed.clip.w);
    @if(!REDUCED) return Varyings(placed.clip, seen, placed.normal, outward, vertex.uv, shadow);
    @if(REDUCED) {
        let ripples = from_eye(rain_places(placed.position.xz), rain_places(frame.eye.xz));
        let film = from_eye(film_places(placed.position.xz), film_places(frame.eye.xz));
        return Varyings(placed.clip, seen, placed.normal, outward, vertex.uv, shadow, ripples, film);
    }
}

fn rain_tilt(in: Varyings) -> vec3f {
    let strength = oil.ripple_strength * frame.weather.y;
    if strength <= 0.0 {
        return vec3f(0.0);
    }
    @if(!REDUCED) let ripples = ripples_at(rain_places(in.seen.xz));
    @if(REDUCED) let ripples = ripples_at(in.ripples);
    return vec3f(ripples.x, 0.0, ripples.z) * strength;
}

/// In nanometres. Only this moves with time: a drifting normal would make the highlight wobble.
fn film_thickness(in: Varyings) -> f32 {
    @if(!REDUCED) let broad = value_noise(FILM_CELLS.x * in.seen.xz + frame.time * oil.drift_a);
    @if(!REDUCED) let fine = value_noise(FILM_CELLS.y * in.seen.xz - frame.time * oil.drift_b);
    @if(REDUCED) let broad = mapped_noise(in.film.xy);
    @if(REDUCED) let fine = mapped_noise(in.film.zw);
    return mix(oil.thickness_min, oil.thickness_max, 0.5 * (broad + fine));
}

fn reflectance(cosine: f32, film: f32) -> vec3f {
    @if(SPECTRAL_FILM && REDUCED) let colors = film_fringes(cosine, oil.iridescence_ior, film, oil.ior, false);
    @elif(SPECTRAL_FILM) let colors = spectral_film(cosine, oil.iridescence_ior, film, oil.ior);
    @else let colors = two_beam_film(cosine, oil.iridescence_ior, film);
    return mix(vec3f(schlick(f0(oil.ior, 1.0), cosine)), colors, oil.iridescence_strength);
}

/// The lit floor, as seen through the oil at distance `r` from the centre.
fn floor_through(in: Varyings, r: f32) -> vec3f {
    let uv = screen_uv(in.position);
    // The edge colour itself is near black, and would hide the floor at any setting.
    let brightest = max(oil.edge_color.r, max(oil.edge_color.g, oil.edge_color.b));
    let hue = select(vec3f(1.0), oil.edge_color / max(brightest, 1e-12), brightest > 0.0);
    let path = oil.thickness * saturate(1.0 - r * r) + path_behind(in.seen, depth_behind(uv));
    return color_behind(uv).rgb * hue * transmittance(absorption.extinction, path);
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    // Before the discard, after which a texture has no derivatives.
    let ripples = rain_tilt(in);
    let r = puddle_distance(in.uv, oil.radius, oil.edge_noise);
    if r >= 1.0 {
        discard;
    }
    let rim = smoothstep(0.1, 0.95, r);
    let edge = soft_step(1.0 - oil.edge_width, oil.edge_width, r);

    let tilt = unit(in.outward) * oil.meniscus * smoothstep(2.0 / 3.0, 1.0, r) + ripples;
    let normal = unit(unit(in.normal) + tilt * (1.0 - edge));
    let view = toward_eye(in.seen.xyz);
    let angles = angles_between(normal, view, frame.sun_direction);
    let roughness = mix(oil.roughness, oil.ground_roughness, edge);
    let base = mix(oil.color.rgb, oil.edge_color, rim);
    let film = film_thickness(in);
    let view_reflectance = reflectance(angles.n_v, film);
    @if(!REDUCED) let sun_reflectance = reflectance(angles.v_h, film);
    // Within a highlight the half vector is near the normal.
    @if(REDUCED) let sun_reflectance = view_reflectance;

    @if(BLINN_PHONG) let lobe = blinn_phong(angles, oil.shininess);
    @elif(REDUCED) let lobe = half_ggx(angles, normal, view, frame.sun_direction, roughness);
    @else let lobe = ggx(angles, roughness);
    let lobes = brdf(base, oil.metallic, angles, lobe, sun_reflectance);
    let sun = sunlight(in.shadow) * angles.n_l;
    let diffuse = lobes.diffuse * sun + base * (1.0 - oil.metallic) * ambient_light(normal);

    @if(CUBEMAP) let mirrored = environment(reflect(-view, normal), roughness);
    @if(!CUBEMAP) let mirrored = oil.env_color;
    let fresnel = with_metal(view_reflectance, base, oil.metallic, angles.n_v);
    let reflection = mirrored * fresnel * oil.env_reflectivity;

    let from_glow = (in.uv - oil.glow_point) / oil.glow_radius;
    let glow = oil.highlight_color * oil.glow_intensity * exp(-dot(from_glow, from_glow));

    // The floor is lit already, so it joins after the lighting.
    let body = mix(diffuse, floor_through(in, r), max(rim * oil.floor_visibility, oil.transmission));
    let color = body + lobes.specular * sun + reflection + glow;
    return over_scene(in.position, vec4f(color, 1.0) * oil.color.a * (1.0 - edge));
}
