//! Prints a lowered program as GLSL that a person can read.

mod expr;
mod names;
mod stmt;

pub(crate) use expr::builtin;
pub(crate) use names::stem;

use super::analysis::{Usage, called};
use super::tree::{Expr, Function, Op, Program, Role, Stmt, StructId, Type, VarId, walk, walk_exprs};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn run(program: &Program) -> String {
    let mut header = vec![program.dialect.version()];
    header.extend(program.directives.iter().map(String::as_str));
    let mut sections = vec![header.join("\n"), "precision highp float;\nprecision highp int;".to_owned()];
    let mut mentioned = Vec::new();
    for function in functions(program) {
        walk_exprs(&function.body, &mut |expr| {
            if let Op::Named(name) | Op::Symbol(name) = &expr.op {
                mentioned.push(&**name);
            }
        });
    }
    let helpers = program.helpers.needed_by(mentioned).into_iter().filter(|text| !text.is_empty());
    let (routines, lines): (Vec<&str>, Vec<&str>) = helpers.partition(|text| text.contains(") {"));
    let (macros, declarations): (Vec<&str>, Vec<&str>) =
        lines.into_iter().partition(|text| text.starts_with("#define"));
    sections.extend([declarations.join("\n"), macros.join("\n"), routines.join("\n\n"), authors_code(program)]);
    sections.retain(|section| !section.is_empty());
    sections.join("\n\n")
}

/// The structs, globals and functions, without the preamble and the helpers.
fn authors_code(program: &Program) -> String {
    let mut printer = Printer::new(program, Usage::of(program));
    printer.structs();
    let hoisted = printer.globals();
    for (index, is_called) in called(program).into_iter().enumerate() {
        if is_called {
            printer.function(index, &program.functions[index], &hoisted);
        }
    }
    printer.out.trim_end().to_owned() + "\n"
}

/// An expression that mentions none of the author's names.
pub(crate) fn alone(program: &Program, expr: &Expr) -> String {
    let mut printer = Printer::new(program, Usage::default());
    printer.expr(expr, expr::POSTFIX);
    printer.out
}

fn functions(program: &Program) -> impl Iterator<Item = &Function> {
    program.functions.iter().zip(called(program)).filter_map(|(function, called)| called.then_some(function))
}

struct Printer<'a> {
    program: &'a Program,
    usage: Usage,
    names: Names<'a>,
    variables: FxHashMap<VarId, String>,
    functions: FxHashMap<usize, String>,
    /// Each struct's name, then those of its members.
    structs: FxHashMap<StructId, (String, Vec<String>)>,
    indent: usize,
    out: String,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, usage: Usage) -> Self {
        let (variables, functions, structs) = Default::default();
        let names = Names::new(&program.helpers);
        Self { program, usage, names, variables, functions, structs, indent: 0, out: String::new() }
    }

    fn put(&mut self, text: &str) {
        self.out += text;
    }

    fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Struct(id) => self.structs[id].0.clone(),
            Type::Array(element, length) => format!("{}[{length}]", self.type_name(element)),
            _ => ty.glsl(),
        }
    }

    /// The size of an array goes after the name, which is the one way that GLSL 100 has.
    fn declaration(&self, ty: &Type, name: &str) -> String {
        match ty {
            Type::Array(element, length) => format!("{} {name}[{length}]", self.type_name(element)),
            _ => format!("{} {name}", self.type_name(ty)),
        }
    }

    /// Gives a variable its name, and prints it with its type.
    fn declare(&mut self, var: VarId) {
        let name = self.names.add(&self.program[var].name);
        self.out += &self.declaration(&self.program[var].ty, &name);
        self.variables.insert(var, name);
    }

    fn structs(&mut self) {
        let (program, mut order) = (self.program, Vec::new());
        for function in functions(program) {
            let mut variables = function.parameters.clone();
            walk(&function.body, &mut |stmt| variables.extend(stmt.declared()));
            let types = variables.into_iter().map(|var| &program[var].ty).chain(&function.result);
            types.for_each(|ty| self.name_struct(ty, &mut order));
            walk_exprs(&function.body, &mut |expr| self.name_struct(&expr.ty, &mut order));
        }
        for id in order {
            let scope = self.names.enter();
            self.out += &format!("struct {} {{\n", self.structs[&id].0);
            for member in &program.structs[id.0].members {
                let name = self.names.add(&member.name);
                self.out += &format!("    {};\n", self.declaration(&member.ty, &name));
                self.structs.entry(id).or_default().1.push(name);
            }
            self.put("};\n\n");
            self.names.leave(scope);
        }
    }

    fn name_struct(&mut self, ty: &Type, order: &mut Vec<StructId>) {
        match *ty {
            Type::Array(ref element, _) => self.name_struct(element, order),
            Type::Struct(id) if !self.structs.contains_key(&id) => {
                let program = self.program;
                program.members(ty).iter().for_each(|member| self.name_struct(&member.ty, order));
                self.structs.insert(id, (self.names.add(&program.structs[id.0].name), Vec::new()));
                order.push(id);
            }
            _ => {}
        }
    }

    /// Declares the globals, and gives those whose declaration in `main` has nothing left to do.
    fn globals(&mut self) -> FxHashSet<VarId> {
        let (program, mut done, mut constants) = (self.program, FxHashSet::default(), FxHashSet::default());
        let start = self.out.len();
        for stmt in &program.main().body {
            let Stmt::Declare { var, ref value } = *stmt else { continue };
            if program[var].role != Role::Global {
                continue;
            }
            let constant = value.as_ref().filter(|value| value.is_constant_given(&|var| constants.contains(&var)));
            if constant.is_some() && self.usage.is_fixed(var) {
                constants.insert(var);
                self.put("const ");
            }
            self.declare(var);
            self.initialiser(constant);
            self.put(";\n");
            if constant.is_some() || value.is_none() {
                done.insert(var);
            }
        }
        if self.out.len() > start {
            self.put("\n");
        }
        done
    }

    fn initialiser(&mut self, value: Option<&Expr>) {
        if let Some(value) = value {
            self.put(" = ");
            self.expr(value, expr::ANY);
        }
    }

    fn function(&mut self, index: usize, function: &Function, hoisted: &FxHashSet<VarId>) {
        let is_main = index + 1 == self.program.functions.len();
        let name = if is_main { function.name.clone() } else { self.names.add(&function.name) };
        let result = function.result.as_ref().map_or("void".to_owned(), |ty| self.type_name(ty));
        self.out += &format!("{result} {name}(");
        self.functions.insert(index, name);
        self.names.renumber();
        let scope = self.names.enter();
        for (position, &parameter) in function.parameters.iter().enumerate() {
            self.put(if position > 0 { ", " } else { "" });
            self.put(match self.program[parameter].role {
                Role::InOut => "inout ",
                Role::Out => "out ",
                _ => "",
            });
            self.declare(parameter);
        }
        self.put(") ");
        self.block(function.body.iter().filter(|stmt| !stmt.declared().is_some_and(|var| hoisted.contains(&var))));
        self.put("\n\n");
        self.names.leave(scope);
    }
}
