//! GLSL 100 sees all uniforms as one array of `vec4`. This gives each word a component, and reads it there.
//!
//! Only what the stage reads gets a row. What is read with run-time indices gets a table: one row for each element.

use super::indexing::{Found, Indices};
use super::uniforms::{as_macro, linear_index};
use crate::glsl::tree::{Expr, Op, Part, Program, Rewriter, Scalar, Step, Stmt, Type, UniformRead};
use std::collections::BTreeMap;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{Row, RowComponent, Rows, UniformSource};

/// Identifies a [`Group`]: the words of one 16-byte row of a uniform, in one form and under the same run-time indices.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    source: UniformSource,
    steps: Vec<Step>,
    row: u32,
    part: Part,
}

#[derive(Default)]
struct Group {
    /// What each of the four words is read as, if it is read.
    stored: [Option<Scalar>; 4],
    first_row: u32,
    /// The component that each word went to.
    components: [u8; 4],
}

fn key(read: &UniformRead) -> Key {
    Key { source: read.source, steps: read.steps.clone(), row: read.offset / 16, part: read.part }
}

impl Key {
    /// Where the 16 bytes start under each combination of indices.
    fn offsets(&self) -> Vec<u32> {
        Step::offsets(self.row * 16, &self.steps)
    }
}

fn words(read: &UniformRead, ty: &Type) -> std::ops::Range<usize> {
    let first = (read.offset % 16 / 4) as usize;
    first..first + usize::from(ty.components())
}

pub(crate) fn run(program: &mut Program) {
    let mut groups: BTreeMap<Key, Group> = BTreeMap::new();
    program.walk_exprs(&mut |expr| {
        if let Op::Uniform(read) = &expr.op {
            let group = groups.entry(key(read)).or_default();
            group.stored[words(read, &expr.ty)].fill(Some(read.stored));
        }
    });
    let in_tables = held_by_tables(&groups);
    groups.retain(|key, _| !in_tables.contains_key(key));
    let rows = plan(&mut groups);
    for (key, (table, element)) in in_tables {
        let table = &groups[&table];
        let group = Group { first_row: table.first_row + element, ..*table };
        groups.insert(key, group);
    }
    if rows.is_empty() {
        return;
    }
    let (name, length) = (format!("{}_rows", program.uniform_prefix()), rows.len() as u32);
    let array = Expr::symbol(&name, Type::array(Type::vec(4), length));
    program.helpers.define(&name, format!("uniform vec4 {name}[{length}];"));
    program.interface.rows = Some(Rows { name, rows });
    program.interface.uniform_rows += length;

    let indices = Indices::for_uniforms(program);
    program.rewrite_exprs(&mut |cx, expr| {
        let Op::Uniform(read) = &expr.op else { return expr };
        let group = &groups[&key(read)];
        let at =
            |position| array.clone().index(position).swizzle(&group.components[words(read, &expr.ty)]).at(expr.span);
        if read.steps.is_empty() {
            return as_macro(cx, read, at(linear_index(group.first_row, Vec::new())));
        }
        let mut stride: u32 = read.steps.iter().map(|step| step.count).product();
        let (mut direct, mut searched) = (Vec::new(), Vec::new());
        for (index, step) in expr.args.iter().zip(&read.steps) {
            stride /= step.count;
            if cx.stage == Stage::Vertex || indices.constant(index).is_some() {
                direct.push((indices.clamped(cx, index.clone(), step.count), stride));
            } else {
                searched.push((cx.save(index.clone()), Step { stride, ..*step }));
            }
        }
        if searched.is_empty() {
            return at(linear_index(group.first_row, direct));
        }
        let result = cx.unassigned("element", expr.ty.clone());
        search(cx, &indices, &searched, direct, &mut |cx, steps| {
            cx.emit(Stmt::Assign { place: result.clone(), value: at(linear_index(group.first_row, steps)) });
        });
        result
    });
}

/// Constant indices, each with its stride in rows.
type Terms = Vec<(Expr, u32)>;

