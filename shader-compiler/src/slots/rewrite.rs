//! Makes one variant's text read its parameters where the table has put them.
//!
//! Each block gets a struct of its own with typed members at the allotted offsets. So most reads stay as the author
//! wrote them, and an integer in a float's slot needs no bit cast, which ES 2 lacks.

use super::{Block, Parameter, Table};
use crate::reflect::{Member, Shape, Uniform};
use crate::text::{Edit, ItemKind, Spliced, Tokens, fresh_name};
use rustc_hash::{FxHashMap, FxHashSet};
use tercet_shader_types::Scalar;

/// A member of a block's new struct.
struct Slot {
    offset: u32,
    size: u32,
    name: String,
    wgsl: String,
}

struct Rewriter<'a> {
    taken: FxHashSet<String>,
    /// What `variable.member` becomes, where it changes.
    reads: FxHashMap<(&'a str, &'a str), Read<'a>>,
    /// Declarations to append, with what to blame for them.
    added: Vec<(String, &'a Member)>,
}

enum Read<'a> {
    Expression(String),
    /// This expression goes in a function, so that dividing by it or indexing with it is no compile-time error.
    Constant(String, &'a Member),
}

pub(crate) fn rewrite(table: &Table, variant: u32, text: &Spliced, uniforms: &[Uniform]) -> Spliced {
    let tokens = text.tokens();
    let items = tokens.items();
    let mut rewriter =
        Rewriter { taken: tokens.words().map(str::to_owned).collect(), reads: FxHashMap::default(), added: Vec::new() };
    let mut edits = Vec::new();
    let mut variables = FxHashMap::default();
    for variable in uniforms.iter().map(|uniform| &uniform.variable) {
        let block = table.blocks.iter().find(|block| block.variable.name == variable.name);
        let block = block.filter(|block| block.is_shared || (variable.notes.material && variable.notes.into.is_none()));
        let Some(item) = items.iter().find(|item| tokens.name_of(item) == variable.name) else { continue };
        if let Some((block, name)) = block.zip(item.name) {
            let new_type = rewriter.declare(block, variant, uniforms);
            edits.push((tokens.bytes(name + 2..item.tokens.end - 1), new_type));
        } else if variable.notes.material {
            let mut bytes = tokens.bytes(item.tokens.clone());
            bytes.start = tokens
                .comments_on(item.head())
                .iter()
                .rev()
                .fold(bytes.start, |start, comment| start.min(comment.start));
            edits.push((bytes, String::new()));
        } else {
            continue;
        }
        variables.insert(variable.name.as_str(), (variable, None));
    }
    for item in items.iter().filter(|item| item.kind == ItemKind::Function) {
        let body = tokens.find(item.keyword, &["{"]) + 1;
        for index in tokens.names(item).global.into_iter().map(|name| name.start) {
            let Some((variable, whole)) = variables.get_mut(tokens.text(index)) else { continue };
            if tokens.text(index + 1) == "." {
                let member = variable.shape.members().iter().find(|member| member.name == tokens.text(index + 2));
                let read = member.and_then(|member| rewriter.read(&variable.name, &member.name));
                edits.extend(
                    read.map(|read| rewriter.replace(&tokens, body, index..index + 3, read)).into_iter().flatten(),
                );
            } else {
                let whole: &String = whole.get_or_insert_with(|| rewriter.whole(variable));
                edits.extend(rewriter.replace(&tokens, body, index..index + 1, whole.clone()));
            }
        }
    }
    let mut rewritten = text.edited(edits);
    for (declaration, about) in rewriter.added {
        rewritten.push(&format!("\n{declaration}\n"), about.location.clone());
    }
    rewritten
}

impl<'a> Rewriter<'a> {
    /// Adds the block's struct for this variant, and gives its name.
    fn declare(&mut self, block: &'a Block, variant: u32, uniforms: &'a [Uniform]) -> String {
        let holder = &block.variable;
        let mut slots = Vec::new();
        let mut names = FxHashSet::default();
        for member in holder.shape.members().iter().filter(|_| block.is_shared) {
            if block.has_lent(member) {
                self.reads.insert((&holder.name, &member.name), Read::Constant(format!("{}()", member.wgsl), member));
            } else {
                slots.push(Slot {
                    offset: member.offset,
                    size: member.size,
                    name: member.name.clone(),
                    wgsl: member.wgsl.clone(),
                });
            }
            names.insert(member.name.clone());
        }
        names.extend(
            block.parameters.iter().filter(|_| !block.is_shared).map(|parameter| parameter.member.name.clone()),
        );
        for parameter in block
            .parameters
            .iter()
            .filter(|parameter| uniforms.iter().any(|uniform| uniform.variable.name == parameter.owner))
        {
            let member = &parameter.member;
            let read = if parameter.baked && member.notes.toggle {
                // A true constant, so that the branch which it turns off is pruned.
                Read::Expression(constant(member))
            } else if parameter.baked || !parameter.variants.contains(&variant) {
                Read::Constant(constant(member), member)
            } else {
                let expression = place(block, parameter, &mut slots, &mut names);
                if expression == parameter.path {
                    continue;
                }
                Read::Expression(expression)
            };
            self.reads.insert((&parameter.owner, &member.name), read);
        }
        slots.sort_by_key(|slot| slot.offset);
        if slots.first().is_none_or(|first| first.offset > 0) {
            slots.insert(0, Slot { offset: 0, size: 4, name: fresh_name("unused", &mut names), wgsl: "f32".into() });
        }
        let ends = slots.iter().skip(1).map(|next| next.offset).chain([block.size()]);
        let members = slots.iter().zip(ends).map(|(Slot { offset, size, name, wgsl }, end)| {
            let padding = if end - offset > *size { format!("@size({}) ", end - offset) } else { String::new() };
            format!("    {padding}{name}: {wgsl},\n")
        });
        let name = fresh_name(&format!("{}Slots", holder.wgsl), &mut self.taken);
        self.added.push((format!("struct {name} {{\n{}}}", members.collect::<String>()), holder));
        name
    }

