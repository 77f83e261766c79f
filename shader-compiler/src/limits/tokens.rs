//! The limits on how long a text is and how deeply it nests, checked before any parser sees it.

use super::{
    CHAINED_BRANCHES, CHAINED_OPERATORS, DECLARATIONS, FUNCTION_TOKENS, NESTED_BRACKETS, NESTED_TEMPLATES,
    TOKENS_IN_ALL_VARIANTS, exceeded,
};
use crate::diagnostic::Result;
use crate::source::Location;
use crate::syntax::{Document, Tokens};

/// Bounds how deep the syntax tree gets: a chain of operators or of `else if` is as deep as it is long.
pub(crate) fn check_nesting(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    #[derive(Clone, Copy, Default)]
    struct Depth {
        operators: usize,
        branches: usize,
        /// Whether a further `==` would take the last one as its operand.
        follows_equality: bool,
    }
    let (mut outer, mut depth) = (Vec::new(), Depth::default());
    let mut template_end = 0;
    for index in 0..tokens.len() {
        let base: Depth = outer.last().copied().unwrap_or_default();
        match tokens.text(index) {
            "(" | "{" => outer.push(depth),
            "[" => {
                depth.operators += 1;
                outer.push(depth);
            }
            ")" | "]" => depth = outer.pop().unwrap_or_default(),
            "}" => depth = Depth { operators: 0, ..outer.pop().unwrap_or_default() },
            "<" | ">" if tokens.is_template_bracket(index) => template_end = template_end.max(tokens.after(index)),
            "," if index < template_end => continue,
            "," | ";" => depth = Depth { operators: base.operators, follows_equality: false, ..depth },
            "&&" | "||" => depth = Depth { operators: depth.operators + 1, follows_equality: false, ..depth },
            "==" if depth.follows_equality => depth.operators += 1,
            "==" => depth.follows_equality = true,
            "else" if tokens.before(index) != "@" => depth.branches += 1,
            "if" if tokens.before(index) != "else" => depth.branches = base.branches,
            "->" => continue,
            "." => depth.operators += 1,
            symbol if symbol.starts_with(['+', '-', '*', '/', '%', '&', '|', '^', '!', '~', '<', '>']) => {
                depth.operators += 1
            }
            _ => continue,
        }
        let here = || document.locate(index..index + 1);
        if outer.len() > NESTED_BRACKETS {
            return Err(exceeded("brackets nest deeper", NESTED_BRACKETS, here()));
        } else if depth.operators > CHAINED_OPERATORS {
            return Err(exceeded("this expression chains more operators", CHAINED_OPERATORS, here())
                .help("split it with `let`"));
        } else if depth.branches > CHAINED_BRANCHES {
            return Err(exceeded("this `if` chains more branches", CHAINED_BRANCHES, here()).help("use a `switch`"));
        }
    }
    Ok(())
}

/// An `@exclude` is in a comment, where the checks on a file's tokens do not reach.
pub(crate) fn check_condition(tokens: &Tokens, location: Location) -> Result<()> {
    let count = |symbols: &[&str]| (0..tokens.len()).filter(|&index| symbols.contains(&tokens.text(index))).count();
    match count(&["!", "&&", "||", "("]) {
        ..=CHAINED_OPERATORS => Ok(()),
        _ => Err(exceeded("this condition has more operators", CHAINED_OPERATORS, location)),
    }
}

/// Judges by the tokens of the material as written, before any variant is linked.
pub(crate) fn check_total(tokens: usize, variants: usize) -> Result<()> {
    match tokens.saturating_mul(variants) {
        ..=TOKENS_IN_ALL_VARIANTS => Ok(()),
        _ => Err(exceeded(&format!("the {variants} variants have more tokens"), TOKENS_IN_ALL_VARIANTS, None)),
    }
}

/// For a text that `wgsl_parse::parse_str` may be given. Its time doubles with each further `name <` that is open.
pub(crate) fn check_template_nesting(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    let (mut outer, mut open) = (Vec::new(), 0);
    for index in 1..tokens.len() {
        let base = outer.last().copied().unwrap_or(0);
        match tokens.text(index) {
            "<" if tokens.is_word(index - 1) => open += 1,
            ">" | ">=" if open > base => open -= 1,
            ">>" => open = base.max(open.max(2) - 2),
            "(" | "[" => outer.push(open),
            ")" | "]" => open = outer.pop().unwrap_or(0),
            "&&" | "||" => open = base,
            ";" | "{" | "}" => open = 0,
            _ => {}
        }
        if open > NESTED_TEMPLATES {
            let error = exceeded("more `<` are open here", NESTED_TEMPLATES, document.locate(index..index + 1));
            return Err(error.help("put comparisons in parentheses, or name inner types with `alias`"));
        }
    }
    Ok(())
}

/// naga recurses along chains of declarations, and its time grows with the square of a function's length.
pub(crate) fn check_declarations(document: &Document) -> Result<()> {
    let tokens = document.tokens();
    let at = |index: usize| document.locate(index..index + 1);
    if let Some(item) = tokens.top_level().nth(DECLARATIONS) {
        return Err(exceeded("there are more declarations", DECLARATIONS, at(tokens.skip_attributes(item.start))));
    }
    for long in tokens.top_level().filter(|item| item.len() > FUNCTION_TOKENS) {
        let keyword = tokens.skip_attributes(long.start);
        if tokens.text(keyword) == "fn" {
            return Err(exceeded("this function has more tokens", FUNCTION_TOKENS, at(keyword + 1)).help("split it"));
        }
    }
    Ok(())
}
