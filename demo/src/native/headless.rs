//! What the demo does without a window.

use crate::args::Args;
use anyhow::{Context, Result};
use std::io::{ErrorKind, Write, stdout};
use std::path::Path;
use tercet::{BACKENDS, BackendKind, Device};
use tercet_demo::{Entry, Studio, settings};
use tercet_parity::Picture;

const SIZE: [u32; 2] = [960, 540];
const COMPARED_SIZE: [u32; 2] = [640, 360];

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(line: &str) -> Result<()> {
    match writeln!(stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn open(args: &Args) -> Result<Device> {
    let desc = match args.backend {
        Some(backend) => args.device().backend(backend),
        None => args.device(),
    };
    Ok(tercet::open(desc)?)
}

fn prepare(args: &Args, device: &mut Device, entry: &Entry) -> Result<Studio> {
    let mut studio = Studio::new(device)?;
    settings::start(studio.scene(device, entry)?, args.preset.as_deref(), &args.settings)?;
    Ok(studio)
}

fn picture(args: &Args, device: &mut Device, studio: &mut Studio, entry: &Entry) -> Result<Picture> {
    let usual = if args.compare.is_some() { COMPARED_SIZE } else { SIZE };
    let size = args.size.unwrap_or(usual).map(|edge| edge.saturating_mul(args.supersample));
    let own = studio.scene(device, entry)?.camera();
    let camera = args.view.map_or(own, |view| view.clip(own.near, own.far));
    let texture = studio.draw(device, entry, camera, args.time.unwrap_or(0.0), size)?;
    Ok(scaled_down(Picture::read(device, texture)?, args.supersample))
}

fn scaled_down(picture: Picture, factor: u32) -> Picture {
    if factor == 1 {
        return picture;
    }
    let count = factor * factor;
    Picture::from_fn(picture.width() / factor, picture.height() / factor, |x, y| {
        let block = || (0..count).map(|at| picture.pixel(x * factor + at % factor, y * factor + at / factor));
        [0, 1, 2, 3]
            .map(|channel| ((block().map(|pixel| u32::from(pixel[channel])).sum::<u32>() + count / 2) / count) as u8)
    })
}

pub fn draw(args: &Args, entry: &Entry, file: &Path) -> Result<()> {
    let mut device = open(args)?;
    let mut studio = prepare(args, &mut device, entry)?;
    picture(args, &mut device, &mut studio, entry)?.save(file)?;
    let adapter = &device.caps().adapter;
    print(&format!("{} on {} ({}): {}", entry.name, adapter.backend, adapter.name, file.display()))?;
    for (name, value) in studio.scene(&mut device, entry)?.counters(&mut device) {
        print(&format!("{name}: {value}"))?;
    }
    Ok(())
}

/// Writes `SCENE.png`, with the backends from left to right, and a case for `tercet parity --scenes`.
pub fn compare(args: &Args, entries: &[Entry], folder: &Path) -> Result<bool> {
    let is_chosen = |backend: &BackendKind| args.backends.is_empty() || args.backends.contains(backend);
    let backends: Vec<_> = BackendKind::ALL.iter().copied().filter(is_chosen).collect();
    let mut passed = true;
    for entry in entries {
        let device = args.device().validation(!args.no_validation);
        let scene = entry.comparison().backends(backends.clone()).device(device);
        let mut settings_fit = Ok(());
        let case = scene.command(command(args, entry)).draw(|device| {
            let mut studio = Studio::new(device).map_err(cause)?;
            let scene = studio.scene(device, entry).map_err(cause)?;
            settings_fit = settings::start(scene, args.preset.as_deref(), &args.settings);
            settings_fit.as_ref().map_err(ToString::to_string)?;
            picture(args, device, &mut studio, entry).map_err(cause)
        });
        settings_fit.with_context(|| format!("in `{}`", entry.name))?;
        print(&case.to_string())?;
        case.save(folder)?;
        passed &= case.passed();

        let mut drawn: Vec<_> =
            BACKENDS.iter().filter_map(|&backend| Some((backend, case.picture(backend)?))).collect();
        drawn.sort_by_key(|&(backend, _)| backend);
        if !drawn.is_empty() {
            let file = folder.join(entry.name).with_extension("png");
            Picture::side_by_side(drawn.iter().map(|&(_, picture)| picture)).save(&file)?;
            let names: Vec<_> = drawn.iter().map(|(backend, _)| backend.name()).collect();
            print(&format!("{}: {}\n", file.display(), names.join(", ")))?;
        }
    }
    Ok(passed)
}

/// The command line of this run, for one scene.
fn command(args: &Args, entry: &Entry) -> String {
    let mut words = vec!["tercet-demo".to_owned()];
    if args.scene.is_none() {
        words.push(format!("--scene {}", entry.name));
    }
    for word in std::env::args_os().skip(1) {
        let is_plain =
            |word: &str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_=.,/".contains(letter));
        let word = word.to_string_lossy();
        words.push(if is_plain(&word) { word.into() } else { shlex::try_quote(&word).unwrap_or_default().into() });
    }
    words.join(" ")
}

/// Keeps a device's own error, by which the comparison tells a refusal from a crash.
fn cause(error: anyhow::Error) -> Box<dyn std::error::Error> {
    error.downcast::<tercet::Error>().map_or_else(|other| format!("{other:#}").into(), Into::into)
}

pub fn list_parameters(args: &Args, entry: &Entry) -> Result<()> {
    let mut device = open(args)?;
    let mut studio = prepare(args, &mut device, entry)?;
    for (_, set) in studio.scene(&mut device, entry)?.parameters() {
        for field in set.fields() {
            let values: Vec<_> = set.get(&field.name)?.iter().map(|&value| (value as f32).to_string()).collect();
            let setting = format!("{}={}", field.short_name(), values.join(","));
            let range = field.range.map(|(low, high)| format!("{} to {}", low as f32, high as f32));
            print(&format!("{setting:36} {:14} {}", range.unwrap_or_default(), field.docs.replace('\n', " ")))?;
        }
    }
    Ok(())
}
