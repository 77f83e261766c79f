//! `var<immediate>` on devices without it, which includes every browser.
//!
//! No group is spare, so the variable becomes one more uniform at the end of the last group. That group then has a
//! second layout and a second bind group, for pipelines with immediates.

use crate::gpu::Gpu;
use crate::wgsl::tokens;
use std::ops::Range;
use tercet_renderer_core::MAX_GROUPS;

/// Rebinding the last group disturbs no other.
pub(crate) const GROUP: usize = MAX_GROUPS - 1;

/// The highest that WebGPU promises, so that its dynamic offset comes last and no entry point has a use for it.
pub(crate) fn binding(gpu: &Gpu) -> u32 {
    let promised = wgpu::Limits::defaults().max_bindings_per_bind_group;
    gpu.limits.max_bindings_per_bind_group.min(promised).saturating_sub(1)
}

/// Redeclares each `var<immediate>` as a uniform at `binding` of [`GROUP`].
pub(crate) fn as_uniforms(wgsl: &str, binding: u32) -> String {
    let tokens = tokens(wgsl);
    let text = |index: usize| tokens.get(index).map_or("", |token: &Range<usize>| &wgsl[token.clone()]);
    let declaration = format!("@group({GROUP}) @binding({binding}) var<uniform");
    let mut rewritten = String::with_capacity(wgsl.len() + declaration.len());
    let mut copied = 0;
    for first in 0..tokens.len() {
        let (last, replacement) = match [text(first), text(first + 1), text(first + 2)] {
            ["var", "<", "immediate"] => (first + 2, declaration.as_str()),
            // The directive changes nothing but would be refused for naming `immediate_address_space`.
            ["requires", ..] => ((first..tokens.len()).find(|&index| text(index) == ";").unwrap_or(first), ""),
            _ => continue,
        };
        rewritten.extend([&wgsl[copied..tokens[first].start], replacement]);
        copied = tokens[last].end;
    }
    rewritten + &wgsl[copied..]
}

#[cfg(test)]
mod tests {
    use super::as_uniforms;

    #[test]
    fn each_declaration_becomes_a_uniform() {
        assert_eq!(
            as_uniforms("var<immediate> a: A;\nvar /* /* é */ */ < // why\n immediate > b: B;", 7),
            "@group(3) @binding(7) var<uniform> a: A;\n@group(3) @binding(7) var<uniform > b: B;"
        );
    }

    #[test]
    fn comments_and_look_alikes_are_left_alone() {
        let wgsl = "// requires var<immediate>\nfn f() { let b = évar < immediate; var immediate_2 = 1; }";
        assert_eq!(as_uniforms(wgsl, 0), wgsl);
    }

    #[test]
    fn the_directive_goes() {
        assert_eq!(as_uniforms("requires immediate_address_space;\nconst a = 1;", 0), "\nconst a = 1;");
    }
}
