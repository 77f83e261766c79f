//! Makes a shader record which of its branches ran, and end its loops when they have run too long.
//!
//! Each run of statements, and each outcome of a comparison, is a goal with one bit. An invocation gathers its bits
//! privately and adds them to a storage buffer when it ends.

use super::flow::{Graph, Input};
use super::wrapper::{Edited, called, free_places};
use crate::diagnostic::Result;
use crate::ir::{Validated, walk};
use crate::source::Location;
use crate::syntax::{Document, Item};
use naga::{BinaryOperator, Expression, Module, ShaderStage, Statement, SwitchValue, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use wgsl_parse::syntax::{self as tree, GlobalDeclaration, StatementNode};

/// A bit for each goal. The word after them is the most iterations that an invocation made.
pub const TRACE_BUFFER: &str = "tercet_trace";
/// How many iterations an invocation may make, in all its loops together.
pub const FUEL_UNIFORM: &str = "tercet_fuel";
/// A vertex stage cannot store. This one draws each vertex as a point, with its bits as varyings.
pub const POINTS_ENTRY: &str = "tercet_points";
/// The fragment stage that stores them.
pub const COLLECT_ENTRY: &str = "tercet_collect";

const REACH: &str = "tercet_reach";
const OUTCOME: &str = "tercet_outcome";
/// How far back from a condition its inputs and constants are looked for.
const HINT_EXPRESSIONS: usize = 400;

/// A line as its author wrote it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    /// Its file.
    pub path: PathBuf,
    /// From 1.
    pub number: u32,
    /// Without its indent.
    pub text: String,
}

/// What a condition depends on: where to look for inputs that take it another way.
#[derive(Clone, Debug)]
pub struct Hint {
    /// The goals that it chooses between.
    pub goals: Vec<usize>,
    /// The nearest first.
    pub inputs: Vec<Input>,
    /// The constants that they meet, the nearest first.
    pub constants: Vec<f64>,
}

/// What the bits of a traced shader mean.
#[derive(Clone, Debug)]
pub struct Trace {
    /// For each goal, the lines on which its statements begin.
    pub lines: Vec<Vec<SourceLine>>,
    /// For each entry point in the order given, the goals that it has. A branch that constants rule out has none.
    pub goals: Vec<BTreeSet<usize>>,
    /// For each entry point, whether some goals may be missed.
    pub branches: Vec<bool>,
    /// One for each condition.
    pub hints: Vec<Hint>,
}

/// The traced text, before it is compiled.
pub(crate) struct Marked {
    pub document: std::sync::Arc<Document>,
    lines: Vec<Vec<SourceLine>>,
}

struct Marker<'a> {
    edited: Edited<'a>,
    /// Where each goal's statements begin.
    goals: Vec<Vec<Location>>,
    /// Leaves the function that is being marked.
    exit: String,
}

impl Marked {
    /// `declared` is what `document` compiled to.
    pub fn new(document: &Document, declared: &Module, entries: &[&str]) -> Result<Self> {
        let mut marker = Marker { edited: Edited::keeping(document, entries), goals: Vec::new(), exit: String::new() };
        let comparisons = run_time_comparisons(document);
        for item in called(document, entries) {
            marker.function(item, &comparisons);
        }
        let Marker { mut edited, goals, .. } = marker;
        let words = goals.len().div_ceil(32).max(1);
        edited.append(&recorder(declared, words));
        for entry in declared.entry_points.iter().filter(|entry| entries.contains(&entry.name.as_str())) {
            let wrapper = wrapper(&mut edited, &entry.name, entry.stage, words)?;
            edited.append(&wrapper);
        }
        Ok(Self { document: edited.finish().into(), lines: lines(goals) })
    }

