//! Warns of a derivative that only some of the neighbouring pixels reach. WGSL leaves it undefined, on every target.

use crate::diagnostic::{Diagnostic, Severity};
use crate::ir::{self, expressions, takes_derivatives};
use crate::variant::VariantModule;
use naga::ShaderStage;

pub(crate) fn warnings(variant: &VariantModule) -> Vec<Diagnostic> {
    let module = &variant.live.module;
    if !expressions(module).any(|(_, expression, _)| takes_derivatives(expression)) {
        return Vec::new();
    }
    let entries = (0..module.entry_points.len()).filter(|&at| module.entry_points[at].stage == ShaderStage::Fragment);
    let spans = entries.flat_map(|entry| ir::divergent_derivatives(&variant.live, entry));
    let warn = |span| {
        let message = "this needs its neighbouring pixels, which may not get here, so drivers differ";
        let warning = Diagnostic::new(Severity::Warning, "uniformity", message)
            .at(variant.text().locate_span(span), "under a branch that changes from pixel to pixel")
            .help("move it before that, or sample with `textureSampleLevel` or `textureSampleGrad`");
        variant.blame(warning)
    };
    spans.map(warn).collect()
}

#[cfg(test)]
mod tests {
    use crate::{Compiler, Target};

    /// Each line of `body` that takes a derivative ends in `// warned` if it should be.
    #[track_caller]
    fn check(declarations: &str, body: &str) {
        let source = format!(
            "@group(0) @binding(0) var<uniform> u: f32;
            struct In {{ @location(0) x: f32, @location(1) @interpolate(flat) id: f32 }}
            {declarations}
            @fragment fn f(in: In) -> @location(0) f32 {{ let x = in.x; var sum = 0.0;\n{body}\nreturn sum; }}"
        );
        let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// warned"));
        let expected: Vec<_> = marked.map(|(number, _)| number).collect();
        let alone = [Target::Spirv, Target::Wgsl, Target::Glsl100].map(|target| Compiler::new().targets([target]));
        for compiler in alone.into_iter().chain([Compiler::new()]) {
            let compiled = compiler.compile_str("a.wgsl", &source);
            assert!(compiled.material.is_some(), "{:?}", compiled.diagnostics);
            let warnings = compiled.diagnostics.iter().filter(|found| found.code() == "uniformity");
            assert_eq!(warnings.map(|warning| warning.line().unwrap()).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn only_a_derivative_that_some_pixels_skip_is_reported() {
        check(
            "fn slope(x: f32) -> f32 { return dpdy(x); } // warned
            fn twice(x: f32) -> f32 { return 2 * x; }",
            "if u > 0 { sum += dpdx(x); }
            if in.id > twice(u) { sum += dpdx(twice(x)); }
            if x > 0 && dpdx(x) > 0 { sum = 1; } // warned
            switch i32(x) { case 1 { sum += fwidth(x); } default {} } // warned
            sum += dpdx(x);
            if x > 0 { return 0; }
            sum += slope(x);",
        );
    }

    #[test]
    fn what_varies_is_followed_round_loops_and_through_memory() {
        check(
            "var<private> kept: f32; fn keep(x: f32) { kept = x; } fn fetch() -> f32 { return kept; }
            fn put(into: ptr<function, f32>, x: f32) { *into = x; }
            @group(0) @binding(1) var<storage, read_write> changing: f32;",
            "for (var i = 0.0; i < u; i += 1) { sum += dpdx(x); }
            loop { sum += dpdx(x); continuing { break if sum > 1; } } // warned
            keep(x); if fetch() > 0 { sum += dpdx(x); } // warned
            var own = 0.0; put(&own, x); if own > 0 { sum += dpdx(x); } // warned
            if changing > 0 { sum += dpdx(x); } // warned",
        );
    }

    #[test]
    fn a_discard_is_no_branch() {
        check(
            "fn clip(x: f32) { if x < 0 { discard; } }",
            "clip(x); sum += dpdx(x);
            var left = u; while left > 1 { left /= 2; clip(sum); sum += dpdx(x); }",
        );
    }
}
