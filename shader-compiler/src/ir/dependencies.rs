//! What a value depends on, for the two analyses of uniformity.

use naga::{AddressSpace, Expression, Handle, ImageClass, ImageQuery, SampleLevel, StorageAccess, TypeInner};

/// Those that the result varies with. A load has none: it varies with the memory.
pub(crate) fn operands(expression: &Expression) -> Vec<Handle<Expression>> {
    let listed = match *expression {
        Expression::Compose { ref components, .. } => return components.clone(),
        Expression::AccessIndex { base: only, .. }
        | Expression::Splat { value: only, .. }
        | Expression::Swizzle { vector: only, .. }
        | Expression::Unary { expr: only, .. }
        | Expression::Derivative { expr: only, .. }
        | Expression::Relational { argument: only, .. }
        | Expression::As { expr: only, .. }
        | Expression::Bitcast { expr: only, .. }
        | Expression::ArrayLength(only) => return vec![only],
        Expression::Access { base: left, index: right } | Expression::Binary { left, right, .. } => {
            return vec![left, right];
        }
        Expression::Select { condition, accept, reject } => return vec![condition, accept, reject],
        Expression::Math { arg, arg1, arg2, arg3, .. } => vec![Some(arg), arg1, arg2, arg3],
        Expression::ImageQuery { query: ImageQuery::Size { level }, .. } => vec![level],
        Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
            vec![Some(image), Some(coordinate), array_index, sample, level]
        }
        Expression::ImageSample { coordinate, array_index, level, depth_ref, .. } => {
            let [first, second] = match level {
                SampleLevel::Exact(level) | SampleLevel::Bias(level) => [Some(level), None],
                SampleLevel::Gradient { x, y } => [Some(x), Some(y)],
                SampleLevel::Auto | SampleLevel::Zero => [None; 2],
            };
            vec![Some(coordinate), array_index, depth_ref, first, second]
        }
        _ => Vec::new(),
    };
    listed.into_iter().flatten().collect()
}

/// Whether a variable of this space and type is a storage buffer or texture that shaders may write.
pub(crate) fn is_writable_storage(space: AddressSpace, ty: &TypeInner) -> bool {
    match (space, ty) {
        (AddressSpace::Storage { access }, _)
        | (_, &TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }) => {
            access.contains(StorageAccess::STORE)
        }
        _ => false,
    }
}
