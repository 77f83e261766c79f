//! Refuses misspelt, malformed and misplaced annotations, in disabled code too.

use super::owners::Owners;
use super::{Annotation, KNOWN, Notes, On, home, is_nearly, split, strays};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::Document;
use rustc_hash::FxHashSet;

/// Other projects have their own `@tags` in comments, so all of a file's tags are held to our rules only if one has
/// our shape, or if the file `is_wesl` and one is nearly ours. It `is_linked` if it is WESL or is imported.
pub(crate) fn check(document: &Document, is_wesl: bool, is_linked: bool) -> Result<()> {
    let (mut all, _) = split(document.tokens(), document.tokens().doc_comments());
    let has_our_shape = |annotation: &Annotation| {
        let takes_arguments = |usage: &str| usage.contains('(') && annotation.name != "material";
        let known = KNOWN.iter().find(|known| known.0 == annotation.name);
        known.is_some_and(|(_, usage, _)| annotation.arguments.is_some() || !takes_arguments(usage))
    };
    let is_nearly_ours = |annotation: &Annotation| KNOWN.iter().any(|known| is_nearly(annotation.name, known.0));
    if !all.iter().any(|annotation| has_our_shape(annotation) || (is_wesl && is_nearly_ours(annotation))) {
        all.clear();
    }
    let owners = Owners::new(document);
    check_each(document, &owners, &all)?;
    strays::check(document, &owners, &all, is_linked)
}

fn check_each(document: &Document, owners: &Owners, all: &[Annotation]) -> Result<()> {
    let tokens = document.tokens();
    let (source, comments) = (tokens.source(), tokens.doc_comments());
    let mut seen = FxHashSet::default();
    for annotation in all {
        let Annotation { name, span, .. } = annotation;
        let error =
            |message: String| Diagnostic::error("annotation", message).at(document.text.locate(span.clone()), "");
        let Some(&(_, usage, places)) = KNOWN.iter().find(|known| known.0 == *name) else {
            return Err(error(format!("`@{name}` is not an annotation")).suggest(name, KNOWN.map(|known| known.0)));
        };
        let comment = &comments[comments.partition_point(|comment| comment.start <= span.start) - 1];
        if Notes::default().add(source, annotation).is_none()
            || (*name == "material" && is_into(&source[span.end..comment.end]))
        {
            return Err(error(format!("this `@{name}` cannot be read")).help(format_args!("write `{usage}`")));
        }
        let next = tokens.index_at(span.start);
        let is_on_file = source[comment.start..].starts_with("//!");
        let (on, owner) = if is_on_file { (On::File, 0) } else { owners.after(comment.start) };
        let follows_code = next > 0 && !source[tokens.span(next - 1).end..comment.start].contains('\n');
        if follows_code && matches!(tokens.before(next), "," | ";") {
            return Err(error(format!("`@{name}` must come on a line before what it is about")));
        }
        // Without a tree, nothing is known of what it is on. naga goes on to report the syntax error.
        if document.syntax_error().is_some() {
            continue;
        }
        if !places.contains(&on) {
            return Err(error(format!("`@{name}` belongs in {}", home(places))));
        }
        if on != On::File && !seen.insert((owner, *name)) {
            return Err(error(format!("`@{name}` is given twice")));
        }
    }
    Ok(())
}

/// Whether the text after a `@material` is its argument, set apart or without its parentheses.
fn is_into(text: &str) -> bool {
    let after_word = text.trim_start_matches([' ', '\t', '(']).strip_prefix("into");
    after_word.is_some_and(|rest| rest.trim_start().starts_with('='))
}
