//! The GL backends on drivers that act as the specifications allow. `tests/stand-ins/egl` lists the behaviours.
//!
//! A process loads one libEGL, so each test runs itself again in another, under the stand-in.

use crate::gl_refusals::{Refused, at, nothing_runs, pass_with};
use crate::harness::{
    CHOICE, Setup, choice_of, compile, for_every_setup, is_apart, on_every_backend, run_apart, setups, silent,
    this_test,
};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use tercet::glam::{Vec4, vec4};
use tercet::*;
use tercet_tests::Picture;
use tercet_tests::drawing::*;
use tercet_tests::texels::{Texels, tone};

const GL: &[BackendKind] = &[BackendKind::Gles2, BackendKind::Gles3, BackendKind::Gl3];
const ES2: &[BackendKind] = &[BackendKind::Gles2];
const COVER: &str = "@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(select(-1.0, 3.0, i == 1), select(-1.0, 3.0, i == 2), 0.5, 1.0);
}";

/// The file that the system loads as libEGL.
fn real_egl() -> Result<String> {
    // SAFETY: the symbol is only located, and its library is loaded until the name has been copied.
    unsafe {
        let library = libloading::Library::new("libEGL.so.1")?;
        let mut found = std::mem::zeroed();
        ensure!(libc::dladdr(*library.get::<*const c_void>(b"eglGetProcAddress")?, &mut found) != 0);
        let path = CStr::from_ptr(found.dli_fname).to_str()?.to_owned();
        // Other tests may be starting its drivers.
        std::mem::forget(library);
        Ok(path)
    }
}

/// Runs the tests that match `filters` on the chosen setups of `backends`. None if there are no such setups.
fn run(behaviours: &str, overrides: &str, backends: &[BackendKind], filters: &[&str]) -> Result<Option<String>> {
    let Some(names) = choice_of(|setup| backends.contains(&setup.backend)) else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    let library = std::env::current_exe()?.with_file_name("libtercet_egl_stand_in.so");
    std::os::unix::fs::symlink(library.canonicalize()?, folder.path().join("libEGL.so.1"))?;
    let search = format!("{}:{}", folder.path().display(), std::env::var("LD_LIBRARY_PATH").unwrap_or_default());
    let variables = [
        (CHOICE, &names[..]),
        ("LD_LIBRARY_PATH", &search),
        ("STAND_IN", behaviours),
        ("STAND_IN_REAL_EGL", &real_egl()?),
        ("TERCET_DRIVER", overrides),
    ];
    run_apart(filters, &variables).map(Some)
}

/// Runs the calling test again under these behaviours, where it runs `test` on each setup.
fn under(behaviours: &str, overrides: &str, backends: &[BackendKind], test: fn(Setup) -> Result<()>) -> Result<()> {
    if is_apart() {
        for_every_setup(test);
    } else {
        run(behaviours, overrides, backends, &[&this_test(), "--exact"])?;
    }
    Ok(())
}

/// As programs open it: without validation, which would report errors by itself.
fn open_plainly(setup: Setup) -> Result<Device> {
    Ok(tercet::open(setup.desc().validation(false))?)
}

fn draw_quad(device: &mut Device) -> Result<Vec<u8>, Error> {
    let target = device.create_texture(TextureDesc::new("picture", RGBA, SIZE[0], SIZE[1]).target())?;
    let pipeline = device.create_pipeline(quads("fill").target(RGBA))?;
    let mut pass = device.pass(over_ground(target))?;
    pass.set_pipeline(pipeline);
    Quad::new(WHOLE, tone(1)).draw(&mut pass);
    device.submit([pass])?;
    device.read_texture(target)
}

fn draws_a_quad(device: &mut Device) -> Result<()> {
    Picture::new(SIZE[0], draw_quad(device)?).expect(|_, _| tone(1))
}

/// The stand-in takes some widths as its cue.
fn draw_in_viewport(device: &mut Device, width: u32) -> Result<(), Error> {
    let target = device.create_texture(TextureDesc::new("wide", RGBA, 100, 4).target())?;
    let mut pass = device.pass(over_ground(target))?;
    pass.set_pipeline(device.create_pipeline(quads("fill").target(RGBA))?);
    pass.set_viewport(Rect::new(0, 0, width, 4));
    Quad::new(WHOLE, tone(0)).draw(&mut pass);
    device.submit([pass])
}

