//! Sets the compiler's options, and runs it on its own threads.

use super::libraries;
use super::origin::Origin;
use super::pipeline::{self, Compiled};
use crate::diagnostic::{Diagnostic, Result, contain_panic};
use crate::input::{Input, read_source, source_from_bytes};
use crate::limits::STACK_BYTES;
use crate::options::Options;
use crate::slots::Locks;
use crate::source::SourceFile;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use tercet_shader_types::{Profile, Setting, Target};

/// Compiles WGSL to a [`Material`](crate::Material).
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
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    pub(super) options: Options,
}

impl Compiler {
    /// Builds every variant for every target. An entry point that needs what a GLSL target will never have, such as
    /// compute or storage, is left out there with a note.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds only these targets, and makes it an error if one of them cannot express an entry point.
    pub fn targets(mut self, targets: impl IntoIterator<Item = Target>) -> Self {
        self.options.targets = Some(targets.into_iter().collect());
        self
    }

    /// Makes it an error to exceed the limits of this class of devices, whose target is then always built.
    pub fn profile(mut self, profile: Profile) -> Self {
        self.options.profile = Some(profile);
        self
    }

    /// Holds to the [profile](Self::profile) only the variants in which this switch has this value. The others are
    /// built as without one. All variants of a material that lacks the switch are held.
    pub fn profile_if(mut self, switch: impl Into<String>, on: bool) -> Self {
        self.options.profile_if.insert(switch.into(), on);
        self
    }

    /// Fixes a switch, so that only those variants are built, or gives an override its value.
    /// A file that has neither of that name takes no notice.
    pub fn set(self, name: impl Into<String>, value: impl Into<f64>) -> Self {
        self.settings([Setting::new(name, [value.into()])])
    }

    /// The same as [`set`](Self::set) for each.
    pub fn settings(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.options.settings.extend(settings.into_iter().map(|setting| (setting.name, setting.values)));
        self
    }

    /// Lets shaders `import name::...` from the WGSL in `folder`.
    pub fn dependency(mut self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.options.dependencies.insert(name.into(), folder.into());
        self
    }

    /// Makes it an error for any parameter's place to differ from the [lock file](crate::SlotLock) that covers it.
    pub fn locked(mut self, locked: bool) -> Self {
        self.options.locked = locked;
        self
    }

    /// How many iterations a loop with no known bound may make in GLSL ES 100. The default is 16,000,000.
    ///
    /// A draw whose uniforms or attributes would run a loop past it is refused. A loop that depends on them in a way
    /// that cannot be checked keeps the default.
    pub fn loop_cap(mut self, iterations: u32) -> Self {
        self.options.loop_cap = Some(iterations);
        self
    }

    /// Carries GLSL ES 100's integers in floats, as the weakest devices do, to test on a desktop.
    #[doc(hidden)]
    pub fn ints_as_floats(mut self, on: bool) -> Self {
        self.options.ints_as_floats = on;
        self
    }

    /// Keeps each variant's linked WGSL in the result, for parity.
    #[doc(hidden)]
    pub fn keep_linked(mut self) -> Self {
        self.options.keep_linked = true;
        self
    }

    /// Compiles one file, with all that it imports.
    pub fn compile(&self, input: &Input) -> Compiled {
        self.compile_with(&Locks::new(), input)
    }

    /// Compiles inputs in parallel, and gives their results in the same order.
    ///
    /// Materials are known by their folders and stems, so two with one stem in one folder are an error, and neither is
    /// kept.
    pub fn compile_all(&self, inputs: &[Input]) -> Vec<Compiled> {
        self.compile_all_with(&Locks::new(), inputs)
    }

    pub(super) fn compile_all_with(&self, locks: &Locks, inputs: &[Input]) -> Vec<Compiled> {
        let compile = |input| self.compile_with(locks, input);
        let mut results: Vec<_> = pool().map_or_else(
            |_| inputs.iter().map(compile).collect(),
            |pool| {
                pool.install(|| {
                    let checked = inputs.par_iter().zip(libraries::check(&self.options, inputs));
                    checked.map(|(input, library)| library.unwrap_or_else(|| compile(input))).collect()
                })
            },
        );
        let mut by_stem = BTreeMap::<_, Vec<_>>::new();
        for (input, compiled) in inputs.iter().zip(&mut results).filter(|(_, compiled)| compiled.material.is_some()) {
            // Some file systems do not tell upper from lower case.
            by_stem.entry((input.folder(), input.name().to_lowercase())).or_default().push((input, compiled));
        }
        for namesakes in by_stem.into_values().filter(|namesakes| namesakes.len() > 1) {
            let paths: Vec<_> = namesakes.iter().map(|(input, _)| format!("`{}`", input.path.display())).collect();
            let message = format!("{} have the same stem and folder, which name a material", paths.join(" and "));
            for (_, compiled) in namesakes {
                compiled.material = None;
                compiled.diagnostics.push(Diagnostic::error("name", &message).help("rename or move one"));
            }
        }
        results
    }

    /// Compiles `text` as if it were the file at `path`.
    pub fn compile_str(&self, path: impl Into<PathBuf>, text: &str) -> Compiled {
        let input = Input::new(path);
        self.run(&Locks::new(), &input, || source_from_bytes(&input.path, text.as_bytes()))
    }

    fn compile_with(&self, locks: &Locks, input: &Input) -> Compiled {
        self.run(locks, input, || read_source(&input.path))
    }

    fn run(&self, locks: &Locks, input: &Input, read: impl FnOnce() -> Result<Arc<SourceFile>> + Send) -> Compiled {
        let origin = Origin { input: Some(input.clone()), ..Origin::default() };
        let mut compiled = Compiled { files: vec![input.path.clone()], origin, ..Compiled::default() };
        let compile = || pipeline::run(&self.options, locks, input, read()?, &mut compiled);
        let outcome = on_own_thread(compile);
        let all = compiled.diagnostics.into_iter().chain(outcome.err());
        compiled.diagnostics = Diagnostic::merge(all.map(|diagnostic| diagnostic.in_file(&input.path)));
        compiled
    }
}

pub(super) fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    pool()?.install(|| contain_panic(work))
}

/// naga and our own passes recurse as deeply as the source nests, and the caller's stack may be small.
fn pool() -> Result<&'static rayon::ThreadPool> {
    static POOL: LazyLock<std::result::Result<rayon::ThreadPool, rayon::ThreadPoolBuildError>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build());
    POOL.as_ref()
        .map_err(|error| Diagnostic::error("internal", format!("cannot start the compiler's threads: {error}")))
}
