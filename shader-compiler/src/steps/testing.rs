//! Runs one step on a little WGSL, for tests that compare the text afterwards.

use super::{Input, Rewrite, Step};
use crate::diagnostic::Result;
use crate::options::Settings;
use crate::syntax::Document;
use crate::variant::{Renames, Unit};
use naga::back::spv;

pub(super) fn unit(source: &str) -> Unit {
    Unit::new(Document::of(source).into(), Renames::default())
}

pub(super) fn text_of(unit: &Unit) -> String {
    unit.document.text.as_str().to_owned()
}

/// The text after `step`, which naga must accept. `None` if the step changes nothing.
pub(super) fn try_step(step: Step, source: &str, settings: &Settings) -> Result<Option<String>> {
    let unit = unit(source);
    let mut rewrite = Rewrite::new(&unit);
    step(&Input { unit: &unit, settings, placement: None }, &mut rewrite)?;
    let Some(changed) = rewrite.finish()? else { return Ok(None) };
    changed.validated().map_err(|error| error.note(text_of(&changed)))?;
    Ok(Some(text_of(&changed)))
}

#[track_caller]
pub(super) fn rewritten(step: Step, source: &str) -> Option<String> {
    try_step(step, source, &Settings::new()).unwrap()
}

/// Checks that `expected` is part of the text after `step`.
#[track_caller]
pub(super) fn check(step: Step, source: &str, expected: &str) {
    contains(&rewritten(step, source).expect("the step changes the text"), expected);
}

/// Checks that `expected` is part of `text`, however the two are spaced.
#[track_caller]
pub(super) fn contains(text: &str, expected: &str) {
    let [text, expected] = [text, expected].map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    assert!(text.contains(&expected), "expected: {expected}\n   found: {text}");
}

/// Why naga alone refuses `source`.
#[track_caller]
pub(super) fn naga_error(source: &str) -> String {
    unit(source).validated().err().expect("naga accepts this, so the workaround can go").to_string()
}

/// The SPIR-V that naga alone writes for `source`: the opcode and operands of each instruction.
pub(super) fn naga_spirv(source: &str) -> std::result::Result<Vec<(::spirv::Op, Vec<u32>)>, spv::Error> {
    const HEADER_WORDS: usize = 5;
    let valid = unit(source).validated().unwrap().clone();
    let mut options = spv::Options::default();
    options.bounds_check_policies.image_load = naga::proc::BoundsCheckPolicy::Restrict;
    let words = spv::write_vec(&valid.module, &valid.info, &options, None)?;
    let mut rest = &words[HEADER_WORDS..];
    let mut instructions = Vec::new();
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        instructions.push((::spirv::Op::from_u32(first & 0xffff).unwrap(), instruction[1..].to_vec()));
        rest = after;
    }
    Ok(instructions)
}
