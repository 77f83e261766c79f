//! The reflectance of a thin film. Thicknesses are in nanometres.

import super::brdf::{PI, WATER_F0, f0, schlick};

fn refracted_cosine(cosine: f32, ior: f32) -> f32 {
    return sqrt(saturate(1.0 - (1.0 - cosine * cosine) / (ior * ior)));
}

/// Two interfering beams at three wavelengths. It is stylised: the lower face reflects as water does in air, which
/// gives the colours of a film on a base of index 1.7332.
fn two_beam_film(cosine: f32, ior: f32, thickness: f32) -> vec3f {
    let inner = refracted_cosine(cosine, ior);
    let path = 2.0 * ior * thickness * inner;
    let upper = schlick(f0(ior, 1.0), cosine);
    let lower = schlick(WATER_F0, inner);
    return saturate(upper + lower + 2.0 * sqrt(upper * lower) * cos(2.0 * PI * path / vec3f(650.0, 550.0, 450.0)));
}

/// The eye's response to a path difference: the Fourier transform of Gaussians fitted to X (two), Y and Z.
fn sensitivity(path: f32, shift: f32) -> vec3f {
    // In micrometres, so that every constant is near 1.
    let phase = 2.0 * PI * path * 1e-3;
    let lobes = vec4f(0.846590, 0.153868, 1.000222, 1.001122)
        * cos(vec4f(1.6810, 2.2399, 1.7953, 2.2084) * phase + shift)
        * exp(-vec4f(4.3278e-3, 4.5282e-3, 9.3046e-3, 6.6121e-3) * phase * phase);
    return vec3f(3.2404542, -0.9692660, 0.0556434) * (lobes.x + lobes.y)
        + vec3f(-1.5371385, 1.8760108, -0.2040259) * lobes.z
        + vec3f(-0.4985314, 0.0415560, 1.0572252) * lobes.w;
}

/// Belcour and Barla's model, as in KHR_materials_iridescence, for a film on a dielectric of index `base_ior`.
fn spectral_film(cosine: f32, ior: f32, thickness: f32, base_ior: f32) -> vec3f {
    return film_fringes(cosine, ior, thickness, base_ior, true);
}

/// `spectral_film`, with or without the faint fringes of light that crosses the film `twice`.
fn film_fringes(cosine: f32, ior: f32, thickness: f32, base_ior: f32, twice: bool) -> vec3f {
    let inner = refracted_cosine(cosine, ior);
    let path = 2.0 * ior * thickness * inner;
    let upper = schlick(f0(ior, 1.0), cosine);
    let lower = schlick(f0(base_ior, ior), inner);
    let shift = select(PI, 2.0 * PI, base_ior < ior);
    let round_trip = clamp(upper * lower, 1e-5, 0.9999);
    let entering = 1.0 - upper;
    let scattered = entering * entering * lower / (1.0 - round_trip);
    var fringes = sqrt(round_trip) * sensitivity(path, shift);
    if twice {
        fringes += round_trip * sensitivity(2.0 * path, 2.0 * shift);
    }
    return max(upper + scattered + 2.0 * (scattered - entering) * fringes, vec3f(0.0));
}
