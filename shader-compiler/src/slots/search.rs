//! Finds the locks that cover a source, and its table in them. Each lock is parsed once for all its materials.
//!
//! A lock covers its folder at any depth, so a material has the same places however it is named to the compiler.

use super::lock::{self, Place, Places, SlotLock, split_path};
use super::survey::{Keys, Survey};
use crate::diagnostic::{Diagnostic, Result};
use crate::input::{Digest, Input, normalize, resolved};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// The locks as one run of the compiler sees them. It reads each once, so all its materials see the same text.
pub(crate) struct Locks {
    started: Instant,
    by_folder: Mutex<FxHashMap<PathBuf, Result<Option<Arc<LockFile>>>>>,
}

struct LockFile {
    path: PathBuf,
    text: String,
    parsed: Result<SlotLock>,
    /// By the survey that was taken at that instant.
    orphans: Mutex<Option<(Instant, Arc<Orphans>)>>,
}

/// The places in tables that have no source. By member and type, then by offsets: a table that has them.
type Orphans = FxHashMap<(String, String), BTreeMap<Vec<u32>, String>>;

/// The last text of each lock, so that a program that compiles file by file does not parse it for each.
static PARSED: Mutex<BTreeMap<PathBuf, Arc<LockFile>>> = Mutex::new(BTreeMap::new());

/// A lock, and what it would call one source.
#[derive(Clone)]
pub(crate) struct Cover {
    file: Arc<LockFile>,
    pub keys: Keys,
}

impl Cover {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn has_table(&self) -> bool {
        self.table().is_some()
    }

    /// The source's table, and its key.
    pub(super) fn table(&self) -> Option<(&String, &Places)> {
        self.file.parsed.as_ref().ok()?.table(&self.keys)
    }
}

impl SlotLock {
    pub(crate) fn table(&self, keys: &Keys) -> Option<(&String, &Places)> {
        self.materials.get_key_value(&keys.path).or(self.materials.get_key_value(&keys.stem))
    }
}

impl Locks {
    pub fn new() -> Self {
        Self { started: Instant::now(), by_folder: Mutex::default() }
    }

    /// Of every place where a lock was looked for.
    pub fn digests(self) -> Vec<Digest> {
        let digest = |(folder, found): (PathBuf, Result<Option<Arc<LockFile>>>)| match found.ok()? {
            Some(file) => Some(Digest::of(&file.path, &normalize(&file.text))),
            None => Some(Digest::absent(&folder.join(SlotLock::FILE_NAME))),
        };
        self.by_folder.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().filter_map(digest).collect()
    }

    /// The locks that have the source's table, which they agree on. If none has, all that cover it. Nearest first.
    pub fn covering(&self, input: &Input) -> Result<Vec<Cover>> {
        let (folder, package) = (input.folder(), resolved(&input.package));
        let mut covers = self.above(&folder, &package, input.name())?;
        if !folder.starts_with(&package) {
            covers.extend(self.above(&package, &package, input.name())?);
        }
        let mut holders = with_tables(&covers);
        // Named through a link, a file still has the lock of where it really is.
        if holders.is_empty()
            && let Ok(real) = input.path.canonicalize().map(Input::new)
        {
            holders = with_tables(&self.above(&real.package, &real.package, real.name())?);
        }
        let Some((nearest, farther)) = holders.split_first() else { return Ok(covers) };
        let mut agreeing = vec![nearest.clone()];
        for other in farther.iter().filter(|other| !self.is_for_namesake(other)) {
            if other.table().map(|(_, places)| places) != nearest.table().map(|(_, places)| places) {
                let [near, far] = [nearest, other].map(|cover| cover.path().display());
                let message = format!("`{near}` and `{far}` give `{}` different places", nearest.keys.stem);
                return Err(Diagnostic::error("lock", message).help("delete its table from the one that is wrong"));
            }
            agreeing.push(other.clone());
        }
        Ok(agreeing)
    }

    /// The sources under the lock at `path`. A survey that lacks this one is out of date.
    pub fn survey(&self, path: &Path, keys: &Keys) -> Arc<Survey> {
        Survey::of(path.parent().unwrap_or(path), |survey| survey.taken > self.started || survey.has(&keys.path))
    }

