//! Runs passes on a little WGSL, for tests that compare what is printed afterwards.

use super::dialect::Dialect;
use super::passes;
use super::tree::Program;
use super::{Refusal, Request, Writer, Written, import, print, verify};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use tercet_shader_types::Target;

type Pass = fn(&mut Program);

/// `source` without an entry point gets a fragment stage that calls its `fn f(x: f32) -> f32`.
fn with_request<T>(source: &str, work: impl FnOnce(Request) -> T) -> T {
    let mut source = source.to_owned();
    if !source.contains("@fragment") && !source.contains("@vertex") {
        source += "\n@fragment fn entry(@location(0) x: f32) -> @location(0) f32 { return f(x); }";
    }
    let module =
        naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let binding_index = &|global: naga::Handle<naga::GlobalVariable>| global.index() as u32;
    work(Request { module: &module, info: &info, entry: 0, binding_index, loop_cap: 1000, ints_as_floats: false })
}

/// The program as the author wrote it, then after `passes`.
pub(super) fn lowered(target: Target, passes: &[Pass], source: &str) -> Program {
    let mut program = with_request(source, |request| import::run(&request, Dialect::of(target))).unwrap();
    verify::after_pass("import", &program);
    passes::run(passes::RESTORE, &mut program);
    for (index, pass) in passes.iter().enumerate() {
        pass(&mut program);
        verify::after_pass(&format!("passes[{index}]"), &program);
    }
    program
}

/// The outcome of the whole translation.
pub(super) fn written(target: Target, source: &str) -> Result<Written, Refusal> {
    with_request(source, |request| Writer::new(request).write(target))
}

/// Checks that `expected` is part of the GLSL 100 after `pass`, however the two are spaced.
#[track_caller]
pub(super) fn check(pass: Pass, source: &str, expected: &str) {
    check_for(Target::Glsl100, &[pass], source, expected);
}

#[track_caller]
pub(super) fn check_for(target: Target, passes: &[Pass], source: &str, expected: &str) {
    let compact = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let code = compact(&print::run(&lowered(target, passes, source)));
    assert!(code.contains(&compact(expected)), "expected: {}\n   found: {code}", compact(expected));
}
