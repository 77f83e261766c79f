//! Mistakes give one typed error on every backend, at the line that made them, and leave the device usable.

use super::*;
use crate::materials::{borrower, gloss, terrain};
use ErrorKind::*;

/// Checks that a call, which must be written on one line, fails there with this kind of error.
macro_rules! fails {
    ($call:expr => $kind:pat) => {
        is_error($call.map(drop), |kind| matches!(kind, $kind), line!())?
    };
}

/// The same for a pass, in which `$mistake` comes after `$before`.
macro_rules! submit_fails {
    ($rig:ident, $desc:expr, $before:expr, |$pass:ident| $mistake:expr => $kind:pat) => {{
        let mut $pass = $rig.pass($desc)?;
        $before(&mut $pass);
        $mistake;
        let result = submit_elsewhere($rig, $pass);
        is_error(result, |kind| matches!(kind, $kind), line!())?
    }};
}

fn submit_elsewhere(rig: &mut Rig<'_>, pass: Pass) -> Result<(), Error> {
    rig.submit([pass])
}

fn is_error(result: Result<(), Error>, is_expected: fn(&ErrorKind) -> bool, line: u32) -> Result<()> {
    let error = result.err().context(format!("the mistake at line {line} was let through"))?;
    let place = (error.location().file(), error.location().line());
    ensure!(is_expected(error.kind()) && place == (file!(), line), "line {line} gave {:?} at {place:?}", error.kind());
    Ok(())
}

async fn still_draws(rig: &mut Rig<'_>) -> Result<()> {
    let filler = rig.filler()?;
    rig.draw(filler, |pass| Quad::new(row(1), tone(0)).draw(pass)).await?.expect(painted(&[(row(1), tone(0))]))
}

fn nothing(_: &mut Pass) {}

pub async fn a_stale_handle_stays_stale_when_its_slot_is_reused(rig: &mut Rig<'_>) -> Result<()> {
    let (target, texture, pipeline) = (rig.target(SIZE)?, rig.target(SIZE)?, rig.filler()?);
    let (buffer, sampler) = (rig.create_vertices("gone", &[0f32; 6])?, rig.sampler(Filter::Nearest)?);
    let (reader, group) = (rig.reader("sample_2d")?, rig.bind("sample_2d", texture, &[sampler])?);
    rig.destroy(texture)?;
    rig.destroy(pipeline)?;
    rig.destroy(buffer)?;
    let _in_their_slots = (rig.target(SIZE)?, rig.filler()?, rig.create_vertices("new", &[0f32; 6])?);
    fails!(rig.destroy(texture) => StaleHandle { kind: "texture" });
    fails!(rig.write(buffer, &[0u32]) => StaleHandle { kind: "buffer" });
    fails!(rig.pass(over_ground(texture)) => StaleHandle { kind: "texture" });
    let on = || over_ground(target);
    submit_fails!(rig, on(), nothing, |pass| pass.set_pipeline(pipeline) => StaleHandle { kind: "pipeline" });
    submit_fails!(rig, on(), nothing, |pass| pass.set_vertices(0, buffer) => StaleHandle { kind: "buffer" });
    let sweep = Sweep::unit(SIZE);
    submit_fails!(rig, on(), nothing, |pass| sweep.draw(&mut pass, reader, group) => StaleGroup { kind: "texture", .. });
    let readback = rig.start_texture_read(target)?;
    rig.arrival(readback).await?;
    fails!(rig.poll_read(readback) => StaleHandle { kind: "read-back" });
    still_draws(rig).await
}

