//! `vulkan` and `wgpu` on a driver that acts as other people's do: `tests/stand-ins/vulkan`.
//!
//! A process chooses its drivers once, so each test starts itself again with the stand-in in place.

mod failures;
mod limits;
mod tilers;

use crate::harness::{CHOICE, Setup, choice_of, for_every_setup, is_apart, run_apart, this_test};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use tercet::BackendKind;
use tercet_vulkan_stand_in::{ACTS, Act, Controls, REAL_DRIVER};

/// The loader's two names for its list of drivers, the one that wins first.
const DRIVER_LISTS: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

/// Cargo leaves it beside this program.
fn library() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("libtercet_vulkan_stand_in.so"))
}

fn controls() -> Result<&'static Controls> {
    // SAFETY: that is the stand-in's library.
    Ok(unsafe { Controls::of(&library()?) }?)
}

/// The library of the first driver that the environment names, or else of the system's lavapipe.
fn real_driver() -> Result<PathBuf> {
    let named = DRIVER_LISTS.into_iter().find_map(|list| std::env::split_paths(&std::env::var_os(list)?).next());
    let system = [format!("lvp_icd.{}.json", std::env::consts::ARCH), "lvp_icd.json".to_owned()];
    let system = system.map(|name| Path::new("/usr/share/vulkan/icd.d").join(name));
    let manifest = named.or(system.into_iter().find(|path| path.exists())).context("install lavapipe")?;
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&manifest)?)?;
    let library = json["ICD"]["library_path"].as_str().context("the manifest names no library")?;
    // A bare name is for the dynamic linker to find.
    Ok(if library.contains('/') { manifest.with_file_name(library) } else { library.into() })
}

/// Runs the tests that match `filters` on the stand-in, with those of the chosen setups that have one of `backends`.
/// `more` are further variables to set.
fn run_acting(acts: &[Act], backends: &[BackendKind], filters: &[&str], more: &[(&str, &str)]) -> Result<()> {
    let Some(chosen) = choice_of(|setup| backends.contains(&setup.backend) && !setup.bare) else { return Ok(()) };
    let driver = serde_json::json!({ "library_path": library()?, "api_version": "1.3.0" });
    let manifest = tempfile::Builder::new().suffix(".json").tempfile()?;
    serde_json::to_writer(&manifest, &serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver }))?;
    let (manifest, real) = (manifest.path().to_string_lossy(), real_driver()?);
    let acts = acts.iter().map(|act| format!("{act:?}")).collect::<Vec<_>>().join(",");
    let variables = [
        (CHOICE, chosen.as_str()),
        (DRIVER_LISTS[0], &manifest),
        (DRIVER_LISTS[1], &manifest),
        (REAL_DRIVER, &real.to_string_lossy()),
        (ACTS, &acts),
    ];
    run_apart(filters, &[&variables, more].concat()).map(drop)
}

const BOTH: &[BackendKind] = &[BackendKind::Wgpu, BackendKind::Vulkan];

/// Runs `test` on the stand-in, alone in a process, for each setup with one of `backends`. It must leave nothing alive.
fn acting(acts: &[Act], backends: &[BackendKind], test: impl Fn(Setup, &Controls) -> Result<()>) -> Result<()> {
    if !is_apart() {
        return run_acting(acts, backends, &[&this_test(), "--exact"], &[]);
    }
    let controls = controls()?;
    for_every_setup(|setup| {
        let Controls { instances, devices, surfaces, swapchains, .. } = controls;
        // Each backend keeps its first instance, so that the driver stays loaded.
        let kept = instances.load(SeqCst) + 1;
        tercet::adapters(setup.backend);
        test(setup, controls)?;
        let alive = [instances, devices, surfaces, swapchains].map(|count| count.load(SeqCst));
        ensure!(alive == [kept, 0, 0, 0], "instances, devices, surfaces and swapchains left alive: {alive:?}");
        Ok(())
    });
    Ok(())
}

#[test]
fn the_suite_passes_with_amds_limits_and_plain_robustness() -> Result<()> {
    run_acting(&[Act::Amd, Act::PlainRobustness], BOTH, &["conformance::"], &[])
}

#[test]
fn the_suite_passes_with_androids_limits() -> Result<()> {
    run_acting(&[Act::Android], BOTH, &["conformance::"], &[])
}

#[test]
fn the_least_helpful_surface_shows_the_same_pictures() -> Result<()> {
    let filters = ["a_window_follows_its_size", "fills_a_linear_window_and_an_srgb_one", "windows::resizes::"];
    run_acting(&[Act::NoTransfer, Act::SrgbOnly, Act::NeverSuboptimal], BOTH, &filters, &[])
}
