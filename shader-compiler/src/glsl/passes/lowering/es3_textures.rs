//! Turns texture operations into GLSL 300's and 330's functions, and fills in those that the two lack.

use crate::glsl::tree::{
    Binary, Dimension, Expr, Level, Math, Op, Program, Rewriter, SampleType, Sampling, Scalar, TextureAction,
    TextureOp, TextureOperands, Type,
};
use naga::DerivativeAxis;
use std::rc::Rc;
use tercet_shader_types::glsl::{HiddenValue, Unit};

/// The four texels that `textureGather` reads, in its order.
const CORNERS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];

const CUBE_CORNER: &str = "\
// The direction of one of the four texels around `d`. Past an edge it falls on the next face.
vec3 tc_cube_corner(vec3 d, float size, vec2 corner) {
    vec3 a = abs(d);
    vec3 s = sign(d);
    mat3 face = a.z >= a.x && a.z >= a.y ? mat3(s.z, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, s.z)
        : a.y >= a.x ? mat3(1.0, 0.0, 0.0, 0.0, 0.0, s.y, 0.0, s.y, 0.0)
        : mat3(0.0, 0.0, -s.x, 0.0, -1.0, 0.0, s.x, 0.0, 0.0);
    vec3 p = d * face;
    vec2 texel = floor((p.xy / p.z * 0.5 + 0.5) * size - 0.5) + 0.5 + corner;
    vec3 q = face * vec3(texel / size * 2.0 - 1.0, 1.0);
    a = abs(q);
    float reach = max(a.x, max(a.y, a.z));
    vec3 centre = (floor((q / reach * 0.5 + 0.5) * size) + 0.5) / size * 2.0 - 1.0;
    return mix(centre, sign(q), step(reach, a));
}";

pub(crate) fn run(program: &mut Program) {
    if !program.contains(|expr| matches!(expr.op, Op::Texture(_))) {
        return;
    }
    // Reads claim their units first, so that measuring a texture needs none of its own.
    let mut reads = Vec::new();
    program.walk_exprs(&mut |expr| match &expr.op {
        Op::Texture(op) if op.reads_texels() => reads.push(Rc::clone(op)),
        _ => {}
    });
    for op in reads {
        declare(program, &op);
    }
    program.rewrite_exprs(&mut |cx, expr| {
        let Op::Texture(op) = &expr.op else { return expr };
        let known = cx.interface.units.iter().position(|unit| unit.texture == op.texture.binding);
        let unit = match known {
            Some(unit) if !op.reads_texels() => unit,
            _ => declare(cx, op),
        };
        Access { cx, op, unit }.lower(op.operands(expr.args), expr.ty).at(expr.span)
    });
}

/// The index of the unit for this texture and sampler, declared if it is new.
fn declare(program: &mut Program, op: &TextureOp) -> usize {
    let (texture, sampler) = (op.texture.binding, op.sampler.as_ref().map(|sampler| sampler.binding));
    let units = &program.interface.units;
    let unit = units.iter().position(|unit| (unit.texture, unit.sampler) == (texture, sampler)).unwrap_or(units.len());
    let name = format!("{}_unit{unit}_{}", program.uniform_prefix(), op.texture.name);
    let prefix = match op.sample_type {
        SampleType::Sint => "i",
        SampleType::Uint => "u",
        SampleType::Float | SampleType::Depth => "",
    };
    let shape = match op.dimension {
        Dimension::D1 | Dimension::D2 => "2D",
        Dimension::D2Array => "2DArray",
        Dimension::D3 => "3D",
        Dimension::Cube => "Cube",
    };
    let shadow = if op.compares() { "Shadow" } else { "" };
    program.helpers.define(&name, format!("uniform highp {prefix}sampler{shape}{shadow} {name};"));
    if unit == program.interface.units.len() {
        program.interface.units.push(Unit { name, texture, sampler });
    }
    unit
}

struct Access<'a, 'b> {
    cx: &'a mut Rewriter<'b>,
    op: &'a TextureOp,
    unit: usize,
}

