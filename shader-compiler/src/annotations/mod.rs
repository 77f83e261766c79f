//! Our additions to WGSL. They live in doc comments, so that a material stays valid for every other tool.

mod check;
mod owners;
mod strays;

pub(crate) use check::check;

use crate::syntax::{Item, Tokens};
use std::ops::Range;
use tercet_shader_types::Setting;

/// What the doc comments of one file, variable or member say. Ranges are bytes of the text that was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub docs: String,
    /// Each switch's name, text and place.
    pub switches: Vec<(String, String, Range<usize>)>,
    /// The place of each `@exclude` expression.
    pub excludes: Vec<Range<usize>>,
    pub material: bool,
    pub into: Option<String>,
    pub spare: bool,
    pub default: Vec<f64>,
    pub range: Option<(f64, f64)>,
    pub section: Option<String>,
    pub color: bool,
    pub toggle: bool,
    pub pin: Option<(u32, u32)>,
    pub bake: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum On {
    File,
    Variable,
    Member,
    Other,
}

/// Each annotation, how it is written, and what it may be on.
const KNOWN: [(&str, &str, &[On]); 11] = [
    ("switch", "@switch NAME text", &[On::File]),
    ("exclude", "@exclude(expression)", &[On::File]),
    ("material", "@material` or `@material(into = name)", &[On::Variable]),
    ("spare", "@spare", &[On::Member]),
    ("default", "@default(number, ...)", &[On::Member, On::Variable]),
    ("range", "@range(low, high)", &[On::Member, On::Variable]),
    ("section", "@section(Title)", &[On::Member, On::Variable]),
    ("color", "@color", &[On::Member, On::Variable]),
    ("toggle", "@toggle", &[On::Member, On::Variable]),
    ("pin", "@pin(row, lane)", &[On::Member]),
    ("bake", "@bake", &[On::Member]),
];

/// Where an annotation that may be on these `places` is written.
fn home(places: &[On]) -> &'static str {
    match places {
        [On::File] => "a `//!` comment",
        [On::Variable] => "a `///` comment on a `var<uniform>`",
        [On::Member] => "a `///` comment on a struct's member",
        _ => "a `///` comment on a struct's member or a uniform",
    }
}

/// Whether `written` is `name`, or a slip of the fingers away from it.
fn is_nearly(written: &str, name: &str) -> bool {
    written.len() <= 2 * name.len() && strsim::osa_distance(name, &written.to_lowercase()) <= name.len() / 3
}

/// A comment that starts with one of these is prose about WGSL, or code that is commented out.
const WGSL_ATTRIBUTES: &str = "align binding builtin compute elif else fragment group id if interpolate invariant \
    location size vertex workgroup_size";

struct Annotation<'a> {
    name: &'a str,
    /// The bytes between its parentheses, or to the end of the line if they are not closed.
    arguments: Option<Range<usize>>,
    /// That of a `@switch` takes in the rest of the line.
    span: Range<usize>,
}

