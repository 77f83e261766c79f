//! `STEM.parity.toml`: what an author knows and the tool cannot guess.

use super::program::{Program, suggestion};
use crate::{Picture, Tolerance, Verdict};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tercet::reflect::{BindingKind, Dimension, SampleType, Stage};
use tercet::{BackendKind, Field, Material, Setting, Values};
use toml::{Spanned, Value};

const VERSION: u32 = 1;
const MAX_EDGE: u32 = 4096;
const MAX_ELEMENTS: u32 = 1 << 20;

/// A mistake in a settings file, with the file and line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(String);

type Checked<T = ()> = Result<T, SettingsError>;
type Text = Spanned<String>;
type Table = BTreeMap<Text, Spanned<Value>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    size: Option<Spanned<[u32; 2]>>,
    seed: Option<u64>,
    vertices: Option<Spanned<u32>>,
    instances: Option<Spanned<u32>>,
    timeout: Option<Spanned<f64>>,
    #[serde(default)]
    set: Table,
    #[serde(default)]
    attributes: Table,
    #[serde(default)]
    images: BTreeMap<Text, Spanned<PathBuf>>,
    #[serde(default)]
    limits: Vec<Limits>,
    #[serde(default)]
    excuse: Vec<Spanned<Excuse>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Limits {
    mean: Option<Spanned<f64>>,
    outliers: Option<Spanned<f64>>,
    reason: Text,
    #[serde(default)]
    backends: Vec<Text>,
    entry: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Excuse {
    verdict: Option<Spanned<Verdict>>,
    parameter: Option<Text>,
    reason: Text,
    #[serde(default)]
    backends: Vec<Text>,
    entry: Option<Text>,
}

/// What is fixed for one shader, by its settings file and then by the command line.
#[derive(Default)]
pub struct Settings {
    pub size: Option<[u32; 2]>,
    pub seed: u64,
    pub vertices: Option<u32>,
    pub instances: Option<u32>,
    /// For one draw on one backend. Without it, the limit follows the size of the shader.
    pub time_limit: Option<Duration>,
    /// Each with its place in the file, unless the command line gave it.
    values: Vec<(Setting, Option<Range<usize>>)>,
    pub(super) attributes: BTreeMap<String, Vec<[f64; 4]>>,
    pub(super) images: BTreeMap<String, PathBuf>,
    file: File,
    path: PathBuf,
    text: String,
}

impl Settings {
    /// The settings beside `shader`, or the defaults if it has none.
    pub fn beside(shader: &Path) -> Checked<Self> {
        let path = shader.with_extension("parity.toml");
        match std::fs::read_to_string(&path) {
            Ok(text) => Self::parse(&path, &text),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(SettingsError(format!("cannot read `{}`: {error}", path.display()))),
        }
    }

    /// Reads `text` as if it were the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Checked<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<u32>>,
        }
        let mut settings = Self { path: path.into(), text: text.into(), ..Self::default() };
        let malformed = |error: toml::de::Error| settings.error_at(error.span().unwrap_or_default(), error.message());
        // A newer file would otherwise be blamed for its new keys.
        let Versioned { version } = toml::from_str(text).map_err(malformed)?;
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            return Err(settings.error_at(version.span(), format!("this Tercet reads settings of version {VERSION}")));
        }
        let file: File = toml::from_str(text).map_err(malformed)?;
        settings.take_numbers(&file)?;
        for (name, value) in &file.set {
            settings.take_value(name.get_ref(), value.get_ref(), name.span())?;
        }
        for (name, value) in &file.attributes {
            let elements = elements(value.get_ref()).map_err(|problem| settings.error_at(value.span(), problem))?;
            let padded =
                |numbers: Vec<f64>| std::array::from_fn(|component| numbers.get(component).copied().unwrap_or(0.0));
            settings.attributes.insert(name.get_ref().clone(), elements.into_iter().map(padded).collect());
        }
        for (name, image) in &file.images {
            let image_path = path.with_file_name("").join(image.get_ref());
            Picture::load(&image_path).map_err(|error| settings.error_at(image.span(), error))?;
            settings.images.insert(name.get_ref().clone(), image_path);
        }
        settings.check_exceptions(&file)?;
        Ok(Self { file, ..settings })
    }

    fn check_exceptions(&self, file: &File) -> Checked {
        let excuses = file.excuse.iter().map(Spanned::get_ref);
        let limits = file.limits.iter().map(|limits| (&limits.backends, &limits.reason));
        for (backends, reason) in limits.chain(excuses.clone().map(|excuse| (&excuse.backends, &excuse.reason))) {
            for name in backends {
                name.get_ref().parse::<BackendKind>().map_err(|error| self.error_at(name.span(), error))?;
            }
            if reason.get_ref().trim().is_empty() {
                return Err(self.error_at(reason.span(), "the report shows this reason, so it must say something"));
            }
        }
        for verdict in excuses.flat_map(|excuse| &excuse.verdict) {
            self.checked(verdict, |&verdict| verdict != Verdict::Match, "another verdict; a match needs no excuse")?;
        }
        let is_unclear = |excuse: &Excuse| excuse.verdict.is_some() == excuse.parameter.is_some();
        match file.excuse.iter().find(|excuse| is_unclear(excuse.get_ref())) {
            Some(unclear) => Err(self.error_at(unclear.span(), "an excuse needs either a `verdict` or a `parameter`")),
            None => Ok(()),
        }
    }

    fn take_numbers(&mut self, file: &File) -> Checked {
        self.seed = file.seed.unwrap_or(self.seed);
        if let Some(size) = &file.size {
            let is_sensible = |size: &[u32; 2]| size.iter().all(|edge| (1..=MAX_EDGE).contains(edge));
            self.size = Some(self.checked(size, is_sensible, &format!("a width and a height from 1 to {MAX_EDGE}"))?);
        }
        let count = |count| {
            self.checked(count, |count| (1..=MAX_ELEMENTS).contains(count), &format!("from 1 to {MAX_ELEMENTS}"))
        };
        let vertices = file.vertices.as_ref().map(count).transpose()?;
        self.instances = file.instances.as_ref().map(count).transpose()?;
        self.vertices = vertices;
        if let Some(seconds) = &file.timeout {
            let is_sensible = |seconds: &f64| (0.001..=86_400.0).contains(seconds);
            let seconds = self.checked(seconds, is_sensible, "from 0.001 to 86400 seconds")?;
            self.time_limit = Some(Duration::from_secs_f64(seconds));
        }
        for (limit, max) in file.limits.iter().flat_map(|limits| [(&limits.mean, 255.0), (&limits.outliers, 100.0)]) {
            if let Some(limit) = limit {
                self.checked(limit, |limit| (0.0..=max).contains(limit), &format!("from 0 to {max}"))?;
            }
        }
        Ok(())
    }

    /// TOML reads `u.color = 1` as a table `u`, so tables are joined back into names.
    fn take_value(&mut self, name: &str, value: &Value, span: Range<usize>) -> Checked {
        if let Value::Table(members) = value {
            return members.iter().try_for_each(|(member, value)| {
                // A nested key has no span of its own.
                let offset = self.text[span.start..].find(member.as_str()).unwrap_or(0);
                self.take_value(&format!("{name}.{member}"), value, span.start + offset..span.end + offset)
            });
        }
        let numbers = numbers(value).map_err(|problem| self.error_at(span.clone(), problem))?;
        self.values.push((Setting::new(name, numbers), Some(span)));
        Ok(())
    }

    fn checked<T: Copy>(&self, value: &Spanned<T>, holds: impl Fn(&T) -> bool, allowed: &str) -> Checked<T> {
        let mistake = || self.error_at(value.span(), format!("this must be {allowed}"));
        Some(*value.get_ref()).filter(holds).ok_or_else(mistake)
    }

    fn error_at(&self, span: Range<usize>, problem: impl std::fmt::Display) -> SettingsError {
        let index = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        let line = self.text.lines().nth(index).unwrap_or_default();
        SettingsError(format!("{}:{}: {problem}\n  | {line}", self.path.display(), index + 1))
    }

    /// Adds values that take the place of the file's.
    pub fn set(&mut self, settings: impl IntoIterator<Item = Setting>) {
        for setting in settings {
            self.values.retain(|(earlier, _)| earlier.name != setting.name);
            self.values.push((setting, None));
        }
    }

    /// Switches, overrides and uniforms.
    pub fn values(&self) -> impl Iterator<Item = &Setting> {
        self.values.iter().map(|(setting, _)| setting)
    }

    /// Finds the line behind the compiler's `complaint`, if that begins with a switch or override that the file sets.
    pub fn blame(&self, complaint: &str) -> Option<SettingsError> {
        let (_, span) =
            self.values.iter().find(|(setting, _)| complaint.starts_with(&format!("`{}`", setting.name)))?;
        Some(self.error_at(span.clone()?, complaint))
    }

    /// Whether all that the file names is in `material`.
    pub fn check(&self, material: &Arc<Material>) -> Checked {
        for (setting, span) in self.values.iter().filter_map(|(setting, span)| Some((setting, span.clone()?))) {
            Values::new(material).apply(setting).map_err(|error| self.error_at(span, error))?;
        }
        let known = |name: &Text, what: &str, names: Vec<&str>| {
            let wanted = name.get_ref().as_str();
            let hint = suggestion(wanted, names.iter().copied());
            let unknown = || self.error_at(name.span(), format!("the shader has no {what} named `{wanted}`{hint}"));
            names.contains(&wanted).then_some(()).ok_or_else(unknown)
        };
        let entries = material.variants.iter().flat_map(|variant| &variant.entry_points);
        let has_vertex = entries.clone().any(|entry| entry.stage == Stage::Vertex);
        let ports =
            entries.clone().filter(|entry| entry.stage == Stage::Vertex || !has_vertex).flat_map(|entry| &entry.inputs);
        for (name, value) in &self.file.attributes {
            known(name, "attribute", ports.clone().map(|port| port.name.as_str()).collect())?;
            let counts: Vec<_> = elements(value.get_ref()).unwrap_or_default().iter().map(Vec::len).collect();
            let mut named = ports.clone().filter(|port| port.name == *name.get_ref());
            if let Some(port) = named.find(|port| counts.iter().any(|&count| count != port.components as usize)) {
                let problem = format!("`{}` takes a list of {} numbers for each vertex", port.name, port.components);
                return Err(self.error_at(value.span(), problem));
            }
        }
        let takes_picture = |kind| match kind {
            BindingKind::Texture { dimension: Dimension::D2, multisampled: false, sample_type } => {
                sample_type != SampleType::Depth
            }
            _ => false,
        };
        let pictures =
            material.bindings.iter().filter(|binding| takes_picture(binding.kind)).map(|binding| binding.name.as_str());
        self.file.images.keys().try_for_each(|name| known(name, "2D colour texture", pictures.clone().collect()))?;
        let excuses = self.file.excuse.iter().map(Spanned::get_ref);
        let limited = self.file.limits.iter().flat_map(|limits| &limits.entry);
        for name in limited.chain(excuses.clone().flat_map(|excuse| &excuse.entry)) {
            known(name, "entry point", entries.clone().map(|entry| entry.name.as_str()).collect())?;
        }
        for name in excuses.flat_map(|excuse| &excuse.parameter) {
            material.field(name.get_ref()).map_err(|error| self.error_at(name.span(), error))?;
        }
        Ok(())
    }

    pub(super) fn tolerance(&self, backend: BackendKind, program: &Program) -> Tolerance {
        let usual = Tolerance::default();
        let or = |limit: &Option<Spanned<f64>>, usual| limit.as_ref().map_or(usual, |limit| *limit.get_ref());
        match self.file.limits.iter().rfind(|limits| applies(&limits.backends, &limits.entry, backend, program)) {
            Some(Limits { mean, outliers, reason, .. }) => {
                Tolerance::new(or(mean, usual.mean), or(outliers, usual.outliers), reason.get_ref())
            }
            None => usual,
        }
    }

    pub(super) fn excuse(&self, backend: BackendKind, verdict: Verdict, program: &Program) -> Option<String> {
        let is_for = |excuse: &&Excuse| excuse.verdict.as_ref().map(Spanned::get_ref) == Some(&verdict);
        let mut excuses = self.file.excuse.iter().map(Spanned::get_ref).filter(is_for);
        let excuse = excuses.find(|excuse| applies(&excuse.backends, &excuse.entry, backend, program))?;
        Some(excuse.reason.get_ref().clone())
    }

    /// Whether the user has given this field its value.
    pub(super) fn fixes(&self, field: &Field) -> bool {
        self.values().any(|setting| setting.name == field.name || setting.name == field.short_name())
    }

    pub(super) fn excuses_parameter(&self, field: &Field) -> bool {
        let mut names = self.file.excuse.iter().flat_map(|excuse| &excuse.get_ref().parameter).map(Spanned::get_ref);
        names.any(|name| *name == field.name || name == field.short_name())
    }
}

fn applies(backends: &[Text], entry: &Option<Text>, backend: BackendKind, program: &Program) -> bool {
    (backends.is_empty() || backends.iter().any(|name| name.get_ref().parse() == Ok(backend)))
        && entry.as_ref().is_none_or(|name| program.entry_points().any(|entry| entry.name == *name.get_ref()))
}

/// A number, a boolean, text as after `--set`, or lists of those.
fn numbers(value: &Value) -> Result<Vec<f64>, String> {
    match value {
        Value::Integer(number) => Ok(vec![*number as f64]),
        Value::Float(number) => Ok(vec![*number]),
        Value::Boolean(on) => Ok(vec![f64::from(*on)]),
        Value::String(text) => Setting::parse_values(text).map_err(|error| error.to_string()),
        Value::Array(items) => Ok(items.iter().map(numbers).collect::<Result<Vec<_>, _>>()?.concat()),
        other => Err(format!("this is a {}, not a number or a list of numbers", other.type_str())),
    }
}

/// The numbers of each vertex.
fn elements(value: &Value) -> Result<Vec<Vec<f64>>, String> {
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().map(numbers).collect(),
        _ => Err("this must be a list, with one value for each vertex".into()),
    }
}
