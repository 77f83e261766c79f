//! Builds `main`, which hands the stage's inputs to the author's entry point and its result to the outputs.

use super::{Importer, Result, first_span, unsupported};
use crate::glsl::tree::{Block, Expr, Function, FunctionId, Part, Port, Role, Slot, Span, Stmt, VarId};
use naga::{Binding, BuiltIn, Handle};

impl Importer<'_> {
    pub(super) fn main(&mut self, source: &naga::Function, entry: FunctionId) -> Result<()> {
        let span = first_span(source);
        let mut args = Vec::new();
        for argument in &source.arguments {
            let name = argument.name.as_deref().unwrap_or_default();
            let inputs = self.ports(name, argument.ty, argument.binding.as_ref(), Role::Input, span)?;
            let parts = inputs.into_iter().map(|var| self.program.read(var)).collect();
            args.push(Expr::construct(self.ty(argument.ty, span)?, parts));
        }
        let mut body = Block::new();
        if let (Some(value), Some(result)) = (self.call(entry, args, None, span, &mut body), &source.result) {
            let outputs = self.ports("", result.ty, result.binding.as_ref(), Role::Output, span)?;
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
    fn ports(
        &mut self,
        name: &str,
        ty: Handle<naga::Type>,
        binding: Option<&Binding>,
        role: fn(Port) -> Role,
        span: Span,
    ) -> Result<Vec<VarId>> {
        if let Some(binding) = binding {
            let (port, ty) = (port(binding, span)?, self.ty(ty, span)?);
            return Ok(vec![self.variable(name, ty, role(port), span)]);
        }
        let naga::TypeInner::Struct { members, .. } = &self.module.types[ty].inner else { return Ok(Vec::new()) };
        let (mut ports, span) = (Vec::new(), self.module.types.get_span(ty));
        for member in members {
            let name = member.name.as_deref().unwrap_or_default();
            ports.append(&mut self.ports(name, member.ty, member.binding.as_ref(), role, span)?);
        }
        Ok(ports)
    }
}

fn port(binding: &Binding, span: Span) -> Result<Port> {
    let slot = match *binding {
        Binding::Location { blend_src: Some(_), .. } => return Err(unsupported(span, "dual-source blending")),
        Binding::Location { interpolation: Some(naga::Interpolation::PerVertex), .. }
        | Binding::Location { per_primitive: true, .. } => return Err(unsupported(span, "such interpolation")),
        Binding::Location { location, interpolation, sampling, .. } => {
            return Ok(Port { slot: Slot::Location(location), part: Part::Value, interpolation, sampling });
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
    Ok(Port { slot, part: Part::Value, interpolation: None, sampling: None })
}
