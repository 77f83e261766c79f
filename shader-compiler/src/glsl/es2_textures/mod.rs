//! Turns every texture operation into a call that GLSL ES 100 can make.
//!
//! ES 2 can sample a 2D texture or a cube, and little else. All the rest is worked out by `sheets.glsl` from single
//! texels of a [`Atlas`](tercet_shader_types::glsl::Atlas). Whether the hardware will do often depends on what is
//! bound, so such a read is written both ways, and the backend chooses by defining the unit's macro.

mod reader;

use super::tree::{Expr, Helpers, Level, Op, Program, Rewriter, Scalar, TextureAction, TextureOp, Type};
use super::{Remark, integers};
use reader::{Names, Reader};
use std::sync::OnceLock;
use tercet_shader_types::glsl::{
    ATLASES, DERIVATIVES, Hidden, HiddenValue, LEVEL_PROBE, Lookup, LookupKind, TEXTURE_LOD, Unit,
};
use tercet_shader_types::{Dimension, SampleType, Stage};

const LIBRARY: &str = include_str!("sheets.glsl");
/// Apart from the library, because `textureDimensions` needs it whether or not any unit reads a sheet.
const LEVEL_SIZE: &str = "vec3 tc_level_size(vec4 size, float level) {
    return max(floor((size.xyz + 0.5) * exp2(-level)), 1.0);
}";

pub(super) fn lower(program: &mut Program) {
    let mut readers = Vec::new();
    program.rewrite_exprs(&mut |cx, expr| match &expr.op {
        Op::Texture(op) if matches!(op.action, TextureAction::Sample(_) | TextureAction::Load) => {
            read(cx, &mut readers, &op.clone(), expr)
        }
        _ => expr,
    });
    // Measuring comes second, so that it can borrow the unit of a read.
    program.rewrite_exprs(&mut |cx, expr| match &expr.op {
        Op::Texture(op) => measure(cx, &op.clone(), expr),
        _ => expr,
    });
    if !readers.is_empty() {
        define_library(program, &readers);
    }
}

fn read(cx: &mut Rewriter, readers: &mut Vec<Reader>, op: &TextureOp, expr: Expr) -> Expr {
    let (ty, span) = (expr.ty.clone(), expr.span);
    let integer = matches!(op.sample_type, SampleType::Sint | SampleType::Uint);
    if integer && op.dimension == Dimension::Cube {
        let remark = Remark::new("unsupported", span, "GLSL ES 100 cannot gather from an integer cube map");
        cx.refuse(remark.help("keep the faces in a 2D array"));
        return Expr::zero(&ty);
    }

    let mut op = op.clone();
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
        declare(cx, HiddenValue::TextureSize(unit as u32), true);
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
    if !integer {
        return Expr::named(&name, args, ty).at(span);
    }
    let args: Vec<Expr> = args.into_iter().map(|arg| cx.save(arg)).collect();
    let halves = |high| {
        let args = args.iter().cloned().chain([Expr::bool(high)]).collect();
        Expr::named(&name, args, Type::vec(4))
    };
    integers::from_halves(halves(false), halves(true), ty).at(span)
}

fn reader_name(index: usize, reader: &Reader) -> String {
    format!("tc_read{index}_{}", reader.op.texture.name)
}

fn lookup_kind(op: &TextureOp, at_base: bool, stage: Stage) -> LookupKind {
    let layered = matches!(op.dimension, Dimension::D2Array | Dimension::D3);
    if layered || matches!(op.sample_type, SampleType::Sint | SampleType::Uint) {
        return LookupKind::Atlas;
    }
    match op.action {
        TextureAction::Sample(sampling) if sampling.compare || sampling.gather.is_some() => LookupKind::Atlas,
        TextureAction::Sample(sampling) => match sampling.level {
            Level::Auto | Level::Bias => LookupKind::Automatic,
            Level::Zero => LookupKind::Base,
            Level::Gradient if stage == Stage::Vertex => LookupKind::Atlas,
            Level::Exact | Level::Gradient => LookupKind::Explicit,
        },
        _ if at_base => LookupKind::Load,
        _ => LookupKind::Atlas,
    }
}

fn measure(cx: &mut Rewriter, op: &TextureOp, expr: Expr) -> Expr {
    let known = cx.interface.units.iter().position(|unit| unit.texture == op.texture.binding);
    let unit = known.unwrap_or_else(|| unit(cx, op, LookupKind::Size));
    let size = Expr::symbol(&declare(cx, HiddenValue::TextureSize(unit as u32), true), Type::vec(4));
    let value = match op.action {
        TextureAction::Layers => size.lane(2),
        TextureAction::Levels => size.lane(3),
        _ => {
            let size = match op.operands(expr.args).level.filter(|level| level.as_number() != Some(0.0)) {
                Some(level) => {
                    cx.call_helper("tc_level_size", LEVEL_SIZE, vec![size, level.convert(Scalar::Float)], Type::vec(3))
                }
                None => size,
            };
            size.swizzle(&[0, 1, 2][..expr.ty.lanes().into()])
        }
    };
    value.convert(expr.ty.scalar().unwrap_or(Scalar::Uint)).at(expr.span)
}

