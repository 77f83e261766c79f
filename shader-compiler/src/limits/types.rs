//! Bounds how deep types nest and how large values are, in a module that naga has accepted.

use super::{NESTED_TYPES, VALUE_BYTES, exceeded};
use crate::diagnostic::Result;
use crate::ir::functions;
use crate::syntax::MappedText;

/// A value is written out in full where GLSL has to zero or copy it.
pub(crate) fn check_types(module: &naga::Module, text: &MappedText) -> Result<()> {
    let mut depths: Vec<u32> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let depth = match &ty.inner {
            naga::TypeInner::Array { base, .. } => depths[base.index()] + 1,
            naga::TypeInner::Struct { members, .. } => {
                members.iter().map(|of| depths[of.ty.index()] + 1).max().unwrap_or(1)
            }
            _ => 0,
        };
        if depth > NESTED_TYPES {
            return Err(exceeded("types nest deeper", NESTED_TYPES, text.locate_span(module.types.get_span(handle))));
        }
        depths.push(depth);
    }
    let check = |ty: naga::Handle<naga::Type>, span| match module.types[ty].inner.try_size(module.to_ctx()) {
        Some(size) if size <= VALUE_BYTES => Ok(()),
        _ => Err(exceeded("this value takes more bytes", VALUE_BYTES, text.locate_span(span))),
    };
    let check_expressions = |expressions: &naga::Arena<naga::Expression>| {
        expressions.iter().try_for_each(|(handle, expression)| match *expression {
            naga::Expression::ZeroValue(ty) | naga::Expression::Compose { ty, .. } => {
                check(ty, expressions.get_span(handle))
            }
            _ => Ok(()),
        })
    };
    for (handle, global) in
        module.global_variables.iter().filter(|(_, global)| global.space == naga::AddressSpace::Private)
    {
        check(global.ty, module.global_variables.get_span(handle))?;
    }
    for function in functions(module) {
        let locals = &function.local_variables;
        locals.iter().try_for_each(|(handle, local)| check(local.ty, locals.get_span(handle)))?;
        check_expressions(&function.expressions)?;
    }
    check_expressions(&module.global_expressions)
}
