//! Lost devices, lost surfaces, and memory that runs out, as the driver itself reports them.

use super::{BOTH, acting, run_acting};
use crate::harness::{for_every_setup, is_apart, silent, this_test};
use crate::windows::{SIZE, Screen, Shown};
use anyhow::{Context, Result, ensure};
use std::sync::atomic::Ordering::SeqCst;
use tercet::*;
use tercet_tests::Picture;
use tercet_tests::drawing::RGBA;
use tercet_tests::texels::Texels;
use tercet_vulkan_stand_in::Act;

fn failed<T: std::fmt::Debug>(result: Result<T, Error>, expected: fn(&ErrorKind) -> bool) -> Result<()> {
    ensure!(result.as_ref().is_err_and(|error| expected(error.kind())), "{result:?}");
    Ok(())
}

#[test]
fn a_loss_that_a_wait_meets_first_is_an_error_and_no_panic() -> Result<()> {
    acting(&[], BOTH, |setup, controls| {
        // As under `panic = "abort"`, no panic can be caught.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::abort();
        }));
        let screen = Screen::start(24)?;
        type Wait = fn(&mut Device, &Shown, Texture) -> Result<(), Error>;
        let waits: [Wait; 3] = [
            |device, _, _| device.finish(),
            |device, _, texture| device.read_texture(texture).map(drop),
            |device, shown, _| {
                device.resize_window(shown.window, 20, 20)?;
                (0..1000).try_for_each(|_| shown.draw(device, 0))?;
                device.finish()
            },
        ];
        for wait in waits {
            // The layer cannot follow a device that fails and goes on working.
            let (mut device, shown) = Shown::on(screen.window(SIZE)?, setup.desc().validation(false))?;
            shown.draw(&mut device, 10)?;
            let texture = device.create_texture_with(TextureDesc::new("read", RGBA, 1, 1), &[7; 4])?;
            ensure!(controls.devices.load(SeqCst) == 1 && controls.swapchains.load(SeqCst) == 1);
            controls.lose_device_in_wait.store(true, SeqCst);
            failed(wait(&mut device, &shown, texture), |kind| *kind == ErrorKind::DeviceLost)?;
            failed(shown.draw(&mut device, 0), |kind| *kind == ErrorKind::DeviceLost)?;
        }
        Ok(())
    })
}

#[test]
fn a_write_that_runs_out_of_memory_fails_alone() -> Result<()> {
    acting(&[], BOTH, |setup, controls| {
        let mut device = tercet::open(setup.desc())?;
        let (texels, words) = (Texels::new([301, 300, 1], 0), vec![0x0102_0304u32; 1 << 19]);
        let texture = device.create_texture(TextureDesc::new("written", RGBA, 301, 300))?;
        let buffer = device.create_buffer(BufferDesc::new("written", 1 << 21).storage())?;
        let small = device.create_buffer_with(BufferDesc::new("written before", 4).storage(), &[9u32])?;
        let target = device.create_texture(TextureDesc::new("target", RGBA, 1, 1).target())?;
        let mut pass = device.pass(PassDesc::new("many uniforms").color(target))?;
        (0..4000).for_each(|_| pass.set_uniform_bytes(Place::Binding { group: 0, binding: 0 }, &[0; 256]));

        controls.out_of_memory.store(true, SeqCst);
        let ran_out = |kind: &ErrorKind| matches!(kind, ErrorKind::OutOfMemory { .. });
        let results =
            [device.write(buffer, &words), device.write_texture(texture, &texels.bytes()), device.submit([pass])];
        controls.out_of_memory.store(false, SeqCst);
        results.into_iter().try_for_each(|result| failed(result, ran_out))?;

        device.write(buffer, &words)?;
        device.write_texture(texture, &texels.bytes())?;
        ensure!(device.read_buffer(small)? == 9u32.to_le_bytes());
        ensure!(device.read_buffer(buffer)? == bytemuck::cast_slice::<_, u8>(&words));
        Picture::new(301, device.read_texture(texture)?).expect(|x, y| texels.at(x, y))?;
        silent(&mut device)
    })
}

