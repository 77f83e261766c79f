//! Finds the folder or the file that an import's path names, at a cost that does not grow with the folder.

use crate::input::is_source;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(super) struct Folders<'a> {
    package: &'a Path,
    dependencies: &'a BTreeMap<String, PathBuf>,
    /// The answer of [`file`](Self::file) for each path.
    files: FxHashMap<Vec<String>, Option<PathBuf>>,
    /// The sources in each folder that had to be listed.
    listings: FxHashMap<Vec<String>, FxHashSet<PathBuf>>,
}

impl<'a> Folders<'a> {
    pub fn new(package: &'a Path, dependencies: &'a BTreeMap<String, PathBuf>) -> Self {
        Self { package, dependencies, files: FxHashMap::default(), listings: FxHashMap::default() }
    }

    /// The names that a path may start with.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.dependencies.keys().map(String::as_str).chain(["package", "super"])
    }

    pub fn folder(&self, path: &[String]) -> Option<PathBuf> {
        let (package, inner) = path.split_first()?;
        let root = if package == "package" { self.package } else { self.dependencies.get(package)? };
        Some(inner.iter().fold(root.to_owned(), |folder, part| folder.join(part)))
    }

    pub fn sources_in(&mut self, path: &[String]) -> &FxHashSet<PathBuf> {
        let folder = self.folder(path);
        self.listings.entry(path.to_vec()).or_insert_with(|| {
            let Some(folder) = folder else { return FxHashSet::default() };
            let entries = std::fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
            entries.map(|entry| folder.join(entry.file_name())).filter(|file| is_source(file)).collect()
        })
    }

    pub fn file(&mut self, path: &[String]) -> Option<PathBuf> {
        if !self.files.contains_key(path) {
            let found = self.find(path);
            self.files.insert(path.to_vec(), found);
        }
        self.files[path].clone()
    }

    /// The extension may be in any case, and the stem only in the right one.
    fn find(&mut self, path: &[String]) -> Option<PathBuf> {
        let (parent, stem) = match path {
            [] => return None,
            [_] => (path, "package"),
            [parent @ .., stem] => (parent, stem.as_str()),
        };
        let folder = self.folder(parent)?;
        let named = extensions().map(|extension| folder.join(format!("{stem}.{extension}")));
        let mut found: Vec<_> = named.filter(|file| file.symlink_metadata().is_ok()).collect();
        // A file system that ignores case answers to every spelling, and only its listing has the true one.
        if found.len() > 1 {
            let listed = self.sources_in(parent);
            found.retain(|file| listed.contains(file));
        }
        found.into_iter().next()
    }
}

/// Every spelling of the two. `wesl` comes first, since in WESL it wins over a `wgsl` of the same stem.
fn extensions() -> impl Iterator<Item = String> {
    let spell = |extension: &str, capitals: u32| -> String {
        let letter =
            |(at, letter): (usize, char)| if capitals >> at & 1 == 1 { letter.to_ascii_uppercase() } else { letter };
        extension.char_indices().map(letter).collect()
    };
    ["wesl", "wgsl"].into_iter().flat_map(move |extension| (0..16).map(move |capitals| spell(extension, capitals)))
}
