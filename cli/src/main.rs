//! The `tercet` command.

/// Prints a line to standard error. Unlike `eprintln!` it goes on when the reader has left, as `head` does.
macro_rules! tell {
    ($($text:tt)*) => {
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($text)*)))
    };
}

mod compile;
mod drawing;
mod folder_lock;
mod info;
mod output;
mod parity;
mod protected;
mod render;
mod slots;
mod sources;

use clap::Parser;
use std::process::ExitCode;

/// One WGSL source per material, the same picture on OpenGL ES 2, GL 3, wgpu and Vulkan.
///
/// Exit status: 0 on success, 1 if the input is at fault or a check fails, 2 for wrong usage.
#[derive(Parser)]
#[command(name = "tercet", version)]
enum Command {
    /// Print which backends work here, and what each can do
    Info(info::Args),
    /// Compile shaders to GLSL, SPIR-V and WGSL, with their reflection
    Compile(compile::Args),
    /// Draw a shader to a PNG file, inventing the inputs that are not set
    Render(render::Args),
    /// Draw shaders on every backend, compare the pictures, and find parameters that do nothing
    Parity(parity::Args),
    /// Print where each material's parameters live, and its use of each budget
    Slots(slots::Args),
    #[command(hide = true)]
    Worker(drawing::WorkerArgs),
}

fn main() -> ExitCode {
    env_logger::init();
    // A command gives `false` once it has itself said what failed.
    let outcome = match Command::parse() {
        Command::Compile(args) => compile::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Parity(args) => parity::run(&args),
        Command::Slots(args) => slots::run(&args),
        Command::Worker(args) => drawing::work(&args),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            tell!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