impl<'a> Annotation<'a> {
    /// The one that starts `line`, which is bytes of `source`.
    fn parse(source: &'a str, line: Range<usize>) -> Option<Self> {
        let offset = |rest: &str| line.end - rest.len();
        let named = source[line.clone()].strip_prefix('@')?;
        let name_end = named.find(|c| !is_in_word(c)).unwrap_or(named.len());
        let (name, mut tail) = named.split_at(name_end);
        if name.is_empty() || goes_on(tail) || WGSL_ATTRIBUTES.split(' ').any(|attribute| attribute == name) {
            return None;
        }
        let mut arguments = None;
        if tail.starts_with('(') {
            let (inside, end) = parentheses(source, offset(tail)..line.end);
            (arguments, tail) = (Some(inside), &source[end..line.end]);
        } else if name == "switch" {
            tail = "";
        }
        Some(Self { name, arguments, span: line.start..offset(tail) })
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the text after a tag's name makes it part of a longer one, as in `@material/web` or an e-mail address.
fn goes_on(text: &str) -> bool {
    text.strip_prefix(['.', '/', '-']).is_some_and(|more| more.starts_with(is_in_word))
}

/// The bytes between the `(` that starts `line` and its `)`, and the byte after that. Both stop at the line's end.
fn parentheses(source: &str, line: Range<usize>) -> (Range<usize>, usize) {
    let (start, mut depth) = (line.start + 1, 1);
    let close = source[start..line.end].find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    close.map_or((start..line.end, line.end), |close| (start..start + close, start + close + 1))
}

/// For each line, whether it is in a code block. A fence that is never closed starts none.
fn in_code<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<bool> {
    let (mut in_code, mut opened) = (Vec::new(), None);
    for (index, line) in lines.enumerate() {
        in_code.push(false);
        if line.trim_start().starts_with("```") && !line.trim().trim_start_matches('`').contains('`') {
            match opened.take() {
                Some(first) => in_code[first..].fill(true),
                None => opened = Some(index),
            }
        }
    }
    in_code
}

/// The lines of doc comments, without their markers, in runs of one kind with no code between them.
fn paragraphs(tokens: &Tokens, comments: &[Range<usize>]) -> Vec<Vec<Range<usize>>> {
    let run_of =
        |comment: &Range<usize>| (tokens.index_at(comment.start), tokens.source().as_bytes()[comment.start + 2]);
    let runs = comments.chunk_by(|a, b| run_of(a) == run_of(b));
    runs.map(|run| run.iter().map(|comment| comment.start + 3..comment.end).collect()).collect()
}

/// Splits doc comments into their annotations and their prose.
fn split<'a>(tokens: &'a Tokens, comments: &[Range<usize>]) -> (Vec<Annotation<'a>>, String) {
    let source = tokens.source();
    let (mut annotations, mut prose) = (Vec::new(), Vec::new());
    for lines in paragraphs(tokens, comments) {
        for (bytes, is_code) in lines.iter().zip(in_code(lines.iter().map(|line| &source[line.clone()]))) {
            let line = &source[bytes.clone()];
            let mut rest = line.trim_start();
            let before = annotations.len();
            while !is_code && let Some(annotation) = Annotation::parse(source, bytes.end - rest.len()..bytes.end) {
                rest = source[annotation.span.end..bytes.end].trim_start();
                annotations.push(annotation);
            }
            if annotations.len() == before {
                prose.push(line.strip_prefix(' ').unwrap_or(line).trim_end());
            } else if !rest.is_empty() {
                prose.push(rest.trim_end());
            }
        }
    }
    (annotations, prose.join("\n").trim().to_owned())
}

fn is_name(text: &str) -> bool {
    let tokens = Tokens::new(text);
    tokens.is_word(0) && tokens.text(0) == text
}

impl Notes {
    /// The `//!` comments of a file.
    pub fn of_file(tokens: &Tokens) -> Self {
        Self::read(tokens, tokens.doc_comments(), "//!")
    }

    /// The `///` comments of a declaration or member.
    pub fn of(tokens: &Tokens, item: &Item) -> Self {
        Self::read(tokens, tokens.comments_on(item.tokens.start..item.keyword), "///")
    }

    /// Passes over what is not ours: [`check()`] has already judged each file.
    fn read(tokens: &Tokens, comments: &[Range<usize>], marker: &str) -> Self {
        let source = tokens.source();
        let marked = comments.iter().filter(|comment| source[comment.start..].starts_with(marker));
        let (annotations, docs) = split(tokens, &marked.cloned().collect::<Vec<_>>());
        let mut notes = Self { docs, ..Self::default() };
        for annotation in &annotations {
            notes.add(source, annotation);
        }
        notes
    }

    /// Gives `None` if the annotation is unknown or malformed.
    fn add(&mut self, source: &str, annotation: &Annotation) -> Option<()> {
        let arguments = annotation.arguments.clone();
        let is_unclosed = arguments.as_ref().is_some_and(|inside| inside.end == annotation.span.end);
        if is_unclosed {
            return None;
        }
        let numbers = |text| Setting::parse_values(text).ok();
        match (annotation.name, arguments.clone().map(|inside| source[inside].trim())) {
            ("switch", None) => {
                let line = source[annotation.span.clone()].strip_prefix("@switch")?.trim();
                let (name, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
                if !is_name(name) || matches!(name, "default" | "true" | "false") {
                    return None;
                }
                self.switches.push((name.into(), text.trim().into(), annotation.span.clone()));
            }
            ("exclude", Some(_)) => self.excludes.extend(arguments),
            ("material", None) => self.material = true,
            ("material", Some(text)) => {
                let name = text.strip_prefix("into")?.trim_start().strip_prefix('=')?.trim();
                self.into = Some(is_name(name).then(|| name.into())?);
                self.material = true;
            }
            ("spare", None) => self.spare = true,
            ("default", Some(text)) => self.default = numbers(text)?,
            ("range", Some(text)) => match numbers(text)?[..] {
                [low, high] if low <= high => self.range = Some((low, high)),
                _ => return None,
            },
            ("section", Some(text)) if !text.is_empty() => self.section = Some(text.trim_matches('"').into()),
            ("color", None) => self.color = true,
            ("toggle", None) => self.toggle = true,
            ("pin", Some(text)) => {
                let (row, component) = text.split_once(',')?;
                let by_letter = (0..).zip(["x", "y", "z", "w"]).find(|&(_, letter)| letter == component.trim());
                let component = by_letter.map(|(index, _)| index).or(component.trim().parse().ok())?;
                self.pin = Some((row.trim().parse().ok()?, component));
            }
            ("bake", None) => self.bake = true,
            _ => return None,
        }
        Some(())
    }
}
