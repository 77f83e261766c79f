//! GLSL's preprocessor, as far as generated code uses it: conditions and macros.

use rustc_hash::FxHashMap;

const PAIRS: [&[u8]; 13] = [b"++", b"--", b"+=", b"-=", b"*=", b"/=", b"==", b"!=", b"<=", b">=", b"&&", b"||", b"^^"];

#[derive(Default)]
struct Macro<'a> {
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

type Macros<'a> = FxHashMap<&'a str, Macro<'a>>;

/// One open `#if`.
struct Condition {
    is_active: bool,
    /// Whether no later branch can be taken.
    is_settled: bool,
}

/// The tokens that a driver's parser sees, with the macros `defined` set by the backend.
pub(super) fn preprocess<'a>(source: &'a str, defined: &[&'a str]) -> Option<Vec<&'a str>> {
    let mut macros: Macros = defined.iter().map(|&name| (name, Macro::default())).collect();
    let (mut tokens, mut pending, mut open) = (Vec::new(), Vec::new(), Vec::<Condition>::new());
    for line in source.lines() {
        let is_active = open.last().is_none_or(|condition| condition.is_active);
        let Some(directive) = line.trim_ascii_start().strip_prefix('#') else {
            if is_active {
                split(line, &mut pending);
            }
            continue;
        };
        expand(&std::mem::take(&mut pending), &macros, &mut Vec::new(), &mut tokens)?;
        let mut words = Vec::new();
        split(directive, &mut words);
        let holds = match words[..] {
            ["ifdef", name] => macros.contains_key(name),
            ["ifndef", name] => !macros.contains_key(name),
            ["if" | "elif", ref test @ ..] => evaluate(test, &macros)?,
            _ => true,
        };
        match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => {
                open.push(Condition { is_active: is_active && holds, is_settled: !is_active || holds });
            }
            ["elif" | "else", ..] => {
                let condition = open.last_mut()?;
                condition.is_active = !condition.is_settled && holds;
                condition.is_settled |= holds;
            }
            ["endif"] => drop(open.pop()),
            ["define", name, ref rest @ ..] if is_active => {
                let takes_arguments = directive.contains(&format!(" {name}("));
                macros.insert(name, definition(rest, takes_arguments)?);
            }
            ["undef", name] if is_active => drop(macros.remove(name)),
            _ => {}
        }
    }
    expand(&pending, &macros, &mut Vec::new(), &mut tokens)?;
    Some(tokens)
}

fn definition<'a>(words: &[&'a str], takes_arguments: bool) -> Option<Macro<'a>> {
    if !takes_arguments {
        return Some(Macro { parameters: None, body: words.to_vec() });
    }
    let (parameters, length) = arguments(words)?;
    Some(Macro { parameters: Some(parameters.concat()), body: words[length..].to_vec() })
}

fn split<'a>(line: &'a str, tokens: &mut Vec<&'a str>) {
    let (bytes, mut at) = (line.as_bytes(), 0);
    while at < bytes.len() {
        let start = at;
        at += 1;
        match bytes[start] {
            b' ' | b'\t' => continue,
            b'/' if bytes.get(at) == Some(&b'/') => return,
            first @ (b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_') => {
                while at < bytes.len() {
                    match bytes[at] {
                        b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' => {}
                        b'.' if first <= b'9' => {}
                        b'+' | b'-' if first <= b'9' && bytes[at - 1] == b'e' => {}
                        _ => break,
                    }
                    at += 1;
                }
            }
            b'(' | b')' | b',' | b';' | b'.' | b'[' | b']' => {}
            _ if bytes.get(start..=at).is_some_and(|pair| PAIRS.contains(&pair)) => at += 1,
            _ => {}
        }
        tokens.extend(line.get(start..at));
    }
}

