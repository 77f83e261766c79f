//! The shared WGSL functions, each called on the GPU and read back to 24 bits.

use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use std::path::Path;
use tercet::glam::{Vec3, vec3};
use tercet::{Device, Format, PassDesc, PipelineDesc, Shader, TextureDesc};
use tercet_shader_compiler::Compiler;
use tercet_shaders::{Camera, Frame, Light, Targets, Weather, water};

/// Results lie within this of 0.
const RANGE: f32 = 64.0;

/// A shader that writes `value`, a float worked out from the pixel's `column` and `row`.
fn probe(value: &str) -> Shader {
    let source = format!(
        "import tercet_shaders::frame::frame::{{frame, linear_depth}};
        import tercet_shaders::shading::{{brdf::{{Angles, angles_between, brdf, f0, ggx, schlick, transmittance}},
            depth::pack_depth, film::{{spectral_film, two_beam_film}}, fullscreen::{{Fullscreen, vs_fullscreen}},
            noise::hash, ripples::add_ripples}};
        import tercet_shaders::water::{{glitter::{{glitter_lobe, sparkle}},
            waves::{{wave_amplitudes, wave_angles, wave_displacement, wave_normal, wave_sway, waves_in}}}};

        // Going through a uniform keeps compilers from working the answers out themselves.
        fn n(x: f32) -> f32 {{ return x * sign(frame.far); }}
        fn c(angle: f32) -> f32 {{ return cos(radians(n(angle))); }}
        fn tilted(angle: f32) -> vec3f {{ return vec3f(sin(radians(n(angle))), c(angle), 0.0); }}
        fn reflected(metallic: f32, roughness: f32, view: f32, light: f32) -> f32 {{
            let angles = angles_between(vec3f(0.0, 1.0, 0.0), tilted(view), tilted(-light));
            let lobes = brdf(vec3f(0.5), metallic, angles, ggx(angles, roughness), vec3f(schlick(0.04, angles.v_h)));
            return lobes.diffuse.r + lobes.specular.r;
        }}
        fn sea(big: f32, small: f32, rest: vec2f, phases: vec4f, normal: bool) -> vec3f {{
            let amplitudes = wave_amplitudes(n(1.0), big, small);
            let waves = waves_in(vec2f(1.0, 0.0), amplitudes, wave_sway(amplitudes, 0.8));
            let angles = wave_angles(waves, rest, phases);
            return select(wave_displacement(waves, angles), wave_normal(waves, angles), normal);
        }}
        fn value(column: f32, row: f32) -> f32 {{ {value} }}
        @fragment fn fs_main(pixel: Fullscreen) -> @location(0) vec4f {{
            return pack_depth(value(floor(pixel.position.x), floor(pixel.position.y)) / (2.0 * {RANGE:?}) + 0.5);
        }}"
    );
    let folder = ["shaders/src", "../shaders/src"].into_iter().find(|folder| Path::new(folder).is_dir());
    let compiler = Compiler::new().dependency("tercet_shaders", folder.expect("run from the repository"));
    let material = compiler.compile_str("probe", &source).into_result().unwrap_or_else(|error| panic!("{error}"));
    material.shaders().next().unwrap()
}

fn run(device: &mut Device, shader: &Shader, frame: &Frame, [width, height]: [u32; 2]) -> Result<Vec<f32>> {
    let target = device.create_texture(TextureDesc::new("probe", Format::Rgba8Unorm, width, height).target())?;
    let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(Format::Rgba8Unorm))?;
    let mut pass = device.pass(PassDesc::new("probe").color(target))?;
    frame.bind(&mut pass, &Targets::new(device, [4, 2])?);
    pass.set_pipeline(pipeline);
    pass.draw(0..3);
    device.submit([pass])?;
    let unpack = |texel: &[u8]| f64::from(u32::from_be_bytes([0, texel[0], texel[1], texel[2]])) / 16_777_215.0;
    Ok(device.read_texture(target)?.chunks(4).map(|texel| (unpack(texel) - 0.5) as f32 * 2.0 * RANGE).collect())
}

fn plain_frame() -> Frame {
    Frame::new(Camera::new(Vec3::Z, Vec3::ZERO))
}

/// A `vec3f` expression, its value, and how far it may be off beyond the usual 1e-4 and 0.2%.
type Row = (String, [f32; 3], f32);

fn exact(expression: impl Into<String>, expected: [f32; 3]) -> Row {
    (expression.into(), expected, 0.0)
}

