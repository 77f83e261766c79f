//! `@interpolate(_, sample)` is honoured, or the pipeline is refused.

use super::draw;
use crate::harness::{compile, on_every_backend};
use anyhow::ensure;
use tercet::{
    BackendKind, ColorAttachment, DeviceDesc, Feature, Format, PassDesc, PipelineDesc, Profile, Shader, TextureDesc,
};

/// Red tells whether the varying was taken away from the pixel's centre, as all four standard samples are.
fn shader() -> Shader {
    let wgsl = "struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(perspective, sample) x: f32 }
        @vertex fn place(@builtin(vertex_index) corner: u32) -> Corner {
            let at = select(vec2f(-1.0), vec2f(3.0), vec2u(corner) == vec2u(1, 2));
            return Corner(vec4f(at, 0.0, 1.0), at.x + 1);
        }
        @fragment fn show(@location(0) @interpolate(perspective, sample) x: f32) -> @location(0) vec4f {
            return vec4f(f32(abs(fract(x) - 0.5) > 0.05), 1, 0, 0);
        }";
    compile("samples.wgsl", wgsl)
}

#[test]
fn one_sample_is_at_the_centre() {
    let shader = shader();
    on_every_backend(|device| {
        let pixels = draw(device, PipelineDesc::new(shader.clone()), 2, 3, &[])?;
        ensure!(pixels == [0xff00; 4], "{pixels:08x?}");
        Ok(())
    });
}

#[test]
fn four_samples_are_each_shaded_or_refused() {
    let shader = shader();
    on_every_backend(|device| {
        if !device.caps().has(Feature::Multisampling) {
            return Ok(());
        }
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(Format::Rgba8Unorm).samples(4));
        if device.caps().backend() <= BackendKind::Gl3 {
            let message = pipeline.err().map(|error| error.to_string()).unwrap_or_default();
            ensure!(message.contains("`x` has `@interpolate(_, sample)`") && message.contains("centroid"), "{message}");
            return Ok(());
        }
        let desc = || TextureDesc::new("picture", Format::Rgba8Unorm, 2, 2).target();
        let (samples, resolved) = (device.create_texture(desc().samples(4))?, device.create_texture(desc())?);
        let mut pass = device.pass(PassDesc::new("samples").color(ColorAttachment::new(samples).resolve(resolved)))?;
        pass.set_pipeline(pipeline?);
        pass.draw(0..3);
        device.submit([pass])?;
        let pixels: Vec<u32> = bytemuck::pod_collect_to_vec(&device.read_texture(resolved)?);
        ensure!(pixels == [0xffff; 4], "{pixels:08x?}");
        Ok(())
    });
}

#[test]
fn the_profile_of_es_3_refuses_what_es_3_does() {
    let desc = DeviceDesc::new().backend(BackendKind::Null).profile(Profile::Es3);
    let pipeline = PipelineDesc::new(shader()).target(Format::Rgba8Unorm).samples(4);
    let error = tercet::open(desc).unwrap().create_pipeline(pipeline).unwrap_err();
    assert!(error.to_string().contains("centroid"), "{error}");
}