#[test]
fn a_surface_that_is_lost_while_it_is_configured_is_made_again_or_reported() -> Result<()> {
    acting(&[], BOTH, |setup, controls| {
        let (mut device, shown) = Shown::open(&Screen::start(24)?, setup)?;
        for (losses, blue) in [(&controls.lost_swapchains, 20), (&controls.lost_queries, 60)] {
            losses.store(1, SeqCst);
            shown.resize(&mut device, [40, 30])?;
            shown.shows(&mut device, [40, 30], blue).context("after one loss")?;
            ensure!(losses.load(SeqCst) == 0, "the loss was not met");

            losses.store(u32::MAX, SeqCst);
            shown.resize(&mut device, SIZE)?;
            let drawn = shown.draw(&mut device, 0);
            losses.store(0, SeqCst);
            failed(drawn, |kind| *kind == ErrorKind::SurfaceLost)?;
            shown.shows(&mut device, SIZE, blue + 20).context("after a lasting loss")?;
        }
        silent(&mut device)
    })
}

/// Android gives a window one surface, and Direct3D 12 opens no device while a removed one exists.
#[test]
fn recovery_never_has_two_surfaces_or_a_lost_device_beside_the_new_one() -> Result<()> {
    acting(&[], BOTH, |setup, controls| {
        let (mut device, shown) = Shown::on(Screen::start(24)?.window(SIZE)?, setup.desc())?;
        controls.most_devices.store(0, SeqCst);
        ensure!(device.inject(tercet::backend::Fault::DeviceLost));
        failed(shown.draw(&mut device, 0), |kind| *kind == ErrorKind::DeviceLost)?;
        tercet::recover(&mut device, setup.desc())?;
        ensure!(controls.most_devices.load(SeqCst) == 1);

        tercet::recover(&mut device, setup.desc()).context("from a device that works")?;
        ensure!(controls.most_surfaces.load(SeqCst) == 1);
        shown.shows(&mut device, SIZE, 50)
    })
}

#[test]
fn a_write_that_is_not_yet_sent_keeps_no_other_texture_alive() -> Result<()> {
    acting(&[], &[BackendKind::Wgpu], |setup, controls| {
        let mut device = tercet::open(setup.desc())?;
        let written = device.create_buffer_with(BufferDesc::new("written", 4).storage(), &[9u32])?;
        let before = controls.images.load(SeqCst);
        for _ in 0..20 {
            let texture = device.create_texture(TextureDesc::new("passing", RGBA, 64, 64).target())?;
            device.destroy(texture)?;
        }
        ensure!(controls.images.load(SeqCst) == before);
        ensure!(device.read_buffer(written)? == 9u32.to_le_bytes());
        silent(&mut device)
    })
}

#[test]
fn a_window_that_cannot_be_served_fails_before_any_frame() -> Result<()> {
    acting(&[Act::NoFormats], &[BackendKind::Vulkan], |setup, _| {
        let window = WindowDesc::new(Screen::start(24)?.window(SIZE)?, SIZE[0], SIZE[1]);
        let error = tercet::open(setup.desc().window(window.clone())).err().context("it opened")?.to_string();
        ensure!(error.contains("no colour format"), error);
        failed(tercet::open(setup.desc())?.create_window(window), ErrorKind::is_refusal)
    })
}

#[test]
fn validation_is_refused_without_its_layer() -> Result<()> {
    if !is_apart() {
        let no_layers = tempfile::tempdir()?;
        let variables = [("VK_LAYER_PATH", &*no_layers.path().to_string_lossy())];
        return run_acting(&[], BOTH, &[&this_test(), "--exact"], &variables);
    }
    for_every_setup(|setup| {
        let error = tercet::open(setup.desc()).err().context("it opened")?.to_string();
        ensure!(error.contains("VK_LAYER_KHRONOS_validation"), error);
        Ok(tercet::open(setup.desc().validation(false)).map(drop)?)
    });
    Ok(())
}