    /// `live` is what the traced text compiled to.
    pub fn describe(self, live: &Module, entries: &[&str]) -> Trace {
        let mut trace = Trace { lines: self.lines, goals: Vec::new(), branches: Vec::new(), hints: Vec::new() };
        let mut vertex_graph: Option<Graph> = None;
        for entry in entries.iter().filter_map(|name| live.entry_points.iter().find(|entry| entry.name == *name)) {
            let graph = Graph::new(live, &entry.function);
            // A varying stands for what the vertex stage makes it of.
            let sources = |input: Input| match (&vertex_graph, &input) {
                (Some(vertex), Input::Port(name)) => {
                    vertex.slice_of_varying(&entry.function, name, HINT_EXPRESSIONS).unwrap_or_default().inputs
                }
                _ => vec![input],
            };
            let (mut goals, hints_before) = (BTreeSet::new(), trace.hints.len());
            for (at, function) in graph.functions.iter().enumerate() {
                let goals_of = |statement: &Statement| match statement {
                    Statement::Call { function: callee, arguments, .. } => {
                        let name = live.functions[*callee].name.as_deref().unwrap_or_default();
                        let count = usize::from(name == REACH) + 2 * usize::from(name == OUTCOME);
                        let first = arguments.first().and_then(|&first| graph.literal(&function.expressions, first));
                        first.map_or(0..0, |first| first as usize..first as usize + count)
                    }
                    _ => 0..0,
                };
                let first_goal = |block: &naga::Block| block.iter().flat_map(goals_of).next();
                walk(&function.body, &mut |statement, _| {
                    goals.extend(goals_of(statement));
                    let (condition, goals, mut constants) = match statement {
                        Statement::If { condition, accept, reject } => {
                            (*condition, [accept, reject].into_iter().filter_map(first_goal).collect(), Vec::new())
                        }
                        Statement::Switch { selector, cases } => {
                            let goals = cases.iter().filter_map(|case| first_goal(&case.body));
                            (*selector, goals.collect(), cases.iter().filter_map(|case| label(case.value)).collect())
                        }
                        Statement::Call { arguments, .. } if goals_of(statement).len() == 2 => {
                            (arguments[1], goals_of(statement).collect::<Vec<_>>(), Vec::new())
                        }
                        _ => return,
                    };
                    if !goals.is_empty() {
                        let slice = graph.slice(&[(at, condition)], HINT_EXPRESSIONS);
                        constants.extend(slice.literals);
                        let mut seen = BTreeSet::new();
                        let inputs =
                            slice.inputs.into_iter().filter(|input| seen.insert(input.clone())).flat_map(sources);
                        trace.hints.push(Hint { goals, inputs: inputs.collect(), constants });
                    }
                });
            }
            trace.goals.push(goals);
            trace.branches.push(trace.hints.len() > hints_before);
            vertex_graph = Some(graph);
        }
        trace
    }
}

fn label(value: SwitchValue) -> Option<f64> {
    match value {
        SwitchValue::I32(value) => Some(value.into()),
        SwitchValue::U32(value) => Some(value.into()),
        SwitchValue::Default => None,
    }
}

/// The bytes of each comparison of scalars that is no constant expression, and so may be passed through a function.
fn run_time_comparisons(document: &Document) -> FxHashSet<Range<usize>> {
    use BinaryOperator::*;
    let valid = crate::ir::parse(&document.text).ok().and_then(|module| Validated::new(module.into()).ok());
    let mut found = FxHashSet::default();
    for (function, info) in valid.iter().flat_map(Validated::functions) {
        for (handle, expression) in function.expressions.iter() {
            if let Expression::Binary { op: Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, .. } =
                expression
                && let Some(TypeInner::Scalar(_)) =
                    valid.as_ref().map(|valid| info[handle].ty.inner_with(&valid.module.types))
            {
                found.extend(function.expressions.get_span(handle).to_range());
            }
        }
    }
    found
}

