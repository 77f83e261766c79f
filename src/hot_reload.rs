//! Swaps the shaders of running pipelines when their files are saved.

use crate::reflect::{Binding, BindingKind, MaterialData};
use crate::{Device, Field, Material};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{Write, stderr};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use tercet_shader_compiler::{Compiled, Compiler, Diagnostic, Input, Recipe, Severity};

/// Editors save in several steps, and a file read between them is empty or missing.
const SETTLING_TIME: Duration = Duration::from_millis(40);

/// The embedded materials that have been used so far, and how each was built.
static EMBEDDED: Mutex<Vec<(Arc<Material>, &[u8])>> = Mutex::new(Vec::new());

pub(crate) fn register(material: &Arc<Material>, recipe: &'static [u8]) {
    EMBEDDED.lock().unwrap_or_else(PoisonError::into_inner).push((material.clone(), recipe));
}

/// Watches the sources of the materials that a device draws with. Needs the `hot-reload` feature.
///
/// ```no_run
/// # let mut device = tercet::open(tercet::DeviceDesc::new())?;
/// let mut shaders = tercet::HotReload::new()?;
/// loop {
///     shaders.poll(&mut device);
///     // Draw a frame.
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct HotReload {
    watcher: RecommendedWatcher,
    folders: HashSet<PathBuf>,
    /// For each file, as the watcher names it, the indices into `watched` of those that are made from it.
    users: HashMap<PathBuf, BTreeSet<usize>>,
    saved: Receiver<PathBuf>,
    finished: (Sender<Finished>, Receiver<Finished>),
    watched: Vec<Watched>,
    embedded_seen: usize,
}

/// An index into `watched`, the recipe with its new list of files, and the result.
type Finished = (usize, Recipe, Compiled);

struct Watched {
    /// The one that the program's Rust was written for.
    original: Arc<Material>,
    /// The last good one, once there has been a reload.
    latest: Option<Arc<Material>>,
    recipe: Recipe,
    /// The recipe's files, as the watcher names them.
    files: Vec<PathBuf>,
    saved_at: Option<Instant>,
    is_compiling: bool,
}

/// What came of saving a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reload {
    /// The material's name.
    pub material: String,
    /// Its own file, which tells it from another of that name.
    pub path: PathBuf,
    /// Why its pipelines keep the last good shader; `None` if they run the new one.
    pub error: Option<String>,
}

impl HotReload {
    /// Starts watching. Materials from [`include_shaders!`](crate::include_shaders) are found without being named.
    pub fn new() -> std::io::Result<Self> {
        let (sender, saved) = channel();
        let forward = move |event: notify::Result<notify::Event>| {
            let changes = event.into_iter().filter(|event| !event.kind.is_access());
            changes.flat_map(|event| event.paths).for_each(|path| _ = sender.send(path));
        };
        let watcher = notify::recommended_watcher(forward).map_err(std::io::Error::other)?;
        let (folders, users, watched) = Default::default();
        Ok(Self { watcher, folders, users, saved, finished: channel(), watched, embedded_seen: 0 })
    }

    /// Compiles a file now, and watches it like an embedded one.
    pub fn load(&mut self, compiler: &Compiler, input: &Input) -> Result<Arc<Material>, Diagnostic> {
        let compiled = compiler.compile(input);
        let recipe = Recipe::new(compiler, input, &compiled);
        let material = compiled.into_result()?;
        self.add(material.clone(), recipe);
        Ok(material)
    }

    /// Call this once a frame. It compiles on another thread, and swaps what is ready.
    ///
    /// Warnings and errors are printed to standard error.
    pub fn poll(&mut self, device: &mut Device) -> Vec<Reload> {
        self.add_embedded();
        for path in self.saved.try_iter() {
            for &index in self.users.get(&path).into_iter().flatten() {
                self.watched[index].saved_at = Some(Instant::now());
            }
        }
        for (index, watched) in self.watched.iter_mut().enumerate().filter(|(_, watched)| !watched.is_compiling) {
            if watched.saved_at.take_if(|at| at.elapsed() >= SETTLING_TIME).is_some() {
                watched.is_compiling = true;
                let (mut recipe, finished) = (watched.recipe.clone(), self.finished.0.clone());
                std::thread::spawn(move || {
                    let compiled = recipe.compile();
                    _ = finished.send((index, recipe, compiled));
                });
            }
        }
        let finished: Vec<_> = self.finished.1.try_iter().collect();
        finished.into_iter().map(|finished| self.finish(finished, device)).collect()
    }

    /// Gives another device all that has been reloaded so far. [`poll`](Self::poll) tells only the one that it is given.
    pub fn apply(&self, device: &mut Device) -> Result<(), crate::Error> {
        let mut reloaded = self.watched.iter().filter_map(|watched| Some((&watched.original, watched.latest.clone()?)));
        reloaded.try_for_each(|(original, latest)| device.replace_material(original, latest))
    }

    fn add_embedded(&mut self) {
        let new = EMBEDDED.lock().unwrap_or_else(PoisonError::into_inner)[self.embedded_seen..].to_vec();
        self.embedded_seen += new.len();
        for (material, recipe) in new {
            match Recipe::from_bytes(recipe) {
                Some(recipe) => self.add(material, recipe),
                None => {
                    tell(&format!("warning: `{}` cannot be reloaded, because its path is not Unicode", material.name))
                }
            }
        }
    }

