//! What the compiler has to say, always in terms of the author's own files.

use crate::source::Location;
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::{diagnostic as report, term};
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use tercet_shader_types::Target;

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

/// An excerpt longer than this would bury the message.
const LONGEST_EXCERPT_LINE: usize = 400;
const VARIANTS_NAMED: usize = 4;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Nothing needs doing.
    Note,
    /// The output is there, but may not be what the author wants.
    Warning,
    /// Some output is missing.
    Error,
}

/// A message about a shader. It displays with the file, line and excerpt.
#[derive(Clone, PartialEq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, PartialEq)]
struct Parts {
    severity: Severity,
    code: &'static str,
    message: String,
    file: Option<PathBuf>,
    labels: Vec<(Location, String)>,
    notes: Vec<String>,
    variants: Vec<String>,
    targets: Vec<Target>,
}

impl Diagnostic {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// A short name for its kind, such as `loop-bound`.
    pub fn code(&self) -> &str {
        self.0.code
    }

    /// What is wrong, in one sentence.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file that it is about.
    pub fn file(&self) -> Option<&Path> {
        self.0.labels.first().map(|(location, _)| location.file.path.as_path()).or(self.0.file.as_deref())
    }

    /// The line that it points at, from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.labels.first().map(|(location, _)| location.line_and_column().0)
    }

    /// The variants that it applies to; empty if the file has no switches or it applies to the whole file.
    pub fn variants(&self) -> &[String] {
        &self.0.variants
    }

    /// The targets that it applies to; empty if it applies to all.
    pub fn targets(&self) -> &[Target] {
        &self.0.targets
    }

    pub(crate) fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        let (labels, notes, variants, targets) = Default::default();
        Self(Box::new(Parts { severity, code, message: message.into(), file: None, labels, notes, variants, targets }))
    }

    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub(crate) fn io(verb: &str, path: &Path, error: &dyn fmt::Display) -> Self {
        Self::error("file", format!("cannot {verb} `{}`: {error}", path.display()))
    }

    /// Names the file, for when no label does.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        if self.0.labels.is_empty() {
            self.0.file.get_or_insert_with(|| path.to_owned());
        }
        self
    }

    /// Points at a place. The first one is where the fault is.
    pub(crate) fn at(mut self, location: impl Into<Option<Location>>, label: impl Into<String>) -> Self {
        self.0.labels.extend(location.into().map(|location| (location, label.into())));
        self
    }

    pub(crate) fn note(mut self, text: impl fmt::Display) -> Self {
        self.0.notes.push(format!("note: {text}"));
        self
    }

    pub(crate) fn help(mut self, text: impl fmt::Display) -> Self {
        self.0.notes.push(format!("help: {text}"));
        self
    }

    /// Suggests the one of `known` that is nearest to `name`, if any is near.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let Some(nearest) = tercet_shader_types::nearest(name, known) else { return self };
        self.help(format_args!("did you mean `{nearest}`?"))
    }

    pub(crate) fn for_variant(mut self, variant: Option<&str>) -> Self {
        self.0.variants.extend(variant.map(str::to_owned));
        self
    }

    pub(crate) fn for_target(mut self, target: Target) -> Self {
        self.0.targets.push(target);
        self
    }

    /// One line for the compiled material. It names no folder, so the output does not depend on where it was built.
    pub(crate) fn summary(&self) -> String {
        let file = self.file().and_then(Path::file_name).unwrap_or_default().display();
        let line = self.line().map(|line| format!(":{line}")).unwrap_or_default();
        let notes: String = self.0.notes.iter().map(|note| format!(" ({note})")).collect();
        format!("{file}{line}: {}{notes}", self.0.message)
    }

    /// Says once what several variants, targets or entry points have in common.
    pub(crate) fn merge(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        fn union<T: PartialEq>(into: &mut Vec<T>, more: Vec<T>) {
            for item in more {
                if !into.contains(&item) {
                    into.push(item);
                }
            }
        }
        let mut merged: Vec<Self> = Vec::new();
        for Self(new) in all {
            let same = |Self(old): &&mut Self| {
                (old.severity, &old.message, &old.file, old.labels.first())
                    == (new.severity, &new.message, &new.file, new.labels.first())
            };
            match merged.iter_mut().find(same) {
                Some(Self(old)) => {
                    union(&mut old.variants, new.variants);
                    union(&mut old.targets, new.targets);
                }
                None => merged.push(Self(new)),
            }
        }
        merged
    }

    fn scope(&self) -> Option<String> {
        let Parts { variants, targets, .. } = &*self.0;
        let mut parts = Vec::new();
        if !variants.is_empty() {
            let mut names = variants[..variants.len().min(VARIANTS_NAMED)].join(", ");
            if variants.len() > VARIANTS_NAMED {
                names += &format!(" and {} more", variants.len() - VARIANTS_NAMED);
            }
            parts.push(format!("variant{} {names}", if variants.len() > 1 { "s" } else { "" }));
        }
        if !targets.is_empty() {
            let names: Vec<_> = targets.iter().map(|target| target.name()).collect();
            parts.push(format!("target{} {}", if names.len() > 1 { "s" } else { "" }, names.join(", ")));
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

fn has_short_lines(Location { file, range }: &Location) -> bool {
    let mut start = 0;
    file.text.split_inclusive('\n').all(|line| {
        let touched = start <= range.end && range.start < start + line.len();
        start += line.len();
        !touched || line.len() <= LONGEST_EXCERPT_LINE
    })
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = &*self.0;
        let mut out = report::Diagnostic::new(match parts.severity {
            Severity::Note => report::Severity::Note,
            Severity::Warning => report::Severity::Warning,
            Severity::Error => report::Severity::Error,
        });
        out.code = Some(parts.code.into());
        let file = parts.file.as_ref().filter(|_| parts.labels.is_empty());
        out.message = file.map_or(parts.message.clone(), |file| format!("{}: {}", file.display(), parts.message));
        let (mut files, mut ids) = (SimpleFiles::new(), BTreeMap::new());
        for (index, (location, label)) in parts.labels.iter().enumerate() {
            if !has_short_lines(location) {
                out.notes.push(format!("at {location:?} {label}"));
                continue;
            }
            let file = &location.file;
            let id = *ids.entry(file).or_insert_with(|| files.add(file.path.display().to_string(), &*file.text));
            let style = if index == 0 { report::LabelStyle::Primary } else { report::LabelStyle::Secondary };
            out.labels.push(report::Label::new(style, id, location.range.clone()).with_message(label));
        }
        out.notes.extend(self.scope().into_iter().chain(parts.notes.iter().cloned()));
        let config = term::Config { chars: term::Chars::ascii(), ..Default::default() };
        let text = term::emit_into_string(&config, &files, &out).unwrap_or(out.message);
        // A shader's text must not be able to drive the terminal.
        f.write_str(&text.trim_end().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl std::error::Error for Diagnostic {}

/// Keeps a bug in one translation from taking the other files, or a program that reloads shaders, with it.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("the compiler failed: {}", cause.unwrap_or("no cause given"));
        Err(Diagnostic::error("internal", message)
            .note("this is a bug in Tercet or naga; please report it with the shader"))
    })
}