impl Marker<'_> {
    fn function(&mut self, item: &Item, comparisons: &FxHashSet<Range<usize>>) {
        let document = self.edited.document;
        let Some(GlobalDeclaration::Function(function)) = document.node(item) else { return };
        self.exit = "return;".into();
        if let Some(ty) = item.ty.clone().map(|ty| document.tokens().slice(ty)) {
            // In the function itself a local may hide the name of the type.
            let zero = format!("tercet_zero_{}", item.keyword);
            self.edited.append(&format!("fn {zero}() -> {ty} {{ return {ty}(); }}"));
            self.exit = format!("return {zero}();");
        }
        self.block(document.tokens().find(item.keyword, &["{"]), &function.body.statements);
        for expression in document.contents_of(std::slice::from_ref(item), &|_| true).expressions {
            let bytes = expression.span().range();
            if matches!(expression.node(), tree::Expression::Binary(_)) && comparisons.contains(&bytes) {
                self.edited.insert(bytes.start, format!("{OUTCOME}({}u, ", self.goals.len()));
                self.edited.insert(bytes.end, ")");
                self.goals.extend([Vec::new(), Vec::new()]);
            }
        }
    }

    /// A statement that marks a new goal.
    fn goal(&mut self) -> String {
        self.goals.push(Vec::new());
        format!(" {REACH}({}u); ", self.goals.len() - 1)
    }

    /// Marks the statements of the block that the token `open` begins. Says whether one may jump out of it.
    fn block(&mut self, open: usize, statements: &[StatementNode]) -> bool {
        let document = self.edited.document;
        let mut goal = self.goals.len();
        let mark = self.goal();
        self.edited.insert(document.tokens().span(open).end, mark);
        let (mut jumps, mut follows_jump) = (false, false);
        for statement in statements {
            let start = statement.span().start;
            if follows_jump {
                goal = self.goals.len();
                let mark = self.goal();
                self.edited.insert(start, mark);
            }
            if !matches!(statement.node(), tree::Statement::Void | tree::Statement::ConstAssert(_)) {
                self.goals[goal].extend(document.text.locate(start..start + 1));
            }
            follows_jump = self.statement(statement);
            jumps |= follows_jump;
        }
        jumps
    }

    fn statement(&mut self, statement: &StatementNode) -> bool {
        let tokens = self.edited.document.tokens();
        let keyword = tokens.skip_attributes(tokens.index_at(statement.span().start));
        let mut open = tokens.find(keyword, &["{", ";"]);
        let next_block = |open: usize| tokens.find(tokens.after(open), &["{"]);
        match statement.node() {
            tree::Statement::Break(_) | tree::Statement::Continue(_) | tree::Statement::Return(_) => true,
            tree::Statement::Discard(_) => {
                self.edited.insert(statement.span().start, "tercet_store(); ");
                true
            }
            tree::Statement::Compound(block) => self.block(open, &block.statements),
            tree::Statement::If(chain) => {
                let mut jumps = self.block(open, &chain.if_clause.body.statements);
                let others = chain.else_if_clauses.iter().map(|clause| &clause.body);
                for body in others.chain(chain.else_clause.iter().map(|clause| &clause.body)) {
                    open = next_block(open);
                    jumps |= self.block(open, &body.statements);
                }
                if chain.else_clause.is_none() {
                    let mark = self.goal();
                    self.edited.insert(tokens.span(tokens.after(open) - 1).end, format!(" else {{{mark}}} "));
                }
                jumps
            }
            tree::Statement::Switch(switch) => {
                let (mut jumps, mut clause_open) = (false, tokens.find(open + 1, &["{"]));
                for clause in &switch.clauses {
                    jumps |= self.block(clause_open, &clause.body.statements);
                    clause_open = next_block(clause_open);
                }
                jumps
            }
            tree::Statement::Loop(repeated) => {
                let jumps = self.loop_body(open, &repeated.body.statements);
                if let Some(continuing) = &repeated.continuing {
                    let keyword = tokens.find(open + 1, &["continuing"]);
                    self.block(tokens.find(keyword, &["{"]), &continuing.body.statements);
                }
                jumps
            }
            tree::Statement::For(repeated) => self.loop_body(open, &repeated.body.statements),
            tree::Statement::While(repeated) => self.loop_body(open, &repeated.body.statements),
            _ => false,
        }
    }

    /// It leaves by `return`, since a `break` could let a function end without one.
    fn loop_body(&mut self, open: usize, statements: &[StatementNode]) -> bool {
        let check = format!(" tercet_iterations++; if tercet_iterations > {FUEL_UNIFORM} {{ {} }}", self.exit);
        self.edited.insert(self.edited.document.tokens().span(open).end, check);
        self.block(open, statements)
    }
}

