//! Pipelines that compile while frames go on, and the cache that keeps them between runs.

use crate::harness::{compile, for_every_setup, on_every_backend, silent};
use anyhow::{Result, ensure};
use std::time::{Duration, Instant};
use tercet::{BackendKind, Device, Format, PassDesc, Pipeline, PipelineDesc, TextureDesc};

fn filling(red: u8) -> PipelineDesc {
    let wgsl = format!(
        "@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
            return vec4f(f32(i / 2u) * 4.0 - 1.0, f32(i % 2u) * 4.0 - 1.0, 0.5, 1.0);
        }}
        @fragment fn fill() -> @location(0) vec4f {{ return vec4f({red}.0 / 255.0, 0.2, 0.4, 1.0); }}"
    );
    PipelineDesc::new(compile("fill", &wgsl)).target(Format::Rgba8Unorm)
}

fn expect_red(device: &mut Device, pipeline: Pipeline, red: u8) -> Result<()> {
    let target = device.create_texture(TextureDesc::new("target", Format::Rgba8Unorm, 1, 1).target())?;
    let mut pass = device.pass(PassDesc::new("fill").color(target))?;
    pass.set_pipeline(pipeline);
    pass.draw(0..3);
    device.submit([pass])?;
    assert_eq!(device.read_texture(target)?, [red, 51, 102, 255]);
    Ok(())
}

#[test]
fn a_started_pipeline_can_be_polled_drawn_with_or_destroyed_at_once() {
    let descs = [10, 20, 30].map(filling);
    on_every_backend(|device| {
        let [polled, destroyed, drawn] = descs.clone().map(|desc| device.start_pipeline(desc).unwrap());
        expect_red(device, drawn, 30)?;
        ensure!(device.poll_pipeline(drawn)?);
        device.destroy(destroyed)?;
        ensure!(device.poll_pipeline(destroyed).is_err());

        let deadline = Instant::now() + Duration::from_secs(60);
        while !device.poll_pipeline(polled)? {
            ensure!(Instant::now() < deadline, "it never became ready");
            std::thread::sleep(Duration::from_millis(1));
        }
        expect_red(device, polled, 10)
    });
}

#[test]
fn a_device_can_be_moved_or_dropped_while_pipelines_compile() {
    let descs = [10, 20, 30, 40].map(filling);
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc())?;
        let started = descs.clone().map(|desc| device.start_pipeline(desc).unwrap());
        tercet::recover(&mut device, setup.desc())?;
        expect_red(&mut device, started[3], 40)?;
        silent(&mut device)?;
        descs.iter().try_for_each(|desc| device.start_pipeline(desc.clone()).map(drop))?;
        Ok(())
    });
}

#[test]
fn a_cache_that_is_whole_damaged_or_cut_short_gives_the_same_picture() {
    let desc = filling(77);
    let changes: [fn(&mut Vec<u8>); 4] =
        [|_| {}, |file| file.iter_mut().skip(40).for_each(|byte| *byte ^= 0x55), |file| file.truncate(20), Vec::clear];
    for_every_setup(|setup| {
        let folder = tempfile::tempdir()?;
        for change in [changes[0]].into_iter().chain(changes) {
            let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
            for path in entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file()) {
                let mut file = std::fs::read(&path)?;
                change(&mut file);
                std::fs::write(path, file)?;
            }
            let mut device = tercet::open(setup.desc().cache(folder.path()))?;
            let pipeline = device.create_pipeline(desc.clone())?;
            expect_red(&mut device, pipeline, 77)?;
            silent(&mut device)?;
        }
        // A GL driver need not offer binaries, and wgpu keeps none.
        ensure!(setup.backend != BackendKind::Vulkan || folder.path().read_dir()?.count() == 1, "nothing was cached");
        Ok(())
    });
}
