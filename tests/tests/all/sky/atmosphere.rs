use super::rig::{Probe, Rig, assert_alike};
use crate::harness::{on, on_every_backend, setups};
use anyhow::{Result, ensure};
use tercet::glam::{Vec3, vec3};
use tercet_shaders::atmosphere::Air;
use tercet_shaders::sky::SkyDesc;
use tercet_shaders::{Camera, Tier};

/// Kilometres up, degrees from the zenith, and the share of light that comes through.
const TRANSMITTANCE: [(f32, f32, [f32; 3]); 7] = [
    (0.0, 0.0, [0.940359, 0.867616, 0.762310]),
    (0.0, 60.0, [0.884784, 0.753858, 0.582282]),
    (0.0, 85.0, [0.543644, 0.249466, 0.063628]),
    (0.0, 90.0, [0.106429, 0.009580, 0.000052]),
    (0.0, 92.0, [0.0; 3]),
    (4.0, 85.0, [0.690583, 0.403204, 0.19372]),
    (30.0, 60.0, [0.99352, 0.982552, 0.987111]),
];

/// The sun's and the view's degrees from the zenith, the degrees around from the sun, and the radiance at 200 metres of
/// a unit sun's light that has scattered once.
const RADIANCE: [(f32, f32, f32, [f32; 3]); 4] = [
    (30.0, 0.0, 0.0, [0.005275, 0.010272, 0.020970]),
    (60.0, 60.0, 90.0, [0.005170, 0.010220, 0.019333]),
    (88.0, 85.0, 0.0, [0.089324, 0.039089, 0.011140]),
    (88.0, 85.0, 180.0, [0.021795, 0.015042, 0.005416]),
];

/// Kilometres up, the sun's degrees from the zenith, and the source of light that has scattered more than once.
const BOUNCES: [(f32, f32, [f32; 3]); 6] = [
    (0.2, 0.0, [0.007241, 0.013187, 0.024263]),
    (0.2, 60.0, [0.006965, 0.012018, 0.020643]),
    (0.2, 80.0, [0.006086, 0.008754, 0.012199]),
    (5.0, 0.0, [0.008477, 0.016425, 0.034751]),
    (5.0, 80.0, [0.007258, 0.011396, 0.019748]),
    (0.2, 90.0, [0.002485, 0.001618, 0.001623]),
];

const FUNCTIONS: &str = "
    import tercet_shaders::atmosphere::air::{
        PI, TRANSMITTANCE_SIZE, air, cornette_shanks, henyey_greenstein, rayleigh_phase, transmittance_place,
        transmittance_ray
    };
    import tercet_shaders::atmosphere::bounces::{analytic_bounces, tabled_bounces};
    import tercet_shaders::sky::sky::{SKY_VIEW_SIZE, clear_sky, sky_view_place, sky_view_ray, transmittance};

    fn phases(cosine: f32) -> vec3f {
        let g = air.mie_anisotropy;
        return vec3f(rayleigh_phase(cosine), henyey_greenstein(cosine, g), cornette_shanks(cosine, g));
    }
    fn phase_integrals() -> vec3f {
        var sum = vec3f();
        for (var i = 0; i < 400; i++) {
            let angle = (f32(i) + 0.5) * PI / 400.0;
            sum += phases(cos(angle)) * sin(angle);
        }
        return sum * 2.0 * PI * PI / 400.0;
    }
    // The most texels by which a place in each table moves on the way to a ray and back.
    fn round_trips() -> vec3f {
        var worst = vec3f();
        for (var i = 0; i < 400; i++) {
            let place = (vec2f(f32(i % 20), f32(i / 20)) + 0.5) / 20.0;
            let ray = transmittance_ray(place);
            let first = length((transmittance_place(ray.x, ray.y) - place) * TRANSMITTANCE_SIZE);
            worst = max(worst, vec3f(first, length((sky_view_place(sky_view_ray(place)) - place) * SKY_VIEW_SIZE), 0.0));
        }
        return worst;
    }";

fn direction(from_zenith: f32, around: f32) -> Vec3 {
    Air::sun_direction(90.0 - from_zenith, 40.0 + around)
}

fn mu(from_zenith: f32) -> f32 {
    (90.0 - from_zenith).to_radians().sin()
}

fn within(what: impl std::fmt::Debug, found: Vec3, expected: [f32; 3], share: f32) -> Result<()> {
    ensure!((found / Vec3::from(expected)).abs_diff_eq(Vec3::ONE, share), "{what:?}: {found} is not {expected:?}");
    Ok(())
}

fn single_scattering() -> Air {
    Air { sun_illuminance: 1.0, multiple_scattering: 0.0, ..Air::default() }
}

#[test]
fn the_cpu_model_has_the_reference_values() -> Result<()> {
    let air = single_scattering();
    for (height, angle, expected) in TRANSMITTANCE {
        let found = air.transmittance(direction(angle, 0.0), 1000.0 * height);
        ensure!(found.abs_diff_eq(expected.into(), 0.001), "{height} km, {angle} degrees: {found}");
    }
    for (sun, view, around, expected) in RADIANCE {
        within((sun, view), air.radiance(direction(view, around), direction(sun, 0.0), 200.0), expected, 0.03)?;
    }
    let sunlight = Air::default().light(direction(60.0, 0.0), 0.0).sun_color;
    within("sunlight", sunlight, TRANSMITTANCE[1].2.map(|share| 10.0 * share), 0.002)
}