fn recorder(declared: &Module, words: usize) -> String {
    let places: Vec<_> = free_places(declared).take(2).collect();
    let store = |word| format!("atomicOr(&{TRACE_BUFFER}[{word}], tercet_reached[{word}]);\n");
    format!(
        "{} var<storage, read_write> {TRACE_BUFFER}: array<atomic<u32>, {}>;
        {} var<uniform> {FUEL_UNIFORM}: u32;
        var<private> tercet_reached: array<u32, {words}>;
        var<private> tercet_iterations: u32;
        fn {REACH}(goal: u32) {{ tercet_reached[goal >> 5u] |= 1u << (goal & 31u); }}
        fn {OUTCOME}(goal: u32, holds: bool) -> bool {{
            tercet_reached[goal >> 5u] |= u32(holds) << (goal & 31u);
            tercet_reached[(goal + 1u) >> 5u] |= u32(!holds) << ((goal + 1u) & 31u);
            return holds;
        }}
        fn tercet_store() {{\n{}atomicMax(&{TRACE_BUFFER}[{words}], tercet_iterations);\n}}\n",
        places[0],
        words + 1,
        places[1],
        (0..words).map(store).collect::<String>()
    )
}

/// The entry points that take the place of `name`.
fn wrapper(edited: &mut Edited, name: &str, stage: ShaderStage, words: usize) -> Result<String> {
    let callee = edited.demote(name)?;
    let (attributes, parameters, call) = (&callee.attributes, &callee.parameters, &callee.call);
    let run = format!("{}{call};", if callee.result.is_empty() { "" } else { "_ = " });
    if stage != ShaderStage::Vertex {
        let (result, exit) =
            if stage == ShaderStage::Fragment { ("-> @location(0) vec4f", "return vec4f();") } else { ("", "") };
        return Ok(format!("{attributes}fn {name}({parameters}) {result} {{ {run} tercet_store(); {exit} }}\n"));
    }
    let (mut members, mut send, mut receive) = (String::new(), String::new(), String::new());
    for word in 0..=words {
        if word % 4 == 0 {
            members += &format!("@location({0}) @interpolate(flat) row_{0}: vec4u, ", word / 4);
        }
        let variable = if word < words { format!("tercet_reached[{word}]") } else { "tercet_iterations".into() };
        let varying = format!("tercet_point.row_{}[{}]", word / 4, word % 4);
        send += &format!("{varying} = {variable}; ");
        receive += &format!("{variable} = {varying}; ");
    }
    Ok(format!(
        "{attributes}fn {name}({parameters}) {} {{ return {call}; }}
        struct TercetPoint {{ @builtin(position) position: vec4f, {members}}}
        @vertex fn {POINTS_ENTRY}({parameters}) -> TercetPoint {{
            {run}
            var tercet_point: TercetPoint;
            tercet_point.position = vec4f(0.001, 0.001, 0.5, 1.0);
            {send}
            return tercet_point;
        }}
        @fragment fn {COLLECT_ENTRY}(tercet_point: TercetPoint) -> @location(0) vec4f {{
            {receive}
            tercet_store();
            return vec4f();
        }}\n",
        callee.result
    ))
}

fn lines(goals: Vec<Vec<Location>>) -> Vec<Vec<SourceLine>> {
    let mut starts_by_file = FxHashMap::<PathBuf, Vec<usize>>::default();
    let mut line = |Location { file, range }: Location| {
        let find_starts = || std::iter::once(0).chain(file.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let starts = starts_by_file.entry(file.path.clone()).or_insert_with(find_starts);
        let number = starts.partition_point(|&start| start <= range.start);
        let end = starts.get(number).copied().unwrap_or(file.text.len());
        // A minified file is one long line.
        let text = file.text[starts[number - 1]..end].trim().chars().take(200).collect();
        SourceLine { path: file.path.clone(), number: number as u32, text }
    };
    goals.into_iter().map(|locations| locations.into_iter().map(&mut line).collect()).collect()
}
