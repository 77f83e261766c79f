//! How deeply structs nest, which WebGL limits.

use crate::glsl::tree::{Program, StructId, Type};
use rustc_hash::FxHashMap;

pub(crate) const DEEPEST_STRUCT: usize = 4;

#[derive(Default)]
pub(crate) struct StructDepths(FxHashMap<StructId, usize>);

impl StructDepths {
    pub fn of(&mut self, program: &Program, ty: &Type) -> usize {
        let &Type::Struct(id) = ty.innermost() else { return 0 };
        if let Some(&known) = self.0.get(&id) {
            return known;
        }
        let deepest = program.structs[id.0].members.iter().map(|member| self.of(program, &member.ty)).max();
        *self.0.entry(id).or_insert(1 + deepest.unwrap_or(0))
    }
}