/// Covers a picture with a fragment stage that has no bindings.
fn shade(device: &mut Device, [width, height]: [u32; 2], fragment: &str) -> Result<Picture, Error> {
    let shader = compile("shade", &format!("{COVER}\n{fragment}"));
    let pipeline = device.create_pipeline(PipelineDesc::new(shader).target(RGBA))?;
    let target = device.create_texture(TextureDesc::new("picture", RGBA, width, height).target())?;
    let mut pass = device.pass(PassDesc::new("shade").color(target))?;
    pass.set_pipeline(pipeline);
    pass.draw(0..3);
    device.submit([pass])?;
    Ok(Picture::new(width, device.read_texture(target)?))
}

fn depth_has_24_bits(device: &mut Device) -> Result<()> {
    let target = device.create_texture(TextureDesc::new("picture", RGBA, SIZE[0], SIZE[1]).target())?;
    let depth = device.create_texture(TextureDesc::new("depth", Format::Depth24, SIZE[0], SIZE[1]).target_only())?;
    let pipeline = device.create_pipeline(quads("fill").target(RGBA).depth(Format::Depth24))?;
    let mut pass = device.pass(over_ground(target).depth(depth))?;
    pass.set_pipeline(pipeline);
    // In 16 bits all three are equal, so the first or the last would be seen.
    for (index, steps) in [16.0, 0.0, 32.0].into_iter().enumerate() {
        Quad::new(WHOLE, tone(index as u32)).at_depth(0.25 + steps / 16_777_216.0).draw(&mut pass);
    }
    device.submit([pass])?;
    Picture::new(SIZE[0], device.read_texture(target)?).expect(|_, _| tone(1))?;
    silent(device)
}

#[track_caller]
fn fails_with<T, E: ToString>(result: Result<T, E>, words: &str) -> Result<()> {
    let message = result.err().with_context(|| format!("no error that says `{words}`"))?.to_string();
    ensure!(message.contains(words), "{message}");
    Ok(())
}

#[test]
fn the_suite_passes_on_a_poor_driver() -> Result<()> {
    let behaviours = "needs_color,depth16,ext_srgb,raw_blits,coarse_frag_coord";
    run(behaviours, "", GL, &["conformance::"]).map(drop)
}

#[test]
fn threads_take_turns_to_start_and_stop_a_driver() -> Result<()> {
    run("one_at_a_time", "", GL, &["all_backends_are_listed_opened_and_closed_at_once"]).map(drop)
}

/// The suite takes a refusal for a pass, so this makes sure that there was none.
#[test]
fn a_poor_driver_keeps_its_formats_and_their_bits() -> Result<()> {
    under("needs_color,depth16,ext_srgb", "", GL, |setup| {
        let mut device = tercet::open(setup.desc())?;
        ensure!(device.caps().workarounds().any(|workaround| workaround.name() == "color_with_depth"));
        ensure!(device.caps().format(Format::Depth16).target.is_available());
        if setup.bare {
            return Ok(());
        }
        ensure!(device.caps().format(Format::Rgba8Srgb).target == Support::Native);
        ensure!(device.caps().format(Format::Depth24).sample.is_available());
        depth_has_24_bits(&mut device)
    })
}

#[test]
fn a_workaround_that_a_trial_would_find_can_be_turned_off() -> Result<()> {
    under(
        "needs_color,raw_blits,coarse_frag_coord",
        "-color_with_depth,-draw_srgb_blits,-position_in_varying",
        GL,
        |setup| {
            ensure!(tercet::open(setup.desc())?.caps().workarounds().next().is_none());
            Ok(())
        },
    )
}

#[test]
fn a_driver_without_those_faults_gets_no_workaround() -> Result<()> {
    under("", "", GL, |setup| {
        ensure!(tercet::open(setup.desc())?.caps().workarounds().next().is_none());
        Ok(())
    })
}

