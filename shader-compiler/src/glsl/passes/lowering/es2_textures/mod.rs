//! Turns every texture operation into a call that GLSL ES 100 can make.
//!
//! ES 2 can sample a 2D texture or a cube, and little else. All the rest is worked out by `atlas.glsl` from an
//! [`Atlas`](tercet_shader_types::glsl::Atlas). Whether the hardware will do often depends on what is bound, so such a
//! read is written every way. The backend chooses by defining the unit's macros, which also give it the [`Read`].
//!
//! The pass sees WGSL's types and may build integer operations, but its helpers take and give only floats and booleans.

mod library;
mod reader;
#[cfg(test)]
mod tests;

use super::es2_integers;
use crate::glsl::diagnostic::GlslDiagnostic;
use crate::glsl::tree::{
    Dimension, Expr, Level, Op, Program, Rewriter, SampleType, Scalar, TextureAction, TextureOp, Type,
};
use reader::{Names, Reader};
use std::collections::BTreeSet;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{
    DERIVATIVES, Hidden, HiddenValue, Lookup, LookupKind, Read, TEXTURE_LOD, Texels, Unit, extension,
    link_time_constant,
};

pub(crate) fn run(program: &mut Program) {
    let mut readers = Vec::new();
    program.rewrite_exprs(&mut |cx, expr| match &expr.op {
        Op::Texture(op) if op.reads_texels() => read(cx, &mut readers, TextureOp::clone(op), expr),
        _ => expr,
    });
    // Measuring comes second, so that it can borrow the unit of a read.
    program.rewrite_exprs(&mut |cx, expr| match &expr.op {
        Op::Texture(op) => measure(cx, &op.clone(), expr),
        _ => expr,
    });
    if !readers.is_empty() {
        define_readers(program, &readers);
    }
}

fn read(cx: &mut Rewriter, readers: &mut Vec<Reader>, mut op: TextureOp, expr: Expr) -> Expr {
    let (ty, span, is_integer) = (expr.ty.clone(), expr.span, op.is_integer());
    if is_integer && op.dimension == Dimension::Cube {
        let diagnostic = GlslDiagnostic::new("unsupported", span, "GLSL ES 100 cannot gather from an integer cube map");
        cx.refuse(diagnostic.help("keep the faces in a 2D array"));
        return Expr::zero(&ty);
    }

    let mut operands = op.operands(expr.args);
    let at_base = operands.level.as_ref().is_some_and(|level| level.as_number() == Some(0.0));
    if let TextureAction::Sample(sampling) = &mut op.action
        && sampling.level == Level::Exact
        && at_base
    {
        sampling.level = Level::Zero;
        operands.level = None;
    }
    let kind = lookup_kind(&op, at_base, cx.stage);
    if kind == LookupKind::Load {
        operands.level = None;
    }

    let unit = unit(cx, &op, kind);
    let reader = Reader { op, kind, unit, stage: cx.stage };
    if reader.needs_size() {
        size(cx, unit);
    }
    let index = readers.iter().position(|known| *known == reader).unwrap_or_else(|| {
        readers.push(reader);
        readers.len() - 1
    });
    let name = reader_name(index, &readers[index]);

    let (across, down) = operands.gradients.unzip();
    let args = [operands.coordinate, operands.layer, operands.reference, operands.level, across, down];
    // An unsigned position that has gone below zero counts as negative.
    let signed = |arg: Expr| if arg.ty.scalar() == Some(Scalar::Uint) { arg.convert(Scalar::Int) } else { arg };
    let args: Vec<Expr> = args.into_iter().flatten().map(|arg| signed(arg).convert(Scalar::Float)).collect();
    if !is_integer {
        return Expr::named(&name, args, ty).at(span);
    }
    let args: Vec<Expr> = args.into_iter().map(|arg| cx.save(arg)).collect();
    let halves = |high| {
        let args = args.iter().cloned().chain([Expr::bool(high)]).collect();
        Expr::named(&name, args, Type::vec(4))
    };
    es2_integers::from_halves(halves(false), halves(true), ty).at(span)
}

fn reader_name(index: usize, reader: &Reader) -> String {
    format!("tc_read{index}_{}", reader.op.texture.name)
}

fn lookup_kind(op: &TextureOp, at_base: bool, stage: Stage) -> LookupKind {
    if op.is_integer() || matches!(op.dimension, Dimension::D2Array | Dimension::D3) {
        return LookupKind::Atlas;
    }
    let Some(sampling) = op.sampling() else {
        return if at_base { LookupKind::Load } else { LookupKind::Atlas };
    };
    match sampling.level {
        _ if sampling.compare || sampling.gather.is_some() => LookupKind::Atlas,
        Level::Auto | Level::Bias => LookupKind::Automatic,
        Level::Zero => LookupKind::Base,
        Level::Gradient if stage == Stage::Vertex => LookupKind::Atlas,
        Level::Exact | Level::Gradient => LookupKind::Explicit,
    }
}

fn measure(cx: &mut Rewriter, op: &TextureOp, expr: Expr) -> Expr {
    let known = cx.interface.units.iter().position(|unit| unit.texture == op.texture.binding);
    let unit = known.unwrap_or_else(|| unit(cx, op, LookupKind::Size));
    let mut size = size(cx, unit);
    let value = match op.action {
        TextureAction::Layers => size.component(2),
        TextureAction::Levels => size.component(3),
        _ => {
            if let Some(level) = op.operands(expr.args).level.filter(|level| level.as_number() != Some(0.0)) {
                let args = vec![size, level.convert(Scalar::Float)];
                size = cx.call_helper("tc_level_size", library::LEVEL_SIZE, args, Type::vec(3));
            }
            size.swizzle(&[0, 1, 2][..expr.ty.components().into()])
        }
    };
    value.convert(Scalar::Uint).at(expr.span)
}

