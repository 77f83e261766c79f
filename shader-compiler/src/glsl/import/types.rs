//! naga's types as the tree's.

use super::{Importer, Result, too_large, unsupported};
use crate::glsl::tree::{Member, Scalar, Span, Type};
use naga::proc::TypeResolution;
use naga::{Handle, ScalarKind, TypeInner};

/// Far beyond what drivers give a variable, and small enough that writing each element out stays cheap.
const LARGEST_VALUE_BYTES: u32 = 256 * 1024;

impl Importer<'_> {
    pub(super) fn ty(&mut self, handle: Handle<naga::Type>, span: Span) -> Result<Type> {
        if let Some(known) = self.types.get(&handle) {
            return Ok(known.clone());
        }
        let source = &self.module.types[handle];
        let ty = self.inner_type(&source.inner, source.name.as_deref(), span)?;
        self.types.insert(handle, ty.clone());
        Ok(ty)
    }

    /// A pointer has the type of what it points to.
    pub(super) fn resolved_type(&mut self, resolution: &TypeResolution, span: Span) -> Result<Type> {
        match resolution {
            &TypeResolution::Handle(handle) => self.ty(handle, span),
            TypeResolution::Value(inner) => self.inner_type(inner, None, span),
        }
    }

    fn inner_type(&mut self, inner: &TypeInner, name: Option<&str>, span: Span) -> Result<Type> {
        Ok(match *inner {
            TypeInner::Scalar(kind) => Type::Vector(scalar(kind), 1),
            TypeInner::Vector { size, scalar: kind } => Type::Vector(scalar(kind), size.into()),
            TypeInner::ValuePointer { size, scalar: kind, .. } => Type::Vector(scalar(kind), size.map_or(1, u8::from)),
            TypeInner::Matrix { columns, rows, .. } => Type::Matrix { columns: columns.into(), rows: rows.into() },
            TypeInner::Pointer { base, .. } => self.ty(base, span)?,
            TypeInner::Array { base, size: naga::ArraySize::Constant(length), stride } => {
                check_size(stride.saturating_mul(length.get()), span)?;
                Type::array(self.ty(base, span)?, length.get())
            }
            TypeInner::Struct { ref members, span: size } => {
                check_size(size, span)?;
                let members = members.iter().map(|member| {
                    Ok(Member { name: member.name.clone().unwrap_or_default(), ty: self.ty(member.ty, span)? })
                });
                let members = members.collect::<Result<_>>()?;
                self.program.add_struct(name.unwrap_or("Struct"), members)
            }
            TypeInner::Atomic(_) => return Err(unsupported(span, "atomics")),
            _ => return Err(unsupported(span, "such type")),
        })
    }
}

fn scalar(scalar: naga::Scalar) -> Scalar {
    match scalar.kind {
        ScalarKind::Bool => Scalar::Bool,
        ScalarKind::Float | ScalarKind::AbstractFloat => Scalar::Float,
        ScalarKind::Sint | ScalarKind::AbstractInt => Scalar::Int,
        ScalarKind::Uint => Scalar::Uint,
    }
}

fn check_size(bytes: u32, span: Span) -> Result<()> {
    if bytes <= LARGEST_VALUE_BYTES {
        return Ok(());
    }
    let message = format!("this value takes {bytes} bytes, and GLSL targets allow {LARGEST_VALUE_BYTES}");
    Err(too_large(span, message, "keep large tables in a texture"))
}