    /// What to write for `variable.member`, unless it can stay.
    fn read(&mut self, variable: &'a str, name: &'a str) -> Option<String> {
        let read = self.reads.get_mut(&(variable, name))?;
        if let Read::Constant(value, member) = read {
            let function = fresh_name(&format!("{variable}_{name}"), &mut self.taken);
            self.added.push((format!("fn {function}() -> {} {{\n    return {value};\n}}", member.wgsl), *member));
            *read = Read::Expression(format!("{function}()"));
        }
        let (Read::Expression(text) | Read::Constant(text, _)) = read;
        Some(text.clone())
    }

    /// A call that puts the author's struct together again.
    fn whole(&mut self, variable: &'a Member) -> String {
        let Member { name, wgsl, shape, .. } = variable;
        let parts: Vec<_> = shape
            .members()
            .iter()
            .map(|member| self.read(name, &member.name).unwrap_or(format!("{name}.{}", member.name)))
            .collect();
        let function = fresh_name(&format!("whole_{name}"), &mut self.taken);
        self.added
            .push((format!("fn {function}() -> {wgsl} {{\n    return {wgsl}({});\n}}", parts.join(", ")), variable));
        format!("{function}()")
    }

    /// `&oil` needs something that has an address, so the value goes in a variable, at the start of the `body`.
    fn replace(&mut self, tokens: &Tokens, body: usize, old: std::ops::Range<usize>, new: String) -> Vec<Edit> {
        let before = (body..old.start).rev().map(|index| tokens.text(index)).find(|&text| text != "(");
        if before != Some("&") || !new.ends_with(')') {
            return vec![(tokens.bytes(old), new)];
        }
        let (copy, start) = (fresh_name("copy", &mut self.taken), tokens.span(body - 1).end);
        vec![(start..start, format!(" var {copy} = {new};")), (tokens.bytes(old), copy)]
    }
}

/// Adds the slots that hold `parameter`, and gives the expression that reads it.
fn place(block: &Block, parameter: &Parameter, slots: &mut Vec<Slot>, names: &mut FxHashSet<String>) -> String {
    let member = &parameter.member;
    let stem = if block.is_shared { format!("{}_{}", parameter.owner, member.name) } else { member.name.clone() };
    let mut add = |name: String, lane: usize, size, wgsl: String| {
        let read = format!("{}.{name}", block.variable.name);
        slots.push(Slot { offset: parameter.lanes[lane] * 4, size, name, wgsl });
        read
    };
    // A vector would round up the size of a block that has only scalars.
    let keeps_size = block.size().is_multiple_of(16);
    match member.shape {
        Shape::Numbers { scalar, rows: rows @ 2.., columns }
            if !parameter.is_intact() || (columns == 1 && !keeps_size) =>
        {
            let parts = (0..columns as usize).flat_map(|column| (0..rows as usize).map(move |row| (column, row)));
            let parts = parts.map(|(column, row)| {
                let name = format!(
                    "{stem}_{}{}",
                    ["x", "y", "z", "w"][row],
                    if columns > 1 { column.to_string() } else { String::new() }
                );
                add(fresh_name(&name, names), column * 4 + row, 4, scalar_name(scalar).into())
            });
            format!("{}({})", member.wgsl, parts.collect::<Vec<_>>().join(", "))
        }
        _ => add(if block.is_shared { fresh_name(&stem, names) } else { stem }, 0, member.size, member.wgsl.clone()),
    }
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        _ => "f32",
    }
}

/// A member's default as a WGSL expression.
fn constant(member: &Member) -> String {
    fn build(shape: &Shape, numbers: &mut dyn Iterator<Item = f64>) -> String {
        let (name, parts): (String, Vec<_>) = match shape {
            &Shape::Numbers { scalar, rows, columns } => {
                let of = scalar_name(scalar);
                let name = match (columns, rows) {
                    (1, 1) => of.into(),
                    (1, _) => format!("vec{rows}<{of}>"),
                    _ => format!("mat{columns}x{rows}<{of}>"),
                };
                let spell = |value: f64| {
                    if scalar == Scalar::F32 { format!("{:?}", f64::from(value as f32)) } else { value.to_string() }
                };
                (name, numbers.take((rows * columns) as usize).map(spell).collect())
            }
            Shape::Array { element, length, .. } => {
                ("array".into(), (0..*length).map(|_| build(element, numbers)).collect())
            }
            Shape::Struct(inner) => {
                (inner.name.clone(), inner.members.iter().map(|member| build(&member.shape, numbers)).collect())
            }
        };
        format!("{name}({})", parts.join(", "))
    }
    let numbers: Vec<_> = member.fields("").iter().flat_map(|field| field.initial()).collect();
    if numbers.iter().all(|&number| number == 0.0) {
        format!("{}()", member.wgsl)
    } else {
        build(&member.shape, &mut numbers.into_iter())
    }
}