#[test]
fn the_tables_and_phase_functions_have_the_reference_values() {
    let at = |function: &str, (height, angle, _): (f32, f32, _)| format!("{function}({height:?}, {:?})", mu(angle));
    let views = RADIANCE
        .map(|(_, view, around, _)| format!("clear_sky(vec3f{:?})", <(f32, f32, f32)>::from(direction(view, around))));
    let rest =
        ["phase_integrals()", "phases(1.0)", "phases(-1.0)", "round_trips()", "abs(sky_view_ray(vec2f(0.0, 0.3)))"];
    let expressions = (TRANSMITTANCE.map(|row| at("transmittance", row)).into_iter())
        .chain(BOUNCES.into_iter().flat_map(|row| [at("tabled_bounces", row), at("analytic_bounces", row)]))
        .chain(rest.map(String::from))
        .chain(views);
    let probe = Probe::new(FUNCTIONS, expressions);

    on_every_backend(|device| {
        let pipeline = probe.pipeline(device)?;
        let mut rig = Rig::new(device, [4, 4], SkyDesc::new().without_clouds().bounce_table())?;
        // A unit sun is dim, and tables of 8 bits hold exposed values.
        (rig.air, rig.frame.exposure) = (single_scattering(), 40.0);
        for (index, (sun, view, _, expected)) in RADIANCE.into_iter().enumerate() {
            rig.frame.light.sun_direction = direction(sun, 0.0);
            let values = rig.probe(&probe, pipeline)?;
            within((sun, view), values[values.len() - RADIANCE.len() + index], expected, 0.03)?;
        }

        rig.frame.camera = Camera::new(Vec3::ZERO, Vec3::X);
        let mut values = rig.probe(&probe, pipeline)?.into_iter();
        let mut next = || values.next().unwrap();
        for (height, angle, expected) in TRANSMITTANCE {
            let (found, slack) = (next(), if rig.targets.is_encoded() { 0.005 } else { 0.002 });
            ensure!(found.abs_diff_eq(expected.into(), slack), "{height} km, {angle} degrees: {found}");
        }
        for (height, angle, expected) in BOUNCES {
            let (tabled, fitted) = (next(), next());
            if angle < 88.0 {
                within(("table", height, angle), tabled, expected, 0.04)?;
                within(("fit", height, angle), fitted, expected, 0.25)?;
            } else {
                within("table at dusk", tabled, expected, 0.1)?;
                ensure!((fitted / Vec3::from(expected)).log2().abs().max_element() < 1.0, "the fit at dusk: {fitted}");
            }
        }
        within("integrals", next(), [1.0; 3], 0.002)?;
        within("towards the sun", next(), [0.119366, 3.58099, 4.0693], 0.002)?;
        within("away from it", next(), [0.119366, 0.004912, 0.005582], 0.002)?;
        let (moved, elevation) = (next(), next().y.asin().to_degrees());
        ensure!(moved.max_element() < 0.5, "a round trip moves by {moved} texels");
        ensure!((elevation - 14.4).abs() < 0.05, "the row at 0.3 is {elevation} degrees up");
        rig.destroy()
    });
}

fn expect_tables_to_be_built_once(rig: &mut Rig, frames: u64) -> Result<()> {
    rig.device.take_stats();
    for frame in 0..frames {
        rig.frame.light.sun_direction = Air::sun_direction(frame as f32, 0.0);
        rig.draw_sky()?;
    }
    let passes = rig.device.take_stats().passes;
    ensure!(passes == frames + 1, "{passes} passes in {frames} frames");
    Ok(())
}

#[test]
fn a_hundred_frames_build_the_transmittance_table_once() -> Result<()> {
    on(*setups().last().unwrap(), |device| {
        expect_tables_to_be_built_once(&mut Rig::new(device, [4, 4], SkyDesc::new().without_clouds())?, 100)
    })
}

#[test]
fn the_clear_sky_is_blue_by_day_and_red_at_sunset_and_follows_every_parameter() {
    assert_alike(&on_every_backend(|device| {
        let tier = if device.caps().has(tercet::Feature::Compute) { Tier::Compute } else { Tier::Fragment };
        let mut rig = Rig::new(device, [65, 49], SkyDesc::new().without_clouds())?;
        ensure!(rig.sky.tier() == tier && rig.sky.noise_edge().is_none());
        expect_tables_to_be_built_once(&mut rig, 3)?;

        rig.frame.camera.target = rig.frame.camera.eye + vec3(0.0, 0.05, -1.0);
        rig.frame.light.sun_direction = Air::sun_direction(2.0, 20.0);
        let sunset = rig.picture()?;
        rig.frame.light.sun_direction = Air::sun_direction(25.0, 20.0);
        rig.air.sun_radius = 0.04;
        let day = rig.picture()?;
        let ([red, _, blue, _], [high_red, _, high_blue, _]) = (sunset.pixel(44, 24), day.pixel(5, 5));
        ensure!(red / 2 > blue && high_blue - 40 > high_red, "{red} and {blue}; {high_red} and {high_blue}");
        ensure!(day.pixel(46, 7) == [255; 4] && day.pixel(18, 7) != [255; 4], "the sun's disc is not where the sun is");
        rig.expect_every_parameter_to_act(|rig| &mut rig.air)?;
        Ok([day, sunset])
    }));
}
