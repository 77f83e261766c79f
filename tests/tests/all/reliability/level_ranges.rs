//! Every level keeps its texels, in whatever order it and its neighbours are written, sampled alone and read back.
//!
//! GL keeps a range of levels in the texture itself, and a driver may lose track of those outside it.

use crate::harness::on_every_backend;
use anyhow::{Result, ensure};
use fastrand::Rng;
use tercet::*;
use tercet_tests::drawing::*;

const LEVELS: u32 = 3;

#[derive(Clone, Copy, Debug)]
enum Step {
    Write(u32),
    Clear(u32),
    /// Through a view of the levels from the first number to below the second.
    Sample(u32, u32),
    Read(u32),
}

fn random_step(rng: &mut Rng) -> Step {
    let level = rng.u32(..LEVELS);
    match rng.u32(..8) {
        0..2 => Step::Write(level),
        2 => Step::Clear(level),
        3..6 => Step::Sample(level, rng.u32(level + 1..=LEVELS)),
        _ => Step::Read(level),
    }
}

/// Takes a new texture through the steps. Each level is all of one byte.
fn play(device: &mut Device, reader: Pipeline, sampler: Sampler, steps: &[Step]) -> Result<()> {
    let desc = TextureDesc::new("levels", RGBA, 7, 5).levels(LEVELS);
    // A target is zeroed in another way.
    let is_target = steps.iter().any(|step| matches!(step, Step::Clear(_)));
    let texture = device.create_texture(if is_target { desc.clone().target() } else { desc.clone() })?;
    let pixel = device.create_texture(TextureDesc::new("pixel", RGBA, 1, 1).target())?;
    let mut held = [0; LEVELS as usize];
    for (&step, byte) in steps.iter().zip(1u8..) {
        let (level, found) = match step {
            Step::Write(level) => {
                let size = RGBA.byte_size(desc.level_size(level)) as usize;
                device.write_texture(texture.level(level), &vec![byte; size])?;
                held[level as usize] = byte;
                continue;
            }
            Step::Clear(level) => {
                let grey = color(glam::Vec4::splat(f32::from(byte) / 255.0));
                let pass = device.pass(PassDesc::new("clear").color(texture.slice(level, 0)).clear(grey))?;
                device.submit([pass])?;
                held[level as usize] = byte;
                continue;
            }
            Step::Sample(first, end) => {
                let group = device.create_group(read_group("sample_level", texture.levels(first..end), &[sampler]))?;
                let mut pass = device.pass(PassDesc::new("sample").color(pixel))?;
                Sweep::unit([1, 1]).draw(&mut pass, reader, group);
                device.submit([pass])?;
                device.destroy(group)?;
                (first, device.read_texture(pixel)?)
            }
            Step::Read(level) => (level, device.read_texture(texture.level(level))?),
        };
        let expected = held[level as usize];
        ensure!(found.iter().all(|&found| found == expected), "{found:?} at the end of {:?}", &steps[..byte.into()]);
    }
    device.destroy(pixel)?;
    Ok(device.destroy(texture)?)
}

#[test]
fn levels_keep_their_texels_in_any_order_of_use() {
    on_every_backend(|device| {
        let reader = device.create_pipeline(reads("sample_level").target(RGBA))?;
        let sampler = device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest))?;
        // NVIDIA's GL loses the upload if the read attaches level 1 while level 0 is out of range.
        play(
            device,
            reader,
            sampler,
            &[Step::Write(0), Step::Sample(1, LEVELS), Step::Read(1), Step::Sample(0, LEVELS)],
        )?;
        let mut rng = Rng::with_seed(0);
        for _ in 0..super::setting("TERCET_LEVEL_SEQUENCES", 30) {
            play(device, reader, sampler, &[(); 10].map(|()| random_step(&mut rng)))?;
        }
        Ok(())
    });
}
