//! Makes one variant's text read its parameters where the slot table has put them.
//!
//! Each block gets a struct of its own with typed members at the allotted offsets. So most reads stay as the author
//! wrote them, and an integer in a float's slot needs no bit cast, which ES 2 lacks.

use super::{Input, Rewrite};
use crate::diagnostic::Result;
use crate::reflect::{Member, Shape, Uniform};
use crate::slots::{Block, Parameter, Table};
use crate::syntax::{Contents, Item, Names, Tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use tercet_shader_types::Scalar;
use wgsl_parse::syntax::{Expression, UnaryOperator};

/// Where one variant's parameters are.
pub(crate) struct Placement<'a> {
    pub table: &'a Table,
    /// The variant's index.
    pub variant: u32,
    /// The variant's, as the author declared them.
    pub uniforms: &'a [Uniform],
}

/// A member of a block's new struct.
struct Slot {
    offset: u32,
    size: u32,
    name: String,
    ty: String,
}

enum Read<'a> {
    Expression(String),
    /// This expression goes in a function, so that dividing by it or indexing with it is no compile-time error.
    Constant(String, &'a Member),
}

struct Rewriter<'a, 'u> {
    rewrite: &'a mut Rewrite<'u>,
    placement: &'a Placement<'a>,
    /// The name in the text of each global, by the author's name, which is the one that reflection has.
    globals: FxHashMap<&'a str, &'a str>,
    /// What `variable.member` becomes, where it changes.
    reads: FxHashMap<(&'a str, &'a str), Read<'a>>,
    /// What each variable becomes where it is used whole.
    wholes: FxHashMap<&'a str, String>,
}

