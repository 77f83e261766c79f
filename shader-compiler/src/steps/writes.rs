//! Drops the writes to shared memory that must not happen: those out of range, and those of a helper invocation.
//!
//! WGSL lets a write out of range land anywhere in its variable, and drivers differ. Each write that may have to be
//! dropped becomes a call of a new function, which can stand wherever the write did: in the header of a `for`, or
//! within an expression. An atomic operation that is dropped still gives what it reads.

use super::indices::{Indexing, Length};
use super::rewrite::Piece;
use super::{Input, Rewrite};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::walk;
use crate::syntax::{Contents, Operands};
use crate::variant::Unit;
use naga::common::wgsl::TypeContext;
use naga::{AddressSpace, AtomicFunction, Expression, Handle, Statement, TypeInner};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use wgsl_parse::syntax::{self as ast, AssignmentOperator};

pub(super) fn drop_out_of_range(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    guard(unit, rewrite, Guard::InRange)
}

/// When a write happens.
#[derive(Clone, Copy)]
pub(super) enum Guard<'a> {
    InRange,
    /// For the statements that start at these bytes: while this private variable is false.
    Unless {
        flag: &'a str,
        statements: &'a BTreeSet<usize>,
    },
}

pub(super) fn guard(unit: &Unit, rewrite: &mut Rewrite, guard: Guard) -> Result<()> {
    let valid = unit.validated()?;
    let functions: Vec<_> = valid.functions().map(|(of, info)| Indexing::new(&valid.module, of, info)).collect();
    let mut writes = Vec::new();
    for indexing in &functions {
        walk(&indexing.function.body, &mut |statement, span| {
            writes.extend(span.to_range().and_then(|bytes| Write::new(indexing, statement, bytes.start, guard)));
        });
    }
    // What a compare-exchange gives has a type without a name. All or none of them give a struct of ours instead.
    let any_exchange = writes.iter().any(|write| write.is_guarded && write.is_compare_exchange());
    writes.retain(|write| write.is_guarded || any_exchange && write.is_compare_exchange());
    if writes.is_empty() {
        return Ok(());
    }
    let contents = unit.document.contents();
    let updates = contents.statements.iter().map(|statement| (statement.span().start, statement.node()));
    let (updates, operands) = (updates.collect(), Operands::new(&unit.document));
    let mut rewriter =
        Rewriter { unit, rewrite, guard, contents: &contents, updates, operands, names: FxHashMap::default() };
    for write in &writes {
        rewriter.write(write).ok_or_else(|| {
            let location = unit.document.text.locate(write.start..write.start + 1);
            Diagnostic::error("internal", "this write cannot be guarded").at(location, "")
        })?;
    }
    Ok(())
}

/// A statement of naga's that writes to storage or to workgroup memory.
struct Write<'a> {
    indexing: &'a Indexing<'a>,
    statement: &'a Statement,
    start: usize,
    /// The variable, then each access. Empty for a texture.
    chain: Vec<Handle<Expression>>,
    is_guarded: bool,
}

impl<'a> Write<'a> {
    fn new(indexing: &'a Indexing, statement: &'a Statement, start: usize, guard: Guard) -> Option<Self> {
        let mut chain = Vec::new();
        match *statement {
            Statement::Store { pointer, .. } | Statement::Atomic { pointer, .. } => {
                let space = indexing.inner(pointer).pointer_space()?;
                if !matches!(space, AddressSpace::Storage { .. } | AddressSpace::WorkGroup) {
                    return None;
                }
                chain.extend(std::iter::successors(Some(pointer), |&part| match indexing.function.expressions[part] {
                    Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => Some(base),
                    _ => None,
                }));
                chain.reverse();
            }
            Statement::ImageStore { .. } => {}
            _ => return None,
        }
        let is_guarded = match guard {
            Guard::InRange => chain.is_empty() || chain.iter().any(|&at| indexing.length_to_check(at).is_some()),
            Guard::Unless { statements, .. } => statements.contains(&start),
        };
        Some(Self { indexing, statement, start, chain, is_guarded })
    }

    fn is_compare_exchange(&self) -> bool {
        matches!(self.statement, Statement::Atomic { fun: AtomicFunction::Exchange { compare: Some(_) }, .. })
    }

