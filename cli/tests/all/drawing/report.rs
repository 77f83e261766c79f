//! The page, used in Chromium, and the files beside it.

use super::{Folder, LIT, Outcome, PAIR, column, items, scenes};
use serde_json::{Value, json};
use std::process::Command;
use tercet_parity::Scene;

const MARKUP: &str = "</script><img src=x onerror=\"document.title='injected'\"><!-- & ' \u{1B}";
/// As much of that as a file's name can hold.
const FILE: &str =
    if cfg!(windows) { "a & b's.wgsl" } else { "<img src=x onerror=\"document.title='injected'\">.wgsl" };

/// Runs `report.js` in the page, and gives what it saw.
fn browse(folder: &Folder) -> Value {
    // Alone in a folder, so that it can rely on no other file.
    let page = format!("{}<script>{}</script>", folder.read("out/index.html"), include_str!("report.js"));
    let alone = Folder::with(&[("page.html", &page)]);
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--dump-dom", "--disable-gpu", "--virtual-time-budget=600000", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    // The sandbox does not start as root, and the page is our own.
    chromium.args(["--no-sandbox", "--window-size=1400,900"]);
    chromium.arg(format!("--user-data-dir={}", alone.path("profile").display())).arg(alone.path("page.html"));
    let Outcome { stdout, stderr, .. } = Outcome::of(&mut chromium);
    let answer = stdout.rsplit_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let (answer, _) = answer.unwrap_or_else(|| panic!("Chromium gave no answer: {stderr}"));
    serde_json::from_str(&html_escape::decode_html_entities(answer)).unwrap()
}

#[test]
fn the_report_shows_the_failure_first_in_every_view_and_keeps_users_text_as_text() {
    let folder = Folder::with(&[(FILE, &format!("// {MARKUP}\n{LIT}"))]);
    scenes::shifted(Scene::new(MARKUP).command("cargo test bands")).save(folder.path("scenes")).unwrap();
    let outcome = folder.tercet(&format!("parity . --scenes scenes --report out --json {PAIR}")).exits(1);
    assert_eq!(folder.read("out/report.json"), outcome.stdout);
    let cases = outcome.cases();
    assert_eq!(column(&cases, "verdict"), ["match", "differ"]);
    let words = shlex::split(cases[0]["command"].as_str().unwrap()).unwrap();
    assert!(words[2].ends_with(FILE), "{words:?}");

    let seen = browse(&folder);
    assert_eq!((&seen["errors"], &seen["title"]), (&json!([]), &json!("Failed: Tercet parity")));
    let matrix = json!([["gles2", "gl3", "vulkan"], ["differ", "baseline", ""], ["match", "", "baseline"]]);
    assert_eq!(seen["matrix"], matrix);
    assert_eq!(seen["heading"], format!("{MARKUP} differ"));
    // These are the pixel at 3, 2, where gles2 has 8 more red.
    let (base, other) = (json!([24, 24, 100]), json!([32, 24, 100]));
    assert_eq!(seen["sideBySide"], json!([other, base]));
    assert_eq!(seen["readout"], json!(["x 3, y 2", "gles2  32  24 100 255", "gl3  24  24 100 255"]));
    assert_eq!(seen["flip"], json!([base, other]));
    assert_eq!(seen["slider"], json!([base, other]));
    assert_eq!(seen["heat"], json!([235, 137, 41]));

    assert_eq!((&seen["filtered"], &seen["command"]), (&json!([true, false]), &cases[0]["command"]));
    assert!(items(&seen["code"])[0].as_str().unwrap().contains(MARKUP));
    assert!(items(&seen["code"])[1].as_str().unwrap().contains("#version 100"));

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
