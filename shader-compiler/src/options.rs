//! What a user can ask of the compiler. [`Compiler`](crate::Compiler) has the documented setters.

use crate::slots::Places;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use tercet_shader_types::{Profile, Switch, Target};

/// The numbers that each switch or override is set to, by its name.
pub(crate) type Settings = BTreeMap<String, Vec<f64>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Options {
    /// None for all of them.
    pub targets: Option<Vec<Target>>,
    pub profile: Option<Profile>,
    /// The value that each of these switches has in the variants that are held to the profile.
    pub profile_if: BTreeMap<String, bool>,
    pub settings: Settings,
    pub dependencies: BTreeMap<String, PathBuf>,
    /// Places to keep, instead of those in the lock file.
    pub places: Option<Places>,
    pub locked: bool,
    pub loop_cap: Option<u32>,
    pub ints_as_floats: bool,
    /// Whether to keep what generated Rust needs.
    pub for_rust: bool,
    /// Whether to keep what parity needs.
    #[serde(skip)]
    pub keep_linked: bool,
}

impl Options {
    /// A profile's target is always built, since its budgets are counted in that code.
    pub fn builds(&self, target: Target) -> bool {
        self.targets.is_none() || self.names(target) || self.profile.is_some_and(|profile| profile.target() == target)
    }

    /// The profile that the variant of this name is held to, in a material with these switches.
    pub fn profile_of(&self, switches: &[Switch], variant: &str) -> Option<Profile> {
        let agrees = |Switch { name, .. }: &Switch| {
            self.profile_if.get(name).is_none_or(|&on| on == variant.split('+').any(|switch| switch == name))
        };
        self.profile.filter(|_| switches.iter().all(agrees))
    }

    /// Whether the user asked for this target by name.
    pub fn names(&self, target: Target) -> bool {
        self.targets.as_ref().is_some_and(|named| named.contains(&target))
    }
}
