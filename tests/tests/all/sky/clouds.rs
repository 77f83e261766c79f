use super::noise;
use super::rig::{Probe, Rig, assert_alike};
use crate::harness::{on, on_every_backend, setups};
use anyhow::{Result, ensure};
use half::f16;
use tercet::glam::{Vec3, vec3};
use tercet_parity::{Difference, Picture};
use tercet_shaders::Camera;
use tercet_shaders::atmosphere::Air;
use tercet_shaders::clouds::Clouds;
use tercet_shaders::sky::SkyDesc;

/// Building a sky with clouds takes longer than all of these checks, so they share one.
#[test]
fn clouds_keep_their_promises_and_look_alike_everywhere() {
    let expressions = ["clouds_at(vec2f(0.5)).rgb", "clouds_at(vec2f(0.5)).aaa"].map(String::from);
    let probe = Probe::new("import tercet_shaders::sky::sky::clouds_at;", expressions);
    let atlas_probe = noise::atlas_probe();
    let results = on_every_backend(|device| {
        let mut rig = Rig::new(device, [65, 37], SkyDesc::new().noise_edge(noise::EDGE))?;
        let volumes = noise::read_and_check(&mut rig, &atlas_probe)?;
        let pictures = clouds_cover_the_sky_and_drift(&mut rig)?;
        rig.expect_every_parameter_to_act(|rig| rig.clouds.as_mut().unwrap())?;
        any_camera_gives_finite_values(&mut rig)?;
        a_uniform_slab_has_the_reference_values(&mut rig, &probe)?;
        rig.destroy()?;
        Ok((volumes, pictures))
    });
    let (_, (expected, _)) = results.last().unwrap();
    for (setup, (volumes, _)) in &results {
        let pairs = volumes.iter().flatten().zip(expected.iter().flatten());
        assert!(pairs.map(|(found, expected)| found.abs_diff(*expected)).max() <= Some(1), "{setup} has other noise");
    }
    assert_alike(&results.into_iter().map(|(setup, (_, pictures))| (setup, pictures)).collect::<Vec<_>>());
}

fn clouds_cover_the_sky_and_drift(rig: &mut Rig) -> Result<[Picture; 2]> {
    let clear = rig.picture()?;
    let mut covered = Vec::new();
    // The second is marched, and finds nothing.
    for coverage in [0.0, 1e-4, 0.5, 0.9] {
        rig.clouds = Some(Clouds { coverage, ..Clouds::default() });
        covered.push(Difference::between(&rig.picture()?, &clear).outliers);
    }
    ensure!(
        covered[..2] == [0.0; 2] && covered[2] > 15.0 && covered[3] > covered[2],
        "{covered:?} percent are covered"
    );

    rig.clouds = Some(Clouds::default());
    let day = rig.picture()?;
    let size = rig.device.texture_desc(rig.texture("clouds"))?.level_size(0);
    ensure!(size == [33, 19, 1], "they are marched at {size:?}");
    rig.frame.time = 60.0;
    ensure!(!Difference::between(&rig.picture()?, &day).is_match(), "they stand still in the wind");
    rig.frame.weather.wind_speed = 0.0;
    ensure!(rig.picture()? == day, "they move without wind");

    let sun = std::mem::replace(&mut rig.frame.light.sun_direction, Air::sun_direction(3.0, 15.0));
    let sunset = rig.picture()?;
    rig.frame.light.sun_direction = sun;
    Ok([day, sunset])
}

fn any_camera_gives_finite_values(rig: &mut Rig) -> Result<()> {
    for height in [-10.0, 800.0, 1500.0, 4000.0, 9000.0] {
        // The middle row of the picture has level rays.
        let eye = Vec3::Y * height;
        rig.frame.camera = Camera::new(eye, eye + Vec3::X).fov_y(2.0);
        rig.draw_sky()?;
        let bytes = rig.device.read_texture(rig.texture("clouds"))?;
        let values: Vec<f32> = match rig.targets.is_encoded() {
            true => bytes.iter().map(|&code| f32::from(code) / 255.0).collect(),
            false => bytes.as_chunks::<2>().0.iter().map(|&half| f16::from_le_bytes(half).into()).collect(),
        };
        ensure!(values.iter().all(|value| (0.0..1000.0).contains(value)), "a wild value from {height} m");
        ensure!(values.chunks(4).any(|texel| texel[3] < 0.5 && texel[0] > 0.01), "no cloud is seen from {height} m");
    }
    Ok(())
}

