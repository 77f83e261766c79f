//! `gles2` on a driver that links a program and then skips its draws, and on one that has no GPU behind it.

use crate::egl_stand_ins::{COVER, ES2, draws_a_quad, fails_with, shade, under};
use crate::gl_refusals::{Refused, at, nothing_runs, pass_with};
use crate::harness::{compile, silent};
use anyhow::{Result, ensure};
use tercet::glam::Vec4;
use tercet::*;
use tercet_tests::drawing::*;

const SKIPPED: &str = "would skip every draw";
const WHITE: &str = "@fragment fn fill() -> @location(0) vec4f { return vec4f(1.0); }";

/// Statements on `x` of this size. The stand-in skips a program of over 40.
fn sines(count: usize) -> String {
    "x = sin(x);".repeat(count)
}

/// A fragment stage that comes to white.
fn fragment(statements: &str) -> String {
    format!(
        "@fragment fn fill(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            var x = at.x;
            {statements}
            return vec4f(x + 2.0);
        }}"
    )
}

fn pipeline(wgsl: &str) -> PipelineDesc {
    PipelineDesc::new(compile("tried", wgsl)).label("tried")
}

fn has(device: &Device, name: &str) -> bool {
    device.caps().workarounds().any(|workaround| workaround.name() == name)
}

/// What the other tests guard against.
#[test]
fn an_unproved_program_is_skipped_in_silence() -> Result<()> {
    under("skips_large", "", ES2, |setup| {
        let picture = shade(&mut tercet::open(setup.desc())?, SIZE, &fragment(&sines(41)))?;
        ensure!(picture.expect(|_, _| Vec4::ONE).is_err());
        Ok(())
    })
}

#[test]
fn a_program_whose_draws_would_be_skipped_is_refused() -> Result<()> {
    under("skips_large", "prove_programs", ES2, |setup| {
        let device = &mut tercet::open(setup.desc())?;
        let vertex = format!(
            "@vertex fn place(@location(0) at: f32) -> @builtin(position) vec4f {{
                var x = at; {} return vec4f(x);
            }}",
            sines(41)
        );
        let with_fragment = |statements: &str| pipeline(&format!("{COVER}\n{}", fragment(statements)));
        let refused = [
            with_fragment(&sines(41)).target(RGBA),
            with_fragment(&format!("if at.y > 0.0 {{ discard; }} {}", sines(41))).target(RGBA),
            with_fragment(&sines(31)).target(ColorTarget::new(RGBA).blend(Blend::ADD)),
            pipeline(&vertex).without_fragment().depth(Format::Depth16),
        ];
        for desc in refused {
            fails_with(device.create_pipeline(desc.clone()), SKIPPED)?;
            fails_with(device.create_pipeline(desc), "`tried`")?;
        }
        shade(device, SIZE, &fragment(&sines(40)))?.expect(|_, _| Vec4::ONE)?;
        silent(device)
    })
}

#[test]
fn a_program_that_is_skipped_only_with_srgb_textures_is_refused_before_anything_runs() -> Result<()> {
    under("skips_large,ext_srgb", "prove_programs", ES2, |setup| {
        if setup.bare {
            // Tercet's own GLSL decodes there.
            return Ok(());
        }
        let device = &mut tercet::open(setup.desc())?;
        let bindings = "@group(0) @binding(0) var picture: texture_2d<f32>; @group(0) @binding(1) var plain: sampler;";
        let statements = format!("x += textureSample(picture, plain, at.xy).x; {}", sines(31));
        let shader = compile("tried", &format!("{bindings}\n{COVER}\n{}", fragment(&statements)));
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).label("tried").target(RGBA))?;
        let sampler = device.create_sampler(SamplerDesc::new("plain", Filter::Linear))?;
        let draw = |device: &mut Device, format| {
            let texture = device.create_texture(TextureDesc::new("picture", format, 2, 2))?;
            let group = device.create_group(GroupDesc::new(&shader, 0).texture(0, texture).sampler(1, sampler))?;
            let mut pass = pass_with(device, pipeline)?;
            pass.set_group(0, group);
            let ((), line) = at!(pass.draw(0..3));
            anyhow::Ok((line, pass))
        };
        nothing_runs(device, "tried", "with sRGB textures", |device| {
            draw(device, Format::Rgba8Srgb).map(|(line, pass)| Refused::new(line, pass))
        })?;
        let (_, pass) = draw(device, RGBA)?;
        Ok(device.submit([pass])?)
    })
}

#[test]
fn a_sound_program_passes_though_it_would_leave_no_mark() -> Result<()> {
    under("skips_large", "prove_programs", ES2, |setup| {
        let device = &mut tercet::open(setup.desc())?;
        let nowhere = "@vertex fn place() -> @builtin(position) vec4f { return vec4f(9.0, 9.0, 9.0, -1.0); }";
        // With a stride of zero, as a proof has, each would make 16 million iterations.
        let endless = "for (var a = 0.0; a < 1.0; a += stride) { for (var b = 0.0; b < 1.0; b += stride) { x += b; } }";
        let stride = "@group(0) @binding(0) var<uniform> stride: f32;";
        let looping =
            format!("@vertex fn place() -> @builtin(position) vec4f {{ var x = 0.0; {endless} return vec4f(x); }}");
        let covering = || pipeline(&format!("{COVER}\n{WHITE}"));
        let sound = [
            pipeline(&format!("{COVER}\n{}", fragment("if at.x > -1.0 { discard; }"))).target(RGBA),
            pipeline(&format!("{nowhere}\n{WHITE}")).target(RGBA),
            pipeline(nowhere).without_fragment().depth(Format::Depth16),
            pipeline(&format!("{stride}\n{looping}\n{}", fragment(endless))).target(RGBA),
            covering().target(RGBA).cull(Cull::Front),
            covering().target(RGBA).cull(Cull::Back),
            covering().target(RGBA).topology(Topology::Points),
            covering().target(ColorTarget::new(RGBA).write_mask([false; 4])),
            covering().target(RGBA).depth(DepthState::new(Format::Depth16).compare(Compare::Never)),
        ];
        for desc in sound {
            device.create_pipeline(desc)?;
        }
        draws_a_quad(device)?;
        silent(device)
    })
}

#[test]
fn a_board_is_proved_by_its_name() -> Result<()> {
    under("named_vc4,skips_large", "", ES2, |setup| {
        let device = &mut tercet::open(setup.desc())?;
        ensure!(!has(device, "no_gpu"));
        ensure!(matches!(device.caps().feature(Feature::Index32), Support::Emulated(_)));
        fails_with(shade(device, SIZE, &fragment(&sines(41))), SKIPPED)
    })
}

#[test]
fn a_boards_driver_opens_with_no_gpu_behind_it() -> Result<()> {
    under("named_vc4,draws_nothing", "", ES2, |setup| {
        let device = &mut tercet::open(setup.desc())?;
        ensure!(has(device, "no_gpu"));
        Ok(shade(device, SIZE, WHITE).map(drop)?)
    })
}

#[test]
fn a_gpu_that_stops_drawing_passes_no_program() -> Result<()> {
    under("named_vc4,draws_nothing", "-no_gpu,highp_bits=23", ES2, |setup| {
        fails_with(shade(&mut tercet::open(setup.desc())?, SIZE, WHITE), "the GPU drew nothing")
    })
}
