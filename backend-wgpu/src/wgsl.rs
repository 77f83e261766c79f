//! Small changes to a shader's text, made without a shader translator.

use std::ops::Range;

const RULE: &str = "derivative_uniformity";

/// Browsers refuse a derivative or a `textureSample` in a branch that they cannot prove uniform. Every other backend
/// runs it. This lifts the rule, unless the author has a directive about it.
pub(crate) fn allow_any_derivatives(wgsl: &str) -> String {
    let words: Vec<_> = [""].into_iter().chain(tokens(wgsl).into_iter().map(|token| &wgsl[token])).collect();
    let is_directive = |words: &[&str]| matches!(words, [before, "diagnostic", "(", _, ",", RULE] if *before != "@");
    // On the first line, so that the browser's messages keep their line numbers.
    if words.windows(6).any(is_directive) { wgsl.to_owned() } else { format!("diagnostic(off, {RULE}); {wgsl}") }
}

/// The words and single symbols outside comments.
pub(crate) fn tokens(wgsl: &str) -> Vec<Range<usize>> {
    let in_word = |c: char| c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || c.is_whitespace());
    let (mut tokens, mut at, mut comment_depth) = (Vec::new(), 0, 0);
    while let Some(next) = wgsl[at..].chars().next() {
        let rest = &wgsl[at..];
        at += if rest.starts_with("/*") {
            comment_depth += 1;
            2
        } else if comment_depth > 0 && rest.starts_with("*/") {
            comment_depth -= 1;
            2
        } else if comment_depth > 0 || next.is_whitespace() {
            next.len_utf8()
        } else if rest.starts_with("//") {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else {
            let length = rest.find(|c| !in_word(c)).unwrap_or(rest.len()).max(next.len_utf8());
            tokens.push(at..at + length);
            length
        };
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::allow_any_derivatives;

    #[test]
    fn only_the_authors_own_directive_keeps_the_rule() {
        let own = "diagnostic(warning, derivative_uniformity);\nfn f() {}";
        assert_eq!(allow_any_derivatives(own), own);
        for other in
            ["@diagnostic(error, derivative_uniformity) fn f() {}", "// diagnostic(off, derivative_uniformity);"]
        {
            assert_eq!(allow_any_derivatives(other), format!("diagnostic(off, derivative_uniformity); {other}"));
        }
    }
}
