//! What holds over a long run and when things go wrong.

pub(crate) mod allocations;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod churn;
mod host_memory;
mod level_ranges;
mod model;
mod recovery;
mod threads;

/// A number that the environment may set, to make a run longer or repeat one.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|error| panic!("{name}={text}: {error}")))
}
