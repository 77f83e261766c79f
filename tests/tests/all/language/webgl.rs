//! Draws fragment shaders in headless Chromium, whose WebGL 1 enforces rules of GLSL ES 100 that desktop drivers waive.

use anyhow::{Context, Result};
use std::process::Command;

const PAGE: &str = include_str!("webgl.html");

const FLAGS: &[&str] = &[
    "--headless",
    "--dump-dom",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-watchdog",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// Takes names with their GLSL, and gives a line for each that is refused or does not draw pure green.
pub fn faults(shaders: Vec<(String, String)>) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let page = folder.path().join("page.html");
    std::fs::write(&page, PAGE.replace("SHADERS", &serde_json::to_string(&shaders)?.replace('<', "\\u003c")))?;
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(FLAGS).arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    // Chromium's sandbox refuses to start as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&page.metadata()?) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg(&page).output().context("cannot run `chromium`; CHROMIUM can name another")?;
    let document = String::from_utf8_lossy(&output.stdout);
    let answer = document.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let answer = answer.map(|(answer, _)| answer).filter(|answer| !answer.is_empty());
    let answer = answer.with_context(|| format!("Chromium gave no answer: {}", String::from_utf8_lossy(&output.stderr)))?;
    Ok(serde_json::from_str(&html_escape::decode_html_entities(answer))?)
}