impl Access<'_, '_> {
    fn lower(&mut self, mut operands: TextureOperands, ty: Type) -> Expr {
        match self.op.action {
            TextureAction::Sample(sampling) => match sampling.gather {
                Some(channel) => self.gather(sampling, channel, operands, ty),
                None => self.sample(sampling, operands),
            },
            TextureAction::Load => self.load(operands),
            TextureAction::Size => {
                let level = operands.level.take().map_or(Expr::int(0), |level| level.convert(Scalar::Int));
                self.level_size(level).swizzle(&[0, 1, 2][..ty.components().into()]).convert(Scalar::Uint)
            }
            TextureAction::Layers => self.size(Expr::int(0)).component(2).convert(Scalar::Uint),
            TextureAction::Levels => self.levels(),
        }
    }

    fn call(&self, name: &str, args: impl IntoIterator<Item = Expr>, ty: Type) -> Expr {
        let sampler = Expr::symbol(&self.cx.interface.units[self.unit].name, Type::Opaque);
        Expr::named(name, std::iter::once(sampler).chain(args).collect(), ty)
    }

    /// Calls a function that gives a texel.
    fn texel(&self, name: &str, args: Vec<Expr>) -> Expr {
        match self.op.sample_type {
            _ if self.op.compares() => self.call(name, args, Type::FLOAT),
            SampleType::Depth => self.call(name, args, Type::vec(4)).component(0),
            SampleType::Sint => self.call(name, args, Type::Vector(Scalar::Int, 4)),
            SampleType::Uint => self.call(name, args, Type::Vector(Scalar::Uint, 4)),
            SampleType::Float => self.call(name, args, Type::vec(4)),
        }
    }

    fn size(&self, level: Expr) -> Expr {
        let components = if matches!(self.op.dimension, Dimension::D2Array | Dimension::D3) { 3 } else { 2 };
        self.call("textureSize", [level], Type::Vector(Scalar::Int, components))
    }

    /// Worked out from level 0's, since llvmpipe gives all the pixels of a quad the size of one pixel's level.
    fn level_size(&mut self, level: Expr) -> Expr {
        let size = self.size(Expr::int(0));
        if level.as_number() == Some(0.0) {
            return size;
        }
        let level = self.cx.save(level);
        let depth = if self.op.dimension == Dimension::D3 { level.clone() } else { Expr::int(0) };
        let counts = [level.clone(), level, depth].into_iter().take(size.ty.components().into());
        let halved = size.binary(Binary::ShiftRight, join(counts.collect()).convert(Scalar::Uint));
        Expr::math(Math::Max, vec![halved, Expr::int(1)])
    }

    fn plane_size(&mut self) -> Expr {
        let size = self.size(Expr::int(0)).swizzle(&[0, 1]).convert(Scalar::Float);
        self.cx.temporary("size", size)
    }

    /// Neither dialect can ask for the number of levels, so the backend supplies it.
    fn levels(&mut self) -> Expr {
        let name = format!("{}_size{}", self.cx.uniform_prefix(), self.unit);
        let size = self.cx.hidden_uniform(&name, Type::vec(4), HiddenValue::TextureSize(self.unit as u32));
        size.component(3).convert(Scalar::Uint)
    }

    fn level(&mut self, level: Option<Expr>) -> Expr {
        let Some(level) = level.filter(|level| level.as_number() != Some(0.0)) else { return Expr::int(0) };
        let levels = self.levels();
        self.cx.temporary("level", clamp_below(level, levels))
    }

    fn load(&mut self, operands: TextureOperands) -> Expr {
        let is_constant = operands.level.as_ref().is_none_or(Expr::is_constant);
        let level = self.level(operands.level);
        let row = (self.op.dimension == Dimension::D1).then(|| Expr::int(0));
        let parts = operands.coordinate.into_iter().chain(row).chain(operands.layer);
        let position = join(parts.map(|part| part.convert(Scalar::Int)).collect());
        let size = if is_constant { self.size(level.clone()) } else { self.level_size(level.clone()) };
        self.texel("texelFetch", vec![clamp_below(position, size), level])
    }

