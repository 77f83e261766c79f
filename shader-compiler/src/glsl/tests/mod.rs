//! Fuzzes the passes with valid shaders from a grammar. It is a unit test, so that the tree is verified after each pass.
//!
//! `PROPTEST_CASES=100000` makes a long run.

mod grammar;

use crate::{Compiler, Target};
use grammar::Grammar;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};
use std::cell::{Cell, RefCell};

/// The least share of generated shaders that must get through every pass. The rest have a constant that WGSL refuses.
const LEAST_VALID_PERCENT: u32 = 90;
const GLSL: [Target; 3] = [Target::Glsl100, Target::Glsl300, Target::Glsl330];
/// Text that some generated shader must lead to, and the pass that it shows to have had work.
const SIGNS_OF_PASSES: &[(Target, &str, &str)] = &[
    (Target::Glsl100, "int once", "switches"),
    (Target::Glsl100, "< 16000000; ", "loops"),
    (Target::Glsl100, "tc_sample_slice(", "es2_textures"),
    (Target::Glsl100, "tc_round(", "floats"),
    (Target::Glsl100, "tc_transpose(", "matrices"),
    (Target::Glsl100, "tc_multiply(", "es2_integers"),
    (Target::Glsl100, "fs_rows[", "uniform_rows"),
    (Target::Glsl100, "_at(", "constant_tables"),
    (Target::Glsl100, "struct Row", "nested_arrays"),
    (Target::Glsl100, "inner_", "deep_structs"),
    (Target::Glsl100, "element = ", "indexing"),
    (Target::Glsl100, "tc_select_", "componentwise"),
    (Target::Glsl100, "searching", "long_if_chains"),
    (Target::Glsl100, "attribute ", "stage_io"),
    (Target::Glsl300, "layout(std140)", "uniform_blocks"),
    (Target::Glsl300, "int(min(uint(", "indexing"),
    (Target::Glsl300, "tc_count_ones(", "es3_integers"),
    (Target::Glsl300, "texelFetch(", "es3_textures"),
    (Target::Glsl300, "column", "matrix_constructors"),
    (Target::Glsl300, "!= 0u; ", "leading_loop_exit"),
    (Target::Glsl300, "flat in ", "stage_io"),
    (Target::Glsl330, " lent", "array_values"),
];

#[test]
fn generated_shaders_get_through_every_pass() {
    let cases = std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap());
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        max_shrink_iters: 2000,
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let grammar = Grammar::new();
    let valid = Cell::new(0);
    let unseen = RefCell::new(SIGNS_OF_PASSES.to_vec());
    let outcome = TestRunner::new(config).run(&prop::collection::vec(any::<u16>(), 0..400), |numbers| {
        let compiler = Compiler::new().targets(GLSL).ints_as_floats(numbers.len() % 4 == 3);
        let compiled = compiler.compile_str("generated.wgsl", &grammar.shader(&numbers));
        // A shader that the front end refuses gives no material. One that fails in a pass or its verification does.
        for error in compiled.errors() {
            prop_assert!(compiled.material.is_none() && error.code() != "internal", "{error}");
        }
        let Some(material) = compiled.material else { return Ok(()) };
        valid.set(valid.get() + 1);
        let shader = material.shader("default").unwrap();
        for target in GLSL {
            let glsl = String::from_utf8(shader.code(&shader.variant().entry_points[0], target).unwrap()).unwrap();
            unseen.borrow_mut().retain(|&(of, sign, _)| of != target || !glsl.contains(sign));
        }
        Ok(())
    });
    if let Err(TestError::Fail(reason, numbers)) = &outcome {
        panic!("{reason}\n{}", grammar.shader(numbers));
    }
    outcome.unwrap();
    assert!(valid.get() * 100 >= cases * LEAST_VALID_PERCENT, "only {} of {cases} were valid", valid.get());
    assert_eq!(unseen.into_inner(), [], "no shader gave these passes work");
}
