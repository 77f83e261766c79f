//! Every test that runs on all backends, in one binary so that they share their devices and are linked once.
//!
//! `TERCET_TEST_BACKENDS=vulkan,gles2-bare` runs only those. Without it, a backend that does not open is a failure.

mod alike_groups;
mod background;
mod conformance;
mod culling;
mod declared_limits;
mod depth;
mod drivers;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod egl_skipped_draws;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod egl_stand_ins;
mod features;
mod flat_varyings;
mod geometry;
mod gl;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod gl_hosts;
mod gl_refusals;
mod gl_targets;
mod half_precision;
mod harness;
mod language;
mod large_writes;
mod materials;
mod outline;
mod profiles;
mod reliability;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod screens;
mod sky;
mod srgb_blending;
mod surfaces;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod vulkan_stand_ins;
#[cfg(target_os = "linux")]
mod windows;
