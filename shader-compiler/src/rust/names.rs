//! Makes authors' names and comments safe to put in Rust.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

/// Generated code declares or relies on these.
const RESERVED_TYPES: [&str; 10] =
    ["Default", "FnMut", "Group0", "Group1", "Group2", "Group3", "Option", "Some", "String", "Variant"];

/// The names in use in one namespace.
#[derive(Default)]
pub(super) struct Names(crate::syntax::Names);

impl Names {
    pub fn for_types() -> Self {
        Self(crate::syntax::Names::of(RESERVED_TYPES))
    }

    pub fn try_take(&mut self, name: &str) -> bool {
        self.0.insert(name)
    }

    pub fn take(&mut self, wish: &str) -> Ident {
        self.take_first([wish.to_owned()])
    }

    /// The first wish that is free, or else the last with a number.
    pub fn take_first<const N: usize>(&mut self, wishes: [String; N]) -> Ident {
        let wishes = wishes.map(|wish| legal(&wish));
        let wish = wishes.iter().find(|&wish| !self.0.contains(wish)).unwrap_or(&wishes[N - 1]);
        let name = self.0.fresh(wish);
        if is_plain(&name) { Ident::new(&name, Span::call_site()) } else { Ident::new_raw(&name, Span::call_site()) }
    }
}

fn is_plain(name: &str) -> bool {
    syn::parse_str::<Ident>(name).is_ok_and(|parsed| parsed == name) && name != "gen"
}

/// An identifier or a keyword that `r#` can make one.
fn legal(name: &str) -> String {
    let is_allowed = |c: &char| is_plain(&format!("x{c}"));
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || is_allowed(c)).collect();
    match name.as_str() {
        "" | "_" => "unnamed".into(),
        "crate" | "self" | "Self" | "super" => format!("{name}_"),
        _ if name.starts_with(|c: char| c.is_ascii_alphabetic()) || is_plain(&name) => name,
        _ => format!("_{name}"),
    }
}

pub(super) fn snake(name: &str) -> String {
    let is_already = name.chars().all(|c| c == '_' || (c.is_alphanumeric() && !c.is_uppercase()));
    if is_already { name.to_owned() } else { name.to_snake_case() }
}

pub(super) fn camel(name: &str) -> String {
    if name.starts_with(char::is_uppercase) { name.to_owned() } else { name.to_upper_camel_case() }
}

pub(super) fn shouted(name: &str) -> String {
    if name.contains(char::is_lowercase) { name.to_shouty_snake_case() } else { name.to_owned() }
}

/// A distinct field name for each of `names`.
pub(super) fn fields<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Ident> {
    let mut taken = Names::default();
    names.into_iter().map(|name| taken.take(&snake(name))).collect()
}

pub(super) fn number(value: u32) -> Literal {
    Literal::u32_unsuffixed(value)
}

/// Doc attributes in which nothing is taken for a doctest or for HTML.
pub(super) fn docs(text: &str) -> TokenStream {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut in_code = false;
    let lines = text.lines().map(|line| {
        let line = line.replace(is_hidden, " ");
        if line.trim_start().starts_with("```") {
            in_code = !in_code;
            return if in_code { " ```text" } else { " ```" }.to_owned();
        }
        format!(" {}", if in_code { line } else { prose(&line) })
    });
    lines.map(|line| quote!(#[doc = #line])).collect()
}

/// Indentation and fences would start code, and `<` a tag.
fn prose(line: &str) -> String {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ").replace("~~~", r"\~\~\~");
    let has_only_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``") && !line.contains(r"\`");
    if !has_only_spans {
        return line.replace('`', "&#96;").replace('<', "&lt;");
    }
    let parts = line.split('`').enumerate();
    let escaped = parts.map(|(index, part)| if index % 2 == 0 { part.replace('<', "&lt;") } else { part.into() });
    escaped.collect::<Vec<_>>().join("`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_distinct_identifier() {
        let given = ["box", "gen", "self", "isTerrain", "is_terrain", "2d blur", "größe", "x²", "--"].map(String::from);
        let made: Vec<_> = fields(&given).iter().map(Ident::to_string).collect();
        assert_eq!(
            made,
            ["r#box", "r#gen", "self_", "is_terrain", "is_terrain_2", "_2d_blur", "größe", "x", "unnamed"]
        );
    }

    #[test]
    fn comments_stay_text() {
        let made = docs("A `vec3<f32>` <b>\n\n    indented\n```\nlet a = 1;\n```\n- ```").to_string();
        for expected in [" A `vec3<f32>` &lt;b>", "\" indented\"", "```text", "- &#96;&#96;&#96;"] {
            assert!(made.contains(expected), "{made}");
        }
    }
}
