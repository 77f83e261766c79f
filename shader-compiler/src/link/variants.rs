//! The combinations of switches that a material is built for.

use super::conditions::{Condition, everywhere};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits::{EXCLUDED_NAMES, SWITCHES, VARIANTS, exceeded};
use crate::options::Settings;
use crate::source::Location;
use std::collections::BTreeMap;

/// The axes of a material's variants, with their docs and declarations.
pub(super) type Switches = BTreeMap<String, (String, Location)>;

/// For each variant to build, the switches that are on.
pub(super) fn list<'a>(all: &'a Switches, excludes: &[&Condition], settings: &Settings) -> Result<Vec<Vec<&'a str>>> {
    let (mut fixed_on, mut free) = (Vec::new(), Vec::new());
    for (name, (_, location)) in all {
        match settings.get(name).map(Vec::as_slice) {
            None => free.push(name.as_str()),
            Some([0.0]) => {}
            Some([1.0]) => fixed_on.push(name.as_str()),
            Some(_) => {
                let message = format!("`{name}` is a switch, so it can be set only to `true`, `false`, 1 or 0");
                return Err(Diagnostic::error("switch", message).at(location.clone(), ""));
            }
        }
    }
    let last = all.values().last().map(|(_, location)| location.clone());
    let too_many = |count: String| {
        let message = format!("{} switches give {count} variants, and the limit is {VARIANTS}", free.len());
        let error = Diagnostic::error("limit", message).at(last.clone(), "");
        error.help("`@exclude` combinations that are never drawn, or make a switch a `@toggle`")
    };
    if free.len() > SWITCHES || (excludes.is_empty() && 1 << free.len() > VARIANTS) {
        let count = 1u128.checked_shl(free.len() as u32).map_or(format!("2^{}", free.len()), |count| count.to_string());
        return Err(too_many(if excludes.is_empty() { count } else { format!("up to {count}") }));
    }
    if excludes.iter().map(|exclude| exclude.switches.len().max(1)).sum::<usize>() > EXCLUDED_NAMES {
        return Err(exceeded("the `@exclude`s name more switches", EXCLUDED_NAMES, last));
    }
    let allowed = allowed_combinations(&free, &fixed_on, excludes);
    let combination = |bits: usize| {
        let mut on = fixed_on.clone();
        on.extend(free.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, name)| name));
        on.sort_unstable();
        on
    };
    match allowed.len() {
        0 => {
            Err(Diagnostic::error("switch", "every variant that was asked for is excluded by `@exclude`").at(last, ""))
        }
        1..=VARIANTS => Ok(allowed.into_iter().map(combination).collect()),
        count => Err(too_many(count.to_string())),
    }
}

/// Each has a bit for each of the `free` switches. There may be a million to try, so they are tried 64 at a time.
fn allowed_combinations(free: &[&str], fixed_on: &[&str], excludes: &[&Condition]) -> Vec<usize> {
    /// For each of the first six switches, the combinations among any 64 in which it is on.
    const WITHIN_A_WORD: [u64; 6] = [
        0xaaaa_aaaa_aaaa_aaaa,
        0xcccc_cccc_cccc_cccc,
        0xf0f0_f0f0_f0f0_f0f0,
        0xff00_ff00_ff00_ff00,
        0xffff_0000_ffff_0000,
        0xffff_ffff_0000_0000,
    ];
    let (count, mut allowed) = (1usize << free.len(), Vec::new());
    for first in (0..count).step_by(64) {
        let where_on = |name: &str| match free.binary_search(&name) {
            Ok(bit @ ..6) => WITHIN_A_WORD[bit],
            Ok(bit) => everywhere(first >> bit & 1 == 1),
            Err(_) => everywhere(fixed_on.binary_search(&name).is_ok()),
        };
        let excluded = excludes.iter().fold(0, |union, exclude| union | exclude.holds_where(&where_on));
        allowed.extend((first..count.min(first + 64)).filter(|bits| excluded >> (bits % 64) & 1 == 0));
    }
    allowed
}
