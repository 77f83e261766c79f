//! Our own parsers get damaged input, and the GLSL passes get valid shaders from a grammar.
//!
//! `PROPTEST_CASES=100000` makes a long run.

mod grammar;

use crate::Folder;
use grammar::Grammar;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestError, TestRunner};
use std::cell::{Cell, RefCell};
use tercet_shader_compiler::{Compiler, SlotLock, Target};

const SOUND: &str = "//! @switch A Text.\n//! @switch B\n//! @exclude( A && B )
import package :: part :: { value as v , Object , object } ;
override N : u32 = 2 ;
struct P {\n/// Docs. \n/// @default( 1 , 2 ) @range( 0 , 9 ) @pin( 0 , z ) \n@if( A ) a : vec2f ,\n/// @toggle @bake \nb : u32 , }
/// @material( into = object ) \n@group( 1 ) @binding( 0 ) var < uniform > p : P ;
fn bump ( x : ptr < function , f32 > ) { * x += 1.0 ; }
@fragment fn show ( ) -> @location( 0 ) vec4f { var c = array < f32 , 2 > ( ) ; bump ( & c [ p . b ] ) ; let q = & p ;
@if( A ) { c [ 0 ] = p . a . x ; } @elif( B ) return vec4f ( ) ; @else c [ N - 1 ] = v ( ) ; return vec4f ( c [ 0 ] ) ; }";
const PART: &str = "struct Object {\n/// @spare\ns: vec4f }\n@group(0) @binding(0) var<uniform> object: Object;
fn value() -> f32 { return 1.0; }";
const STRAYS: &[&str] = &[
    "",
    "é",
    "\u{2028}",
    "\n",
    "/*",
    "*/",
    "///",
    "//!",
    "@",
    "@if",
    "@else",
    "@default(",
    "1e999",
    "::",
    "super",
    "\"",
    "4294967295",
];

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap());
    ProptestConfig { cases, failure_persistence: None, ..ProptestConfig::default() }
}

/// Whatever comes of it must display, and must not be the compiler's own failure.
fn survives(text: &str) -> Result<bool, TestCaseError> {
    let folder = Folder::new(&[("main.wgsl", text), ("part.wgsl", PART)]);
    let compiled = folder.compile_with(&Compiler::new().targets([Target::Wgsl]), "main.wgsl");
    for diagnostic in &compiled.diagnostics {
        prop_assert!(
            diagnostic.code() != "internal" && diagnostic.to_string().contains(".wgsl"),
            "{diagnostic}\n{text}"
        );
    }
    Ok(compiled.into_result().is_ok())
}

#[test]
fn the_undamaged_source_compiles() {
    assert!(survives(SOUND).unwrap());
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_sources(changes in prop::collection::vec((any::<Index>(), any::<Index>(), prop::option::of(select(STRAYS))), 1..4)) {
        let mut words: Vec<_> = SOUND.split(' ').collect();
        for (at, from, stray) in changes {
            let new = stray.unwrap_or(words[from.index(words.len())]);
            *at.get_mut(&mut words) = new;
        }
        survives(&words.join(" "))?;
    }

    #[test]
    fn sources_cut_short(end: Index) {
        survives(&SOUND[..end.index(SOUND.len())])?;
    }

    #[test]
    fn annotations(line in r"( ?@(default|range|pin|section|material|switch|exclude|toggle|é)?(\(([-0-9.,exw é=!&(]|into){0,8}\)?)?){1,3}") {
        survives(&SOUND.replace("Docs.", &line))?;
        survives(&SOUND.replace("@switch A Text.", &format!("@switch A\n//! {line}")))?;
    }

    #[test]
    fn lock_files(offsets: Vec<u32>, small in prop::collection::vec(0..20u32, 0..5)) {
        let place = |name, wgsl, offsets: &[u32]| format!("\"p.{name}\" = {{ block = \"object\", type = \"{wgsl}\", offsets = {offsets:?} }}\n");
        let lock = format!("version = 1\n[materials.main]\n{}{}", place("a", "vec2<f32>", &small), place("b", "u32", &offsets[..offsets.len().min(2)]));
        let folder = Folder::new(&[("main.wgsl", &SOUND.replace("@pin( 0 , z )", "")), ("part.wgsl", PART), (SlotLock::FILE_NAME, &lock)]);
        let compiled = folder.compile_with(&Compiler::new().targets([Target::Wgsl]), "main.wgsl");
        prop_assert!(compiled.errors().next().is_none(), "{:?}", compiled.diagnostics);
    }
}

/// The least share of generated shaders that must get through every pass. The rest have a constant that WGSL refuses.
const LEAST_VALID_PERCENT: u32 = 90;
const GLSL: [Target; 3] = [Target::Glsl100, Target::Glsl300, Target::Glsl330];
/// Text that some generated shader must lead to, and the pass that it shows to have had work.
const SIGNS_OF_PASSES: &[(Target, &str, &str)] = &[
    (Target::Glsl100, "int once", "switches"),
    (Target::Glsl100, "< 65535; ", "loops"),
    (Target::Glsl100, "tc_sample_flat(", "es2_textures"),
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
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(0), max_shrink_iters: 2000, ..config() };
    let cases = config.cases;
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
