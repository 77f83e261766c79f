//! What is particular to the GL backends.

use crate::harness::{Setup, compile, gl_setups, silent};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use tercet::glam::{Vec4, vec4};
use tercet::*;
use tercet_tests::Picture;

const FILL: &str = "
var<immediate> color: vec4f;
@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(select(-1.0, 3.0, index == 1), select(-1.0, 3.0, index == 2), 0.0, 1.0);
}
@fragment fn fill() -> @location(0) vec4f { return color; }";

struct Canvas {
    device: Device,
    pipeline: Pipeline,
    target: Texture,
}

impl Canvas {
    fn new(desc: DeviceDesc, shader: &Shader) -> Result<Self> {
        let mut device = tercet::open(desc)?;
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(Format::Rgba8Unorm))?;
        let target = device.create_texture(TextureDesc::new("canvas", Format::Rgba8Unorm, 3, 2).target())?;
        Ok(Self { device, pipeline, target })
    }

    fn fill(&mut self, color: Vec4) -> Result<()> {
        let mut pass = self.device.pass(PassDesc::new("fill").color(self.target))?;
        pass.set_pipeline(self.pipeline);
        pass.set_uniform_bytes(Place::Immediates, bytemuck::bytes_of(&color));
        pass.draw(0..3);
        Ok(self.device.submit([pass])?)
    }

    fn expect(&mut self, color: Vec4) -> Result<()> {
        Picture::new(3, self.device.read_texture(self.target)?).expect(|_, _| color)?;
        silent(&mut self.device)
    }
}

fn tone(index: usize) -> Vec4 {
    vec4(0.1 * index as f32, 0.4, 0.7, 1.0)
}

#[test]
fn devices_that_share_a_thread_keep_their_own_pictures() -> Result<()> {
    let shader = compile("fill", FILL);
    let mut canvases = gl_setups().map(|setup| Canvas::new(setup.desc(), &shader)).collect::<Result<Vec<_>>>()?;
    // Each round closes the device that was used last, whose context is current.
    while !canvases.is_empty() {
        let count = canvases.len();
        canvases.iter_mut().enumerate().try_for_each(|(index, canvas)| canvas.fill(tone(index + count)))?;
        canvases.iter_mut().enumerate().try_for_each(|(index, canvas)| canvas.expect(tone(index + count)))?;
        canvases.pop();
    }
    Ok(())
}

#[test]
fn devices_open_and_close_on_several_threads_at_once() -> Result<()> {
    let shader = &compile("fill", FILL);
    let work = |(index, setup): (usize, Setup)| {
        let mut canvas = Canvas::new(setup.desc(), shader)?;
        canvas.fill(tone(index))?;
        canvas.expect(tone(index))
    };
    std::thread::scope(|scope| {
        let jobs = gl_setups().chain(gl_setups()).enumerate();
        let threads: Vec<_> = jobs.map(|job| scope.spawn(move || work(job))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn cached_programs(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder.join("gl")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_cached_program_is_used_and_a_damaged_one_replaced() -> Result<()> {
    let shader = compile("fill", FILL);
    for setup in gl_setups().filter(|setup| !setup.bare) {
        let folder = tempfile::tempdir()?;
        let run = || {
            let mut canvas = Canvas::new(setup.desc().cache(folder.path()), &shader)?;
            canvas.fill(tone(3))?;
            canvas.expect(tone(3))
        };
        run()?;
        // Mesa gives out binaries only where it can keep its own cache.
        let [path] = &cached_programs(folder.path())[..] else { panic!("{setup} did not keep one program") };
        let (whole, written) = (fs::read(path)?, fs::metadata(path)?.modified()?);
        run()?;
        assert_eq!(fs::metadata(path)?.modified()?, written, "{setup} linked it again");

        let cut = &whole[..whole.len() - 9];
        fs::write(path, cut)?;
        run()?;
        assert_ne!(fs::read(path)?, cut, "{setup} kept the damaged file");
    }
    Ok(())
}

/// Desktop drivers ignore precision, so no picture here would show its loss.
#[test]
fn es_shaders_ask_for_high_precision_only() {
    let shader = tercet_tests::wgsl::read::shader();
    for backend in [BackendKind::Gles2, BackendKind::Gles3] {
        let entries = shader.variant().entry_points.iter();
        let built: Vec<_> = entries.filter_map(|entry| shader.glsl(entry, backend.target()).ok()).collect();
        assert!(built.len() >= 10);
        for (source, _) in built {
            let is_lowered = source.contains("mediump") || source.contains("lowp");
            assert!(source.contains("precision highp float;") && !is_lowered, "{source}");
        }
    }
}

/// What depends on the GPU, not on the version or its extensions.
const UP_TO_THE_GPU: [Feature; 1] = [Feature::VertexTextures];
/// What profiles leave alone, since no picture depends on it.
const TOOLS: [Feature; 2] = [Feature::Timers, Feature::DebugLabels];

fn abilities(caps: &Caps) -> Vec<String> {
    let features = Feature::ALL.iter().filter(|feature| !UP_TO_THE_GPU.contains(feature) && !TOOLS.contains(feature));
    let mut found: Vec<_> =
        features.filter(|&&feature| caps.has(feature)).map(|feature| format!("{feature:?}")).collect();
    for &format in Format::ALL {
        let FormatCaps { sample, filter, target, blend, multisample, storage, copy, .. } = caps.format(format);
        let uses = ["sample", "filter", "target", "blend", "multisample", "storage", "copy"];
        let uses = uses.into_iter().zip([sample, filter, target, blend, multisample, storage, copy]);
        found.extend(uses.filter(|(_, support)| support.is_available()).map(|(name, _)| format!("{format:?} {name}")));
    }
    found
}

#[test]
fn a_profile_leaves_what_its_version_has_without_extensions() -> Result<()> {
    for (profile, backend) in [(Profile::Es2Min, BackendKind::Gles2), (Profile::Es3, BackendKind::Gles3)] {
        let held = abilities(tercet::open(Setup::full(BackendKind::Gles3).desc().profile(profile))?.caps());
        let bare = abilities(tercet::open(Setup::bare(backend).desc())?.caps());
        let only_in = |these: &[String], others: &[String]| -> Vec<String> {
            these.iter().filter(|ability| !others.contains(ability)).cloned().collect()
        };
        assert_eq!(
            (only_in(&held, &bare), only_in(&bare, &held)),
            (vec![], vec![]),
            "only in {profile}, and in {backend}"
        );
    }
    Ok(())
}
