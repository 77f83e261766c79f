//! Clamps `frag_depth` to one depth range, in naga's module. A browser clamps it to the viewport's, and wgpu does not.

use tercet_renderer_core::backend::DepthRange;
use wgpu::naga::{
    self, Arena, Binding, Block, BuiltIn, Expression, Handle, Literal, MathFunction, Span, Statement, Type, TypeInner,
};

/// Where the depth is in what an entry point returns.
enum Place {
    Whole,
    Member { of: Handle<Type>, index: u32, count: u32 },
}

/// `wgsl` with a clamp at each `return` of the entry point. `None` if it does not parse, or has no such depth.
pub(super) fn clamped(wgsl: &str, entry_point: &str, range: DepthRange) -> Option<naga::Module> {
    let mut module = naga::front::wgsl::parse_str(wgsl).ok()?;
    let function = &mut module.entry_points.iter_mut().find(|entry| entry.name == entry_point)?.function;
    let result = function.result.as_ref()?;
    let place = match &module.types[result.ty].inner {
        TypeInner::Struct { members, .. } => {
            let depth = Some(Binding::BuiltIn(BuiltIn::FragDepth));
            let index = members.iter().position(|member| member.binding == depth)?;
            Place::Member { of: result.ty, index: index as u32, count: members.len() as u32 }
        }
        _ => Place::Whole,
    };
    let expressions = &mut function.expressions;
    let [near, far] = range.map(|end| expressions.append(Expression::Literal(Literal::F32(end)), Span::UNDEFINED));
    Clamp { expressions, place, near, far }.block(&mut function.body);
    Some(module)
}

struct Clamp<'a> {
    expressions: &'a mut Arena<Expression>,
    place: Place,
    near: Handle<Expression>,
    far: Handle<Expression>,
}

impl Clamp<'_> {
    fn block(&mut self, block: &mut Block) {
        for statement in block.iter_mut() {
            match statement {
                // A loop's `continuing` cannot return.
                Statement::Block(body) | Statement::Loop { body, .. } => self.block(body),
                Statement::If { accept, reject, .. } => {
                    self.block(accept);
                    self.block(reject);
                }
                Statement::Switch { cases, .. } => {
                    for case in cases {
                        self.block(&mut case.body);
                    }
                }
                &mut Statement::Return { value: Some(value) } => {
                    let first = self.expressions.len();
                    let value = Some(self.result(value));
                    let emit = Statement::Emit(self.expressions.range_from(first));
                    *statement = Statement::Block(Block::from_vec(vec![emit, Statement::Return { value }]));
                }
                _ => {}
            }
        }
    }

    fn result(&mut self, value: Handle<Expression>) -> Handle<Expression> {
        let Place::Member { of, index, count } = self.place else { return self.depth(value) };
        let member = |index| self.add(Expression::AccessIndex { base: value, index });
        let mut components: Vec<_> = (0..count).map(member).collect();
        components[index as usize] = self.depth(components[index as usize]);
        self.add(Expression::Compose { ty: of, components })
    }

    fn depth(&mut self, arg: Handle<Expression>) -> Handle<Expression> {
        let (arg1, arg2) = (Some(self.near), Some(self.far));
        self.add(Expression::Math { fun: MathFunction::Clamp, arg, arg1, arg2, arg3: None })
    }

    fn add(&mut self, expression: Expression) -> Handle<Expression> {
        self.expressions.append(expression, Span::UNDEFINED)
    }
}
