//! Compiles a folder of shaders from a build script.

use super::Compiler;
use super::recipe::Recipe;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::input::{Digest, Input, absolute, outputs};
use crate::rust;
use crate::slots::Locks;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};
use tercet_shader_types::{Profile, Target, embedded};

/// The metadata key under which a crate tells its dependents where its WGSL is.
const EXPORT_KEY: &str = "TERCET_WGSL";
const LOCKED_VARIABLE: &str = "TERCET_LOCKED";

/// Compiles every shader in a folder, and generates the Rust that `tercet::include_shaders!()` includes.
///
/// ```no_run
/// // The `main` of build.rs:
/// tercet_shader_compiler::Build::new("shaders").run();
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `run`"]
pub struct Build {
    folder: PathBuf,
    name: String,
    compiler: Compiler,
}

/// What a build came to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Built {
    /// Errors, warnings and notes, each once. If there is an error, no Rust was written.
    pub diagnostics: Vec<Diagnostic>,
    /// Every source and import that it read.
    pub files: BTreeSet<PathBuf>,
}

/// What a build read.
#[derive(Default)]
struct Read {
    inputs: Vec<Input>,
    digests: BTreeSet<Digest>,
}

/// Cargo runs a script again for any change in a watched folder. This notices when none was to a shader.
#[derive(Serialize, Deserialize)]
struct Stamp {
    /// Of the script, its options and the list of sources.
    fingerprint: u64,
    /// Of the sources, imports and locks as they were compiled, which may not be as they were when it ended.
    digests: BTreeSet<Digest>,
    warnings: Vec<String>,
}

