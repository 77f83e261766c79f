//! What the sky, the clouds and each culling mode cost in the demo's `sky` and `forest` scenes, by GPU timers.
//!
//! Run it on a GPU: `cargo run --release --example outdoors_bench`.

use anyhow::{Result, ensure};
use clap::Parser;
use std::collections::BTreeMap;
use std::time::Instant;
use tercet::{BackendKind, Device, DeviceDesc, Feature, Format, PassDesc, Setting, Texture, TextureDesc};
use tercet_demo::{Outdoors, Scene, Shot, settings};
use tercet_parity::{Difference, Picture};
use tercet_shaders::Targets;
use tercet_shaders::composite::Composite;
use tercet_shaders::sky::SkyDesc;

/// Prints milliseconds per frame.
#[derive(Parser)]
struct Options {
    /// Measure only these backends.
    #[arg(long = "backend")]
    backends: Vec<BackendKind>,
    /// The picture's width.
    #[arg(long, default_value_t = 1920)]
    width: u32,
    /// The picture's height.
    #[arg(long, default_value_t = 1080)]
    height: u32,
    /// Frames in each of the three rounds, of which the median counts.
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1000))]
    frames: u32,
    /// Sets a parameter that both scenes have, as in `--set view_steps=32`.
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<Setting>,
    /// Overrides the sky scene's choice of whether a coarse pass finds the clear air.
    #[arg(long, value_name = "BOOL")]
    cloud_tiles: Option<bool>,
}

/// Milliseconds per frame.
struct Cost {
    /// On the GPU, by the passes' labels.
    passes: BTreeMap<String, f64>,
    /// On the clock, which also counts the CPU's work and the gaps between passes.
    wall: f64,
}

impl Cost {
    fn gpu(&self) -> f64 {
        self.passes.values().sum()
    }

    fn clouds(&self) -> f64 {
        ["cloud tiles", "clouds"].iter().filter_map(|&label| self.passes.get(label)).sum()
    }
}

struct Bench<'a> {
    options: &'a Options,
    device: Device,
    targets: Targets,
    output: Texture,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (width, height) = (options.width, options.height);
    for &backend in if options.backends.is_empty() { tercet::BACKENDS } else { &options.backends } {
        let mut device = tercet::open(DeviceDesc::new().backend(backend))?;
        println!("{backend} on {}, {width} x {height}", device.caps().adapter.name);
        ensure!(device.caps().has(Feature::Timers), "{backend} has no GPU timers here; choose others with `--backend`");
        let targets = Targets::new(&mut device, [width, height])?;
        let output = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, width, height).target())?;
        let mut bench = Bench { options: &options, device, targets, output };
        bench.sky()?;
        bench.forest()?;
        println!();
    }
    Ok(())
}

