//! glTF's metallic and roughness model, and absorption in a volume.

const PI = 3.14159265;
/// The reflectance of water, seen straight on from the air.
const WATER_F0 = 0.0204;
/// Below this a highlight is narrower than a float can resolve.
const LEAST_ROUGHNESS = 0.045;

/// The reflectance straight on, where light passes between two indices of refraction.
fn f0(ior: f32, outside: f32) -> f32 {
    let amplitude = (ior - outside) / (ior + outside);
    return amplitude * amplitude;
}

fn grazing(cosine: f32) -> f32 {
    let x = 1.0 - saturate(cosine);
    let squared = x * x;
    return squared * squared * x;
}

fn schlick(straight_on: f32, cosine: f32) -> f32 {
    return mix(straight_on, 1.0, grazing(cosine));
}

/// Blends a dielectric's reflectance with that of a metal of colour `base`.
fn with_metal(dielectric: vec3f, base: vec3f, metallic: f32, cosine: f32) -> vec3f {
    return mix(dielectric, mix(base, vec3f(1.0), grazing(cosine)), metallic);
}

/// The cosines between the normal and the view, light and half vectors, none below 0.
struct Angles {
    n_v: f32,
    n_l: f32,
    n_h: f32,
    v_h: f32,
}

fn angles_between(normal: vec3f, view: vec3f, light: vec3f) -> Angles {
    let sum = view + light;
    let halfway = sum * inverseSqrt(max(dot(sum, sum), 1e-12));
    return Angles(
        saturate(dot(normal, view)),
        saturate(dot(normal, light)),
        saturate(dot(normal, halfway)),
        saturate(dot(view, halfway)),
    );
}

/// The GGX distribution times its height-correlated visibility.
fn ggx(angles: Angles, roughness: f32) -> f32 {
    let clamped = max(roughness, LEAST_ROUGHNESS);
    let a2 = clamped * clamped * clamped * clamped;
    let n_h2 = angles.n_h * angles.n_h;
    let spread = 1.0 - n_h2 + n_h2 * a2;
    let masking = angles.n_l * sqrt(mix(angles.n_v * angles.n_v, 1.0, a2))
        + angles.n_v * sqrt(mix(angles.n_l * angles.n_l, 1.0, a2));
    return a2 / (PI * spread * spread) * 0.5 / max(masking, 1e-6);
}

/// A cheaper lobe than `ggx`, scaled to reflect about as much light.
fn blinn_phong(angles: Angles, shininess: f32) -> f32 {
    return (shininess + 8.0) / (8.0 * PI) * pow(max(angles.n_h, 1e-6), shininess);
}

struct Lobes {
    diffuse: vec3f,
    specular: vec3f,
}

/// The BRDF, given a specular `lobe` and the dielectric's reflectance at the half vector.
fn brdf(base: vec3f, metallic: f32, angles: Angles, lobe: f32, dielectric: vec3f) -> Lobes {
    let entering = 1.0 - max(dielectric.r, max(dielectric.g, dielectric.b));
    return Lobes(
        base * (entering * (1.0 - metallic) / PI),
        with_metal(dielectric, base, metallic, angles.v_h) * lobe,
    );
}

/// Beer and Lambert's law: what is left after `path` metres, at `extinction` per metre.
fn transmittance(extinction: vec3f, path: f32) -> vec3f {
    return exp(-extinction * path);
}
