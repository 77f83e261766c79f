//! Each case of the library's conformance suite, as a test of its own.

use crate::harness::on_every_backend;
use std::time::Duration;
use tercet::{Format, PipelineDesc};
use tercet_tests::conformance::{CASES, Pause};

pub const PAUSE: Pause = || Box::pin(async { std::thread::sleep(Duration::from_micros(500)) });

fn run(name: &str) {
    let case = CASES.iter().find(|case| case.name == name).unwrap();
    on_every_backend(|device| pollster::block_on(case.run(device, PAUSE)));
}

macro_rules! tests {
    ($($module:ident: $($case:ident)*;)*) => {$(
        mod $module {$(
            #[test]
            fn $case() {
                super::run(concat!(stringify!($module), "::", stringify!($case)));
            }
        )*}
    )*};
}

tercet_tests::conformance_cases!(tests);

/// The compiler that wrote this file let it through, and Vulkan would not survive it.
#[test]
fn the_vertex_stage_cannot_use_writable_storage() {
    let material = tercet::Material::from_bytes(include_bytes!("materials/v2/writer.tercet")).unwrap();
    let desc = PipelineDesc::new(material.shader("default").unwrap()).without_fragment().depth(Format::Depth16);
    for (setup, result) in on_every_backend(|device| Ok(device.create_pipeline(desc.clone()))) {
        let error = result.unwrap_err().to_string();
        assert!(error.contains("`place`, which is writable"), "{setup}: {error}");
    }
}
