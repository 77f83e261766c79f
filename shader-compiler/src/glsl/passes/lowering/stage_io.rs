//! Declares the stage's inputs and outputs, lists them in the interface, and converts to GL's clip space.
//!
//! Attributes and varyings are named by location, so any vertex stage links with any fragment stage that matches it.

use super::flat_varyings::{self, Pieces};
use crate::glsl::print::stem;
use crate::glsl::tree::{
    Binary, Expr, IoBinding, Part, Program, Rewriter, Role, Scalar, Slot, Stmt, Type, Unary, Variable,
};
use naga::{Interpolation, Sampling};
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{Attribute, AttributeSource, HiddenValue, extension};

pub(crate) fn run(program: &mut Program) {
    let is_second_colour = |role| matches!(role, Role::Output(IoBinding { slot: Slot::Location(1..), .. }));
    let several_colours = program.variables.iter().any(|variable| is_second_colour(variable.role));
    let mut stage_io = StageIo { several_colours, varyings: [0; 5], epilogue: Vec::new() };
    let mut pieces = Pieces::default();
    program.rewrite_exprs(&mut |cx, expr| match expr.as_var().map(|var| (var, cx[var].role)) {
        Some((var, role @ (Role::Input(io) | Role::Output(io))))
            if !cx.abilities().interpolation_qualifiers
                && let Some(location) = flat_varyings::location(cx.stage, role) =>
        {
            let half = cx[var].clone();
            pieces.half(cx, location, io.part, &half)
        }
        Some((var, Role::Input(io))) => stage_io.input(cx, io, &cx[var].clone()),
        Some((var, Role::Output(io))) => stage_io.output(cx, io, &cx[var].clone()),
        _ => expr,
    });
    pieces
        .finish(program, &mut |program, name, label, ty| stage_io.declare_varying(program, "varying", name, label, ty));
    if program.stage == Stage::Vertex {
        let point_size = Stmt::Assign { place: Expr::symbol("gl_PointSize", Type::FLOAT), value: Expr::float(1.0) };
        stage_io.epilogue.extend([to_gl_clip_space(), point_size]);
    }
    let main = &mut program.main_mut().body;
    main.iter_mut().for_each(pad_colour);
    main.append(&mut stage_io.epilogue);
    program.interface.varying_rows = stage_io.varying_rows();
    program.interface.uniform_rows += program.interface.hidden.len() as u32;
}

/// `gl_FragColor` and `gl_FragData` have four components, however many the author gives.
fn pad_colour(stmt: &mut Stmt) {
    if let Stmt::Assign { place, value } = stmt
        && place.ty.components() > value.ty.components()
    {
        let padding = [0.0, 0.0, 0.0, 1.0].map(Expr::float).into_iter().skip(value.ty.components().into());
        *value = Expr::construct(Type::vec(4), std::iter::once(value.take()).chain(padding).collect());
    }
}

fn position() -> Expr {
    Expr::symbol("gl_Position", Type::vec(4))
}

/// Row 0 becomes the top, so that fragment stages need no fix; depth goes from 0..w to -w..w.
fn to_gl_clip_space() -> Stmt {
    let twice_z = position().component(2).binary(Binary::Multiply, Expr::float(2.0));
    let z = twice_z.binary(Binary::Subtract, position().component(3));
    let value = Expr::construct(Type::vec(2), vec![position().component(1).unary(Unary::Negate), z]);
    Stmt::Assign { place: position().swizzle(&[1, 2]), value }
}

struct StageIo {
    several_colours: bool,
    /// How many varyings there are of each size.
    varyings: [u32; 5],
    epilogue: Vec<Stmt>,
}

impl StageIo {
    fn input(&mut self, cx: &mut Rewriter, io: IoBinding, variable: &Variable) -> Expr {
        let ty = variable.ty.clone();
        match io.slot {
            Slot::Location(location) if cx.stage == Stage::Vertex => {
                let source = match io.part {
                    Part::Value => AttributeSource::Location(location),
                    Part::LowHalves => AttributeSource::LowHalves(location),
                    Part::HighHalves => AttributeSource::HighHalves(location),
                };
                attribute(cx, located("a", location, io.part), source, variable)
            }
            Slot::Location(location) => {
                let value = self.varying(cx, location, io, variable);
                let one_over_w = Expr::symbol("gl_FragCoord", Type::vec(4)).component(3);
                if is_linear(io) { value.binary(Binary::Multiply, one_over_w) } else { value }
            }
            Slot::VertexIndex if !cx.abilities().vertex_ids => {
                attribute(cx, "a_vertex_index".to_owned(), AttributeSource::VertexIndex, variable)
            }
            Slot::InstanceIndex if !cx.abilities().vertex_ids => {
                attribute(cx, "a_instance_index".to_owned(), AttributeSource::InstanceIndex, variable)
            }
            Slot::VertexIndex => counted_from(cx, "gl_VertexID", "vs_base_vertex", HiddenValue::BaseVertex),
            Slot::InstanceIndex => counted_from(cx, "gl_InstanceID", "vs_first_instance", HiddenValue::FirstInstance),
            Slot::FrontFacing => Expr::symbol("gl_FrontFacing", ty),
            Slot::Position { .. } => Expr::symbol("gl_FragCoord", ty),
            Slot::FragDepth => unreachable!("naga has checked that it is an output"),
        }
    }

