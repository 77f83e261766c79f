//! WGSL means the same on every backend: shaders that check themselves, and random ones checked against the CPU.

mod constants;
mod discards;
mod float_bits;
mod input_ranges;
mod integers;
mod mip_levels;
mod out_of_range;
mod position;
mod probes;
mod random;
mod sample_shading;
mod spirv;
mod styles;
mod uniform_branches;
mod webgl;

use crate::harness::{Setup, on, setups};
use anyhow::Result;
use std::fmt;
use std::path::{Path, PathBuf};
use tercet::{BackendKind, Device, Format, Pass, PassDesc, PipelineDesc, Place, Shader, TextureDesc};
use tercet_shader_compiler::{Compiler, Target};

/// A backend, and how the shader is written for it.
#[derive(Clone, Copy, PartialEq)]
struct Way {
    setup: Setup,
    /// As a GPU without integer hardware would run it.
    ints_as_floats: bool,
}

impl Way {
    /// Each backend under test, and ES 2 a second time without integers. Extensions change no arithmetic.
    fn all() -> Vec<Self> {
        let ways =
            setups().into_iter().flat_map(|setup| [false, true].map(|ints_as_floats| Self { setup, ints_as_floats }));
        ways.filter(|way| !way.setup.bare && (!way.ints_as_floats || way.setup.backend == BackendKind::Gles2)).collect()
    }

    /// Runs `test` on the shared device of each way, side by side, and panics with all that they report.
    #[track_caller]
    fn check_all(test: impl Fn(Self, &mut Device) -> Result<Vec<String>> + Sync) {
        let run = |way: Self| {
            let faults = on(way.setup, |device| test(way, device)).unwrap_or_else(|error| vec![format!("{error:#}")]);
            faults.into_iter().map(move |fault| format!("{way}: {fault}"))
        };
        let faults: Vec<String> = std::thread::scope(|scope| {
            let threads: Vec<_> = Self::all().into_iter().map(|way| scope.spawn(move || run(way))).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.setup, if self.ints_as_floats { " with ints as floats" } else { "" })
    }
}

/// One source, compiled for every [`Way`].
struct Built {
    usual: Shader,
    with_floats: Shader,
}

impl Built {
    fn new(name: &str, wgsl: &str) -> Result<Self> {
        let build = |compiler: Compiler| {
            let material = compiler.compile_str(name, wgsl).into_result()?;
            anyhow::Ok(material.shaders().next().expect("a material has a variant"))
        };
        let with_floats = Compiler::new().targets([Target::Glsl100]).ints_as_floats(true);
        Ok(Self { usual: build(Compiler::new())?, with_floats: build(with_floats)? })
    }

    fn pipeline(&self, way: Way) -> PipelineDesc {
        PipelineDesc::new(if way.ints_as_floats { &self.with_floats } else { &self.usual }.clone())
    }
}

/// The name and text of each shader in a folder beside this file.
fn sources(folder: &str) -> Vec<(String, String)> {
    // Cargo runs tests in their package. A binary that is run by hand starts at the repository's root.
    let folders = ["tests/all/language", "tests/tests/all/language"].map(|here| Path::new(here).join(folder));
    let folder = folders.into_iter().find(|folder| folder.is_dir()).expect("run this from the repository's root");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let read =
        |path: PathBuf| (path.file_name().unwrap().display().to_string(), std::fs::read_to_string(path).unwrap());
    let mut sources: Vec<_> = paths.filter(|path| path.extension() == Some("wgsl".as_ref())).map(read).collect();
    sources.sort();
    sources
}

/// Draws a square picture without vertex buffers, and gives each pixel as a word with red in its low byte.
fn draw(device: &mut Device, desc: PipelineDesc, side: u32, vertices: u32, uniforms: &[Vec<u32>]) -> Result<Vec<u32>> {
    draw_with(device, desc, side, |pass| {
        for (binding, words) in (0..).zip(uniforms) {
            pass.set_uniform_bytes(Place::Binding { group: 0, binding }, bytemuck::cast_slice(words));
        }
        pass.draw(0..vertices);
    })
}

fn draw_with(device: &mut Device, desc: PipelineDesc, side: u32, record: impl FnOnce(&mut Pass)) -> Result<Vec<u32>> {
    let pipeline = device.create_pipeline(desc.target(Format::Rgba8Unorm))?;
    let target = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, side, side).target())?;
    let mut pass = device.pass(PassDesc::new("language").color(target))?;
    pass.set_pipeline(pipeline);
    record(&mut pass);
    device.submit([pass])?;
    let bytes = device.read_texture(target)?;
    device.destroy(pipeline)?;
    device.destroy(target)?;
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}
