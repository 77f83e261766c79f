//! What `render` and `parity` have in common, and the worker processes that draw for them.

use crate::sources::{flag, one_of};
use anyhow::{Context, Result};
use std::process::Command;
use std::time::Duration;
use tercet::{BackendKind, DeviceDesc, Profile};
use tercet_parity::shaders::{Pairing, Settings, Worker};

#[derive(clap::Args)]
pub struct Drawing {
    /// Draw a triangle list of this many vertices
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=1 << 20))]
    vertices: Option<u32>,
    /// Use only this vertex entry point
    #[arg(long, value_name = "E")]
    pub vertex: Option<String>,
    /// Use only this fragment entry point
    #[arg(long, value_name = "E")]
    pub fragment: Option<String>,
    /// Invent other inputs [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long one draw may take, with its compilation by the driver [default: 30, and 2 per kB of code]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(clap::Args)]
struct DeviceOptions {
    /// Use the adapter whose name contains this
    #[arg(long, value_name = "TEXT")]
    adapter: Option<String>,
    /// Use no GL extension, and only WebGPU's default features
    #[arg(long)]
    no_extensions: bool,
    /// Turn on each API's validation, and fail on any message
    #[arg(long)]
    validation: bool,
    /// Have gles2 draw as a Mali-400 does, with 16-bit floats in fragment stages, and accept such a GPU
    #[arg(long)]
    half_precision: bool,
}

#[derive(clap::Args)]
pub struct WorkerArgs {
    #[arg(value_parser = one_of(BackendKind::ALL, BackendKind::name))]
    backend: BackendKind,
    #[arg(long, value_parser = one_of(Profile::ALL, Profile::name))]
    profile: Option<Profile>,
    #[command(flatten)]
    device: DeviceOptions,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("it must be from 0.001 to 86400 seconds")
}

pub fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let edge = |text: &str| text.trim().parse().ok().filter(|&edge| edge > 0);
    let edges = text.split_once(['x', 'X']).and_then(|(width, height)| Some([edge(width)?, edge(height)?]));
    edges.ok_or("it must be a width and a height above 0, such as 640x480")
}

impl DeviceOptions {
    fn flags(&self) -> impl Iterator<Item = String> {
        let switches = [
            (self.no_extensions, "--no-extensions"),
            (self.validation, "--validation"),
            (self.half_precision, "--half-precision"),
        ];
        flag("adapter", self.adapter.as_ref())
            .into_iter()
            .chain(switches.into_iter().filter(|(on, _)| *on).map(|(_, name)| name.into()))
    }
}

impl Drawing {
    pub fn apply(&self, settings: &mut Settings) {
        settings.vertices = self.vertices.or(settings.vertices);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.time_limit = self.timeout.or(settings.time_limit);
    }

    /// Says so if `--half-precision` changes nothing on any of `backends`.
    pub fn note_unused_options(&self, backends: &[BackendKind]) {
        if self.device.half_precision && !backends.contains(&BackendKind::Gles2) {
            tell!("note: only gles2 draws at half precision, so this is drawn at full precision");
        }
    }

    pub fn pairing(&self) -> Pairing<'_> {
        Pairing { vertex: self.vertex.as_deref(), fragment: self.fragment.as_deref(), compute: None }
    }

    pub fn worker(&self, backend: BackendKind, profile: Option<Profile>) -> Result<Worker> {
        worker(backend, flag("profile", profile).into_iter().chain(self.device.flags()))
    }

    /// Draws the author's own source: on the same adapter, with none of the restrictions.
    pub fn referee(&self) -> Result<Worker> {
        worker(BackendKind::Wgpu, flag("adapter", self.device.adapter.as_ref()))
    }

    /// The flags that repeat these options, but for the choice of files and entry points.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let timeout = self.timeout.map(|limit| limit.as_secs_f64());
        let own = [flag("vertices", self.vertices), flag("seed", self.seed), flag("timeout", timeout)];
        own.into_iter().flatten().chain(self.device.flags())
    }
}

fn worker(backend: BackendKind, flags: impl IntoIterator<Item = String>) -> Result<Worker> {
    let mut command = Command::new(std::env::current_exe().context("cannot find this program, to start its workers")?);
    command.args(["worker", backend.name()]).args(flags);
    Ok(Worker::new(command))
}

pub fn work(WorkerArgs { backend, profile, device }: &WorkerArgs) -> Result<bool> {
    let mut desc = DeviceDesc::new().validation(device.validation);
    desc = device.adapter.iter().fold(desc, DeviceDesc::adapter);
    desc = profile.iter().copied().fold(desc, DeviceDesc::profile);
    if device.half_precision {
        desc = desc.simulate_half_precision();
    }
    tercet_parity::shaders::serve(&if device.no_extensions { desc.no_extensions() } else { desc }, *backend)?;
    Ok(true)
}
