//! Whole submissions: their steps, and what a caller is told when the core or the backend refuses one.

use crate::rig::{EDGE, RGBA, Rig, window_desc};
use tercet_renderer_core::backend::{BackendError, Refusal, Step};
use tercet_renderer_core::*;
use tercet_shader_types::Profile;

/// Makes the backend refuse the next submission.
fn refuse(rig: &Rig, step: usize, draw: Option<(Pipeline, u32)>) {
    let cause = BackendError::Unsupported("no room".into());
    rig.log.borrow_mut().failure = Some(BackendError::Refused(Box::new(Refusal { step, draw, cause })));
}

#[track_caller]
fn assert_refused(result: Result<(), Error>, label: &'static str, line: u32) {
    let error = result.unwrap_err();
    let expected = ErrorKind::Unsupported { label: label.into(), backend: BackendKind::Null, reason: "no room".into() };
    assert_eq!(error.kind(), &expected);
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));
}

#[test]
fn a_mistake_keeps_the_whole_submission_from_the_backend() {
    let mut rig = Rig::new();
    let (pipeline, vertices, copy) = (rig.pipeline("plain", "white"), rig.vertices(3), rig.texture());
    let (valid, mut invalid) = (rig.pass(), rig.pass());
    invalid.set_pipeline(pipeline);
    invalid.set_vertices(0, vertices);
    invalid.draw(0..3);
    let ((), line) = (invalid.draw(1..4), line!());
    invalid.draw(0..9);
    let error = rig.device.submit([valid.into(), Work::copy_texture(rig.target, copy), invalid.into()]).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::TooFewVertices { buffer: "vertices".into(), needed: 4, available: 3 });
    assert_eq!(error.location().line(), line);
    assert!(rig.log.borrow().submissions.is_empty());
    assert_eq!(rig.device.take_stats(), Stats::default());
}

#[test]
fn a_backends_refusal_of_a_draw_has_its_line_and_its_pipelines_label() {
    let mut rig = Rig::new();
    let (pipeline, vertices) = (rig.pipeline("plain", "white"), rig.vertices(3));
    let (first, mut second) = (rig.pass(), rig.pass());
    second.set_pipeline(pipeline);
    second.set_vertices(0, vertices);
    second.draw(0..3);
    let ((), line) = (second.draw(0..3), line!());
    second.draw(0..3);
    refuse(&rig, 1, Some((pipeline, 1)));
    assert_refused(rig.device.submit([first, second]), "plain white", line);
    assert_eq!(rig.device.take_stats(), Stats::default());
}

#[test]
fn a_backends_refusal_of_a_step_has_its_line_and_label() {
    let mut rig = Rig::new();
    let levels = rig.device.create_texture(TextureDesc::new("levels", RGBA, EDGE, EDGE).mipmaps()).unwrap();
    let copy = rig.texture();
    let [from, to] = ["from", "to"].map(|label| rig.buffer(BufferDesc::new(label, 16).storage()));
    for (step, label) in ["pass", "image", "levels", "to"].into_iter().enumerate() {
        let first_line = line!() + 4;
        let work = [
            // With one level there is nothing to do, so this is no step.
            Work::generate_mipmaps(copy),
            rig.device.pass(PassDesc::new("pass").color(rig.target)).unwrap().into(),
            Work::copy_texture(rig.target, copy),
            Work::generate_mipmaps(levels),
            Work::copy_buffer(from, to),
        ];
        refuse(&rig, step, None);
        assert_refused(rig.device.submit(work), label, first_line + step as u32);
    }
}

#[test]
fn only_a_submission_that_ran_discards_a_target() {
    let mut rig = Rig::new();
    let copy = rig.texture();
    for is_refused in [true, false] {
        let pass = rig.device.pass(PassDesc::new("pass").color(ColorAttachment::new(rig.target).discard())).unwrap();
        if is_refused {
            refuse(&rig, 0, None);
        }
        assert_eq!(rig.device.submit([pass]).is_err(), is_refused);
        let read = rig.device.submit([Work::copy_texture(rig.target, copy)]).map_err(|error| error.kind().clone());
        assert_eq!(read, if is_refused { Ok(()) } else { Err(ErrorKind::Discarded { texture: "target".into() }) });
    }
}

#[test]
fn a_window_starts_each_submission_cleared_and_is_presented_once() {
    let mut rig = Rig::new();
    let window = rig.device.create_window(window_desc()).unwrap();
    let passes = [(); 2].map(|()| rig.device.pass(PassDesc::window().keep()).unwrap());
    rig.device.submit(passes).unwrap();
    let log = rig.log.borrow();
    let [Step::Render(first, _), Step::Render(second, _)] = &log.submissions[0][..] else { panic!("not two passes") };
    assert_eq!([first, second].map(|pass| pass.colors[0].unwrap().load), [Load::Clear(Color::TRANSPARENT), Load::Keep]);
    assert_eq!(log.presents.iter().map(|present| present.window).collect::<Vec<_>>(), [window]);
}

#[test]
fn vertices_that_the_pass_writes_as_storage_are_a_conflict_after_any_draw() {
    let mut rig = Rig::new();
    let (pipeline, vertices) = (rig.pipeline("plain", "counting"), rig.vertices(3));
    let counts = rig.buffer(BufferDesc::new("counts", 24).storage().vertices());
    let group = rig.group(2, |desc| desc.buffer(0, counts));
    let mut pass = rig.pass();
    pass.set_pipeline(pipeline);
    pass.set_group(2, group);
    for buffer in [vertices, counts] {
        pass.set_vertices(0, buffer);
        pass.draw(0..3);
    }
    assert_eq!(rig.submit(pass).unwrap_err().kind(), &ErrorKind::StorageConflict { label: "counts".into() });
}

#[test]
fn a_count_past_the_loop_cap_of_es_2_is_refused_only_under_its_profile() {
    let too_large = ErrorKind::IntegerTooLarge { name: "steps".into(), value: 16_000_001, limit: 16_000_000 };
    for (profile, expected) in [(None, None), (Some(Profile::Es2), Some(too_large))] {
        let mut rig = Rig::with_profile(profile);
        let (pipeline, vertices) = (rig.pipeline("plain", "stepped"), rig.vertices(3));
        let mut pass = rig.pass();
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, vertices);
        for steps in [16_000_000i32, 16_000_001] {
            pass.set_uniform_bytes(Place::Binding { group: 3, binding: 0 }, &steps.to_le_bytes());
            pass.draw(0..3);
        }
        assert_eq!(rig.submit(pass).err().map(|error| error.kind().clone()), expected);
    }
}
