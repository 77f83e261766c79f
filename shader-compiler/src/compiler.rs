//! The compiler's options and its result.

use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::limits::STACK_BYTES;
use crate::source::SourceFile;
use crate::{Input, pipeline, slots};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use tercet_shader_types::{Material, Profile, Setting, Target};

/// Compiles WGSL to a [`Material`].
///
/// ```
/// # use tercet_shader_compiler::{Compiler, Target};
/// let source = "@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
/// let material = Compiler::new().compile_str("red.wgsl", source).into_result()?;
/// let shader = material.shader("default").unwrap();
/// let glsl = shader.code(&shader.variant().entry_points[0], Target::Glsl300).unwrap();
/// assert!(glsl.starts_with(b"#version 300 es"));
/// # Ok::<(), tercet_shader_compiler::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compiler {
    pub(crate) targets: Option<Vec<Target>>,
    pub(crate) profile: Option<Profile>,
    pub(crate) settings: Vec<Setting>,
    pub(crate) dependencies: BTreeMap<String, PathBuf>,
    /// Places to keep, instead of those in the lock file.
    pub(crate) places: Option<slots::Places>,
    pub(crate) locked: bool,
    pub(crate) loop_cap: u32,
    pub(crate) ints_as_floats: bool,
    pub(crate) for_rust: bool,
}

/// What came of one source file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compiled {
    /// Absent if the file is a library, or if a fault stopped all of it. A target that refuses an entry point gives
    /// an error but leaves the rest here.
    pub material: Option<Arc<Material>>,
    /// Errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// The file and all that it imports, as far as they could be read.
    pub files: Vec<PathBuf>,
    pub(crate) places: slots::Places,
    /// Present if `Build` asked for it.
    pub(crate) interface: Option<Arc<crate::rust::Interface>>,
}

impl Default for Compiler {
    fn default() -> Self {
        let (settings, dependencies) = Default::default();
        Self {
            targets: None,
            profile: None,
            settings,
            dependencies,
            places: None,
            locked: false,
            loop_cap: 65_535,
            ints_as_floats: false,
            for_rust: false,
        }
    }
}

impl Compiler {
    /// Builds every variant for every target. An entry point that needs what a GLSL target will never have, such as
    /// compute or storage, is left out there with a note.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds only these targets, and makes it an error if one of them cannot express an entry point.
    pub fn targets(self, targets: impl IntoIterator<Item = Target>) -> Self {
        Self { targets: Some(targets.into_iter().collect()), ..self }
    }

    /// Makes it an error to exceed the limits of this class of devices, whose target is then always built.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Fixes a switch, so that only those variants are built, or gives an override its value.
    /// A file that has neither of that name takes no notice.
    pub fn set(self, name: impl Into<String>, value: impl Into<f64>) -> Self {
        self.settings([Setting::new(name, [value.into()])])
    }

    /// The same as [`set`](Self::set) for each.
    pub fn settings(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.settings.extend(settings);
        self
    }

    /// Lets shaders `import name::...` from the WGSL in `folder`.
    pub fn dependency(mut self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.dependencies.insert(name.into(), folder.into());
        self
    }

    /// Makes it an error for any parameter's place to differ from the [lock file](crate::SlotLock) in its package.
    pub fn locked(self, locked: bool) -> Self {
        Self { locked, ..self }
    }

    /// How many passes a loop with no known bound may make in GLSL ES 100. The default is 65,535.
    pub fn loop_cap(self, passes: u32) -> Self {
        Self { loop_cap: passes, ..self }
    }

    /// Carries GLSL ES 100's integers in floats, as the weakest devices do, to test on a desktop.
    #[doc(hidden)]
    pub fn ints_as_floats(self, on: bool) -> Self {
        Self { ints_as_floats: on, ..self }
    }

    /// Compiles one file, with all that it imports.
    pub fn compile(&self, input: &Input) -> Compiled {
        self.run(input, || SourceFile::read(&input.path))
    }

    /// Compiles inputs in parallel, and gives their results in the same order.
    ///
    /// Materials are known by their stems, so two with one stem are an error, and neither is kept.
    pub fn compile_all(&self, inputs: &[Input]) -> Vec<Compiled> {
        let mut results: Vec<_> = pool().map_or_else(
            |_| inputs.iter().map(|input| self.compile(input)).collect(),
            |pool| pool.install(|| inputs.par_iter().map(|input| self.compile(input)).collect()),
        );
        let mut by_stem = BTreeMap::<_, Vec<_>>::new();
        for (input, compiled) in inputs.iter().zip(&mut results).filter(|(_, compiled)| compiled.material.is_some()) {
            // Some file systems do not tell upper from lower case.
            by_stem.entry(input.name().to_lowercase()).or_default().push((input, compiled));
        }
        for namesakes in by_stem.into_values().filter(|namesakes| namesakes.len() > 1) {
            let paths: Vec<_> = namesakes.iter().map(|(input, _)| format!("`{}`", input.path.display())).collect();
            let message = format!("{} have the same stem, which names a material", paths.join(" and "));
            for (_, compiled) in namesakes {
                compiled.material = None;
                compiled.diagnostics.push(Diagnostic::error("name", &message).help("rename one"));
            }
        }
        results
    }

    /// Compiles `text` as if it were the file at `path`.
    pub fn compile_str(&self, path: impl Into<PathBuf>, text: &str) -> Compiled {
        let input = Input::new(path);
        self.run(&input, || SourceFile::new(&input.path, text))
    }

    fn run(&self, input: &Input, read: impl FnOnce() -> Result<Arc<SourceFile>> + Send) -> Compiled {
        let mut compiled = Compiled { files: vec![input.path.clone()], ..Compiled::default() };
        let outcome = pool()
            .and_then(|pool| pool.install(|| contain_panic(|| pipeline::run(self, input, read()?, &mut compiled))));
        let all = compiled.diagnostics.into_iter().chain(outcome.err());
        compiled.diagnostics = Diagnostic::merge(all.map(|diagnostic| diagnostic.in_file(&input.path)));
        compiled
    }
}

impl Compiled {
    /// The diagnostics that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// The material, or the first error. A library is an error here.
    pub fn into_result(self) -> Result<Arc<Material>> {
        if let Some(error) = self.errors().next() {
            return Err(error.clone());
        }
        let library = Diagnostic::error("library", "the file has no entry point");
        self.material.ok_or_else(|| self.files.iter().fold(library, |error, file| error.in_file(file)))
    }
}

/// naga and our own passes recurse as deeply as the source nests, and the caller's stack may be small.
fn pool() -> Result<&'static rayon::ThreadPool> {
    static POOL: LazyLock<std::result::Result<rayon::ThreadPool, rayon::ThreadPoolBuildError>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build());
    POOL.as_ref()
        .map_err(|error| Diagnostic::error("internal", format!("cannot start the compiler's threads: {error}")))
}

/// Keeps a bug in one translation from taking the other files, or a program that reloads shaders, with it.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let error =
            Diagnostic::error("internal", format!("the compiler failed: {}", cause.unwrap_or("no cause given")));
        Err(error.note("this is a bug in Tercet or naga; please report it with the shader"))
    })
}