/// The index of the unit that reads this texture and sampler in this way, declared if it is new.
fn unit(program: &mut Program, op: &TextureOp, kind: LookupKind) -> usize {
    let sampler = op.sampler.as_ref().map(|sampler| sampler.binding);
    let offset = matches!(op.action, TextureAction::Sample(sampling) if sampling.offset != [0; 3]);
    let interface = &mut program.interface;
    let same = |(unit, lookup): (&Unit, &Lookup)| {
        (unit.texture, unit.sampler, lookup.kind) == (op.texture.binding, sampler, kind)
    };
    if let Some(index) = interface.units.iter().zip(&interface.lookups).position(same) {
        interface.lookups[index].offset |= offset;
        return index;
    }

    let index = interface.units.len();
    let names = Names::new(program.uniform_prefix(), index, &op.texture.name);
    let switch = (!matches!(kind, LookupKind::Atlas | LookupKind::Size)).then(|| names.switch.clone());
    let mut declaration = format!("uniform highp sampler2D {};", names.unit);
    if let (Some(switch), Dimension::Cube) = (&switch, op.dimension) {
        declaration =
            format!("#ifdef {switch}\n{declaration}\n#else\nuniform highp samplerCube {};\n#endif", names.unit);
    }
    program.helpers.define(&names.unit, declaration);
    program.interface.units.push(Unit { name: names.unit, texture: op.texture.binding, sampler });
    program.interface.lookups.push(Lookup { kind, offset, switch });
    if kind != LookupKind::Size {
        let index = index as u32;
        let values = [HiddenValue::TextureSize(index), HiddenValue::Atlas(index), HiddenValue::Sampler(index)];
        for value in values.into_iter().take(if sampler.is_some() { 3 } else { 2 }) {
            declare(program, value, kind == LookupKind::Atlas);
        }
    }
    index
}

/// Declares a hidden uniform and gives its name. One that is not `always` read does not count as a row in use.
fn declare(program: &mut Program, value: HiddenValue, always: bool) -> String {
    let name = Names::hidden(program.uniform_prefix(), value);
    program.helpers.define(&name, format!("uniform highp vec4 {name};"));
    let interface = &mut program.interface;
    if !interface.hidden.iter().any(|known| known.value == value) {
        interface.switched.retain(|known| known.value != value);
        let list = if always { &mut interface.hidden } else { &mut interface.switched };
        list.push(Hidden { name: name.clone(), value });
    }
    name
}

/// Defines the readers, and the library that they call. A driver need not see that unless some unit reads a sheet.
fn define_library(program: &mut Program, readers: &[Reader]) {
    static LIBRARIES: [OnceLock<Helpers>; 2] = [const { OnceLock::new() }; 2];
    let optional = readers.iter().all(|reader| reader.kind != LookupKind::Atlas);
    program.helpers.shared = Some(LIBRARIES[usize::from(optional)].get_or_init(|| library(optional)));
    for (index, reader) in readers.iter().enumerate() {
        let name = reader_name(index, reader);
        let text = reader.text(&name, program.uniform_prefix());
        program.helpers.define(&name, text);
    }

    let mut enable = |switch: &str, extension: &str| {
        program.directives.push(format!("#ifdef {switch}\n#extension {extension} : enable\n#endif"));
    };
    if readers.iter().any(|reader| reader.op.uses_derivatives()) {
        enable(DERIVATIVES, "GL_OES_standard_derivatives");
    }
    if readers.iter().any(|reader| reader.kind == LookupKind::Explicit && reader.stage == Stage::Fragment) {
        enable(TEXTURE_LOD, "GL_EXT_shader_texture_lod");
    }
}

fn library(optional: bool) -> Helpers {
    let guarded =
        |text: &str| if optional { format!("#ifdef {ATLASES}\n{}\n#endif", text.trim()) } else { text.to_owned() };
    let mut helpers = Helpers::default();
    for paragraph in LIBRARY.replace('\r', "").split("\n\n").map(guarded) {
        for shape in ["flat", "volume", "cube"] {
            helpers.define_all(&paragraph.replace("SHAPE", shape));
        }
    }
    helpers.define("tc_level_size", LEVEL_SIZE);
    helpers.define(
        LEVEL_PROBE,
        guarded(&format!("#ifndef {DERIVATIVES}\nuniform highp sampler2D {LEVEL_PROBE};\n#endif")),
    );
    helpers
}