    fn sample(&mut self, sampling: Sampling, operands: TextureOperands) -> Expr {
        let TextureOperands { coordinate, layer, reference, mut level, mut gradients } = operands;
        let mut coordinate = coordinate.unwrap_or(Expr::float(0.0));
        if sampling.clamp_to_edge {
            let margin = Expr::float(0.5).binary(Binary::Divide, self.plane_size());
            let margin = self.cx.temporary("margin", margin);
            let far = Expr::float(1.0).binary(Binary::Subtract, margin.clone());
            coordinate = Expr::math(Math::Clamp, vec![coordinate, margin, far]);
        }
        if self.op.dimension == Dimension::D1 {
            coordinate = join(vec![coordinate, Expr::float(0.5)]);
        }
        let axes = coordinate.ty.components();
        let offset = sampling.offset[..axes.into()].iter().map(|&texels| Expr::int(texels));
        let offset = (sampling.offset != [0; 3]).then(|| join(offset.collect()));
        // A comparison with four coordinates has only the plain form and those with gradients.
        let restricted = sampling.compare && self.op.dimension != Dimension::D2;
        let mut name = String::from("texture");
        match sampling.level {
            Level::Zero if restricted => gradients = Some((Expr::zero(&coordinate.ty), Expr::zero(&coordinate.ty))),
            Level::Auto if restricted && offset.is_some() => {
                coordinate = self.cx.save(coordinate);
                let along = |axis| Expr::new(Op::Derivative(axis), vec![coordinate.clone()], coordinate.ty.clone());
                gradients = Some((along(DerivativeAxis::X), along(DerivativeAxis::Y)));
            }
            Level::Zero | Level::Exact => {
                name += "Lod";
                level = Some(level.map_or(Expr::float(0.0), |level| level.convert(Scalar::Float)));
            }
            Level::Auto | Level::Bias | Level::Gradient => {}
        }
        name += if gradients.is_some() { "Grad" } else { "" };
        name += if offset.is_some() { "Offset" } else { "" };
        let mut position = vec![coordinate];
        position.extend(layer.map(|layer| layer.convert(Scalar::Float)));
        position.extend(reference);
        let bias = level.take_if(|_| sampling.level == Level::Bias);
        let mut args = vec![join(position)];
        args.extend(level);
        args.extend(gradients.into_iter().flat_map(<[Expr; 2]>::from));
        args.extend(offset);
        args.extend(bias);
        self.texel(&name, args)
    }

    /// Samples the centre of each texel, so that the sampler still decides what lies beyond an edge.
    fn gather(&mut self, sampling: Sampling, channel: u8, operands: TextureOperands, ty: Type) -> Expr {
        let size = self.plane_size();
        let is_cube = self.op.dimension == Dimension::Cube;
        let mut base = operands.coordinate.unwrap_or(Expr::float(0.0));
        if !is_cube {
            let texels = base.binary(Binary::Multiply, size.clone()).binary(Binary::Subtract, Expr::float(0.5));
            base = Expr::math(Math::Floor, vec![texels]);
        }
        let base = self.cx.save(base);
        let [layer, reference] = [operands.layer, operands.reference].map(|part| part.map(|part| self.cx.save(part)));
        let texels = CORNERS.map(|corner| {
            let coordinate = if is_cube {
                let args = vec![base.clone(), size.clone().component(0), join(corner.map(Expr::float).into())];
                self.cx.call_helper("tc_cube_corner", CUBE_CORNER, args, Type::vec(3))
            } else {
                let shift = [0, 1].map(|axis| Expr::float(corner[axis] + 0.5 + sampling.offset[axis] as f32));
                base.clone().binary(Binary::Add, join(shift.into())).binary(Binary::Divide, size.clone())
            };
            let (layer, reference) = (layer.clone(), reference.clone());
            let operands = TextureOperands { coordinate: Some(coordinate), layer, reference, ..Default::default() };
            self.sample(Sampling { level: Level::Zero, offset: [0; 3], ..sampling }, operands).component(channel)
        });
        Expr::construct(ty, texels.into())
    }
}

/// One vector from scalars and vectors.
fn join(parts: Vec<Expr>) -> Expr {
    Expr::construct(parts[0].ty.with_components(parts.iter().map(|part| part.ty.components()).sum()), parts)
}

/// A position out of range reads the nearest texel, level or layer, as on the other backends.
fn clamp_below(position: Expr, count: Expr) -> Expr {
    let last = count.convert(Scalar::Int).binary(Binary::Subtract, Expr::int(1));
    Expr::math(Math::Clamp, vec![position.convert(Scalar::Int), Expr::zero(&last.ty), last])
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn a_depth_texture_is_loaded_within_its_size() {
        check_for(
            Target::Glsl300,
            &[run],
            "@group(0) @binding(0) var d: texture_depth_2d;
             fn f(x: f32) -> f32 { return textureLoad(d, vec2i(i32(x)), 0); }",
            "texelFetch(fs_unit0_d, clamp(ivec2(int(x)), ivec2(0), textureSize(fs_unit0_d, 0) - 1), 0).x",
        );
    }
}