#[track_caller]
fn check(frame: &Frame, rows: &[Row]) {
    let cases = rows.iter().enumerate().map(|(row, (text, ..))| format!("if row == {row}.0 {{ v = {text}; }}\n"));
    let shader = probe(&format!("var v: vec3f;\n{}return v[i32(column)];", cases.collect::<String>()));
    on_every_backend(|device| {
        let values = run(device, &shader, frame, [3, rows.len() as u32])?;
        for ((text, expected, slack), found) in rows.iter().zip(values.chunks(3)) {
            let (expected, found) = (Vec3::from(*expected), Vec3::from_slice(found));
            let allowed = if *slack > 0.0 { Vec3::splat(*slack) } else { 1e-4 + 0.002 * expected.abs() };
            ensure!((found - expected).abs().cmple(allowed).all(), "{text} is {found}, not {expected}");
        }
        Ok(())
    });
}

#[test]
fn fresnel_the_brdf_volumes_and_depth_have_their_reference_values() {
    let left = |path| format!("transmittance(vec3f(0.446287, 1.38629, 3.21888), n({path}))");
    let views = |metallic, roughness| {
        let view = |angles| format!("reflected({metallic}, {roughness}, {angles})");
        format!("vec3f({}, {}, {})", view("0, 0"), view("45, 45"), view("60, 30"))
    };
    check(
        &plain_frame(),
        &[
            exact("vec3f(f0(n(1.3), 1), f0(n(1.333), 1), f0(n(1.5), 1))", [0.0170132, 0.0203732, 0.04]),
            exact(
                "vec3f(schlick(0.0203732, c(60)), schlick(0.0203732, c(85)), linear_depth(0.99))",
                [0.0509865, 0.641305, 9.09918],
            ),
            exact(views(0, 0.5), [0.203718, 0.256389, 0.18177]),
            exact(views(1, 0.5), [std::f32::consts::FRAC_2_PI, 1.23789, 0.349109]),
            exact(views(1, 0.3), [4.91219, 9.80592, 0.133334]),
            exact(left(0.0), [1.0; 3]),
            exact(left(0.5), [0.8, 0.5, 0.2]),
            exact(left(1.0), [0.64, 0.25, 0.04]),
        ],
    );
}

#[test]
fn both_films_have_their_reference_values_and_stay_near_airy_reflectance() {
    let two_beam = |nanometres, angle| format!("two_beam_film(c({angle}), 1.3, {nanometres})");
    let spectral = |nanometres, angle| format!("spectral_film(c({angle}), 1.3, {nanometres}, 1.5)");
    check(
        &plain_frame(),
        &[
            exact(two_beam(200, 0.0), [0.0489271, 0.072506, 0.0582486]),
            exact(two_beam(300, 0.0), [0.0489271, 0.00496956, 0.0335185]),
            exact(two_beam(400, 60.0), [0.0914949, 0.015101, 0.058615]),
            exact(two_beam(300, 89.9), [1.0; 3]),
            (two_beam(200, 0.0), [0.0483536, 0.0700244, 0.0570403], 0.003),
            (two_beam(400, 30.0), [0.000764272, 0.0376023, 0.0624919], 0.003),
            (two_beam(100, 60.0), [0.0617957, 0.0431969, 0.0223653], 0.013),
            exact(spectral(300, 0.0), [0.0246531, 0.00465229, 0.0213355]),
            exact(spectral(400, 30.0), [0.0, 0.0267692, 0.0330049]),
            exact(spectral(200, 85.0), [0.558707, 0.598412, 0.648533]),
            (spectral(100, 0.0), [0.00639968, 0.00349476, 0.00614869], 0.006),
            (spectral(300, 30.0), [0.0375042, 0.0133853, 0.00778325], 0.006),
            (spectral(200, 60.0), [0.0337896, 0.0531771, 0.0824621], 0.015),
        ],
    );
}

#[test]
fn waves_have_their_reference_values_after_a_second_and_after_a_thousand() {
    let mut rows = Vec::new();
    for (heights, rest, time, displacement, normal) in [
        ("1, 1", "3, -2", 1.5, [-0.0804181, -0.503639, -0.0465007], [0.0205205, 0.999628, 0.0179899]),
        ("1, 1", "-17.5, 22", 1000.0, [0.16296, 0.25547, 0.056098], [-0.0727986, 0.997114, -0.0215226]),
        ("0.3, 0.5", "-17.5, 22", 1000.0, [0.0461287, 0.0827016, 0.0167438], [-0.0167655, 0.999844, -0.00551159]),
        ("1.5, 0.8", "-17.5, 22", 1000.0, [0.254098, 0.361993, 0.0844465], [-0.126637, 0.991241, -0.0374742]),
        ("2, 0.5", "-17.5, 22", 1000.0, [0.346616, 0.465485, 0.112838], [-0.183179, 0.981553, -0.0547691]),
    ] {
        let phases = water::phases(time).to_array().map(|phase| format!("{phase:?}")).join(", ");
        let sea = |normal| format!("sea({heights}, vec2f({rest}), vec4f({phases}), {normal})");
        rows.extend([exact(sea(false), displacement), exact(sea(true), normal)]);
    }
    assert!((water::phases(1.0).x - 1.60258).abs() < 1e-5);
    check(&plain_frame(), &rows);
}

