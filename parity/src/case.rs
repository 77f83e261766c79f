//! One thing drawn on every backend, and the verdict on it.

use crate::error::{Error, write_file};
use crate::{Difference, Finding, Picture, Sweep, Tolerance};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use tercet::BackendKind;

/// The version of saved cases and of the JSON report.
pub(crate) const VERSION: u32 = 1;
pub(crate) const CASE_SUFFIX: &str = ".case.json";
/// The name of the [`Run`] that holds a stored picture.
pub(crate) const REFERENCE: &str = "reference";
/// The name of the [`Run`] that holds what the author's own WGSL drew.
pub(crate) const SOURCE: &str = "source";

/// Why a backend drew nothing.
pub(crate) type Failure = (Verdict, String);

/// Lower is a better baseline. WebGPU's behaviour is the one promised, and wgpu runs the WGSL itself, as the
/// compiler has linked and rewritten it.
pub(crate) fn baseline_rank(backend: &str) -> usize {
    [REFERENCE, "wgpu", "vulkan", "gl3", "gles3"].iter().position(|&name| name == backend).unwrap_or(usize::MAX)
}

/// How a case, or one backend's part in it, came out. A later one is graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// The pictures are within the tolerance.
    Match,
    /// There was nothing to compare.
    Blank,
    /// A backend could not be opened.
    Missing,
    /// The compiler or a backend said that it cannot draw this.
    Refused,
    /// The pictures are beyond the tolerance, or a parameter acts on some backends only.
    Differ,
    /// Drawing did not end in time.
    Timeout,
    /// Drawing ended in a crash, a panic, an error or a validation message.
    Crashed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One output of one backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Output {
    /// Which output it is, such as `@location(0)` or `depth`.
    pub name: String,
    /// What was drawn.
    pub picture: Picture,
    /// How far it is from the case's baseline.
    pub difference: Difference,
    /// The [FLIP error](Picture::flip_error) from the baseline.
    pub flip: f64,
}

impl Output {
    pub(crate) fn new(name: impl Into<String>, picture: Picture) -> Self {
        Self { name: name.into(), picture, difference: Difference::default(), flip: 0.0 }
    }
}

/// One backend's part in a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The backend's name, or `reference` for a stored picture.
    pub backend: String,
    /// The GPU or software renderer.
    pub adapter: String,
    /// How it came out.
    pub verdict: Verdict,
    /// Why it is not a match.
    pub reason: Option<String>,
    /// Why that does not fail the case.
    pub excuse: Option<String>,
    /// How far it may be from the baseline.
    pub tolerance: Tolerance,
    /// What it drew.
    pub outputs: Vec<Output>,
}

impl Run {
    pub(crate) fn new(backend: &str, adapter: String, drawn: Result<Vec<Output>, Failure>) -> Self {
        let (verdict, reason, outputs) = match drawn {
            Ok(outputs) => (Verdict::Match, None, outputs),
            Err((verdict, reason)) => (verdict, Some(reason), Vec::new()),
        };
        let tolerance = Tolerance::default();
        Self { backend: backend.into(), adapter, verdict, reason, excuse: None, tolerance, outputs }
    }

    pub(crate) fn fail(&mut self, verdict: Verdict, reason: String) {
        if verdict > self.verdict {
            self.verdict = verdict;
            self.reason = Some(reason);
        }
    }

    /// Whether it matched or was excused.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Match || self.excuse.is_some()
    }
}

/// Source or generated code, to show in a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// What it is.
    pub title: String,
    /// The code.
    pub text: String,
}

/// Which lines of a shader the inputs reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// How many lines begin a statement that the case's entry points could run.
    pub lines: u32,
    /// Those with a statement that never ran.
    pub unreached: Vec<Line>,
}

/// A line of WGSL, as its author wrote it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    /// The file's path.
    pub file: String,
    /// Its number there, from 1.
    pub number: u32,
    /// Its text, without the indent.
    pub text: String,
}

