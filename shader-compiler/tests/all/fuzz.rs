//! Our own parsers get damaged input.
//!
//! `PROPTEST_CASES=100000` makes a long run.

use crate::Folder;
use proptest::prelude::*;
use proptest::sample::{Index, select};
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
        prop_assert!(compiled.errors().all(|error| error.code() == "lock"), "{:?}", compiled.diagnostics);
        // Otherwise every place is kept.
        if let Some(material) = &compiled.material {
            prop_assert_eq!(&material.field("p.a").unwrap().offsets, &small);
        }
    }
}
