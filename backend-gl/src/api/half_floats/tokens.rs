//! Cuts GLSL into tokens. Spaces and comments are tokens too, so that they add up to the text again.

const PAIRS: [&str; 13] = ["++", "--", "+=", "-=", "*=", "/=", "<=", ">=", "==", "!=", "&&", "||", "^^"];

pub(super) fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (token, rest) = text.split_at(first_length(text)?);
        text = rest;
        Some(token)
    })
}

fn first_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let run = |from: usize, test: fn(char) -> bool| text[from..].find(|c| !test(c)).map_or(text.len(), |at| from + at);
    Some(match first {
        _ if text.starts_with("//") => run(0, |c| c != '\n'),
        '0'..='9' => {
            let end = run(0, |c| c.is_ascii_alphanumeric() || c == '.');
            let has_signed_exponent = text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']);
            if has_signed_exponent { run(end + 1, |c| c.is_ascii_digit()) } else { end }
        }
        _ if is_word_part(first) => run(0, is_word_part),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => first.len_utf8(),
    })
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// A name, a keyword or a number.
pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(is_word_part)
}

pub(super) fn is_float(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit()) && token.contains(['.', 'e', 'E'])
}
