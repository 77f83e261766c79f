//! Tells the tests where the panel's controls are, which a page cannot see inside a canvas.

use egui::{Context, FullOutput, Plugin};
use js_sys::{Array, Reflect};
use wasm_bindgen::JsValue;

/// After each frame it sets the page's `controls` to rows of a role, a text, a number, and a box in CSS pixels.
pub fn report(context: &Context) {
    context.enable_accesskit();
    context.add_plugin(Reporter);
}

struct Reporter;

impl Plugin for Reporter {
    fn debug_name(&self) -> &'static str {
        "reporter"
    }

    fn output_hook(&mut self, _: &Context, output: &mut FullOutput) {
        let nodes = output.platform_output.accesskit_update.iter().flat_map(|update| &update.nodes);
        let rows = nodes.filter_map(|(_, node)| {
            let edges = node.bounds().map(|at| [at.x0, at.y0, at.x1, at.y1].map(JsValue::from))?;
            let about = [
                format!("{:?}", node.role()).into(),
                node.label().or(node.value()).into(),
                node.numeric_value().into(),
            ];
            Some(about.into_iter().chain(edges).collect::<Array>())
        });
        _ = Reflect::set(&js_sys::global(), &"controls".into(), &rows.collect::<Array>());
    }
}
