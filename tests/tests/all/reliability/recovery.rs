//! A lost device, a change of backend, and memory that runs out.

use crate::harness::{Setup, for_every_setup, on_every_backend, setups, silent};
use anyhow::{Result, ensure};
use tercet::backend::Fault;
use tercet::*;
use tercet_tests::drawing::*;
use tercet_tests::texels::{Texels, tone};
use tercet_tests::{Picture, Survivor};

fn draws_right(scene: &Survivor, device: &mut Device) -> Result<()> {
    scene.draw(device)?;
    scene.check(device.read_texture(scene.target())?)?;
    silent(device)
}

#[test]
fn every_handle_survives_two_losses() {
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc())?;
        let derivatives = device.caps().has(Feature::Derivatives);
        let scene = Survivor::new(&mut device, derivatives)?;
        for _ in 0..2 {
            draws_right(&scene, &mut device)?;
            let unfinished = device.start_texture_read(scene.target())?;
            ensure!(device.inject(Fault::DeviceLost));
            for result in [scene.draw(&mut device), device.read_texture(scene.target()).map(drop), device.finish()] {
                ensure!(result.as_ref().is_err_and(|error| *error.kind() == ErrorKind::DeviceLost), "{result:?}");
            }
            let recovery = tercet::recover(&mut device, setup.desc())?;
            let read = device.poll_read(unfinished);
            ensure!(
                read.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::StaleHandle { .. })),
                "{read:?}"
            );
            ensure!(device.read_texture(scene.target())?.iter().all(|&byte| byte == 0));
            scene.refill(&mut device, &recovery)?;
        }
        draws_right(&scene, &mut device)
    });
}

#[test]
fn a_retained_texture_comes_back_as_it_was_in_any_order_of_writes_and_mipmaps() {
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc())?;
        let desc = TextureDesc::new("kept", RGBA, 8, 4).layers(2).levels(3).retained();
        let write = |device: &mut Device, to: Region, size, seed| {
            device.write_texture(to.size(size), &Texels::new(size, seed).bytes())
        };
        let mut filled = || device.create_texture_with(desc.clone(), &Texels::new([8, 4, 2], 0).bytes());
        let (stale_levels, own_level, mixed_level) = (filled()?, filled()?, filled()?);
        let patched = device.create_texture(desc)?;
        write(&mut device, stale_levels.level(0).origin([2, 1, 1]), [5, 2, 1], 1)?;
        write(&mut device, own_level.level(1), [4, 2, 2], 2)?;
        write(&mut device, mixed_level.level(1), [1, 1, 1], 3)?;
        write(&mut device, patched.level(1).origin([1, 1, 0]), [2, 1, 2], 4)?;

        let contents = |device: &mut Device| {
            let levels = [stale_levels, own_level, patched].into_iter().flat_map(|it| (0..3).map(move |n| it.level(n)));
            levels.map(|level| device.read_texture(level)).collect::<Result<Vec<_>, _>>()
        };
        let before = contents(&mut device)?;
        let recovery = tercet::recover(&mut device, setup.desc())?;
        ensure!(recovery.textures == [mixed_level], "{recovery:?}");
        ensure!(contents(&mut device)? == before);
        silent(&mut device)
    });
}

#[test]
fn a_running_scene_moves_through_every_backend() -> Result<()> {
    let mut device = tercet::open(setups().last().unwrap().desc())?;
    let scene = Survivor::new(&mut device, false)?;
    for_every_setup(|setup| {
        // With a frame in flight.
        scene.draw(&mut device)?;
        let recovery = tercet::recover(&mut device, setup.desc())?;
        ensure!(device.caps().backend() == setup.backend);
        scene.refill(&mut device, &recovery)?;
        draws_right(&scene, &mut device)
    });
    Ok(())
}

#[test]
fn a_move_that_the_new_backend_refuses_changes_nothing() -> Result<()> {
    let mut device = tercet::open(Setup::full(BackendKind::Gles2).desc())?;
    let scene = Survivor::new(&mut device, true)?;
    let error = tercet::recover(&mut device, Setup::bare(BackendKind::Gles2).desc()).unwrap_err().to_string();
    ensure!(error.contains(Feature::Derivatives.description()), error);
    draws_right(&scene, &mut device)
}

/// Makes the call with memory about to run out. If it needed any it must say so, and work when made again.
fn short_of_memory<T>(device: &mut Device, mut call: impl FnMut(&mut Device) -> Result<T, Error>) -> Result<(T, bool)> {
    let ran_out = |error: &Error| matches!(error.kind(), ErrorKind::OutOfMemory { .. });
    ensure!(device.inject(Fault::OutOfMemory));
    match call(device) {
        Err(error) if ran_out(&error) => Ok((call(device)?, true)),
        result => {
            let next = device.create_buffer(BufferDesc::new("next", 4).vertices());
            ensure!(next.as_ref().is_err_and(ran_out), "the call swallowed the failure");
            Ok((result?, false))
        }
    }
}

#[test]
fn running_out_of_memory_fails_one_call() {
    on_every_backend(|device| {
        let (size, texels) = ([200, 150], Texels::new([200, 150, 1], 0));
        let desc = TextureDesc::new("large", RGBA, size[0], size[1]).target();
        let (target, texture_failed) = short_of_memory(device, |device| device.create_texture(desc.clone()))?;
        let corner = [vertex(centre(0, 0), tone(0))];
        let (_, buffer_failed) = short_of_memory(device, |device| device.create_vertices("corner", &corner))?;
        ensure!(texture_failed && buffer_failed);

        let filler = short_of_memory(device, |device| device.create_pipeline(quads("fill").target(RGBA)))?.0;
        short_of_memory(device, |device| device.write_texture(target, &texels.bytes()))?;
        short_of_memory(device, |device| {
            let mut pass = device.pass(over_ground(target).keep())?;
            pass.set_pipeline(filler);
            // Enough that uniforms need more room.
            (0..30_000).for_each(|_| pass.set_uniform_bytes(FIRST_UNIFORM, &[0; 256]));
            Quad::new(WHOLE, tone(1)).draw(&mut pass);
            device.submit([pass])
        })?;
        let picture = Picture::new(size[0], short_of_memory(device, |device| device.read_texture(target))?.0);
        picture.expect(|x, y| if inside(WHOLE, x, y) { tone(1) } else { texels.at(x, y) })
    });
}