/// Searches for each of `wanted` in turn, and adds what it finds to `known`.
fn search(cx: &mut Rewriter, indices: &Indices, wanted: &[(Expr, Step)], known: Terms, found: Found<Terms>) {
    let [(index, step), rest @ ..] = wanted else { return found(cx, known) };
    // Chains around other searches would multiply the code.
    let way = if rest.is_empty() { Indices::search } else { Indices::search_by_loop };
    way(indices, cx, index.clone(), step.count, &mut |cx, element| {
        let mut known = known.clone();
        known.push((element, step.stride));
        search(cx, indices, rest, known, found);
    });
}

/// Finds reads such as `u[2].x` whose words the table for `u[i].x` holds anyway, and gives that table and element.
fn held_by_tables(groups: &BTreeMap<Key, Group>) -> BTreeMap<Key, (Key, u32)> {
    let mut held = BTreeMap::new();
    for (table, columns) in groups.iter().filter(|(key, _)| !key.steps.is_empty()) {
        let is_held = |group: &Group| group.stored.iter().zip(&columns.stored).all(|(a, b)| a.is_none() || a == b);
        for (offset, element) in table.offsets().into_iter().zip(0..) {
            let key = Key { steps: Vec::new(), row: offset / 16, ..*table };
            if offset.is_multiple_of(16) && groups.get(&key).is_some_and(is_held) {
                held.insert(key, (table.clone(), element));
            }
        }
    }
    held
}

/// Gives each group its rows and components. Components that one leaves free go to a later one that fits.
fn plan(groups: &mut BTreeMap<Key, Group>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    // The first row and the components taken, of each table with components to spare.
    let mut open: BTreeMap<(UniformSource, usize), Vec<(usize, usize)>> = BTreeMap::new();
    for (key, group) in groups {
        let offsets = key.offsets();
        let needed = group.stored.iter().flatten().count();
        let tables = open.entry((key.source, offsets.len())).or_default();
        let shared = tables.iter().rev().take(16).position(|&(_, taken)| taken + needed <= 4);
        let (first_row, mut component) = match shared {
            Some(from_end) => tables.remove(tables.len() - 1 - from_end),
            None => {
                rows.extend(offsets.iter().map(|_| Row { source: key.source, components: [RowComponent::Unused; 4] }));
                (rows.len() - offsets.len(), 0)
            }
        };
        group.first_row = first_row as u32;
        for (word, stored) in group.stored.into_iter().enumerate() {
            let Some(stored) = stored else { continue };
            for (row, offset) in rows[first_row..].iter_mut().zip(&offsets) {
                row.components[component] = form(key.part, stored)(offset + 4 * word as u32);
            }
            group.components[word] = component as u8;
            component += 1;
        }
        if component < 4 {
            tables.push((first_row, component));
        }
    }
    rows
}

fn form(part: Part, stored: Scalar) -> fn(u32) -> RowComponent {
    match (part, stored) {
        (Part::LowHalves, _) => RowComponent::LowHalf,
        (Part::HighHalves, _) => RowComponent::HighHalf,
        (Part::Value, Scalar::Float) => RowComponent::Float,
        (Part::Value, Scalar::Int) => RowComponent::Int,
        (Part::Value, Scalar::Uint | Scalar::Bool) => RowComponent::Uint,
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, lowered};
    use tercet_shader_types::Target;
    use tercet_shader_types::glsl::RowComponent;

    #[test]
    fn only_what_is_read_takes_a_component() {
        let source = "struct U { a: f32, unread: vec4f, b: vec2f, m: mat2x2f } @group(0) @binding(0) var<uniform> u: U;
             fn f(x: f32) -> f32 { return u.a + length(u.b); }";
        check(run, source, "#define u_b fs_rows[0].yz");
        let rows = lowered(Target::Glsl100, &[run], source).interface.rows.unwrap().rows;
        assert_eq!(
            rows.iter().map(|row| row.components).collect::<Vec<_>>(),
            [[RowComponent::Float(0), RowComponent::Float(32), RowComponent::Float(36), RowComponent::Unused]]
        );
    }

    #[test]
    fn a_fragment_stage_searches_for_a_run_time_index() {
        check(
            run,
            "@group(0) @binding(0) var<uniform> u: array<vec4f, 2>;
             fn f(x: f32) -> f32 { let i = i32(x); return u[i].y; }",
            "if (i == 0) { element = fs_rows[0].x; } else { element = fs_rows[1].x; }",
        );
    }
}
