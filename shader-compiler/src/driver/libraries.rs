//! Checks the libraries among many inputs together. One by one, a chain of imports costs the square of its length.

use super::origin::Origin;
use super::pipeline::{Compiled, build_variant};
use crate::diagnostic::contain_panic;
use crate::input::Input;
use crate::limits;
use crate::link::Libraries;
use crate::options::Options;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::Path;

/// For each input, its result if it is a library that was found sound. The rest are to be compiled one by one, which
/// also gives each error to the file that has it.
pub(super) fn check(options: &Options, inputs: &[Input]) -> Vec<Option<Compiled>> {
    let mut by_package = BTreeMap::<&Path, Vec<&Input>>::new();
    for input in inputs {
        by_package.entry(&input.package).or_default().push(input);
    }
    let mut sound = BTreeMap::new();
    for (package, inputs) in by_package.into_iter().filter(|(_, inputs)| inputs.len() > 1) {
        let checked =
            contain_panic(|| Ok(Libraries::load(options, package, &inputs).filter(|all| are_sound(options, all))));
        for (input, sources) in checked.ok().flatten().into_iter().flat_map(|libraries| libraries.members) {
            let files = sources.iter().map(|source| source.path.clone()).collect();
            let mut origin = Origin { input: Some(input.clone()), ..Origin::default() };
            origin.add_sources(sources.iter().map(|source| &**source));
            sound.insert((package, &input.path), Compiled { files, origin, ..Compiled::default() });
        }
    }
    inputs.iter().map(|input| sound.remove(&(input.package.as_path(), &input.path))).collect()
}

fn are_sound(options: &Options, Libraries { program, .. }: &Libraries) -> bool {
    let Ok(combinations) = program.variants(&options.settings) else { return false };
    limits::check_total(program.tokens, combinations.len()).is_ok()
        && combinations.par_iter().all(|on| build_variant(options, program, on).is_ok())
}