#[test]
fn egl_1_4_draws() -> Result<()> {
    under("egl14", "", GL, |setup| draws_a_quad(&mut tercet::open(setup.desc())?))
}

#[test]
fn an_egl_that_lists_no_devices_draws() -> Result<()> {
    under("no_devices", "", GL, |setup| draws_a_quad(&mut tercet::open(setup.desc())?))
}

#[test]
fn a_context_that_is_too_old_gives_way_to_the_next_backend() -> Result<()> {
    under("old_version", "", &[BackendKind::Gles3, BackendKind::Gl3], |setup| {
        fails_with(tercet::open(setup.desc()), "too old for")?;
        draws_a_quad(&mut tercet::open(setup.desc().backend(BackendKind::Gles2))?)
    })
}

/// The stand-in also makes no context while a lost one exists, as Direct3D 12 does with devices.
#[test]
fn a_reset_is_reported_and_the_lost_context_is_closed_before_the_next_opens() -> Result<()> {
    under("resets", "", GL, |setup| {
        if setup.bare {
            // Only an extension can tell of a reset.
            return Ok(());
        }
        let mut device = open_plainly(setup)?;
        let lost = draw_in_viewport(&mut device, 77).and_then(|()| draw_quad(&mut device));
        ensure!(lost.as_ref().is_err_and(|error| *error.kind() == ErrorKind::DeviceLost), "{:?}", lost.map(drop));

        fails_with(tercet::recover(&mut device, setup.desc().adapter("no such GPU")), "no such GPU")?;
        ensure!(draw_quad(&mut device).is_err_and(|error| *error.kind() == ErrorKind::DeviceLost));
        tercet::recover(&mut device, setup.desc())?;
        draws_a_quad(&mut device)
    })
}

#[test]
fn a_gl_error_fails_the_call_that_met_it() -> Result<()> {
    under("refuses", "", GL, |setup| {
        let mut device = open_plainly(setup)?;
        fails_with(device.create_texture(TextureDesc::new("odd", RGBA, 48, 4)), "GL_INVALID_OPERATION")?;
        draws_a_quad(&mut device)?;

        fails_with(draw_in_viewport(&mut device, 48), "GL_INVALID_VALUE")?;
        // The state cache has that viewport as set, so a second try would pass with a wrong picture.
        ensure!(draw_in_viewport(&mut device, 48).is_err_and(|error| *error.kind() == ErrorKind::DeviceLost));
        tercet::recover(&mut device, setup.desc())?;
        draws_a_quad(&mut device)
    })
}

#[test]
fn nothing_is_drawn_from_a_buffer_that_lost_its_storage() -> Result<()> {
    under("short_of_memory", "", GL, |setup| {
        let mut device = open_plainly(setup)?;
        let is_out_of_memory = |error: Error| matches!(error.kind(), ErrorKind::OutOfMemory { .. });
        let vertices = [vertex(centre(3, 2), tone(2)); 200];
        let buffer = device.create_buffer(BufferDesc::new("points", size_of_val(&vertices) as u64).vertices())?;
        let target = device.create_texture(TextureDesc::new("picture", RGBA, SIZE[0], SIZE[1]).target())?;
        let pipeline = device.create_pipeline(points("plain"))?;
        let draw = |device: &mut Device| {
            let mut pass = device.pass(over_ground(target))?;
            pass.set_pipeline(pipeline);
            pass.set_vertices(0, buffer);
            pass.draw(0..200);
            device.submit([pass])
        };
        let bytes = bytemuck::cast_slice(&vertices);
        ensure!(device.write_buffer(buffer, bytes).is_err_and(is_out_of_memory));
        ensure!(draw(&mut device).is_err_and(is_out_of_memory));
        device.write_buffer(buffer, bytes)?;
        draw(&mut device)?;
        Picture::new(SIZE[0], device.read_texture(target)?).expect(painted(&[(Rect::new(3, 2, 1, 1), tone(2))]))
    })
}

