//! Respells valid WGSL that naga, here or inside wgpu, would otherwise take amiss.

use crate::module::{functions, walk};
use crate::text::{ItemKind, Spliced};
use naga::{Block, Function, Statement};

/// Adds a `return`, which is never reached, to each function that ends in a loop without a `break`: naga wants one.
///
/// `None` if there is no such function.
pub(crate) fn return_after_endless_loops(text: &Spliced, module: &naga::Module) -> Option<Spliced> {
    let endless = functions(module).filter(|&of| ends_in_endless_loop(of));
    let names: Vec<_> = endless.filter_map(|of| of.name.as_deref()).collect();
    let tokens = (!names.is_empty()).then(|| text.tokens())?;
    let items = tokens.items().into_iter();
    let items = items.filter(|item| item.kind == ItemKind::Function && names.contains(&tokens.name_of(item)));
    let edits = items.map(|item| {
        let result = tokens.skip_attributes(tokens.find(item.keyword, &["->"]) + 1);
        let result = &tokens.source()[tokens.bytes(result..tokens.find(result, &["{"]))];
        let last = item.tokens.end - 1;
        (tokens.bytes(last..last), format!("return {result}(); "))
    });
    text.changed(edits.collect())
}

/// naga puts a `return` without a value at the end of each path that has none.
fn ends_in_endless_loop(function: &Function) -> bool {
    let (mut bare, mut after_endless) = (0, 0);
    let mut count_in = |block: &Block| {
        if let [.., Statement::Loop { body, break_if: None, .. }, Statement::Return { value: None }] = &block[..] {
            after_endless += usize::from(!breaks(body));
        }
    };
    count_in(&function.body);
    walk(&function.body, &mut |statement| match statement {
        Statement::Return { value: None } => bare += 1,
        Statement::Block(inner) => count_in(inner),
        Statement::If { accept, reject, .. } => [accept, reject].into_iter().for_each(&mut count_in),
        Statement::Switch { cases, .. } => cases.iter().for_each(|case| count_in(&case.body)),
        _ => {}
    });
    function.result.is_some() && bare > 0 && bare == after_endless
}

fn breaks(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Break => true,
        Statement::Block(inner) => breaks(inner),
        Statement::If { accept, reject, .. } => breaks(accept) || breaks(reject),
        _ => false,
    })
}

/// Drops each `@diagnostic` on a statement, which naga cannot parse. It changes no result. `None` if there is none.
pub(crate) fn without_statement_diagnostics(text: &Spliced) -> Option<Spliced> {
    let tokens = text.as_str().contains("diagnostic").then(|| text.tokens())?;
    let functions = tokens.items().into_iter().filter(|item| item.kind == ItemKind::Function);
    let inside = functions.flat_map(|item| item.keyword..item.tokens.end);
    let attributes = inside.filter(|&at| tokens.text(at) == "@" && tokens.text(at + 1) == "diagnostic");
    text.changed(attributes.map(|at| (tokens.bytes(at..tokens.after(at + 2)), String::new())).collect())
}

/// wgpu refuses to link stages that spell one interpolation in two ways, such as `flat` and `flat, first`.
///
/// `None` if each is spelt in the way that naga takes a missing attribute to be.
pub(crate) fn usual_interpolations(text: &Spliced) -> Option<Spliced> {
    let tokens = text.as_str().contains("interpolate").then(|| text.tokens())?;
    let attributes = (0..tokens.len()).filter(|&at| tokens.text(at) == "interpolate" && tokens.before(at) == "@");
    let edits = attributes.filter_map(|at| {
        let arguments = at + 2..tokens.after(at + 1) - 1;
        let words: Vec<_> = arguments.clone().map(|at| tokens.text(at)).filter(|&word| word != ",").collect();
        let usual = match words[..] {
            ["flat", "first"] => "flat",
            ["linear", "center"] => "linear",
            ["perspective"] => "perspective, center",
            _ => return None,
        };
        Some((tokens.bytes(arguments), usual.to_owned()))
    });
    text.changed(edits.collect())
}

#[cfg(test)]
mod tests {
    use crate::Compiler;

    fn wgsl(source: &str) -> Option<String> {
        let material = Compiler::new().compile_str("a.wgsl", source).into_result().ok()?;
        material.shaders().next()?.wgsl().ok().map(str::to_owned)
    }

    #[test]
    fn only_a_loop_that_cannot_be_left_needs_no_return() {
        let ending_in =
            |exit| format!("@fragment fn f(@location(0) x: f32) -> @location(0) f32 {{ loop {{ {exit} return x; }} }}");
        assert!(wgsl(&ending_in("")).unwrap().contains("return f32(); }"));
        assert_eq!(wgsl(&ending_in("if x > 0.0 { break; }")), None);
    }

    #[test]
    fn a_statement_may_have_a_diagnostic() {
        let body = "@diagnostic(off, derivative_uniformity) if x > 0.0 { return dpdx(x); } return x;";
        let text = wgsl(&format!("@fragment fn f(@location(0) x: f32) -> @location(0) f32 {{ {body} }}")).unwrap();
        assert!(text.contains("{  if x > 0.0"), "{text}");
    }

    #[test]
    fn an_interpolation_has_one_spelling() {
        let with = |how| wgsl(&format!("@fragment fn f(@location(0) @interpolate({how}) x: f32) {{}}")).unwrap();
        for (one, other) in
            [("flat", "flat, first"), ("linear", "linear, center,"), ("perspective", "perspective, center")]
        {
            assert_eq!(with(one), with(other));
        }
        assert_ne!(with("flat"), with("flat, either"));
    }
}
