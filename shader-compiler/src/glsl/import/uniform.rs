//! Follows accesses into a uniform down to byte offsets, so that GL never sees a struct.

use super::types::scalar;
use super::{Global, Importer, Origin, Result, Value, unsupported};
use crate::glsl::print::stem;
use crate::glsl::tree::{Expr, Op, Part, Scalar, Span, Step, Type, UniformRead};
use naga::TypeInner;
use std::rc::Rc;
use tercet_shader_types::glsl::UniformSource;

/// A function reads a larger argument straight from the uniform, so that it is not copied and costs only what is read.
const LARGEST_COPIED_BYTES: u32 = 128;

#[derive(Clone)]
pub(super) struct UniformPlace {
    global: Global,
    read: UniformRead,
    indices: Vec<Expr>,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    Declared(naga::Handle<naga::Type>),
    /// A column of a matrix, or a lane of a vector.
    Lanes(naga::Scalar, u8),
}

impl Importer<'_> {
    pub(super) fn uniform(&self, handle: Global) -> UniformPlace {
        let global = &self.module.global_variables[handle];
        let name = stem(global.name.as_deref().unwrap_or_default());
        let source = match global.space {
            naga::AddressSpace::Immediate => UniformSource::Immediates,
            _ => UniformSource::Binding((self.request.binding_index)(handle)),
        };
        let read = UniformRead {
            source,
            block: name.as_str().into(),
            block_size: self.module.types[global.ty].inner.size(self.module.to_ctx()),
            path: name,
            offset: 0,
            steps: Vec::new(),
            stored: Scalar::Float,
            part: Part::Value,
        };
        UniformPlace { global: handle, read, indices: Vec::new(), shape: self.shape(global.ty) }
    }

    pub(super) fn origin_if_large(&self, place: &UniformPlace) -> Option<Origin> {
        let Shape::Declared(ty) = place.shape else { return None };
        let is_large = self.module.types[ty].inner.size(self.module.to_ctx()) > LARGEST_COPIED_BYTES;
        (is_large && place.indices.is_empty()).then_some((place.global, place.read.offset))
    }

    fn shape(&self, ty: naga::Handle<naga::Type>) -> Shape {
        match self.module.types[ty].inner {
            TypeInner::Scalar(scalar) => Shape::Lanes(scalar, 1),
            TypeInner::Vector { size, scalar } => Shape::Lanes(scalar, size.into()),
            _ => Shape::Declared(ty),
        }
    }

    pub(super) fn access_uniform(&mut self, place: UniformPlace, index: Expr, span: Span) -> Result<Value> {
        if matches!(place.shape, Shape::Lanes(..)) && index.as_number().is_none() {
            return Ok(Value::Plain(self.read_uniform(&place, span)?.index(index)));
        }
        Ok(Value::Uniform(self.part(place, index, span)?))
    }

    fn part(&self, mut place: UniformPlace, index: Expr, span: Span) -> Result<UniformPlace> {
        let constant = index.as_number();
        let (shape, stride, count) = match place.shape {
            Shape::Lanes(scalar, lanes) => (Shape::Lanes(scalar, 1), 4, lanes.into()),
            Shape::Declared(ty) => match self.module.types[ty].inner {
                TypeInner::Struct { ref members, .. } => {
                    let member = &members[constant.unwrap_or_default() as usize];
                    place.read.offset += member.offset;
                    place.read.path += &format!(".{}", stem(member.name.as_deref().unwrap_or_default()));
                    return Ok(UniformPlace { shape: self.shape(member.ty), ..place });
                }
                TypeInner::Matrix { columns, rows, scalar } => {
                    (Shape::Lanes(scalar, rows.into()), if rows as u8 == 2 { 8 } else { 16 }, columns.into())
                }
                TypeInner::Array { base, size: naga::ArraySize::Constant(length), stride } => {
                    (self.shape(base), stride, length.get())
                }
                _ => return Err(unsupported(span, "such uniforms")),
            },
        };
        let is_lane = matches!(place.shape, Shape::Lanes(..));
        if let Some(index) = constant {
            let index = if index < 0.0 { count - 1 } else { (index as u32).min(count - 1) };
            place.read.offset += index * stride;
            place.read.path +=
                &if is_lane { format!(".{}", &"xyzw"[index as usize..][..1]) } else { format!("[{index}]") };
        } else {
            place.read.steps.push(Step { stride, count });
            place.read.path += "[]";
            place.indices.push(index);
        }
        Ok(UniformPlace { shape, ..place })
    }

    /// Reads numbers and matrices now, so that a `let` keeps its name. Arrays and structs wait to be taken apart.
    pub(super) fn load_uniform(&mut self, place: UniformPlace, span: Span) -> Result<Value> {
        match place.shape {
            Shape::Declared(ty) if !matches!(self.module.types[ty].inner, TypeInner::Matrix { .. }) => {
                Ok(Value::Uniform(place))
            }
            _ => self.read_uniform(&place, span).map(Value::Plain),
        }
    }

    pub(super) fn read_uniform(&mut self, place: &UniformPlace, span: Span) -> Result<Expr> {
        let ty = match place.shape {
            Shape::Lanes(kind, lanes) => {
                let stored = scalar(kind, span)?;
                let op = Op::Uniform(Rc::new(UniformRead { stored, ..place.read.clone() }));
                return Ok(Expr::new(op, place.indices.clone(), Type::Lanes(stored, lanes)).at(span));
            }
            Shape::Declared(ty) => self.ty(ty, span)?,
        };
        let count = ty.elements().map_or(self.program.members(&ty).len() as u32, |(_, count)| count);
        let parts = (0..count as i32).map(|index| {
            let part = self.part(place.clone(), Expr::int(index), span)?;
            self.read_uniform(&part, span)
        });
        Ok(Expr::construct(ty, parts.collect::<Result<_>>()?).at(span))
    }
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check;

    #[test]
    fn a_large_uniform_is_not_copied_into_a_function() {
        let source = "struct U { rows: array<vec4f, 64>, gain: f32 } @group(0) @binding(0) var<uniform> u: U;
             fn g(all: U, x: f32) -> f32 { return all.gain * x; } fn f(x: f32) -> f32 { return g(u, x); }";
        check(|_| {}, source, "float g(float x) { return u.gain() * x; }");
    }
}
