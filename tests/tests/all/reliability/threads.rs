//! Devices of different threads.

use crate::harness::{Setup, setups, silent};
use anyhow::{Result, ensure};

#[test]
fn all_backends_are_listed_opened_and_closed_at_once() -> Result<()> {
    let work = |setup: Setup| {
        (0..3).try_for_each(|_| {
            ensure!(!tercet::adapters(setup.backend).is_empty(), "{setup} has no adapter");
            silent(&mut tercet::open(setup.desc())?)
        })
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = setups().into_iter().map(|setup| scope.spawn(move || work(setup))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

/// A driver can leave work for the end of each thread that has used it.
#[cfg(target_os = "linux")]
#[test]
fn a_vulkan_driver_stays_loaded_after_its_last_device() -> Result<()> {
    use crate::harness::{CHOICE, is_apart, run_apart};
    use std::collections::BTreeSet;
    use tercet::BackendKind;

    let loaded = || -> Result<BTreeSet<String>> {
        let maps = std::fs::read_to_string("/proc/self/maps")?;
        let is_driver =
            |path: &&str| ["libvulkan_", "_nvidia.so", "libvk_", "amdvlk"].iter().any(|it| path.contains(it));
        Ok(maps.split_whitespace().filter(is_driver).map(String::from).collect())
    };
    for setup in setups().into_iter().filter(|setup| setup.backend >= BackendKind::Wgpu && !setup.bare) {
        if !is_apart() {
            // Here other tests' devices would keep it loaded.
            run_apart(&["a_vulkan_driver_stays_loaded"], &[(CHOICE, &setup.to_string())])?;
            continue;
        }
        let device = tercet::open(setup.desc())?;
        let drivers = loaded()?;
        drop(device);
        ensure!(!drivers.is_empty() && loaded()? == drivers, "{:?} are left of {drivers:?}", loaded()?);
    }
    Ok(())
}
