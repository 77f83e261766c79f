//! Each shader in `styles/` is written as some kind of real project writes them, with many features at once.
//!
//! `tercet parity` on that folder draws them on every backend.

use super::webgl::{self, Job};
use super::{Built, sources};

#[test]
fn link_in_webgl() {
    let links = |(name, wgsl): (String, String)| Job::links(&name, &Built::new(&name, &wgsl).unwrap().usual);
    let faults = webgl::faults(sources("styles").into_iter().flat_map(links).collect()).unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
