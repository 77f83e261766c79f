//! Carries the halves of flat varyings through interpolation, which does not leave even a constant as it is.
//!
//! A rasterizer fits a plane through each varying over w. On a thin triangle in perspective that plane is so steep that
//! no bit of a constant survives. So each piece is sent times w, which makes its plane level, and the fragment stage
//! divides by one more varying that holds w alone.
//!
//! The error that is left is relative. So a piece has half of its 16 bits in its sign and exponent, and is read rightly
//! if it is within 2^-10 of what was sent.
//!
//! Under [`FLAT_BYTES`] the other half goes into the sign and exponent of a second piece. Each piece is then a power of
//! two, so the rasterizer rounds it just as it does the divisor, and no error is left.

use super::LIBRARY;
use crate::glsl::tree::{Binary, Block, Expr, Math, Part, Program, Role, Stmt, Type, Variable};
use std::collections::BTreeMap;
use tercet_shader_types::Stage;
use tercet_shader_types::glsl::{FLAT_BYTES, FLAT_SCALE};

/// The share of its w that a vertex behind the eye is scaled by. With all of it, clipping would cancel most digits of
/// the pieces. With less, their planes would be steeper.
const BEHIND_THE_EYE: f32 = 1.0 - 1.0 / 1024.0;

/// The flat varyings that a stage mentions, by location.
#[derive(Default)]
pub(crate) struct Pieces(BTreeMap<u32, Halves>);

/// The locals of `main` that stand for one flat varying.
struct Halves {
    name: String,
    low: Expr,
    high: Expr,
}

/// Declares a varying by its name, the author's name for it and its type, and gives it.
pub(crate) type Declare<'a> = dyn FnMut(&mut Program, &str, &str, Type) -> Expr + 'a;

impl Pieces {
    /// The local that stands for an input or output that `halves` has made.
    pub fn half(&mut self, program: &mut Program, location: u32, part: Part, variable: &Variable) -> Expr {
        let halves = self.0.entry(location).or_insert_with(|| {
            let [low, high] = [Part::LowHalves, Part::HighHalves].map(|part| {
                let name = format!("{}{}", variable.name, part.suffix());
                let local = program.add_variable(name, variable.ty.clone(), Role::Local);
                program.read(local)
            });
            Halves { name: variable.name.clone(), low, high }
        });
        if part == Part::LowHalves { halves.low.clone() } else { halves.high.clone() }
    }

    /// Adds the statements to `main` that send or receive the halves.
    pub fn finish(self, program: &mut Program, declare: &mut Declare) {
        if self.0.is_empty() {
            return;
        }
        let scale = declare(program, FLAT_SCALE, "", Type::FLOAT);
        let (mut before, mut after, mut sent) = (Block::new(), Block::new(), Vec::new());
        for (location, Halves { name, low, high }) in self.0 {
            before.extend(
                [&low, &high].into_iter().filter_map(Expr::as_var).map(|var| Stmt::Declare { var, value: None }),
            );
            // Two numbers fill a row.
            for (picked, suffix) in [0, 1, 2, 3][..low.ty.components().into()].chunks(2).zip(["xy", "zw"]) {
                let (count, ty) = (picked.len(), Type::vec(2 * picked.len() as u8));
                let stem = format!("v_flat{location}_{suffix}");
                let varyings = [declare(program, &stem, &name, ty.clone()), low_bytes(program, &stem, ty.clone())];
                let halves = [&low, &high].map(|half| half.clone().swizzle(picked));
                if program.stage == Stage::Vertex {
                    let bits = Expr::construct(ty.clone(), halves.into());
                    for (place, encode) in varyings.into_iter().zip(["tc_flat_encode", "tc_flat_encode_low_byte"]) {
                        let value = program.call_generic(LIBRARY, encode, vec![bits.clone()], ty.clone());
                        sent.push(place.clone());
                        after.push(Stmt::Assign { place, value });
                    }
                } else {
                    let pieces = varyings.map(|varying| varying.binary(Binary::Divide, scale.clone()));
                    let value = program.call_generic(LIBRARY, "tc_flat_decode", pieces.into(), ty.clone());
                    let bits = program.add_variable("bits", ty, Role::Local);
                    before.push(Stmt::Declare { var: bits, value: Some(value) });
                    for (place, components) in halves.into_iter().zip([0, 1, 2, 3].chunks(count)) {
                        before.push(Stmt::Assign { place, value: program.read(bits).swizzle(components) });
                    }
                }
            }
        }
        if program.stage == Stage::Vertex {
            after.extend(scaled(scale, sent));
        }
        let main = &mut program.main_mut().body;
        main.splice(..0, before);
        main.append(&mut after);
    }
}

/// Declares the second piece that goes with a varying. Without [`FLAT_BYTES`] it has no effect, and takes no row.
fn low_bytes(program: &mut Program, varying: &str, ty: Type) -> Expr {
    let name = format!("{varying}_low");
    let glsl = ty.glsl();
    // Drivers warn of a variable that is read and never written.
    let value = if program.stage == Stage::Fragment { format!(" = {glsl}(0.0)") } else { String::new() };
    let text = format!("#ifdef {FLAT_BYTES}\n    varying {glsl} {name};\n#else\n    {glsl} {name}{value};\n#endif");
    program.helpers.define(&name, text);
    Expr::symbol(&name, ty)
}

/// The statements that set `scale`, and multiply the varyings by it.
fn scaled(scale: Expr, varyings: Vec<Expr>) -> Block {
    let w = Expr::symbol("gl_Position", Type::vec(4)).component(3);
    let behind = w.clone().binary(Binary::Multiply, Expr::float(BEHIND_THE_EYE));
    let mut block = vec![Stmt::Assign { place: scale.clone(), value: Expr::math(Math::Max, vec![w, behind]) }];
    for place in varyings {
        let value = place.clone().binary(Binary::Multiply, scale.clone());
        block.push(Stmt::Assign { place, value });
    }
    block
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    #[test]
    fn a_number_takes_two_components_and_the_stage_one_more() {
        for (varyings, rows) in [
            (&["u32"][..], 1),
            (&["f32", "i32"], 2),
            (&["vec3f"], 2),
            (&["vec4u"], 3),
            (&["vec3f", "vec3i", "vec4f", "vec4f"], 8),
        ] {
            let member = |(location, ty)| format!("@location({location}) @interpolate(flat) v{location}: {ty}, ");
            let members: String = varyings.iter().enumerate().map(member).collect();
            for stage in [
                "@vertex fn v() -> V { return V(); }",
                "@fragment fn f(v: V) -> @location(0) vec4f { return v.position; }",
            ] {
                let source = format!("struct V {{ {members} @builtin(position) position: vec4f }} {stage}");
                assert_eq!(written(Target::Glsl100, &source).unwrap().interface.varying_rows, rows, "{source}");
            }
        }
    }
}