pub async fn nothing_reaches_past_an_end(rig: &mut Rig<'_>) -> Result<()> {
    let (target, dots) = (rig.target(SIZE)?, rig.create_pipeline(points("plain"))?);
    let (vertices, indices) =
        (rig.create_vertices("three", &[[0f32; 6]; 3])?, rig.create_indices("far", &[0u16, 2, 7])?);
    fails!(rig.write(vertices.at(68), &[0u32; 2]) => OutOfRange { end: 76, available: 72, .. });
    fails!(rig.write(vertices.at(u64::MAX), &[0u32]) => OutOfRange { .. });
    fails!(rig.write(vertices.at(2), &[0u32]) => Misaligned { value: 2, multiple: 4, .. });
    fails!(rig.write_texture(target, &[0; 8]) => WrongSize { expected: 924, given: 8, .. });
    fails!(rig.start_texture_read(target.level(1)) => OutOfRange { end: 2, available: 1, .. });
    let corner = target.level(0).origin([20, 0, 0]).size([2, 1, 1]);
    fails!(rig.write_texture(corner, &[0; 8]) => OutOfRange { end: 22, available: 21, .. });
    fails!(rig.create_texture(TextureDesc::new("vast", RGBA, u32::MAX, 1)) => OverLimit { .. });
    let on = || over_ground(target);
    let ready = |pass: &mut Pass| {
        pass.set_pipeline(dots);
        pass.set_vertices(0, vertices);
        pass.set_indices(indices);
        pass.draw_indexed(0..2);
    };
    submit_fails!(rig, on(), ready, |pass| pass.draw(1..4) => TooFewVertices { needed: 4, available: 3, .. });
    submit_fails!(rig, on(), ready, |pass| pass.draw_indexed(0..3) => TooFewVertices { needed: 8, available: 3, .. });
    submit_fails!(rig, on(), ready, |pass| pass.draw_indexed(2..4) => OutOfRange { end: 4, available: 3, .. });
    submit_fails!(rig, on(), ready, |pass| pass.draw_indexed_instanced(0..2, -1, 0..1) => Invalid { .. });
    submit_fails!(rig, on(), ready, |pass| pass.set_viewport(Rect::new(1, 0, 21, 5)) => OutOfRange { end: 22, .. });
    still_draws(rig).await
}

pub async fn a_draw_names_what_it_lacks(rig: &mut Rig<'_>) -> Result<()> {
    let (target, texture) = (rig.target(SIZE)?, rig.target(SIZE)?);
    let (filler, dots, reader) = (rig.filler()?, rig.create_pipeline(points("plain"))?, rig.reader("sample_2d")?);
    let (no_sampler, vertices) = (rig.bind("sample_2d", texture, &[])?, rig.create_vertices("one", &[0f32; 6])?);
    let other_shape = rig.bind("load_float", texture, &[])?;
    let on = || over_ground(target);
    let with = |pipeline, group: Option<Group>, uniform_bytes| {
        move |pass: &mut Pass| {
            pass.set_pipeline(pipeline);
            pass.set_uniform_bytes(FIRST_UNIFORM, &vec![0; uniform_bytes]);
            group.into_iter().for_each(|group| pass.set_group(1, group));
        }
    };
    submit_fails!(rig, on(), nothing, |pass| pass.draw(0..3) => NoPipeline);
    submit_fails!(rig, on(), with(filler, None, 16), |pass| pass.draw(0..6) => MissingUniforms { given: 16, .. });
    submit_fails!(rig, on(), with(dots, None, 0), |pass| pass.draw(0..1) => MissingVertices { stream: 0, .. });
    submit_fails!(rig, on(), with(filler, None, 48), |pass| pass.draw_indexed(0..1) => MissingIndices);
    submit_fails!(rig, on(), with(reader, None, 48), |pass| pass.draw(0..3) => MissingGroup { index: 1, .. });
    let (lacking, unlike) = (with(reader, Some(no_sampler), 48), with(reader, Some(other_shape), 48));
    submit_fails!(rig, on(), lacking, |pass| pass.draw(0..3) => MissingBinding { binding: 1, .. });
    submit_fails!(rig, on(), unlike, |pass| pass.draw(0..3) => WrongGroup { index: 1, .. });
    submit_fails!(rig, on(), nothing, |pass| pass.set_indices(vertices) => WrongUse { needed: "indices", .. });
    fails!(rig.pass(PassDesc::window()) => NoWindow);
    still_draws(rig).await
}