#[test]
fn the_units_of_both_stages_are_counted_together() -> Result<()> {
    fn pipeline(fragment_textures: u32) -> PipelineDesc {
        let declare = |index| format!("@group(0) @binding({index}) var t{index}: texture_2d<f32>;\n");
        let declarations: String = (0..=fragment_textures).map(declare).collect();
        let sum: String =
            (1..=fragment_textures).map(|index| format!(" + textureLoad(t{index}, vec2u(), 0)")).collect();
        let wgsl = format!(
            "{declarations}
            @vertex fn place() -> @builtin(position) vec4f {{ return textureLoad(t0, vec2u(), 0); }}
            @fragment fn fill() -> @location(0) vec4f {{ return vec4f(){sum}; }}"
        );
        PipelineDesc::new(compile("units", &wgsl)).target(RGBA)
    }
    under("few_units", "", GL, |setup| {
        let mut device = open_plainly(setup)?;
        device.create_pipeline(pipeline(7))?;
        fails_with(device.create_pipeline(pipeline(8)), "9 texture units where the device has 8")
    })
}

#[test]
fn a_program_for_atlases_that_has_too_many_units_is_refused_before_anything_runs() -> Result<()> {
    under("few_units", "", ES2, |setup| {
        let declare = |index| format!("@group(0) @binding({index}) var t{index}: texture_2d<f32>;\n");
        let declarations: String = (0..8).map(declare).collect();
        let sum: String = (0..8).map(|index| format!(" + textureSample(t{index}, tiling, at.xy)")).collect();
        let wgsl = format!(
            "{COVER}\n{declarations}@group(0) @binding(8) var tiling: sampler;
            @fragment fn fill(@builtin(position) at: vec4f) -> @location(0) vec4f {{ return vec4f(){sum}; }}"
        );
        // Only then does repeating an odd size take an atlas, and that one more unit to find its level.
        let device = &mut tercet::open(setup.desc().no_extensions())?;
        let shader = compile("eight", &wgsl);
        let pipeline = device.create_pipeline(PipelineDesc::new(shader.clone()).label("eight").target(RGBA))?;
        let odd = device.create_texture(TextureDesc::new("odd", RGBA, 3, 3))?;
        let tiling = device.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))?;
        let group = (0..8).fold(GroupDesc::new(&shader, 0), |group, binding| group.texture(binding, odd));
        let group = device.create_group(group.sampler(8, tiling))?;
        nothing_runs(device, "eight", "and one more to find their levels", |device| {
            let mut pass = pass_with(device, pipeline)?;
            pass.set_group(0, group);
            let ((), line) = at!(pass.draw(0..3));
            Ok(Refused::new(line, pass))
        })
    })
}

#[test]
fn a_program_for_atlases_that_does_not_link_is_refused_before_anything_runs() -> Result<()> {
    under("no_atlases", "", ES2, |setup| {
        let device = &mut tercet::open(setup.desc().no_extensions())?;
        let pipeline = device.create_pipeline(reads("sample_2d").target(RGBA))?;
        let odd = device.create_texture(TextureDesc::new("odd", RGBA, 3, 3))?;
        let tiling = device.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))?;
        let group = device.create_group(read_group("sample_2d", odd, &[tiling]))?;
        nothing_runs(device, "sample_2d", "too long for this GPU", |device| {
            let mut pass = pass_with(device, pipeline)?;
            let ((), line) = at!(Sweep::unit([2, 2]).draw(&mut pass, pipeline, group));
            Ok(Refused::new(line, pass))
        })
    })
}

#[test]
fn a_warmed_program_is_linked_with_its_pipeline() -> Result<()> {
    under("no_atlases", "", ES2, |setup| {
        let device = &mut tercet::open(setup.desc().no_extensions())?;
        let odd = device.create_texture(TextureDesc::new("odd", RGBA, 3, 3))?;
        let [plain, tiling] = [Wrap::Clamp, Wrap::Repeat].map(|wrap| {
            let sampler = device.create_sampler(SamplerDesc::new("sampler", Filter::Linear).wrap(wrap))?;
            device.create_group(read_group("sample_2d", odd, &[sampler]))
        });
        let desc = reads("sample_2d").target(RGBA).warm([(1, plain?)]);
        device.create_pipeline(desc.clone())?;
        let started = device.start_pipeline(desc.warm([(1, tiling?)]))?;
        let error = std::iter::repeat_with(|| device.poll_pipeline(started)).find(|ready| !matches!(ready, Ok(false)));
        let error = error.unwrap().unwrap_err().to_string();
        assert!(error.contains("too long for this GPU"), "{error}");
        Ok(())
    })
}

