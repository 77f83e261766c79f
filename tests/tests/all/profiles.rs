//! Choosing an adapter, and holding a backend to an older class of devices.

use crate::harness::{compile, for_every_setup, on_every_backend, silent};
use anyhow::ensure;
use tercet::*;
use tercet_shader_compiler::Compiler;
use tercet_tests::drawing::{RGBA, quads};
use tercet_tests::{Picture, Survivor};

#[test]
fn a_profile_gives_its_refusals_on_every_backend() {
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc().profile(Profile::Es2Min))?;
        let texture = TextureDesc::new("refused", RGBA, 8, 8).target();
        for (result, missing) in [
            (device.create_texture(texture.samples(4)).map(drop), Feature::Multisampling),
            (device.create_pipeline(quads("slopes").target(RGBA)).map(drop), Feature::Derivatives),
            (device.compute_pass("refused").map(drop), Feature::Compute),
        ] {
            let error = result.expect_err(missing.description());
            ensure!(matches!(error.kind(), ErrorKind::MissingFeature { feature, .. } if *feature == missing), error);
            ensure!(error.to_string().contains(missing.way_out()) && !device.caps().has(missing), error);
        }
        let error = device.create_texture(TextureDesc::new("wide", RGBA, 1025, 1)).unwrap_err();
        ensure!(matches!(error.kind(), ErrorKind::OverLimit { needed: 1025, limit: 1024, .. }), error);

        // Under ES 3, what it allows still draws.
        if setup.backend != BackendKind::Gles2 {
            tercet::recover(&mut device, setup.desc().profile(Profile::Es3))?;
            ensure!(device.caps().has(Feature::Multisampling) && !device.caps().has(Feature::Compute));
            let scene = Survivor::new(&mut device, true)?;
            scene.draw(&mut device)?;
            scene.check(device.read_texture(scene.target())?)?;
        }
        silent(&mut device)
    });
}

/// The fragment stage sums `count` vectors, and reads `front_facing` but not the position.
fn summing(count: u32) -> String {
    let each = |text: &dyn Fn(u32) -> String, separator| (0..count).map(text).collect::<Vec<_>>().join(separator);
    format!(
        "struct V {{ @builtin(position) position: vec4f, {} }}
        @vertex fn cover(@builtin(vertex_index) i: u32) -> V {{
            return V(vec4f(f32(i % 2u) * 4.0 - 1.0, f32(i / 2u) * 4.0 - 1.0, 0.5, 1.0), {});
        }}
        @fragment fn sum(in: V, @builtin(front_facing) front: bool) -> @location(0) vec4f {{
            return ({}) / {count} * vec4f(0.8, 0.6, 0.4, f32(front));
        }}",
        each(&|n| format!("@location({n}) v{n}: vec4f"), ", "),
        each(&|_| "vec4f(1)".to_owned(), ", "),
        each(&|n| format!("in.v{n}"), " + "),
    )
}

#[test]
fn the_compiler_and_the_device_agree_on_the_varyings_of_es_3() {
    for_every_setup(|setup| {
        if setup.backend == BackendKind::Gles2 {
            return Ok(());
        }
        let mut device = tercet::open(setup.desc().profile(Profile::Es3))?;
        for (count, fits) in [(15, true), (16, false)] {
            let wgsl = summing(count);
            let compiled = Compiler::new().profile(Profile::Es3).compile_str("sum", &wgsl);
            ensure!(compiled.errors().next().is_none() == fits, "{count} varyings");
            let desc = PipelineDesc::new(compile("sum", &wgsl)).target(RGBA);
            let points = device.create_pipeline(desc.clone().topology(Topology::Points));
            ensure!(points.is_ok() == fits, "{count} varyings: {points:?}");
            if fits {
                let pipeline = device.create_pipeline(desc)?;
                let target = device.create_texture(TextureDesc::new("picture", RGBA, 3, 3).target())?;
                let mut pass = device.pass(PassDesc::new("sum").color(target))?;
                pass.set_pipeline(pipeline);
                pass.draw(0..3);
                device.submit([pass])?;
                Picture::new(3, device.read_texture(target)?).expect(|_, _| glam::vec4(0.8, 0.6, 0.4, 1.0))?;
            }
        }
        silent(&mut device)
    });
}

#[test]
fn a_listed_adapter_opens_by_its_name() {
    for (setup, opened) in on_every_backend(|device| Ok(device.caps().adapter.clone())) {
        if !setup.bare {
            assert!(adapters(setup.backend).contains(&opened), "{opened:?} is not listed");
            let device = tercet::open(DeviceDesc::new().backend(setup.backend).adapter(opened.name.to_uppercase()));
            assert_eq!(device.unwrap().caps().adapter, opened);
        }
    }
}

