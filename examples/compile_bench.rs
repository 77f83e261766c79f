//! The time to compile a folder of WGSL to every target on one thread, against naga alone.
//!
//! `scripts/compile-speed` runs it on real shaders. naga writes SPIR-V, GLSL ES 300 and GLSL 330 for each entry point,
//! and where it refuses one its time ends there.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use naga::back::{glsl, pipeline_constants::process_overrides, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;
use tercet_shader_compiler::{Compiler, Input, Setting, Target};

/// Times Tercet and naga on each file in turn, and sums the best time of each.
#[derive(Parser)]
struct Options {
    /// A folder of plain WGSL files.
    folder: PathBuf,
    /// How often each file is compiled.
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

struct Source {
    path: PathBuf,
    text: String,
    /// Each override that has no default is set to 1.
    compiler: Compiler,
    overrides: naga::back::PipelineConstants,
}

impl Source {
    fn read(path: PathBuf) -> Result<Self> {
        let text = std::fs::read_to_string(&path)?;
        let module = naga::front::wgsl::parse_str(&text)?;
        let (mut settings, mut overrides) = (Vec::new(), naga::back::PipelineConstants::default());
        for (_, unset) in module.overrides.iter().filter(|(_, found)| found.init.is_none()) {
            let name = unset.name.clone().unwrap_or_default();
            overrides.insert(unset.id.map_or_else(|| name.clone(), |id| id.to_string()), 1.0);
            settings.push(Setting::new(name, [1.0]));
        }
        Ok(Self { path, text, compiler: Compiler::new().settings(settings), overrides })
    }

    /// Gives the number of stages written, over all targets.
    fn with_tercet(&self) -> Result<usize> {
        let compiled = self.compiler.compile_str(&self.path, &self.text);
        compiled.errors().next().map_or(Ok(()), |error| Err(error.clone()))?;
        let mut written = 0;
        for shader in compiled.material.iter().flat_map(|material| material.shaders()) {
            for entry in &shader.variant().entry_points {
                written += usize::from(shader.spirv(entry).is_ok());
                written += Target::ALL.iter().filter(|&&target| shader.glsl(entry, target).is_ok()).count();
            }
        }
        Ok(written)
    }

    fn with_naga(&self) -> Result<usize> {
        let module = naga::front::wgsl::parse_str(&self.text)?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let (module, info) = process_overrides(&module, &info, None, &self.overrides)?;
        let mut written = 0;
        for entry in &module.entry_points {
            let stage = spv::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone() };
            let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
            written += usize::from(black_box(spv::write_vec(&module, &info, &options, Some(&stage))).is_ok());

            let stage =
                glsl::PipelineOptions { shader_stage: entry.stage, entry_point: stage.entry_point, multiview: None };
            for version in [glsl::Version::new_gles(300), glsl::Version::Desktop(330)] {
                let (options, mut text) = (glsl::Options { version, ..Default::default() }, String::new());
                let writer = glsl::Writer::new(&mut text, &module, &info, &options, &stage, Default::default());
                written += usize::from(writer.and_then(|mut writer| writer.write()).is_ok());
                black_box(text);
            }
        }
        Ok(written)
    }
}

/// Of the whole process, so that other programs do not count and the compiler's own thread does.
#[cfg(unix)]
fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The wall clock has to do.
#[cfg(not(unix))]
fn cpu_time() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn main() -> Result<()> {
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "1") };
    let options = Options::parse();
    let read = |input: Input| Source::read(input.path.clone()).with_context(|| input.path.display().to_string());
    let sources = Input::find(&options.folder)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    ensure!(!sources.is_empty(), "`{}` has no shaders", options.folder.display());

    let contenders = [Source::with_tercet, Source::with_naga];
    let mut best = vec![[(Duration::MAX, 0); 2]; sources.len()];
    for _ in 0..options.rounds {
        for (source, best) in sources.iter().zip(&mut best) {
            for (compile, best) in contenders.iter().zip(best) {
                let start = cpu_time();
                let written = compile(source).with_context(|| source.path.display().to_string())?;
                *best = (best.0.min(cpu_time() - start), written);
            }
        }
    }

    println!("{} files, in process, on one thread", sources.len());
    let [tercet, naga] = [("Tercet", 0), ("naga", 1)].map(|(name, column)| {
        let time: Duration = best.iter().map(|row| row[column].0).sum();
        let written: usize = best.iter().map(|row| row[column].1).sum();
        println!("{name:20}{:8.1} ms of CPU, {written} stages written", 1e3 * time.as_secs_f64());
        time
    });
    println!("Tercet takes {:.2} times as long", tercet.div_duration_f64(naga));
    Ok(())
}
