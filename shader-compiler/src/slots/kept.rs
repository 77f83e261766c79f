//! Holds one material to the places that were recorded for it: each is kept, or the build fails.

use super::lock::{self, Place, Places, split_path};
use super::search::{Cover, Locks};
use super::{Block, Parameter, Table};
use crate::diagnostic::{Diagnostic, Result};
use crate::input::Input;
use rustc_hash::{FxHashMap, FxHashSet};
use tercet_shader_types::nearest;

#[derive(Default)]
pub(crate) struct Kept {
    pub places: Places,
    /// The locks that they are from, or that lack them.
    covers: Vec<Cover>,
}

/// A line of the lock that is about some parameter.
pub(super) struct Claim<'a> {
    /// The parameter's path there.
    line: &'a str,
    place: &'a Place,
    /// Whether it is an error not to get the place. Otherwise the parameter has it only if it is free.
    pub is_binding: bool,
}

/// By the parameter's path. There are several only if renamed variables had members of one name.
pub(super) type Claims<'a> = FxHashMap<String, Vec<Claim<'a>>>;

impl Claim<'_> {
    /// The first component, or each of them if it is spread.
    pub fn starts(&self, parameter: &Parameter) -> Vec<u32> {
        let components: Vec<_> = self.place.offsets.iter().map(|offset| offset / 4).collect();
        lock::starts(&components, parameter.footprint())
    }
}

impl Kept {
    /// Places that no file holds. Those that cannot be kept are the caller's to notice.
    pub fn new(places: Places) -> Self {
        Self { places, covers: Vec::new() }
    }

    pub fn find(locks: &Locks, input: &Input) -> Result<Self> {
        let mut covers = locks.covering(input)?;
        let places = covers.first().and_then(Cover::table).map(|(_, places)| places.clone());
        // Text that is in no file cannot have been renamed.
        if places.is_none() && !input.path.exists() {
            covers.clear();
        }
        Ok(Self { places: places.unwrap_or_default(), covers })
    }

    /// Pairs parameters with lines: by path, then through a renamed variable, then through a renamed member.
    pub(super) fn claims(&self, table: &Table) -> Claims<'_> {
        let declared: FxHashSet<_> = table.parameters().map(|parameter| parameter.path.as_str()).collect();
        let variables: FxHashSet<_> = table.parameters().map(|parameter| parameter.owner.as_str()).collect();
        let (mut by_member, mut by_variable) = <(FxHashMap<_, Vec<_>>, FxHashMap<_, Vec<_>>)>::default();
        for (line, place) in self.places.iter().filter(|(line, _)| !declared.contains(line.as_str())) {
            let (variable, member) = split_path(line);
            match variables.contains(variable) {
                true => by_variable.entry((variable, place.wgsl.as_str())).or_default().push(line.as_str()),
                false => by_member.entry((member, place.wgsl.as_str())).or_default().push(line.as_str()),
            }
        }
        let claim = |line: &str, is_binding| {
            let (line, place) = self.places.get_key_value(line)?;
            Some(Claim { line, place, is_binding })
        };
        let claims_of = |Parameter { owner, path, member, .. }: &Parameter| {
            // One whose type has changed gives way, so that it cannot grow over its neighbours.
            if let Some(place) = self.places.get(path) {
                return Vec::from_iter(claim(path, place.wgsl == member.wgsl));
            }
            if let Some(lines) = by_member.get(&(member.name.as_str(), member.wgsl.as_str())) {
                return lines.iter().filter_map(|line| claim(line, true)).collect();
            }
            let lines = by_variable.get(&(owner.as_str(), member.wgsl.as_str())).map_or(&[][..], Vec::as_slice);
            let likeliest = nearest(path, lines.iter().copied()).or(lines.first().copied());
            Vec::from_iter(likeliest.and_then(|line| claim(line, false)))
        };
        table.parameters().map(|parameter| (parameter.path.clone(), claims_of(parameter))).collect()
    }

    /// Refuses a table in which a parameter has left the place that a lock gives it, unless its own pin moved it.
    pub fn check(&self, locks: &Locks, table: &Table) -> Result<()> {
        let Some(nearest) = self.covers.first() else { return Ok(()) };
        let Some((key, _)) = nearest.table() else {
            let places = table.places();
            return self.covers.iter().try_for_each(|cover| locks.check_not_renamed(cover, &places));
        };
        let claims = self.claims(table);
        for block in &table.blocks {
            let is_held = |one: &&Parameter| !one.components.is_empty() && one.member.notes.pin.is_none();
            for parameter in block.parameters.iter().filter(is_held) {
                let given = lock::starts(&parameter.components, parameter.footprint());
                let is_broken = |claim: &&Claim| claim.is_binding && claim.starts(parameter) != given;
                let Some(claim) = claims[&parameter.path].iter().find(is_broken) else { continue };
                let (path, offsets) = (&parameter.path, &claim.place.offsets);
                let message = format!("`{path}` cannot stay at bytes {offsets:?}, where the slot lock has it");
                let line = format!("the line `{}` of the table `{key}` in `{}`", claim.line, nearest.path().display());
                return Err(parameter
                    .member
                    .error("lock", message)
                    .note(obstacle(block, parameter, claim))
                    .help(format_args!("mend {line}, or delete it to let the parameter move")));
            }
        }
        Ok(())
    }

    /// Refuses a table that differs from the lock in any way.
    pub fn check_locked(&self, material: &str, table: &Table) -> Result<()> {
        let (places, locked) = (table.places(), &self.places);
        let Some(path) = places.keys().chain(locked.keys()).find(|&path| places.get(path) != locked.get(path)) else {
            return Ok(());
        };
        let describe = |place: Option<&Place>| match place {
            Some(Place { block, wgsl, offsets }) => format!("a `{wgsl}` at bytes {offsets:?} of `{block}`"),
            None => "absent".into(),
        };
        let (was, is) = (describe(locked.get(path)), describe(places.get(path)));
        let member = table.parameters().find(|parameter| parameter.path == *path).map(|parameter| &parameter.member);
        let location =
            member.or(table.blocks.first().map(|block| &block.variable)).and_then(|member| member.location.clone());
        Err(Diagnostic::error("lock", format!("the slots of `{material}` are locked, and `{path}` has changed"))
            .at(location, "")
            .note(format_args!("in the lock it is {was}; now it is {is}"))
            .help("to accept the change, run `tercet slots --write-lock` and commit the lock file"))
    }
}

/// Why a parameter did not get what it claims.
fn obstacle(block: &Block, parameter: &Parameter, claim: &Claim) -> String {
    let wanted = match &claim.starts(parameter)[..] {
        &[first] => (first..first + parameter.footprint().components()).collect(),
        each => FxHashSet::from_iter(each.iter().copied()),
    };
    let is_in_the_way = |other: &&Parameter| {
        let overlaps = other.components.iter().any(|component| wanted.contains(component));
        overlaps && other.path != parameter.path && !other.variants.is_disjoint(&parameter.variants)
    };
    let (wgsl, holder) = (&parameter.member.wgsl, &block.variable.name);
    match block.parameters.iter().find(is_in_the_way) {
        Some(other) => format!("it would overlap `{}`, and one variant reads both", other.path),
        None if block.is_shared => format!("`{holder}` has no spare place for a `{wgsl}` there"),
        None => format!("that is no place for a `{wgsl}` in `{holder}`"),
    }
}