#[test]
fn targets_that_the_driver_does_not_take_together_are_refused_before_anything_runs() -> Result<()> {
    under("no_depth_with_color", "", GL, |setup| {
        let device = &mut tercet::open(setup.desc())?;
        let color = device.create_texture(TextureDesc::new("color", RGBA, 2, 2).target())?;
        let depth = device.create_texture(TextureDesc::new("depth", Format::Depth16, 2, 2).target_only())?;
        nothing_runs(device, "both", "cannot draw to these together: Rgba8Unorm Depth16", |device| {
            let (pass, line) = at!(device.pass(PassDesc::new("both").color(color).depth(depth))?);
            Ok(Refused::new(line, pass))
        })
    })
}

/// Each goes by way of a scratch texture 48 wide, which the stand-in does not make.
#[test]
fn a_transfer_that_the_driver_refuses_is_refused_before_anything_runs() -> Result<()> {
    under("refuses", "", GL, |setup| {
        let device = &mut open_plainly(setup)?;
        let volume = device.create_texture(TextureDesc::new("volume", RGBA, 96, 4).volume(4).levels(2))?;
        nothing_runs(device, "volume", "GL_INVALID_OPERATION", |_| {
            let (work, line) = at!(Work::generate_mipmaps(volume));
            Ok(Refused::new(line, work))
        })?;

        let layers = device.create_texture(TextureDesc::new("layers", RGBA, 96, 4).layers(2))?;
        let part = |layer| layers.level(0).origin([0, 0, layer]).size([48, 4, 1]);
        nothing_runs(device, "layers", "GL_INVALID_OPERATION", |_| {
            let (work, line) = at!(Work::copy_texture(part(0), part(1)));
            Ok(Refused::new(line, work))
        })
    })
}

#[test]
fn a_gpu_that_claims_more_precision_than_it_has_is_refused() -> Result<()> {
    under("fp16", "", ES2, |setup| fails_with(tercet::open(setup.desc()), "it keeps 10 of the 23 bits"))
}

#[test]
fn a_driver_that_draws_nothing_is_refused() -> Result<()> {
    under("draws_nothing", "", ES2, |setup| fails_with(tercet::open(setup.desc()), "it keeps 0 of the 23 bits"))
}

#[test]
fn a_probes_answer_can_be_given() -> Result<()> {
    under("draws_nothing", "highp_bits=23,exact_division=0", ES2, |setup| {
        let mut device = tercet::open(setup.desc())?;
        shade(&mut device, SIZE, &integers("u32(at.x) << u32(at.y)"))?;
        for quotient in ["(u32(at.x) & 255) / (u32(at.y) & 7)", "bitcast<u32>(at.x) % u32(at.y)"] {
            fails_with(shade(&mut device, SIZE, &integers(quotient)), "division is too coarse")?;
        }
        Ok(())
    })
}

/// A fragment stage that shows the low byte of an integer.
fn integers(expression: &str) -> String {
    format!(
        "@fragment fn fill(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            return vec4f(f32(({expression}) & 255) / 255.0);
        }}"
    )
}

#[test]
fn only_the_integers_that_need_a_coarse_function_are_refused() -> Result<()> {
    under("coarse_functions", "", ES2, |setup| {
        let mut device = tercet::open(setup.desc())?;
        fails_with(shade(&mut device, SIZE, &integers("u32(at.x) << u32(at.y)")), "`exp2` is too coarse")?;
        fails_with(shade(&mut device, SIZE, &integers("firstLeadingBit(u32(at.x))")), "`log2` is too coarse")?;
        shade(&mut device, SIZE, &integers("u32(at.x) * 7 + u32(at.y)"))?
            .expect(|x, y| Vec4::splat((x * 7 + y) as f32 / 255.0))
    })
}