    /// Refuses `places` for a source that has no table, if it may have been renamed from one that had others.
    pub(super) fn check_not_renamed(&self, cover: &Cover, places: &Places) -> Result<()> {
        let moved = |survey: Arc<Survey>| {
            let orphans = cover.file.orphans(&survey);
            places.iter().find_map(|(path, Place { wgsl, offsets, .. })| {
                let known = orphans.get(&(split_path(path).1.to_owned(), wgsl.clone()))?;
                let (was, table) = known.iter().find(|(was, _)| *was != offsets)?;
                Some((table.clone(), format!("`{path}` would move from bytes {was:?} to {offsets:?}")))
            })
        };
        // An error must not rest on an old survey.
        let fresh = || Survey::of(cover.path().parent().unwrap_or(cover.path()), |of| of.taken > self.started);
        let suspected = moved(self.survey(cover.path(), &cover.keys));
        let Some((table, movement)) = suspected.and_then(|_| moved(fresh())) else { return Ok(()) };
        let Keys { stem, path } = &cover.keys;
        let key = if fresh().paths(stem).any(|other| other != path) { path } else { stem };
        Err(Diagnostic::error("lock", format!("there is no table for `{key}`, and no shader for the table `{table}`"))
            .in_file(cover.path())
            .note(format_args!("if they are one material, {movement}"))
            .help(format_args!("rename the table to `{key}`, or delete it if its material is gone"))
            .help(format_args!("to keep it and place `{key}` afresh, add the line `[materials.{key:?}]`")))
    }

    /// The locks in `folder` and above it: up to `package`, and on to the root of the repository.
    fn above(&self, folder: &Path, package: &Path, stem: String) -> Result<Vec<Cover>> {
        let mut covers = Vec::new();
        for ancestor in folder.ancestors() {
            if let Some(file) = self.in_folder(ancestor)? {
                file.parsed.as_ref().map_err(Diagnostic::clone)?;
                let folders = folder.strip_prefix(ancestor).unwrap_or(folder);
                covers.push(Cover { file, keys: Keys::new(folders, stem.clone()) });
            }
            if package.starts_with(ancestor) && ancestor.join(".git").exists() {
                break;
            }
        }
        Ok(covers)
    }

    fn in_folder(&self, folder: &Path) -> Result<Option<Arc<LockFile>>> {
        let mut by_folder = self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        by_folder.entry(folder.to_owned()).or_insert_with(|| LockFile::read(folder.join(SlotLock::FILE_NAME))).clone()
    }

    /// Whether the table that it has for the source is under a stem that another file has too.
    fn is_for_namesake(&self, cover: &Cover) -> bool {
        let Keys { stem, path } = &cover.keys;
        let is_by_stem = cover.table().is_some_and(|(key, _)| key == stem);
        is_by_stem && self.survey(cover.path(), &cover.keys).paths(stem).any(|other| other != path)
    }
}

fn with_tables(covers: &[Cover]) -> Vec<Cover> {
    covers.iter().filter(|cover| cover.has_table()).cloned().collect()
}

impl LockFile {
    fn read(path: PathBuf) -> Result<Option<Arc<Self>>> {
        let Some(text) = lock::read_text(&path)? else { return Ok(None) };
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(same) = parsed.get(&path).filter(|file| file.text == text) {
            return Ok(Some(same.clone()));
        }
        let file = Arc::new(Self { parsed: SlotLock::parse(&path, &text), path, text, orphans: Mutex::default() });
        parsed.insert(file.path.clone(), file.clone());
        Ok(Some(file))
    }

    fn orphans(&self, survey: &Survey) -> Arc<Orphans> {
        let mut known = self.orphans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, orphans)) = known.as_ref().filter(|(taken, _)| *taken == survey.taken) {
            return orphans.clone();
        }
        let mut orphans = Orphans::default();
        for (key, places) in self.parsed.iter().flat_map(|lock| &lock.materials).filter(|(key, _)| !survey.has(key)) {
            for (path, Place { wgsl, offsets, .. }) in places {
                let member = (split_path(path).1.to_owned(), wgsl.clone());
                orphans.entry(member).or_default().insert(offsets.clone(), key.clone());
            }
        }
        known.insert((survey.taken, Arc::new(orphans))).1.clone()
    }
}
