//! What a real board is spared, which goes by the name of its renderer.

use crate::rig::{RGBA, compile};
use crate::spy::Spy;
use tercet_renderer_core::backend::{OpenBackend, null};
use tercet_renderer_core::{Device, PipelineDesc};
use tercet_shader_compiler::Compiler;
use tercet_shader_types::{Shader, Target};

fn shader(body: &str) -> Shader {
    let source = format!(
        "@vertex fn v() -> @builtin(position) vec4f {{ return vec4f(); }}
        @fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {{ var c = p; {body} return c; }}"
    );
    compile(&Compiler::new().targets([Target::Glsl100]), &source)
}

#[test]
fn a_real_board_refuses_by_estimate_only_what_would_crash_its_driver() {
    let long = shader(&"c = sin(c) * p;".repeat(100));
    let discarding = shader("for (var i = 0; i < 100; i++) { c *= p; if c.x > 9 { discard; } } c = dpdx(c);");
    for (renderer, shader, crashes, fits) in [
        ("FD200", &long, true, false),
        ("FD200", &discarding, false, true),
        ("Mali400", &discarding, true, false),
        ("Vivante GC2000 rev 5108", &long, false, false),
        ("Vivante GC2000 rev 5108", &discarding, false, true),
        ("FD307", &long, false, true),
    ] {
        let mut caps = null::caps();
        (caps.adapter.name, caps.targets) = (renderer.into(), vec![Target::Glsl100]);
        let mut device = Device::new(OpenBackend::new(Spy { caps, log: Default::default() }), None);
        let error = device.create_pipeline(PipelineDesc::new(shader.clone()).target(RGBA)).err();
        assert_eq!(
            error.map(|error| error.to_string().contains("would crash the driver")),
            crashes.then_some(true),
            "{renderer}"
        );
        assert_eq!(device.caps().fits(shader), fits, "{renderer}");
    }
}