pub async fn what_is_swapped_in_after_a_sound_draw_is_checked_too(rig: &mut Rig<'_>) -> Result<()> {
    let (target, texture, dots) = (rig.target(SIZE)?, rig.target(SIZE)?, rig.create_pipeline(points("plain"))?);
    let (three, one) = (rig.create_vertices("three", &[[0f32; 6]; 3])?, rig.create_vertices("one", &[0f32; 6])?);
    let (near, far) = (rig.create_indices("near", &[0u16, 2])?, rig.create_indices("far", &[0u16, 7])?);
    let on = || over_ground(target);
    let swap = |vertices: BufferRange, indices| {
        move |pass: &mut Pass| {
            pass.set_pipeline(dots);
            pass.set_vertices(0, three);
            pass.set_indices(near);
            pass.draw_indexed(0..2);
            pass.set_vertices(0, vertices);
            pass.set_indices(indices);
        }
    };
    let (shorter, later, farther) = (swap(one.into(), near), swap(three.at(24), near), swap(three.into(), far));
    submit_fails!(rig, on(), shorter, |pass| pass.draw_indexed(0..2) => TooFewVertices { available: 1, .. });
    submit_fails!(rig, on(), later, |pass| pass.draw(0..3) => TooFewVertices { available: 2, .. });
    submit_fails!(rig, on(), farther, |pass| pass.draw_indexed(0..2) => TooFewVertices { needed: 8, .. });
    submit_fails!(rig, on(), later, |pass| pass.set_vertices(0, three.at(2)) => Misaligned { .. });
    submit_fails!(rig, on(), later, |pass| pass.set_vertices(0, three.at(76)) => OutOfRange { .. });
    submit_fails!(rig, on(), later, |pass| pass.set_vertices(0, near) => WrongUse { needed: "vertices", .. });
    submit_fails!(rig, on(), later, |pass| pass.set_indices(three) => WrongUse { needed: "indices", .. });

    let (reader, nearest) = (rig.reader("sample_2d")?, rig.sampler(Filter::Nearest)?);
    let sound = rig.bind("sample_2d", texture, &[nearest])?;
    let swap = |group| {
        move |pass: &mut Pass| {
            Sweep::unit(SIZE).draw(pass, reader, sound);
            pass.set_group(1, group);
        }
    };
    let (lacking, unlike) = (swap(rig.bind("sample_2d", texture, &[])?), swap(rig.bind("load_float", texture, &[])?));
    let circular = swap(rig.bind("sample_2d", target, &[nearest])?);
    submit_fails!(rig, on(), lacking, |pass| pass.draw(0..3) => MissingBinding { binding: 1, .. });
    submit_fails!(rig, on(), unlike, |pass| pass.draw(0..3) => WrongGroup { index: 1, .. });
    submit_fails!(rig, on(), circular, |pass| pass.draw(0..3) => SamplesOwnTarget { .. });
    still_draws(rig).await
}

pub async fn formats_must_match(rig: &mut Rig<'_>) -> Result<()> {
    let (target, filler) = (rig.target(SIZE)?, rig.filler()?);
    let red = rig.create_texture(TextureDesc::new("red", Format::R8Unorm, SIZE[0], SIZE[1]).target())?;
    let plain = rig.create_texture(TextureDesc::new("plain", RGBA, SIZE[0], SIZE[1]))?;
    submit_fails!(rig, over_ground(red), nothing, |pass| pass.set_pipeline(filler) => TargetMismatch { .. });
    fails!(rig.submit([Work::copy_texture(red, target)]) => Invalid { .. });
    fails!(rig.pass(over_ground(plain)) => WrongUse { needed: "target", .. });
    fails!(rig.create_pipeline(quads("fill_uint").target(RGBA)) => ShaderMismatch { .. });
    fails!(rig.create_pipeline(quads("no_such_entry").target(RGBA)) => ShaderMismatch { .. });
    for entry in ["load_uint", "sample_cube", "load_depth"] {
        fails!(rig.create_group(read_group(entry, plain, &[])) => BindingMismatch { binding: 0, .. });
    }
    still_draws(rig).await
}

