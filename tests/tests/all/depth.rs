//! Depth on drivers that lack what makes it exact natively, and what is refused there.

use crate::conformance::PAUSE;
use crate::harness::{CHOICE, Setup, choice_of, compile, for_every_setup, on_every_backend, run_apart, setups, silent};
use anyhow::{Context, Result, ensure};
use tercet::*;
use tercet_tests::Picture;
use tercet_tests::conformance::CASES;
use tercet_tests::drawing::{GROUND, Quad, RGBA, SIZE, WHOLE, over_ground, quads};

fn reversed() -> DepthState {
    DepthState::new(Format::Depth32Float).compare(Compare::Greater)
}

fn without_clip_control(test: impl Fn(&mut Device) -> Result<()>) -> Result<()> {
    for setup in setups().into_iter().filter(|setup| matches!(setup.backend, BackendKind::Gles3 | BackendKind::Gl3)) {
        let mut device = tercet::open(Setup::bare(setup.backend).desc())?;
        test(&mut device).and_then(|()| silent(&mut device)).context(setup)?;
    }
    Ok(())
}

fn refused<T>(result: Result<T, Error>, words: &str) -> Result<()> {
    let error = result.err().with_context(|| format!("nothing was refused for {words}"))?;
    let message = error.to_string();
    ensure!(error.kind().is_refusal() && message.contains(words) && message.contains("`Depth24`"), message);
    Ok(())
}

#[test]
fn reversed_depth_is_exact_without_clip_control() -> Result<()> {
    without_clip_control(|device| {
        let supports =
            [device.caps().feature(Feature::ReversedFloatDepth), device.caps().format(Format::Depth32Float).target];
        ensure!(matches!(supports, [Support::Emulated(_), Support::Emulated(_)]));
        for case in CASES.iter().filter(|case| case.name.starts_with("depth") || case.name.starts_with("shadows")) {
            pollster::block_on(case.run(device, PAUSE)).context(case.name)?;
        }
        Ok(())
    })
}

#[test]
fn frag_depth_is_clamped_without_vulkans_extension() -> Result<()> {
    if let Some(choice) = choice_of(|setup| setup.backend == BackendKind::Vulkan) {
        let variables = [("TERCET_DRIVER", "-VK_EXT_depth_clip_enable"), (CHOICE, &choice)];
        run_apart(&["depth_precision::frag_depth"], &variables)?;
    }
    Ok(())
}

/// Where reversed depth is native, the device has clip control, and every pipeline gains from it.
#[test]
fn native_depth_is_clipped_exactly_without_an_attachment() {
    on_every_backend(|device| {
        if device.caps().feature(Feature::ReversedFloatDepth) != Support::Native {
            return Ok(());
        }
        let pipeline = device.create_pipeline(quads("fill").target(RGBA))?;
        let target = device.create_texture(TextureDesc::new("picture", RGBA, SIZE[0], SIZE[1]).target())?;
        let mut pass = device.pass(over_ground(target))?;
        pass.set_pipeline(pipeline);
        Quad::new(WHOLE, glam::Vec4::ONE).at_depth(-1e-8).draw(&mut pass);
        device.submit([pass])?;
        Picture::new(SIZE[0], device.read_texture(target)?).expect(|_, _| GROUND)
    });
}

#[test]
fn what_a_fragment_stage_cannot_write_is_refused_only_over_reversed_depth() -> Result<()> {
    without_clip_control(|device| {
        for (samples, bias, words) in [(4, 0, "all samples"), (1, 3, "constant `bias`")] {
            let desc = |depth| quads("fill").without_fragment().samples(samples).depth(depth);
            let forward = device.create_pipeline(desc(reversed().compare(Compare::Less)))?;
            let testing = device.create_pipeline(desc(reversed().write(false).bias(bias)))?;
            let depth =
                TextureDesc::new("depth", Format::Depth32Float, SIZE[0], SIZE[1]).samples(samples).target_only();
            let depth = device.create_texture(depth)?;
            let mut submit = |pipelines: &[Pipeline]| {
                let mut pass = device.pass(PassDesc::new("test").depth(depth))?;
                for &pipeline in pipelines {
                    pass.set_pipeline(pipeline);
                    Quad::new(WHOLE, GROUND).draw(&mut pass);
                }
                device.submit([pass])
            };
            submit(&[forward, testing])?;
            refused(submit(&[testing]), words)?;
        }
        Ok(())
    })
}

#[test]
fn emulated_reversed_depth_takes_one_row_of_varyings() -> Result<()> {
    let desc = |rows: u32| {
        let members: String = (0..rows).map(|n| format!("@location({n}) v{n}: vec4f, ")).collect();
        let values = "p, ".repeat(rows as usize);
        let sum: String = (0..rows).map(|n| format!(" + in.v{n}")).collect();
        let wgsl = format!(
            "struct V {{ {members} @builtin(position) position: vec4f }}
            @vertex fn place(@location(0) p: vec4f) -> V {{ return V({values} p); }}
            @fragment fn sum(in: V) -> @location(0) vec4f {{ return vec4f(){sum}; }}"
        );
        PipelineDesc::new(compile("full", &wgsl)).target(RGBA)
    };
    without_clip_control(|device| {
        let rows = device.caps().limits.shader.varying_rows;
        device.create_pipeline(desc(rows - 1).depth(reversed()))?;
        device.create_pipeline(desc(rows).depth(Format::Depth32Float))?;
        refused(device.create_pipeline(desc(rows).depth(reversed())), "fewer varyings")
    })
}

#[test]
fn older_classes_refuse_reversed_float_depth_on_every_backend() {
    for_every_setup(|setup| {
        let desc = |depth: DepthState| quads("fill").target(RGBA).depth(depth);
        let is_es2 = setup.backend == BackendKind::Gles2;
        let mut device = tercet::open(if is_es2 { setup.desc() } else { setup.desc().profile(Profile::Es2) })?;
        for depth in [reversed(), reversed().compare(Compare::GreaterEqual).write(false)] {
            refused(device.create_pipeline(desc(depth)), "reversed")?;
        }
        if device.caps().format(Format::Depth24).target.is_available() {
            device.create_pipeline(desc(DepthState::new(Format::Depth24).compare(Compare::Greater)))?;
            device.create_pipeline(desc(reversed().compare(Compare::Less)))?;
        }
        if !is_es2 {
            tercet::recover(&mut device, setup.desc().profile(Profile::Es3))?;
            device.create_pipeline(desc(reversed()))?;
            refused(device.create_pipeline(desc(reversed()).samples(4)), "multisampling")?;
        }
        silent(&mut device)
    });
}