pub(super) fn read_from_places(Input { unit, placement, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let Some(placement) = placement else { return Ok(()) };
    let (document, tokens) = (&unit.document, unit.document.tokens());
    let items: FxHashMap<_, _> =
        document.items().iter().map(|item| (unit.authors_name(document.name_of(item)), item)).collect();
    let globals = items.iter().map(|(&name, item)| (name, document.name_of(item))).collect();
    let (reads, wholes) = Default::default();
    let mut rewriter = Rewriter { rewrite, placement, globals, reads, wholes };

    let mut changed = FxHashMap::default();
    for variable in placement.uniforms.iter().map(|uniform| &uniform.variable) {
        let item = items[variable.name.as_str()];
        if rewriter.redeclare(variable, item, tokens) {
            changed.insert(document.name_of(item), variable);
        }
    }
    for item in document.items() {
        let contents = document.contents_of(std::slice::from_ref(item), &|_| true);
        let addressed = addressed_names(tokens, &contents);
        for name in contents.globals.iter().map(|path| path.start) {
            let Some(variable) = changed.get(tokens.text(name)) else { continue };
            let Some((old, mut new)) = rewriter.replacement(variable, name, tokens) else { continue };
            // A call has no address, so its value goes in a variable at the start of the function.
            if addressed.contains(&name) && new.ends_with(')') {
                let (copy, opening_brace) = (rewriter.rewrite.fresh("copy"), tokens.find(item.keyword, &["{"]));
                rewriter.rewrite.insert(tokens.span(opening_brace).end, format!(" var {copy} = {new};"));
                new = copy;
            }
            rewriter.rewrite.replace(tokens.bytes(old), new);
        }
    }
    Ok(())
}

/// The token of `a` in each `&a`, `&(a.b)` and the like.
fn addressed_names(tokens: &Tokens, contents: &Contents) -> FxHashSet<usize> {
    let addressed = contents.expressions.iter().filter_map(|expression| match expression.node() {
        Expression::Unary(operation) if operation.operator == UnaryOperator::AddressOf => {
            (tokens.index_at(operation.operand.span().start)..).find(|&index| tokens.text(index) != "(")
        }
        _ => None,
    });
    addressed.collect()
}

impl<'a> Rewriter<'a, '_> {
    /// Gives a block its new type, or removes a `@material` variable that lives in another. Says whether it did either.
    fn redeclare(&mut self, variable: &Member, item: &Item, tokens: &Tokens) -> bool {
        let has_own_rows = variable.notes.material && variable.notes.into.is_none();
        let mut blocks = self.placement.table.blocks.iter();
        let block = blocks.find(|block| block.variable.name == variable.name && (block.is_shared || has_own_rows));
        if let (Some(block), Some(old_type)) = (block, item.ty.clone()) {
            let new_type = self.declare_struct(block);
            self.rewrite.replace(tokens.bytes(old_type), new_type);
        } else if variable.notes.material {
            self.rewrite.replace(tokens.bytes_with_docs(item.tokens.clone()), "");
        }
        block.is_some() || variable.notes.material
    }

    /// Adds the block's struct for this variant, and gives its name.
    fn declare_struct(&mut self, block: &'a Block) -> String {
        let holder = &block.variable;
        let mut slots = Vec::new();
        // Only a shared block has members of its own. Elsewhere the parameters keep their names.
        let own = if block.is_shared { holder.shape.members() } else { &[] };
        let keeping_names = block.parameters.iter().filter(|_| !block.is_shared).map(|parameter| &parameter.member);
        let mut names = Names::of_wgsl(own.iter().chain(keeping_names).map(|member| member.name.as_str()));
        for member in own {
            let ty = self.spell(&member.shape);
            if block.has_lent(member) {
                self.reads.insert((&holder.name, &member.name), Read::Constant(format!("{ty}()"), member));
            } else {
                slots.push(Slot { offset: member.offset, size: member.size, name: member.name.clone(), ty });
            }
        }
        let Placement { variant, uniforms, .. } = self.placement;
        let is_declared =
            |parameter: &&Parameter| uniforms.iter().any(|uniform| uniform.variable.name == parameter.owner);
        for parameter in block.parameters.iter().filter(is_declared) {
            let member = &parameter.member;
            let read = if parameter.baked && member.notes.toggle {
                // A true constant, so that the branch which it turns off is pruned.
                Read::Expression(self.constant(&member.shape, &mut initial_values(member).into_iter()))
            } else if parameter.baked || !parameter.variants.contains(variant) {
                Read::Constant(self.default_of(member), member)
            } else {
                let expression = self.place(block, parameter, &mut slots, &mut names);
                if expression == parameter.path {
                    continue;
                }
                Read::Expression(expression)
            };
            self.reads.insert((&parameter.owner, &member.name), read);
        }
        slots.sort_by_key(|slot| slot.offset);
        if slots.first().is_none_or(|first| first.offset > 0) {
            slots.insert(0, Slot { offset: 0, size: 4, name: names.fresh("unused"), ty: "f32".into() });
        }
        let ends = slots.iter().skip(1).map(|next| next.offset).chain([block.size()]);
        let members = slots.iter().zip(ends).map(|(Slot { offset, size, name, ty }, end)| {
            let padding = if end - offset > *size { format!("@size({}) ", end - offset) } else { String::new() };
            format!("    {padding}{name}: {ty},\n")
        });
        let name = self.rewrite.fresh(&format!("{}Slots", holder.wgsl));
        self.rewrite.append(&format!("struct {name} {{\n{}}}", members.collect::<String>()), holder.location.clone());
        name
    }

    /// Adds the slots that hold `parameter`, and gives the expression that reads it.
    fn place(&self, block: &Block, parameter: &Parameter, slots: &mut Vec<Slot>, names: &mut Names) -> String {
        let (member, ty) = (&parameter.member, self.spell(&parameter.member.shape));
        let stem = if block.is_shared { format!("{}_{}", parameter.owner, member.name) } else { member.name.clone() };
        let mut add = |name: String, component: u32, size, ty: String| {
            let read = format!("{}.{name}", self.globals[block.variable.name.as_str()]);
            slots.push(Slot { offset: parameter.components[component as usize] * 4, size, name, ty });
            read
        };
        // A vector would round up the size of a block that has only scalars.
        let keeps_size = block.size().is_multiple_of(16);
        if let Shape::Numbers { scalar, rows: rows @ 2.., columns } = member.shape
            && (!parameter.is_intact() || (columns == 1 && !keeps_size))
        {
            let mut parts = Vec::new();
            for column in 0..columns {
                let suffix = if columns > 1 { column.to_string() } else { String::new() };
                for (row, letter) in (0..rows).zip(["x", "y", "z", "w"]) {
                    let name = names.fresh(&format!("{stem}_{letter}{suffix}"));
                    parts.push(add(name, column * 4 + row, 4, scalar_name(scalar).into()));
                }
            }
            return format!("{ty}({})", parts.join(", "));
        }
        add(if block.is_shared { names.fresh(&stem) } else { stem }, 0, member.size, ty)
    }

    /// For the use of `variable` at the token `name`: the tokens to replace and their new text, unless they can stay.
    fn replacement(&mut self, variable: &'a Member, name: usize, tokens: &Tokens) -> Option<(Range<usize>, String)> {
        if tokens.text(name + 1) != "." {
            return Some((name..name + 1, self.whole(variable)));
        }
        let member = variable.shape.members().iter().find(|member| member.name == tokens.text(name + 2))?;
        Some((name..name + 3, self.read(&variable.name, &member.name)?))
    }

    /// What to write for `variable.name`, unless it can stay.
    fn read(&mut self, variable: &'a str, name: &'a str) -> Option<String> {
        let (value, member) = match self.reads.get(&(variable, name))? {
            Read::Expression(text) => return Some(text.clone()),
            Read::Constant(value, member) => (value.clone(), *member),
        };
        let call = self.add_function(&format!("{variable}_{name}"), member, &value);
        self.reads.insert((variable, name), Read::Expression(call.clone()));
        Some(call)
    }

    /// A call that puts the author's struct together again.
    fn whole(&mut self, variable: &'a Member) -> String {
        let name = variable.name.as_str();
        if !self.wholes.contains_key(name) {
            let written = self.globals[name];
            let read =
                |member: &'a Member| self.read(name, &member.name).unwrap_or(format!("{written}.{}", member.name));
            let parts: Vec<_> = variable.shape.members().iter().map(read).collect();
            let value = format!("{}({})", self.spell(&variable.shape), parts.join(", "));
            let call = self.add_function(&format!("whole_{name}"), variable, &value);
            self.wholes.insert(name, call);
        }
        self.wholes[name].clone()
    }

    /// Adds a function that gives `value`, of the type of `member`, and gives a call of it.
    fn add_function(&mut self, wish: &str, member: &Member, value: &str) -> String {
        let (name, ty) = (self.rewrite.fresh(wish), self.spell(&member.shape));
        self.rewrite.append(&format!("fn {name}() -> {ty} {{\n    return {value};\n}}"), member.location.clone());
        format!("{name}()")
    }

    /// The type, as the text has to write it.
    fn spell(&self, shape: &Shape) -> String {
        match shape {
            &Shape::Numbers { scalar, rows: 1, .. } => scalar_name(scalar).into(),
            &Shape::Numbers { scalar, rows, columns: 1 } => format!("vec{rows}<{}>", scalar_name(scalar)),
            &Shape::Numbers { scalar, rows, columns } => format!("mat{columns}x{rows}<{}>", scalar_name(scalar)),
            Shape::Array { element, length, .. } => format!("array<{}, {length}>", self.spell(element)),
            Shape::Struct(inner) => self.globals[inner.name.as_str()].into(),
        }
    }

    /// A member's default as a WGSL expression.
    fn default_of(&self, member: &Member) -> String {
        let numbers = initial_values(member);
        if numbers.iter().all(|&number| number == 0.0) {
            return format!("{}()", self.spell(&member.shape));
        }
        self.constant(&member.shape, &mut numbers.into_iter())
    }

    /// A value of this shape, from as many `numbers` as it takes.
    fn constant(&self, shape: &Shape, numbers: &mut dyn Iterator<Item = f64>) -> String {
        let parts: Vec<_> = match shape {
            &Shape::Numbers { scalar, rows, columns } => {
                let literal = |value: f64| match scalar {
                    Scalar::F32 => format!("{:?}", f64::from(value as f32)),
                    _ => value.to_string(),
                };
                numbers.take((rows * columns) as usize).map(literal).collect()
            }
            Shape::Array { element, length, .. } => (0..*length).map(|_| self.constant(element, numbers)).collect(),
            Shape::Struct(inner) => inner.members.iter().map(|member| self.constant(&member.shape, numbers)).collect(),
        };
        format!("{}({})", self.spell(shape), parts.join(", "))
    }
}

