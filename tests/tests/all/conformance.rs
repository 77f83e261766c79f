//! Each case of the library's conformance suite, as a test of its own.

use crate::harness::on_every_backend;
use std::time::Duration;
use tercet_tests::conformance::{CASES, Pause};

const PAUSE: Pause = || Box::pin(async { std::thread::sleep(Duration::from_micros(500)) });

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
