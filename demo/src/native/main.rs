//! The `tercet-demo` command.

mod args;
mod headless;

use anyhow::{Context, Result};
use args::{Args, Choice};
use clap::Parser;
use headless::print;
use std::io::{Write, stderr};
use std::process::ExitCode;
use tercet::{Device, HotReload};
use tercet_demo::window::{App, Host, Start};
use tercet_demo::{Entry, SCENES};
use winit::event_loop::EventLoop;

/// Reloads shaders when they are saved.
struct Desktop(Option<HotReload>);

impl Host for Desktop {
    fn reload_shaders(&mut self, device: &mut Device) -> Vec<Result<String, String>> {
        let reloads = self.0.iter_mut().flat_map(|shaders| shaders.poll(device));
        reloads.map(|reload| reload.error.map_or(Ok(reload.material), Err)).collect()
    }

    fn catch_up(&mut self, device: &mut Device) -> Result<()> {
        Ok(self.0.iter().try_for_each(|shaders| shaders.apply(device))?)
    }
}

fn show(args: Args, scene: &'static Entry) -> Result<()> {
    let events = EventLoop::new().context("cannot open a window; `--out PNG` draws without one")?;
    let shaders = HotReload::new();
    if let Err(error) = &shaders {
        _ = writeln!(stderr(), "warning: shaders will not be reloaded: {error}");
    }
    let device = args.device();
    let size = args.size.unwrap_or([1280, 720]);
    let Args { backend, time, preset, settings, .. } = args;
    let mut app = App::new(Start { device, backend, scene, size, time, preset, settings }, Desktop(shaders.ok()));
    events.run_app(&mut app)?;
    app.outcome()
}

/// Gives `false` once it has itself said what failed.
fn run(args: Args) -> Result<bool> {
    let scenes = match args.scene {
        Some(Choice::List) => {
            SCENES.iter().try_for_each(|entry| print(entry.name))?;
            return Ok(true);
        }
        Some(Choice::Scene(entry)) => std::slice::from_ref(entry),
        None => SCENES,
    };
    match (&args.compare, &args.out) {
        (Some(folder), _) => return headless::compare(&args, scenes, folder),
        (_, Some(file)) => headless::draw(&args, &scenes[0], file)?,
        _ if args.parameters => headless::list_parameters(&args, &scenes[0])?,
        _ => show(args, &scenes[0])?,
    }
    Ok(true)
}

fn main() -> ExitCode {
    env_logger::init();
    match run(Args::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            _ = writeln!(stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
