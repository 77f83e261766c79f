//! Follows accesses into a uniform down to byte offsets, so that GL never sees a struct.

use super::{Global, Importer, Origin, Result, Value, unsupported};
use crate::glsl::print::stem;
use crate::glsl::tree::{Expr, Op, Part, Scalar, Span, Step, UniformRead};
use naga::TypeInner;
use naga::proc::TypeResolution;
use std::rc::Rc;
use tercet_shader_types::glsl::UniformSource;

/// A function reads a larger argument straight from the uniform, so that it is not copied and costs only what is read.
const LARGEST_COPIED_BYTES: u32 = 128;

#[derive(Clone)]
pub(super) struct UniformPlace {
    global: Global,
    read: UniformRead,
    indices: Vec<Expr>,
    ty: TypeResolution,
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
        UniformPlace { global: handle, read, indices: Vec::new(), ty: TypeResolution::Handle(global.ty) }
    }

    pub(super) fn origin_if_large(&self, place: &UniformPlace) -> Option<Origin> {
        let is_large = self.inner(place).size(self.module.to_ctx()) > LARGEST_COPIED_BYTES;
        (is_large && place.indices.is_empty()).then_some((place.global, place.read.offset))
    }

    fn inner<'p>(&'p self, place: &'p UniformPlace) -> &'p TypeInner {
        place.ty.inner_with(&self.module.types)
    }

    pub(super) fn access_uniform(&mut self, place: UniformPlace, index: Expr, span: Span) -> Result<Value> {
        if matches!(self.inner(&place), TypeInner::Vector { .. }) && index.as_number().is_none() {
            return Ok(Value::Plain(self.read_uniform(&place, span)?.index(index)));
        }
        Ok(Value::Uniform(self.part(place, index, span)?))
    }

    fn part(&self, mut place: UniformPlace, index: Expr, span: Span) -> Result<UniformPlace> {
        let constant = index.as_number();
        let whole = place.ty.inner_with(&self.module.types);
        let (ty, stride, count) = match *whole {
            TypeInner::Struct { ref members, .. } => {
                let member = &members[constant.unwrap_or_default() as usize];
                place.read.offset += member.offset;
                place.read.path += &format!(".{}", stem(member.name.as_deref().unwrap_or_default()));
                return Ok(UniformPlace { ty: TypeResolution::Handle(member.ty), ..place });
            }
            TypeInner::Vector { size, scalar } => (TypeResolution::Value(TypeInner::Scalar(scalar)), 4, size.into()),
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = if rows == naga::VectorSize::Bi { 8 } else { 16 };
                (TypeResolution::Value(TypeInner::Vector { size: rows, scalar }), stride, columns.into())
            }
            TypeInner::Array { base, size: naga::ArraySize::Constant(length), stride } => {
                (TypeResolution::Handle(base), stride, length.get())
            }
            _ => return Err(unsupported(span, "such uniforms")),
        };
        if let Some(index) = constant {
            let index = if index < 0.0 { count - 1 } else { (index as u32).min(count - 1) };
            place.read.offset += index * stride;
            place.read.path += &match whole {
                TypeInner::Vector { .. } => format!(".{}", ['x', 'y', 'z', 'w'][index as usize]),
                _ => format!("[{index}]"),
            };
        } else {
            place.read.steps.push(Step { stride, count });
            place.read.path += "[]";
            place.indices.push(index);
        }
        Ok(UniformPlace { ty, ..place })
    }

    /// Reads numbers and matrices now, so that a `let` keeps its name. Arrays and structs wait to be taken apart.
    pub(super) fn load_uniform(&mut self, place: UniformPlace, span: Span) -> Result<Value> {
        match self.inner(&place) {
            TypeInner::Array { .. } | TypeInner::Struct { .. } => Ok(Value::Uniform(place)),
            _ => self.read_uniform(&place, span).map(Value::Plain),
        }
    }

    pub(super) fn read_uniform(&mut self, place: &UniformPlace, span: Span) -> Result<Expr> {
        let ty = self.resolved_type(&place.ty, span)?;
        if let Some(stored) = ty.scalar() {
            let op = Op::Uniform(Rc::new(UniformRead { stored, ..place.read.clone() }));
            return Ok(Expr::new(op, place.indices.clone(), ty).at(span));
        }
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