/// `within` has the macros being expanded, whose names stand for themselves.
fn expand<'a>(words: &[&'a str], macros: &Macros<'a>, within: &mut Vec<&'a str>, out: &mut Vec<&'a str>) -> Option<()> {
    let mut at = 0;
    while let Some(&word) = words.get(at) {
        at += 1;
        let found = if word.len() > 1 { macros.get(word) } else { None };
        let Some(Macro { parameters, body }) = found.filter(|_| !within.contains(&word)) else {
            out.push(word);
            continue;
        };
        let mut body = body.clone();
        if let Some(parameters) = parameters {
            let (given, length) = arguments(&words[at..])?;
            at += length;
            for word in std::mem::take(&mut body) {
                match parameters.iter().position(|&parameter| parameter == word) {
                    Some(position) => expand(given.get(position)?, macros, within, &mut body)?,
                    None => body.push(word),
                }
            }
        }
        within.push(word);
        expand(&body, macros, within, out)?;
        within.pop();
    }
    Some(())
}

/// The list in parentheses that `words` starts with, and how many words it takes.
fn arguments<'w, 'a>(words: &'w [&'a str]) -> Option<(Vec<&'w [&'a str]>, usize)> {
    let (mut list, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, &word) in words.iter().enumerate() {
        depth += i32::from(word == "(") - i32::from(word == ")");
        if depth == 0 || (depth, word) == (1, ",") {
            list.push(words.get(start..at)?);
            start = at + 1;
        }
        if depth == 0 {
            return Some((list, at + 1));
        }
    }
    None
}

/// How tightly a binary operator binds, in GLSL and in `#if`.
pub(super) fn precedence(operator: &str) -> Option<u8> {
    Some(match operator.as_bytes() {
        b"||" => 1,
        b"^^" => 2,
        b"&&" => 3,
        b"==" | b"!=" => 4,
        b"<" | b">" | b"<=" | b">=" => 5,
        b"+" | b"-" => 6,
        b"*" | b"/" => 7,
        _ => return None,
    })
}

fn evaluate(test: &[&str], macros: &Macros) -> Option<bool> {
    let (mut rest, mut words, mut expanded) = (test, Vec::new(), Vec::new());
    while let [first, others @ ..] = rest {
        let (word, others) = match rest {
            ["defined", "(", name, ")", others @ ..] | ["defined", name, others @ ..] => {
                (if macros.contains_key(name) { "1" } else { "0" }, others)
            }
            _ => (*first, others),
        };
        words.push(word);
        rest = others;
    }
    expand(&words, macros, &mut Vec::new(), &mut expanded)?;
    Some(integer(&mut &expanded[..], 0)? != 0)
}

/// Reads an expression whose operators bind more tightly than `above`.
fn integer(words: &mut &[&str], above: u8) -> Option<i64> {
    let mut left = match *words.split_off_first()? {
        "!" => i64::from(integer(words, u8::MAX)? == 0),
        "-" => -integer(words, u8::MAX)?,
        "(" => integer(words, 0).filter(|_| words.split_off_first().is_some())?,
        word => word.parse().unwrap_or(0),
    };
    while let Some(level) = words.first().and_then(|word| precedence(word)).filter(|&level| level > above) {
        let operator = *words.split_off_first()?;
        let right = integer(words, level)?;
        left = match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left.checked_div(right)?,
            "||" => i64::from(left != 0 || right != 0),
            "&&" => i64::from(left != 0 && right != 0),
            "==" => i64::from(left == right),
            "<" => i64::from(left < right),
            ">" => i64::from(left > right),
            "<=" => i64::from(left <= right),
            ">=" => i64::from(left >= right),
            _ => i64::from(left != right),
        };
    }
    Some(left)
}

#[cfg(test)]
mod tests {
    use super::preprocess;

    #[test]
    fn conditions_and_macros_are_resolved() {
        let source = "#ifndef MODE\n#define MODE 2\n#endif\n#define TWICE(x) (x + x)\n\
            #if defined(ON) && MODE > 2\na\n#elif !(MODE == 1)\nTWICE(f(1e-3, MODE)) // c\n#else\nb\n#endif";
        assert_eq!(preprocess(source, &["ON"]).unwrap().concat(), "(f(1e-3,2)+f(1e-3,2))");
    }
}
