//! Runs shaders in headless Chromium, whose WebGL 1 enforces rules of GLSL ES 100 that desktop drivers waive.

use anyhow::{Context, Result};
use std::process::Command;
use tercet::Shader;
use tercet::reflect::Stage;
use tercet_shader_compiler::Target;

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

/// Something for the page to check.
pub struct Job(serde_json::Value);

impl Job {
    /// The fragment stage must draw pure green.
    pub fn green(name: String, fragment: String) -> Self {
        Self(serde_json::json!({ "name": name, "fragment": fragment, "draws": true }))
    }

    /// The shader's first stage of each kind must compile and link, in WebGL 1 and in WebGL 2.
    pub fn links(name: &str, shader: &Shader) -> [Self; 2] {
        [Target::Glsl100, Target::Glsl300].map(|target| {
            let [vertex, fragment] = [Stage::Vertex, Stage::Fragment].map(|stage| {
                let entry = shader.variant().entry_points.iter().find(|entry| entry.stage == stage)?;
                Some(shader.glsl(entry, target).unwrap().0)
            });
            Self(serde_json::json!({ "name": format!("{name} as {target}"), "vertex": vertex, "fragment": fragment }))
        })
    }
}

/// A line for each job that fails.
pub fn faults(jobs: Vec<Job>) -> Result<Vec<String>> {
    let jobs: serde_json::Value = jobs.into_iter().map(|job| job.0).collect();
    let folder = tempfile::tempdir()?;
    let page = folder.path().join("page.html");
    std::fs::write(&page, PAGE.replace("JOBS", &jobs.to_string().replace('<', "\\u003c")))?;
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
    let answer =
        answer.with_context(|| format!("Chromium gave no answer: {}", String::from_utf8_lossy(&output.stderr)))?;
    Ok(serde_json::from_str(&html_escape::decode_html_entities(answer))?)
}