impl Build {
    /// Builds the `.wgsl` and `.wesl` files at any depth in `folder`, which is also what `package::` means.
    ///
    /// A [`slots.lock`](crate::SlotLock) keeps parameters in their places. If the crate has a `links` name, its dependents
    /// can import from the folder under that name.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), name: "shaders".into(), compiler: Compiler::new() }
    }

    /// Tells one build of a crate from another. Give the same name to `include_shaders!`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// See [`Compiler::targets`]. Leaving out those that no backend of the program runs makes the build faster.
    pub fn targets(self, targets: impl IntoIterator<Item = Target>) -> Self {
        Self { compiler: self.compiler.targets(targets), ..self }
    }

    /// See [`Compiler::loop_cap`].
    pub fn loop_cap(self, iterations: u32) -> Self {
        Self { compiler: self.compiler.loop_cap(iterations), ..self }
    }

    /// See [`Compiler::profile`].
    pub fn profile(self, profile: Profile) -> Self {
        Self { compiler: self.compiler.profile(profile), ..self }
    }

    /// See [`Compiler::profile_if`].
    pub fn profile_if(self, switch: impl Into<String>, on: bool) -> Self {
        Self { compiler: self.compiler.profile_if(switch, on), ..self }
    }

    /// See [`Compiler::set`]. Here it is an error if no material has the name.
    pub fn set(self, name: impl Into<String>, value: impl Into<f64>) -> Self {
        Self { compiler: self.compiler.set(name, value), ..self }
    }

    /// See [`Compiler::dependency`].
    pub fn dependency(self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        Self { compiler: self.compiler.dependency(name, folder), ..self }
    }

    /// See [`Compiler::locked`]. `TERCET_LOCKED=1` in the environment does the same for the crates that have a lock.
    pub fn locked(self, locked: bool) -> Self {
        Self { compiler: self.compiler.locked(locked), ..self }
    }

    /// Builds into Cargo's `OUT_DIR`. On an error it prints the diagnostics and ends the script, which fails the build.
    pub fn run(mut self) {
        let Some(out) = env::var_os("OUT_DIR").map(PathBuf::from) else {
            fail("error: `Build::run` is for build scripts, and OUT_DIR is not set; use `Build::write_to`");
        };
        self.take_options_from_cargo();
        let stamp_path = out.join(format!("{}.stamp", self.name));
        let earlier = fs::read(&stamp_path).ok().and_then(|bytes| serde_json::from_slice::<Stamp>(&bytes).ok());
        let unchanged = earlier.filter(|stamp| self.is_current(stamp));
        let stamp = unchanged.unwrap_or_else(|| self.build_and_stamp(&out, &stamp_path));
        println!("cargo::rerun-if-env-changed={LOCKED_VARIABLE}");
        let files = stamp.digests.iter().filter(|digest| !digest.is_absent()).map(|digest| &digest.path);
        for path in files.chain([&self.folder]) {
            println!("cargo::rerun-if-changed={}", one_line(path));
        }
        // Cargo misses a save whose time is not after the script's start, as when a file is moved into place or the
        // clock is coarse. It always runs a script again that names a missing file.
        if !self.is_current(&stamp) {
            println!("cargo::rerun-if-changed={}", one_line(&out.join("a shader was saved during the build")));
        }
        for line in stamp.warnings.iter().flat_map(|warning| warning.trim_start_matches("warning").lines()) {
            println!("cargo::warning={line}");
        }
        if env::var_os("CARGO_MANIFEST_LINKS").is_some() && self.name == "shaders" {
            println!("cargo::metadata={EXPORT_KEY}={}", one_line(&absolute(&self.folder)));
        }
    }

    /// Builds into `out`, and prints nothing. For other build systems, and for tests.
    pub fn write_to(&self, out: impl AsRef<Path>) -> Built {
        self.build(out.as_ref()).0
    }

    fn build(&self, out: &Path) -> (Built, Read) {
        let (mut built, mut read) = <(Built, Read)>::default();
        let outcome = self.compile_and_write(out, &mut built, &mut read);
        built.diagnostics = Diagnostic::merge(built.diagnostics.into_iter().chain(outcome.err()));
        (built, read)
    }

    /// Ends the script on an error.
    fn build_and_stamp(&self, out: &Path, stamp_path: &Path) -> Stamp {
        fs::remove_file(stamp_path).ok();
        let (Built { diagnostics, .. }, Read { inputs, digests }) = self.build(out);
        let texts = |severity| -> Vec<_> {
            let chosen = diagnostics.iter().filter(|diagnostic| diagnostic.severity() == severity);
            chosen.map(Diagnostic::to_string).collect()
        };
        let errors = texts(Severity::Error);
        if !errors.is_empty() {
            fail(&errors.join("\n\n"));
        }
        let stamp = Stamp { fingerprint: self.fingerprint(&inputs), digests, warnings: texts(Severity::Warning) };
        // Without a stamp, the next run only does the work again.
        fs::write(stamp_path, serde_json::to_vec(&stamp).unwrap_or_default()).ok();
        stamp
    }

    fn take_options_from_cargo(&mut self) {
        for (key, folder) in env::vars_os() {
            let metadata = key.to_str().and_then(|key| key.strip_prefix("DEP_"));
            if let Some(links) = metadata.and_then(|key| key.strip_suffix(EXPORT_KEY)?.strip_suffix('_')) {
                self.compiler.options.dependencies.entry(links.to_lowercase()).or_insert(folder.into());
            }
        }
        self.compiler.options.locked |=
            env::var_os(LOCKED_VARIABLE).is_some_and(|value| value == "1") && self.has_lock();
    }

    fn has_lock(&self) -> bool {
        let locks = Locks::new();
        let is_covered = |input: &Input| !locks.covering(input).is_ok_and(|covers| covers.is_empty());
        Input::find(&self.folder).is_ok_and(|inputs| inputs.iter().any(is_covered))
    }

    fn fingerprint(&self, inputs: &[Input]) -> u64 {
        let mut hasher = DefaultHasher::new();
        let script = env::current_exe().and_then(fs::metadata).and_then(|script| script.modified()).ok();
        (script, absolute(&self.folder), format!("{self:?} {inputs:?}")).hash(&mut hasher);
        hasher.finish()
    }

    fn is_current(&self, stamp: &Stamp) -> bool {
        let has_same_inputs = Input::find(&self.folder).is_ok_and(|all| self.fingerprint(&all) == stamp.fingerprint);
        has_same_inputs && stamp.digests.iter().all(Digest::is_current)
    }

    fn compile_and_write(&self, out: &Path, built: &mut Built, read: &mut Read) -> Result<()> {
        read.inputs = Input::find(&self.folder)?;
        let mut compiler = self.compiler.clone();
        compiler.options.for_rust = true;
        let locks = Locks::new();
        let results = compiler.compile_all_with(&locks, &read.inputs);
        built.diagnostics = results.iter().flat_map(|compiled| compiled.diagnostics.clone()).collect();
        built.files = results.iter().flat_map(|compiled| compiled.files.clone()).collect();
        read.digests = results.iter().flat_map(|compiled| compiled.origin.digests.clone()).collect();
        read.digests.extend(locks.digests());
        if results.iter().any(|compiled| compiled.errors().next().is_some()) {
            return Ok(());
        }
        let mut sources = Vec::new();
        let (inputs, results): (Vec<_>, Vec<_>) =
            read.inputs.iter().zip(&results).filter(|(_, compiled)| compiled.material.is_some()).unzip();
        for ((input, compiled), label) in inputs.iter().zip(results).zip(outputs::labels(&inputs)) {
            let (Some(material), Some(interface)) = (&compiled.material, &compiled.interface) else { continue };
            let stem = format!("{}/{}", self.name, outputs::shortened(&label, ".reflection.bin.partial"));
            let code = Target::ALL.iter().map(|&target| (target.name(), embedded::code_part(material, target)));
            for (part, bytes) in [("reflection", embedded::reflection_part(material))].into_iter().chain(code) {
                let bytes = bytes.map_err(|error| Diagnostic::io("encode", &input.path, &error))?;
                write_if_changed(&out.join(format!("{stem}.{part}.bin")), &bytes)?;
            }
            let recipe = Recipe::new(&compiler, input, compiled);
            write_if_changed(&out.join(format!("{stem}.recipe.bin")), &recipe.to_bytes())?;
            sources.push(rust::Source { path: &input.path, label, material, interface, embedded: stem });
        }
        let known = sources.iter().flat_map(|source| source.material.build_names());
        if let Some(unknown) = compiler.options.settings.keys().find(|&set| !known.clone().any(|name| name == set)) {
            let message = format!("no material has a switch or override named `{unknown}` to set");
            return Err(Diagnostic::error("set", message).in_file(&self.folder).suggest(unknown, known));
        }
        write_if_changed(&out.join(format!("{}.rs", self.name)), rust::generate(&sources)?.as_bytes())
    }
}

fn fail(message: &str) -> ! {
    eprintln!("{message}\n");
    std::process::exit(1)
}

/// Cargo would read a second line as another instruction.
fn one_line(path: &Path) -> String {
    path.display().to_string().replace(['\n', '\r'], " ")
}

/// Each file is whole or absent.
fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let partial = path.with_added_extension("partial");
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(&partial, bytes))
        .and_then(|()| fs::rename(&partial, path))
        .map_err(|error| Diagnostic::io("write", path, &error))
}
