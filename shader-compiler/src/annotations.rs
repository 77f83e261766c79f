//! Our additions to WGSL. They live in doc comments, so that a material stays valid for every other tool.

use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::{Document, Item, ItemKind, Tokens};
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

/// Splits doc comments into their annotations and their prose.
fn split<'a>(source: &'a str, comments: impl Iterator<Item = &'a Range<usize>>) -> (Vec<Annotation<'a>>, String) {
    let (mut annotations, mut prose, mut in_code) = (Vec::new(), Vec::new(), false);
    for comment in comments {
        let line = &source[comment.start + 3..comment.end];
        let offset = |rest: &str| comment.end - rest.len();
        let mut rest = line.trim_start();
        in_code ^= rest.starts_with("```");
        let before = annotations.len();
        while let Some(named) = rest.strip_prefix('@').filter(|_| !in_code) {
            let name_end = named.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(named.len());
            let (name, mut tail) = named.split_at(name_end);
            if name.is_empty() || WGSL_ATTRIBUTES.split(' ').any(|attribute| attribute == name) {
                break;
            }
            let mut arguments = None;
            if let Some(inside) = tail.strip_prefix('(') {
                let mut depth = 1;
                let close = inside.find(|c| {
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    depth == 0
                });
                arguments = Some(offset(inside)..offset(inside) + close.unwrap_or(inside.len()));
                tail = close.map_or("", |close| &inside[close + 1..]);
            } else if name == "switch" {
                tail = "";
            }
            annotations.push(Annotation { name, arguments, span: offset(rest)..offset(tail) });
            rest = tail.trim_start();
        }
        if annotations.len() == before {
            prose.push(line.strip_prefix(' ').unwrap_or(line).trim_end());
        } else if !rest.is_empty() {
            prose.push(rest.trim_end());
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

    /// Passes over what is not ours: [`check`] has already judged each file.
    fn read(tokens: &Tokens, comments: &[Range<usize>], marker: &str) -> Self {
        let source = tokens.source();
        let (annotations, docs) =
            split(source, comments.iter().filter(|comment| source[comment.start..].starts_with(marker)));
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

/// Refuses misspelt, malformed and misplaced annotations, in disabled code too.
///
/// Other projects have their own `@tags` in comments, so a file is held to our rules only if it has an annotation of
/// our shape, or if it `is_wesl` and has a tag that is nearly ours.
pub(crate) fn check(document: &Document, is_wesl: bool) -> Result<()> {
    let tokens = document.tokens();
    let source = tokens.source();
    let (all, _) = split(source, tokens.doc_comments().iter());
    let has_our_shape = |annotation: &Annotation| {
        let takes_arguments = |usage: &str| usage.contains('(') && annotation.name != "material";
        let known = KNOWN.iter().find(|known| known.0 == annotation.name);
        known.is_some_and(|(_, usage, _)| annotation.arguments.is_some() || !takes_arguments(usage))
    };
    let is_nearly_ours = |annotation: &Annotation| {
        KNOWN.iter().any(|&(name, ..)| strsim::osa_distance(name, &annotation.name.to_lowercase()) <= name.len() / 3)
    };
    if !all.iter().any(|annotation| has_our_shape(annotation) || (is_wesl && is_nearly_ours(annotation))) {
        return Ok(());
    }
    // For each token that a comment may stand before: what the comment is then on, and the first token of that.
    let mut owners = rustc_hash::FxHashMap::default();
    for item in document.items() {
        let members = if item.kind == ItemKind::Struct { &item.members[..] } else { &[] };
        let is_uniform =
            item.kind == ItemKind::Variable && matches!(tokens.text(item.keyword + 2), "uniform" | "immediate");
        let variable = is_uniform.then_some((item, On::Variable));
        for (owner, on) in members.iter().map(|member| (member, On::Member)).chain(variable) {
            owners.extend((owner.tokens.start..=owner.keyword).map(|index| (index, (on, owner.tokens.start))));
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    for annotation in &all {
        let Annotation { name, span, .. } = annotation;
        let error =
            |message: String| Diagnostic::error("annotation", message).at(document.text.locate(span.clone()), "");
        let Some(&(_, usage, places)) = KNOWN.iter().find(|known| known.0 == *name) else {
            return Err(error(format!("`@{name}` is not an annotation")).suggest(name, KNOWN.map(|known| known.0)));
        };
        if Notes::default().add(source, annotation).is_none() {
            return Err(error(format!("this `@{name}` cannot be read")).help(format_args!("write `{usage}`")));
        }
        let comments = tokens.doc_comments();
        let begun = comments.partition_point(|comment| comment.start <= span.start);
        let comment = comments[begun - 1].start;
        let next = tokens.index_at(span.start);
        let is_on_file = source[comment..].starts_with("//!");
        let (on, owner) = if is_on_file { (On::File, 0) } else { owners.get(&next).copied().unwrap_or((On::Other, 0)) };
        let follows_code = next > 0 && !source[tokens.span(next - 1).end..comment].contains('\n');
        if follows_code && matches!(tokens.before(next), "," | ";") {
            return Err(error(format!("`@{name}` must come on a line before what it is about")));
        }
        // Without a tree, nothing is known of what it is on. naga goes on to report the syntax error.
        if document.syntax_error().is_some() {
            continue;
        }
        if !places.contains(&on) {
            let place = match places {
                [On::File] => "in a `//!` comment",
                [On::Variable] => "in a `///` comment on a `var<uniform>`",
                [On::Member] => "in a `///` comment on a struct's member",
                _ => "in a `///` comment on a struct's member or a uniform",
            };
            return Err(error(format!("`@{name}` belongs {place}")));
        }
        if on != On::File && !seen.insert((owner, *name)) {
            return Err(error(format!("`@{name}` is given twice")));
        }
    }
    Ok(())
}
