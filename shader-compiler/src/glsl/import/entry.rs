//! Builds `main`, which hands the stage's inputs to the author's entry point and its result to the outputs.

use super::{Importer, Result, first_span, unsupported};
use crate::glsl::tree::{Block, Expr, Function, FunctionId, IoBinding, Part, Role, Slot, Span, Stmt, VarId};
use naga::{Binding, BuiltIn, Handle};

impl Importer<'_> {
    pub(super) fn main(&mut self, source: &naga::Function, entry: FunctionId) -> Result<()> {
        let span = first_span(source);
        let mut args = Vec::new();
        for argument in &source.arguments {
            let name = argument.name.as_deref().unwrap_or_default();
            let inputs = self.stage_io(name, argument.ty, argument.binding.as_ref(), Role::Input, span)?;
            let parts = inputs.into_iter().map(|var| self.program.read(var)).collect();
            args.push(Expr::construct(self.ty(argument.ty, span)?, parts));
        }
        let mut body = Block::new();
        let value = self.call(entry, args, None, span, &mut body);
        if let (Some(value), Some(result)) = (value, &source.result) {
            let outputs = self.stage_io("", result.ty, result.binding.as_ref(), Role::Output, span)?;
            for (index, var) in outputs.into_iter().enumerate() {
                let value =
                    if result.binding.is_some() { value.clone() } else { self.program.member(value.clone(), index) };
                body.push(Stmt::Assign { place: self.program.read(var), value });
            }
        }
        self.prologue.append(&mut body);
        let body = std::mem::take(&mut self.prologue);
        self.program.functions.push(Function { name: "main".to_owned(), body, ..Function::default() });
        Ok(())
    }

    /// One variable for a value with a binding, or one for each member of a struct.
    fn stage_io(
        &mut self,
        name: &str,
        ty: Handle<naga::Type>,
        binding: Option<&Binding>,
        role: fn(IoBinding) -> Role,
        span: Span,
    ) -> Result<Vec<VarId>> {
        if let Some(binding) = binding {
            let (io, ty) = (io(binding, span)?, self.ty(ty, span)?);
            return Ok(vec![self.variable(name, ty, role(io), span)]);
        }
        let naga::TypeInner::Struct { members, .. } = &self.module.types[ty].inner else { return Ok(Vec::new()) };
        let (mut stage_io, span) = (Vec::new(), self.module.types.get_span(ty));
        for member in members {
            let name = member.name.as_deref().unwrap_or_default();
            stage_io.append(&mut self.stage_io(name, member.ty, member.binding.as_ref(), role, span)?);
        }
        Ok(stage_io)
    }
}

fn io(binding: &Binding, span: Span) -> Result<IoBinding> {
    let slot = match *binding {
        Binding::Location { location, interpolation, sampling, .. } => {
            return Ok(IoBinding { slot: Slot::Location(location), part: Part::Value, interpolation, sampling });
        }
        Binding::BuiltIn(BuiltIn::Position { invariant }) => Slot::Position { invariant },
        Binding::BuiltIn(BuiltIn::VertexIndex) => Slot::VertexIndex,
        Binding::BuiltIn(BuiltIn::InstanceIndex) => Slot::InstanceIndex,
        Binding::BuiltIn(BuiltIn::FrontFacing) => Slot::FrontFacing,
        Binding::BuiltIn(BuiltIn::FragDepth) => Slot::FragDepth,
        Binding::BuiltIn(other) => {
            let name = heck::AsSnakeCase(format!("{other:?}"));
            return Err(unsupported(span, &format!("`@builtin({name})`")));
        }
    };
    Ok(IoBinding { slot, part: Part::Value, interpolation: None, sampling: None })
}