    fn type_of(&self, value: Handle<Expression>) -> String {
        self.indexing.module.to_ctx().type_resolution_to_string(&self.indexing.info[value].ty)
    }
}

/// What a write goes to, as its new function sees it.
#[derive(Default)]
struct Place {
    text: String,
    /// The name and type of each index that is not constant.
    indices: Vec<(String, String)>,
    /// What the call gives for those.
    arguments: Vec<Piece>,
    conditions: Vec<String>,
}

impl Place {
    /// The indices, then `others`.
    fn parameters(&self, others: &[(&str, &str)]) -> String {
        let indices = self.indices.iter().map(|(name, ty)| (name.as_str(), ty.as_str()));
        let all: Vec<_> = indices.chain(others.iter().copied()).map(|(name, ty)| format!("{name}: {ty}")).collect();
        all.join(", ")
    }

    fn condition(&self) -> String {
        if self.conditions.is_empty() { "true".to_owned() } else { self.conditions.join(" && ") }
    }
}

struct Rewriter<'a, 'u> {
    unit: &'a Unit,
    rewrite: &'a mut Rewrite<'u>,
    guard: Guard<'a>,
    contents: &'a Contents<'a>,
    /// Every statement, by its first byte.
    updates: FxHashMap<usize, &'a ast::Statement>,
    operands: Operands,
    /// The fresh name for each wish. All new functions share them, so that equal ones are declared once.
    names: FxHashMap<String, String>,
}

impl Rewriter<'_, '_> {
    fn name(&mut self, wish: &str) -> String {
        self.names.entry(wish.to_owned()).or_insert_with(|| self.rewrite.fresh(wish)).clone()
    }

    fn write(&mut self, write: &Write) -> Option<()> {
        let tokens = self.unit.document.tokens();
        let first = tokens.index_at(write.start);
        let one = || Piece::Text("1".to_owned());
        let (operator, operand, end) = match self.updates.get(&write.start) {
            Some(ast::Statement::Assignment(ast::AssignmentStatement { operator, rhs, .. })) => {
                let written = tokens.before(tokens.index_at(rhs.span().start)).strip_suffix('=');
                let operator = written.filter(|_| *operator != AssignmentOperator::Equal);
                (operator, Piece::Kept(rhs.span().range()), rhs.span().end)
            }
            Some(ast::Statement::Increment(_)) => (Some("+"), one(), tokens.span(tokens.find(first, &["++"])).end),
            Some(ast::Statement::Decrement(_)) => (Some("-"), one(), tokens.span(tokens.find(first, &["--"])).end),
            _ => {
                let call = self.contents.calls.get(&write.start)?;
                let bytes = write.start..tokens.span(tokens.after(first + 1) - 1).end;
                let values = call.arguments[1..].iter().map(|value| Piece::Kept(value.span().range()));
                let (function, indices) = match write.statement {
                    Statement::ImageStore { .. } => (self.texture_store(write)?, Vec::new()),
                    _ => self.atomic(write, tokens.text(first))?,
                };
                let arguments = indices.into_iter().chain(values).map(|piece| vec![piece]);
                self.rewrite.splice(bytes, Piece::call(&function, arguments));
                return Some(());
            }
        };
        let &Statement::Store { value, .. } = write.statement else { return None };
        let place = self.place(write)?;
        let pieces = match operator {
            Some(operator) => self.update(write, value, place, operator, operand)?,
            None => {
                let (name, ty) = (self.name("value"), write.type_of(value));
                let (parameters, condition) = (place.parameters(&[(&name, &ty)]), place.condition());
                let definition = format!("({parameters}) {{\n    if {condition} {{ {} = {name}; }}\n}}", place.text);
                let function = self.rewrite.declare("fn", "tercet_store", &definition);
                Piece::call(&function, place.arguments.into_iter().chain([operand]).map(|piece| vec![piece]))
            }
        };
        self.rewrite.splice(write.start..end, pieces);
        Some(())
    }