/// A fragment stage that starts from its position as `c`, runs `body` on line 3, and shows `c`.
fn fragment(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n@fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {{ var c = p;\n{body}\nreturn c; }}
        @vertex fn v() -> @builtin(position) vec4f {{ return vec4f(); }}"
    )
}

/// Declarations and a body that add up `rows` uniform rows, beside a texture `t` of this shape and a sampler `s`.
fn with_rows(rows: u32, shape: &str, body: &str) -> String {
    let declarations = format!(
        "@group(0) @binding(0) var<uniform> u: array<vec4f, {rows}>; @group(0) @binding(1) var t: texture_{shape}<f32>; \
        @group(0) @binding(2) var s: sampler;"
    );
    fragment(&declarations, &((0..rows).map(|row| format!("c += u[{row}];")).collect::<String>() + body))
}

fn blocks(count: u32) -> String {
    let declare = |at| format!("@group(0) @binding({at}) var<uniform> u{at}: vec4f;");
    fragment(
        &(0..count).map(declare).collect::<String>(),
        &(0..count).map(|at| format!("c += u{at};")).collect::<String>(),
    )
}

/// For a profile: a source that it passes, one a little larger that it refuses, and what it says then.
fn borderline_cases() -> Vec<(Profile, [String; 2], &'static str)> {
    let constants = |count: u32| {
        (0..count).map(|at| format!("c = c * p + vec4f({at}.1, {at}.2, {at}.3, {at}.4);")).collect::<String>()
    };
    let sines = |count| fragment("", &"c = sin(c) * p;".repeat(count));
    let waiting = |count: u32| {
        let body = format!(
            "var a: array<vec4f, {count}>; for (var i = 0; i < {count}; i++) {{ a[i] = p * (f32(i) + 2.5); }} \
            for (var n = 0; n < 99; n++) {{ for (var i = 0; i < {count}; i++) {{ c = c * c + a[i]; }} }}"
        );
        fragment("", &body)
    };
    let vertex_loop = |bound| {
        format!(
            "@vertex fn v(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {{
                var c = vec4f(f32(at)); for (var i = 0; i < 99; i++) {{ if {bound} > 50 {{ break; }} c = c * c + 1; }} return c; }}
            @fragment fn f() -> @location(0) vec4f {{ return vec4f(); }}"
        )
    };
    let cube = "c *= textureSample(t, s, p.xyz);";
    vec![
        (Profile::Es2Min, [with_rows(16, "2d", ""), with_rows(16, "2d", "c *= 0.37;")], "uniform rows"),
        (Profile::Es2, [60, 61].map(|rows| with_rows(rows, "2d", &constants(4))), "uniform rows"),
        (Profile::Es2Min, [13, 15].map(|rows| with_rows(rows, "cube", cube)), "uniform rows"),
        (Profile::Es2Min, [summing(7), summing(8)], "varying rows"),
        (Profile::Es3, [blocks(7), blocks(13)], "uniform blocks"),
        (Profile::Gc2000, [sines(40), sines(70)], "instructions"),
        (Profile::VideoCore4, [waiting(8), waiting(20)], "registers"),
        (Profile::VideoCore4, [vertex_loop("i"), vertex_loop("c.x")], "some vertices leave sooner"),
        (Profile::VideoCore4, [fragment("", ""), fragment("", "c = dpdx(c * c);")], "analytically"),
    ]
}

#[test]
fn a_build_and_a_held_device_refuse_the_same_shaders() {
    let cases = borderline_cases();
    let mut shaders = Vec::new();
    for (profile, sources, reason) in &cases {
        let [passed, refused] =
            sources.each_ref().map(|source| Compiler::new().profile(*profile).compile_str("edge", source));
        assert!(passed.errors().next().is_none(), "{profile}, {reason}: {}", passed.diagnostics[0]);
        assert!(refused.errors().any(|error| error.to_string().contains(reason)), "{profile} passes too many {reason}");
        shaders.push(sources.each_ref().map(|source| compile("edge", source)));
    }
    for_every_setup(|setup| {
        for &held in Profile::ALL.iter().filter(|&&held| cases.iter().any(|case| case.0 == held)) {
            let mut device = tercet::open(setup.desc().profile(held))?;
            for ((_, _, reason), [passed, refused]) in cases.iter().zip(&shaders).filter(|(case, _)| case.0 == held) {
                ensure!(device.caps().fits(passed) && !device.caps().fits(refused), "{held}, {reason}");
                let error = device.create_pipeline(PipelineDesc::new(refused.clone()).target(RGBA)).unwrap_err();
                ensure!(error.kind().is_refusal() && error.to_string().contains(reason), error);
            }
        }
        Ok(())
    });
}

