//! naga's image expressions as texture operations on named bindings.

use super::{Global, Importer, Result, Scope, Value, unsupported};
use crate::glsl::print::stem;
use crate::glsl::tree::{
    Binary, Dimension, Expr, Level, Math, Op, Resource, SampleType, Sampling, Scalar, Span, TextureAction, TextureOp,
    Type,
};
use naga::ImageQuery::{NumLayers, NumLevels, Size};
use naga::{Expression, Handle, ImageClass, ImageDimension, SampleLevel, ScalarKind};
use std::rc::Rc;

impl<'a> Importer<'a> {
    pub(super) fn texture(&mut self, scope: &Scope<'a>, source: &Expression, ty: Type, span: Span) -> Result<Expr> {
        let (image, sampler, action, operands) = match *source {
            Expression::ImageSample {
                image,
                sampler,
                gather,
                coordinate,
                array_index,
                offset,
                level,
                depth_ref,
                clamp_to_edge,
            } => {
                let (level, first, second) = match level {
                    SampleLevel::Auto => (Level::Auto, None, None),
                    SampleLevel::Zero => (Level::Zero, None, None),
                    SampleLevel::Exact(level) => (Level::Exact, Some(level), None),
                    SampleLevel::Bias(bias) => (Level::Bias, Some(bias), None),
                    SampleLevel::Gradient { x, y } => (Level::Gradient, Some(x), Some(y)),
                };
                let offset = offset.map(|offset| self.constant_expr(&scope.source.expressions, offset)).transpose()?;
                let sampling = Sampling {
                    level,
                    compare: depth_ref.is_some(),
                    gather: gather.map(|channel| channel as u8),
                    offset: offset.as_ref().map(texels).unwrap_or_default(),
                    clamp_to_edge,
                };
                let operands = vec![Some(coordinate), array_index, depth_ref, first, second];
                (image, Some(sampler), TextureAction::Sample(sampling), operands)
            }
            Expression::ImageLoad { image, coordinate, array_index, level, .. } => {
                (image, None, TextureAction::Load, vec![Some(coordinate), array_index, level])
            }
            Expression::ImageQuery { image, query: Size { level } } => (image, None, TextureAction::Size, vec![level]),
            Expression::ImageQuery { image, query: NumLevels } => (image, None, TextureAction::Levels, Vec::new()),
            Expression::ImageQuery { image, query: NumLayers } => (image, None, TextureAction::Layers, Vec::new()),
            _ => return Err(unsupported(span, "such texture operation")),
        };
        let lacks_level = matches!(action, TextureAction::Load | TextureAction::Size) && operands.last() == Some(&None);
        let args = operands.into_iter().flatten().map(|operand| self.expr(scope, operand));
        let mut args = args.collect::<Result<Vec<_>>>()?;
        args.extend(lacks_level.then(|| Expr::int(0)));

        let (global, texture) = self.resource(scope, image, span)?;
        let sampler = sampler.map(|sampler| self.resource(scope, sampler, span)).transpose()?.map(|found| found.1);
        let (dimension, sample_type) = self.texture_kind(global, span)?;
        let op = TextureOp { texture, sampler, dimension, sample_type, action };
        if action == TextureAction::Size && args[0].as_number() != Some(0.0) {
            args[0] = nearest_level(&op, args[0].take());
        }
        Ok(Expr::new(Op::Texture(Rc::new(op)), args, ty))
    }

    fn resource(&mut self, scope: &Scope<'a>, handle: Handle<Expression>, span: Span) -> Result<(Global, Resource)> {
        let Value::Resource(global) = self.value(scope, handle)? else {
            return Err(unsupported(span, "variables that hold a texture or a sampler"));
        };
        let name = stem(self.module.global_variables[global].name.as_deref().unwrap_or_default());
        Ok((global, Resource { binding: (self.request.binding_index)(global), name }))
    }

    /// For a texture that `check_resources` has let through.
    fn texture_kind(&self, global: Global, span: Span) -> Result<(Dimension, SampleType)> {
        let ty = self.module.global_variables[global].ty;
        let naga::TypeInner::Image { dim, arrayed, class } = self.module.types[ty].inner else {
            return Err(unsupported(span, "binding arrays"));
        };
        let dimension = match (dim, arrayed) {
            (ImageDimension::D1, _) => Dimension::D1,
            (ImageDimension::D2, false) => Dimension::D2,
            (ImageDimension::D2, true) => Dimension::D2Array,
            (ImageDimension::D3, _) => Dimension::D3,
            (ImageDimension::Cube, _) => Dimension::Cube,
        };
        let sample_type = match class {
            ImageClass::Sampled { kind: ScalarKind::Sint, .. } => SampleType::Sint,
            ImageClass::Sampled { kind: ScalarKind::Uint, .. } => SampleType::Uint,
            ImageClass::Depth { .. } => SampleType::Depth,
            _ => SampleType::Float,
        };
        Ok((dimension, sample_type))
    }
}

/// A level that the texture lacks has the size of the nearest that it has.
fn nearest_level(texture: &TextureOp, level: Expr) -> Expr {
    let count = TextureOp { action: TextureAction::Levels, ..texture.clone() };
    let count = Expr::new(Op::Texture(Rc::new(count)), Vec::new(), Type::UINT);
    let last = count.convert(Scalar::Int).binary(Binary::Subtract, Expr::int(1));
    Expr::math(Math::Clamp, vec![level.convert(Scalar::Int), Expr::int(0), last])
}

fn texels(offset: &Expr) -> [i32; 3] {
    fn components(constant: &Expr) -> Vec<f64> {
        match constant.as_number() {
            Some(value) => vec![value; constant.ty.components().into()],
            None => constant.args.iter().flat_map(components).collect(),
        }
    }
    let components = components(offset);
    std::array::from_fn(|axis| components.get(axis).map_or(0, |&value| value as i32))
}
