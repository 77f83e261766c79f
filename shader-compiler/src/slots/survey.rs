//! The sources that a lock's folder holds, which tells a table whose file is gone and a stem that two files have.

use crate::input::{Input, outputs, sources_under};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// A source as a lock in some folder can name it. A table under its path goes before one under its stem.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Keys {
    pub stem: String,
    /// It has a `/`, which no stem has.
    pub path: String,
}

impl Keys {
    /// `folders` lead from the lock to the file.
    pub fn new(folders: &Path, stem: String) -> Self {
        let path = outputs::label(folders, &stem);
        Self { path: if path == stem { format!("./{stem}") } else { path }, stem }
    }
}

pub(crate) struct Survey {
    pub(super) taken: Instant,
    paths_by_stem: FxHashMap<String, BTreeSet<String>>,
}

/// Without it, a program that compiles a folder file by file would list the folder for each.
static LATEST: Mutex<BTreeMap<PathBuf, Arc<Survey>>> = Mutex::new(BTreeMap::new());

impl Survey {
    /// The latest survey of `folder` if that will do, or else a new one.
    pub(super) fn of(folder: &Path, will_do: impl Fn(&Self) -> bool) -> Arc<Self> {
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(survey) = latest.get(folder).filter(|survey| will_do(survey)) {
            return survey.clone();
        }
        let mut survey = Self { taken: Instant::now(), paths_by_stem: FxHashMap::default() };
        // What cannot be read holds no material that can be compiled.
        for file in sources_under(folder).flatten() {
            let folders = file.parent().and_then(|own| own.strip_prefix(folder).ok()).unwrap_or(Path::new(""));
            let Keys { stem, path } = Keys::new(folders, Input::new(&file).name());
            survey.paths_by_stem.entry(stem).or_default().insert(path);
        }
        let survey = Arc::new(survey);
        latest.insert(folder.to_owned(), survey.clone());
        survey
    }

    /// The path keys of the sources that have this stem.
    pub fn paths(&self, stem: &str) -> impl Iterator<Item = &String> {
        self.paths_by_stem.get(stem).into_iter().flatten()
    }

    /// Whether some source would take the table with this key.
    pub(super) fn has(&self, key: &str) -> bool {
        match key.rsplit_once('/') {
            Some((_, stem)) => self.paths_by_stem.get(stem).is_some_and(|paths| paths.contains(key)),
            None => self.paths_by_stem.contains_key(key),
        }
    }
}
