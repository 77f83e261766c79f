//! Random calls, valid and not, give the same errors and the same pixels on every backend, and no validation message.
//!
//! `TERCET_MODEL_CALLS` sets how many, and `TERCET_MODEL_SEED` the first seed. A failure names the seed that repeats it.
//!
//! The calls use only what every device has, and only arithmetic that is exact, so results are compared bit for bit.

mod passes;
mod player;

use super::setting;
use crate::harness::on_every_backend;
use anyhow::Context;
use player::{Outcome, Player};
use std::collections::HashSet;
use std::mem::discriminant;

/// After this many calls everything is destroyed, and the next seed begins.
const CALLS_PER_SEED: u64 = 2500;

#[test]
fn random_calls_have_the_same_outcomes_everywhere() {
    let (first_seed, wanted) = (setting("TERCET_MODEL_SEED", 0), setting("TERCET_MODEL_CALLS", 5000));
    let (mut calls, mut errors, mut pictures, mut kinds) = (0, 0, 0, HashSet::new());
    for seed in (first_seed..).take(wanted.div_ceil(CALLS_PER_SEED) as usize) {
        let play = |device: &mut _| Player::new(device, seed).play(CALLS_PER_SEED).context(format!("seed {seed}"));
        let games = on_every_backend(play);
        let (reference, (count, expected)) = games.last().unwrap();
        for (setup, (_, outcomes)) in &games {
            for (step, (found, expected)) in outcomes.iter().zip(expected).enumerate() {
                assert_eq!(found, expected, "seed {seed}, step {step}: {setup} differs from {reference}");
            }
        }
        calls += count;
        for outcome in expected {
            match outcome {
                Outcome::Failed(error) => {
                    kinds.insert(discriminant(error.kind()));
                    errors += 1;
                }
                Outcome::Read(bytes) => {
                    pictures += u64::from(bytes.chunks(4).any(|texel| texel != &bytes[..texel.len()]))
                }
                Outcome::Done => {}
            }
        }
    }
    println!("{calls} calls on each backend, {errors} errors of {} kinds, {pictures} varied pictures", kinds.len());
    assert!(kinds.len() >= 10 && pictures > calls / 200, "the calls reach too little");
}