pub async fn a_pass_cannot_sample_its_own_target(rig: &mut Rig<'_>) -> Result<()> {
    let (target, nearest, sweep) = (rig.target(SIZE)?, rig.sampler(Filter::Nearest)?, Sweep::unit(SIZE));
    let (reader, group) = (rig.reader("sample_2d")?, rig.bind("sample_2d", target, &[nearest])?);
    let on = over_ground(target);
    submit_fails!(rig, on, nothing, |pass| sweep.draw(&mut pass, reader, group) => SamplesOwnTarget { .. });
    still_draws(rig).await
}

pub async fn one_mistake_stops_the_whole_submission(rig: &mut Rig<'_>) -> Result<()> {
    let target = rig.target(SIZE)?;
    rig.run(over_ground(target), |_| {})?;
    let (sound, mut faulty) = (rig.pass(PassDesc::new("sound").color(target))?, rig.pass(over_ground(target))?);
    faulty.pop_debug_group();
    ensure!(rig.submit([sound, faulty]).is_err());
    rig.picture(target).await?.expect(|_, _| GROUND)
}

pub async fn uniforms_of_another_variant_or_material_are_refused(rig: &mut Rig<'_>) -> Result<()> {
    let (target, look) = (rig.target(SIZE)?, gloss::Gloss::default());
    let (plain, cubemap) = (gloss::Variant::default(), gloss::Variant { cubemap: true });
    let glossy = rig.create_pipeline(PipelineDesc::new(gloss::shader(cubemap)).target(RGBA))?;
    let ground = rig.create_pipeline(PipelineDesc::new(terrain::shader()).target(RGBA))?;
    let buffer = rig.create_buffer_with(BufferDesc::new("look", 32).uniform(), &[look.for_variant(plain)])?;
    let group = rig.create_group(gloss::Group1 { material: Some(buffer.into()) }.desc())?;
    let on = || over_ground(target);
    let recorded = |pass: &mut Pass| {
        pass.set_pipeline(glossy);
        pass.set_uniforms(&look.for_variant(plain));
    };
    let buffered = |pass: &mut Pass| {
        pass.set_pipeline(glossy);
        pass.set_group(1, group);
    };
    let lent = |pass: &mut Pass| {
        pass.set_pipeline(ground);
        pass.set_uniforms(&borrower::pack_object(&Default::default(), &Default::default(), Default::default()));
    };
    submit_fails!(rig, on(), recorded, |pass| pass.draw(0..3) => WrongUniforms { .. });
    submit_fails!(rig, on(), buffered, |pass| pass.draw(0..3) => WrongUniforms { .. });
    submit_fails!(rig, on(), lent, |pass| pass.draw(0..3) => WrongUniforms { .. });
    rig.write(buffer, &[look.for_variant(cubemap)])?;
    let record = |pass: &mut Pass| {
        buffered(pass);
        pass.draw(0..3);
    };
    let row = |x| if x == 0 { vec4(1.0, 2.0, 3.0, 6.0) } else { vec4(4.0, 5.0, 7.0, 0.0) };
    rig.draw(glossy, record).await?.expect(|x, _| row(x) / 255.0)
}

