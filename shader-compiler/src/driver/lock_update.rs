//! Records the places of compiled materials in their locks: which file, and under which key.

use super::Compiled;
use crate::diagnostic::{Diagnostic, Result};
use crate::input::{Input, resolved};
use crate::slots::{Keys, Locks, SlotLock, Survey};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl SlotLock {
    /// Takes over the places of a material that has compiled. Those of other materials stay.
    pub fn record(&mut self, compiled: &Compiled) {
        // A lock that cannot be read has no say in what this one calls the material.
        let updates = LockUpdate::plan(&[compiled], |locks, input| Ok(targets(locks, input, true).unwrap_or_default()));
        match (updates.iter().flatten().next(), &compiled.material) {
            (Some(update), _) => update.write_to(self),
            (None, Some(material)) => self.set(&material.name, compiled),
            (None, None) => {}
        }
    }

    fn set(&mut self, key: &str, compiled: &Compiled) {
        match compiled.places.is_empty() {
            true => self.materials.remove(key),
            false => self.materials.insert(key.to_owned(), compiled.places.clone()),
        };
    }
}

/// What `tercet slots --write-lock` changes in one lock file.
#[doc(hidden)]
pub struct LockUpdate<'a> {
    /// The file, which may not exist yet.
    pub path: PathBuf,
    materials: Vec<(Keys, &'a Compiled)>,
    /// The path keys of sources that are known to need no table.
    libraries: BTreeSet<String>,
    survey: Arc<Survey>,
}

/// Lock files, and what each calls a source.
type Targets = Vec<(PathBuf, Keys)>;

/// The locks that have the source's table, or else the nearest, or else a new one in its package.
fn targets(locks: &Locks, input: &Input, stays_in_package: bool) -> Result<Targets> {
    let mut covers = locks.covering(input)?;
    if covers.first().is_some_and(|nearest| !nearest.has_table()) {
        covers.retain(|cover| !stays_in_package || cover.path().starts_with(resolved(&input.package)));
        covers.truncate(1);
    }
    if covers.is_empty() {
        let keys = Keys::new(&input.subfolder().unwrap_or_default(), input.name());
        return Ok(vec![(resolved(&input.package).join(SlotLock::FILE_NAME), keys)]);
    }
    Ok(covers.into_iter().map(|cover| (cover.path().to_owned(), cover.keys)).collect())
}

impl<'a> LockUpdate<'a> {
    /// One for each lock file that these results belong in.
    ///
    /// A new material goes in a lock above its package only if that is just the file's folder, which nobody named.
    pub fn all(results: &[&'a Compiled], is_named: impl Fn(&Path) -> bool) -> Result<Vec<Self>> {
        Self::plan(results, |locks, input| targets(locks, input, is_named(&input.package)))
    }

    fn plan(results: &[&'a Compiled], targets: impl Fn(&Locks, &Input) -> Result<Targets>) -> Result<Vec<Self>> {
        let locks = Locks::new();
        let mut updates = BTreeMap::new();
        let mut libraries = Vec::new();
        for &compiled in results {
            let Some(input) = compiled.origin.input.as_ref().filter(|input| input.path.exists()) else { continue };
            if compiled.material.is_none() {
                libraries.push(input);
                continue;
            }
            for (path, keys) in targets(&locks, input)? {
                let update = updates.entry(path.clone()).or_insert_with(|| {
                    let survey = locks.survey(&path, &keys);
                    Self { path, materials: Vec::new(), libraries: BTreeSet::new(), survey }
                });
                update.materials.push((keys, compiled));
            }
        }
        for library in libraries {
            let folder = library.folder();
            for ancestor in folder.ancestors() {
                let Some(update) = updates.get_mut(&ancestor.join(SlotLock::FILE_NAME)) else { continue };
                let folders = folder.strip_prefix(ancestor).unwrap_or(Path::new(""));
                update.libraries.insert(Keys::new(folders, library.name()).path);
            }
        }
        Ok(updates.into_values().collect())
    }

    /// What the file is to hold. Fails if another writer has given one of the materials other places meanwhile.
    pub fn read_and_apply(&self) -> Result<SlotLock> {
        let mut lock = SlotLock::read(&self.path)?;
        for (keys, compiled) in self.materials.iter().filter(|(_, compiled)| !compiled.places.is_empty()) {
            let Some((key, places)) = lock.table(keys) else { continue };
            if *places != compiled.origin.kept && *places != compiled.places {
                let message = format!("the table `{key}` was changed while its material was being compiled");
                return Err(Diagnostic::error("lock", message).in_file(&self.path).help("run the command again"));
            }
        }
        self.write_to(&mut lock);
        Ok(lock)
    }

    fn write_to(&self, lock: &mut SlotLock) {
        let users = |stem| self.survey.paths(stem).filter(|&path| !self.libraries.contains(path));
        let mut shared_stems = BTreeSet::new();
        for (Keys { stem, path }, compiled) in &self.materials {
            if lock.materials.contains_key(path) || users(stem).any(|other| other != path) {
                shared_stems.insert(stem);
                lock.set(path, compiled);
            } else {
                lock.set(stem, compiled);
            }
        }
        // A table under a stem stays for as long as some namesake may have its places from there.
        let recorded: BTreeSet<_> = self.materials.iter().map(|(keys, _)| &keys.path).collect();
        for stem in shared_stems {
            if users(stem).all(|path| recorded.contains(path) || lock.materials.contains_key(path)) {
                lock.materials.remove(stem);
            }
        }
    }
}
