//! What passes to a window store.

use crate::rig::{Rig, window_desc};
use tercet_renderer_core::backend::Step;
use tercet_renderer_core::{Format, PassDesc, WindowDesc};

const STORES: bool = true;
const DISCARDS: bool = false;

/// For each pass: whether it stores its colour, whether it stores its depth, and whether it resolves.
fn stores<const N: usize>(window: WindowDesc, passes: [PassDesc; N]) -> Vec<(bool, bool, bool)> {
    let mut rig = Rig::new();
    rig.device.create_window(window).unwrap();
    let passes = passes.map(|desc| rig.device.pass(desc).unwrap());
    rig.device.submit(passes).unwrap();
    let stores = |step: &Step| {
        let Step::Render(targets, _) = step else { panic!("not a pass") };
        let color = targets.colors[0].unwrap();
        (!color.discard, !targets.depth.unwrap().discard, color.resolve.is_some())
    };
    rig.log.borrow().submissions[0].iter().map(stores).collect()
}

#[test]
fn depth_and_samples_are_stored_only_for_a_pass_that_keeps_them() {
    let window = window_desc().depth(Format::Depth24).samples(4);
    let (clear, keep) = (PassDesc::window, || PassDesc::window().keep());
    assert_eq!(stores(window.clone(), [clear()]), [(DISCARDS, DISCARDS, true)]);
    assert_eq!(
        stores(window, [clear(), clear(), keep(), keep().clear_depth(1.0)]),
        [(DISCARDS, DISCARDS, false), (STORES, STORES, false), (STORES, DISCARDS, false), (DISCARDS, DISCARDS, true)]
    );
}

#[test]
fn a_stencil_that_is_kept_is_stored_with_its_depth() {
    let passes = [PassDesc::window(), PassDesc::window().keep().clear_depth(1.0)];
    let window = window_desc().depth(Format::Depth24Stencil8);
    assert_eq!(stores(window, passes), [(STORES, STORES, false), (STORES, DISCARDS, false)]);
}
