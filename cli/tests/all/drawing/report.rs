//! The files that `--report` writes beside the page. web/tests/test_report.py uses the page itself in a browser.

use super::{Folder, LIT, PAIR, column, scenes};
use tercet_parity::Scene;

const MARKUP: &str = "</script><img src=x onerror=\"document.title='injected'\"><!-- & ' \u{1B}";
/// As much of that as a file's name can hold.
const FILE: &str =
    if cfg!(windows) { "a & b's.wgsl" } else { "<img src=x onerror=\"document.title='injected'\">.wgsl" };

#[test]
fn the_json_and_junit_reports_keep_users_text_as_text() {
    let folder = Folder::with(&[(FILE, &format!("// {MARKUP}\n{LIT}"))]);
    scenes::shifted(Scene::new(MARKUP).command("cargo test bands")).save(folder.path("scenes")).unwrap();
    let outcome = folder.tercet(&format!("parity . --scenes scenes --report out --json {PAIR}")).exits(1);
    assert_eq!(folder.read("out/report.json"), outcome.stdout);
    let cases = outcome.cases();
    assert_eq!(column(&cases, "verdict"), ["match", "differ"]);
    let words = shlex::split(cases[0]["command"].as_str().unwrap()).unwrap();
    assert!(words[2].ends_with(FILE), "{words:?}");

    let junit = folder.read("out/junit.xml");
    let mut elements = Vec::new();
    for event in xml::EventReader::from_str(&junit) {
        if let xml::reader::XmlEvent::StartElement { name, attributes, .. } = event.unwrap() {
            let values: Vec<_> = attributes.into_iter().map(|attribute| attribute.value).collect();
            elements.push((name.local_name, values));
        }
    }
    let names: Vec<_> = elements.iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["testsuites", "testsuite", "testcase", "system-out", "testcase", "failure"]);
    assert_eq!(elements[0].1, ["2", "1", "0", "0"]);
    assert_eq!(elements[4].1[1], MARKUP.replace('\u{1B}', "\u{FFFD}"));
}