#[test]
fn swell_chop_ripples_and_glitter_each_keep_to_their_own_part() {
    let (sin, cos) = 20f32.to_radians().sin_cos();
    check(
        &plain_frame(),
        &[
            exact("wave_amplitudes(n(1), 2, 1).yzw", [0.36, 0.06, 0.03]),
            exact("wave_amplitudes(n(1), 1, 3).xyz", [0.30, 0.18, 0.18]),
            exact("wave_amplitudes(n(0.5), 1, 1).xyw", [0.15, 0.09, 0.015]),
            exact("add_ripples(tilted(20), tilted(-50), 0)", [sin, cos, 0.0]),
            exact("add_ripples(tilted(20), tilted(0), 0.3)", vec3(0.7 * sin, cos, 0.0).normalize().into()),
            // The reflection points straight at a sun that lies behind the surface.
            exact("vec3f(glitter_lobe(tilted(0), tilted(-100), tilted(100), 32))", [0.0; 3]),
            exact("vec3f(glitter_lobe(tilted(0), tilted(-20), tilted(20), 96))", [cos; 3]),
        ],
    );
}

#[test]
fn the_hash_is_uniform_and_sparks_stay_within_their_bounds() {
    let shader =
        probe("let at = vec2f(n(column), row % 256.0); return select(hash(at), sparkle(at * 0.37), row > 255.5);");
    on_every_backend(|device| {
        let values = run(device, &shader, &plain_frame(), [256, 288])?;
        let (hashes, sparks) = values.split_at(256 * 256);
        let mean = hashes.iter().sum::<f32>() / 65536.0;
        let deviation = (hashes.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / 65536.0).sqrt();
        ensure!((mean - 0.5).abs() < 0.01 && (deviation - 0.289).abs() < 0.01, "{mean} and {deviation}");
        let (least, most) =
            sparks.iter().fold((9f32, 0f32), |(least, most), &spark| (least.min(spark), most.max(spark)));
        ensure!((0.5999..0.7).contains(&least) && (1.3..1.4001).contains(&most), "{least} to {most}");
        Ok(())
    });
}

#[test]
fn every_field_of_the_frame_arrives_in_its_own_place() {
    let mut frame = Frame::new(Camera::new(vec3(1.0, 2.0, 3.0), vec3(-1.0, 0.5, 0.0)).clip(4.0, 50.0));
    frame.light = Light::new(vec3(2.0, 3.0, 6.0), vec3(7.0, 8.0, 9.0), vec3(10.0, 11.0, 12.0));
    frame.weather = Weather { wetness: 0.11, rain: 0.22, puddle_growth: 0.33, wind_speed: 13.0, wind_direction: 100.0 };
    (frame.time, frame.exposure) = (14.0, 15.0);
    let (matrix, point) = (frame.camera.view_projection(2.0), vec3(0.3, -0.7, 0.9).extend(1.0));
    check(
        &frame,
        &[
            exact("(frame.view_projection * vec4f(0.3, -0.7, 0.9, 1.0)).xyz", (matrix * point).truncate().into()),
            exact(
                "(frame.inverse_view_projection * vec4f(0.3, -0.7, 0.9, 1.0)).xyz",
                (matrix.inverse() * point).truncate().into(),
            ),
            exact("frame.eye", [1.0, 2.0, 3.0]),
            exact("frame.sun_direction * 7.0", [2.0, 3.0, 6.0]),
            exact("frame.sun_color", [7.0, 8.0, 9.0]),
            exact("frame.ambient", [10.0, 11.0, 12.0]),
            exact("vec3f(frame.time, frame.near, frame.far)", [14.0, 4.0, 50.0]),
            exact("vec3f(frame.inv_resolution, frame.exposure)", [0.25, 0.5, 15.0]),
            exact("frame.weather.xyz", [0.11, 0.22, 0.33]),
            exact(
                "vec3f(frame.weather.w, frame.wind_direction, f32(frame.encoded > 1u))",
                [13.0, 100f32.to_radians(), 0.0],
            ),
        ],
    );
}
