//! Which of a material's code a backend is told to use.

use crate::rig::{compile, pipeline_desc};
use crate::spy::Spy;
use std::rc::Rc;
use tercet_renderer_core::backend::{OpenBackend, null};
use tercet_renderer_core::{BackendKind, Device};
use tercet_shader_compiler::Compiler;
use tercet_shader_types::Target::{self, Glsl300, Spirv, Wgsl};

#[test]
fn a_pipeline_takes_the_devices_first_target_that_all_its_stages_have() {
    let source = "
        @vertex fn plain() -> @builtin(position) vec4f { return vec4f(1.0); }
        @fragment fn white() -> @location(0) vec4f { return vec4f(1.0); }";
    let shader = |targets: &[Target]| compile(&Compiler::new().targets(targets.iter().copied()), source);
    let (mut caps, log) = (null::caps(), Rc::default());
    caps.adapter.backend = BackendKind::Wgpu;
    caps.targets = vec![Spirv, Wgsl];
    let mut device = Device::new(OpenBackend::new(Spy { caps, log: Rc::clone(&log) }), None);

    let both = pipeline_desc(&shader(&[Wgsl, Spirv]), "plain", "white");
    device.create_pipeline(both.clone()).unwrap();
    device.create_pipeline(both.clone().vertex_shader(shader(&[Wgsl]))).unwrap();
    let error = device.create_pipeline(both.vertex_shader(shader(&[Glsl300]))).unwrap_err();
    assert!(error.to_string().contains("`plain` has no wgsl code"), "{error}");
    assert_eq!(log.borrow().targets, [Spirv, Wgsl]);
}