/// The index of the unit that reads this texture and sampler in this way, declared if it is new.
fn unit(program: &mut Program, op: &TextureOp, kind: LookupKind) -> usize {
    let sampler = op.sampler.as_ref().map(|sampler| sampler.binding);
    let offset = op.sampling().is_some_and(|sampling| sampling.offset != [0; 3]);
    let filtered = texels(op) == Texels::Filtered;
    let interface = &mut program.interface;
    let same = |(unit, lookup): (&Unit, &Lookup)| {
        (unit.texture, unit.sampler, lookup.kind) == (op.texture.binding, sampler, kind)
    };
    if let Some(index) = interface.units.iter().zip(&interface.lookups).position(same) {
        interface.lookups[index].offset |= offset;
        interface.lookups[index].filtered &= filtered;
        return index;
    }

    let index = interface.units.len();
    let names = Names::new(program.uniform_prefix(), index, &op.texture.name);
    let switch = (!matches!(kind, LookupKind::Atlas | LookupKind::Size)).then(|| names.switch.clone());
    let declare_as = |ty: &str| format!("uniform highp {ty} {};", names.unit);
    let either = |test: &str, ty, otherwise| {
        format!("#ifdef {test}\n{}\n#else\n{}\n#endif", declare_as(ty), declare_as(otherwise))
    };
    let declaration = match (&switch, op.dimension) {
        (Some(switch), Dimension::Cube) => either(switch, "sampler2D", "samplerCube"),
        (_, Dimension::D3) if filtered => either(&names.native, "sampler3D", "sampler2D"),
        _ => declare_as("sampler2D"),
    };
    program.helpers.define(&names.unit, declaration);
    program.interface.units.push(Unit { name: names.unit, texture: op.texture.binding, sampler });
    program.interface.lookups.push(Lookup { kind, offset, switch, filtered });
    if kind != LookupKind::Size {
        let always = kind == LookupKind::Atlas;
        declare(program, &names.size, HiddenValue::TextureSize(index as u32), always);
        declare(program, &names.atlas, HiddenValue::Atlas(index as u32), always);
    }
    index
}

/// What one operation makes of its texels.
fn texels(op: &TextureOp) -> Texels {
    match op.sampling() {
        _ if op.is_integer() => Texels::Integers,
        _ if op.compares() => Texels::Compared,
        Some(sampling) if sampling.gather.is_none() && op.sample_type != SampleType::Depth => Texels::Filtered,
        _ => Texels::Plain,
    }
}

/// The uniform that holds the size of a unit's texture, for code that reads it whatever the backend defines.
fn size(program: &mut Program, unit: usize) -> Expr {
    let name = Names::size(program.uniform_prefix(), unit);
    declare(program, &name, HiddenValue::TextureSize(unit as u32), true);
    Expr::symbol(&name, Type::vec(4))
}

/// Declares a hidden uniform. One that is not `always` read does not count as a row in use.
fn declare(program: &mut Program, name: &str, value: HiddenValue, always: bool) {
    program.helpers.define(name, format!("uniform highp vec4 {name};"));
    let interface = &mut program.interface;
    if !interface.hidden.iter().any(|known| known.value == value) {
        interface.switched.retain(|known| known.value != value);
        let list = if always { &mut interface.hidden } else { &mut interface.switched };
        list.push(Hidden { name: name.to_owned(), value });
    }
}

/// Defines the readers and the library that they call, and enables the extensions that they can use.
fn define_readers(program: &mut Program, readers: &[Reader]) {
    let atlases_are_optional = readers.iter().all(|reader| reader.kind != LookupKind::Atlas);
    program.helpers.shared = Some(library::helpers(atlases_are_optional));
    for (index, reader) in readers.iter().enumerate() {
        let name = reader_name(index, reader);
        let text = reader.text(&name, program.uniform_prefix());
        program.helpers.define(&name, text);
        define_constants(program, reader);
    }

    let mut enable = |switch: &str, extension: &str| {
        program.directives.push(format!("#ifdef {switch}\n#extension {extension} : enable\n#endif"));
    };
    if readers.iter().any(|reader| reader.op.uses_derivatives()) {
        enable(DERIVATIVES, extension::DERIVATIVES);
    }
    if readers.iter().any(Reader::can_use_texture_lod) {
        enable(TEXTURE_LOD, extension::TEXTURE_LOD);
    }
    let volumes: BTreeSet<_> = readers.iter().filter(|it| it.has_native_volume()).map(|it| it.unit).collect();
    for unit in volumes {
        enable(&Read::native_macro(unit), extension::TEXTURE_3D);
    }
}

/// Defines the sampler and the layout of a reader's unit.
fn define_constants(program: &mut Program, reader: &Reader) {
    let names = Names::new(program.uniform_prefix(), reader.unit, &reader.op.texture.name);
    let usual = Read::usual(match texels(&reader.op) {
        // A gather shares the unit.
        Texels::Filtered if !program.interface.lookups[reader.unit].filtered => Texels::Plain,
        texels => texels,
    });
    program.helpers.define(&names.sampler, link_time_constant(&names.sampler, usual.sampler_macro(reader.unit)));
    program.helpers.define(&names.layout, link_time_constant(&names.layout, usual.layout_macro(reader.unit)));
}