fn a_uniform_slab_has_the_reference_values(rig: &mut Rig, probe: &Probe) -> Result<()> {
    let pipeline = probe.pipeline(rig.device)?;
    let bare = Clouds { veil: 1.0, powder_strength: 0.0, diffusion: 0.0, ambient: 0.0, haze: 0.0, ..Clouds::default() };
    let slab = Clouds { extinction: 5e-4, jitter: false, ..bare };
    rig.frame.camera = Camera::new(Vec3::ZERO, Vec3::Y).fov_y(0.001);
    rig.frame.light.sun_direction = Vec3::Y;
    rig.air = Air { sun_illuminance: 1.0, ..super::composite::vacuum() };
    for view_steps in [32, 64, 128] {
        rig.clouds = Some(Clouds { view_steps, ..slab });
        let values = rig.probe(probe, pipeline)?;
        // Half a code is another hundredth of either value.
        let share = if rig.targets.is_encoded() { 0.02 } else { 0.01 };
        let is_right =
            (values[0] / 0.812942).abs_diff_eq(Vec3::ONE, share) && (values[1].x / 0.201897 - 1.0).abs() < share;
        ensure!(is_right, "{view_steps} steps give {values:?}");
    }

    // A thin sheet 4 km up shows the colour of the sunlight there.
    rig.air = Air { sun_illuminance: 100.0, ..Air::default() };
    rig.clouds = Some(Clouds { bottom: 3990.0, top: 4010.0, extinction: 0.01, g_forward: 0.0, g_back: 0.0, ..slab });
    for (elevation, expected) in [(90.0, 1.13), (5.0, 3.56)] {
        rig.frame.light.sun_direction = Air::sun_direction(elevation, 0.0);
        let light = rig.probe(probe, pipeline)?[0];
        ensure!((light.x / light.z / expected - 1.0).abs() < 0.03, "a sun {elevation} degrees up gives {light}");
    }
    Ok(())
}

/// The picture is large enough for a tile to be narrower than the gaps between clouds.
#[test]
fn tiles_pass_over_clear_air_and_lose_no_cloud() {
    let views = [(200.0, 0.3, 0.5), (200.0, 0.3, 0.3), (1500.0, 0.0, 0.4), (6000.0, -0.6, 0.5)];
    on_every_backend(|device| {
        let desc = SkyDesc::new().noise_edge(noise::EDGE);
        let mut draw = |tiled: bool| {
            let mut rig = Rig::new(device, [301, 141], desc.cloud_tiles(tiled))?;
            let mut drawn = Vec::new();
            for (height, rise, coverage) in views {
                let eye = Vec3::Y * height;
                rig.frame.camera = Camera::new(eye, eye + vec3(0.0, rise, -1.0)).fov_y(0.4);
                rig.clouds = Some(Clouds { coverage, resolution_scale: 1.0, ..Clouds::default() });
                drawn.push((rig.picture()?, rig.device.read_texture(rig.texture("cloud tiles"))?));
            }
            rig.destroy().map(|()| drawn)
        };
        let (tiled, whole) = (draw(true)?, draw(false)?);
        for (view, ((found, _), (expected, _))) in views.iter().zip(tiled.iter().zip(&whole)) {
            let difference = Difference::between(found, expected);
            ensure!(difference.mean < 0.05 && difference.outliers < 0.1, "from {view:?}: {difference}");
        }
        let sparse = &tiled[1].1;
        let clear = sparse.chunks(4).filter(|marks| marks[3] == 0).count();
        ensure!(sparse.len() == 38 * 18 * 4 && (100..600).contains(&clear), "{clear} tiles are clear");
        Ok(())
    });
}

#[test]
fn bad_values_are_refused_by_name_and_the_sky_goes_on() -> Result<()> {
    on(*setups().last().unwrap(), |device| {
        let error = Rig::new(device, [4, 4], SkyDesc::new().noise_edge(100)).err().unwrap();
        ensure!(error.to_string().contains("`noise_edge` is 100"), "{error}");
        let mut rig = Rig::new(device, [8, 8], SkyDesc::new().noise_edge(32))?;
        let (usual, before) = ((rig.air, rig.clouds, rig.frame), rig.picture()?);
        type Spoil = fn(&mut Rig);
        let spoilers: [(&str, Spoil); 7] = [
            ("coverage", |rig| rig.clouds = Some(Clouds { coverage: f32::NAN, ..Clouds::default() })),
            ("view_steps", |rig| rig.clouds = Some(Clouds { view_steps: 500, ..Clouds::default() })),
            ("`top` is 700", |rig| rig.clouds = Some(Clouds { top: 700.0, ..Clouds::default() })),
            ("rayleigh_scattering", |rig| rig.air.rayleigh_scattering = vec3(0.0, f32::INFINITY, 0.0)),
            ("exposure", |rig| rig.frame.exposure = 0.0),
            ("camera", |rig| rig.frame.camera.target = rig.frame.camera.eye),
            ("time", |rig| rig.frame.time = f64::NAN),
        ];
        for (cause, spoil) in spoilers {
            spoil(&mut rig);
            let error = rig.picture().err().map(|error| error.to_string());
            ensure!(error.as_ref().is_some_and(|error| error.contains(cause)), "for {cause}: {error:?}");
            (rig.air, rig.clouds, rig.frame) = usual;
        }
        ensure!(rig.picture()? == before);

        let mut clear = Rig::new(rig.device, [4, 4], SkyDesc::new().without_clouds())?;
        clear.clouds = Some(Clouds::default());
        ensure!(clear.draw_sky().is_err_and(|error| error.to_string().contains("without_clouds")));
        Ok(())
    })
}