    fn place(&mut self, write: &Write) -> Option<Place> {
        let (Indexing { module, function, .. }, mut place) = (write.indexing, Place::default());
        for &access in &write.chain {
            let index = match function.expressions[access] {
                Expression::GlobalVariable(global) => {
                    place.text = module.global_variables[global].name.clone()?;
                    continue;
                }
                Expression::AccessIndex { base, index } => {
                    place.text += &write.indexing.selector(base, index)?;
                    index.to_string()
                }
                ref expression @ Expression::Access { index, .. } => {
                    let bytes = self.operands.last(expression, function.expressions.get_span(access))?;
                    // If the pointer came by a `let`, the index must keep the value that it had there.
                    place.arguments.push(match bytes.start > write.start {
                        true => Piece::Kept(bytes),
                        false => Piece::Text(self.rewrite.hoist(bytes, self.contents, "index")?),
                    });
                    let name = self.name(&format!("index{}", place.indices.len()));
                    place.text += &format!("[{name}]");
                    place.indices.push((name.clone(), write.type_of(index)));
                    name
                }
                _ => return None,
            };
            if let (Guard::InRange, Some(length)) = (self.guard, write.indexing.length_to_check(access)) {
                let length = match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Bound(length) => length,
                };
                place.conditions.push(format!("u32({index}) < {length}"));
            }
        }
        if let Guard::Unless { flag, .. } = self.guard {
            place.conditions.push(format!("!{flag}"));
        }
        Some(place)
    }

    /// `a[i] += b` reads `a[i]` before it evaluates `b`, so it becomes `update(read(i), b)`.
    fn update(
        &mut self,
        write: &Write,
        value: Handle<Expression>,
        place: Place,
        operator: &str,
        operand: Piece,
    ) -> Option<Vec<Piece>> {
        let Expression::Binary { right, .. } = write.indexing.function.expressions[value] else { return None };
        let (read, name, ty) = (self.name("read"), self.name("value"), write.type_of(right));
        let members = place.parameters(&[("old", &write.type_of(value))]);
        let record = self.rewrite.declare("struct", "TercetRead", &format!(" {{ {members} }}"));

        let Place { text, indices, .. } = &place;
        let listed: String = indices.iter().map(|(index, _)| format!("{index}, ")).collect();
        let definition =
            format!("({}) -> {record} {{\n    return {record}({listed}{text});\n}}", place.parameters(&[]));
        let reader = self.rewrite.declare("fn", "tercet_read", &definition);

        let unpacked: String =
            indices.iter().map(|(index, _)| format!("    let {index} = {read}.{index};\n")).collect();
        let store = format!("if {} {{ {text} = {read}.old {operator} {name}; }}", place.condition());
        let definition = format!("({read}: {record}, {name}: {ty}) {{\n{unpacked}    {store}\n}}");
        let updater = self.rewrite.declare("fn", "tercet_update", &definition);

        // naga shows a scalar that is added to a vector as a vector. The constructor takes either.
        let operand = match write.indexing.inner(right) {
            TypeInner::Vector { .. } => Piece::call(&ty, [vec![operand]]),
            _ => vec![operand],
        };
        let old = Piece::call(&reader, place.arguments.into_iter().map(|piece| vec![piece]));
        Some(Piece::call(&updater, [old, operand]))
    }

    /// The function that stands in for `builtin`, and what it takes in place of the pointer.
    fn atomic(&mut self, write: &Write, builtin: &str) -> Option<(String, Vec<Piece>)> {
        let (&Statement::Store { value, .. } | &Statement::Atomic { value, .. }) = write.statement else { return None };
        let (place, name, ty) = (self.place(write)?, self.name("value"), write.type_of(value));
        let (condition, text) = (place.condition(), &place.text);
        let parameters = place.parameters(&[(&name, &ty)]);
        let definition = if write.is_compare_exchange() {
            let (expected, found) = (self.name("expected"), self.name("found"));
            let parameters = place.parameters(&[(&expected, &ty), (&name, &ty)]);
            let members = format!(" {{ old_value: {ty}, exchanged: bool }}");
            let result = self.rewrite.declare("struct", "TercetExchange", &members);
            // To store what is there already changes nothing, and lets a loop that retries end.
            format!(
                "({parameters}) -> {result} {{\n    \
                 let {found} = {builtin}(&{text}, {expected}, select({expected}, {name}, {condition}));\n    \
                 return {result}({found}.old_value, {found}.exchanged);\n}}"
            )
        } else if matches!(write.statement, Statement::Store { .. }) {
            format!("({parameters}) {{\n    if {condition} {{ {builtin}(&{text}, {name}); }}\n}}")
        } else {
            format!(
                "({parameters}) -> {ty} {{\n    \
                 if {condition} {{ return {builtin}(&{text}, {name}); }}\n    \
                 return atomicLoad(&{text});\n}}"
            )
        };
        Some((self.rewrite.declare("fn", &format!("tercet_{builtin}"), &definition), place.arguments))
    }

    /// The function that stands in for `textureStore`. It names the texture, since naga stores to no parameter.
    ///
    /// The layer is left to the API, which drops such a write: naga's SPIR-V for the number of layers is invalid.
    fn texture_store(&mut self, write: &Write) -> Option<String> {
        let &Statement::ImageStore { image, coordinate, array_index, value } = write.statement else { return None };
        let Expression::GlobalVariable(global) = write.indexing.function.expressions[image] else { return None };
        let texture = write.indexing.module.global_variables[global].name.as_ref()?;
        let (mut arguments, mut parameters) = (vec![texture.clone()], Vec::new());
        for (wish, operand) in [("at", Some(coordinate)), ("layer", array_index), ("texel", Some(value))] {
            let (name, Some(operand)) = (self.name(wish), operand) else { continue };
            parameters.push(format!("{name}: {}", write.type_of(operand)));
            arguments.push(name);
        }
        let (at, size) = (self.name("at"), format!("textureDimensions({texture})"));
        let condition = match (self.guard, write.indexing.inner(coordinate)) {
            (Guard::Unless { flag, .. }, _) => format!("!{flag}"),
            (_, &TypeInner::Vector { size: axes, .. }) => {
                let is_inside = |axis| format!("(u32({at}[{axis}]) < {size}[{axis}])");
                (0..axes as u8).map(is_inside).collect::<Vec<_>>().join(" & ")
            }
            _ => format!("u32({at}) < {size}"),
        };
        let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
        let definition = format!("({parameters}) {{\n    if {condition} {{ textureStore({arguments}); }}\n}}");
        Some(self.rewrite.declare("fn", "tercet_store_texel", &definition))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, rewritten};
    use super::drop_out_of_range;

    fn shader(body: &str) -> String {
        format!(
            "@group(0) @binding(0) var<storage, read_write> value: array<vec2f>;
            var<workgroup> counts: array<atomic<u32>, 4>;
            fn f(i: i32, n: u32) {{ var own: array<u32, 2>; {body} }}"
        )
    }

    #[test]
    fn a_store_goes_through_a_function_that_checks_each_index() {
        check(
            drop_out_of_range,
            &shader("value[i][n] = 1;"),
            "tercet_store(i, n, 1); } fn tercet_store(index0: i32, index1: u32, value_2: f32) {
                if u32(index0) < arrayLength(&value) && u32(index1) < 2 { value[index0][index1] = value_2; } }",
        );
    }

    #[test]
    fn a_pointer_keeps_the_index_that_it_was_made_with() {
        check(
            drop_out_of_range,
            &shader("let p = &value[atomicAdd(&counts[n], 1)]; p.x *= 2;"),
            "let index = tercet_atomicAdd(n, 1); let p = &value[index]; tercet_update(tercet_read(index), 2);",
        );
    }

    #[test]
    fn an_entry_point_may_be_called_all() {
        let source = "@group(0) @binding(0) var t: texture_storage_2d<r32float, write>;
            @compute @workgroup_size(1) fn all() { textureStore(t, vec2(1), vec4(1)); }";
        check(drop_out_of_range, source, "& (u32(at[1]) < textureDimensions(t)[1])");
    }

    #[test]
    fn writes_that_are_in_range_or_private_are_left() {
        let body = "value[0].y = 1; atomicAdd(&counts[n % 4], 1); own[i] = 1;";
        assert_eq!(rewritten(drop_out_of_range, &shader(body)), None);
    }
}