    fn add(&mut self, original: Arc<Material>, recipe: Recipe) {
        let files = Vec::new();
        self.watched.push(Watched { original, latest: None, recipe, files, saved_at: None, is_compiling: false });
        self.watch(self.watched.len() - 1);
    }

    /// Watches the folders of a material's files, because many editors save by replacing the file.
    fn watch(&mut self, index: usize) {
        let watched = &mut self.watched[index];
        for file in &watched.files {
            self.users.entry(file.clone()).or_default().remove(&index);
        }
        // A link changes when its target is saved, and also when an editor puts a file in its place.
        let names = |file: &Path| {
            let in_real_folder = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
            [file.canonicalize().ok(), in_real_folder()]
        };
        watched.files = watched.recipe.files().flat_map(names).flatten().collect();
        for file in &watched.files {
            self.users.entry(file.clone()).or_default().insert(index);
        }
        for folder in watched.files.iter().filter_map(|file| file.parent()) {
            if self.folders.insert(folder.to_owned())
                && let Err(error) = self.watcher.watch(folder, RecursiveMode::NonRecursive)
            {
                tell(&format!("warning: cannot watch `{}` for changes: {error}", folder.display()));
            }
        }
        // No event tells of a save between the reading of a file and this moment. A program may also run where its
        // sources are not.
        if watched.recipe.path.exists() && !watched.recipe.is_current() {
            watched.saved_at = Some(Instant::now());
        }
    }

    fn finish(&mut self, (index, recipe, compiled): Finished, device: &mut Device) -> Reload {
        (self.watched[index].recipe, self.watched[index].is_compiling) = (recipe, false);
        self.watch(index);
        let watched = &mut self.watched[index];
        for warning in compiled.diagnostics.iter().filter(|of| of.severity() == Severity::Warning) {
            tell(&format!("{warning}\n"));
        }
        let original = &watched.original;
        let refuse = |reason: String| format!("error: cannot reload `{}`: {reason}", original.name);
        let swapped = compiled.into_result().map_err(|error| error.to_string()).and_then(|new| {
            let new = adapt(original, &new).map_err(|change| {
                refuse(format!("{change}, which the program's Rust cannot follow; build it again"))
            })?;
            let new = Arc::new(new);
            device.replace_material(original, new.clone()).map_err(|error| refuse(error.kind().to_string()))?;
            watched.latest = Some(new);
            Ok(())
        });
        let error = swapped.err().inspect(|error| tell(&format!("{error}\n")));
        Reload { material: original.name.clone(), path: watched.recipe.path.clone(), error }
    }
}

/// `eprintln!` would panic in the user's program if its standard error were closed or full.
fn tell(line: &str) {
    _ = writeln!(stderr(), "{line}");
}

/// Makes `new` take the groups and bytes that the program has for `old`, or says what change prevents that.
fn adapt(old: &Material, new: &Material) -> Result<Material, String> {
    let mut new = MaterialData::clone(new);
    if !new.variants.iter().map(|of| &of.name).eq(old.variants.iter().map(|of| &of.name)) {
        return Err("its switches changed".into());
    }
    for binding in &mut new.bindings {
        let is_same = |known: &&Binding| {
            (&known.name, known.group, known.binding) == (&binding.name, binding.group, binding.binding)
        };
        let known =
            old.bindings.iter().find(is_same).ok_or(format!("the binding `{}` is new or moved", binding.name))?;
        check_fields(&known.fields, &binding.fields)?;
        // An edit that stops using a resource asks less of it, and that must not change the group's layout.
        if asks_no_more(binding.kind, known.kind) {
            binding.kind = known.kind;
        }
    }
    for block in &new.immediates {
        let known = old.immediates.iter().find(|known| known.name == block.name);
        check_fields(&known.ok_or(format!("the immediate `{}` is new", block.name))?.fields, &block.fields)?;
    }
    Material::try_from(new).map_err(|error| error.to_string())
}

fn asks_no_more(new: BindingKind, old: BindingKind) -> bool {
    use crate::reflect::SampleType::{Float, UnfilteredFloat};
    use BindingKind::{Sampler, Texture, Uniform};
    match (new, old) {
        (Uniform { size }, Uniform { size: known }) => size <= known,
        (Texture { dimension, sample_type: UnfilteredFloat, multisampled }, _) => {
            old == Texture { dimension, sample_type: Float, multisampled }
        }
        (Sampler { comparison, filtering: true }, _) => old == Sampler { comparison, filtering: false },
        _ => false,
    }
}

/// Every field that the new shader reads must be one that the program already writes there.
fn check_fields(old: &[Field], new: &[Field]) -> Result<(), String> {
    for field in new.iter().filter(|field| !field.offsets.is_empty()) {
        let is_written = |known: &Field| {
            let overlaps =
                |other: &Field| other.name != known.name && other.offsets.iter().any(|at| known.offsets.contains(at));
            (&known.name, known.scalar, &known.offsets) == (&field.name, field.scalar, &field.offsets)
                && (field.variants.iter().all(|variant| known.variants.contains(variant))
                    || (known.parameter && !old.iter().any(overlaps)))
        };
        if !old.iter().any(is_written) {
            return Err(format!("`{}` is new, newly read, or has another type or place", field.name));
        }
    }
    Ok(())
}
