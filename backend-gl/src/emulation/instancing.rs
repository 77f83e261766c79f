//! Instances where GL cannot fetch their values. Each is a draw of its own, with those values as constant attributes.

use crate::api::Calls;
use std::ops::Range;
use tercet_renderer_core::backend::Draw;

/// Has `draw_one` draw each instance. `fetch` gives one of the per-instance `attributes` of one instance.
pub(crate) fn draw_each(
    calls: &Calls,
    draw: &Draw,
    attributes: Range<usize>,
    fetch: impl Fn(usize, u32) -> [f32; 4],
    draw_one: impl Fn(),
) {
    for instance in draw.first_instance..draw.first_instance + draw.instances {
        for attribute in attributes.clone() {
            let [x, y, z, w] = fetch(attribute, instance);
            calls.vertex_attrib_4_f32(attribute as u32, x, y, z, w);
        }
        draw_one();
    }
}
