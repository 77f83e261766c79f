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