#[test]
fn a_refusal_names_the_lines_that_cost_most() {
    let source = fragment("fn wave(x: vec4f) -> vec4f { return sin(x) * cos(x); }", &"c = wave(c) + p;".repeat(40));
    let error = Compiler::new().profile(Profile::Gc2000).compile_str("waves.wgsl", &source).into_result().unwrap_err();
    assert!(error.to_string().contains("most go to waves.wgsl:1, waves.wgsl:3"), "{error}");
}

#[test]
fn a_profile_can_hold_some_variants_only() {
    let source = fragment("//! @switch CHEAP\n", &format!("@if(!CHEAP) {{ {} }}", "c = sin(c) * p;".repeat(70)));
    let errors = |compiler: Compiler| {
        let compiled = compiler.profile(Profile::Gc2000).compile_str("two.wgsl", &source);
        compiled.errors().flat_map(|error| error.variants().to_vec()).collect::<Vec<_>>()
    };
    assert!(errors(Compiler::new().profile_if("CHEAP", true)).is_empty());
    assert_eq!(errors(Compiler::new().profile_if("CHEAP", false)), ["default"]);
    assert_eq!(errors(Compiler::new().profile_if("OF_ANOTHER_MATERIAL", true)), ["default"]);
}

#[test]
fn a_held_device_refuses_the_textures_that_es_2_cannot_keep() {
    let texture = |format, edge| TextureDesc::new("large", format, edge, edge);
    let shadows = |format| texture(format, 16).layers(2).target();
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc().profile(Profile::Es2))?;
        for (desc, fits) in [
            (texture(Format::Rgba8Srgb, 2048).mipmaps(), false),
            (texture(Format::Rgba8Srgb, 1024).mipmaps(), true),
            (texture(RGBA, 2048).mipmaps(), true),
            (texture(RGBA, 2000).mipmaps(), false),
            (texture(RGBA, 2048).layers(2), false),
            (texture(RGBA, 1024).layers(4), true),
            (texture(RGBA, 1024).layers(5), false),
            (texture(RGBA, 128).volume(128), true),
            (texture(Format::Rgba32Uint, 513), false),
            (shadows(Format::Depth16), false),
        ] {
            let result = device.create_texture(desc.clone());
            ensure!(
                result.as_ref().map_or_else(|error| !fits && error.kind().is_refusal(), |_| fits),
                "{desc:?}: {result:?}"
            );
        }
        let pipeline = |stride| quads("slopes").target(RGBA).stream(VertexLayout::new(stride));
        let error = device.create_pipeline(pipeline(132)).unwrap_err();
        ensure!(matches!(error.kind(), ErrorKind::OverLimit { needed: 132, limit: 128, .. }) || setup.bare, error);
        silent(&mut device)
    });
}

#[test]
fn a_held_device_counts_the_rows_of_a_read_that_es_2_emulates() {
    let shader = compile("full", &with_rows(15, "2d", "c *= textureSample(t, s, p.xy);"));
    for_every_setup(|setup| {
        let mut device = tercet::open(setup.desc().profile(Profile::Es2Min))?;
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).target(RGBA))?;
        let target = device.create_texture(TextureDesc::new("picture", RGBA, 3, 3).target())?;
        let uniforms = device.create_buffer(BufferDesc::new("rows", 15 * 16).uniform())?;
        let sampler = device.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))?;
        for (format, edge, fits) in [(RGBA, 4, true), (RGBA, 5, false), (Format::Rgba8Srgb, 4, false)] {
            let texture = device.create_texture(TextureDesc::new("read", format, edge, edge))?;
            let group = device
                .create_group(GroupDesc::new(&shader, 0).buffer(0, uniforms).texture(1, texture).sampler(2, sampler))?;
            let mut pass = device.pass(PassDesc::new("read").color(target))?;
            pass.set_pipeline(pipeline);
            pass.set_group(0, group);
            pass.draw(0..3);
            match device.submit([pass]) {
                Ok(_) => ensure!(fits, "{format:?} of {edge} was drawn"),
                Err(error) => ensure!(!fits && matches!(error.kind(), ErrorKind::OverLimit { needed: 17, .. }), error),
            }
        }
        silent(&mut device)
    });
}
