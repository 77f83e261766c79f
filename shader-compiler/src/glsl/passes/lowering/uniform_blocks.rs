//! GLSL 300 and 330 see each uniform as an array of `uvec4`, so that std140 cannot differ from WGSL's layout.

use super::indexing::Indices;
use super::uniforms::{as_macro, linear_index};
use crate::glsl::tree::{Binary, Expr, Op, Program, Rewriter, Scalar, Type, UniformRead};
use tercet_shader_types::glsl::{UniformArray, UniformBlock, UniformSource};

const ROW: Type = Type::Vector(Scalar::Uint, 4);

pub(crate) fn run(program: &mut Program) {
    let indices = Indices::for_uniforms(program);
    program.rewrite_exprs(&mut |cx, expr| {
        let Op::Uniform(read) = &expr.op else { return expr };
        let rows = declare(cx, read);
        let (components, first) = (expr.ty.components(), (read.offset % 16 / 4) as u8);
        let whole_rows = read.steps.iter().all(|step| step.stride.is_multiple_of(16));
        let unit = if whole_rows { 16 } else { 4 };
        let steps = expr.args.into_iter().zip(&read.steps);
        let steps = steps.map(|(index, step)| (indices.clamped(cx, index, step.count), step.stride / unit)).collect();
        let position = linear_index(read.offset / unit, steps);
        let bits = if whole_rows {
            rows.index(position).swizzle(&(first..first + components).collect::<Vec<_>>())
        } else {
            read_words(cx, rows, position, components)
        };
        let value = if read.stored == Scalar::Uint { bits } else { Expr::new(Op::Bitcast, vec![bits], expr.ty) };
        let value = if read.steps.is_empty() { as_macro(cx, read, value) } else { value };
        value.at(expr.span)
    });
}

/// Reads `count` words of one row, from a position in words that is known only at run time.
fn read_words(cx: &mut Rewriter, rows: Expr, position: Expr, count: u8) -> Expr {
    let first = cx.temporary("word", position);
    let row = rows.index(first.clone().binary(Binary::ShiftRight, Expr::uint(2)));
    let row = cx.temporary("row", row);
    let words = (0..count).map(|offset| {
        let word = linear_index(offset.into(), vec![(first.clone(), 1)]);
        row.clone().index(word.binary(Binary::And, Expr::int(3)))
    });
    Expr::construct(ROW.with_components(count), words.collect())
}

fn declare(cx: &mut Rewriter, read: &UniformRead) -> Expr {
    let (prefix, length) = (cx.uniform_prefix(), read.block_size.div_ceil(16));
    let name = match read.source {
        UniformSource::Binding(binding) => format!("{prefix}_rows{binding}_{}", read.block),
        UniformSource::Immediates => format!("{prefix}_immediates"),
    };
    if !cx.helpers.contains(&name) {
        let text = match read.source {
            UniformSource::Binding(binding) => {
                let block = format!("{prefix}_block{binding}");
                let text = format!("layout(std140) uniform {block} {{ uvec4 {name}[{length}]; }};");
                cx.helpers.define(&block, "");
                cx.interface.blocks.push(UniformBlock { name: block, binding });
                text
            }
            UniformSource::Immediates => {
                cx.interface.immediates = Some(UniformArray { name: name.clone(), length });
                cx.interface.uniform_rows += length;
                format!("uniform uvec4 {name}[{length}];")
            }
        };
        cx.helpers.define(&name, text);
    }
    Expr::symbol(&name, Type::array(ROW, length))
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn a_member_is_read_at_its_wgsl_offset() {
        check_for(
            Target::Glsl300,
            &[run],
            "struct U { a: f32, unread: vec4f, b: vec2f, m: mat2x2f } @group(0) @binding(0) var<uniform> u: U;
             fn f(x: f32) -> f32 { return u.m[1].y; }",
            "#define u_m_1_y uintBitsToFloat(fs_rows0_u[3].y)",
        );
    }
}
