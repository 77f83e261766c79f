//! `@if`, and the variants that its switches give.

use super::wesl;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits::{EXCLUDED_NAMES, SWITCHES, VARIANTS, exceeded};
use crate::source::{Location, SourceFile};
use crate::text::{Edit, Tokens};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use tercet_shader_types::Setting;

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Always(bool),
    Switch(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub fn holds(&self, on: &[&str]) -> bool {
        self.holds_where(&|name| everywhere(on.contains(&name))) != 0
    }

    /// Decides 64 combinations at once, a bit for each.
    fn holds_where(&self, where_on: &dyn Fn(&str) -> u64) -> u64 {
        match self {
            Self::Always(value) => everywhere(*value),
            Self::Switch(name) => where_on(name),
            Self::Not(inner) => !inner.holds_where(where_on),
            Self::All(parts) => !any(parts.iter().map(|part| !part.holds_where(where_on))),
            Self::Any(parts) => any(parts.iter().map(|part| part.holds_where(where_on))),
        }
    }

    pub fn switches(&self) -> Vec<&str> {
        match self {
            Self::Always(_) => Vec::new(),
            Self::Switch(name) => vec![name],
            Self::Not(inner) => inner.switches(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::switches).collect(),
        }
    }
}

/// Something with an `@if`, `@elif` or `@else` on it.
pub(super) struct Conditional {
    pub condition: Condition,
    /// The index of the one whose alternative it is.
    follows: Option<usize>,
    pub attribute: Range<usize>,
    /// All its bytes, doc comments included.
    whole: Range<usize>,
}

pub(super) fn is_conditional(tokens: &Tokens, index: usize) -> bool {
    tokens.text(index) == "@" && matches!(tokens.text(index + 1), "if" | "elif" | "else")
}

pub(super) fn conditionals(file: &Arc<SourceFile>, tokens: &Tokens) -> Result<Vec<Conditional>> {
    let members = tokens.items().into_iter().flat_map(|item| tokens.members(&item));
    let member_ends: FxHashMap<_, _> = members.map(|member| (member.tokens.start, member.tokens.end)).collect();
    let mut all: Vec<Conditional> = Vec::new();
    let mut ending_at = FxHashMap::default();
    let mut next = 0;
    while next < tokens.len() {
        let (start, keyword) = (next, tokens.skip_attributes(next));
        next = keyword.max(start + 1);
        let mut found = tokens.attributes(start).filter(|attribute| is_conditional(tokens, attribute.start));
        let Some(attribute) = found.next() else { continue };
        let (kind, bytes) = (tokens.text(attribute.start + 1), tokens.bytes(attribute.clone()));
        let error = |message: &str| Err(Diagnostic::error("switch", message).at(file.at(bytes.clone()), ""));
        if found.next().is_some() {
            return error("one thing takes one condition; join them with `&&`");
        }
        let follows = ending_at.get(&start).copied().filter(|_| kind != "if");
        if kind != "if" && follows.is_none() {
            return error("this must come straight after something with an `@if` or `@elif`");
        }
        let condition = match kind {
            "else" => Condition::Always(true),
            _ => wesl::condition(file, tokens.bytes(attribute.start + 3..attribute.end - 1))?,
        };
        let end = member_ends.get(&start).copied().unwrap_or_else(|| tokens.statement_end(keyword));
        if kind != "else" {
            ending_at.insert(end, all.len());
        }
        let comment =
            tokens.comments_on(start..start).iter().find(|comment| file.text[comment.start..].starts_with("///"));
        let whole = comment.map_or(tokens.span(start).start, |comment| comment.start)..tokens.bytes(start..end).end;
        all.push(Conditional { condition, follows, attribute: bytes, whole });
    }
    Ok(all)
}

/// Removes what is switched off, and the conditions of the rest.
pub(super) fn edits(text: &str, conditionals: &[Conditional], on: &[&str]) -> Vec<Edit> {
    let mut chain_is_decided: Vec<bool> = Vec::new();
    let edit = |conditional: &Conditional| {
        let earlier = conditional.follows.is_some_and(|earlier| chain_is_decided[earlier]);
        let kept = !earlier && conditional.condition.holds(on);
        chain_is_decided.push(earlier || kept);
        let removed = if kept { &conditional.attribute } else { &conditional.whole };
        (removed.start..text.len() - text[removed.end..].trim_start().len(), String::new())
    };
    conditionals.iter().map(edit).collect()
}

/// For each variant to build, the switches that are on. `switches` is sorted.
pub(super) fn variants<'a>(
    switches: &[(&'a str, Location)],
    excludes: &[&Condition],
    settings: &[Setting],
) -> Result<Vec<Vec<&'a str>>> {
    let (mut fixed_on, mut free) = (Vec::new(), Vec::new());
    for (name, location) in switches {
        match settings.iter().rfind(|setting| setting.name == *name).map(|setting| &setting.values[..]) {
            None => free.push(*name),
            Some([0.0]) => {}
            Some([1.0]) => fixed_on.push(*name),
            Some(_) => {
                let message = format!("`{name}` is a switch, so it can be set only to `true`, `false`, 1 or 0");
                return Err(Diagnostic::error("switch", message).at(location.clone(), ""));
            }
        }
    }
    let last = switches.last().map(|(_, location)| location.clone());
    let too_many = |count: String| {
        Diagnostic::error(
            "limit",
            format!("{} switches give {count} variants, and the limit is {VARIANTS}", free.len()),
        )
        .at(last.clone(), "")
        .help("`@exclude` combinations that are never drawn, or make a switch a `@toggle`")
    };
    if free.len() > SWITCHES || (excludes.is_empty() && 1 << free.len() > VARIANTS) {
        let count = 1u128.checked_shl(free.len() as u32).map_or(format!("2^{}", free.len()), |count| count.to_string());
        return Err(too_many(if excludes.is_empty() { count } else { format!("up to {count}") }));
    }
    if excludes.iter().map(|exclude| exclude.switches().len().max(1)).sum::<usize>() > EXCLUDED_NAMES {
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
        let excluded = any(excludes.iter().map(|exclude| exclude.holds_where(&where_on)));
        allowed.extend((first..count.min(first + 64)).filter(|bits| excluded >> (bits % 64) & 1 == 0));
    }
    allowed
}

fn everywhere(value: bool) -> u64 {
    if value { u64::MAX } else { 0 }
}

/// The union of the bits. It stops once it has them all.
fn any(mut parts: impl Iterator<Item = u64>) -> u64 {
    parts.try_fold(0, |union, part| Some(union | part).filter(|&union| union != u64::MAX)).unwrap_or(u64::MAX)
}