fn initial_values(member: &Member) -> Vec<f64> {
    member.fields("").iter().flat_map(|field| field.initial()).collect()
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
        _ => "f32",
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{contains, text_of};
    use super::*;
    use crate::slots::Kept;
    use crate::syntax::Document;
    use crate::{reflect, steps};

    /// A shared block whose spare numbers are not side by side.
    const OBJECT: &str = "struct Object { kept: f32,\n/// @spare\nfirst: f32, other: f32,\n/// @spare\nsecond: f32 }
        @group(0) @binding(0) var<uniform> object: Object;";

    /// The text once the parameters are placed. The table comes from a module, so this runs the steps around it too.
    fn placed(declarations: &str, body: &str) -> String {
        let source = format!("{declarations} @fragment fn f() -> @location(0) vec2f {{ {body} }}");
        let variants = [steps::build(None, Document::of(&source).into(), &Default::default()).unwrap()];
        let uniforms = [reflect::uniforms(&variants[0]).unwrap()];
        let mut table = Table::new(&variants, &uniforms).unwrap();
        table.bake();
        table.allocate("test", &variants, &Kept::default()).unwrap();
        let placement = Placement { table: &table, variant: 0, uniforms: &uniforms[0] };
        text_of(&steps::place_parameters(&variants[0], &placement).unwrap().finished)
    }

    fn material(members: &str, annotation: &str) -> String {
        format!("struct P {{ {members} }}\n/// {annotation}\n@group(1) @binding(0) var<uniform> p: P;")
    }

    #[test]
    fn a_read_stays_as_written_in_a_struct_of_placed_members() {
        let text = placed(&material("idle: vec4f, b: f32, a: vec3f", "@material"), "return p.a.xy * p.b;");
        contains(&text, "var<uniform> p: PSlots;");
        contains(&text, "return p.a.xy * p.b; } struct PSlots { a: vec3<f32>, b: f32, }");
    }

    #[test]
    fn the_whole_struct_is_put_together_again_and_can_be_pointed_to() {
        let text = placed(&material("idle: f32, a: vec2f", "@material"), "let q = &(p); return (*q).a;");
        contains(&text, "{ var copy = whole_p(); let q = &(copy);");
        contains(&text, "fn whole_p() -> P { return P(p_idle(), p.a); }");
    }

    #[test]
    fn a_baked_toggle_is_a_constant_and_any_other_baked_value_a_call() {
        let members = "\n/// @bake @toggle\non: u32,\n/// @bake @default(2)\ngain: f32";
        let text = placed(&material(members, "@material"), "return vec2f(f32(p.on), p.gain);");
        contains(&text, "return vec2f(f32(u32(0)), p_gain());");
        contains(&text, "fn p_gain() -> f32 { return f32(2.0); }");
    }

    #[test]
    fn the_authors_names_capture_nothing_in_a_spread_read() {
        let declarations = format!("{OBJECT} {} const vec2 = 2.0;", material("a: vec2f", "@material(into = object)"));
        let text = placed(&declarations, "let object = vec2; let f32 = p.a; return p.a * object + f32;");
        contains(&text, "let object_2 = vec2_2;");
        contains(&text, "return vec2<f32>(object.p_a_x, object.p_a_y) * object_2 + f32_2;");
    }
}
