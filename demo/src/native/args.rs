//! The command line.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::path::PathBuf;
use tercet::glam::Vec3;
use tercet::{BackendKind, DeviceDesc, Profile, Setting};
use tercet_demo::{Entry, settings};
use tercet_shaders::Camera;

/// Shows Tercet's scenes in a window, or draws them to files.
///
/// In the window: drag to orbit, drag with the right button to pan, scroll to zoom. N shows the next scene, B takes the
/// next backend, D compares two backends, P folds the panel, R resets the camera, Space pauses and Escape quits.
///
/// Exit status: 0 on success, 1 if the input is at fault or a check fails, 2 for wrong usage.
#[derive(Parser)]
#[command(name = "tercet-demo", version)]
pub struct Args {
    /// gles2, gles3, gl3, wgpu or vulkan [default: TERCET_BACKEND, or the best that works]
    #[arg(long, value_name = "B", conflicts_with = "compare")]
    pub backend: Option<BackendKind>,
    /// The scene, or `list` to print their names [default: oil-slick]
    #[arg(long, value_name = "S", value_parser = scene)]
    pub scene: Option<Choice>,
    /// Draw one frame to this file, without a window
    #[arg(long, value_name = "PNG", group = "mode")]
    pub out: Option<PathBuf>,
    /// Draw the scene, or else every scene, on every backend; print how they compare and write them side by side
    #[arg(long, value_name = "DIR", group = "mode")]
    pub compare: Option<PathBuf>,
    /// Compare only these backends, separated by commas [default: all]
    #[arg(long, value_name = "B", value_delimiter = ',', requires = "compare")]
    pub backends: Vec<BackendKind>,
    /// Compare without the APIs' validation, where Vulkan's layer is not installed
    #[arg(long, requires = "compare")]
    pub no_validation: bool,
    /// Print the scene's parameters, with their values and ranges
    #[arg(long, group = "mode")]
    pub parameters: bool,
    /// The size in pixels [default: 1280x720 for a window, 960x540 for --out, 640x360 for --compare]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    /// The moment to draw. A window starts paused there
    #[arg(long, value_name = "SECONDS", value_parser = settings::seconds, allow_negative_numbers = true)]
    pub time: Option<f64>,
    /// Set a parameter. Separate several numbers with commas
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = settings::parse)]
    pub settings: Vec<Setting>,
    /// Start from one of the scene's presets
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// Where the camera stands, what it looks at, and the degrees from the bottom of the picture to the top
    #[arg(long, value_name = "X,Y,Z,X,Y,Z,FOV", value_parser = view, requires = "mode", allow_hyphen_values = true)]
    pub view: Option<Camera>,
    /// Draw N times as wide and as high, and scale down
    #[arg(long, value_name = "N", default_value_t = 1, requires = "out", value_parser = clap::value_parser!(u32).range(1..=8))]
    pub supersample: u32,
    /// Hold the device to the limits of a profile, such as es2 or videocore4
    #[arg(long, value_name = "P", value_parser = profile)]
    pub profile: Option<Profile>,
    /// Use no optional extension or feature
    #[arg(long)]
    pub no_extensions: bool,
    /// Accept a GPU whose fragment stages have 16-bit floats, such as the Mali-400
    #[arg(long)]
    pub half_precision: bool,
}

#[derive(Clone, Copy)]
pub enum Choice {
    List,
    Scene(&'static Entry),
}

fn scene(name: &str) -> Result<Choice> {
    if name == "list" { Ok(Choice::List) } else { Entry::named(name).map(Choice::Scene) }
}

fn size(text: &str) -> Result<[u32; 2]> {
    let edge = |text: &str| text.trim().parse().ok().filter(|&edge| edge > 0);
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| Some([edge(width)?, edge(height)?]));
    size.context("give a width and a height of at least 1, as in 960x540")
}

fn view(text: &str) -> Result<Camera> {
    let numbers: Vec<f32> = Setting::parse_values(text)?.into_iter().map(|number| number as f32).collect();
    ensure!(numbers.len() == 7, "give seven numbers");
    let eye = Vec3::from_slice(&numbers);
    let target = Vec3::from_slice(&numbers[3..]);
    let degrees = numbers[6];
    ensure!((target - eye).try_normalize().is_some(), "the camera must stand apart from what it looks at");
    ensure!((1.0..=170.0).contains(&degrees), "the angle must be from 1 to 170 degrees");
    Ok(Camera::new(eye, target).fov_y(degrees.to_radians()))
}

fn profile(name: &str) -> Result<Profile> {
    let names: Vec<_> = Profile::ALL.iter().map(|profile| profile.name()).collect();
    let found = Profile::ALL.iter().copied().find(|profile| profile.name() == name);
    found.with_context(|| format!("give one of {}", names.join(", ")))
}

impl Args {
    /// The device, but for its backend.
    pub fn device(&self) -> DeviceDesc {
        let desc = match self.profile {
            Some(profile) => DeviceDesc::new().profile(profile),
            None => DeviceDesc::new(),
        };
        let desc = if self.half_precision { desc.half_precision() } else { desc };
        if self.no_extensions { desc.no_extensions() } else { desc }
    }
}
