//! Has a 32-bit GPU compute a fragment shader as a 16-bit one would, by rounding each operand and each result.
//!
//! `mediump` would not do, since most desktop drivers ignore it. This works on the final text, so that it reaches the
//! texture helpers and the backend's own shaders. A value that is only passed on is not rounded: so, as on a Mali-400, a
//! varying that goes straight into a sampling keeps its bits.

use super::tokens;
use std::fmt::Write;

const ROUND: &str = include_str!("round.glsl");
/// The functions and constructors of GLSL ES 100 that compute with floats.
const BUILT_INS: &str = "abs acos all any asin atan ceil clamp cos cross dFdx dFdy degrees distance dot equal exp exp2 \
    faceforward floor fract fwidth greaterThan greaterThanEqual int inversesqrt ivec2 ivec3 ivec4 length lessThan \
    lessThanEqual log log2 matrixCompMult max min mix mod normalize notEqual pow radians reflect refract sign sin \
    smoothstep sqrt step tan vec2 vec3 vec4";
/// The operators whose operands are rounded, those that bind most tightly last.
const PRECEDENCE: [&[&str]; 5] =
    [&["+=", "-=", "*=", "/="], &["==", "!="], &["<", ">", "<=", ">="], &["+", "-"], &["*", "/"]];

pub(super) fn round_results(source: &str) -> String {
    let mut parser = Parser { tokens: significant_tokens(source), at: 0 };
    let (mut text, mut is_defined) = (String::new(), false);
    // What stands outside functions must stay a constant expression.
    while let Some(token) = parser.next() {
        // Extensions come before all code.
        if !is_defined && !token.starts_with('\n') {
            text += &overloads();
            is_defined = true;
        }
        if token == "{" {
            let body = parser.sequence();
            _ = writeln!(text, "{{\n{body}}}");
        } else {
            text.extend([token.as_str(), " "]);
        }
    }
    text.trim_start().to_owned()
}

fn overloads() -> String {
    let mut text: String = ["float", "vec2", "vec3", "vec4"].map(|ty| ROUND.replace("TYPE", ty)).concat();
    for size in 2..=4 {
        let columns: Vec<_> = (0..size).map(|column| format!("tc_half(m[{column}])")).collect();
        let (ty, columns) = (format!("mat{size}"), columns.join(", "));
        _ = writeln!(text, "highp {ty} tc_half(highp {ty} m) {{ return {ty}({columns}); }}");
    }
    // The compiler has proved that integers are exact.
    for ty in ["highp int", "highp ivec2", "highp ivec3", "highp ivec4", "bool", "bvec2", "bvec3", "bvec4"] {
        _ = writeln!(text, "{ty} tc_half({ty} x) {{ return x; }}");
    }
    text
}

/// Without spaces and comments. A directive is one token, between line breaks.
fn significant_tokens(source: &str) -> Vec<String> {
    let mut significant = Vec::new();
    for line in source.lines() {
        if line.trim_start().starts_with('#') {
            significant.push(format!("\n{line}\n"));
        } else {
            let is_code = |token: &&str| !token.trim().is_empty() && !token.starts_with("//");
            significant.extend(tokens::split(line).filter(is_code).map(str::to_owned));
        }
    }
    significant
}

struct Value {
    text: String,
    is_rounded: bool,
}

impl Value {
    fn plain(text: String) -> Self {
        Self { text, is_rounded: false }
    }

    fn result(text: &str) -> Self {
        Self { text: format!("tc_half({text})"), is_rounded: true }
    }

    fn rounded(self) -> String {
        if self.is_rounded { self.text } else { Self::result(&self.text).text }
    }
}

/// Knows expressions of the operators above, and takes all else for tokens between them.
struct Parser {
    tokens: Vec<String>,
    at: usize,
}

impl Parser {
    fn peek(&self) -> &str {
        self.tokens.get(self.at).map_or("", String::as_str)
    }

    fn next(&mut self) -> Option<String> {
        let token = self.tokens.get_mut(self.at).map(std::mem::take);
        self.at += 1;
        token
    }

    /// All up to the bracket that closes the current one, which is skipped.
    fn sequence(&mut self) -> String {
        let text = self.until(&[]);
        self.at += 1;
        text
    }

