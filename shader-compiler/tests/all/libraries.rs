//! A folder's libraries are checked together, with the results that each has alone.

use crate::{Folder, showing};
use std::collections::BTreeSet;
use tercet_shader_compiler::{Compiled, Compiler, Input};

/// Libraries `l0` to `l11`, each of which imports the one before, with these `additions`; and a material.
fn chain(additions: &[(usize, &str, &str)]) -> Folder {
    let folder = Folder::new(&[("main.wgsl", &format!("import package::l11::g11;\n{}", showing("g11()")))]);
    for n in 0..12usize {
        let (_, head, tail) = additions.iter().find(|addition| addition.0 == n).copied().unwrap_or_default();
        let (import, value) = match n.checked_sub(1) {
            Some(before) => (format!("import package::l{before}::g{before};"), format!("g{before}()")),
            None => (String::new(), "1.0".into()),
        };
        let text = format!("{import}\n{head}\nfn g{n}() -> f32 {{ return {value}; }}\nfn idle() {{}}\n{tail}");
        folder.write(&format!("l{n}.wgsl"), text);
    }
    folder
}

/// The stems of the files that fail, once each result has been compared with that of the file alone.
#[track_caller]
fn failing(compiler: &Compiler, folder: &Folder) -> Vec<String> {
    let summary = |compiled: &Compiled| {
        let diagnostics: Vec<_> = compiled.diagnostics.iter().map(ToString::to_string).collect();
        (compiled.material.is_some(), diagnostics, BTreeSet::from_iter(compiled.files.clone()))
    };
    let inputs = Input::find(folder.root()).unwrap();
    let mut failing = Vec::new();
    for (input, together) in inputs.iter().zip(compiler.compile_all(&inputs)) {
        assert_eq!(summary(&together), summary(&compiler.compile(input)), "{}", input.name());
        failing.extend(together.errors().next().map(|_| input.name()));
    }
    failing
}

#[test]
fn an_error_in_what_nothing_uses_is_found() {
    const WRONG: &str = "fn wrong() -> f32 { return 1u; }";
    let compiler = Compiler::new();
    assert!(failing(&compiler, &chain(&[])).is_empty());
    assert_eq!(failing(&compiler, &chain(&[(5, "", WRONG)])), ["l5"]);
    let switched = format!("@if(A) {WRONG}");
    assert_eq!(failing(&compiler, &chain(&[(5, "//! @switch A", &switched)])), ["l5"]);
    // Another library's `@exclude` hides nothing.
    assert_eq!(failing(&compiler, &chain(&[(5, "//! @switch A", &switched), (11, "//! @exclude(A)", "")])), ["l5"]);
    let overrides = chain(&[(2, "", "override n = 1.0;"), (5, "", "override n = 1u;")]);
    assert_eq!(failing(&compiler.set("n", -1), &overrides), ["l5"]);
}

#[test]
fn libraries_that_clash_only_with_each_other_pass() {
    let numbered = "@id(1) override n = 1.0;";
    assert!(failing(&Compiler::new(), &chain(&[(2, "", numbered), (5, "", numbered)])).is_empty());
}

#[test]
fn a_file_that_imports_its_entry_points_is_a_material() {
    let folder = chain(&[]);
    folder.write("borrower.wgsl", "import package::main::show;");
    assert!(failing(&Compiler::new(), &folder).is_empty());
}
