//! The conformance suite again on other drivers. A process chooses its drivers once, so each gets its own.

use crate::harness::{CHOICE, Setup, choice_of, is_apart, on, run_apart, setups};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use tercet::{Adapter, BackendKind};

/// Where Debian, Fedora and Ubuntu put the driver that comes with Chromium.
const SWIFTSHADER: [&str; 3] = [
    "/usr/lib/chromium/vk_swiftshader_icd.json",
    "/usr/lib64/chromium-browser/vk_swiftshader_icd.json",
    "/snap/chromium/current/usr/lib/chromium-browser/vk_swiftshader_icd.json",
];

/// SwiftShader's driver manifest.
pub fn swiftshader() -> Result<String> {
    let installed = SWIFTSHADER.into_iter().find(|path| Path::new(path).exists()).map(str::to_owned);
    let manifest = std::env::var("SWIFTSHADER").ok().or(installed);
    manifest.context("install Chromium, or set SWIFTSHADER to a vk_swiftshader_icd.json")
}

fn adapter(backend: BackendKind) -> Result<Adapter> {
    on(Setup::full(backend), |device| Ok(device.caps().adapter.clone()))
}

/// Runs the suite and the test called `name` on those of the chosen setups that have one of `backends`.
fn run_suite(name: &str, backends: &[BackendKind], variable: (&str, &str)) -> Result<()> {
    if let Some(names) = choice_of(|setup| backends.contains(&setup.backend) && !setup.bare) {
        run_apart(&["conformance::", name], &[(CHOICE, &names), variable])?;
    }
    Ok(())
}

/// Drivers answer a request for ES 2.0 with a later version, which would accept ES 3's constants. Mesa can be held to it.
#[test]
fn the_suite_passes_on_a_true_es_2_context() -> Result<()> {
    if !is_apart() {
        return run_suite("on_a_true_es_2_context", &[BackendKind::Gles2], ("MESA_GLES_VERSION_OVERRIDE", "2.0"));
    }
    let driver = adapter(BackendKind::Gles2)?.driver;
    ensure!(!driver.contains("Mesa") || driver.starts_with("OpenGL ES 2.0"), driver);
    Ok(())
}

#[test]
fn the_suite_passes_on_swiftshader() -> Result<()> {
    if !is_apart() {
        let backends = [BackendKind::Wgpu, BackendKind::Vulkan];
        return run_suite("on_swiftshader", &backends, ("VK_ICD_FILENAMES", &swiftshader()?));
    }
    for setup in setups() {
        let name = adapter(setup.backend)?.name;
        ensure!(name.contains("SwiftShader"), name);
    }
    Ok(())
}

#[test]
fn the_manual_lists_every_workaround() {
    for workaround in tercet::Workaround::ALL {
        let cells = [workaround.drivers(), workaround.change(), workaround.source()].join(" | ");
        let row = format!("| `{}` | {cells} |\n", workaround.name());
        assert!(include_str!("../../../docs/drivers.md").contains(&row), "docs/drivers.md lacks {row}");
    }
}
