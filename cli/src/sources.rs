//! The arguments and reporting that the commands which compile have in common.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tercet_shader_compiler::{Compiled, Compiler, Input, outputs};
use tercet_shader_types::{Material, Profile, Setting, Values};

#[derive(clap::Args)]
pub struct Sources {
    /// WGSL or WESL files, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// Fail if a shader exceeds the limits of this class of devices
    #[arg(long, value_parser = one_of(Profile::ALL, Profile::name))]
    pub profile: Option<Profile>,
    /// Hold to the profile only the variants that have this switch on, or with `=false` off
    #[arg(long, value_name = "SWITCH[=BOOL]", value_parser = switch_value, requires = "profile")]
    profile_if: Vec<(String, bool)>,
    /// Fix a switch, or give an override or a uniform its value
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub settings: Vec<Setting>,
    /// Fail if any parameter's place differs from `slots.lock`
    #[arg(long)]
    locked: bool,
    /// The folder that `package::` means [default: the folder that was named, or the file's own]
    #[arg(long, value_name = "DIR")]
    package: Option<PathBuf>,
    /// Let shaders `import NAME::...` from the WGSL in DIR
    #[arg(long = "dependency", value_name = "NAME=DIR", value_parser = dependency)]
    dependencies: Vec<(String, PathBuf)>,
    /// How many iterations a loop with no known bound may make in GLSL ES 100 [default: 16000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    loop_cap: Option<u32>,
}

/// Parses one of `all` by its name, and lists the names in the help.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&value| name(value)))
        .try_map(move |text| all.iter().copied().find(|&value| name(value) == text).ok_or("not a known name"))
}

fn dependency(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, folder) = text.split_once('=').ok_or("it is not of the form NAME=DIR")?;
    Ok((name.into(), folder.into()))
}

fn switch_value(text: &str) -> Result<(String, bool), &'static str> {
    match text.split_once('=').unwrap_or((text, "true")) {
        (name, "true" | "1") => Ok((name.into(), true)),
        (name, "false" | "0") => Ok((name.into(), false)),
        _ => Err("a switch can only be `true`, `false`, 1 or 0"),
    }
}

impl Sources {
    /// Each source once, and whether all were found. Prints those that were not.
    pub fn find(&self) -> (Vec<Input>, bool) {
        let (mut inputs, mut all_found) = (Vec::new(), true);
        for found in self.inputs.iter().map(Input::find) {
            all_found &= found.map(|found| inputs.extend(found)).inspect_err(|error| tell!("{error}")).is_ok();
        }
        let mut seen = HashSet::new();
        inputs.retain(|input: &Input| seen.insert(input.path.canonicalize().unwrap_or_else(|_| input.path.clone())));
        (inputs.into_iter().map(|input| self.options.input(input)).collect(), all_found)
    }

    /// The files and folders as the user wrote them, the package included.
    pub fn named(&self) -> HashSet<&Path> {
        self.inputs.iter().chain(&self.options.package).map(PathBuf::as_path).collect()
    }

    /// Compiles every input and prints the diagnostics. Also says whether all was well.
    pub fn compile(&self, compiler: &Compiler) -> (Vec<(Input, Compiled)>, bool) {
        let (inputs, all_found) = self.find();
        let compiled = compiler.compile_all(&inputs);
        let settings_fit = self.options.report(&compiled);
        let succeeded = all_found && settings_fit && compiled.iter().all(|compiled| compiled.errors().next().is_none());
        (inputs.into_iter().zip(compiled).collect(), succeeded)
    }
}

/// What each result is called among the others. One that failed counts as a material, so that a mistake in it does not
/// rename its namesakes.
pub fn labels(results: &[(Input, Compiled)]) -> Vec<String> {
    let counts = |compiled: &Compiled| compiled.material.is_some() || compiled.errors().next().is_some();
    let materials: Vec<_> = results.iter().filter(|(_, compiled)| counts(compiled)).map(|(input, _)| input).collect();
    let mut labels = outputs::labels(&materials).into_iter();
    let label = |(input, compiled): &(Input, Compiled)| {
        counts(compiled).then(|| labels.next()).flatten().unwrap_or_else(|| input.name())
    };
    results.iter().map(label).collect()
}

impl Options {
    /// Puts `input` in the package that `--package` names.
    pub fn input(&self, input: Input) -> Input {
        let Some(package) = &self.package else { return input };
        let input = input.package(package);
        // `super::` needs the file's path to start with the package's, however the two were spelt.
        match input.subfolder().zip(input.path.file_name()) {
            Some((way, name)) => Input::new(package.join(way).join(name)).package(package),
            None => input,
        }
    }

    pub fn compiler(&self) -> Compiler {
        self.compiler_with(self.settings.clone())
    }

    /// With `settings` in place of those of `--set`.
    pub fn compiler_with(&self, settings: impl IntoIterator<Item = Setting>) -> Compiler {
        let mut compiler = Compiler::new().settings(settings).locked(self.locked);
        compiler = self.profile.into_iter().fold(compiler, Compiler::profile);
        compiler = self.profile_if.iter().fold(compiler, |compiler, (name, on)| compiler.profile_if(name, *on));
        compiler = self.loop_cap.into_iter().fold(compiler, Compiler::loop_cap);
        self.dependencies.iter().fold(compiler, |compiler, (name, folder)| compiler.dependency(name, folder))
    }

    /// Prints the diagnostics, each once, and the settings that do not fit. Says whether all of those do.
    pub fn report<'a>(&self, results: impl IntoIterator<Item = &'a Compiled>) -> bool {
        let results: Vec<_> = results.into_iter().collect();
        let mut printed = HashSet::new();
        for text in results.iter().flat_map(|compiled| &compiled.diagnostics).map(ToString::to_string) {
            if printed.insert(text.clone()) {
                tell!("{text}\n");
            }
        }
        let all_compiled =
            results.iter().all(|compiled| compiled.material.is_some() || compiled.errors().next().is_none());
        let materials: Vec<_> = results.iter().filter_map(|compiled| compiled.material.as_ref()).collect();
        let errors = self.settings.iter().filter_map(|setting| check(setting, &materials, all_compiled));
        let is_switch = |name: &str| materials.iter().flat_map(|of| &of.switches).any(|switch| switch.name == name);
        let unknown = self.profile_if.iter().filter(|(name, _)| all_compiled && !is_switch(name));
        let errors =
            errors.chain(unknown.map(|(name, _)| format!("error: --profile-if {name}: no material has this switch")));
        errors.inspect(|error| tell!("{error}")).count() == 0
    }

    /// The flags that repeat these options, but for `--set` and `--package`.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let limits = [flag("profile", self.profile.map(Profile::name)), flag("loop-cap", self.loop_cap)];
        let dependency = |(name, folder): &(String, PathBuf)| format!("--dependency={name}={}", folder.display());
        limits.into_iter().flatten().chain(self.dependencies.iter().map(dependency))
    }
}

/// `--name=value`, if there is a value.
pub fn flag(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("--{name}={value}"))
}

/// A setting must suit each material that has its name, and at least one must.
fn check(setting: &Setting, materials: &[&Arc<Material>], all_compiled: bool) -> Option<String> {
    let mut chosen: Vec<_> = materials.iter().filter(|material| material.has_setting(&setting.name)).collect();
    if chosen.is_empty() && all_compiled {
        chosen = materials.iter().collect();
    }
    let errors = chosen.into_iter().filter_map(|material| Values::new(material).apply(setting).err());
    // The longest is one that has a suggestion.
    errors.map(|error| format!("error: --set {}: {error}", setting.name)).max_by_key(String::len)
}