#[test]
fn every_column_of_a_wide_target_knows_its_own_position() -> Result<()> {
    under("coarse_frag_coord", "", ES2, |setup| {
        let fragment = "@fragment fn fill(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(f32(i32(at.x) % 2), fract(at.x) * 0.8, 0.0, 1.0);
        }";
        shade(&mut tercet::open(setup.desc())?, [3840, 2], fragment)?.expect(|x, _| vec4((x % 2) as f32, 0.4, 0.0, 1.0))
    })
}

fn draws_to_full_floats(setup: Setup, expected: bool) -> Result<()> {
    ensure!(tercet::open(setup.desc())?.caps().format(Format::Rgba32Float).target.is_available() == expected);
    Ok(())
}

#[test]
fn a_full_float_target_is_offered_where_colours_reach_it_whole() -> Result<()> {
    under("float_targets", "", ES2, |setup| draws_to_full_floats(setup, !setup.bare))
}

#[test]
fn a_full_float_target_is_withheld_where_colours_are_rounded() -> Result<()> {
    under("float_targets,coarse_output", "", ES2, |setup| draws_to_full_floats(setup, false))
}

#[test]
fn a_hidden_extension_is_emulated() -> Result<()> {
    under("ext_srgb", "-GL_EXT_sRGB", ES2, |setup| {
        let device = tercet::open(setup.desc())?;
        ensure!(matches!(device.caps().format(Format::Rgba8Srgb).sample, Support::Emulated(_)));
        ensure!(device.caps().has(Feature::Derivatives) != setup.bare);
        Ok(())
    })
}

#[test]
fn depth_with_stencil_stands_in_for_24_bit_depth() -> Result<()> {
    under("", "-GL_OES_depth24,-GL_OES_depth_texture", ES2, |setup| match setup.bare {
        true => Ok(()),
        false => depth_has_24_bits(&mut tercet::open(setup.desc())?),
    })
}

/// What the conformance suite does not do: upload much at once, and keep programs.
#[test]
fn a_large_upload_arrives_whole() -> Result<()> {
    let texels = Texels::new([301, 223, 1], 0).bytes();
    on_every_backend(|device| {
        let texture = device.create_texture_with(TextureDesc::new("large", RGBA, 301, 223), &texels)?;
        ensure!(device.read_texture(texture)? == texels);
        Ok(())
    });
    let folder = tempfile::tempdir()?;
    for_every_setup(|setup| draws_a_quad(&mut tercet::open(setup.desc().cache(folder.path()))?));
    Ok(())
}

/// The stand-in prints a workaround's name at each call that the workaround is there to avoid.
#[test]
fn each_workaround_avoids_its_hazard_and_draws_rightly() -> Result<()> {
    let hazards = |report: &str| -> BTreeSet<String> {
        report.split("hazard: ").skip(1).filter_map(|rest| rest.lines().next()).map(str::to_owned).collect()
    };
    let on_the_poor_driver = ["draw_srgb_blits", "color_with_depth", "position_in_varying"];
    let on_lavapipe = ["no_16_bit_windows", "no_deep_windows", "opaque_uniform_offsets", "no_resolve_to_slice"];
    let others = [&on_the_poor_driver[..], &on_lavapipe, &["no_fast_math"]].concat();
    let names = Workaround::ALL.iter().map(|workaround| workaround.name());
    let extra = ["a_large_upload", "a_window_follows_its_size"];

    let forced = names.clone().collect::<Vec<_>>().join(",");
    let Some(report) = run("hazards,ext_srgb", &forced, GL, &[&extra[..], &["conformance::"]].concat())? else {
        return Ok(());
    };
    assert_eq!(hazards(&report), BTreeSet::new());

    let some = ["conformance::indices", "conformance::shadows", "a_discarded_target", "a_resolve_is", "timed_passes"];
    let report = run("hazards,ext_srgb", "", GL, &[&extra[..], &some].concat())?.unwrap_or_default();
    if setups() == Setup::ALL {
        assert_eq!(hazards(&report), names.filter(|name| !others.contains(name)).map(str::to_owned).collect());
    }
    Ok(())
}
