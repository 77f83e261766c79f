//! Materials whose stems cannot name their modules.

use tercet_tests::materials::{cave_rock, shore_rock, std_, tercet_};

#[test]
fn each_has_a_module_and_code_of_its_own() {
    assert_eq!([&tercet_::material().name, &std_::material().name], ["tercet", "std"]);
    assert_eq!((cave_rock::Look::default().damp, shore_rock::Look::default().salt), (1.0, 2.0));
    for (shader, entry_point) in [(cave_rock::shader(), "in_cave"), (shore_rock::shader(), "on_shore")] {
        assert_eq!((&*shader.material().name, &*shader.variant().entry_points[0].name), ("rock", entry_point));
        assert!(shader.wgsl().unwrap().contains(entry_point));
    }
}