    fn output(&mut self, cx: &mut Rewriter, io: IoBinding, variable: &Variable) -> Expr {
        match io.slot {
            Slot::Location(location) if cx.stage == Stage::Vertex => {
                let place = self.varying(cx, location, io, variable);
                if is_linear(io) {
                    let value = place.clone().binary(Binary::Multiply, position().component(3));
                    self.epilogue.push(Stmt::Assign { place: place.clone(), value });
                }
                place
            }
            Slot::Location(location) if cx.abilities().in_and_out => {
                let name = format!("o_location{location}");
                declare(cx, &format!("layout(location = {location}) out"), &name, &variable.name, &variable.ty);
                Expr::symbol(&name, variable.ty.clone())
            }
            Slot::Location(location) if self.several_colours => {
                cx.require_extension(extension::DRAW_BUFFERS);
                Expr::symbol(&format!("gl_FragData[{location}]"), Type::vec(4))
            }
            Slot::Location(_) => Expr::symbol("gl_FragColor", Type::vec(4)),
            Slot::FragDepth if cx.abilities().frag_depth => Expr::symbol("gl_FragDepth", Type::FLOAT),
            Slot::FragDepth => {
                cx.require_extension(extension::FRAG_DEPTH);
                Expr::symbol("gl_FragDepthEXT", Type::FLOAT)
            }
            Slot::Position { invariant } => {
                if invariant {
                    cx.helpers.define("gl_Position", "invariant gl_Position;");
                }
                position()
            }
            _ => unreachable!("naga has checked that the rest are inputs"),
        }
    }

    fn varying(&mut self, cx: &mut Rewriter, location: u32, io: IoBinding, variable: &Variable) -> Expr {
        let mut qualifiers = Vec::new();
        if cx.abilities().interpolation_qualifiers {
            if io.interpolation == Some(Interpolation::Flat) || variable.ty.is_integer() {
                qualifiers.push("flat");
            }
            if io.sampling == Some(Sampling::Centroid) {
                qualifiers.push("centroid");
            }
        }
        let direction = if cx.stage == Stage::Vertex { "out" } else { "in" };
        qualifiers.push(if cx.abilities().in_and_out { direction } else { "varying" });
        let name = located("v", location, io.part);
        self.declare_varying(cx, &qualifiers.join(" "), &name, &variable.name, variable.ty.clone())
    }

    fn declare_varying(&mut self, program: &mut Program, qualifiers: &str, name: &str, label: &str, ty: Type) -> Expr {
        if declare(program, qualifiers, name, label, &ty) {
            self.varyings[usize::from(ty.components())] += 1;
        }
        Expr::symbol(name, ty)
    }

    /// By the packing that GLSL ES guarantees: pairs share a row, and scalars fill the gaps.
    fn varying_rows(&self) -> u32 {
        let [_, scalars, pairs, triples, quads] = self.varyings;
        quads + triples + pairs.div_ceil(2) + scalars.saturating_sub(triples + pairs % 2 * 2).div_ceil(4)
    }
}

/// GLSL ES always corrects for perspective. Multiplying by w before and by 1/w after cancels that.
fn is_linear(io: IoBinding) -> bool {
    io.interpolation == Some(Interpolation::Linear)
}

fn located(prefix: &str, location: u32, part: Part) -> String {
    format!("{prefix}_location{location}{}", part.suffix())
}

/// Tells whether the declaration is new. `label` is the author's name, if there is one.
fn declare(program: &mut Program, qualifiers: &str, name: &str, label: &str, ty: &Type) -> bool {
    let is_new = !program.helpers.contains(name);
    let comment = if label.is_empty() { String::new() } else { format!(" // {}", stem(label)) };
    program.helpers.define(name, format!("{qualifiers} {} {name};{comment}", ty.glsl()));
    is_new
}

fn attribute(program: &mut Program, name: String, source: AttributeSource, variable: &Variable) -> Expr {
    let value = Expr::symbol(&name, variable.ty.clone());
    let qualifier = if program.abilities().in_and_out { "in" } else { "attribute" };
    if declare(program, qualifier, &name, &variable.name, &variable.ty) {
        program.interface.attributes.push(Attribute { name, source });
    }
    value
}

fn counted_from(program: &mut Program, builtin: &str, first: &str, value: HiddenValue) -> Expr {
    let first = program.hidden_uniform(first, Type::INT, value);
    Expr::symbol(builtin, Type::INT).binary(Binary::Add, first).convert(Scalar::Uint)
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, check_for};
    use tercet_shader_types::Target;

    #[test]
    fn clip_space_is_brought_in_line() {
        check(
            run,
            "@vertex fn v(@location(3) p: vec4f) -> @builtin(position) vec4f { return p; }",
            "gl_Position.yz = vec2(-gl_Position.y, gl_Position.z * 2.0 - gl_Position.w);",
        );
    }

    #[test]
    fn several_outputs_and_depth_need_extensions() {
        check(
            run,
            "struct O { @location(1) c: vec4f, @builtin(frag_depth) d: f32 }
             @fragment fn f() -> O { return O(vec4(1.0), 0.5); }",
            "#extension GL_EXT_draw_buffers : require #extension GL_EXT_frag_depth : require",
        );
    }

    #[test]
    fn a_linear_varying_undoes_the_perspective() {
        check_for(
            Target::Glsl300,
            &[run],
            "@fragment fn f(@location(0) @interpolate(linear) c: vec4f) -> @location(0) vec4f { return c; }",
            "f(v_location0 * gl_FragCoord.w)",
        );
    }
}
