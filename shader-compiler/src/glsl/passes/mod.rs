//! The passes that turn WGSL's meaning into GLSL, in order.

mod array_values;
mod continuing;
mod dead_exits;
mod decided;
mod declarations;
mod deep_structs;
mod es3_integers;
mod es3_textures;
mod first_exits;
mod floats;
mod fold;
mod indexing;
mod lanes;
mod lifted_reads;
mod long_chains;
mod loop_bounds;
mod loops;
mod matrices;
mod matrix_columns;
mod nested_arrays;
mod ports;
mod switches;
mod tables;
mod uniform_blocks;
mod uniform_rows;
mod unread_position;
mod unused;
mod warnings;
mod webgl_limits;

pub(super) use warnings::FLAT_VARYING;

use super::tree::Program;
use super::{es2_textures, integers};

pub(super) type Pass = fn(&mut Program);

#[derive(Clone, Copy, PartialEq)]
enum For {
    All,
    /// GLSL 100.
    Es2,
    /// GLSL 300 and 330.
    Es3,
}

/// Brings the import back to the shape that the author wrote.
pub(super) const RESTORE: &[Pass] = &[unused::run, fold::run, decided::run, declarations::run];

const LOWER: &[(For, Pass)] = &[
    (For::All, warnings::flat_varyings),
    // Before any pass renumbers a struct's members.
    (For::All, unread_position::run),
    (For::All, dead_exits::run),
    // While arithmetic is plain enough to read bounds from. All that follows relies on knowing the counters.
    (For::All, loops::run),
    // These two may leave integer arithmetic, so they come before the integers.
    (For::Es2, es2_textures::lower),
    (For::All, floats::run),
    (For::Es2, matrices::run),
    (For::Es2, integers::lower),
    // The integers have settled the form of each uniform read, and a read that is not used must not cost a row.
    (For::Es2, unused::run),
    (For::Es2, lifted_reads::run),
    (For::Es2, uniform_rows::run),
    (For::Es3, uniform_blocks::run),
    // Before indexing, which would search the arrays that this replaces.
    (For::Es2, tables::run),
    // Before indexing, which would otherwise make temporaries of the types that these two replace.
    (For::All, nested_arrays::run),
    (For::All, deep_structs::run),
    // Before helpers hide the range of a quotient or a remainder.
    (For::All, indexing::run),
    (For::Es3, es3_integers::run),
    // After the guards, which need to know that the result is not negative.
    (For::Es3, es3_integers::without_abs),
    // After the integers, which would guard conversions that these make on purpose.
    (For::Es3, es3_textures::run),
    // After every pass that compares or selects vectors.
    (For::All, lanes::run),
    // After every pass that builds matrices.
    (For::All, matrix_columns::run),
    // After every pass that copies values.
    (For::All, array_values::run),
    // After every pass that may put statements before a loop's test.
    (For::All, first_exits::run),
    // After every pass that adds statements: only bare assignments fit in the head of a `for`.
    (For::Es3, continuing::run),
    (For::All, unused::run),
    (For::All, fold::run),
    // Folding is what makes `else { if }` into a chain.
    (For::All, long_chains::run),
    (For::All, webgl_limits::run),
    // Last, so that the interface lists what is left.
    (For::All, ports::run),
];

/// Runs the passes that are the same for every dialect.
pub(super) fn prepare(mut program: Program) -> Program {
    RESTORE.iter().for_each(|pass| pass(&mut program));
    // While the control flow is still the author's.
    warnings::for_every_dialect(&mut program);
    // Before loops: a `break` copied from `continuing` into a case would leave the switch, not the loop.
    switches::run(&mut program);
    program
}

pub(super) fn lower(program: &mut Program) {
    let dialect = if program.is_es2() { For::Es2 } else { For::Es3 };
    for (_, pass) in LOWER.iter().filter(|(when, _)| [For::All, dialect].contains(when)) {
        if program.refusal.is_none() {
            pass(program);
        }
    }
}
