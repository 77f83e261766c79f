//! The command line.

use crate::{demo, drawn, printed};
use tercet_parity::{Difference, Picture, Report};

const SMALL: &str = "--backend gl3 --scene outline --size 75x41";

#[test]
fn it_lists_its_scenes() {
    assert!(printed(&mut demo("--scene list")).lines().take(3).eq(["oil-slick", "water", "outline"]));
}

#[test]
fn a_reader_that_has_left_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (options, status) in [("--parameters", 0), ("--out picture.png", 0), ("--set nothing=1 --out no.png", 1)] {
        let (_, unread) = std::io::pipe().unwrap();
        let mut command = demo(&format!("{SMALL} {options}"));
        command.current_dir(&folder).stdout(unread.try_clone().unwrap()).stderr(unread);
        assert_eq!(command.status().unwrap().code(), Some(status), "{options}");
    }
    assert!(Picture::load(folder.path().join("picture.png")).unwrap() == drawn(SMALL));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = || std::fs::File::create("/dev/full").unwrap();
    for options in ["--scene list", &format!("{SMALL} --parameters")] {
        let output = demo(options).stdout(full()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("error: cannot write to standard output: No space left"), "{options}: {said}");
        assert_eq!(output.status.code(), Some(1), "{options}");
        assert_eq!(demo(options).stdout(full()).stderr(full()).status().unwrap().code(), Some(1), "{options}");
    }
}

#[test]
fn a_setting_follows_a_preset_and_what_is_listed_can_be_set_again() {
    let bold = drawn(&format!("{SMALL} --preset bold"));
    let listed = printed(&mut demo(&format!("{SMALL} --parameters")));
    let settings: String = listed.lines().map(|line| format!(" --set {}", line.split(' ').next().unwrap())).collect();
    assert!(settings.contains("wetness=0") && settings.contains("line_color="), "{settings}");
    let plain = drawn(&format!("{SMALL} --preset bold {settings}"));
    assert_eq!((plain.width(), plain.height()), (75, 41));
    assert!(plain == drawn(SMALL) && !Difference::between(&plain, &bold).is_match());
}

#[test]
fn a_mistake_is_named_and_leaves_the_old_picture_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("old.png");
    std::fs::write(&file, "old").unwrap();
    for (arguments, status, words) in [
        ("--set depth_treshold=1", 1, "did you mean `depth_threshold`?"),
        ("--set weather.wetnes=1", 1, "did you mean `wetness`?"),
        ("--set light.wetness=1", 1, "did you mean `weather.wetness`?"),
        ("--set strength=1.5", 1, "strength"),
        ("--set strength=inf", 1, "strength"),
        ("--set width=1.5", 1, "width"),
        ("--set line_color=1,0", 1, "line_color"),
        ("--preset blod", 1, "bold"),
        ("--size 99999x2", 1, "99999"),
        ("--set strength=nan", 2, "nan"),
        ("--set strength", 2, "NAME=VALUE"),
        ("--size 0x5", 2, "at least 1"),
        ("--view 1,2,3,1,2,3,40", 2, "apart"),
        ("--time inf", 2, "finite"),
    ] {
        let output =
            demo(&format!("--backend gl3 --scene outline {arguments}")).arg("--out").arg(&file).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(words), "{arguments}: {output:?}");
    }
    assert_eq!(std::fs::read(file).unwrap(), b"old");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_says_how_to_draw_without_one() {
    let output = demo("").output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("--out"), "{output:?}");
}

#[test]
fn a_comparison_writes_five_pictures_side_by_side_and_a_case_for_the_report() {
    let folder = tempfile::tempdir().unwrap();
    let text = printed(demo("--scene outline --size 160x90 --time 2 --set wetness=0.5 --compare").arg(folder.path()));
    assert!(tercet::BACKENDS.iter().all(|backend| text.contains(backend.name())), "{text}");
    assert!(Picture::load(folder.path().join("outline.png")).unwrap().width() >= 5 * 160);
    let report = Report::load(folder.path()).unwrap();
    let [case] = report.cases() else { panic!("there are {} cases", report.cases().len()) };
    assert!(case.passed() && case.runs.len() == 5);
    assert!(case.command.as_ref().is_some_and(|command| command.contains("--time 2 --set wetness=0.5")));
}

#[test]
fn a_comparison_can_leave_backends_out_but_one_alone_does_not_pass() {
    let folder = tempfile::tempdir().unwrap();
    let compare = |backends: &str| {
        let mut command = demo(&format!("--scene outline --size 160x90 --backends {backends} --compare"));
        command.arg(folder.path());
        command
    };
    let text = printed(&mut compare("gl3,gles3"));
    assert!(text.contains("outline.png: gles3, gl3\n"), "{text}");
    assert_eq!(compare("gl3").output().unwrap().status.code(), Some(1));
}