/// A scene, or one pair of entry points of one variant, on every backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use = "nothing fails until `assert_match` is called"]
pub struct Case {
    /// The shader's path, or the scene's name.
    pub file: String,
    /// The variant's name.
    pub variant: String,
    /// The vertex entry point, if the file has its own.
    pub vertex: Option<String>,
    /// The fragment entry point, if there is one.
    pub fragment: Option<String>,
    /// The gravest verdict of its runs. An excused one counts only if all others match.
    pub verdict: Verdict,
    /// The run that the others were compared with.
    pub baseline: Option<String>,
    /// What a reader should know, such as that a difference comes from NaN.
    pub notes: Vec<String>,
    /// The command that repeats it.
    pub command: Option<String>,
    /// The values that were drawn with, by name.
    pub inputs: BTreeMap<String, String>,
    /// Each backend's part.
    pub runs: Vec<Run>,
    /// What the author's WGSL drew on `wgpu` without the compiler's rewrites. Its name is `source`.
    #[serde(default)]
    pub source: Option<Run>,
    /// How many sets of inputs were compared.
    #[serde(default = "one")]
    pub compared: u32,
    /// Which lines they reached. A scene has none.
    #[serde(default)]
    pub coverage: Option<Coverage>,
    /// What each parameter did.
    pub parameters: Vec<Sweep>,
    /// The code that ran.
    pub code: Vec<Listing>,
}

fn one() -> u32 {
    1
}

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    version: u32,
    case: T,
}

impl Case {
    pub(crate) fn new(file: String, variant: String) -> Self {
        Self {
            file,
            variant,
            vertex: None,
            fragment: None,
            verdict: Verdict::Blank,
            baseline: None,
            notes: Vec::new(),
            command: None,
            inputs: BTreeMap::new(),
            runs: Vec::new(),
            source: None,
            compared: 1,
            coverage: None,
            parameters: Vec::new(),
            code: Vec::new(),
        }
    }

    /// Compares each run with the baseline. `is_blank` says whether a picture shows nothing.
    pub(crate) fn compare(&mut self, is_blank: impl Fn(&Picture) -> bool) {
        let drew: Vec<_> = self.runs.iter().filter(|run| !run.outputs.is_empty()).collect();
        let Some(baseline) = drew.iter().min_by_key(|run| baseline_rank(&run.backend)).map(|&run| run.clone()) else {
            return;
        };
        let alone = drew.len() == 1;
        let blank = baseline.outputs.iter().all(|output| is_blank(&output.picture));
        let mut flips: Vec<(Picture, usize, f64)> = Vec::new();
        for run in self.runs.iter_mut().filter(|run| !run.outputs.is_empty()) {
            let mut beyond = Vec::new();
            for (index, (output, expected)) in run.outputs.iter_mut().zip(&baseline.outputs).enumerate() {
                output.difference = Difference::between(&expected.picture, &output.picture);
                // FLIP is slow, and backends on one driver often draw the very same picture.
                let known = flips.iter().find(|(picture, at, _)| *at == index && *picture == output.picture);
                output.flip = known.map_or_else(|| expected.picture.flip_error(&output.picture), |known| known.2);
                flips.push((output.picture.clone(), index, output.flip));
                if !run.tolerance.allows(&output.difference) {
                    let Output { name, difference, flip, .. } = output;
                    beyond.push(format!("{name} differs from {}: {difference}; FLIP {flip:.4}", baseline.backend));
                }
            }
            if !beyond.is_empty() {
                run.fail(Verdict::Differ, beyond.join("\n"));
            } else if blank != run.outputs.iter().all(|output| is_blank(&output.picture)) {
                run.fail(Verdict::Differ, format!("only one of it and {} drew anything", baseline.backend));
            } else if blank {
                run.fail(Verdict::Blank, "the picture shows nothing".into());
            } else if alone {
                run.fail(Verdict::Blank, "no other backend drew, so there is nothing to compare".into());
            }
        }
        for sweep in self.parameters.iter().filter(|sweep| sweep.finding == Finding::Partial) {
            for run in self.runs.iter_mut().filter(|run| sweep.idle_on().any(|idle| idle == run.backend)) {
                run.fail(Verdict::Differ, format!("`{}` acts on other backends but does nothing here", sweep.name));
            }
        }
        self.baseline = Some(baseline.backend);
    }

