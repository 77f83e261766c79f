//! Writes a random program as WGSL.

use super::program::{Access, Expr, Function, Kind, Loop, LoopForm, Op, Program, Stmt, Type, Variable};
use std::fmt::{Display, Formatter, Result};

const FRAME: &str = include_str!("frame.wgsl");

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (vertex, fragment) = if self.in_vertex_stage { ("run(pixel)", "sum") } else { ("0u", "run(vec2u(at.xy))") };
        let main = format!("f{}", self.functions.len() - 1);
        let mut text = FRAME.replace("IN_VERTEX", vertex).replace("IN_FRAGMENT", fragment).replace("MAIN", &main);
        let structs = self.structs.iter().map(|ty| {
            let members = ty.parts().into_iter().enumerate().map(|(index, ty)| format!("m{index}: {ty}"));
            (ty.to_string(), format!("struct {ty} {{ {} }}\n", list(members)))
        });
        let globals =
            self.globals.iter().map(|global| (global.to_string(), format!("var<private> {global}: {};\n", global.ty)));
        let functions = self
            .functions
            .iter()
            .enumerate()
            .map(|(index, function)| (format!("f{index}"), format!("\nfn f{index}{function}\n")));
        // Leaves out what nothing mentions any more, which after shrinking is nearly everything.
        for (name, declaration) in structs.chain(globals).chain(functions).rev() {
            if text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == name) {
                text.insert_str(0, &declaration);
            }
        }
        f.write_str(&text)
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn braced(lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("\n{line}")).collect();
    format!("{{{}\n}}", lines.replace('\n', "\n    "))
}

fn lines(block: &[Stmt]) -> impl Iterator<Item = String> {
    block.iter().map(Stmt::to_string)
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let parameters = self.parameters.iter().map(|parameter @ Variable { ty, access, .. }| match access {
            Access::Pointer => format!("{parameter}: ptr<function, {ty}>"),
            _ => format!("{parameter}: {ty}"),
        });
        write!(f, "({}) -> {} {}", list(parameters), self.result, braced(lines(&self.body)))
    }
}

impl Display for Stmt {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Declare(variable, None) => write!(f, "var {variable}: {};", variable.ty),
            Self::Declare(variable, Some(value)) if variable.access == Access::Read => {
                write!(f, "let {variable} = {value};")
            }
            Self::Declare(variable, Some(value)) => write!(f, "var {variable} = {value};"),
            Self::Assign(place, op, value) => write!(f, "{place} {op}= {value};"),
            Self::Observe(value) => write!(f, "observe({value});"),
            Self::If(test, then, otherwise) if otherwise.is_empty() => write!(f, "if {test} {}", braced(lines(then))),
            Self::If(test, then, otherwise) => {
                write!(f, "if {test} {} else {}", braced(lines(then)), braced(lines(otherwise)))
            }
            Self::Switch(selector, cases) => {
                let cases = cases.iter().map(|(labels, body)| {
                    let labels = if labels.is_empty() { "default".to_owned() } else { list(labels) };
                    format!("case {labels} {}", braced(lines(body)))
                });
                write!(f, "switch {selector} {}", braced(cases))
            }
            Self::Loop(repeated) => repeated.fmt(f),
            Self::Break => f.write_str("break;"),
            Self::Continue => f.write_str("continue;"),
            Self::Return(value) => write!(f, "return {value};"),
        }
    }
}

impl Display for Loop {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { form, counter, start, test, step: (op, amount), body, continuing } = self;
        let (start, step) = (format!("var {counter} = {start};"), format!("{counter} {op}= {amount}"));
        match form {
            LoopForm::For => write!(f, "for ({start} {test}; {step}) {}", braced(lines(body))),
            LoopForm::While => {
                write!(f, "{start}\nwhile {test} {}", braced([step + ";"].into_iter().chain(lines(body))))
            }
            LoopForm::Continuing => {
                let continuing = braced(lines(continuing).chain([step + ";", format!("break if !{test};")]));
                write!(f, "{start}\nloop {}", braced(lines(body).chain([format!("continuing {continuing}")])))
            }
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { op, args, ty } = self;
        match op {
            &Op::Number(number) => match ty.kind() {
                Some(Kind::Bool) => write!(f, "{}", number != 0.0),
                Some(Kind::U32) => write!(f, "{number}u"),
                Some(Kind::I32) if number >= 0.0 => write!(f, "{number}i"),
                _ => write!(f, "{ty}({number})"),
            },
            Op::Var(variable) if variable.access == Access::Pointer => write!(f, "(*{variable})"),
            Op::Var(variable) => variable.fmt(f),
            Op::Seed(component) => write!(f, "(seeds[{component}] ^ 0xffffffffu)"),
            Op::Construct | Op::Convert => write!(f, "{ty}({})", list(args)),
            Op::Member(index) => write!(f, "{}.m{index}", args[0]),
            Op::Index => write!(f, "{}[{}]", args[0], args[1]),
            Op::Swizzle(components) => {
                write!(
                    f,
                    "{}.{}",
                    args[0],
                    String::from_iter(components.iter().map(|&component| &"xyzw"[component..=component]))
                )
            }
            Op::Unary(op) => write!(f, "({op}{})", args[0]),
            Op::Binary(op) => write!(f, "({} {op} {})", args[0], args[1]),
            Op::Builtin(name) => write!(f, "{name}({})", list(args)),
            Op::Scaled(power) => write!(f, "{ty}({} * 0x1p{power}f)", args[0]),
            Op::Bitcast => write!(f, "bitcast<{ty}>({})", args[0]),
            Op::Call(function) => write!(f, "f{function}({})", list(args)),
            Op::Address => write!(f, "&{}", args[0]),
        }
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "v{}", self.id)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Components(kind, 1) => f.write_str(&format!("{kind:?}").to_lowercase()),
            &Self::Components(kind, components) => write!(f, "vec{components}<{}>", Self::Components(kind, 1)),
            Self::Array(element, length) => write!(f, "array<{element}, {length}>"),
            Self::Struct(index, _) => write!(f, "S{index}"),
        }
    }
}