pub async fn two_writable_bindings_cannot_overlap(rig: &mut Rig<'_>) -> Result<()> {
    let shader = wgsl::bindings::shader();
    let writer = rig.create_compute_pipeline(ComputePipelineDesc::new(shader.clone()).entry_point("write_two"));
    let Some(writer) = granted(rig.has(Feature::Compute), writer)? else { return Ok(()) };
    let desc = PipelineDesc::new(shader.clone()).fragment("count").topology(Topology::Points).target(RGBA);
    let (counter, target) = (rig.create_pipeline(desc)?, rig.target([1, 1])?);
    let buffer = rig.create_buffer(BufferDesc::new("words", 1024).storage())?;
    let texture = rig.create_texture(TextureDesc::new("pyramid", RGBA, 2, 2).levels(2).storage())?;
    let near = || GroupDesc::new(&shader, 0).buffer(0, buffer.range(0..512)).texture(2, texture.levels(0..1));
    let apart = rig.create_group(near().buffer(1, buffer.range(512..768)).texture(3, texture.levels(1..2)))?;
    let same_bytes = rig.create_group(near().buffer(1, buffer.range(256..260)))?;
    let same_level = rig.create_group(near().texture(3, texture.levels(0..1)))?;
    let far = rig.create_group(GroupDesc::new(&shader, 1).buffer(0, buffer.at(768)))?;
    let whole = rig.create_group(GroupDesc::new(&shader, 1).buffer(0, buffer))?;

    let dispatch = |rig: &mut Rig<'_>, groups: [Group; 2]| {
        let mut pass = rig.compute_pass("write")?;
        pass.set_pipeline(writer);
        pass.set_group(0, groups[0]);
        pass.set_group(1, groups[1]);
        pass.dispatch(1, 1, 1);
        rig.submit([pass])
    };
    for (groups, names) in
        [([same_bytes, far], "left right"), ([same_level, far], "fine coarse"), ([apart, whole], "left far")]
    {
        let error = dispatch(rig, groups).err().context("an overlap was let through")?;
        ensure!(
            matches!(error.kind(), AliasedStorage { first, second, .. } if format!("{first} {second}") == names),
            error
        );
    }
    dispatch(rig, [apart, far])?;

    // Each of these groups is sound beside another, so only the last pair is a mistake.
    let only_left = rig.create_group(GroupDesc::new(&shader, 0).buffer(0, buffer.at(768)))?;
    let start = rig.create_group(GroupDesc::new(&shader, 1).buffer(0, buffer.range(0..4)))?;
    let sound_draws = |pass: &mut Pass| {
        pass.set_pipeline(counter);
        for groups in [[apart, far], [only_left, start]] {
            pass.set_group(0, groups[0]);
            pass.set_group(1, groups[1]);
            pass.draw(0..1);
        }
        pass.set_group(1, far);
    };
    submit_fails!(rig, over_ground(target), sound_draws, |pass| pass.draw(0..1) => AliasedStorage { .. });
    rig.run(over_ground(target), |pass| {
        pass.set_pipeline(counter);
        pass.set_group(0, apart);
        pass.set_group(1, far);
        pass.draw(0..1);
    })?;
    let words = rig.words(buffer).await?;
    equal([words[0], words[768 / 4]], [2, 4])
}

/// The suite fails on any message from the API's validation, so what is granted here is also valid there.
pub async fn a_pipeline_past_the_devices_limits_is_refused(rig: &mut Rig<'_>) -> Result<()> {
    let (shader, limits) = (wgsl::bindings::shader(), rig.caps().limits);
    let compute = |entry| ComputePipelineDesc::new(shader.clone()).entry_point(entry);
    let has_nine = rig.has(Feature::Compute) && limits.storage_buffers >= 9;
    granted(has_nine, rig.create_compute_pipeline(compute("add")))?;
    granted(rig.format(RGBA).read_write_storage.is_available(), rig.create_compute_pipeline(compute("brighten")))?;

    let render = |entry| PipelineDesc::new(shader.clone()).fragment(entry);
    let wide = Format::Rgba32Float;
    if rig.format(wide).target.is_available() && limits.color_targets >= 3 {
        let fits = limits.color_bytes_per_sample >= 48;
        let pipeline = granted(fits, rig.create_pipeline(render("three").target(wide).target(wide).target(wide)))?;
        let mut pass = PassDesc::new("wide");
        for _ in 0..3 {
            pass = pass.color(rig.create_texture(TextureDesc::new("wide", wide, 1, 1).target())?);
        }
        granted(fits, rig.run(pass, |pass| pipeline.into_iter().for_each(|pipeline| pass.set_pipeline(pipeline))))?;
    }
    still_draws(rig).await
}
