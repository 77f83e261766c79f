//! `@if`, and the variants that its switches give.

use super::wesl;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits::{SWITCHES, VARIANTS};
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
        match self {
            Self::Always(value) => *value,
            Self::Switch(name) => on.contains(&name.as_str()),
            Self::Not(inner) => !inner.holds(on),
            Self::All(parts) => parts.iter().all(|part| part.holds(on)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(on)),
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
    let combination = |bits: u32| {
        let mut on = fixed_on.clone();
        on.extend(free.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, name)| name));
        on
    };
    let mut allowed =
        (0..1 << free.len()).map(combination).filter(|on| !excludes.iter().any(|exclude| exclude.holds(on)));
    let mut all: Vec<_> = allowed.by_ref().take(VARIANTS).collect();
    match allowed.count() {
        0 if all.is_empty() => {
            Err(Diagnostic::error("switch", "every variant that was asked for is excluded by `@exclude`").at(last, ""))
        }
        0 => {
            all.iter_mut().for_each(|on| on.sort_unstable());
            Ok(all)
        }
        more => Err(too_many((VARIANTS + more).to_string())),
    }
}
