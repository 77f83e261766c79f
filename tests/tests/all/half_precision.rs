//! `gles2` on a GPU whose fragment stages have 16-bit floats, which any GPU can stand in for.

use crate::harness::{CHOICE, Setup, choice_of, compile, is_apart, run_apart, setups, silent, this_test};
use anyhow::{Context, Result, ensure};
use tercet::*;
use tercet_shader_compiler::{Compiler, Severity};
use tercet_tests::drawing::{FIRST_UNIFORM, RGBA};

const HEAD: &str = "struct U { scale: vec2f, offset: vec2f, count: i32 }
@group(0) @binding(0) var<uniform> u: U;
@group(1) @binding(0) var t: texture_2d<f32>;
@group(1) @binding(1) var s: sampler;
struct V { @builtin(position) at: vec4f, @location(0) uv: vec2f }
@vertex fn cover(@builtin(vertex_index) i: u32) -> V {
    let uv = vec2f(select(0.0, 2.0, i == 1), select(0.0, 2.0, i == 2));
    return V(vec4f(2.0 * uv - 1.0, 0.5, 1.0), uv); }
@fragment fn shade(v: V) -> @location(0) vec4f {
";
/// The mean of every second texel, which in stripes are alike.
const TAPS: &str = "fn taps(t: texture_2d<f32>, s: sampler, uv: vec2f) -> vec4f {
    var sum = vec4f();
    for (var i = -2; i <= 2; i += 2) { sum += textureSample(t, s, uv + vec2f(f32(i) / 4096.0, 0.0)); }
    return sum / 3.0;
}";
/// The line of what follows `HEAD`.
const LINE: &str = "half.wgsl:10";
/// Only a coordinate with more than 11 bits tells these stripes apart.
const WIDE: u32 = 4096;

fn source(value: &str) -> String {
    format!("{HEAD}return vec4f({value}); }}\n{TAPS}")
}

fn is_es2(setup: &Setup) -> bool {
    setup.backend == BackendKind::Gles2
}

fn simulated(test: impl Fn(&mut Device) -> Result<()>) -> Result<()> {
    setups().into_iter().filter(is_es2).try_for_each(|setup| {
        let mut device = tercet::open(setup.desc().simulate_half_precision())?;
        test(&mut device).and_then(|()| silent(&mut device)).with_context(|| setup.to_string())
    })
}

/// Runs the calling test again, where `TERCET_DRIVER` gives the fragment stage these bits.
fn with_bits(bits: u32, test: impl Fn(Setup) -> Result<()>) -> Result<()> {
    if is_apart() {
        return setups().into_iter().try_for_each(test);
    }
    let Some(names) = choice_of(is_es2) else { return Ok(()) };
    let variables = [(CHOICE, &*names), ("TERCET_DRIVER", &format!("highp_bits={bits}"))];
    run_apart(&[&this_test(), "--exact"], &variables).map(drop)
}

/// A row of pixels that shows `value`, with `t` a row of black and white texels in turn.
struct Row<'a> {
    value: &'a str,
    width: u32,
    texels: u32,
    count: i32,
}

impl<'a> Row<'a> {
    fn of(value: &'a str) -> Self {
        Self { value, width: 4, texels: 4, count: 0 }
    }

