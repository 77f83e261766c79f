//! The one ordered list of the passes that turn WGSL's meaning into GLSL, with the reason for each constraint.
//!
//! | Folder | Its passes |
//! |---|---|
//! | [`lowering`] | replace what a dialect lacks, or defines differently from WGSL |
//! | [`cleanup`] | make the code smaller and easier to read |
//! | [`lints`] | warn, and change nothing |
//! | [`workarounds`] | replace valid GLSL that some driver gets wrong |

mod cleanup;
mod lints;
pub(super) mod lowering;
mod workarounds;

pub(crate) use lints::half_precision::Verdict as HalfVerdict;

use super::dialect::Abilities;
use super::tree::Program;
use super::verify;

pub(super) struct Pass {
    name: &'static str,
    run: fn(&mut Program),
    applies: fn(&Abilities) -> bool,
}

/// A pass for every dialect, or for those with (`if`) or without (`unless`) one of the [`Abilities`].
macro_rules! pass {
    ($run:path) => {
        Pass { name: stringify!($run), run: $run, applies: |_| true }
    };
    ($run:path, if $ability:ident) => {
        Pass { applies: |abilities| abilities.$ability, ..pass!($run) }
    };
    ($run:path, unless $ability:ident) => {
        Pass { applies: |abilities| !abilities.$ability, ..pass!($run) }
    };
}

/// Brings the import back to the shape that the author wrote. It runs once for all dialects.
pub(super) const RESTORE: &[Pass] = &[
    pass!(cleanup::dead_code::run),
    pass!(cleanup::inline_temporaries::run),
    // After inlining, which puts each constant into the condition that it decides.
    pass!(cleanup::branch_folding::run),
    // After dead uses are gone, since they would hold a declaration back.
    pass!(cleanup::sink_declarations::run),
];

/// Runs next, also once for all dialects. So neither list may look at the program's.
pub(super) const PREPARE: &[Pass] = &[
    // Before any pass splits a copy into parts.
    pass!(workarounds::self_assignments::run),
    // Before loops: a `break` copied from `continuing` into a case would leave the switch, not the loop.
    pass!(lowering::switches::run),
];

/// Runs last, once for each dialect.
pub(super) const LOWER: &[Pass] = &[
    pass!(lowering::flat_varyings::sources::run),
    // Before any pass renumbers a struct's members.
    pass!(cleanup::unread_position::run),
    // While each loop still has its steps as statements.
    pass!(workarounds::dead_loop_exits::run),
    // Just before the loops, whose bounds it tries out.
    pass!(lowering::loop_limits::run, unless dynamic_loops),
    // While arithmetic is plain enough to read bounds from. All that follows relies on knowing the counters.
    pass!(lowering::loops::run),
    // These two may leave integer arithmetic, so they come before the integers.
    pass!(lowering::es2_textures::run, unless texture_functions),
    pass!(lowering::floats::run),
    pass!(workarounds::tanh::run, if extended_math),
    // After the floats, which turn some built-ins into constructors, and while matrices have their true shapes.
    pass!(lowering::float_bits::run, unless unsigned_integers),
    pass!(lowering::matrices::run, unless non_square_matrices),
    // It leaves integer arithmetic too.
    pass!(lowering::flat_varyings::halves::run, unless interpolation_qualifiers),
    pass!(lowering::es2_integers::run, unless unsigned_integers),
    // The integers have settled the form of each uniform read, and a read that is not used must not cost a row.
    pass!(cleanup::dead_code::run, unless uniform_blocks),
    pass!(lowering::hoist_uniform_reads::run, unless dynamic_indexing),
    pass!(lowering::uniform_rows::run, unless uniform_blocks),
    pass!(lowering::uniform_blocks::run, if uniform_blocks),
    // Before indexing, which would search the arrays that this replaces.
    pass!(lowering::constant_tables::run, unless dynamic_indexing),
    // Before indexing, which would otherwise make temporaries of the types that these two replace.
    pass!(lowering::nested_arrays::run),
    pass!(lowering::deep_structs::run),
    // Before helpers hide the range of a quotient or a remainder.
    pass!(lowering::indexing::run),
    pass!(lowering::es3_integers::run, if unsigned_integers),
    pass!(workarounds::bool_conversions::mask_integers, if unsigned_integers),
    // After the integers' guards, which need to know that the result is not negative.
    pass!(workarounds::integer_abs::run, if unsigned_integers),
    // After the integers, which would guard conversions that these make on purpose.
    pass!(lowering::es3_textures::run, if texture_functions),
    pass!(workarounds::bool_conversions::compare_with_zero),
    // After every pass that compares or selects vectors.
    pass!(lowering::componentwise::run),
    // After the integers, which may become matrices, and after indexing, which has saved the arguments' indices.
    pass!(workarounds::lent_matrices::run),
    // After every pass that builds matrices.
    pass!(workarounds::matrix_constructors::run),
    // After every pass that copies values.
    pass!(lowering::array_values::run),
    // After every pass that adds much code or reads a counter's range, and before exits are checked.
    pass!(workarounds::rolled_loops::run, unless dynamic_loops),
    // After every pass that may put statements before a loop's test.
    pass!(workarounds::leading_loop_exit::run),
    // After every pass that adds statements: only bare assignments fit in the head of a `for`.
    pass!(lowering::continuing::run, if dynamic_loops),
    pass!(cleanup::dead_code::run),
    pass!(cleanup::inline_temporaries::run),
    // Inlining is what makes `else { if }` into a chain.
    pass!(workarounds::long_if_chains::run),
    // After the passes that would drop its empty loops, or add exits to them.
    pass!(workarounds::struct_array_stores::run, if dynamic_loops),
    // After every pass that changes how deeply the code nests.
    pass!(lints::webgl_limits::run),
    // Last, so that the interface lists what is left.
    pass!(lowering::stage_io::run),
];

/// Runs on request, on a program that is complete.
pub(super) const INTS_AS_FLOATS: Pass = pass!(lowering::es2_integers::as_floats, unless unsigned_integers);

/// Runs those of `passes` that the program's dialect needs, until one refuses the program.
pub(super) fn run(passes: &[Pass], program: &mut Program) {
    let abilities = program.abilities();
    for pass in passes.iter().filter(|pass| (pass.applies)(abilities)) {
        (pass.run)(program);
        if program.refusal.is_some() {
            return;
        }
        verify::after_pass(pass.name, program);
    }
}

#[cfg(test)]
mod tests {
    use super::{Pass, Program, cleanup, run};
    use crate::glsl::testing::lowered;
    use tercet_shader_types::Target;

    fn forget_parameters(program: &mut Program) {
        program.functions[0].parameters.clear();
    }

    #[test]
    #[should_panic(expected = "after the pass `forget_parameters`, in `f`: a variable is used outside its scope")]
    fn the_pass_that_breaks_the_tree_is_named() {
        let mut program = lowered(Target::Glsl100, &[], "fn f(x: f32) -> f32 { return x; }");
        run(&[pass!(cleanup::dead_code::run), pass!(forget_parameters), pass!(cleanup::dead_code::run)], &mut program);
    }
}