    /// Sets the verdict from the runs.
    pub(crate) fn conclude(&mut self) {
        let gravest = |excused| self.runs.iter().filter(|run| run.passed() == excused).map(|run| run.verdict).max();
        self.verdict = gravest(false).or(gravest(true)).unwrap_or(Verdict::Blank);
    }

    /// The file, then the variant and entry points if there is more to say.
    pub fn title(&self) -> String {
        let variant = Some(&self.variant).filter(|variant| *variant != "default").map(|name| format!("[{name}]"));
        let parts = [Some(self.file.clone()), variant, self.vertex.clone(), self.fragment.clone()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether every backend matched or was excused.
    pub fn passed(&self) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(Run::passed)
    }

    pub(crate) fn is_excused(&self) -> bool {
        self.verdict != Verdict::Match && self.passed()
    }

    /// The names of the parameters that did nothing.
    pub fn dead_parameters(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().filter(|sweep| sweep.finding == Finding::Dead).map(|sweep| sweep.name.as_str())
    }

    /// The first output of `backend`, if it drew.
    pub fn picture(&self, backend: BackendKind) -> Option<&Picture> {
        Some(&self.runs.iter().find(|run| run.backend == backend.name())?.outputs.first()?.picture)
    }

    /// Panics unless it [passed](Self::passed) and has no dead parameter. The message says where the pictures are.
    #[track_caller]
    pub fn assert_match(&self) {
        if self.passed() && self.dead_parameters().next().is_none() {
            return;
        }
        let path = std::env::temp_dir().join("tercet-parity").join(self.file_stem() + ".png");
        let row = Picture::side_by_side(self.runs.iter().flat_map(|run| &run.outputs).map(|output| &output.picture));
        match row.save(&path) {
            Ok(()) => panic!("{self}\nsee {}", path.display()),
            Err(error) => panic!("{self}\n{error}"),
        }
    }

    /// Writes it into `folder`, for `tercet parity --scenes` to add to its report. Gives the file's path.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let path = folder.as_ref().join(self.file_stem() + CASE_SUFFIX);
        let json = serde_json::to_vec(&Saved { version: VERSION, case: self });
        write_file(&path, &json.map_err(|error| Error::file("write", &path, error))?)?;
        Ok(path)
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let read = || -> Result<Self, Box<dyn std::error::Error>> {
            let Saved { version, case } = serde_json::from_slice(&std::fs::read(&path)?)?;
            if version != VERSION {
                return Err(format!("it has version {version}, and this Tercet reads {VERSION}").into());
            }
            Ok(serde_json::from_value(case)?)
        };
        read().map_err(|error| Error::file("read", path.as_ref(), error))
    }

    /// Safe on any file system, and different for titles that differ only in what it leaves out.
    fn file_stem(&self) -> String {
        let (title, mut hasher) = (self.title(), DefaultHasher::new());
        title.hash(&mut hasher);
        let plain: String = title.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(80).collect();
        format!("{plain}-{:08x}", hasher.finish() as u32)
    }
}

/// The verdict and title, then a line for each thing that went wrong.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<8}{}", self.verdict, self.title())?;
        let mut line = |text: String| write!(f, "\n        {}", text.replace('\n', "\n          "));
        let unmatched: Vec<_> = self.runs.iter().filter(|run| run.verdict != Verdict::Match).collect();
        for alike in unmatched.chunk_by(|a, b| (a.verdict, &a.reason, &a.excuse) == (b.verdict, &b.reason, &b.excuse)) {
            let backends = alike.iter().map(|run| run.backend.as_str()).collect::<Vec<_>>().join(", ");
            let Run { verdict, reason, excuse, .. } = alike[0];
            let excuse = excuse.as_ref().map(|excuse| format!(" (excused: {excuse})")).unwrap_or_default();
            line(format!("{backends}: {verdict}{excuse}: {}", reason.as_deref().unwrap_or_default()))?;
        }
        self.dead_parameters().try_for_each(|name| line(format!("dead parameter: `{name}` changes nothing")))?;
        self.notes.iter().try_for_each(|note| line(format!("note: {note}")))
    }
}
