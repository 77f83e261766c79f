//! The `tercet` command.

mod compile;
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
    /// Compile shaders to GLSL, SPIR-V and WGSL, with their reflection
    Compile(compile::Args),
    /// Print where each material's parameters live, and its use of each budget
    Slots(slots::Args),
}

fn main() -> ExitCode {
    env_logger::init();
    // A command gives `false` once it has itself said what failed.
    let outcome = match Command::parse() {
        Command::Compile(args) => compile::run(&args),
        Command::Slots(args) => slots::run(&args),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