    fn draw(self, device: &mut Device) -> Result<Vec<u8>> {
        let shader = compile("half.wgsl", &source(self.value));
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(RGBA))?;
        let target = device.create_texture(TextureDesc::new("row", RGBA, self.width, 1).target())?;
        let mut pass = device.pass(PassDesc::new("row").color(target))?;
        pass.set_pipeline(pipeline);
        if self.value.contains("u.") {
            // The second half of the texture.
            let words = [0.5f32, 1.0, 0.5, 0.0].map(f32::to_bits);
            let block = [&words[..], &[self.count.cast_unsigned(), 0]].concat();
            pass.set_uniform_bytes(FIRST_UNIFORM, bytemuck::cast_slice(&block));
        }
        if self.value.contains("(t") {
            let texels: Vec<_> = stripes(self.texels).into_iter().flat_map(|level| [level; 4]).collect();
            let texture = device.create_texture_with(TextureDesc::new("stripes", RGBA, self.texels, 1), &texels)?;
            let mut group = GroupDesc::new(&shader, 1).texture(0, texture);
            if self.value.contains("(t, s") {
                group = group.sampler(1, device.create_sampler(SamplerDesc::new("nearest", Filter::Nearest))?);
            }
            pass.set_group(1, device.create_group(group)?);
        }
        pass.draw(0..3);
        device.submit([pass])?;
        Ok(device.read_texture(target)?.into_iter().step_by(4).collect())
    }
}

fn stripes(count: u32) -> Vec<u8> {
    (0..count).map(|x| if x % 2 == 0 { 0 } else { 255 }).collect()
}

fn fails_with<T>(result: Result<T>, words: &[&str]) -> Result<()> {
    let message = format!("{:#}", result.err().with_context(|| format!("nothing was refused for {words:?}"))?);
    ensure!(words.iter().all(|word| message.contains(word)), "{message}");
    Ok(())
}

/// 16 bits have steps of 1 from 1,024 up, so the eighths of `v.uv.x` are rounded to 0 or 1.
const LOSSY: &str = "floor(v.uv.x + 1024.0 + f32(u.count)) - 1024.0";

fn opens_only_by_name(setup: Setup) -> Result<()> {
    let refused = tercet::open(setup.desc()).map_err(Into::into);
    fails_with(refused, &["no 32-bit `highp`", "`DeviceDesc::half_precision`", "--half-precision"])?;
    let mut device = tercet::open(setup.desc().half_precision())?;
    ensure!(device.caps().precision() == Precision::Approximate && !device.caps().has(Feature::FlatVaryings));
    let row = Row::of("textureSample(t, s, v.uv * u.scale + u.offset)");
    ensure!(Row { texels: 8, ..row }.draw(&mut device)? == stripes(4));
    silent(&mut device)
}

#[test]
fn a_driver_whose_highp_has_16_bits_opens_only_by_name() -> Result<()> {
    with_bits(10, opens_only_by_name)
}

#[test]
fn a_driver_without_highp_opens_only_by_name() -> Result<()> {
    with_bits(0, opens_only_by_name)
}

#[test]
fn fewer_bits_than_that_are_always_refused() -> Result<()> {
    with_bits(7, |setup| fails_with(tercet::open(setup.desc().half_precision()).map_err(Into::into), &["keeps 7"]))
}

#[test]
fn a_gpu_with_32_bits_approximates_only_when_it_is_to_simulate() -> Result<()> {
    for setup in setups().into_iter().filter(is_es2) {
        let mut device = tercet::open(setup.desc().half_precision())?;
        ensure!(device.caps().precision() == Precision::Full);
        ensure!(Row::of(LOSSY).draw(&mut device)? == [0; 4]);
        ensure!(Row::of("v.uv.x * 1e5 * 8e-6").draw(&mut device).is_ok());
    }
    simulated(|device| {
        ensure!(device.caps().precision() == Precision::Approximate);
        ensure!(Row::of(LOSSY).draw(device)? == [0, 0, 255, 255]);
        // A bound that would be flushed still keeps a divisor from zero: 2^-14 / 2^-14.
        ensure!(Row::of("0.2 * (0.00006104 / max(f32(u.count), 1e-9))").draw(device)? == [51; 4]);
        Ok(())
    })
}

