//! Tests of the core that need no driver. They assert what a backend is given, and what a caller is told.

mod driver_crashes;
mod null;
mod random;
mod rig;
mod spy;
mod stream;
mod submission;
mod targets;
mod windows;
