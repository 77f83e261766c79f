//! Random constant expressions. What naga folds each to must be what the same expression gives at run time.
//!
//! `TERCET_RANDOM_CONSTANTS` says how many to try, and `TERCET_RANDOM_SEED` which to start from.

mod generate;
mod operations;
mod types;

use super::draw;
use super::probes::WHOLE_TARGET;
use super::random::setting;
use crate::harness::{on, setups};
use anyhow::{Context, Result};
use std::ops::Range;
use tercet::PipelineDesc;
use tercet_shader_compiler::Compiler;
use types::Type;

/// One shader checks this many, each in a bit of its pixel.
const BATCH: u64 = 32;

#[test]
fn fold_to_what_they_give_at_run_time() {
    let first = setting("TERCET_RANDOM_SEED").unwrap_or(0);
    let end = first + setting("TERCET_RANDOM_CONSTANTS").unwrap_or(4 * BATCH);
    let batches = (first..end).step_by(BATCH as usize).map(|start| start..end.min(start + BATCH));
    let faults: Vec<_> = batches.flat_map(faults).collect();
    assert!(faults.is_empty(), "{} faults\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn a_wrong_value_is_told_from_the_right_ones() {
    let case = |seed, result| format!("fn case_{seed}({}) -> bool {{ return {result}; }}", generate::ZEROS);
    let cases: String = (0..BATCH).map(|seed| case(seed, seed != 19)).collect();
    let found = wrong_seeds(&cases, 0..BATCH).unwrap();
    assert!(found.len() == setups().len() && found.iter().all(|&(_, seed)| seed == 19), "{found:?}");
}

/// A batch that is refused is halved until the case to blame is alone.
fn faults(seeds: Range<u64>) -> Vec<String> {
    let report = |seed, what: String| format!("seed {seed}: {what}\n{}", generate::case(seed));
    let cases: String = seeds.clone().map(generate::case).collect();
    match wrong_seeds(&cases, seeds.clone()) {
        Ok(wrong) => wrong.into_iter().map(|(setup, seed)| report(seed, format!("differs on {setup}"))).collect(),
        Err(error) if seeds.end - seeds.start == 1 => vec![report(seeds.start, format!("{error:#}"))],
        Err(_) => {
            let middle = seeds.start.midpoint(seeds.end);
            [seeds.start..middle, middle..seeds.end].into_iter().flat_map(faults).collect()
        }
    }
}

/// The seeds whose functions in `cases` give false, each with the backend.
fn wrong_seeds(cases: &str, seeds: Range<u64>) -> Result<Vec<(String, u64)>> {
    let call = |(bit, seed): (u32, u64)| {
        let (channel, weight) = (bit / 8, 1 << (bit % 8));
        format!("    if !case_{seed}(zero, i32(zero), u32(zero), zero > 0) {{ wrong[{channel}] += {weight}; }}\n")
    };
    let calls: String = (0..).zip(seeds.clone()).map(call).collect();
    let structs = Type::STRUCTS.map(|ty| ty.declaration()).concat();
    let wgsl = format!(
        "{structs}{cases}{WHOLE_TARGET}
        @fragment fn check(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            let zero = floor(at.x);
            var wrong = vec4f();
            {calls}
            return wrong / 255;
        }}"
    );
    let targets = setups().into_iter().flat_map(|setup| setup.backend.targets().iter().copied());
    let material = Compiler::new().targets(targets).compile_str("constants.wgsl", &wgsl).into_result()?;
    let shader = material.shaders().next().context("a material has a variant")?;
    let mut wrong = Vec::new();
    for setup in setups() {
        let pixels = on(setup, |device| draw(device, PipelineDesc::new(shader.clone()), 1, 3, &[]))?;
        let is_wrong = |seed: &u64| pixels[0] >> (seed - seeds.start) & 1 == 1;
        wrong.extend(seeds.clone().filter(is_wrong).map(|seed| (setup.to_string(), seed)));
    }
    Ok(wrong)
}