#[test]
fn an_affine_coordinate_keeps_its_32_bits() -> Result<()> {
    simulated(|device| {
        let mut draw = |value, width| Row { width, texels: WIDE, ..Row::of(value) }.draw(device);
        ensure!(draw("textureSample(t, s, v.uv)", WIDE)? == stripes(WIDE));
        ensure!(draw("textureSample(t, s, v.uv * u.scale + u.offset)", WIDE / 2)? == stripes(WIDE / 2));
        let next = "1.0 - textureSample(t, s, v.uv * u.scale + u.offset - 1.0 / vec2f(textureDimensions(t)))";
        ensure!(draw(next, WIDE / 2)? == stripes(WIDE / 2));
        ensure!(draw("taps(t, s, v.uv)", WIDE)?[2..WIDE as usize - 2] == stripes(WIDE)[2..WIDE as usize - 2]);
        ensure!(draw("textureSample(t, s, abs(v.uv))", WIDE)? != stripes(WIDE), "the test cannot see a loss");
        Ok(())
    })
}

#[test]
fn the_levels_of_a_wide_texture_are_made_from_the_right_texels() -> Result<()> {
    simulated(|device| {
        let doubled: Vec<_> = stripes(WIDE / 2).into_iter().flat_map(|level| [level; 8]).collect();
        let texture = device.create_texture_with(TextureDesc::new("stripes", RGBA, WIDE, 1).mipmaps(), &doubled)?;
        ensure!(device.read_texture(texture.level(1))?.into_iter().step_by(4).eq(stripes(WIDE / 2)));
        Ok(())
    })
}

#[test]
fn what_cannot_work_is_refused_by_line_when_it_is_built_or_made_a_pipeline() -> Result<()> {
    let hash = "f32(u32(v.at.x) * 747796405u >> 28u)";
    simulated(|device| fails_with(Row::of(hash).draw(device), &[LINE, "16-bit floats cannot", "use floats"]))?;
    for (profile, errors) in [(Profile::Mali400, 1), (Profile::Es2, 0)] {
        let compiled = Compiler::new().profile(profile).compile_str("half.wgsl", &source(hash));
        let found = compiled.diagnostics.iter().filter(|it| it.severity() == Severity::Error);
        ensure!(found.filter(|it| it.code() == "half-precision" && it.line() == Some(10)).count() == errors);
    }
    Ok(())
}

#[test]
fn the_shader_blends_into_srgb_only_where_it_can_find_the_pixel() -> Result<()> {
    let shader = compile("half.wgsl", &source("0.5"));
    setups().into_iter().filter(|setup| is_es2(setup) && setup.bare).try_for_each(|setup| {
        let device = &mut tercet::open(setup.desc().simulate_half_precision())?;
        let blended = ColorTarget::new(Format::Rgba8Srgb).blend(Blend::ALPHA);
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(blended))?;
        let mut draw = |width| {
            let target = device.create_texture(TextureDesc::new("wide", Format::Rgba8Srgb, width, 1).target())?;
            let mut pass = device.pass(PassDesc::new("blend").color(target))?;
            pass.set_pipeline(pipeline);
            pass.draw(0..3);
            device.submit([pass])
        };
        draw(1024)?;
        let refusal = draw(1280).unwrap_err().to_string();
        ensure!(refusal.contains("1280 by 1"), refusal);
        Ok(())
    })
}

#[test]
fn sizes_and_integers_are_checked_at_the_draw() -> Result<()> {
    simulated(|device| {
        let parity = |width| Row { width, ..Row::of("f32(u32(v.at.x) % 2u)") };
        ensure!(parity(1024).draw(device)? == stripes(1024));
        fails_with(parity(1025).draw(device), &["counts pixels", "1025 by 1"])?;

        let load = |width, texels| Row { width, texels, ..Row::of("textureLoad(t, vec2i(v.at.xy), 0)") };
        for edge in [679, 1024] {
            ensure!(load(edge, edge).draw(device)? == stripes(edge));
        }
        fails_with(load(4, 1000).draw(device), &["single texels", "1000 by 1"])?;

        let product = |count| Row { count, ..Row::of("f32(u.count * 8) / 2040.0") };
        ensure!(product(255).draw(device)? == [255; 4]);
        fails_with(product(256).draw(device), &["256 in `u`", "-255 to 255"])
    })
}