impl Bench<'_> {
    fn measure(&mut self, mut draw: impl FnMut(&mut Device, &Targets) -> Result<()>) -> Result<Cost> {
        let mut round = |frames: u32| {
            let start = Instant::now();
            (0..frames).try_for_each(|_| draw(&mut self.device, &self.targets))?;
            self.device.finish()?;
            let per_frame = 1000.0 / f64::from(frames);
            let mut cost = Cost { passes: BTreeMap::new(), wall: start.elapsed().as_secs_f64() * per_frame };
            for timing in self.device.take_timings() {
                *cost.passes.entry(timing.label.to_string()).or_default() += timing.duration.as_secs_f64() * per_frame;
            }
            ensure!(!cost.passes.is_empty(), "the driver gave no timings");
            Ok(cost)
        };
        // The first frame also builds pipelines, tables and shadows.
        round(1)?;
        let frames = self.options.frames;
        let mut rounds = vec![round(frames)?, round(frames)?, round(frames)?];
        rounds.sort_by(|a, b| a.gpu().total_cmp(&b.gpu()));
        Ok(rounds.swap_remove(1))
    }

    fn whole_frames(&mut self, scene: &mut Outdoors) -> Result<Cost> {
        let (camera, output) = (scene.camera(), self.output);
        self.measure(|device, targets| scene.draw(device, &Shot { camera, time: 0.0, targets, output }))
    }

    fn sky(&mut self) -> Result<()> {
        let desc = self.options.cloud_tiles.into_iter().fold(SkyDesc::new(), SkyDesc::cloud_tiles);
        let mut scene = Outdoors::sky(&mut self.device, &self.targets, desc)?;
        settings::apply(&mut scene, &self.options.settings)?;
        let cost = self.whole_frames(&mut scene)?;
        let (air, clouds) = (cost.passes["sky view"], cost.clouds());

        let (mut own, mut screen_sized) = (0.0, 0.0);
        for texture in scene.sky.textures() {
            let is_picture = self.device.texture_desc(texture)?.label == "clouds";
            *if is_picture { &mut screen_sized } else { &mut own } +=
                self.device.read_texture(texture)?.len() as f64 / 1e6;
        }

        let output = self.output;
        let frame = scene.frame(&Shot { camera: scene.camera(), time: 0.0, targets: &self.targets, output });
        let mut composite = Composite::new(&mut self.device, Format::Rgba8Unorm)?;
        let mut final_pass = |with_sky: bool| {
            self.measure(|device, targets| {
                let mut pass = device.pass(PassDesc::new("composite").color(output).timed())?;
                composite.record(device, &mut pass, &frame, targets, with_sky.then_some(&mut scene.sky))?;
                Ok(device.submit([pass])?)
            })
        };
        let (with_sky, plain) = (final_pass(true)?.gpu(), final_pass(false)?.gpu());

        scene.clouds.resolution_scale = 1.0;
        let full = self.whole_frames(&mut scene)?.clouds();
        println!("  sky by {}: {:.3} ms (air {air:.3}, clouds {clouds:.3})", scene.sky.tier(), air + clouds);
        println!("  composite: {with_sky:.3} ms, of which looking the sky up is {:.3}", with_sky - plain);
        println!("  clouds at full resolution: {full:.3} ms, {:.2} times as much", full / clouds);
        println!("  textures: {own:.2} MB, and {screen_sized:.2} MB for the clouds' picture");
        Ok(())
    }

    fn forest(&mut self) -> Result<()> {
        let mut scene = Outdoors::forest(&mut self.device, &self.targets, SkyDesc::new())?;
        settings::apply(&mut scene, &self.options.settings)?;
        let (camera, mut forward) = (scene.camera(), None);
        for (mode, proxies) in [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0), (3.0, 0.0), (3.0, 1.0)] {
            settings::apply(&mut scene, &[Setting::new("culling", [mode]), Setting::new("tree_proxies", [proxies])])?;
            let shot = Shot { camera, time: 0.0, targets: &self.targets, output: self.output };
            let frame = scene.frame(&shot);
            scene.draw(&mut self.device, &shot)?;
            let picture = Picture::read(&mut self.device, self.output)?;
            let cost = self.measure(|device, targets| scene.draw_land(device, &frame, targets))?;

            let counters = scene.culler.wait_counters(&mut self.device)?;
            let in_view = counters.occluded + counters.drawn;
            let stages: Vec<_> = cost.passes.iter().map(|(label, ms)| format!("{label} {ms:.3}")).collect();
            println!("  forest, {}{}", counters.method, if proxies == 0.0 { "" } else { ", with tree proxies" });
            println!("    {:.2} ms on the GPU ({}), {:.2} ms on the clock", cost.gpu(), stages.join(", "), cost.wall);
            println!(
                "    {} triangles; Hi-Z rejects {:.1}% of {in_view} clusters; against forward: {}",
                counters.triangles,
                100.0 * f64::from(counters.occluded) / f64::from(in_view),
                Difference::between(&picture, forward.get_or_insert_with(|| picture.clone())),
            );
        }
        Ok(())
    }
}