    /// All up to a closing bracket, or one of `ends`.
    fn until(&mut self, ends: &[&str]) -> String {
        let mut text = String::new();
        while !matches!(self.peek(), "" | ")" | "}") && !ends.contains(&self.peek()) {
            let part = match self.peek() {
                // GLSL ES 100 wants constant expressions in these.
                "for" => self.verbatim(")"),
                "const" => self.verbatim(";"),
                "{" => {
                    self.at += 1;
                    format!("{{\n{}}}\n", self.sequence())
                }
                ";" => self.next().unwrap_or_default() + "\n",
                "return" | "else" | "++" | "--" => self.next().unwrap_or_default(),
                token if tokens::is_word(token) || matches!(token, "(" | "-" | "+" | "!") => self.binary(0).text,
                _ => self.next().unwrap_or_default(),
            };
            text.extend([part.as_str(), " "]);
        }
        text
    }

    /// All up to and with the first `last` that leaves no bracket open.
    fn verbatim(&mut self, last: &str) -> String {
        let (mut text, mut depth) = (String::new(), 0);
        while let Some(token) = self.next() {
            depth += i32::from(matches!(&*token, "(" | "[")) - i32::from(matches!(&*token, ")" | "]"));
            text.extend([token.as_str(), " "]);
            if token == last && depth == 0 {
                break;
            }
        }
        text
    }

    fn binary(&mut self, level: usize) -> Value {
        let Some(operators) = PRECEDENCE.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1);
        while operators.contains(&self.peek()) {
            let operator = self.next().unwrap_or_default();
            if level == 0 {
                let (place, right) = (left.text, Value::plain(self.until(&[";"])).rounded());
                return Value::plain(format!("{place} = tc_half(tc_half({place}) {} {right})", &operator[..1]));
            }
            let right = self.binary(level + 1).rounded();
            left = Value::result(&format!("{} {operator} {right}", left.rounded()));
        }
        left
    }

    fn operand(&mut self) -> Value {
        let first = self.next().unwrap_or_default();
        let mut value = match &*first {
            "-" | "+" | "!" => {
                let operand = self.operand();
                return Value { text: format!("{first} {}", operand.text), ..operand };
            }
            "(" => Value::plain(format!("({})", self.sequence())),
            name if self.peek() == "(" => self.call(name),
            _ => Value::plain(first),
        };
        loop {
            value.text += &match self.peek() {
                "[" => self.verbatim("]"),
                "." => [self.next(), self.next()].into_iter().flatten().collect(),
                _ => return value,
            };
        }
    }

    /// An `if` passes for a call too.
    fn call(&mut self, name: &str) -> Value {
        self.at += 1;
        if !BUILT_INS.split(' ').any(|built_in| built_in == name) {
            return Value::plain(format!("{name}({})", self.sequence()));
        }
        let mut arguments = Vec::new();
        loop {
            arguments.push(Value::plain(self.until(&[","])).rounded());
            if self.next().as_deref() != Some(",") {
                return Value::result(&format!("{name}({})", arguments.join(", ")));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::round_results;

    /// The body of `main`, without spaces, and with `h` for the rounding.
    fn rounded(body: &str) -> String {
        let text = round_results(&format!("#version 100\nvoid main() {{\n{body}\n}}"));
        let text: String = text.replace("tc_half", "h").split_whitespace().collect();
        text.split_once("main(){").unwrap().1.strip_suffix('}').unwrap().to_owned()
    }

    #[test]
    fn each_operand_and_result_is_rounded_in_the_order_of_evaluation() {
        assert_eq!(rounded("float y = a - b * -c.x - 1e-3;"), "floaty=h(h(h(a)-h(h(b)*h(-c.x)))-h(1e-3));");
        assert_eq!(rounded("if (a < b) return -sin(a);"), "if(h(h(a)<h(b)))return-h(sin(h(a)));");
        assert_eq!(rounded("y.x *= p ? a : b;"), "y.x=h(h(y.x)*h(p?a:b));");
    }

    #[test]
    fn what_is_passed_on_or_must_be_constant_is_left_alone() {
        for body in [
            "c = texture2D(t, f(v.zw));",
            "for (int i = 0; i < 2 * 2; i++) { c = u[i + 1]; }",
            "const float k = 1.0 / 3.0;",
        ] {
            assert_eq!(rounded(body), body.replace(' ', ""));
        }
    }
}
